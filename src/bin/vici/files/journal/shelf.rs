//! Where journals lie, and the locks that tell a live run from one that was cut short.
//!
//! A folder's journal is `.vici-journal`. While that is taken, runs on other files of the folder keep
//! theirs in `.vici-journals/`. So finding them all takes two looks a folder, however full it is.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use vici::{Compression, Error, Output, escape};

use super::format::{self, Header};
use super::record::{Content, Record};
use crate::files::stamp::Stamp;
use crate::status::{Failure, Result, if_accessible};

const FIRST: &str = ".vici-journal";
const OTHERS: &str = ".vici-journals";

pub fn is_journal(path: &Path) -> bool {
    let looks_like_one = || {
        let mut start = Vec::new();
        let read = File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start));
        // One that has just gone was a journal too.
        read.is_err() || format::looks_like_one(&start)
    };
    let is_named =
        path.ends_with(FIRST) || path.parent().is_some_and(|folder| folder.ends_with(OTHERS));
    is_named && looks_like_one()
}

/// Fails if `path` is a journal that was compressed with its folder, as by `gzip -r`.
pub fn refuse_compressed(path: &Path) -> Result<()> {
    if path.file_stem() != Some(FIRST.as_ref()) || Compression::of_name(path).is_none() {
        return Ok(());
    }
    Err(Failure::new(format_args!(
        "{}: this journal of an in-place run has been compressed. That run may have shifted some of the files beside it: decompress them and the journal, and then finish or undo it",
        escape::path(path)
    )))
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

/// The journals in `folders` and above, and the litter that killed runs may have left there.
pub fn find<'a>(folders: impl Iterator<Item = &'a Path>) -> Result<(Vec<Found>, Vec<PathBuf>)> {
    let (mut seen, mut found, mut litter) = (HashSet::new(), Vec::new(), Vec::new());
    for folder in folders {
        for home in
            folder.ancestors().take_while(|&home| home != Path::new("") && seen.insert(home))
        {
            let mut paths = vec![home.join(FIRST)];
            let folder = home.join(OTHERS);
            let others = list(&folder).map_err(|error| failure(&folder, Error::Read(error)))?;
            if let Some(mut others) = others {
                litter.extend(others.extract_if(.., |path| Output::is_temporary(path)));
                litter.push(folder);
                paths.append(&mut others);
            }
            for path in paths {
                match read(&path).map_err(|error| failure(&path, Error::Read(error)))? {
                    Content::Journal(record) => {
                        found.push(Found { home: home.to_owned(), path, record })
                    }
                    Content::Foreign => {}
                    Content::Unreadable => return Err(unreadable(&path)),
                }
            }
        }
    }
    Ok((found, litter))
}

fn list(folder: &Path) -> io::Result<Option<Vec<PathBuf>>> {
    if_accessible(fs::read_dir(folder).and_then(|list| list.map(|it| Ok(it?.path())).collect()))
}

fn unreadable(path: &Path) -> Failure {
    Failure::new(format_args!(
        "{}: this journal of an in-place run is damaged, or is from a later vici. That run may have shifted some of the files in {}: check which, delete the journal, and name only the others",
        escape::path(path),
        escape::path(home_of(path))
    ))
}

fn read(path: &Path) -> io::Result<Content> {
    let is_file = if_accessible(fs::metadata(path))?.is_some_and(|file| file.is_file());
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

/// A new journal in `home`, locked. It appears whole or not at all.
pub fn create(home: &Path, header: &mut Header, sync: bool) -> io::Result<(PathBuf, File)> {
    let mut path = home.join(FIRST);
    loop {
        match write(Output::create_new(&path), header, sync) {
            Ok(file) => {
                share_like(home, &path, 0o644);
                if sync {
                    sync_folder_of(&path).inspect_err(|_| drop(remove(&path)))?;
                }
                return Ok((path, file));
            }
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists && path.ends_with(FIRST) => {
                let number = RandomState::new().hash_one(header.run);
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

/// Puts a journal in the place of one that has been [taken over](take_over), in one step.
pub fn replace(path: &Path, header: &mut Header) -> io::Result<File> {
    let file = write(Output::create(path), header, true)?;
    sync_folder_of(path)?;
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
    header.own = Stamp::of(&file.metadata()?).id;
    file.write_all(&serde_json::to_vec(header)?)?;
    if sync {
        file.sync_all()?;
    }
    output.finish().map_err(cause)?;
    Ok(file)
}

fn sync_folder_of(path: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match File::open(path.parent().unwrap_or(path)).and_then(|folder| folder.sync_all()) {
        // Some systems cannot sync a folder.
        Err(error) if matches!(error.kind(), InvalidInput | PermissionDenied | Unsupported) => {
            Ok(())
        }
        synced => synced,
    }
}

/// Locks a journal, and brings `found` up to date. `None` if its run is live, or has ended meanwhile.
pub fn take_over(found: &mut Found) -> Result<Option<File>> {
    let path = &found.path;
    let file = match File::options().append(true).open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        file => file.map_err(|error| failure(path, Error::Write(error)))?,
    };
    if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) || !is_at(&file, path) {
        return Ok(None);
    }
    match read(path).map_err(|error| failure(path, Error::Read(error)))? {
        Content::Journal(record) if record.header.run == found.record.header.run => {
            found.record = record;
            Ok(Some(file))
        }
        _ => Ok(None),
    }
}

pub fn is_live(path: &Path) -> bool {
    File::open(path)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Removes a folder of journals if it is empty, or a temporary file if its run is gone.
pub fn clear_litter(path: &Path) {
    if path.ends_with(OTHERS) {
        let _ = fs::remove_dir(path);
    } else {
        Output::remove_if_abandoned(path);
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
            if_accessible::<()>(Err(error)).map(drop)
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

pub fn failure(path: &Path, error: Error) -> Failure {
    Failure::of(&escape::path(path), error)
}
