//! A stretch of an output file that many threads write at once, each chunk to its place.
//!
//! Writes to one file take its lock, so only one thread at a time gets anywhere. Page faults do not take
//! it, and nor do direct writes to space that is already allocated. So a region is mapped, or written
//! directly if the file is to be synced anyway, where the page cache would only be one more copy. One
//! thread is faster with `write`, and uses no region.
//!
//! A store to a page that the file cannot supply is a bus error. So the pages are populated first, which
//! fails with an error instead. Whatever cannot be mapped or written directly goes through an ordinary
//! write, which succeeds or names the cause.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::ops::Range;

use memmap2::{MmapMut, MmapRaw};
use rayon::iter::Either;
use rayon::prelude::*;

use crate::pipeline::Options;
use crate::pipeline::map::Map;
use crate::pipeline::os::{self, FileSystem};
use crate::{Error, Result};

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

    /// Writes what `fill` makes of `input`, which is as long as the region, with a parallel iterator.
    /// `on_written` gets the range of each chunk that is in its place.
    pub(crate) fn write(
        &mut self,
        input: &[u8],
        fill: Fill<'_>,
        on_written: impl Fn(Range<u64>) -> Result<()> + Sync,
    ) -> Result<()> {
        let size = self.chunk_size();
        let mut map = self.map.take();
        let places = match map.as_mut().and_then(Map::bytes_mut) {
            Some((bytes, map)) => {
                Either::Left(bytes.par_chunks_mut(size).map(move |place| Some((place, map))))
            }
            None => Either::Right((0..self.len.div_ceil(size)).into_par_iter().map(|_| None)),
        };
        let chunks = input.par_chunks(size).zip(places).enumerate();
        // Each chunk can be stolen, so a slow core holds up no other.
        chunks.with_max_len(1).try_for_each(|(index, (chunk, place))| {
            let offset = index * size;
            self.write_chunk(offset, chunk, place, fill).map_err(Error::Write)?;
            on_written(offset as u64..(offset + chunk.len()) as u64)
        })?;
        map.map_or(Ok(()), |map| map.check().map_err(Error::Write))
    }

    /// Writes the chunk at `chunk_offset` in the region. `place` is its part of the map, if there is one.
    fn write_chunk(
        &self,
        chunk_offset: usize,
        chunk: &[u8],
        mut place: Option<(&mut [u8], &MmapRaw)>,
        fill: Fill<'_>,
    ) -> io::Result<()> {
        let mut buffer = None;
        for (from, in_chunk) in chunk.chunks(self.step).zip((0..).step_by(self.step)) {
            let offset = chunk_offset + in_chunk;
            if let Some((bytes, map)) = &mut place
                && os::populate(map, offset..offset + from.len())
            {
                fill(offset, from, &mut bytes[in_chunk..][..from.len()]);
                continue;
            }
            let to = &mut huge_page(&mut buffer)?[..from.len()];
            fill(offset, from, to);
            let write = |file| os::write_all_at(file, to, self.start + offset as u64);
            if self.direct.as_ref().is_none_or(|direct| write(direct).is_err()) {
                write(self.file)?;
            }
        }
        if let Some((_, map)) = place {
            os::release(map, chunk_offset..chunk_offset + chunk.len());
        }
        Ok(())
    }

    /// Call it once the region has been written. The file goes on after it.
    pub(crate) fn keep(mut self) -> io::Result<()> {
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
