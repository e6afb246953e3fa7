//! The ordered loop: tasks are claimed in order, pass through stages, and are committed in order.
//!
//! A *parallel* stage takes any number of tasks at once. A *serial* stage takes one at a time, in
//! the order of their claims, and so do the claim and the commit. No thread belongs to a stage: a
//! worker takes whichever task is ready, claims a new one if none is, and otherwise leaves. A worker
//! that sees more work than it can do requests a helper from the [pool](super::pool).
//!
//! The oldest task is always ready or running, and the last worker leaves only when nothing is left.
//! So the loop ends whether or not a request is ever answered. No lock that another worker would wait
//! for is held in a claim or a stage.

mod list;
mod queue;
#[cfg(test)]
mod tests;
mod workers;

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Mutex;

pub use list::{map_ordered, map_with_tickets};
pub(crate) use queue::Claim;
pub use workers::Ticket;

use super::{Options, lock, pool};

/// A step between the claim and the commit. A task carries its own error, if any, to the commit.
pub(crate) enum Stage<'a, T> {
    Parallel(&'a (dyn Fn(&mut T, Ticket<'_>) + Sync)),
    Serial(&'a (dyn Fn(&mut T) + Sync)),
}

/// Fills tasks with `claim`, takes them through `stages`, and passes them to `commit` in the order
/// of their claims. It stays on the calling thread while the claims are [`Claim::Small`].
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

/// [`run`], with `upkeep` called after each commit, where no task has to wait for it.
pub(crate) fn run_with_upkeep<T: Default + Send, B: Send, E: Send>(
    options: &Options,
    upkeep: &(dyn Fn() + Sync),
    mut claim: impl FnMut(&mut T) -> Result<Claim, E> + Send,
    stages: &[Stage<'_, T>],
    mut commit: impl FnMut(&mut T) -> Result<ControlFlow<B>, E> + Send,
) -> Result<ControlFlow<B>, E> {
    let mut claimed = Ok(Continue(()));
    let mut committed = Ok(Continue(()));
    let claim = &mut |task: &mut T| {
        claim(task).unwrap_or_else(|error| {
            claimed = Err(error);
            Claim::End
        })
    };
    let commit = &mut |task: &mut T| {
        committed = commit(task);
        if matches!(committed, Ok(Continue(()))) { Continue(()) } else { Break(()) }
    };
    let steps = Steps { claim: Mutex::new(claim), stages, commit: Mutex::new(commit), upkeep };
    pool::enter(options.threads, |job| steps.run(job));
    match committed {
        Ok(Continue(())) => claimed,
        stopped => stopped,
    }
}

/// The claim or the commit. Only the worker whose turn it is takes the lock.
type SerialStep<'a, T, R> = Mutex<&'a mut (dyn FnMut(&mut T) -> R + Send)>;

struct Steps<'a, T> {
    claim: SerialStep<'a, T, Claim>,
    stages: &'a [Stage<'a, T>],
    commit: SerialStep<'a, T, ControlFlow<()>>,
    upkeep: &'a (dyn Fn() + Sync),
}

impl<T: Default + Send> Steps<'_, T> {
    /// Runs one task after another on this thread, until the loop is worth threads and gets some.
    fn run(&self, job: &pool::JobThreads) {
        let mut data = T::default();
        loop {
            let found = lock(&self.claim)(&mut data);
            match found {
                Claim::End => return,
                _ if found == Claim::Small || job.free_workers() == 0 => {}
                _ => match workers::run(self, job, data, found) {
                    Some(untouched) => data = untouched,
                    None => return,
                },
            }
            let run_stage = |stage| self.run_stage(stage, &mut data, Ticket::ALONE);
            if (0..=self.stages.len()).try_for_each(run_stage).is_break() {
                return;
            }
            (self.upkeep)();
        }
    }

    /// The stage after the last is the commit, and only that can break.
    fn run_stage(&self, stage: usize, data: &mut T, ticket: Ticket<'_>) -> ControlFlow<()> {
        match self.stages.get(stage) {
            Some(Stage::Parallel(step)) => step(data, ticket),
            Some(Stage::Serial(step)) => step(data),
            None => lock(&self.commit)(data)?,
        }
        Continue(())
    }
}
