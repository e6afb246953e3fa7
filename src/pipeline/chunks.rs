//! Cuts an input into chunks, where the job says, and runs them through the ordered loop.

use std::ops::Range;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use super::input::Access;
use super::ordered::{self, Claim};
use super::stream::{Stream, Watch};
use super::{Input, Options, Store, lines, lock};
use crate::{Error, Result};

/// A job of up to this many chunks is over before a thread would pay.
const SERIAL_CHUNKS: u64 = 4;
/// Finished pages are dropped in steps of this size. Each drop interrupts the other cores.
const RELEASE_STEP: u64 = 16 << 20;

/// Where a job ends a chunk, as a length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cut {
    /// Between two of the job's units, such as lines or characters.
    Between(usize),
    /// Inside a unit that is too long to wait for.
    Inside(usize),
}

impl Cut {
    pub(super) fn len(self) -> usize {
        let (Self::Between(len) | Self::Inside(len)) = self;
        len
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Chunk<'c> {
    pub(crate) bytes: &'c [u8],
    /// Where `bytes` starts in the input.
    pub(crate) offset: u64,
    /// The chunk before this one was cut [inside](Cut::Inside) a unit.
    pub(crate) continues: bool,
}

/// An input that is ready for a job: mapped if it can be, and narrowed to the shard.
pub(crate) struct Source<'a> {
    body: Body<'a>,
    watch: Arc<Watch>,
    options: Options,
}

enum Body<'a> {
    Stored(Store<'a>, Range<u64>),
    Streamed(Mutex<Stream<'a>>),
}

#[derive(Default)]
struct Task<T> {
    buffer: Vec<u8>,
    range: Range<u64>,
    continues: bool,
    product: T,
}

impl<'a> Source<'a> {
    /// Prepares `input`. Under a shard, `align` turns the shard's bytes into whole units.
    pub(crate) fn new(
        input: Input<'a>,
        options: &Options,
        align: impl FnOnce(&Store<'a>, Range<u64>) -> Result<Range<u64>>,
    ) -> Result<Self> {
        let body = match (input.access, options.shard) {
            (Access::Random(mut store), shard) => {
                let range = match shard {
                    Some(shard) => align(&store, shard.range(store.len()))?,
                    None => 0..store.len(),
                };
                if options.mmap {
                    store.try_map();
                }
                Body::Stored(store, range)
            }
            (Access::Sequential(stream), None) => Body::Streamed(Mutex::new(stream)),
            (Access::Sequential(stream), Some(_)) => {
                return Err(Error::Unsplittable { reason: stream.kind });
            }
        };
        Ok(Self { body, watch: input.watch, options: options.clone() })
    }

    /// The whole input, if it can be read again.
    pub(crate) fn store(&self) -> Option<&Store<'a>> {
        match &self.body {
            Body::Stored(store, _) => Some(store),
            Body::Streamed(_) => None,
        }
    }

    /// The offset of the first chunk.
    fn start(&self) -> u64 {
        match &self.body {
            Body::Stored(_, range) => range.start,
            Body::Streamed(_) => 0,
        }
    }

    /// Whether the first chunk starts the input, as it does outside a shard.
    pub(crate) fn starts_input(&self) -> bool {
        self.start() == 0
    }

    /// The number of lines before the first chunk. It reads them all, so it is for errors only.
    pub(crate) fn lines_before(&self) -> Result<u64> {
        self.store().map_or(Ok(0), |store| lines::count_before(store, self.start()))
    }

    /// Runs `work` on every chunk in parallel and `commit` in order, and returns the bytes taken.
    ///
    /// `cut` sees bytes that begin at a cut, and picks the last place to cut again, or `None` to
    /// see more. A chunk's product is recycled: `work` finds there what an earlier chunk left.
    pub(crate) fn run<T: Default + Send>(
        &self,
        cut: impl Fn(&[u8]) -> Option<Cut> + Sync,
        work: impl Fn(Chunk<'_>, &mut T) + Sync,
        mut commit: impl FnMut(Chunk<'_>, &mut T) -> Result<()> + Send,
    ) -> Result<u64> {
        let (mut next, mut continues) = (self.start(), false);
        let mut released = self.start() / RELEASE_STEP * RELEASE_STEP;
        let result = ordered::run(
            &self.options,
            |task: &mut Task<T>| {
                let found = self.next_chunk(next, &mut task.buffer, &cut)?;
                task.range = next..next + found.len() as u64;
                task.continues = continues;
                (next, continues) = (task.range.end, matches!(found, Cut::Inside(_)));
                Ok(if task.range.is_empty() {
                    Claim::End
                } else {
                    Claim::task(self.is_large(next))
                })
            },
            |task| {
                let (chunk, product) = self.unpack(task);
                work(chunk, product);
            },
            |task| {
                let (chunk, product) = self.unpack(task);
                commit(chunk, product)
                    .inspect_err(|_| self.watch.cancelled.store(true, Ordering::Relaxed))?;
                if let Some(store) = self.store() {
                    self.watch.advance(task.range.end - task.range.start);
                    while task.range.end - released >= RELEASE_STEP {
                        store.release(released..released + RELEASE_STEP);
                        released += RELEASE_STEP;
                    }
                }
                Ok(())
            },
        );
        // A truncation comes first: it explains whatever else went wrong.
        self.store().map_or(Ok(()), Store::check_len)?;
        result.map(|()| next - self.start())
    }

    /// Whether the job is worth threads, now that it has read up to `offset`.
    fn is_large(&self, offset: u64) -> bool {
        let known = match &self.body {
            Body::Stored(_, range) => range.end - range.start,
            Body::Streamed(_) => offset,
        };
        known > SERIAL_CHUNKS * self.options.chunk_size as u64
    }

    fn next_chunk(
        &self,
        start: u64,
        buffer: &mut Vec<u8>,
        cut: impl Fn(&[u8]) -> Option<Cut>,
    ) -> Result<Cut> {
        let mut size = self.options.chunk_size;
        match &self.body {
            Body::Streamed(stream) => lock(stream).next_chunk(buffer, size, cut),
            Body::Stored(store, range) => loop {
                let end = range.end.min(start + size as u64);
                let window = store.read(start..end, buffer)?;
                if end == range.end {
                    return Ok(Cut::Between(window.len()));
                }
                if let Some(found) = cut(window).filter(|found| found.len() > 0) {
                    return Ok(found);
                }
                size *= 2;
            },
        }
    }

    fn unpack<'t, T>(&'t self, task: &'t mut Task<T>) -> (Chunk<'t>, &'t mut T) {
        let Task { buffer, range, continues, product } = task;
        let bytes = match self.store() {
            Some(store) => store.reread(range.clone(), buffer),
            None => &buffer[..(range.end - range.start) as usize],
        };
        (Chunk { bytes, offset: range.start, continues: *continues }, product)
    }
}
