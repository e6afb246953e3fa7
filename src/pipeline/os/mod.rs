//! What the pipeline asks of the operating system, with a fallback wherever one lacks it.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io;

#[cfg(target_os = "linux")]
pub(crate) use linux::*;
#[cfg(not(target_os = "linux"))]
pub(crate) use not_linux::*;
#[cfg(unix)]
pub(crate) use unix::*;
#[cfg(windows)]
pub(crate) use windows::*;

/// Turns the error "not found" into `None`.
pub(crate) fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// Whether the extended attribute of this name is an access control list, of POSIX or of NFS.
pub(crate) fn is_acl(name: &[u8]) -> bool {
    name.starts_with(b"system.")
}

/// Each Linux-only call is an optimisation or a nicety, and its fallback is to go without.
#[cfg(not(target_os = "linux"))]
mod not_linux {
    use std::{fs::File, io, path::Path};

    pub(crate) fn prefer_huge_pages(_: &memmap2::Mmap) {}

    #[cfg(feature = "xz")]
    pub(crate) fn control_group_memory() -> Option<u64> {
        None
    }

    pub(crate) fn enlarge_pipe(_: &File) {}

    pub(crate) fn reserve(_: &File, _: u64) {}

    pub(crate) fn attribute_names(_: &Path) -> io::Result<Vec<Vec<u8>>> {
        Ok(Vec::new())
    }

    pub(crate) fn copy_attribute(_: &[u8], _: &Path, _: &File) -> io::Result<()> {
        Ok(())
    }

    pub(crate) fn remove_acl(_: &File) -> io::Result<()> {
        Ok(())
    }

    pub(crate) fn create_unnamed(_: &Path, _: bool) -> Option<File> {
        None
    }

    pub(crate) fn link_unnamed(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn names_descriptor(path: &Path, _: bool) -> bool {
        path.starts_with("/dev/fd")
    }
}
