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
//! | the loop is | once |
//! | --- | --- |
//! | claiming | it has started |
//! | draining | a claim has failed or found the end. The tasks before that go on |
//! | stopped | a commit has failed or broken, or a worker has panicked. No stage starts |
//!
//! # Invariants
//!
//! 1. Each claimed task has the next number. A serial stage has a turn, which starts at 0 and moves
//!    on only when the task with that number has passed the stage.
//! 2. A task is ready for a serial stage only in its turn, and is parked there only before it.
//! 3. So unless the loop is stopped, the oldest claimed task is always ready or running.
//! 4. The last worker leaves only if no task is ready and none can be claimed. So the loop ends
//!    whether or not a request for help is ever answered. An [owner](Role::Owner) leaves last.
//! 5. Workers and open requests together are at most the job's threads, and there are at most
//!    [`TASKS_PER_THREAD`] tasks for each of those threads.
//! 6. The queue's lock is never held in a claim or a stage.

mod queue;
#[cfg(test)]
mod tests;

use std::convert::Infallible;
use std::hint::black_box;
use std::mem;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use queue::{Queue, Ticket};

use super::pool::{self, Context, OnDrop, Role};
use super::{Options, lock};

/// How many tasks a thread may have between claim and commit.
const TASKS_PER_THREAD: usize = 4;

/// What a claim found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Claim {
    /// A task, in a job that is not worth a second thread for now.
    Small,
    /// A task, in a job that is worth threads.
    Large,
    /// A task, in a job whose claims are its slow part and never wait for the outside world. One
    /// thread goes on claiming, with its cache warm, and the others work and commit.
    Ahead,
    /// No more tasks.
    End,
}

impl Claim {
    /// A task, in a job that is worth threads if `large`.
    pub(crate) fn task(large: bool) -> Self {
        if large { Self::Large } else { Self::Small }
    }
}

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
            Ok(item.as_ref().map_or(Claim::End, |_| Claim::task(items.size_hint().1 != Some(0))))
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
    pool::enter(options.threads, |context| {
        run_in(context, upkeep, &mut claim, stages, &mut commit)
    });
    match committed {
        Ok(Continue(())) => claimed,
        stopped => stopped,
    }
}

/// The claim or the commit.
type Serial<'a, T, R> = &'a mut (dyn FnMut(&mut T) -> R + Send);

fn run_in<T: Default + Send>(
    context: &Context,
    upkeep: &(dyn Fn() + Sync),
    claim: Serial<'_, T, Claim>,
    stages: &[Stage<'_, T>],
    commit: Serial<'_, T, ControlFlow<()>>,
) {
    let mut task = T::default();
    let first_claim = loop {
        in_parallel(upkeep);
        match in_series(|| claim(&mut task)) {
            Claim::End => return,
            found @ (Claim::Large | Claim::Ahead) if context.threads() > 1 => break found,
            _ => stages.iter().for_each(|stage| stage.run(&mut task)),
        }
        if in_series(|| commit(&mut task)).is_break() {
            return;
        }
    };
    let is_serial = stages.iter().map(|stage| matches!(stage, Stage::Serial(_)));
    let queue = Queue::new(is_serial.chain([true]), context.threads(), Box::new(task), first_claim);
    let shared = Shared {
        context,
        upkeep,
        claim: Mutex::new(claim),
        stages,
        commit: Mutex::new(commit),
        queue: Mutex::new(queue),
        owner_woken: Condvar::new(),
    };
    context.run_loop(&|role, request_help| shared.serve(role, request_help));
}

/// A loop that several threads work on.
struct Shared<'a, 's, T> {
    context: &'a Context,
    upkeep: &'a (dyn Fn() + Sync),
    claim: Mutex<Serial<'a, T, Claim>>,
    stages: &'a [Stage<'s, T>],
    commit: Mutex<Serial<'a, T, ControlFlow<()>>>,
    queue: Mutex<Queue<T>>,
    owner_woken: Condvar,
}

type Locked<'a, T> = MutexGuard<'a, Queue<T>>;

impl<T: Default> Shared<'_, '_, T> {
    /// One worker's visit.
    fn serve(&self, role: Role, request_help: &dyn Fn()) {
        if role == Role::Declined {
            return lock(&self.queue).remove_request();
        }
        let stop_on_panic = OnDrop(|| {
            let mut queue = lock(&self.queue);
            queue.stop();
            self.leave(queue);
        });
        let mut queue = lock(&self.queue);
        queue.arrive();
        loop {
            #[cfg(test)]
            queue.check();
            queue.limit_tasks(self.context.fair_threads());
            // The owner can work nowhere else, so a helper gives way to it, and is free for others.
            if queue.is_owner_waiting() && queue.has_work() {
                self.wake_owner(&mut queue);
                break;
            }
            queue = if let Some(ticket) = queue.take_ready() {
                let has_backlog = queue.has_backlog_beside(&ticket);
                unlock(queue, has_backlog, request_help);
                self.run_stage(ticket)
            } else if let Some(task) = queue.take_spare() {
                drop(queue);
                in_parallel(self.upkeep);
                self.claim(task, request_help)
            } else if role == Role::Owner && queue.start_waiting() {
                let woken = self.owner_woken.wait_while(queue, |queue| queue.is_owner_waiting());
                woken.unwrap_or_else(PoisonError::into_inner)
            } else {
                break;
            };
        }
        self.leave(queue);
        mem::forget(stop_on_panic);
    }

    fn leave(&self, mut queue: Locked<'_, T>) {
        if queue.leave() == 0 && queue.is_owner_waiting() {
            self.wake_owner(&mut queue);
        }
        #[cfg(test)]
        queue.check();
    }

    fn wake_owner(&self, queue: &mut Queue<T>) {
        queue.stop_waiting();
        self.owner_woken.notify_one();
    }

    fn run_stage(&self, mut ticket: Ticket<T>) -> Locked<'_, T> {
        let flow = match self.stages.get(ticket.stage) {
            Some(stage) => {
                stage.run(&mut ticket.task);
                Continue(())
            }
            None => in_series(|| lock(&self.commit)(&mut ticket.task)),
        };
        let mut queue = lock(&self.queue);
        if flow.is_break() {
            queue.stop();
        }
        queue.advance(ticket);
        queue
    }

    /// Claims `task` or, when reading ahead, a few tasks.
    fn claim(&self, mut task: Box<T>, request_help: &dyn Fn()) -> Locked<'_, T> {
        let mut claim = lock(&self.claim);
        loop {
            let is_claiming = lock(&self.queue).is_claiming();
            let found = if is_claiming { in_series(|| claim(&mut task)) } else { Claim::End };
            let mut queue = lock(&self.queue);
            queue.add(task, found);
            let Some(spare) = queue.take_spare_to_read_ahead() else { return queue };
            task = spare;
            let has_backlog = queue.has_read_enough();
            unlock(queue, has_backlog, request_help);
        }
    }
}

/// Unlocks `queue`, and requests a helper if it `has_backlog` and room for one.
fn unlock<T>(mut queue: Locked<'_, T>, has_backlog: bool, request_help: &dyn Fn()) {
    let is_requested = has_backlog && queue.add_request();
    drop(queue);
    if is_requested {
        request_help();
    }
}
