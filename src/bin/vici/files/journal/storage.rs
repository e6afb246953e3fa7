//! Reads, creates, locks and removes journals. The lock tells a live run from one that was cut short.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind::{AlreadyExists, NotFound};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use vici::{Error, Output, escape};

use super::format::{Header, JOURNAL_FILE, JOURNAL_FOLDER, base_of, looks_like_journal};
use super::record::Record;
use crate::files::fingerprint::Fingerprint;
use crate::status::{Failure, Result, if_accessible};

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

/// The journals and markers whose base is `folder`.
pub fn read_all(folder: &Path) -> Result<Vec<Record>> {
    let more = folder.join(JOURNAL_FOLDER);
    let list = |files: fs::ReadDir| files.map(|file| Ok(file?.path())).collect();
    let paths = if_accessible(fs::read_dir(&more).and_then(list));
    let mut paths: Vec<_> =
        paths.map_err(|error| Failure::reading(&more, error))?.unwrap_or_default();
    paths.retain(|path| !Output::is_temporary(path));
    paths.push(folder.join(JOURNAL_FILE));
    paths.iter().filter_map(|path| read(path).transpose()).collect()
}

/// `None` if there is no such file, or it is the user's own.
pub fn read(path: &Path) -> Result<Option<Record>> {
    let metadata = if_accessible(path.metadata()).map_err(|error| Failure::reading(path, error))?;
    let Some(metadata) = metadata.filter(|file| file.is_file() && is_journal(path)) else {
        return Ok(None);
    };
    let bytes = match fs::read(path) {
        Ok(bytes) if looks_like_journal(&bytes) => bytes,
        // On Windows, a live journal's lock keeps readers out.
        Err(error) if error.kind() != NotFound && (cfg!(unix) || !is_live(path)) => {
            return Err(Failure::reading(path, error));
        }
        _ => return Ok(None),
    };
    Record::parse(path, Fingerprint::new(&metadata), &bytes).map(Some).ok_or_else(|| {
        Failure::with_path(path, format_args!(
            "this journal of an in-place run is damaged, or is from a later vici. That run may have shifted some of the files in {}: check which, delete the journal, and name only the others",
            escape::path(base_of(path))
        ))
    })
}

/// A new journal in `base`, locked. It appears whole or not at all. If the usual name is taken, it
/// gets another, unless `if_taken` fails.
pub fn create(
    base: &Path,
    header: &mut Header,
    sync: bool,
    if_taken: &dyn Fn() -> io::Result<()>,
) -> io::Result<(PathBuf, File)> {
    let folder = base.join(JOURNAL_FOLDER);
    let mut path = base.join(JOURNAL_FILE);
    let file = loop {
        match write(Output::create_new(&path), header, sync) {
            Err(error) if error.kind() == AlreadyExists && !path.starts_with(&folder) => {
                if_taken()?;
                path = folder.join(format!("{:016x}", header.run));
            }
            // The last run that leaves the folder removes it.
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
    header.own = Fingerprint::new(&file.metadata()?).id;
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

/// Locks a journal. It fails if another run has it, or has changed it since it was read.
pub fn take_over(journal: &Record) -> Result<File> {
    let path = &journal.path;
    let file = match File::options().append(true).open(path) {
        Err(error) if error.kind() == NotFound => None,
        file => Some(file.map_err(|error| Failure::writing(path, error))?),
    };
    match file.filter(|file| !matches!(file.try_lock(), Err(TryLockError::WouldBlock))) {
        Some(file) if Fingerprint::read(path)? == Some(journal.fingerprint) => Ok(file),
        _ => Err(Failure::with_path(path, "another in-place run is at work with this journal")),
    }
}

pub fn is_live(path: &Path) -> bool {
    let is_locked = |file: File| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
    File::open(path).is_ok_and(is_locked)
}

/// Removes a journal, and its folder of journals if that is then empty.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != NotFound => Err(Failure::writing(path, error)),
        _ => {
            let _ = journal_folder(path).map(fs::remove_dir);
            Ok(())
        }
    }
}
