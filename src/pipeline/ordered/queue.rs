//! Schedules the tasks and workers of a [loop](super). It runs nothing, and never blocks.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard};

/// How many tasks a thread may have between claim and commit.
pub(super) const TASKS_PER_THREAD: usize = 4;
/// With this many tasks ready, the worker that reads ahead turns to other work.
const MAX_READ_AHEAD: usize = 2 * TASKS_PER_THREAD;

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
    /// A task, in a job that is worth threads if `is_large`.
    pub(crate) fn task(is_large: bool) -> Self {
        if is_large { Self::Large } else { Self::Small }
    }
}

/// A task with its type erased, so that the code for threads is compiled once.
pub(super) trait Task: Send {
    /// Claims the task, and [adds](Queue::add) it to `queue` before the next claim can start.
    fn claim<'q, 'a>(self: Box<Self>, queue: &'q Mutex<Queue<'a>>) -> MutexGuard<'q, Queue<'a>>
    where
        Self: 'a;

    /// Runs the stage with this index. Only the last, which is the commit, can break.
    fn run_stage(&mut self, stage: usize) -> ControlFlow<()>;
}

type NewTask<'a> = &'a (dyn Fn() -> Box<dyn Task + 'a> + Sync);

/// A claimed task.
pub(super) struct Ticket<'a> {
    number: u64,
    /// The index of its next stage.
    pub(super) stage: usize,
    pub(super) task: Box<dyn Task + 'a>,
}

/// Who may claim the next task.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// After a [`Claim::Small`]: a worker that is alone in the loop.
    Solo,
    /// After a [`Claim::Large`]: any worker.
    Open,
    /// After a [`Claim::Ahead`]: any worker, which then becomes the reader.
    ReaderWanted,
    /// Only the reader. A second worker would just wait for its slow claim, and is better left free.
    ReadingAhead,
    /// Nobody, as a claim has failed or found the end. The tasks before that go on.
    Draining,
    /// Nobody, as a commit has failed or broken, or a worker has panicked. No stage starts either.
    Stopped,
}

pub(super) struct Queue<'a> {
    pub(super) phase: Phase,
    new_task: NewTask<'a>,
    next_number: u64,
    /// For each serial stage, the number of the task that passes it next.
    turns: Vec<Option<u64>>,
    spare: Vec<Box<dyn Task + 'a>>,
    /// Tasks for serial stages come first, as others wait for those.
    ready: VecDeque<Ticket<'a>>,
    /// A ring, indexed by the task's number. It has a slot for each task that the loop can have.
    parked: Vec<Option<Ticket<'a>>>,
    /// The tasks that are not spare.
    tasks_in_use: usize,
    max_tasks: usize,
    max_workers: usize,
    /// The threads in the loop, including an owner that waits.
    pub(super) workers: usize,
    pub(super) is_owner_waiting: bool,
    /// The requests for help that no thread has taken.
    pub(super) requests: usize,
}

impl<'a> Queue<'a> {
    /// A queue for a loop whose first task has been claimed, and is to be [added](Self::add) next.
    pub(super) fn new(turns: Vec<Option<u64>>, threads: usize, new_task: NewTask<'a>) -> Self {
        let max_tasks = threads * TASKS_PER_THREAD;
        Self {
            phase: Phase::Open,
            new_task,
            next_number: 0,
            turns,
            spare: Vec::new(),
            ready: VecDeque::new(),
            parked: (0..max_tasks).map(|_| None).collect(),
            tasks_in_use: 1,
            max_tasks,
            max_workers: threads,
            workers: 0,
            is_owner_waiting: false,
            // The thread that starts the loop takes a request as any other does.
            requests: 1,
        }
    }

    pub(super) fn active_workers(&self) -> usize {
        self.workers - usize::from(self.is_owner_waiting)
    }

    /// Keeps no more tasks than this many threads need.
    pub(super) fn limit_tasks(&mut self, mut threads: usize) {
        // A loop that is down to one thread needs one task, and one for a helper that comes anyway.
        let tasks_for = |threads| if threads > 1 { threads * TASKS_PER_THREAD } else { 2 };
        self.spare.truncate(tasks_for(threads).saturating_sub(self.tasks_in_use));
        // One reader seldom keeps many workers busy, and would only pile tasks up for the commit.
        if matches!(self.phase, Phase::ReaderWanted | Phase::ReadingAhead) {
            threads = threads.min(self.active_workers() + 1);
        }
        self.max_tasks = tasks_for(threads);
    }

    pub(super) fn is_claiming(&self) -> bool {
        !matches!(self.phase, Phase::Draining | Phase::Stopped)
    }

    fn may_claim(&self) -> bool {
        let is_allowed = match self.phase {
            Phase::Open | Phase::ReaderWanted => true,
            Phase::Solo => self.active_workers() == 1,
            Phase::ReadingAhead | Phase::Draining | Phase::Stopped => false,
        };
        is_allowed && self.tasks_in_use < self.max_tasks
    }

    pub(super) fn has_work(&self) -> bool {
        self.may_claim() || (self.phase != Phase::Stopped && !self.ready.is_empty())
    }

    pub(super) fn take_ready(&mut self) -> Option<Ticket<'a>> {
        if self.phase == Phase::Stopped { None } else { self.ready.pop_front() }
    }

    /// A task to claim, if this worker may.
    pub(super) fn take_spare(&mut self) -> Option<Box<dyn Task + 'a>> {
        if !self.may_claim() {
            return None;
        }
        if self.phase == Phase::ReaderWanted {
            self.phase = Phase::ReadingAhead;
        }
        self.tasks_in_use += 1;
        Some(self.spare.pop().unwrap_or_else(self.new_task))
    }

    /// The next task for the worker that has just claimed one, if it is to go on claiming.
    pub(super) fn take_spare_to_read_ahead(&mut self) -> Option<Box<dyn Task + 'a>> {
        let goes_on = self.phase == Phase::ReaderWanted && self.ready.len() < MAX_READ_AHEAD;
        if goes_on { self.take_spare() } else { None }
    }

    /// Takes back a task from its claim.
    pub(super) fn add(&mut self, task: Box<dyn Task + 'a>, found: Claim) {
        if self.is_claiming() {
            self.phase = match found {
                Claim::Small => Phase::Solo,
                Claim::Large => Phase::Open,
                Claim::Ahead => Phase::ReaderWanted,
                Claim::End => Phase::Draining,
            };
        }
        if self.is_claiming() {
            self.schedule(Ticket { number: self.next_number, stage: 0, task });
            self.next_number += 1;
        } else {
            self.recycle(task);
        }
    }

    /// Takes back a task that has passed its stage.
    pub(super) fn advance(&mut self, ticket: Ticket<'a>) {
        let Ticket { number, stage, task } = ticket;
        if stage + 1 == self.turns.len() {
            self.recycle(task);
        } else {
            self.schedule(Ticket { number, stage: stage + 1, task });
        }
        if let Some(turn) = &mut self.turns[stage] {
            *turn += 1;
            if let Some(next) = self.parking_slot(number + 1).take_if(|next| next.stage == stage) {
                self.ready.push_front(next);
            }
        }
    }

    /// Makes a task ready for its stage, or parks it there.
    fn schedule(&mut self, ticket: Ticket<'a>) {
        let number = ticket.number;
        match self.turns[ticket.stage] {
            None => self.ready.push_back(ticket),
            Some(turn) if turn == number => self.ready.push_front(ticket),
            Some(_) => *self.parking_slot(number) = Some(ticket),
        }
    }

    fn parking_slot(&mut self, number: u64) -> &mut Option<Ticket<'a>> {
        let index = number % self.parked.len() as u64;
        &mut self.parked[index as usize]
    }

    fn recycle(&mut self, task: Box<dyn Task + 'a>) {
        self.tasks_in_use -= 1;
        self.spare.push(task);
    }

    /// Whether another worker would have enough to do while this one runs `stage`.
    pub(super) fn has_backlog_beside(&self, stage: usize) -> bool {
        // A request costs the worker that makes it. In a serial stage that worker may be the
        // bottleneck, so it lets spare tasks gather first.
        let enough = if self.turns[stage].is_some() { self.max_tasks * 3 / 4 } else { 1 };
        let has_room = self.tasks_in_use + enough <= self.max_tasks;
        match self.phase {
            Phase::Open | Phase::ReaderWanted => !self.ready.is_empty() || has_room,
            Phase::ReadingAhead | Phase::Draining => !self.ready.is_empty(),
            Phase::Solo | Phase::Stopped => false,
        }
    }

    /// Whether the worker that reads ahead has enough ready for another.
    pub(super) fn has_read_enough(&self) -> bool {
        self.ready.len() >= TASKS_PER_THREAD
    }

    /// Whether there is room for another request for help. The workers can double at each step.
    pub(super) fn may_request(&self) -> bool {
        self.workers + self.requests < self.max_workers && self.requests < self.active_workers()
    }

    /// Panics unless the loop's invariants hold, as far as the queue can see them.
    #[cfg(test)]
    pub(super) fn check(&self) {
        for ticket in &self.ready {
            assert!(self.turns[ticket.stage].is_none_or(|turn| turn == ticket.number));
        }
        let mut waiting = self.ready.len();
        for (index, slot) in self.parked.iter().enumerate() {
            let Some(ticket) = slot else { continue };
            assert!(self.turns[ticket.stage].is_some_and(|turn| turn < ticket.number));
            assert_eq!(ticket.number as usize % self.parked.len(), index);
            waiting += 1;
        }
        let turns = self.turns.iter().flatten().rev().chain([&self.next_number]);
        assert!(turns.is_sorted(), "a task has overtaken a stage");
        if self.phase != Phase::Stopped {
            let running = self.tasks_in_use - waiting;
            assert!(running <= self.active_workers(), "a task has been lost");
            assert!(self.tasks_in_use == 0 || running + self.ready.len() > 0);
            assert!(self.active_workers() > 0 || (self.tasks_in_use == 0 && !self.is_claiming()));
        }
        assert!(self.workers + self.requests <= self.max_workers);
        assert!(self.tasks_in_use + self.spare.len() <= self.max_workers * TASKS_PER_THREAD);
    }
}
