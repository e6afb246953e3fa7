//! Finds, creates, locks and removes journals. The lock tells a live run from one that was cut short.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::ErrorKind::{AlreadyExists, DirectoryNotEmpty, NotFound};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use vici::{Error, Output, escape};

use super::format::{Header, JOURNAL_FILE, JOURNAL_FOLDER, base_of, looks_like_journal};
use super::record::Record;
use crate::files::fingerprint::Fingerprint;
use crate::status::{Failure, Result, if_accessible, is_transient};

pub fn is_journal(path: &Path) -> bool {
    if !path.ends_with(JOURNAL_FILE) && journal_folder(path).is_none() {
        return false;
    }
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start));
    // One that has just gone was a journal too.
    read.is_err() || looks_like_journal(&start)
}

fn journal_folder(path: &Path) -> Option<&Path> {
    path.parent().filter(|folder| folder.ends_with(JOURNAL_FOLDER))
}

#[derive(Default)]
pub struct JournalSearch {
    visited: HashSet<PathBuf>,
    pub records: Vec<Record>,
    /// What runs may have left that were killed before they had begun.
    pub leftovers: Vec<PathBuf>,
}

impl JournalSearch {
    pub fn visit_parent(&mut self, path: &Path) -> Result<()> {
        path.parent().map_or(Ok(()), |folder| self.visit(folder))
    }

    /// Reads the journals in `folder` and above.
    pub fn visit(&mut self, folder: &Path) -> Result<()> {
        if folder == Path::new("") || self.visited.contains(folder) {
            return Ok(());
        }
        self.visited.insert(folder.to_owned());
        self.records.extend(read(&folder.join(JOURNAL_FILE))?);
        let more = folder.join(JOURNAL_FOLDER);
        let files = fs::read_dir(&more).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        if let Some(files) = if_accessible(files).map_err(|error| Failure::reading(&more, error))? {
            for path in files.iter().map(fs::DirEntry::path) {
                match Output::is_temporary(&path) {
                    true => self.leftovers.push(path),
                    false => self.records.extend(read(&path)?),
                }
            }
            self.leftovers.push(more);
        }
        self.visit_parent(folder)
    }
}

/// `None` if there is no such file, or it is the user's own.
fn read(path: &Path) -> Result<Option<Record>> {
    let metadata = if_accessible(path.metadata()).map_err(|error| Failure::reading(path, error))?;
    if !metadata.is_some_and(|file| file.is_file() && is_journal(path)) {
        return Ok(None);
    }
    let bytes = match fs::read(path) {
        Ok(bytes) if looks_like_journal(&bytes) => bytes,
        // On Windows, a live journal's lock keeps readers out.
        Err(error) if error.kind() != NotFound && (cfg!(unix) || !is_live(path)) => {
            return Err(Failure::reading(path, error));
        }
        _ => return Ok(None),
    };
    Record::parse(path, &bytes).map(Some).ok_or_else(|| {
        Failure::with_path(path, format_args!(
            "this journal of an in-place run is damaged, or is from a later vici. That run may have shifted some of the files in {}: check which, delete the journal, and name only the others",
            escape::path(base_of(path))
        ))
    })
}

/// A new journal in `base`, locked. It appears whole or not at all.
pub fn create(base: &Path, header: &mut Header, sync: bool) -> io::Result<(PathBuf, File)> {
    let folder = base.join(JOURNAL_FOLDER);
    let mut path = base.join(JOURNAL_FILE);
    let file = loop {
        match write(Output::create_new(&path), header, sync) {
            Err(error) if error.kind() == AlreadyExists && !path.starts_with(&folder) => {
                path = folder.join(format!("{:016x}", RandomState::new().hash_one(header.run)));
            }
            Err(error) if error.kind() == NotFound && path.starts_with(&folder) => {
                match fs::create_dir(&folder) {
                    Ok(()) => copy_permissions(base, &folder, 0o3777),
                    Err(error) if error.kind() == AlreadyExists && !folder.is_symlink() => {}
                    Err(error) => return Err(error),
                }
            }
            result => break result?,
        }
    };
    copy_permissions(base, &path, 0o644);
    if sync {
        sync_parent(&path).inspect_err(|_| drop(remove(&path)))?;
    }
    Ok((path, file))
}

/// Atomically replaces a journal that has been [taken over](take_over).
pub fn replace(path: &Path, header: &mut Header) -> io::Result<File> {
    let file = write(Output::create(path), header, true)?;
    sync_parent(path)?;
    Ok(file)
}

/// The file is locked before it has its name, so it never looks abandoned.
fn write(output: vici::Result<Output>, header: &mut Header, sync: bool) -> io::Result<File> {
    let cause = |error| match error {
        Error::Write(cause) => cause,
        error => io::Error::other(error),
    };
    let output = output.map_err(cause)?;
    let mut file = output.file().try_clone()?;
    // Where there are no locks, every run looks as if it was cut short.
    let _ = file.try_lock();
    header.file_id = Fingerprint::new(&file.metadata()?).id;
    file.write_all(&serde_json::to_vec(header)?)?;
    if sync {
        file.sync_all()?;
    }
    output.finish().map_err(cause)?;
    Ok(file)
}

/// Gives `path` the mode bits of `base` that `mask` has, whatever the umask: who can change a folder's
/// files must be able to see its journals.
#[cfg_attr(not(unix), expect(unused_variables))]
fn copy_permissions(base: &Path, path: &Path, mask: u32) {
    #[cfg(unix)]
    if let Ok(base) = base.metadata() {
        use std::os::unix::fs::PermissionsExt;
        let mode = base.permissions().mode() & mask | 0o600;
        let _ = fs::set_permissions(path, fs::Permissions::from_mode(mode));
    }
}

fn sync_parent(path: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    let synced = File::open(path.parent().unwrap_or(path)).and_then(|folder| folder.sync_all());
    match synced.as_ref().map_err(io::Error::kind) {
        // Some systems cannot fsync a folder.
        Err(InvalidInput | PermissionDenied | Unsupported) => Ok(()),
        _ => synced,
    }
}

/// Locks a journal, and reads it again. It fails if its run is live, or has ended meanwhile.
pub fn take_over(journal: &Record) -> Result<(Handle, Record)> {
    let path = &journal.path;
    let file = match File::options().append(true).open(path).and_then(Handle::from_file) {
        Err(error) if error.kind() == NotFound => return Err(already_running()),
        file => file.map_err(|error| Failure::writing(path, error))?,
    };
    let is_taken = matches!(file.as_file().try_lock(), Err(TryLockError::WouldBlock));
    // Another try may have replaced it before we had the lock.
    let named = if_accessible(Handle::from_path(path));
    if is_taken || named.map_err(|error| Failure::reading(path, error))?.as_ref() != Some(&file) {
        return Err(already_running());
    }
    let record = read(path)?.filter(|record| record.header.run == journal.header.run);
    Ok((file, record.ok_or_else(already_running)?))
}

pub fn already_running() -> Failure {
    Failure::new("the same in-place run is already at work")
}

pub fn is_live(path: &Path) -> bool {
    let is_locked = |file: File| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
    File::open(path).is_ok_and(is_locked)
}

/// Removes a folder of journals if it is empty, or a temporary file if its run is gone.
pub fn remove_leftover(path: &Path) {
    if path.ends_with(JOURNAL_FOLDER) {
        let _ = fs::remove_dir(path);
    } else {
        Output::remove_if_abandoned(path);
    }
}

/// Removes a journal, and its folder of journals if that is then empty.
pub fn remove(path: &Path) -> Result<()> {
    if let Err(error) = fs::remove_file(path)
        && error.kind() != NotFound
    {
        return Err(Failure::writing(path, error));
    }
    match journal_folder(path).map(fs::remove_dir) {
        Some(Err(error)) if error.kind() != DirectoryNotEmpty && is_transient(&error) => {
            Err(Failure::writing(path, error))
        }
        _ => Ok(()),
    }
}
