//! A mapped file that can outlive the loss of its pages.

use std::fs::File;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::{io, slice};

use memmap2::{MmapOptions, MmapRaw};

use super::{lock, memory, os};

/// Any more files are read.
const MAX_MAPS: usize = 256;

/// The maps that exist right now. No thread touches a map or the allocator while it holds this lock, so
/// the handler of a bus error can take it.
static MAPS: Mutex<[Option<Arc<Pages>>; MAX_MAPS]> = Mutex::new([const { None }; MAX_MAPS]);

struct Pages {
    mmap: MmapRaw,
    is_writable: bool,
    /// The file could not supply one of them, and they are now all zeros.
    is_lost: AtomicBool,
}

pub(super) struct Map {
    pages: Arc<Pages>,
    /// Its index in [`MAPS`].
    slot: usize,
}

/// Lets a job go on to a clean error after a bus error at `address`, if that is in a file that the
/// job has mapped. The file has then been truncated, or its disk has failed.
///
/// It is for the handler of a `SIGBUS` that a fault has raised, which may return if this gives true. It
/// neither allocates nor frees.
#[cfg(unix)]
pub fn recover_from_bus_error(address: *const u8) -> bool {
    let maps = lock(&MAPS);
    let has_address = |map: &MmapRaw| address.addr().wrapping_sub(map.as_ptr().addr()) < map.len();
    let pages = maps.iter().flatten().find(|pages| has_address(&pages.mmap));
    let Some(Pages { mmap, is_writable, is_lost }) = pages.map(Arc::as_ref) else { return false };
    is_lost.swap(true, SeqCst) || os::replace_with_zeros(mmap, *is_writable)
}

impl Map {
    /// Maps `len` bytes of `file` from `start` on, unless the file refuses or there is no room.
    ///
    /// # Safety
    ///
    /// As for [`run_mapped`](crate::pipeline::run_mapped).
    #[expect(unsafe_code)]
    pub(super) unsafe fn new(file: &File, start: u64, len: u64, is_writable: bool) -> Option<Self> {
        let mapped: u64 = lock(&MAPS).iter().flatten().map(|pages| pages.mmap.len() as u64).sum();
        if mapped + len > memory::max_mapped() {
            return None;
        }
        let mut options = MmapOptions::new();
        options.offset(start).len(usize::try_from(len).ok()?);
        let mmap =
            if is_writable { options.map_raw(file) } else { options.map_raw_read_only(file) };
        let pages = Arc::new(Pages { mmap: mmap.ok()?, is_writable, is_lost: false.into() });
        #[cfg(unix)]
        if !is_writable {
            let _ = pages.mmap.advise(memmap2::Advice::Sequential);
        }
        os::prefer_huge_pages(&pages.mmap);
        let mut maps = lock(&MAPS);
        let slot = maps.iter().position(Option::is_none)?;
        maps[slot] = Some(Arc::clone(&pages));
        Some(Self { pages, slot })
    }

    #[expect(unsafe_code)]
    pub(super) fn bytes(&self) -> &[u8] {
        // SAFETY: the pages are mapped for as long as `self` lives. No process can rule out that another
        // writes to the file, so the caller of `new` has promised that its safety does not rest on the bytes.
        unsafe { slice::from_raw_parts(self.pages.mmap.as_ptr(), self.pages.mmap.len()) }
    }

    /// The bytes of a writable map, and the map itself for [advice](os::populate) on them.
    #[expect(unsafe_code)]
    pub(super) fn bytes_mut(&mut self) -> Option<(&mut [u8], &MmapRaw)> {
        let Pages { mmap, is_writable, .. } = &*self.pages;
        // SAFETY: as for `bytes`. The slice borrows `self` mutably, so there is no other.
        let bytes = || unsafe { slice::from_raw_parts_mut(mmap.as_mut_ptr(), mmap.len()) };
        is_writable.then(|| (bytes(), mmap))
    }

    /// Drops `range` from the resident set. It can still be read again.
    pub(super) fn release(&self, range: Range<usize>) {
        os::release(&self.pages.mmap, range);
    }

    /// Fails if the pages have been lost, which happens only on Unix.
    pub(super) fn check(&self) -> io::Result<()> {
        const EIO: i32 = 5;
        if self.pages.is_lost.load(SeqCst) {
            Err(io::Error::from_raw_os_error(EIO))
        } else {
            Ok(())
        }
    }
}

impl Drop for Map {
    fn drop(&mut self) {
        // `self.pages` outlives the lock, so nothing is freed under it.
        lock(&MAPS)[self.slot] = None;
    }
}
