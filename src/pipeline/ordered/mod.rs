//! The one parallel loop: tasks are claimed in order, pass through stages, and are committed in order.
//!
//! A *parallel* stage takes any number of tasks at once. A *serial* stage takes one at a time, in
//! the order of their claims. The commit is the last stage, and is serial. No thread belongs to a
//! stage: a worker takes whichever task is ready, and claims a new one if none is.
//!
//! # States
//!
//! | a task is | while it |
//! | --- | --- |
//! | spare | waits to be claimed again, with its memory |
//! | ready | waits for a worker |
//! | running | is with a worker, in the claim or in a stage |
//! | parked | waits at a serial stage for the tasks before it |
//!
//! The loop itself is in one [`Phase`] at a time.
//!
//! # Invariants
//!
//! 1. Each claimed task has the next number. A serial stage has a turn, which starts at 0 and moves
//!    on only when the task with that number has passed the stage.
//! 2. A task is ready for a serial stage only in its turn, and is parked there only before it.
//! 3. So unless the loop is stopped, the oldest claimed task is always ready or running.
//! 4. The last worker leaves only if no task is ready and none can be claimed. So the loop ends
//!    whether or not a request for help is ever answered. An [owner](WorkerRole::Owner) leaves last.
//! 5. Workers and open requests together are at most the job's threads, and there are at most
//!    [`queue::TASKS_PER_THREAD`] tasks for each of those threads.
//! 6. The queue's lock is never held in a claim or a stage.

mod queue;
#[cfg(test)]
mod tests;

use std::convert::Infallible;
use std::hint::black_box;
use std::mem;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

pub(crate) use queue::Claim;
use queue::{Phase, Queue, Task, Ticket};

use super::pool::{self, JobThreads, OnDrop, WorkerRole};
use super::{Options, lock};

/// A step between the claim and the commit. A task carries its own error, if any, to the commit.
pub(crate) enum Stage<'a, T> {
    Parallel(&'a (dyn Fn(&mut T) + Sync)),
    Serial(&'a (dyn Fn(&mut T) + Sync)),
}

impl<T> Stage<'_, T> {
    fn run(&self, task: &mut T) {
        match self {
            Self::Parallel(step) => in_parallel(|| step(task)),
            Self::Serial(step) => in_series(|| step(task)),
        }
    }
}

/// Marks the serial part of a job in a profile, which `scripts/compare.py` reads.
#[inline(never)]
fn in_series<R>(step: impl FnOnce() -> R) -> R {
    let result = step();
    // This keeps the frame, and keeps the compiler from merging the function with its twin.
    black_box("series");
    result
}

/// Marks the parallel part.
#[inline(never)]
fn in_parallel(step: impl FnOnce()) {
    step();
    black_box("parallel");
}

/// Runs `work` on `items` in parallel, and passes each result to `commit`, in order, until that breaks.
///
/// This is a job's loop for things that are not bytes, such as the files of a list. At most four
/// items a thread are between the iterator and `commit`. A job that `work` or `commit` starts shares
/// these threads, so there are never more than [`Options::threads`] in all.
///
/// With several items, the closures run on the workers of a private rayon pool. To use rayon there,
/// go through a pool of your own, with its `install` or `spawn`.
///
/// ```
/// use std::ops::ControlFlow;
///
/// let first_large = vici::pipeline::map_ordered(
///     &vici::Options::new(),
///     1_u64..,
///     |number| number * number,
///     |square| if square > 50 { ControlFlow::Break(square) } else { ControlFlow::Continue(()) },
/// );
/// assert_eq!(first_large, ControlFlow::Break(64));
/// ```
pub fn map_ordered<I: Send, R: Send, B: Send>(
    options: &Options,
    items: impl IntoIterator<Item = I, IntoIter: Send>,
    work: impl Fn(I) -> R + Sync,
    mut commit: impl FnMut(R) -> ControlFlow<B> + Send,
) -> ControlFlow<B> {
    let mut items = items.into_iter();
    let Ok(flow) = run::<(Option<I>, Option<R>), B, Infallible>(
        options,
        |(item, _)| {
            *item = items.next();
            let may_have_more = items.size_hint().1 != Some(0);
            Ok(if item.is_some() { Claim::task(may_have_more) } else { Claim::End })
        },
        &[Stage::Parallel(&|(item, result)| *result = item.take().map(&work))],
        |(_, result)| Ok(result.take().map_or(Continue(()), &mut commit)),
    );
    flow
}

/// Fills tasks with `claim`, takes them through `stages`, and passes them to `commit` in the order
/// of their claims. No thread starts while the claims are [`Claim::Small`].
///
/// It ends with the first error or break in task order. Every task before that has been committed,
/// and none after it.
pub(crate) fn run<T: Default + Send, B: Send, E: Send>(
    options: &Options,
    claim: impl FnMut(&mut T) -> Result<Claim, E> + Send,
    stages: &[Stage<'_, T>],
    commit: impl FnMut(&mut T) -> Result<ControlFlow<B>, E> + Send,
) -> Result<ControlFlow<B>, E> {
    run_with_upkeep(options, &|| {}, claim, stages, commit)
}

/// [`run`], with `upkeep` called before each claim, where no task has to wait for it.
pub(crate) fn run_with_upkeep<T: Default + Send, B: Send, E: Send>(
    options: &Options,
    upkeep: &(dyn Fn() + Sync),
    mut claim: impl FnMut(&mut T) -> Result<Claim, E> + Send,
    stages: &[Stage<'_, T>],
    mut commit: impl FnMut(&mut T) -> Result<ControlFlow<B>, E> + Send,
) -> Result<ControlFlow<B>, E> {
    let mut claimed = Ok(Continue(()));
    let mut committed = Ok(Continue(()));
    let mut claim = |task: &mut T| {
        claim(task).unwrap_or_else(|error| {
            claimed = Err(error);
            Claim::End
        })
    };
    let mut commit = |task: &mut T| {
        committed = commit(task);
        if matches!(committed, Ok(Continue(()))) { Continue(()) } else { Break(()) }
    };
    pool::enter(options.threads, &mut |job| run_in(job, upkeep, &mut claim, stages, &mut commit));
    match committed {
        Ok(Continue(())) => claimed,
        stopped => stopped,
    }
}

/// The claim or the commit.
type SerialStep<'a, T, R> = &'a mut (dyn FnMut(&mut T) -> R + Send);

/// Runs the loop with one task and no locks, until a claim finds it worth threads.
fn run_in<T: Default + Send>(
    job: &JobThreads,
    upkeep: &(dyn Fn() + Sync),
    claim: SerialStep<'_, T, Claim>,
    stages: &[Stage<'_, T>],
    commit: SerialStep<'_, T, ControlFlow<()>>,
) {
    let mut data = T::default();
    let first_claim = loop {
        in_parallel(upkeep);
        match in_series(|| claim(&mut data)) {
            Claim::End => return,
            found @ (Claim::Large | Claim::Ahead) if job.threads() > 1 => break found,
            _ => stages.iter().for_each(|stage| stage.run(&mut data)),
        }
        if in_series(|| commit(&mut data)).is_break() {
            return;
        }
    };
    let steps = &LoopSteps { claim: Mutex::new(claim), stages, commit: Mutex::new(commit) };
    let new_task = || Box::new(TypedTask { data: T::default(), steps }) as Box<dyn Task>;
    let turns = stages.iter().map(|stage| matches!(stage, Stage::Serial(_)).then_some(0));
    let mut queue = Queue::new(turns.chain([Some(0)]).collect(), job.threads(), &new_task);
    queue.add(Box::new(TypedTask { data, steps }), first_claim);
    let shared = Loop { job, upkeep, queue: Mutex::new(queue), owner_woken: Condvar::new() };
    job.run_loop(&|role, request_help| shared.serve(role, request_help));
}

struct LoopSteps<'a, T> {
    claim: Mutex<SerialStep<'a, T, Claim>>,
    stages: &'a [Stage<'a, T>],
    commit: Mutex<SerialStep<'a, T, ControlFlow<()>>>,
}

struct TypedTask<'s, 'a, T> {
    data: T,
    steps: &'s LoopSteps<'a, T>,
}

impl<T: Send> Task for TypedTask<'_, '_, T> {
    fn claim<'q, 'a>(mut self: Box<Self>, queue: &'q Mutex<Queue<'a>>) -> MutexGuard<'q, Queue<'a>>
    where
        Self: 'a,
    {
        let mut claim = lock(&self.steps.claim);
        let is_claiming = lock(queue).is_claiming();
        let found = if is_claiming { in_series(|| claim(&mut self.data)) } else { Claim::End };
        let mut queue = lock(queue);
        queue.add(self, found);
        queue
    }

    fn run_stage(&mut self, stage: usize) -> ControlFlow<()> {
        match self.steps.stages.get(stage) {
            Some(stage) => stage.run(&mut self.data),
            None => in_series(|| lock(&self.steps.commit)(&mut self.data))?,
        }
        Continue(())
    }
}

/// A loop that several threads work on.
struct Loop<'a> {
    job: &'a JobThreads,
    upkeep: &'a (dyn Fn() + Sync),
    queue: Mutex<Queue<'a>>,
    owner_woken: Condvar,
}

impl<'a> Loop<'a> {
    /// Answers a request for help: works until nothing is left that this thread could do.
    fn serve(&self, role: WorkerRole, request_help: &dyn Fn()) {
        if role == WorkerRole::Declined {
            lock(&self.queue).requests -= 1;
            return;
        }
        let stop_on_panic = OnDrop(|| {
            let mut queue = lock(&self.queue);
            queue.phase = Phase::Stopped;
            self.leave(&mut queue);
        });
        let mut queue = lock(&self.queue);
        queue.requests -= 1;
        queue.workers += 1;
        loop {
            #[cfg(test)]
            queue.check();
            queue.limit_tasks(self.job.fair_threads());
            // The owner can work nowhere else, so a helper gives way to it, and is free for others.
            if queue.is_owner_waiting && queue.has_work() {
                self.wake_owner(&mut queue);
                break;
            }
            if let Some(ticket) = queue.take_ready() {
                let has_backlog = queue.has_backlog_beside(ticket.stage);
                unlock(queue, has_backlog, request_help);
                queue = self.run_stage(ticket);
            } else if let Some(task) = queue.take_spare() {
                drop(queue);
                in_parallel(self.upkeep);
                queue = task.claim(&self.queue);
                while let Some(task) = queue.take_spare_to_read_ahead() {
                    let has_backlog = queue.has_read_enough();
                    unlock(queue, has_backlog, request_help);
                    queue = task.claim(&self.queue);
                }
            } else if role == WorkerRole::Owner && queue.workers > 1 {
                queue.is_owner_waiting = true;
                let woken = self.owner_woken.wait_while(queue, |queue| queue.is_owner_waiting);
                queue = woken.unwrap_or_else(PoisonError::into_inner);
            } else {
                break;
            }
        }
        self.leave(&mut queue);
        mem::forget(stop_on_panic);
    }

    fn run_stage(&self, mut ticket: Ticket<'a>) -> MutexGuard<'_, Queue<'a>> {
        let flow = ticket.task.run_stage(ticket.stage);
        let mut queue = lock(&self.queue);
        if flow.is_break() {
            queue.phase = Phase::Stopped;
        }
        queue.advance(ticket);
        queue
    }

    fn leave(&self, queue: &mut Queue<'_>) {
        queue.workers -= 1;
        if queue.is_owner_waiting && queue.active_workers() == 0 {
            self.wake_owner(queue);
        }
        #[cfg(test)]
        queue.check();
    }

    fn wake_owner(&self, queue: &mut Queue<'_>) {
        queue.is_owner_waiting = false;
        self.owner_woken.notify_one();
    }
}

/// Unlocks `queue`, and requests a helper if it `has_backlog` and room for one.
fn unlock(mut queue: MutexGuard<'_, Queue<'_>>, has_backlog: bool, request_help: &dyn Fn()) {
    if has_backlog && queue.may_request() {
        queue.requests += 1;
        drop(queue);
        request_help();
    }
}
