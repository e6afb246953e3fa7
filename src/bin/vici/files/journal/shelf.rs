//! Where journals lie, and the locks that tell a live run from one that was cut short.
//!
//! A folder's journal is `.vici-journal`. While that is taken, runs on other files of the folder keep
//! theirs in `.vici-journals/`. So finding them all takes two looks a folder, however full it is.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use same_file::Handle;
use vici::escape;

use super::format;
use super::record::{Content, Record};
use crate::status::{Failure, Result, if_there};

const FIRST: &str = ".vici-journal";
const OTHERS: &str = ".vici-journals";

pub fn is_journal(path: &Path) -> bool {
    let starts_like_one = || {
        let mut start = Vec::new();
        let read = File::open(path)
            .and_then(|file| file.take(format::MAGIC.len() as u64).read_to_end(&mut start));
        // One that has just gone was a journal too.
        read.is_err() || format::starts_like_one(&start)
    };
    let is_named =
        path.ends_with(FIRST) || path.parent().is_some_and(|folder| folder.ends_with(OTHERS));
    is_named && starts_like_one()
}

/// A journal on disk.
pub struct Found {
    /// The folder that its names start from.
    pub home: PathBuf,
    pub path: PathBuf,
    pub record: Box<Record>,
}

/// The folder that a journal at `path` speaks for.
pub fn home_of(path: &Path) -> &Path {
    path.ancestors().nth(if path.ends_with(FIRST) { 1 } else { 2 }).unwrap_or(path)
}

/// The journals in `folders` and above, and what runs may have left there before they began.
pub fn find<'a>(folders: impl Iterator<Item = &'a Path>) -> Result<(Vec<Found>, Vec<PathBuf>)> {
    let (mut seen, mut found, mut litter) = (HashSet::new(), Vec::new(), Vec::new());
    for folder in folders {
        for home in
            folder.ancestors().take_while(|&home| home != Path::new("") && seen.insert(home))
        {
            let others = fs::read_dir(home.join(OTHERS))
                .and_then(|list| list.map(|other| Ok(other?.path())).collect());
            let others: Option<Vec<_>> = if_there(others)
                .map_err(|error| failure(&home.join(OTHERS), vici::Error::Read(error)))?;
            litter.extend(others.as_ref().map(|_| home.join(OTHERS)));
            for path in others.into_iter().flatten().chain([home.join(FIRST)]) {
                match read(&path).map_err(|error| failure(&path, vici::Error::Read(error)))? {
                    Content::Journal(record) => {
                        found.push(Found { home: home.to_owned(), path, record })
                    }
                    Content::Unborn => litter.push(path),
                    Content::Foreign => {}
                    Content::Unreadable => {
                        return Err(Failure::new(format_args!(
                            "{}: this journal of an in-place run is damaged, or is from a later vici; to go on without it, delete it",
                            escape::path(&path)
                        )));
                    }
                }
            }
        }
    }
    Ok((found, litter))
}

pub fn read(path: &Path) -> io::Result<Content> {
    let is_file = if_there(fs::metadata(path))?.is_some_and(|file| file.is_file());
    match (is_file && is_journal(path)).then(|| fs::read(path)) {
        Some(Ok(bytes)) => Ok(Content::parse(&bytes)),
        Some(Err(error)) if error.kind() == io::ErrorKind::NotFound => Ok(Content::Foreign),
        // On Windows, a live journal's lock keeps readers out.
        Some(Err(error)) if cfg!(unix) || !is_live(path) => Err(error),
        _ => Ok(Content::Foreign),
    }
}

/// Gives `path` the rights of `home` that `mask` has, whatever the umask: who can change a folder's
/// files must be able to see its journals.
fn share_like(home: &Path, path: &Path, mask: u32) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let rights = fs::metadata(home).map(|home| home.permissions().mode() & mask | 0o600);
        let _ = rights.and_then(|mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)));
    }
    #[cfg(not(unix))]
    let _ = (home, path, mask);
}

/// A new journal in `home`, locked. `number` names it if it is not the first there.
pub fn create(home: &Path, number: u64) -> io::Result<(PathBuf, File)> {
    let create_new = |path: &Path| File::options().append(true).create_new(true).open(path);
    let mut path = home.join(FIRST);
    loop {
        match create_new(&path) {
            // Until it is locked, another run may clear it away as unborn.
            Ok(file) if file.lock().is_err() || is_at(&file, &path) => {
                share_like(home, &path, 0o644);
                return Ok((path, file));
            }
            Ok(_) => {}
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists && path.ends_with(FIRST) => {
                path = home.join(OTHERS).join(format!("{number:016x}"));
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound && !path.ends_with(FIRST) => {
                match fs::create_dir(home.join(OTHERS)) {
                    Err(error)
                        if error.kind() != io::ErrorKind::AlreadyExists
                            || home.join(OTHERS).is_symlink() =>
                    {
                        return Err(error);
                    }
                    Err(_) => {}
                    Ok(()) => share_like(home, &home.join(OTHERS), 0o3777),
                }
            }
            Err(error) => return Err(error),
        }
    }
}

/// The journal at `path`, locked, unless its run is live or it has gone meanwhile.
pub fn take_over(path: &Path) -> io::Result<Option<File>> {
    let file = match File::options().append(true).open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        file => file?,
    };
    let is_live = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
    Ok((!is_live && is_at(&file, path)).then_some(file))
}

pub fn is_live(path: &Path) -> bool {
    File::open(path)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Removes a folder of journals if it is empty, or an unborn journal if its run is gone.
pub fn clear_litter(path: &Path) {
    if path.ends_with(OTHERS) {
        let _ = fs::remove_dir(path);
    } else if let Ok(Some(_locked)) = take_over(path)
        && matches!(read(path), Ok(Content::Unborn))
    {
        let _ = remove(path);
    }
}

pub fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    // The last one out takes the folder.
    let swept = path.parent().filter(|folder| folder.ends_with(OTHERS)).map(fs::remove_dir);
    match swept {
        Some(Err(error)) if error.kind() != io::ErrorKind::DirectoryNotEmpty => {
            if_there::<()>(Err(error)).map(drop)
        }
        _ => Ok(()),
    }
}

fn is_at(file: &File, path: &Path) -> bool {
    match (file.try_clone().and_then(Handle::from_file), Handle::from_path(path)) {
        (Ok(ours), Ok(named)) => ours == named,
        _ => path.exists(),
    }
}

pub fn failure(path: &Path, error: vici::Error) -> Failure {
    Failure::of(&escape::path(path), error)
}
