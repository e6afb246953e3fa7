//! The temporary name that an output has before it is renamed to its target.
//!
//! The name follows from the target's, and its file is locked for as long as its writer lives. So
//! two writers of one target see each other, and the next writer clears what a killed one left.

use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use same_file::Handle;

use crate::pipeline::{lock, os};

const PREFIX: &str = ".vici-";
const SUFFIX: &str = ".tmp";
const DIGITS: usize = 16;

/// The temporary names that exist right now.
pub(super) static NAMES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
/// Read-locked by each thread that has changed a name, and perhaps not yet the list.
static CHANGING: RwLock<()> = RwLock::new(());

/// Removes every unfinished output's temporary file, and blocks all outputs for good.
///
/// It is for a program that is about to die of a signal. It takes locks, so call it from an ordinary
/// thread, such as one that reads `signal_hook::iterator::Signals`, and not from a handler.
pub fn abandon_outputs() {
    std::mem::forget(CHANGING.write());
    for name in lock(&NAMES).iter() {
        let _ = fs::remove_file(name);
    }
}

/// Changes temporary names and their list as one step, as far as [`abandon_outputs`] can tell.
fn atomically<T>(change: impl FnOnce() -> T) -> T {
    let _changing = CHANGING.read().unwrap_or_else(PoisonError::into_inner);
    change()
}

/// Removes one entry for `path` from the list. The next writer of its target may have added another.
fn unlist(path: &Path) {
    let mut names = lock(&NAMES);
    if let Some(index) = names.iter().position(|name| name == path) {
        names.swap_remove(index);
    }
}

pub(super) fn is_temporary(name: &OsStr) -> bool {
    let digits = name.to_str().and_then(|name| name.strip_prefix(PREFIX)?.strip_suffix(SUFFIX));
    digits.is_some_and(|digits| {
        digits.len() == DIGITS && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

/// The name of the `nth` writer that `target` has at one time.
pub(super) fn name_for(target: &Path, nth: u32) -> PathBuf {
    // FNV-1a, spelled out because every release must come to the same name.
    let name = target.file_name().unwrap_or_default().as_encoded_bytes();
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = name.iter().fold(0xcbf2_9ce4_8422_2325, step).wrapping_add(nth.into());
    target.with_file_name(format!("{PREFIX}{hash:0DIGITS$x}{SUFFIX}"))
}

/// A temporary name. It is removed when this is dropped, unless it has been renamed.
pub(super) struct Temporary {
    pub(super) path: PathBuf,
    /// Holds the file lock.
    pub(super) file: Arc<File>,
    exists: bool,
}

impl Temporary {
    /// A new file, under the first of `names` names for `target` that no other writer has.
    pub(super) fn create(target: &Path, names: u32, is_private: bool) -> io::Result<Self> {
        Self::acquire(target, names, &|path| {
            let file = os::create_named(path, is_private)?;
            // Until it is locked, another writer may take the file for abandoned.
            if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) || is_replaced(&file, path)
            {
                return Err(ErrorKind::AlreadyExists.into());
            }
            Ok(Arc::new(file))
        })
    }

    /// Like [`create`](Self::create), for a `file` that has had no name so far.
    pub(super) fn link(target: &Path, names: u32, file: &Arc<File>) -> io::Result<Self> {
        // Where there are no locks, nobody takes a file for abandoned.
        let _ = file.try_lock();
        Self::acquire(target, names, &|path| {
            os::link_unnamed(file, path)?;
            Ok(Arc::clone(file))
        })
    }

    fn acquire(
        target: &Path,
        names: u32,
        make: &dyn Fn(&Path) -> io::Result<Arc<File>>,
    ) -> io::Result<Self> {
        let is_taken = |error: &io::Error| error.kind() == ErrorKind::AlreadyExists;
        for nth in 0..names {
            let path = name_for(target, nth);
            let made = atomically(|| {
                let mut made = make(&path);
                if made.as_ref().is_err_and(is_taken) && remove_if_abandoned(&path) {
                    made = make(&path);
                }
                made.inspect(|_| lock(&NAMES).push(path.clone()))
            });
            if !made.as_ref().is_err_and(is_taken) {
                return Ok(Self { path, file: made?, exists: true });
            }
        }
        Err(io::Error::other("another run is writing the file, so it was left alone"))
    }

    /// Frees the name by `action`, which renames or removes the file.
    pub(super) fn release(&mut self, action: &dyn Fn(&Path) -> io::Result<()>) -> io::Result<()> {
        atomically(|| action(&self.path).map(|()| unlist(&self.path)))?;
        self.exists = false;
        Ok(())
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        if self.exists {
            let _ = self.release(&|path| fs::remove_file(path));
        }
    }
}

/// Removes the file at `path` if its writer is gone, and returns whether the name may now be free.
pub(super) fn remove_if_abandoned(path: &Path) -> bool {
    let Ok(found) = path.symlink_metadata() else { return true };
    if !found.is_file() {
        return false;
    }
    // NFS locks only a file that is open for writing.
    let opened = File::options().write(true).open(path).or_else(|_| File::open(path));
    let Ok(file) = opened else { return false };
    file.try_lock().is_ok() && !is_replaced(&file, path) && fs::remove_file(path).is_ok()
}

/// Whether `path` is known to name another file than `file`, or none.
fn is_replaced(file: &File, path: &Path) -> bool {
    match (file.try_clone().and_then(Handle::from_file), Handle::from_path(path)) {
        (Ok(ours), Ok(named)) => ours != named,
        (_, named) => named.is_err_and(|error| error.kind() == ErrorKind::NotFound),
    }
}
