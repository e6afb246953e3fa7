//! The calls that every Unix has.

use std::fs::{File, Metadata, Permissions};
use std::io;
use std::ops::Range;
use std::os::fd::{AsFd, IntoRawFd};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;
use std::time::Duration;

use memmap2::{MmapRaw, UncheckedAdvice};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Resource, getrlimit};

pub(crate) fn duplicate(stream: &impl AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

pub(crate) fn read_exact_at(file: &File, into: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(into, offset)
}

pub(crate) fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// Drops the pages of `range` from the resident set.
#[expect(unsafe_code)]
pub(crate) fn release(map: &MmapRaw, range: Range<usize>) {
    let end = range.end.min(map.len());
    if range.start < end {
        let advice = UncheckedAdvice::DontNeed;
        // SAFETY: the range is inside the map, which is a shared map of a file. The next
        // access faults the same bytes in again, so no borrowed slice changes.
        let _ = unsafe { map.unchecked_advise_range(advice, range.start, end - range.start) };
    }
}

/// Puts pages of zeros where `map` is, and says whether that worked. A signal handler may call it.
#[expect(unsafe_code)]
pub(crate) fn replace_with_zeros(map: &MmapRaw, is_writable: bool) -> bool {
    let before = map.as_ptr().addr() % rustix::param::page_size();
    let start = map.as_ptr().wrapping_sub(before);
    let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_NORESERVE;
    let rights = if is_writable { libc::PROT_READ | libc::PROT_WRITE } else { libc::PROT_READ };
    // SAFETY: these are the map's own pages, which keep their rights and are unmapped with it. To those
    // who borrow them it is as if another program had written zeros to the file.
    let mapped =
        unsafe { libc::mmap(start.cast_mut().cast(), before + map.len(), rights, flags, -1, 0) };
    mapped != libc::MAP_FAILED
}

/// The lower of the limits that `ulimit -v` and `ulimit -d` set, in bytes.
pub(crate) fn address_space() -> Option<u64> {
    let limits = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
    limits.into_iter().flatten().min()
}

#[cfg(feature = "xz")]
#[expect(unsafe_code)]
pub(crate) fn physical_memory() -> Option<u64> {
    // SAFETY: it takes no pointer.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    Some(u64::try_from(pages).ok()? * rustix::param::page_size() as u64)
}

/// Closes `file`, and fails as that does. NFS and quotas report a lost write only now.
#[expect(unsafe_code)]
pub(crate) fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor was the file's own, and is not used again.
    match unsafe { libc::close(file.into_raw_fd()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Whether a read would return without blocking, within `timeout`.
pub(crate) fn wait_readable(file: &File, timeout: Duration) -> io::Result<bool> {
    wait(file, PollFlags::IN, Timespec::try_from(timeout).ok().as_ref())
}

pub(crate) fn wait_writable(file: &File) -> io::Result<()> {
    wait(file, PollFlags::OUT, None).map(drop)
}

fn wait(file: &File, event: PollFlags, timeout: Option<&Timespec>) -> io::Result<bool> {
    match poll(&mut [PollFd::new(file, event)], timeout) {
        Ok(ready) => Ok(ready > 0),
        Err(Errno::INTR) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

/// A rename would replace a read-only file, and whoever made it read-only did not want that.
pub(crate) fn check_writable(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?)
}

pub(super) fn creation_mode(is_private: bool) -> u32 {
    if is_private { 0o600 } else { 0o666 }
}

pub(crate) fn create_named(path: &Path, is_private: bool) -> io::Result<File> {
    let mode = creation_mode(is_private);
    // A file has to be readable to be mapped.
    File::options().read(true).write(true).create_new(true).mode(mode).open(path)
}

/// Gives `file`, whose metadata is `new`, the group of `old` and then its owner, which takes more
/// privilege.
pub(crate) fn copy_owner(old: &Metadata, new: &Metadata, file: &File) -> io::Result<()> {
    if new.gid() != old.gid() {
        fchown(file, None, Some(old.gid()))?;
    }
    if new.uid() != old.uid() {
        fchown(file, Some(old.uid()), None)?;
    }
    Ok(())
}

/// Takes from `file` the rights that group and others lack on `source`.
pub(crate) fn limit_access(file: &File, source: &Metadata) -> io::Result<()> {
    let new = file.metadata()?;
    let mut allowed = source.mode();
    if new.gid() != source.gid() {
        // The two groups have different members, so only what both group and others may do carries over.
        let common = allowed & (allowed >> 3) & 0o7;
        allowed = common << 3 | common;
    }
    match new.mode() & (allowed | !0o077) {
        limited if limited == new.mode() => Ok(()),
        limited => file.set_permissions(Permissions::from_mode(limited)),
    }
}
