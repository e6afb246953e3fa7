//! Cuts an input into chunks, where the job says, and runs them through the ordered loop.

use std::mem;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::input::{Access, Stream, Watch};
use super::ordered::{self, Claim};
use super::pace::Pace;
use super::{Chunk, Cut, Input, Job, Options, Store, lines, lock};
use crate::{Error, Result};

/// A job of up to this many chunks is over before a thread would pay.
const SERIAL_CHUNKS: u64 = 4;
/// Finished pages are dropped in steps of this size. Each drop interrupts the other cores.
const RELEASE_STEP: u64 = 16 << 20;
/// A job must find a cut within this many bytes, or within two chunks if that is more.
const LONGEST_UNIT: usize = 16 << 20;

/// Runs `job` on `input`, and returns the number of bytes that were committed.
///
/// The job sees only bytes that cannot change under it, so files are read and not mapped.
///
/// # Errors
///
/// The first error in the input's order, once every chunk before it is committed: of reading, of a
/// commit, [`Error::Changed`], [`Error::Unsplittable`], or [`Error::NoCut`].
pub fn run<J: Job>(
    job: &J,
    state: &mut J::State,
    input: Input<'_>,
    options: &Options,
) -> Result<u64> {
    Source::new(job, input, options)?.run(job, state)
}

/// [`run`], with large files mapped if [`Options::mmap`] allows it. That saves a copy of each byte.
///
/// # Errors
///
/// As for `run`.
///
/// # Safety
///
/// Another program can write to a mapped file, and the bytes that the job is shown then change under
/// it. Either nothing may write to the file, or the job's memory safety must not rest on two reads of
/// a byte agreeing. So it must not take them for a `str`, nor pass them to code that might.
#[expect(unsafe_code)]
pub unsafe fn run_mapped<J: Job>(
    job: &J,
    state: &mut J::State,
    input: Input<'_>,
    options: &Options,
) -> Result<u64> {
    // SAFETY: the caller makes the same promise.
    unsafe { Source::new(job, input, options)?.mapped() }.run(job, state)
}

/// An input that is ready for a job: narrowed to the shard, and perhaps mapped.
pub(crate) struct Source<'a> {
    body: Body<'a>,
    watch: Arc<Watch>,
    options: Options,
}

enum Body<'a> {
    Stored(Store<'a>, Range<u64>),
    Streamed(Mutex<(Stream<'a>, Pace)>),
}

/// Where a job's chunks come from, for a commit that has to look back.
#[derive(Clone, Copy)]
pub(crate) struct Origin<'a> {
    /// The whole input, if it can be read again.
    pub(crate) store: Option<&'a Store<'a>>,
    /// The offset of the first chunk. It is 0 outside a shard.
    pub(crate) start: u64,
}

impl Origin<'_> {
    /// The number of lines before the first chunk. It reads them all, so it is for errors only.
    pub(crate) fn lines_before(self) -> Result<u64> {
        self.store.map_or(Ok(0), |store| lines::count_before(store, self.start))
    }
}

#[derive(Default)]
struct Task<T> {
    buffer: Vec<u8>,
    /// Where a stream's chunk starts in the buffer.
    in_buffer: usize,
    range: Range<u64>,
    continues: bool,
    product: T,
    /// On its last chunk of a stream, outside the claim.
    spent: Duration,
}

impl<'a> Source<'a> {
    pub(crate) fn new(job: &impl Job, input: Input<'a>, options: &Options) -> Result<Self> {
        let body = match (input.access, options.shard) {
            (Access::Random(store), shard) => {
                let Range { start, end } = match shard {
                    Some(shard) => job.align(&store, shard.range(store.len()))?,
                    None => 0..store.len(),
                };
                let end = end.min(store.len());
                Body::Stored(store, start.min(end)..end)
            }
            (Access::Sequential(stream), None) => {
                Body::Streamed(Mutex::new((stream, Pace::default())))
            }
            (Access::Sequential(stream), Some(_)) => {
                return Err(Error::Unsplittable { reason: stream.kind });
            }
        };
        Ok(Self { body, watch: input.watch, options: options.clone() })
    }

    /// Maps a large file, if the options and the system allow it.
    ///
    /// # Safety
    ///
    /// As for [`run_mapped`], and for whatever reads the [`origin`](Self::origin) too.
    #[expect(unsafe_code)]
    pub(crate) unsafe fn mapped(mut self) -> Self {
        if let (Body::Stored(store, _), true) = (&mut self.body, self.options.mmap) {
            // SAFETY: the caller makes the same promise.
            unsafe { store.try_map() };
        }
        self
    }

    pub(crate) fn origin(&self) -> Origin<'_> {
        match &self.body {
            Body::Stored(store, range) => Origin { store: Some(store), start: range.start },
            Body::Streamed(_) => Origin { store: None, start: 0 },
        }
    }

    fn store(&self) -> Option<&Store<'_>> {
        self.origin().store
    }

    /// See [`run`].
    pub(crate) fn run<J: Job>(&self, job: &J, state: &mut J::State) -> Result<u64> {
        let start = self.origin().start;
        let (mut next, mut continues, mut done) = (start, false, start);
        let result = ordered::run_until(
            &self.options,
            |task: &mut Task<J::Product>| {
                let (found, claim) = self.next_chunk(job, next, task)?;
                task.range = next..next + found.len() as u64;
                task.continues = continues;
                (next, continues) = (task.range.end, matches!(found, Cut::Inside(_)));
                Ok(if task.range.is_empty() { Claim::End } else { claim })
            },
            |task| self.with_chunk(task, |chunk, product| job.work(chunk, product)),
            |task| {
                self.store().map_or(Ok(()), Store::check_map)?;
                let flow =
                    self.with_chunk(task, |chunk, product| job.commit(chunk, product, state));
                if !matches!(flow, Ok(ControlFlow::Continue(()))) {
                    self.watch.cancelled.store(true, Ordering::Relaxed);
                }
                self.leave_behind(mem::replace(&mut done, task.range.end)..done);
                flow
            },
        );
        // A change to the file comes first: it explains whatever else went wrong.
        self.store().map_or(Ok(()), Store::check_unchanged)?;
        result.map(|_| done - start)
    }

    /// Reads the chunk at `start` for `task`, and says where it ends.
    fn next_chunk<J: Job>(
        &self,
        job: &J,
        start: u64,
        task: &mut Task<J::Product>,
    ) -> Result<(Cut, Claim)> {
        let mut size = self.options.chunk_size;
        let cut = |bytes: &[u8]| match job
            .cut(bytes)
            .filter(|cut| (1..=bytes.len()).contains(&cut.len()))
        {
            None if bytes.len() >= LONGEST_UNIT.max(2 * self.options.chunk_size) => {
                Err(Error::NoCut { offset: start, len: bytes.len() as u64 })
            }
            found => Ok(found),
        };
        match &self.body {
            Body::Streamed(stream) => {
                let (started, (stream, pace)) = (Instant::now(), &mut *lock(stream));
                let found;
                (task.in_buffer, found) = stream.next_chunk(&mut task.buffer, size, cut)?;
                Ok((found, pace.next(stream.flow, started.elapsed(), mem::take(&mut task.spent))))
            }
            Body::Stored(store, range) => {
                let claim = Claim::task(range.end - range.start > SERIAL_CHUNKS * size as u64);
                loop {
                    let end = range.end.min(start + size as u64);
                    let window = store.read(start..end, &mut task.buffer)?;
                    if end == range.end {
                        return Ok((Cut::Between(window.len()), claim));
                    }
                    if let Some(found) = cut(window)? {
                        return Ok((found, claim));
                    }
                    size *= 2;
                }
            }
        }
    }

    fn with_chunk<T, R>(&self, task: &mut Task<T>, step: impl FnOnce(Chunk<'_>, &mut T) -> R) -> R {
        let Task { buffer, in_buffer, range, continues, product, spent } = task;
        let (bytes, started) = match self.store() {
            Some(store) => (store.reread(range.clone(), buffer), None),
            None => {
                (&buffer[*in_buffer..][..(range.end - range.start) as usize], Some(Instant::now()))
            }
        };
        let result = step(Chunk { bytes, offset: range.start, continues: *continues }, product);
        *spent += started.map_or(Duration::ZERO, |started| started.elapsed());
        result
    }

    /// Reports the progress through a store, and drops the whole steps of it that `done` completes.
    fn leave_behind(&self, done: Range<u64>) {
        let Some(store) = self.store() else { return };
        self.watch.advance(done.end - done.start);
        let [start, end] = [done.start, done.end].map(|at| at / RELEASE_STEP * RELEASE_STEP);
        store.release(start..end);
    }
}
