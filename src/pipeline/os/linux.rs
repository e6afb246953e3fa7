//! Every Linux-only call in the crate.

use std::fs::File;
use std::io::{self, Seek};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::LazyLock;

use memmap2::{Advice, MmapMut, MmapRaw};
use rustix::buffer::spare_capacity;
use rustix::fs::{self, AtFlags, CWD, FallocateFlags, Mode, OFlags, XattrFlags};
use rustix::io::{Errno, retry_on_intr};

use super::FileSystem;
use super::unix::creation_mode;

const PROC_FD: &str = "/proc/self/fd";
/// The most bytes that an extended attribute may have, and the list of a file's attributes too.
const XATTR_MAX: usize = 64 << 10;

/// Has a file come into the page cache in 2 MiB pieces, which are far cheaper to map.
pub(crate) fn prefer_huge_pages(map: &MmapRaw) {
    let _ = map.advise(Advice::HugePage);
}

/// Memory that is in huge pages where it is aligned to them, if the system has any.
pub(crate) fn allocate_huge_pages(len: usize) -> io::Result<MmapMut> {
    let pages = MmapMut::map_anon(len)?;
    let _ = pages.advise(Advice::HugePage);
    Ok(pages)
}

/// The lowest limit on the memory of this process's control groups, as containers and Slurm set it.
#[cfg(feature = "xz")]
pub(crate) fn control_group_memory() -> Option<u64> {
    let groups = std::fs::read_to_string("/proc/self/cgroup").ok()?;
    lowest_memory_limit(Path::new("/sys/fs/cgroup"), &groups)
}

/// `groups` has a line for each hierarchy. That of version 2 names no controller.
#[cfg(feature = "xz")]
fn lowest_memory_limit(root: &Path, groups: &str) -> Option<u64> {
    let mut files = Vec::new();
    for line in groups.lines() {
        let (hierarchy, file, group) = match line.split_once(':')?.1.split_once(":/")? {
            ("", group) => ("", "memory.max", group),
            ("memory", group) => ("memory", "memory.limit_in_bytes", group),
            _ => continue,
        };
        let upwards = Path::new(group).ancestors();
        files.extend(upwards.map(|group| root.join(hierarchy).join(group).join(file)));
    }
    files.iter().filter_map(|file| std::fs::read_to_string(file).ok()?.trim().parse().ok()).min()
}

/// Lets a pipe hold several chunks, so that its two ends wake each other less often.
pub(crate) fn enlarge_pipe(file: &File) {
    // The most that an unprivileged process may ask for by default.
    const SIZE: usize = 1 << 20;
    if rustix::pipe::fcntl_getpipe_size(file).is_ok_and(|size| size < SIZE) {
        let _ = rustix::pipe::fcntl_setpipe_size(file, SIZE);
    }
}

const EXT4: u32 = 0xef53;
const XFS: u32 = 0x5846_5342;
const OVERLAY: u32 = 0x794c_7630;
const TMPFS: u32 = 0x0102_1994;
/// It never compresses a file that has had space allocated.
const BTRFS: u32 = 0x9123_683e;

fn file_system_type(file: &File) -> Option<u32> {
    Some(fs::fstatfs(file).ok()?.f_type as u32)
}

/// Only those that have been measured. A network or FUSE file system may need its writes in order.
pub(crate) fn file_system(file: &File) -> Option<FileSystem> {
    match file_system_type(file)? {
        EXT4 | XFS | OVERLAY => Some(FileSystem { least_threads: 2, allocates: true }),
        // To allocate would be to clear all of its pages on one thread.
        TMPFS => Some(FileSystem { least_threads: 2, allocates: false }),
        // Its page faults cost twice what its writes do, and to allocate would turn off its compression.
        BTRFS => Some(FileSystem { least_threads: 4, allocates: false }),
        _ => None,
    }
}

/// Allocates `len` bytes of `file` from `start` on, if the file system can.
pub(crate) fn allocate(file: &File, start: u64, len: u64) -> io::Result<()> {
    match retry_on_intr(|| fs::fallocate(file, FallocateFlags::empty(), start, len)) {
        Ok(()) | Err(Errno::OPNOTSUPP) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// `file`, for writes that bypass the page cache.
pub(crate) fn reopen_direct(file: &File) -> Option<File> {
    let flags = OFlags::WRONLY | OFlags::DIRECT | OFlags::CLOEXEC;
    fs::open(descriptor_path(file), flags, Mode::empty()).ok().map(File::from)
}

/// Makes the pages of `range` ready to be written, and says whether that worked. It needs Linux 5.14.
pub(crate) fn populate(map: &MmapRaw, range: Range<usize>) -> bool {
    map.advise_range(Advice::PopulateWrite, range.start, range.len()).is_ok()
}

/// Allocates disk space for the next `len` bytes of `file`, without changing its size.
pub(crate) fn reserve(mut file: &File, len: u64) {
    // Less is not worth the system calls.
    const MIN_LEN: u64 = 1 << 20;
    if len >= MIN_LEN
        && file_system_type(file) != Some(BTRFS)
        && let Ok(offset) = file.stream_position()
    {
        let _ = fs::fallocate(file, FallocateFlags::KEEP_SIZE, offset, len);
    }
}

/// The names of the extended attributes that a file's successor should have, with its ACLs last.
pub(crate) fn attribute_names(path: &Path) -> io::Result<Vec<Vec<u8>>> {
    // The kernel derives these from the content.
    const CHECKSUMS: [&[u8]; 2] = [b"security.ima", b"security.evm"];
    // Most files have none, which a tiny buffer tells at less cost. On any other result, ask again.
    if matches!(fs::listxattr(path, &mut [0_u8; 1]), Ok(0) | Err(Errno::NOTSUP)) {
        return Ok(Vec::new());
    }
    let mut list = Vec::with_capacity(XATTR_MAX);
    fs::listxattr(path, spare_capacity(&mut list))?;
    let names = list.split(|&byte| byte == 0);
    let names = names.filter(|name| !name.is_empty() && !CHECKSUMS.contains(name));
    let mut names: Vec<_> = names.map(<[u8]>::to_vec).collect();
    // An ACL may take away the right to set the others.
    names.sort_by_key(|name| super::is_acl(name));
    Ok(names)
}

pub(crate) fn copy_attribute(name: &[u8], from: &Path, to: &File) -> io::Result<()> {
    let mut value = Vec::with_capacity(XATTR_MAX);
    fs::getxattr(from, name, spare_capacity(&mut value))?;
    let Err(refusal) = fs::fsetxattr(to, name, &value, XattrFlags::empty()) else { return Ok(()) };
    // SELinux may refuse to set even the label that the file already has.
    let mut present = Vec::with_capacity(XATTR_MAX);
    match fs::fgetxattr(to, name, spare_capacity(&mut present)) {
        Ok(_) if present == value => Ok(()),
        _ => Err(refusal.into()),
    }
}

/// Removes the ACL that a new file took from its folder.
pub(crate) fn remove_acl(file: &File) -> io::Result<()> {
    match fs::fremovexattr(file, "system.posix_acl_access") {
        Ok(()) | Err(Errno::NODATA | Errno::NOTSUP) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// A file in `folder` that has no name until [`link_unnamed`], if the file system can do that.
pub(crate) fn create_unnamed(folder: &Path, is_private: bool) -> Option<File> {
    static CAN_LINK: LazyLock<bool> = LazyLock::new(|| Path::new(PROC_FD).is_dir());
    let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
    let mode = Mode::from_raw_mode(creation_mode(is_private));
    if *CAN_LINK { fs::open(folder, flags, mode).ok().map(File::from) } else { None }
}

pub(crate) fn link_unnamed(file: &File, name: &Path) -> io::Result<()> {
    Ok(fs::linkat(CWD, descriptor_path(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}

fn descriptor_path(file: &File) -> String {
    format!("{PROC_FD}/{}", file.as_raw_fd())
}

/// Whether `path` stands for an open descriptor, as `/dev/fd/1` does.
pub(crate) fn names_descriptor(path: &Path, is_symlink: bool) -> bool {
    let in_proc =
        |folder: &Path| fs::statfs(folder).is_ok_and(|fs| fs.f_type == fs::PROC_SUPER_MAGIC);
    is_symlink && path.parent().is_some_and(in_proc)
}

#[cfg(all(test, feature = "xz"))]
mod tests {
    use super::*;

    #[test]
    fn a_memory_limit_is_found_in_any_group_above_and_in_either_version() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("job/memory.max", "4096\n"),
            ("job/step/memory.max", "max\n"),
            ("memory/old/memory.limit_in_bytes", "8192\n"),
        ] {
            let file = root.path().join(file);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, limit).unwrap();
        }
        let limit = |groups| lowest_memory_limit(root.path(), groups);
        assert_eq!(limit("0::/job/step\n"), Some(4096));
        assert_eq!(limit("5:cpu:/job\n4:memory:/old\n0::/\n"), Some(8192));
        assert_eq!(limit("0::/other\n"), None);
    }
}
