//! A stretch of an output file that many threads write at once, each chunk to its place.
//!
//! Writes to one file take its lock, so only one thread at a time gets anywhere. Page faults do not take
//! it, and nor do direct writes to space that is already allocated. So a region is mapped, or written
//! directly if the file is to be synced anyway.
//!
//! A store to a page that the file cannot supply is a bus error. So the pages are populated first, which
//! fails with an error instead. Whatever cannot be mapped or written directly goes through an ordinary
//! write, which succeeds or names the cause.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};

use memmap2::{MmapMut, MmapRaw};
use rayon::iter::Either;
use rayon::prelude::*;

use crate::pipeline::Options;
use crate::pipeline::map::Map;
use crate::pipeline::os::{self, FileSystem};

/// The system clears a huge page when it is populated, and it is filled while it is still in the cache.
const HUGE_PAGE: usize = 2 << 20;
/// Dropping a chunk's pages interrupts the other cores, so it has several.
const STEPS_PER_CHUNK: usize = 4;

/// Makes the output for some input bytes, which lie at this offset in the region. It is just as long.
pub(crate) type Fill<'a> = &'a (dyn Fn(usize, &[u8], &mut [u8]) + Sync);

/// The next bytes of a staged file. They are cut off again unless it is [kept](Self::keep).
pub(crate) struct Region<'a> {
    file: &'a File,
    start: u64,
    len: usize,
    /// How much is populated, filled and written at a time. It is even.
    step: usize,
    map: Option<Map>,
    /// The same file, opened for direct writes.
    direct: Option<File>,
    is_kept: bool,
}

/// Where one chunk goes.
pub(crate) struct Place<'a> {
    file: &'a File,
    direct: Option<&'a File>,
    /// Of the region in the file, and of the chunk in the region.
    start: u64,
    offset: usize,
    step: usize,
    mapped: Option<(&'a mut [u8], &'a MmapRaw)>,
}

impl<'a> Region<'a> {
    /// Extends `file` by `len` bytes, if the `options` allow maps and several threads would gain.
    #[expect(unsafe_code)]
    pub(super) fn new(
        mut file: &'a File,
        len: usize,
        will_sync: bool,
        options: &Options,
    ) -> io::Result<Option<Self>> {
        // Only a test has chunks so small that this is not a huge page.
        let step = HUGE_PAGE.min(8 * options.chunk_size);
        if len < 2 * STEPS_PER_CHUNK * step || !options.maps() {
            return Ok(None);
        }
        let gains = |system: &FileSystem| options.thread_count() >= system.least_threads;
        let Some(system) = os::file_system(file).filter(gains) else { return Ok(None) };
        let start = file.stream_position()?;
        let mut region = Self { file, start, len, step, map: None, direct: None, is_kept: false };
        if system.allocates {
            os::allocate(file, start, len as u64)?;
        }
        file.set_len(start + len as u64)?;
        // Otherwise a direct write could share a page with an ordinary one.
        if will_sync && system.allocates && start == 0 && step == HUGE_PAGE {
            region.direct = os::reopen_direct(file);
        }
        if region.direct.is_none() {
            // SAFETY: nothing's safety rests on the bytes, and whoever allowed maps answers for a bus error.
            region.map = unsafe { Map::new(file, start, len as u64, true) };
        }
        Ok(Some(region))
    }

    /// What one thread takes at a time.
    pub(crate) fn chunk_size(&self) -> usize {
        STEPS_PER_CHUNK * self.step
    }

    /// A place for each chunk, in order.
    pub(crate) fn places(&mut self) -> impl IndexedParallelIterator<Item = Place<'_>> {
        let size = self.chunk_size();
        let Self { file, start, step, .. } = *self;
        let mapped = match self.map.as_mut().and_then(Map::bytes_mut) {
            Some((bytes, map)) => {
                Either::Left(bytes.par_chunks_mut(size).map(move |chunk| Some((chunk, map))))
            }
            None => Either::Right((0..self.len.div_ceil(size)).into_par_iter().map(|_| None)),
        };
        let direct = self.direct.as_ref();
        let place = move |(index, mapped)| Place {
            file,
            direct,
            start,
            offset: index * size,
            step,
            mapped,
        };
        mapped.enumerate().map(place)
    }

    /// Call it once every place has been written. The file goes on after the region.
    pub(crate) fn keep(mut self) -> io::Result<()> {
        self.map.as_ref().map_or(Ok(()), Map::check)?;
        self.direct.take().map_or(Ok(()), os::close)?;
        self.file.seek(SeekFrom::Start(self.start + self.len as u64))?;
        self.is_kept = true;
        Ok(())
    }
}

impl Drop for Region<'_> {
    fn drop(&mut self) {
        self.map = None;
        if !self.is_kept {
            let _ = self.file.set_len(self.start);
        }
    }
}

impl Place<'_> {
    /// Where the chunk starts in the region.
    pub(crate) fn offset(&self) -> usize {
        self.offset
    }

    /// Writes what `fill` makes of `chunk`.
    pub(crate) fn write(mut self, chunk: &[u8], fill: Fill<'_>) -> io::Result<()> {
        let mut buffer = None;
        for (from, in_chunk) in chunk.chunks(self.step).zip((0..).step_by(self.step)) {
            let offset = self.offset + in_chunk;
            if let Some((bytes, map)) = &mut self.mapped
                && os::populate(map, offset..offset + from.len())
            {
                fill(offset, from, &mut bytes[in_chunk..][..from.len()]);
                continue;
            }
            let to = &mut huge_page(&mut buffer)?[..from.len()];
            fill(offset, from, to);
            let write = |file| os::write_all_at(file, to, self.start + offset as u64);
            if self.direct.is_none_or(|direct| write(direct).is_err()) {
                write(self.file)?;
            }
        }
        if let Some((_, map)) = self.mapped {
            os::release(map, self.offset..self.offset + chunk.len());
        }
        Ok(())
    }
}

/// A huge page in `buffer`, which is made if need be. A direct write from small pages reaches the disk
/// in as many pieces, and takes up to twice as long.
fn huge_page(buffer: &mut Option<MmapMut>) -> io::Result<&mut [u8]> {
    let pages = match buffer {
        Some(pages) => pages,
        None => buffer.insert(os::allocate_huge_pages(2 * HUGE_PAGE)?),
    };
    let start = pages.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
    Ok(&mut pages[start..][..HUGE_PAGE])
}
