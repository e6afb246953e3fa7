//! A mapped file that can outlive the loss of its pages.

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use memmap2::{Mmap, MmapOptions};

use crate::pipeline::{lock, memory, os};

/// The maps that exist right now. No thread reads a map while it holds this lock, so the handler of
/// a bus error can take it.
static MAPS: Mutex<Vec<Arc<Pages>>> = Mutex::new(Vec::new());

struct Pages {
    mmap: Mmap,
    /// The file could not supply one of them, and they are now all zeros.
    is_lost: AtomicBool,
}

pub(super) struct Map(Arc<Pages>);

/// Lets a job go on to a clean error after a bus error at `address`, if that is in a file that the
/// job has mapped. The file has then been truncated, or its disk has failed.
///
/// It is for a `SIGBUS` handler, which may return if this gives true. It neither allocates nor frees.
#[cfg(unix)]
pub fn recover_from_bus_error(address: *const u8) -> bool {
    let maps = lock(&MAPS);
    let pages = maps.iter().find(|pages| pages.mmap.as_ptr_range().contains(&address));
    let Some(pages) = pages else { return false };
    pages.is_lost.swap(true, SeqCst) || os::replace_with_zeros(&pages.mmap)
}

impl Map {
    /// Maps `len` bytes of `file` from `start` on, unless the file refuses or there is no room.
    ///
    /// # Safety
    ///
    /// As for [`run_mapped`](crate::pipeline::run_mapped).
    #[expect(unsafe_code)]
    pub(super) unsafe fn new(file: &File, start: u64, len: u64) -> Option<Self> {
        let mapped: u64 = lock(&MAPS).iter().map(|pages| pages.mmap.len() as u64).sum();
        if mapped + len > memory::max_mapped() {
            return None;
        }
        let len = usize::try_from(len).ok()?;
        // SAFETY: no process can rule out that another writes to a file it has mapped, so the caller
        // has promised that its safety does not rest on the bytes. A truncation raises SIGBUS, which
        // `Options::mmap` documents and lets callers avoid.
        let mmap = unsafe { MmapOptions::new().offset(start).len(len).map(file) }.ok()?;
        #[cfg(unix)]
        let _ = mmap.advise(memmap2::Advice::Sequential);
        os::prefer_huge_pages(&mmap);
        let pages = Arc::new(Pages { mmap, is_lost: AtomicBool::new(false) });
        lock(&MAPS).push(Arc::clone(&pages));
        Some(Self(pages))
    }

    pub(super) fn mmap(&self) -> &Mmap {
        &self.0.mmap
    }

    /// Fails if the pages have been lost, which happens only on Unix.
    pub(super) fn check(&self) -> io::Result<()> {
        const EIO: i32 = 5;
        if self.0.is_lost.load(SeqCst) { Err(io::Error::from_raw_os_error(EIO)) } else { Ok(()) }
    }
}

impl Drop for Map {
    fn drop(&mut self) {
        lock(&MAPS).retain(|pages| !Arc::ptr_eq(pages, &self.0));
    }
}
