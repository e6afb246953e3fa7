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

/// A file system on which several threads write one file faster than one does.
pub(crate) struct FileSystem {
    /// The fewest threads that gain.
    pub(crate) least_threads: usize,
    /// Whether a file's space is best allocated beforehand, and can then be written directly.
    pub(crate) allocates: bool,
}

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
    use std::{fs::File, io, ops::Range, path::Path};

    use memmap2::{MmapMut, MmapRaw};

    use super::FileSystem;

    pub(crate) fn prefer_huge_pages(_: &MmapRaw) {}

    pub(crate) fn allocate_huge_pages(len: usize) -> io::Result<MmapMut> {
        MmapMut::map_anon(len)
    }

    #[cfg(feature = "xz")]
    pub(crate) fn control_group_memory() -> Option<u64> {
        None
    }

    pub(crate) fn enlarge_pipe(_: &File) {}

    pub(crate) fn reserve(_: &File, _: u64) {}

    pub(crate) fn file_system(_: &File) -> Option<FileSystem> {
        None
    }

    pub(crate) fn allocate(_: &File, _: u64, _: u64) -> io::Result<()> {
        Ok(())
    }

    pub(crate) fn reopen_direct(_: &File) -> Option<File> {
        None
    }

    pub(crate) fn populate(_: &MmapRaw, _: Range<usize>) -> bool {
        false
    }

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
