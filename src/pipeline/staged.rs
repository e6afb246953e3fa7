//! A file that takes its name only when it is complete.
//!
//! Where the system allows it, the file has no name at all while it is written, so that even
//! `kill -9` leaves nothing behind. Elsewhere it has a temporary name, on a list that a signal
//! handler can clear with [`abandon_outputs`].

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::{lock, os};

/// What every temporary name starts with.
const TEMPORARY_PREFIX: &str = ".vici-";

/// The temporary names that exist right now.
static NAMES: Mutex<Vec<os::RawPath>> = Mutex::new(Vec::new());

/// Removes every unfinished output's temporary file, and blocks all outputs for good.
///
/// It is for a signal handler that is about to end the process: it neither allocates nor frees.
pub fn abandon_outputs() {
    let names = lock(&NAMES);
    names.iter().for_each(os::RawPath::remove);
    std::mem::forget(names);
}

/// Changes temporary names and their list as one step, as far as a signal handler can tell.
fn with_names<T>(change: impl FnOnce(&mut Vec<os::RawPath>) -> T) -> T {
    os::without_signals(|| change(&mut lock(&NAMES)))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Care {
    Ordinary,
    /// No old file may be replaced.
    NewOnly,
    /// The old file must survive a power cut, and must not lose its owner or a late change.
    OnlyCopy,
}

pub(super) struct Staged {
    target: PathBuf,
    old: Option<Metadata>,
    care: Care,
    temporary: Option<PathBuf>,
}

impl Staged {
    /// Starts the successor of `target`, which is not a link. `old` is what is there now.
    pub(super) fn new(
        target: PathBuf,
        old: Option<Metadata>,
        care: Care,
    ) -> io::Result<(File, Self)> {
        if old.is_some() {
            os::check_writable(&target)?;
        }
        let mut staged = Self { target, old, care, temporary: None };
        let file = match os::create_unnamed(staged.folder(), staged.old.is_some()) {
            Some(file) => file,
            None => staged.create_named()?,
        };
        Ok((file, staged))
    }

    pub(super) fn is_new(&self) -> bool {
        self.old.is_none()
    }

    fn create_named(&mut self) -> io::Result<File> {
        let private = self.old.is_some();
        self.take_temporary_name(|path| os::create_named(path, private))
    }

    fn folder(&self) -> &Path {
        self.target.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
    }

    /// Calls `create` with fresh names beside the target until one is free.
    fn take_temporary_name<T>(
        &mut self,
        create: impl FnMut(&Path) -> io::Result<T>,
    ) -> io::Result<T> {
        with_names(|names| {
            let made =
                tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(self.folder(), create)?;
            let (created, path) = made.keep()?;
            names.push(os::RawPath::new(&path));
            self.temporary = Some(path);
            Ok(created)
        })
    }

    /// Puts `file`, which is complete, in the target's place.
    pub(super) fn publish(mut self, file: &File) -> io::Result<()> {
        let only_copy = self.care == Care::OnlyCopy;
        if let Some(old) = &self.old {
            // The owner comes first, because a change of owner clears the set-ID bits.
            match os::copy_owner(old, file) {
                Err(error) if only_copy => {
                    return Err(io::Error::new(
                        error.kind(),
                        format!("cannot keep the owner: {error}"),
                    ));
                }
                _ => os::copy_attributes(&self.target, file),
            }
            if file.metadata()?.permissions() != old.permissions() {
                file.set_permissions(old.permissions())?;
            }
        }
        if only_copy {
            file.sync_all()?;
            self.check_unmodified()?;
        }
        if self.temporary.is_none() {
            // A free name can be taken in one step. An old file can only be renamed over.
            let linked = self.old.is_none() && os::link_unnamed(file, &self.target).is_ok();
            if !linked {
                self.take_temporary_name(|path| os::link_unnamed(file, path))?;
            }
        }
        let target = self.target.clone();
        let new_only = self.care == Care::NewOnly;
        self.drop_temporary_name(|path| {
            // Unlike a rename, a link fails if the name is taken. Some file systems have no links.
            match new_only.then(|| fs::hard_link(path, &target)) {
                Some(Ok(())) => fs::remove_file(path),
                Some(Err(error)) if error.kind() == io::ErrorKind::AlreadyExists => Err(error),
                _ => fs::rename(path, &target),
            }
        })?;
        if only_copy {
            // The old file or the new one survives either way, so a failure here loses nothing.
            let _ = File::open(self.folder()).and_then(|folder| folder.sync_all());
        }
        Ok(())
    }

    fn check_unmodified(&self) -> io::Result<()> {
        let Some(old) = &self.old else { return Ok(()) };
        let now = fs::metadata(&self.target)?;
        if now.len() == old.len() && now.modified().ok() == old.modified().ok() {
            return Ok(());
        }
        Err(io::Error::other("another program changed the file meanwhile, so it was left alone"))
    }

    /// Gives up the temporary name, if there is one, by `dispose`.
    fn drop_temporary_name(
        &mut self,
        dispose: impl FnOnce(&Path) -> io::Result<()>,
    ) -> io::Result<()> {
        let Some(path) = &self.temporary else { return Ok(()) };
        with_names(|names| {
            let gone = os::RawPath::new(path);
            dispose(path).map(|()| names.retain(|name| *name != gone))
        })?;
        self.temporary = None;
        Ok(())
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let _ = self.drop_temporary_name(|path| fs::remove_file(path));
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    /// The path of systems that have no unnamed files.
    #[test]
    fn a_named_stage_is_listed_until_it_is_published_or_dropped() {
        for publish in [false, true] {
            let folder = tempfile::tempdir().unwrap();
            let target = folder.path().join("target");
            fs::write(&target, "old").unwrap();
            let old = fs::metadata(&target).ok();
            let mut staged =
                Staged { target: target.clone(), old, care: Care::OnlyCopy, temporary: None };
            let mut file = staged.create_named().unwrap();
            file.write_all(b"new").unwrap();
            let name = os::RawPath::new(staged.temporary.as_ref().unwrap());
            assert!(lock(&NAMES).contains(&name));

            if publish {
                staged.publish(&file).unwrap()
            } else {
                drop(staged)
            }
            assert_eq!(fs::read(&target).unwrap(), if publish { b"new" } else { b"old" });
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
            assert!(!lock(&NAMES).contains(&name));
        }
    }
}
