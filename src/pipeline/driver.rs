//! Runs a job: takes the chunks of its input through the ordered loop.

use std::mem;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::chunker::{ChunkBuffer, Chunker};
use super::input::{Access, Monitor, Stream};
use super::ordered::{self, Claim, Stage, Ticket};
use super::timing::StreamTimer;
use super::{Chunk, Input, Job, Options, Store, lines, lock};
use crate::{Error, Result};

/// A job of up to this many chunks is over before a thread would pay.
const SERIAL_CHUNKS: u64 = 4;
/// Finished pages are dropped in steps of this size. Each drop interrupts the other cores.
pub(crate) const RELEASE_STEP: u64 = 16 << 20;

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
    JobInput::new(job, input, options)?.run(job, None, state)
}

/// [`run`], with large files mapped unless [`Options::mmap`] forbids it. That saves a copy of each byte.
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
///
/// What [`Options::allow_mmap`] says of `SIGBUS` holds too.
#[expect(unsafe_code)]
pub unsafe fn run_mapped<J: Job>(
    job: &J,
    state: &mut J::State,
    input: Input<'_>,
    options: &Options,
) -> Result<u64> {
    // SAFETY: the caller makes both promises.
    unsafe { JobInput::new(job, input, &options.clone().allow_mmap())?.mapped() }
        .run(job, None, state)
}

/// An input that is ready for a job: narrowed to the shard, and perhaps mapped.
pub(crate) struct JobInput<'a> {
    access: JobAccess<'a>,
    pub(super) monitor: Arc<Monitor>,
    pub(super) options: Options,
}

enum JobAccess<'a> {
    /// With the range that the job is to do.
    Store(Store<'a>, Range<u64>),
    Stream(Mutex<Stream<'a>>),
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
struct ChunkTask<P> {
    buffer: ChunkBuffer,
    /// Why there is no chunk.
    error: Option<Error>,
    product: P,
    /// The time of the job's steps on this task's last chunk of a stream.
    work_time: Duration,
}

type Commit<'a, P> = &'a mut (dyn FnMut(&mut ChunkTask<P>) -> Result<ControlFlow<()>> + Send);

impl<'a> JobInput<'a> {
    pub(crate) fn new(job: &impl Job, input: Input<'a>, options: &Options) -> Result<Self> {
        let access = match input.access {
            Access::Store(store) => {
                let Range { start, end } = match options.shard {
                    Some(shard) => job.align(&store, shard.range(store.len()))?,
                    None => 0..store.len(),
                };
                let end = end.min(store.len());
                JobAccess::Store(store, start.min(end)..end)
            }
            Access::Stream(stream) if options.shard.is_some() => {
                return Err(Error::Unsplittable { reason: stream.unsplittable });
            }
            Access::Stream(stream) => JobAccess::Stream(Mutex::new(stream)),
        };
        Ok(Self { access, monitor: input.monitor, options: options.clone() })
    }

    /// Maps a large file, if the options and the system allow it.
    ///
    /// # Safety
    ///
    /// The job must bear bytes that change, as for [`run_mapped`], and so must whatever reads the
    /// [`origin`](Self::origin).
    #[expect(unsafe_code)]
    pub(crate) unsafe fn mapped(mut self) -> Self {
        if self.options.maps()
            && let JobAccess::Store(store, _) = &mut self.access
        {
            // SAFETY: the caller answers for the bytes, and whoever allowed maps for a bus error.
            unsafe { store.try_map() };
        }
        self
    }

    pub(crate) fn origin(&self) -> Origin<'_> {
        match &self.access {
            JobAccess::Store(store, range) => Origin { store: Some(store), start: range.start },
            JobAccess::Stream(_) => Origin { store: None, start: 0 },
        }
    }

    /// The job's range, if it is in memory or mapped.
    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        let JobAccess::Store(store, range) = &self.access else { return None };
        store.bytes()?.get(range.start as usize..range.end as usize)
    }

    /// Calls `action` on this input, and leaves what that reads out of the progress.
    pub(crate) fn unmonitored<R>(&mut self, action: impl FnOnce(&Self) -> R) -> R {
        let monitor = mem::take(&mut self.monitor);
        let result = action(self);
        self.monitor = monitor;
        result
    }

    /// See [`run`].
    pub(crate) fn run<J: Job>(
        &self,
        job: &J,
        second_pass: Option<SecondPass<'_, J::Product>>,
        state: &mut J::State,
    ) -> Result<u64> {
        let Origin { store, start } = self.origin();
        let work = |task: &mut _, _: Ticket<'_>| {
            self.run_step(task, |chunk, product| job.work(chunk, product));
        };
        let mut stages = vec![Stage::Parallel(&work)];
        let (link, second_work);
        if let Some(pass) = second_pass {
            let exclusive_link = Mutex::new(pass.link);
            link = move |task: &mut _| _ = self.run_step(task, &mut **lock(&exclusive_link));
            second_work = move |task: &mut _, _: Ticket<'_>| _ = self.run_step(task, pass.work);
            stages.extend([Stage::Serial(&link), Stage::Parallel(&second_work)]);
        }
        let mut bytes = 0;
        let mut commit = |task: &mut ChunkTask<J::Product>| {
            if let Some(error) = task.error.take() {
                return Err(error);
            }
            store.map_or(Ok(()), Store::check_map)?;
            bytes += task.buffer.range.end - task.buffer.range.start;
            let flow = self.run_step(task, |chunk, product| job.commit(chunk, product, state));
            flow.unwrap_or(Ok(ControlFlow::Continue(())))
        };
        let job_cut = &|bytes: &[u8]| job.cut(bytes);
        let chunk_size = self.options.chunk_size;
        let chunker = Chunker { job_cut, chunk_size, offset: start, continues: false };
        match &self.access {
            JobAccess::Stream(stream) => {
                self.run_stream(&mut lock(stream), chunker, &stages, &mut commit)?;
            }
            JobAccess::Store(store, range) => {
                let result = self.run_store(store, range.end, chunker, stages, &mut commit);
                // A change to the file comes first: it explains whatever else went wrong.
                store.check_unchanged().and(result)?;
            }
        }
        Ok(bytes)
    }

    /// Only one thread can read a stream, so the claim reads and cuts it.
    fn run_stream<P: Default + Send>(
        &self,
        stream: &mut Stream<'_>,
        mut chunker: Chunker<'_>,
        stages: &[Stage<'_, ChunkTask<P>>],
        commit: Commit<'_, P>,
    ) -> Result<()> {
        let mut timer = StreamTimer::default();
        let claim = |task: &mut ChunkTask<P>| {
            let started = Instant::now();
            chunker.cut_stream(stream, &mut task.buffer)?;
            if task.buffer.range.is_empty() {
                return Ok(Claim::End);
            }
            Ok(timer.record(stream.kind, started.elapsed(), mem::take(&mut task.work_time)))
        };
        let commit = |task: &mut ChunkTask<P>| {
            let flow = commit(task);
            if !matches!(flow, Ok(ControlFlow::Continue(()))) {
                self.monitor.is_cancelled.store(true, Relaxed);
            }
            flow
        };
        ordered::run(&self.options, claim, stages, commit).map(drop)
    }

    /// The claim only counts [blocks](super::chunker), up to `end`. Reading and cutting them are stages.
    fn run_store<P: Default + Send>(
        &self,
        store: &Store<'_>,
        end: u64,
        chunker: Chunker<'_>,
        job_stages: Vec<Stage<'_, ChunkTask<P>>>,
        commit: Commit<'_, P>,
    ) -> Result<()> {
        let size = self.options.chunk_size;
        let mut rest = chunker.offset..end;
        let committed = AtomicU64::new(rest.start);
        let released = AtomicU64::new(rest.start / RELEASE_STEP * RELEASE_STEP);
        let release = || {
            let end = committed.load(Relaxed) / RELEASE_STEP * RELEASE_STEP;
            let start = released.fetch_max(end, Relaxed);
            store.release(start..end);
        };
        let chunker = Mutex::new(chunker);
        let read = |task: &mut ChunkTask<P>, _: Ticket<'_>| task.buffer.read_block(store);
        let cut = |task: &mut ChunkTask<P>| {
            let mut chunker = lock(&chunker);
            if let Err(error) = chunker.cut_block(store, end, &mut task.buffer) {
                task.error = Some(error);
                chunker.offset = end;
            }
        };
        let first_stages = [Stage::Parallel(&read), Stage::Serial(&cut)];
        let stages: Vec<_> = first_stages.into_iter().chain(job_stages).collect();
        let mut commit = |task: &mut ChunkTask<P>| {
            let flow = commit(task)?;
            committed.store(task.buffer.range.end, Relaxed);
            self.monitor.advance(task.buffer.range.end - task.buffer.range.start);
            Ok::<_, Error>(flow)
        };
        // One round is enough, unless a job cuts so early that its chunks fall behind the blocks.
        while !rest.is_empty() {
            let is_large = rest.end - rest.start > SERIAL_CHUNKS * size as u64;
            let mut starts = rest.clone().step_by(size);
            let claim = |task: &mut ChunkTask<P>| {
                let Some(start) = starts.next() else { return Ok(Claim::End) };
                task.buffer.set_block(&rest, start, size as u64);
                Ok(Claim::task(is_large))
            };
            let flow =
                ordered::run_with_upkeep(&self.options, &release, claim, &stages, &mut commit);
            if flow?.is_break() {
                break;
            }
            rest.start = lock(&chunker).offset;
        }
        Ok(())
    }

    /// Runs one of the job's steps on the task's chunk, if it has one.
    fn run_step<P, R>(
        &self,
        task: &mut ChunkTask<P>,
        step: impl FnOnce(Chunk<'_>, &mut P) -> R,
    ) -> Option<R> {
        let store = self.origin().store;
        let chunk = task.buffer.chunk(store)?;
        let started = store.is_none().then(Instant::now);
        let result = step(chunk, &mut task.product);
        if let Some(started) = started {
            task.work_time += started.elapsed();
        }
        Some(result)
    }
}
