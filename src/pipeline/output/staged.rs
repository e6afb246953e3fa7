//! A file that takes its name only when it is complete.
//!
//! Where the system allows it, the file has no name at all while it is written. Elsewhere, and for
//! the moment before it replaces an old file, it has a [temporary](super::temporary) one.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use same_file::Handle;

use super::temporary::Temporary;
use crate::escape;
use crate::pipeline::os;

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
    /// The old file itself, if it may be the only copy.
    original: Option<Handle>,
    temporary: Option<Temporary>,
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
        let mut original = None;
        if care == Care::OnlyCopy && old.is_some() {
            original = match Handle::from_path(&target) {
                // A file that may only be written is still watched by its size and time.
                Err(error) if is_refusal(&error) => None,
                opened => Some(opened?),
            };
        }
        let mut staged = Self { target, old, care, original, temporary: None };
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
        let (file, temporary) =
            self.first_free(|nth| Temporary::create(&self.target, nth, private))?;
        self.temporary = Some(temporary);
        Ok(file)
    }

    fn folder(&self) -> &Path {
        self.target.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
    }

    /// Tries the target's temporary names in turn. The only copy of a file has just one, so that
    /// holding it keeps other writers from coming between the last check and the rename.
    fn first_free<T>(&self, take: impl Fn(u32) -> io::Result<T>) -> io::Result<T> {
        let names = if self.care == Care::OnlyCopy { 1 } else { 10_000 };
        let is_free = |result: &io::Result<T>| !matches!(result, Err(error) if error.kind() == io::ErrorKind::AlreadyExists);
        let busy =
            || Err(io::Error::other("another run is writing the file, so it was left alone"));
        (0..names).map(take).find(is_free).unwrap_or_else(busy)
    }

    /// Puts `file`, which is complete, in the target's place. `check` has the last word on whether an
    /// old file is replaced.
    pub(super) fn publish(
        mut self,
        file: File,
        check: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        self.inherit(&file)?;
        if self.care == Care::OnlyCopy {
            file.sync_all()?;
        }
        // Closing may report a lost write, and a file with no name has to stay open to get one.
        let twin = Arc::new(file.try_clone()?);
        os::close(file)?;
        let mut temporary = match self.temporary.take() {
            Some(temporary) => temporary,
            // A free name can be taken in one step. An old file can only be renamed over.
            None if self.care == Care::NewOnly => return os::link_unnamed(&twin, &self.target),
            None if self.is_new() && os::link_unnamed(&twin, &self.target).is_ok() => return Ok(()),
            None => self.first_free(|nth| Temporary::link(&self.target, nth, &twin))?,
        };
        if !self.is_new() {
            check()?;
        }
        if self.care == Care::OnlyCopy {
            self.check_unmodified()?;
        }
        temporary.give_up(|path| self.rename(path))?;
        if self.care == Care::OnlyCopy {
            // The old file or the new one survives either way, so a failure here loses nothing.
            let _ = File::open(self.folder()).and_then(|folder| folder.sync_all());
        }
        Ok(())
    }

    /// Gives `file` the owner, extended attributes and mode that the old one has by now.
    fn inherit(&self, file: &File) -> io::Result<()> {
        if self.is_new() {
            return Ok(());
        }
        let Some(old) = os::if_found(fs::metadata(&self.target))? else {
            // Its ACL has gone with it, so the new file stays private.
            return Ok(());
        };
        let may_go_without = |error: &io::Error| self.care == Care::Ordinary && is_refusal(error);
        os::remove_acl(file).map_err(|error| cannot_keep("the ACL", error))?;
        let mut new = file.metadata()?;
        // The owner comes before the rest, because a change of owner clears the set-ID bits.
        match os::copy_owner(&old, &new, file) {
            Err(error) if !may_go_without(&error) => return Err(cannot_keep("the owner", error)),
            _ => {}
        }
        let names = os::attribute_names(&self.target)?;
        for name in &names {
            match os::copy_attribute(name, &self.target, file) {
                // Without the ACL, the mode would give its group what the ACL gives to anyone.
                Err(error) if os::is_acl(name) => return Err(cannot_keep("the ACL", error)),
                Err(error) if !may_go_without(&error) => {
                    let what = format!("the extended attribute {}", escape::text(name));
                    return Err(cannot_keep(&what, error));
                }
                _ => {}
            }
        }
        // An ACL sets the mode too. Setting it again could rewrite an NFSv4 ACL.
        if names.iter().any(|name| os::is_acl(name)) {
            new = file.metadata()?;
        }
        if new.permissions() != old.permissions() {
            file.set_permissions(old.permissions())?;
        }
        Ok(())
    }

    fn check_unmodified(&self) -> io::Result<()> {
        let Some(old) = &self.old else { return Ok(()) };
        let named = self.original.as_ref().map(|_| Handle::from_path(&self.target)).transpose()?;
        let now = match &named {
            Some(named) => named.as_file().metadata()?,
            None => fs::metadata(&self.target)?,
        };
        if now.len() == old.len()
            && now.modified().ok() == old.modified().ok()
            && named == self.original
        {
            return Ok(());
        }
        Err(io::Error::other("another program changed the file meanwhile, so it was left alone"))
    }

    fn rename(&self, path: &Path) -> io::Result<()> {
        // Unlike a rename, a link fails if the name is taken. Some file systems have no links.
        match (self.care == Care::NewOnly).then(|| fs::hard_link(path, &self.target)) {
            Some(Ok(())) => fs::remove_file(path),
            Some(Err(error)) if error.kind() == io::ErrorKind::AlreadyExists => Err(error),
            Some(Err(_)) if self.target.symlink_metadata().is_ok() => {
                Err(io::ErrorKind::AlreadyExists.into())
            }
            _ => fs::rename(path, &self.target),
        }
    }
}

/// Whether the system denies us something, such as an owner that a container has no number for.
fn is_refusal(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    matches!(error.kind(), PermissionDenied | InvalidInput | Unsupported)
}

/// Says what cannot be kept. A fault of the system stays as it is, so that callers can tell it.
fn cannot_keep(what: &str, error: io::Error) -> io::Error {
    if !is_refusal(&error) {
        return error;
    }
    io::Error::new(error.kind(), format!("cannot keep {what}: {error}"))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::pipeline::lock;
    use crate::pipeline::output::temporary::NAMES;

    /// The path of systems that have no unnamed files.
    #[test]
    fn a_named_stage_is_listed_until_it_is_published_or_dropped() {
        for publish in [false, true] {
            let folder = tempfile::tempdir().unwrap();
            let target = folder.path().join("target");
            fs::write(&target, "old").unwrap();
            let old = fs::metadata(&target).ok();
            let mut staged = Staged {
                target: target.clone(),
                old,
                care: Care::OnlyCopy,
                original: None,
                temporary: None,
            };
            let mut file = staged.create_named().unwrap();
            file.write_all(b"new").unwrap();
            let name = os::RawPath::new(&staged.temporary.as_ref().unwrap().path);
            assert!(lock(&NAMES).contains(&name));

            if publish {
                staged.publish(file, || Ok(())).unwrap()
            } else {
                drop(staged)
            }
            assert_eq!(fs::read(&target).unwrap(), if publish { b"new" } else { b"old" });
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
            assert!(!lock(&NAMES).contains(&name));
        }
    }

    #[test]
    fn a_named_stage_clears_an_abandoned_file_and_leaves_a_live_one() {
        let folder = tempfile::tempdir().unwrap();
        let stage = |care| {
            let target = folder.path().join("target");
            let mut staged = Staged { target, old: None, care, original: None, temporary: None };
            staged.create_named().map(|_| staged.temporary.unwrap())
        };
        let first = stage(Care::OnlyCopy).unwrap();
        assert!(
            stage(Care::OnlyCopy).is_err_and(|error| error.to_string().contains("another run"))
        );
        assert_ne!(stage(Care::Ordinary).unwrap().path, first.path);

        let path = first.path.clone();
        drop(first);
        fs::write(&path, "left by a run that was killed").unwrap();
        assert_eq!(fs::read(&stage(Care::OnlyCopy).unwrap().path).unwrap(), b"");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
