//! What the pipeline asks of the operating system, with a fallback wherever one lacks it.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::fs::File;

#[cfg(target_os = "linux")]
pub(crate) use linux::*;
use memmap2::{Mmap, MmapOptions};
#[cfg(not(target_os = "linux"))]
pub(crate) use not_linux::*;
#[cfg(unix)]
pub(crate) use unix::*;
#[cfg(windows)]
pub(crate) use windows::*;

/// Maps `len` bytes of `file` from `start` on, unless the file or the address space refuses.
#[expect(unsafe_code)]
pub(crate) fn map(file: &File, start: u64, len: u64) -> Option<Mmap> {
    let len = usize::try_from(len).ok()?;
    // SAFETY: no process can rule out that another writes to a file it has mapped. The map is
    // read-only, every index into it is bounds-checked, and none of it is taken for UTF-8, so a
    // write gives wrong output as it would with `read`. A truncation raises SIGBUS, which
    // `Options::mmap` documents and lets callers avoid.
    let map = unsafe { MmapOptions::new().offset(start).len(len).map(file) }.ok()?;
    #[cfg(unix)]
    let _ = map.advise(memmap2::Advice::Sequential);
    prefer_huge_pages(&map);
    Some(map)
}

/// Each Linux-only call is an optimisation or a nicety, and its fallback is to go without.
#[cfg(not(target_os = "linux"))]
mod not_linux {
    use std::{fs::File, io, path::Path};

    pub(crate) fn prefer_huge_pages(_: &memmap2::Mmap) {}

    pub(crate) fn enlarge_pipe(_: &File) {}

    pub(crate) fn reserve(_: &File, _: u64) {}

    pub(crate) fn copy_attributes(_: &Path, _: &File) {}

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
