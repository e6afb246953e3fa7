//! The rayon pool that a job and the jobs inside it share.
//!
//! The first loop that is worth threads builds a pool with a worker for each thread that the
//! outermost job may use. Its own thread becomes the first worker, and each of the others starts
//! when there is work for it. They have all ended when that loop returns.
//!
//! A loop asks for help by spawning a closure in its scope. A worker that waits for a scope runs other
//! closures meanwhile, and one of those might want a lock that the worker's caller holds. Two rules
//! keep that from happening:
//!
//! 1. A worker that is inside a job [declines](WorkerRole::Declined) every request for help.
//! 2. A worker of any other pool waits for no scope here. A new thread takes its place.
//!
//! rayon's own functions use the pool of the thread that calls them. The rules do not cover work
//! that a job's callbacks put on this pool in that way.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use rayon::{Scope, ThreadBuilder, ThreadPoolBuilder};
use scoped_tls_hkt::scoped_thread_local;

use super::lock;
use super::options::Threads;

thread_local! {
    /// The innermost job that this thread is inside.
    static CURRENT: RefCell<Option<JobThreads>> = const { RefCell::new(None) };
}

scoped_thread_local! {
    /// The first closure of the pool that this thread has built. rayon takes one that borrows only
    /// through a scope, and a thread that holds a scope of a pool cannot become its worker.
    static mut FIRST_CLOSURE: for<'a> &'a mut (dyn FnMut() + 'a)
}

/// A thread's role in a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WorkerRole {
    /// It started a loop inside another. It can do nothing else until its loop has ended.
    Owner,
    /// It may leave, and is then free for any other loop.
    Helper,
    /// It took a request for help that it may not answer, and must return at once.
    Declined,
}

/// One thread's part in a loop. The second argument requests one more helper.
pub(super) type Serve<'a> = &'a (dyn Fn(WorkerRole, &dyn Fn()) + Sync);

/// The thread limits and the pool of one job.
#[derive(Clone)]
pub(super) struct JobThreads {
    threads: Threads,
    /// Those of the outermost job, which is the size of the pool.
    all_threads: Threads,
    pool: Option<Arc<Pool>>,
}

struct Pool {
    size: usize,
    unstarted: Mutex<Vec<ThreadBuilder>>,
    started: Mutex<Vec<JoinHandle<()>>>,
    /// The jobs that are running inside the loop that built it.
    inner_jobs: AtomicUsize,
    /// Indexed by [`PermitKind`].
    permits_in_use: [AtomicUsize; 2],
}

/// Runs `action` as a job that may use up to `threads` threads, and no more than the job around it.
pub(super) fn enter(threads: Threads, action: &mut dyn FnMut(&JobThreads)) {
    let job = match current() {
        Some(outer) => JobThreads { threads, ..outer },
        None => JobThreads { threads, all_threads: threads, pool: None },
    };
    let _counted = job.pool.as_ref().map(|pool| {
        pool.inner_jobs.fetch_add(1, Relaxed);
        OnDrop(|| _ = pool.inner_jobs.fetch_sub(1, Relaxed))
    });
    let _restore = set_current(Some(job.clone()));
    action(&job);
}

/// The most threads that the job on this thread may use. Outside a job it is 1.
#[cfg(any(feature = "xz", feature = "zstd"))]
pub(super) fn job_threads() -> usize {
    current().map_or(1, |job| job.threads())
}

/// Runs `action` where it can take [permits](Permit): on the pool of the job on this thread, which is
/// built for it if need be. Outside a job there is none.
#[cfg(test)]
pub(super) fn with_pool(action: &mut (dyn FnMut() + Send)) {
    match current() {
        Some(job) if job.pool.is_none() && job.threads() > 1 => {
            let action = Mutex::new(action);
            job.run_loop(&|_, _| lock(&action)());
        }
        _ => action(),
    }
}

fn current() -> Option<JobThreads> {
    CURRENT.try_with(|current| current.borrow().clone()).unwrap_or(None)
}

/// Makes `job` the current one, until the result is dropped.
fn set_current(job: Option<JobThreads>) -> impl Drop {
    let replace = |job| CURRENT.try_with(|current| current.replace(job)).unwrap_or(None);
    let mut outer = replace(job);
    OnDrop(move || drop(replace(outer.take())))
}

impl JobThreads {
    /// The most threads that the job may use.
    pub(super) fn threads(&self) -> usize {
        self.threads.get().min(self.all_threads.get())
    }

    /// The job's threads, if the pool were split evenly among the jobs that run side by side.
    pub(super) fn fair_threads(&self) -> usize {
        match &self.pool {
            Some(pool) => (pool.size / pool.jobs()).clamp(1, self.threads()),
            None => self.threads(),
        }
    }

    /// Runs `serve` on this thread, and once more for each request that it makes. Returns when all
    /// have returned, and passes on the first panic.
    pub(super) fn run_loop(&self, serve: Serve<'_>) {
        if self.pool.is_some() {
            return rayon::in_place_scope(|scope| self.serve_as(WorkerRole::Owner, scope, serve));
        }
        let has_run = match rayon::current_thread_index() {
            None => self.run_on_new_pool(serve),
            Some(_) => on_new_thread(|| self.run_on_new_pool(serve)).unwrap_or(false),
        };
        if !has_run {
            serve(WorkerRole::Owner, &|| {});
        }
    }

    /// Returns false, with nothing done, if no pool can be built.
    fn run_on_new_pool(&self, serve: Serve<'_>) -> bool {
        let size = self.all_threads.get();
        let mut workers = Vec::new();
        let builder = ThreadPoolBuilder::new().num_threads(size).spawn_handler(|worker| {
            workers.push(worker);
            Ok(())
        });
        // If work with a permit panics, whoever wants its result runs it again.
        let Ok(registry) = builder.panic_handler(drop).build() else { return false };
        let Some(this_worker) = workers.pop() else { return false };
        let pool = Arc::new(Pool {
            size,
            unstarted: Mutex::new(workers),
            started: Mutex::default(),
            inner_jobs: AtomicUsize::new(0),
            permits_in_use: Default::default(),
        });
        let job = Self { pool: Some(Arc::clone(&pool)), ..self.clone() };
        let mut outcome = Ok(());
        let mut first_closure = || {
            outcome = panic::catch_unwind(AssertUnwindSafe(|| {
                rayon::in_place_scope(|scope| job.serve_as(WorkerRole::Helper, scope, serve));
            }));
        };
        // No other worker has started, so this thread gets the closure. The pool ends with its work.
        registry.spawn(|| FIRST_CLOSURE.with(|closure| closure()));
        drop(registry);
        let _restore = set_current(None);
        FIRST_CLOSURE.set(&mut first_closure, || this_worker.run());
        for thread in lock(&pool.started).drain(..) {
            let _ = thread.join();
        }
        if let Err(payload) = outcome {
            panic::resume_unwind(payload);
        }
        true
    }

    fn serve_as<'s>(&'s self, role: WorkerRole, scope: &Scope<'s>, serve: Serve<'s>) {
        let request_help = || {
            scope.spawn(move |scope| {
                let role =
                    if current().is_some() { WorkerRole::Declined } else { WorkerRole::Helper };
                self.serve_as(role, scope, serve);
            });
            if let Some(pool) = &self.pool {
                pool.start_worker();
            }
        };
        let _restore = set_current(Some(self.clone()));
        serve(role, &request_help);
    }
}

impl Pool {
    /// How many jobs compete for the workers.
    fn jobs(&self) -> usize {
        self.inner_jobs.load(Relaxed).max(1)
    }

    /// Starts one more worker, if any is left. If the system refuses, the others do its work.
    fn start_worker(&self) {
        let Some(worker) = lock(&self.unstarted).pop() else { return };
        if let Ok(thread) = thread::Builder::new().name("vici".into()).spawn(|| worker.run()) {
            lock(&self.started).push(thread);
        }
    }
}

/// Runs `action` on a thread of its own, unless the system refuses one.
fn on_new_thread<T: Send>(action: impl FnOnce() -> T + Send) -> Option<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().name("vici".into()).spawn_scoped(scope, action).ok()?;
        Some(thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
    })
}

/// Each kind of work outside the loops has its own permits, so that neither starves the other.
#[derive(Clone, Copy)]
pub(super) enum PermitKind {
    Decode,
    Encode,
}

/// The right to have one piece of work, such as a gzip block, waiting in the pool. All jobs draw
/// on the same few, so their memory is linear in the threads.
pub(super) struct Permit {
    pool: Arc<Pool>,
    kind: PermitKind,
}

impl Permit {
    /// While a caller does one piece itself, each free worker ends one and begins another.
    const PER_THREAD: usize = 2;

    /// One more for a caller that has `taken` this many. `None` if that is its share, if all are in
    /// use, or if this thread has no pool.
    pub(super) fn try_take(kind: PermitKind, taken: usize) -> Option<Self> {
        let job = current()?;
        let other_threads = job.threads() - 1;
        let pool = job.pool?;
        let jobs = pool.jobs();
        let free_workers = pool.size.saturating_sub(jobs).min(other_threads);
        let limit = if free_workers > 0 { Self::PER_THREAD * (free_workers + 1) } else { 0 };
        if taken >= limit.div_ceil(jobs) {
            return None;
        }
        let take = |in_use: usize| (in_use < limit).then_some(in_use + 1);
        pool.permits_in_use[kind as usize].fetch_update(Relaxed, Relaxed, take).ok()?;
        Some(Self { pool, kind })
    }

    /// The caller's whole share, and the number of a library's own threads that it stands for.
    pub(super) fn take_threads(kind: PermitKind) -> (usize, Vec<Self>) {
        let permits: Vec<Self> = (0..).map_while(|taken| Self::try_take(kind, taken)).collect();
        (permits.len() / Self::PER_THREAD, permits)
    }

    /// Has any worker run `work`, which must wait for nothing. Call it where the permit was taken.
    pub(super) fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        rayon::spawn_fifo(work);
        self.pool.start_worker();
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.pool.permits_in_use[self.kind as usize].fetch_sub(1, Relaxed);
    }
}

/// Calls a function however its scope is left.
pub(super) struct OnDrop<F: FnMut()>(pub(super) F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}
