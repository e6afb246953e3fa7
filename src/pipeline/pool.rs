//! The rayon pools that jobs share, and each job's share of one.
//!
//! Jobs with the same number of threads use the same pool, and so does a job inside another. A job's
//! callbacks may block on anything, also on a lock that another job's caller holds. Three rules keep
//! that from hanging:
//!
//! 1. A job comes onto the pool only with a *seat*, which stands for a worker that is in no job. With
//!    none to be had, it works on its caller's thread.
//! 2. A rayon worker that waits runs other closures meanwhile, on top of what it waits for. So a
//!    worker that may be waiting [declines](Role::Declined) any closure that runs callbacks.
//! 3. For the same reason a worker of another pool never waits on this one. A new thread does that.
//!
//! The rules cannot see the workers that a callback's own `par_iter` takes, so its pieces must not block.
//!
//! The counters are `Relaxed`, as they guard no data. Rule 2 reads `iterators` only after it has taken a
//! piece of the iterator from rayon, which orders the two.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::{iter, panic, thread};

use rayon::{Scope, ThreadPool, ThreadPoolBuilder};

use super::lock;
use super::options::Threads;

/// While a job does one piece of work itself, each other thread ends one and begins another.
pub(super) const SPAWNS_PER_THREAD: usize = 2;

thread_local! {
    /// The innermost job that this thread is inside.
    static CURRENT: RefCell<Option<JobThreads>> = const { RefCell::new(None) };
}

/// A thread's role in a loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It started a loop inside another. It can do nothing else until its loop has ended.
    Owner,
    /// It may leave, and is then free for any other loop.
    Helper,
    /// It took a request for help that it may not answer, and must return at once.
    Declined,
}

/// One thread's part in a loop. The second argument requests one more helper.
type Serve<'a> = &'a (dyn Fn(Role, &dyn Fn()) + Sync);

/// The threads of one job.
#[derive(Clone)]
pub(super) struct JobThreads {
    threads: Threads,
    /// Set when the job first asks for it, or from the start inside a job that has it. It holds `None` if
    /// the system refuses the threads.
    pool: OnceLock<Option<Arc<Pool>>>,
    /// It runs inside a job that is on the pool, perhaps beside others.
    is_inner: bool,
}

/// Runs `action` as a job that may use up to `threads` threads, and no more than the job around it.
pub(super) fn enter<R>(threads: Threads, action: impl FnOnce(&JobThreads) -> R) -> R {
    let job = match current() {
        Some(outer) => {
            let is_inner = outer.known_pool().is_some();
            JobThreads { threads: threads.at_most(outer.threads), pool: outer.pool, is_inner }
        }
        None => JobThreads { threads, pool: OnceLock::new(), is_inner: false },
    };
    let _counted = job.known_pool().map(|pool| count(&pool.inner_jobs));
    let _restore = set_current(&job);
    action(&job)
}

/// The most threads that the job on this thread may use. Outside a job it is 1.
#[cfg(any(feature = "xz", feature = "zstd"))]
pub(super) fn job_threads() -> usize {
    current().map_or(1, |job| job.threads.get())
}

/// How many pieces of work, such as gzip blocks, the job on this thread may have given to
/// [`rayon::spawn_fifo`] and not yet collected. It is 0 off the pool, and if too few workers are free.
pub(super) fn spawn_limit() -> usize {
    let Some(job) = current().filter(|job| job.known_pool().is_some()) else { return 0 };
    let (_, jobs) = job.split();
    match job.free_workers() {
        0 => 0,
        free => SPAWNS_PER_THREAD * (free + 1) / jobs,
    }
}

fn current() -> Option<JobThreads> {
    CURRENT.try_with(|current| current.borrow().clone()).unwrap_or(None)
}

/// Makes `job` the current one, until the result is dropped.
fn set_current(job: &JobThreads) -> impl Drop + use<> {
    let replace = |job| CURRENT.try_with(|current| current.replace(job)).unwrap_or(None);
    let mut outer = replace(Some(job.clone()));
    OnDrop(move || drop(replace(outer.take())))
}

impl JobThreads {
    /// The most threads that the job may use.
    pub(super) fn limit(&self) -> usize {
        self.threads.get()
    }

    /// The threads that it splits with other jobs, and the number of those jobs with this one.
    fn split(&self) -> (usize, usize) {
        match self.known_pool() {
            Some(pool) if self.is_inner => (pool.size(), pool.inner_jobs.load(Relaxed).max(1)),
            _ => (self.limit(), 1),
        }
    }

    /// Its even part of the threads. All that a job holds in memory is in proportion to this, so the sum
    /// is linear in the threads.
    pub(super) fn share(&self) -> usize {
        let (threads, jobs) = self.split();
        (threads / jobs).clamp(1, self.limit())
    }

    /// How many workers could help it, as they have no job of their own.
    pub(super) fn free_workers(&self) -> usize {
        let (threads, jobs) = self.split();
        threads.saturating_sub(jobs).min(self.limit() - 1)
    }

    /// Runs `serve` on the pool, and once more for each request that it makes. Returns when all have
    /// returned, and passes on the first panic. If the pool has no room, nothing is served.
    pub(super) fn run_loop(&self, serve: Serve<'_>) {
        let Some(pool) = self.pool() else { return };
        if pool.has_this_thread() {
            pool.workers.in_place_scope(|scope| self.serve_as(Role::Owner, pool, scope, serve));
        } else if let Some(seat) = pool.take_seat() {
            let help = |scope: &_| self.help(Some(seat), pool, scope, serve);
            off_any_pool(|| pool.workers.in_place_scope(|scope| scope.spawn(help)));
        }
    }

    /// Runs a parallel iterator on the pool, unless that has no room or is larger than the job may be.
    /// The iterator must not block.
    pub(super) fn install<R: Send>(&self, iterate: impl FnOnce() -> R + Send) -> Option<R> {
        let pool = self.pool().filter(|pool| pool.size() <= self.limit())?;
        let iterate = || {
            let _counted = count(&pool.iterators);
            iterate()
        };
        if pool.has_this_thread() {
            return Some(iterate());
        }
        let _seat = pool.take_seat()?;
        off_any_pool(|| pool.workers.install(iterate))
    }

    /// Answers a request for help.
    fn help<'s>(
        &'s self,
        seat: Option<impl Drop>,
        pool: &'s Pool,
        scope: &Scope<'s>,
        serve: Serve<'s>,
    ) {
        let may_be_waiting = current().is_some() || pool.iterators.load(Relaxed) > 0;
        let role = if seat.is_none() || may_be_waiting { Role::Declined } else { Role::Helper };
        self.serve_as(role, pool, scope, serve);
    }

    fn serve_as<'s>(&'s self, role: Role, pool: &'s Pool, scope: &Scope<'s>, serve: Serve<'s>) {
        let _restore = set_current(self);
        serve(role, &|| scope.spawn(move |scope| self.help(pool.take_seat(), pool, scope, serve)));
    }

    fn pool(&self) -> Option<&Pool> {
        self.pool.get_or_init(|| Pool::shared(self.limit())).as_deref()
    }

    fn known_pool(&self) -> Option<&Pool> {
        self.pool.get()?.as_deref()
    }
}

struct Pool {
    /// The threads that were asked for. It has fewer if the system refused some.
    wanted: usize,
    workers: ThreadPool,
    seats_taken: AtomicUsize,
    /// The parallel iterators that are running. Any worker may be waiting inside one.
    iterators: AtomicUsize,
    /// The jobs that are running inside others.
    inner_jobs: AtomicUsize,
}

impl Pool {
    /// The pool of this size. One that no job uses stays until another size is asked for.
    fn shared(wanted: usize) -> Option<Arc<Self>> {
        static POOLS: Mutex<Vec<Arc<Pool>>> = Mutex::new(Vec::new());
        let mut pools = lock(&POOLS);
        if let Some(pool) = pools.iter().find(|pool| pool.wanted == wanted) {
            return Some(Arc::clone(pool));
        }
        pools.retain(|pool| Arc::strong_count(pool) > 1);
        let build = |size| {
            let builder = ThreadPoolBuilder::new().thread_name(|index| format!("vici-{index}"));
            // If spawned work panics, whoever wants its result runs it again.
            builder.panic_handler(drop).num_threads(size).build().ok()
        };
        // If the system refuses a thread, the pool is built at half the size, down to none.
        let sizes = iter::successors(Some(wanted), |size| Some(size / 2));
        let workers = sizes.take_while(|&size| size > 1).find_map(build)?;
        let [seats_taken, iterators, inner_jobs] = Default::default();
        pools.push(Arc::new(Self { wanted, workers, seats_taken, iterators, inner_jobs }));
        pools.last().cloned()
    }

    fn size(&self) -> usize {
        self.workers.current_num_threads()
    }

    fn has_this_thread(&self) -> bool {
        self.workers.current_thread_index().is_some()
    }

    /// Dropping the result gives the seat back.
    fn take_seat(&self) -> Option<impl Drop> {
        let take = |taken: usize| (taken < self.size()).then_some(taken + 1);
        self.seats_taken.fetch_update(Relaxed, Relaxed, take).ok()?;
        Some(OnDrop(|| _ = self.seats_taken.fetch_sub(1, Relaxed)))
    }
}

/// Runs `action` on a thread that is no rayon worker, unless the system refuses one.
fn off_any_pool<T: Send>(action: impl FnOnce() -> T + Send) -> Option<T> {
    if rayon::current_thread_index().is_none() {
        return Some(action());
    }
    thread::scope(|scope| {
        let thread = thread::Builder::new().spawn_scoped(scope, action).ok()?;
        Some(thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
    })
}

/// Adds 1 to `counter`, until the result is dropped.
fn count(counter: &AtomicUsize) -> impl Drop {
    counter.fetch_add(1, Relaxed);
    OnDrop(|| _ = counter.fetch_sub(1, Relaxed))
}

/// Calls a function however its scope is left.
pub(super) struct OnDrop<F: FnMut()>(pub(super) F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}
