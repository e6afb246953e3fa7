//! The Windows counterparts of the Unix calls.

use std::fs::{self, File, Metadata};
use std::io;
use std::ops::Range;
use std::os::windows::fs::FileExt;
use std::os::windows::io::AsHandle;
use std::path::Path;
use std::time::Duration;

use memmap2::MmapRaw;

pub(crate) fn duplicate(stream: &impl AsHandle) -> io::Result<File> {
    Ok(stream.as_handle().try_clone_to_owned()?.into())
}

pub(crate) fn read_exact_at(file: &File, mut into: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !into.is_empty() {
        let len = file.seek_read(into, offset)?;
        if len == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        into = &mut into[len..];
        offset += len as u64;
    }
    Ok(())
}

/// No file is written out of order on Windows.
pub(crate) fn write_all_at(_: &File, _: &[u8], _: u64) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Windows trims the working set by itself.
pub(crate) fn release(_: &MmapRaw, _: Range<usize>) {}

pub(crate) fn address_space() -> Option<u64> {
    None
}

#[cfg(feature = "xz")]
pub(crate) fn physical_memory() -> Option<u64> {
    None
}

/// Windows reports a failed write at the write.
pub(crate) fn close(_: File) -> io::Result<()> {
    Ok(())
}

/// The read itself does the waiting.
pub(crate) fn wait_readable(_: &File, _: Duration) -> io::Result<bool> {
    Ok(true)
}

pub(crate) fn wait_writable(_: &File) -> io::Result<()> {
    std::thread::sleep(Duration::from_millis(1));
    Ok(())
}

pub(crate) fn check_writable(path: &Path) -> io::Result<()> {
    if fs::metadata(path)?.permissions().readonly() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    Ok(())
}

pub(crate) fn create_named(path: &Path, _is_private: bool) -> io::Result<File> {
    File::create_new(path)
}

/// A new file inherits its access list from the folder.
pub(crate) fn copy_owner(_: &Metadata, _: &Metadata, _: &File) -> io::Result<()> {
    Ok(())
}

pub(crate) fn limit_access(_: &File, _: &Metadata) -> io::Result<()> {
    Ok(())
}
