//! A file that takes its name only when it is complete.
//!
//! Where the system allows it, the file has no name at all while it is written. Elsewhere, and for
//! the moment before it replaces an old file, it has a [temporary](super::temporary) one.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use same_file::Handle;

use super::temporary::Temporary;
use crate::escape;
use crate::pipeline::os;

/// Which constructor of [`Output`](super::Output) was called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CreateMode {
    Create,
    /// No old file may be replaced.
    CreateNew,
    /// The old file must survive a power cut, and must not lose its owner or a late change.
    Replace,
}

impl CreateMode {
    /// How many temporary names may be tried. With just one, holding it keeps other writers from
    /// coming between the last check and the rename.
    fn temporary_names(self) -> u32 {
        if self == Self::Replace { 1 } else { 10_000 }
    }
}

pub(super) struct StagedFile {
    target: PathBuf,
    pub(super) old: Option<Metadata>,
    pub(super) mode: CreateMode,
    /// The old file's identity, in [`CreateMode::Replace`].
    old_handle: Option<Handle>,
    temporary: Option<Temporary>,
}

impl StagedFile {
    /// Prepares the successor of `target`, which is not a symlink. `old` is what is there now.
    pub(super) fn new(
        target: PathBuf,
        old: Option<Metadata>,
        mode: CreateMode,
    ) -> io::Result<Self> {
        if old.is_some() {
            os::check_writable(&target)?;
        }
        let mut old_handle = None;
        if mode == CreateMode::Replace && old.is_some() {
            match Handle::from_path(&target) {
                // A write-only file is still checked by its size and mtime.
                Err(error) if is_refusal(&error) => {}
                opened => old_handle = Some(opened?),
            }
        }
        Ok(Self { target, old, mode, old_handle, temporary: None })
    }

    /// Creates the file to write to. A successor is private until it gets the old file's mode.
    pub(super) fn create(&mut self) -> io::Result<File> {
        match os::create_unnamed(self.folder(), self.old.is_some()) {
            Some(file) => Ok(file),
            None => self.create_named(),
        }
    }

    fn create_named(&mut self) -> io::Result<File> {
        let names = self.mode.temporary_names();
        let temporary = Temporary::create(&self.target, names, self.old.is_some())?;
        self.temporary.insert(temporary).file.try_clone()
    }

    fn folder(&self) -> &Path {
        self.target.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
    }

    /// Gives `file`, which is complete, the target's name. An old file is replaced only if `check`
    /// succeeds.
    pub(super) fn publish(
        mut self,
        file: File,
        check: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        self.inherit(&file)?;
        if self.mode == CreateMode::Replace {
            file.sync_all()?;
        }
        // Closing may report a lost write, but a file with no name has to stay open to get one.
        let duplicate = Arc::new(file.try_clone()?);
        os::close(file)?;
        let link_target = || os::link_unnamed(&duplicate, &self.target);
        let mut temporary = match self.temporary.take() {
            Some(temporary) => temporary,
            // A free name can be taken in one step. An old file can only be renamed over.
            None if self.mode == CreateMode::CreateNew => return link_target(),
            None if self.old.is_none() && link_target().is_ok() => return Ok(()),
            None => Temporary::link(&self.target, self.mode.temporary_names(), &duplicate)?,
        };
        if let Some(old) = &self.old {
            check()?;
            if self.mode == CreateMode::Replace {
                self.check_unmodified(old)?;
            }
        }
        temporary.release(&|path| self.rename(path))?;
        if self.mode == CreateMode::Replace {
            // The old file or the new one survives either way, so a failure here loses nothing.
            let _ = File::open(self.folder()).and_then(|folder| folder.sync_all());
        }
        Ok(())
    }

    /// Gives `file` the owner, extended attributes and mode that the old one has by now.
    fn inherit(&self, file: &File) -> io::Result<()> {
        if self.old.is_none() {
            return Ok(());
        }
        let Some(old) = os::if_found(fs::metadata(&self.target))? else {
            // Its ACL has gone with it, so the new file stays private.
            return Ok(());
        };
        let may_skip = |error: &io::Error| self.mode == CreateMode::Create && is_refusal(error);
        os::remove_acl(file).map_err(|error| cannot_keep("the ACL", error))?;
        let mut new = file.metadata()?;
        // The owner comes before the rest, because a change of owner clears the set-ID bits.
        match os::copy_owner(&old, &new, file) {
            Err(error) if !may_skip(&error) => return Err(cannot_keep("the owner", error)),
            _ => {}
        }
        let names = os::attribute_names(&self.target)?;
        for name in &names {
            match os::copy_attribute(name, &self.target, file) {
                // Without the ACL, the mode would give its group what the ACL gives to anyone.
                Err(error) if os::is_acl(name) => return Err(cannot_keep("the ACL", error)),
                Err(error) if !may_skip(&error) => {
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

    fn check_unmodified(&self, old: &Metadata) -> io::Result<()> {
        let handle =
            self.old_handle.as_ref().map(|_| Handle::from_path(&self.target)).transpose()?;
        let now = match &handle {
            Some(handle) => handle.as_file().metadata()?,
            None => fs::metadata(&self.target)?,
        };
        let is_untouched = now.len() == old.len() && now.modified().ok() == old.modified().ok();
        if is_untouched && handle == self.old_handle {
            return Ok(());
        }
        Err(io::Error::other("another program changed the file meanwhile, so it was left alone"))
    }

    fn rename(&self, path: &Path) -> io::Result<()> {
        if self.mode != CreateMode::CreateNew {
            return fs::rename(path, &self.target);
        }
        // Unlike a rename, a hard link fails if the name is taken. Some file systems have none.
        match fs::hard_link(path, &self.target) {
            Ok(()) => fs::remove_file(path),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(error),
            Err(_) if self.target.symlink_metadata().is_ok() => {
                Err(ErrorKind::AlreadyExists.into())
            }
            Err(_) => fs::rename(path, &self.target),
        }
    }
}

/// Whether the system denies us something, such as an owner that a container has no uid for.
fn is_refusal(error: &io::Error) -> bool {
    use ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    matches!(error.kind(), PermissionDenied | InvalidInput | Unsupported)
}

/// Adds to a refusal what cannot be kept. Any other error stays as it is, so callers can recognise it.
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
            let mut staged = StagedFile::new(target.clone(), old, CreateMode::Replace).unwrap();
            let mut file = staged.create_named().unwrap();
            file.write_all(b"new").unwrap();
            let name = staged.temporary.as_ref().unwrap().path.clone();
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
        let target = folder.path().join("target");
        let stage = |mode: CreateMode| {
            let mut staged = StagedFile::new(target.clone(), None, mode)?;
            staged.create_named().map(|_| staged.temporary.unwrap())
        };
        let first = stage(CreateMode::Replace).unwrap();
        let second = stage(CreateMode::Replace);
        assert!(second.is_err_and(|error| error.to_string().contains("another run")));
        assert_ne!(stage(CreateMode::Create).unwrap().path, first.path);

        let path = first.path.clone();
        drop(first);
        fs::write(&path, "left by a run that was killed").unwrap();
        assert_eq!(fs::read(&stage(CreateMode::Replace).unwrap().path).unwrap(), b"");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
