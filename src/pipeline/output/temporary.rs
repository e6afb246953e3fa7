//! The name that a file has between being made, or linked, and taking its target's place.
//!
//! The name follows from the target's, and its file is locked for as long as its writer lives. So
//! two writers of one target see each other, and the next writer clears what a killed one left.

use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use same_file::Handle;

use crate::pipeline::{lock, os};

const PREFIX: &str = ".vici-";
const SUFFIX: &str = ".tmp";
const DIGITS: usize = 16;

/// The temporary names that exist right now.
pub(super) static NAMES: Mutex<Vec<os::RawPath>> = Mutex::new(Vec::new());
/// Shared by the threads that have changed a name, and perhaps not yet the list.
static CHANGING: RwLock<()> = RwLock::new(());

/// Removes every unfinished output's temporary file, and blocks all outputs for good.
///
/// It is for a signal handler that is about to end the process: it neither allocates nor frees.
pub fn abandon_outputs() {
    std::mem::forget(CHANGING.write());
    lock(&NAMES).iter().for_each(os::RawPath::remove);
}

/// Changes temporary names and their list as one step, as far as a signal handler can tell.
fn as_one_step<T>(change: impl FnOnce() -> T) -> T {
    os::without_signals(|| {
        let _changing = CHANGING.read().unwrap_or_else(PoisonError::into_inner);
        change()
    })
}

/// Removes `path` from the list once. The next writer of its target may have added it already.
fn unlist(path: &Path) {
    let gone = os::RawPath::new(path);
    let mut names = lock(&NAMES);
    if let Some(index) = names.iter().position(|name| *name == gone) {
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
fn name_for(target: &Path, nth: u32) -> PathBuf {
    // FNV-1a, spelled out because every release must come to the same name.
    let name = target.file_name().unwrap_or_default().as_encoded_bytes();
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = name.iter().fold(0xcbf2_9ce4_8422_2325, step).wrapping_add(nth.into());
    target.with_file_name(format!("{PREFIX}{hash:0DIGITS$x}{SUFFIX}"))
}

/// A temporary name, which is removed unless it is [given up](Self::give_up) otherwise.
pub(super) struct Temporary {
    pub(super) path: PathBuf,
    /// Keeps the lock.
    held: Option<Arc<File>>,
}

impl Temporary {
    /// A new file under the `nth` name for `target`. It is `AlreadyExists` if another writer has that.
    pub(super) fn create(target: &Path, nth: u32, private: bool) -> io::Result<(File, Self)> {
        let temporary = Self::take(name_for(target, nth), |path| {
            let file = os::create_named(path, private)?;
            // Until it is locked, another writer may take the file for abandoned.
            let is_lost = matches!(file.try_lock(), Err(TryLockError::WouldBlock))
                || is_elsewhere(&file, path);
            if is_lost { Err(io::ErrorKind::AlreadyExists.into()) } else { Ok(Arc::new(file)) }
        })?;
        let file = temporary.held.as_ref().ok_or(io::ErrorKind::NotFound)?.try_clone()?;
        Ok((file, temporary))
    }

    /// Like [`create`](Self::create), for a `file` that has had no name so far.
    pub(super) fn link(target: &Path, nth: u32, file: &Arc<File>) -> io::Result<Self> {
        // Where there are no locks, nobody takes a file for abandoned.
        let _ = file.try_lock();
        Self::take(name_for(target, nth), |path| {
            os::link_unnamed(file, path)?;
            Ok(Arc::clone(file))
        })
    }

    fn take(path: PathBuf, make: impl Fn(&Path) -> io::Result<Arc<File>>) -> io::Result<Self> {
        as_one_step(|| {
            let file = match make(&path) {
                Err(error)
                    if error.kind() == io::ErrorKind::AlreadyExists
                        && clear_if_abandoned(&path) =>
                {
                    make(&path)
                }
                made => made,
            }?;
            lock(&NAMES).push(os::RawPath::new(&path));
            Ok(Self { path, held: Some(file) })
        })
    }

    /// Gives up the name by `dispose`.
    pub(super) fn give_up(
        &mut self,
        dispose: impl FnOnce(&Path) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.held.is_some() {
            as_one_step(|| dispose(&self.path).map(|()| unlist(&self.path)))?;
            self.held = None;
        }
        Ok(())
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let _ = self.give_up(|path| fs::remove_file(path));
    }
}

/// Removes the file at `path` if its writer is gone, and says whether the name may now be free.
pub(super) fn clear_if_abandoned(path: &Path) -> bool {
    // NFS locks only a file that is open for writing.
    let open = || File::options().write(true).open(path).or_else(|_| File::open(path));
    match path.symlink_metadata() {
        Ok(found) if found.is_file() => open().is_ok_and(|file| {
            file.try_lock().is_ok() && !is_elsewhere(&file, path) && fs::remove_file(path).is_ok()
        }),
        found => found.is_err(),
    }
}

/// Whether `path` is known to name another file than `file`, or none.
fn is_elsewhere(file: &File, path: &Path) -> bool {
    match (file.try_clone().and_then(Handle::from_file), Handle::from_path(path)) {
        (Ok(ours), Ok(named)) => ours != named,
        (_, named) => named.is_err_and(|error| error.kind() == io::ErrorKind::NotFound),
    }
}
