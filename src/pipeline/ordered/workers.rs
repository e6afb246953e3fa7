//! The workers of a [loop](super) that runs on the pool: when they come, wait and leave.

use std::hint::black_box;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::{fmt, mem, thread};

use super::queue::{Claim, Queue, Step};
use super::{Stage, Steps};
use crate::pipeline::lock;
use crate::pipeline::pool::{JobThreads, OnDrop, Role};

/// An item's place in the order of [`map_with_tickets`](super::map_with_tickets). Its *turn* comes
/// when all earlier items have been committed, and lasts until its own commit has returned.
#[derive(Clone, Copy)]
pub struct Ticket<'a> {
    /// `None` in a loop on one thread, where each item has its turn from the start.
    turns: Option<&'a dyn Turns>,
    number: u64,
}

impl Ticket<'_> {
    pub(super) const ALONE: Self = Self { turns: None, number: 0 };

    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_due(self) -> bool {
        self.turns.is_none_or(|turns| turns.is_due(self.number))
    }

    /// Waits for the item's turn. Returns false if it will never come, because the loop has stopped.
    #[must_use]
    pub fn wait(self) -> bool {
        self.turns.is_none_or(|turns| turns.wait(self.number))
    }
}

impl fmt::Debug for Ticket<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Ticket").field(&self.number).finish()
    }
}

/// A loop, as a [`Ticket`] sees it.
trait Turns: Sync {
    fn is_due(&self, number: u64) -> bool;
    fn wait(&self, number: u64) -> bool;
}

/// Runs the rest of a loop, from a task that has been claimed. If the pool has no room, that comes back.
pub(super) fn run<T: Default + Send>(
    steps: &Steps<'_, T>,
    job: &JobThreads,
    first: T,
    found: Claim,
) -> Option<T> {
    let turns = steps.stages.iter().map(|stage| matches!(stage, Stage::Serial(_)).then_some(0));
    let mut queue = Queue::new(turns.chain([Some(0)]).collect(), job.limit());
    queue.add(Box::new(first), found);
    // The first worker takes a request as any other does.
    let state = State { queue, workers: 0, requests: 1, sleepers: 0, is_owner_waiting: false };
    let shared = Loop { steps, job, state: Mutex::new(state), changed: Condvar::new() };
    job.run_loop(&|role, request_help| shared.serve(role, request_help));
    shared.state.into_inner().ok()?.queue.into_untouched()
}

struct Loop<'a, 's, T> {
    steps: &'a Steps<'s, T>,
    job: &'a JobThreads,
    state: Mutex<State<T>>,
    changed: Condvar,
}

struct State<T> {
    queue: Queue<T>,
    /// The threads in the loop, and the requests for help that no thread has taken.
    workers: usize,
    requests: usize,
    /// The workers that wait on a [`Ticket`].
    sleepers: usize,
    is_owner_waiting: bool,
}

impl<T: Default + Send> Loop<'_, '_, T> {
    /// Answers a request for help: works until nothing is left that this thread could do.
    fn serve(&self, role: Role, request_help: &dyn Fn()) {
        let stop_on_panic = OnDrop(|| {
            let mut state = lock(&self.state);
            state.queue.is_stopped = true;
            state.is_owner_waiting = false;
            self.changed.notify_all();
        });
        let mut state = lock(&self.state);
        state.requests -= 1;
        if role != Role::Declined {
            state.workers += 1;
            state = self.work(state, role, request_help);
            state.workers -= 1;
            if state.is_owner_waiting && (state.workers == 1 || state.queue.has_work()) {
                state.is_owner_waiting = false;
                self.changed.notify_all();
            }
        }
        mem::forget(stop_on_panic);
    }

    fn work<'s>(
        &'s self,
        mut state: MutexGuard<'s, State<T>>,
        role: Role,
        request_help: &dyn Fn(),
    ) -> MutexGuard<'s, State<T>> {
        let mut has_claimed = false;
        let mut has_yielded = false;
        // An owner can work nowhere else, so a helper gives way to one that waits.
        while !state.is_owner_waiting {
            let workers = state.workers;
            state.queue.limit_tasks(self.job.share(), workers);
            if let Some(step) = state.queue.next_step(has_claimed) {
                has_claimed = matches!(step, Step::Claim(_));
                has_yielded = false;
                // The workers can double at each step.
                let wants_help = state.queue.has_backlog_beside(&step)
                    && state.workers + state.requests < self.job.limit()
                    && state.requests < state.workers;
                state.requests += usize::from(wants_help);
                drop(state);
                if wants_help {
                    request_help();
                }
                state = self.take(step);
            } else if state.queue.is_claiming && !mem::replace(&mut has_yielded, true) {
                // Most claims are over at once, and leaving costs more than a second look.
                drop(state);
                thread::yield_now();
                state = lock(&self.state);
            } else if role == Role::Owner && state.workers > 1 && !state.queue.is_stopped {
                state.is_owner_waiting = true;
                state = self.wait_while(state, |state| state.is_owner_waiting);
                // It takes over from the helper that gave way, which may have been reading ahead.
                has_claimed = true;
            } else {
                break;
            }
        }
        state
    }

    fn take(&self, step: Step<T>) -> MutexGuard<'_, State<T>> {
        let mut task = match step {
            Step::Run(task) => task,
            Step::Claim(spare) => {
                let mut data = spare.unwrap_or_default();
                let found = in_series(|| lock(&self.steps.claim)(&mut data));
                let mut state = lock(&self.state);
                state.queue.add(data, found);
                return state;
            }
        };
        let ticket = Ticket { turns: Some(self), number: task.number };
        let mut run = || self.steps.run_stage(task.stage, &mut task.data, ticket);
        let flow = match self.steps.stages.get(task.stage) {
            Some(Stage::Parallel(_)) => run(),
            _ => in_series(run),
        };
        let is_commit = task.stage == self.steps.stages.len();
        let mut state = lock(&self.state);
        state.queue.is_stopped |= flow.is_break();
        state.queue.advance(task);
        if !is_commit {
            return state;
        }
        if state.sleepers > 0 {
            self.changed.notify_all();
        }
        drop(state);
        (self.steps.upkeep)();
        lock(&self.state)
    }

    fn wait_while<'s>(
        &self,
        state: MutexGuard<'s, State<T>>,
        condition: impl Fn(&State<T>) -> bool,
    ) -> MutexGuard<'s, State<T>> {
        let woken = self.changed.wait_while(state, |state| condition(state));
        woken.unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: Default + Send> Turns for Loop<'_, '_, T> {
    fn is_due(&self, number: u64) -> bool {
        lock(&self.state).queue.is_due(number)
    }

    fn wait(&self, number: u64) -> bool {
        let mut state = lock(&self.state);
        state.sleepers += 1;
        state = self.wait_while(state, |state| !state.queue.is_due(number));
        state.sleepers -= 1;
        !state.queue.is_stopped
    }
}

/// Marks the serial part of a job in a profile. A job's serial share is that of the `perf`
/// samples, with frame pointers on, in the main thread, under this function or in ordered writes.
#[inline(never)]
fn in_series<R>(step: impl FnOnce() -> R) -> R {
    // Using the result keeps the frame.
    black_box(step())
}
