//! Cuts an input into chunks, where the job says, and runs them through the ordered loop.

use std::mem;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::blocks::{Block, Cutter};
use super::input::{Access, Stream, Watch};
use super::ordered::{self, Claim, Stage};
use super::pace::Pace;
use super::{Chunk, Cut, Input, Job, Options, Store, lines, lock};
use crate::{Error, Result};

/// A job of up to this many chunks is over before a thread would pay.
const SERIAL_CHUNKS: u64 = 4;
/// Finished pages are dropped in steps of this size. Each drop interrupts the other cores.
const RELEASE_STEP: u64 = 16 << 20;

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
    Source::new(job, input, options)?.run(job, None, state)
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
    unsafe { Source::new(job, input, options)?.mapped() }.run(job, None, state)
}

/// An input that is ready for a job: narrowed to the shard, and perhaps mapped.
pub(crate) struct Source<'a> {
    body: Body<'a>,
    watch: Arc<Watch>,
    options: Options,
}

enum Body<'a> {
    Stored(Store<'a>, Range<u64>),
    Streamed(Mutex<Stream<'a>>),
}

/// Where a job's chunks come from, for a step that has to look back.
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

/// Two more steps between a job's work and its commit, for work that depends on earlier chunks.
pub(crate) struct SecondPass<'a, P> {
    /// Takes the chunks in order, and tells each what it needs to know of those before it.
    pub(crate) link: &'a mut (dyn FnMut(Chunk<'_>, &mut P) + Send),
    /// Does the rest of the work, on any thread and in any order.
    pub(crate) work: &'a (dyn Fn(Chunk<'_>, &mut P) + Sync),
}

#[derive(Default)]
struct Task<P> {
    /// Holds the chunk of a store.
    block: Block,
    /// Holds the chunk of a stream, from `in_buffer` on.
    buffer: Vec<u8>,
    in_buffer: usize,
    /// Where the chunk lies in the input. If it is empty, the job is not shown it.
    range: Range<u64>,
    continues: bool,
    /// Why there is no chunk.
    error: Option<Error>,
    product: P,
    /// On its last chunk of a stream, outside the claim.
    spent: Duration,
}

/// Where the next chunk starts.
struct Cursor {
    offset: u64,
    continues: bool,
}

impl Cursor {
    /// Gives `task` the chunk up to `cut`.
    fn advance<P>(&mut self, task: &mut Task<P>, cut: Cut) {
        task.range = self.offset..self.offset + cut.len() as u64;
        task.continues = self.continues;
        if !task.range.is_empty() {
            self.offset = task.range.end;
            self.continues = matches!(cut, Cut::Inside(_));
        }
    }
}

type Commit<'a, P> = &'a mut (dyn FnMut(&mut Task<P>) -> Result<ControlFlow<()>> + Send);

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
            (Access::Sequential(stream), None) => Body::Streamed(Mutex::new(stream)),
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
    pub(crate) fn run<J: Job>(
        &self,
        job: &J,
        second_pass: Option<SecondPass<'_, J::Product>>,
        state: &mut J::State,
    ) -> Result<u64> {
        let work = |task: &mut _| _ = self.with_chunk(task, |chunk, it| job.work(chunk, it));
        let mut stages = vec![Stage::Parallel(&work)];
        let (link, more_work);
        if let Some(pass) = second_pass {
            link = ordered::exclusive(move |task| _ = self.with_chunk(task, &mut *pass.link));
            more_work = move |task: &mut _| _ = self.with_chunk(task, pass.work);
            stages.extend([Stage::Serial(&link), Stage::Parallel(&more_work)]);
        }
        let mut bytes = 0;
        let mut commit = |task: &mut Task<J::Product>| {
            task.error.take().map_or(Ok(()), Err)?;
            self.store().map_or(Ok(()), Store::check_map)?;
            bytes += task.range.end - task.range.start;
            let flow = self.with_chunk(task, |chunk, product| job.commit(chunk, product, state));
            flow.unwrap_or(Ok(ControlFlow::Continue(())))
        };
        let cutter = Cutter { job: &|bytes| job.cut(bytes), chunk_size: self.options.chunk_size };
        match &self.body {
            Body::Streamed(stream) => self.run_stream(stream, cutter, &stages, &mut commit)?,
            Body::Stored(store, range) => {
                let result = self.run_store(store, range.clone(), cutter, &stages, &mut commit);
                // A change to the file comes first: it explains whatever else went wrong.
                store.check_unchanged().and(result)?;
            }
        }
        Ok(bytes)
    }

    /// Only one thread can read a stream, so the claim reads and cuts it.
    fn run_stream<P: Default + Send>(
        &self,
        stream: &Mutex<Stream<'_>>,
        cutter: Cutter<'_>,
        stages: &[Stage<'_, Task<P>>],
        commit: Commit<'_, P>,
    ) -> Result<()> {
        let stream = &mut *lock(stream);
        let mut cursor = Cursor { offset: 0, continues: false };
        let mut pace = Pace::default();
        let claim = |task: &mut Task<P>| {
            let started = Instant::now();
            let cut = |bytes: &[u8]| cutter.cut(cursor.offset, bytes);
            let (in_buffer, found) = stream.next_chunk(&mut task.buffer, cutter.chunk_size, cut)?;
            task.in_buffer = in_buffer;
            cursor.advance(task, found);
            let claim = pace.next(stream.flow, started.elapsed(), mem::take(&mut task.spent));
            Ok(if task.range.is_empty() { Claim::End } else { claim })
        };
        let commit = |task: &mut Task<P>| {
            let flow = commit(task);
            if !matches!(flow, Ok(ControlFlow::Continue(()))) {
                self.watch.cancelled.store(true, Relaxed);
            }
            flow
        };
        ordered::run(&self.options, claim, stages, commit).map(drop)
    }

    /// The claim only counts [blocks](super::blocks). Reading and cutting them are stages.
    fn run_store<P: Default + Send>(
        &self,
        store: &Store<'_>,
        range: Range<u64>,
        cutter: Cutter<'_>,
        stages: &[Stage<'_, Task<P>>],
        commit: Commit<'_, P>,
    ) -> Result<()> {
        let size = cutter.chunk_size as u64;
        let committed = AtomicU64::new(range.start);
        let released = AtomicU64::new(range.start / RELEASE_STEP * RELEASE_STEP);
        let release = || {
            let end = committed.load(Relaxed) / RELEASE_STEP * RELEASE_STEP;
            let advance = |start: u64| (start < end).then_some(end);
            if let Ok(start) = released.fetch_update(Relaxed, Relaxed, advance) {
                store.release(start..end);
            }
        };
        let read = |task: &mut Task<P>| task.block.read(store);
        let mut commit = |task: &mut Task<P>| {
            let flow = commit(task)?;
            committed.store(task.range.end, Relaxed);
            self.watch.advance(task.range.end - task.range.start);
            Ok(flow)
        };
        let mut cursor = Cursor { offset: range.start, continues: false };
        // One round is enough, unless a job cuts so early that its chunks fall behind the blocks.
        while cursor.offset < range.end {
            let rest = cursor.offset..range.end;
            let found = Claim::task(rest.end - rest.start > SERIAL_CHUNKS * size);
            let mut starts = rest.clone().step_by(cutter.chunk_size);
            let claim = |task: &mut Task<P>| {
                let Some(start) = starts.next() else { return Ok(Claim::End) };
                task.block.assign(&rest, start, size);
                Ok(found)
            };
            let cut = ordered::exclusive(|task: &mut Task<P>| {
                let found = task.block.cut(store, cursor.offset..rest.end, cutter);
                cursor.advance(task, *found.as_ref().unwrap_or(&Cut::Between(0)));
                if let Err(error) = found {
                    task.error = Some(error);
                    cursor.offset = rest.end;
                }
            });
            let stages = [&[Stage::Parallel(&read), Stage::Serial(&cut)], stages].concat();
            let flow: Result<_> =
                ordered::run_with_upkeep(&self.options, &release, claim, &stages, &mut commit);
            if flow?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Runs `step` on the task's chunk, if it has one.
    fn with_chunk<P, R>(
        &self,
        task: &mut Task<P>,
        step: impl FnOnce(Chunk<'_>, &mut P) -> R,
    ) -> Option<R> {
        let Task { block, buffer, in_buffer, range, continues, product, spent, .. } = task;
        if range.is_empty() {
            return None;
        }
        let (bytes, started) = match self.store() {
            Some(store) => (block.bytes(store, range.clone()), None),
            None => {
                (&buffer[*in_buffer..][..(range.end - range.start) as usize], Some(Instant::now()))
            }
        };
        let result = step(Chunk { bytes, offset: range.start, continues: *continues }, product);
        *spent += started.map_or(Duration::ZERO, |started| started.elapsed());
        Some(result)
    }
}
