//! Says what each worker of a [loop](super) does next. It runs nothing, and never blocks.

use std::collections::VecDeque;

/// How many tasks a thread may have between claim and commit.
pub(super) const TASKS_PER_THREAD: usize = 4;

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

pub(super) struct Task<T> {
    pub(super) number: u64,
    /// The index of its next stage.
    pub(super) stage: usize,
    pub(super) data: Box<T>,
}

pub(super) enum Step<T> {
    /// Claim the next task, into the memory of an earlier one if there is any.
    Claim(Option<Box<T>>),
    Run(Task<T>),
}

pub(super) struct Queue<T> {
    pub(super) last_claim: Claim,
    pub(super) is_claiming: bool,
    /// A commit has failed or broken, or a worker has panicked. No step starts any more.
    pub(super) is_stopped: bool,
    next_number: u64,
    /// For each serial stage, the number of the task that passes it next. The last is the commit.
    turns: Vec<Option<u64>>,
    /// Tasks for serial stages come first, as others wait for those.
    ready: VecDeque<Task<T>>,
    /// The tasks that wait for their turn: a ring, indexed by their numbers.
    parked: Vec<Option<Task<T>>>,
    spare: Vec<Box<T>>,
    max_tasks: usize,
}

impl<T> Queue<T> {
    /// A queue whose first task is being claimed.
    pub(super) fn new(turns: Vec<Option<u64>>, threads: usize) -> Self {
        let max_tasks = threads * TASKS_PER_THREAD;
        Self {
            last_claim: Claim::Small,
            is_claiming: true,
            is_stopped: false,
            next_number: 0,
            turns,
            ready: VecDeque::new(),
            parked: (0..max_tasks).map(|_| None).collect(),
            spare: Vec::new(),
            max_tasks,
        }
    }

    /// The number of tasks that have been committed.
    fn committed(&self) -> u64 {
        self.turns[self.turns.len() - 1].unwrap_or(0)
    }

    /// Whether the task with this number has no earlier one to wait for.
    pub(super) fn is_due(&self, number: u64) -> bool {
        self.is_stopped || self.committed() == number
    }

    /// How many more tasks may be claimed before one is committed.
    fn room(&self) -> usize {
        self.max_tasks.saturating_sub((self.next_number - self.committed()) as usize)
    }

    /// Keeps no more tasks than this many threads need, of which `workers` are in the loop.
    pub(super) fn limit_tasks(&mut self, mut threads: usize, workers: usize) {
        // A loop that is down to one thread needs one task, and one for a helper that comes anyway.
        let tasks_for = |threads| if threads > 1 { threads * TASKS_PER_THREAD } else { 2 };
        self.max_tasks = tasks_for(threads);
        self.spare.truncate(self.room());
        // One reader seldom keeps many workers busy, and would only pile tasks up for the commit.
        if self.last_claim == Claim::Ahead {
            threads = threads.min(workers + 1);
        }
        self.max_tasks = tasks_for(threads);
    }

    fn may_claim(&self) -> bool {
        !self.is_claiming && self.last_claim != Claim::End && self.room() > 0
    }

    pub(super) fn has_work(&self) -> bool {
        !self.is_stopped && (self.may_claim() || !self.ready.is_empty())
    }

    /// A worker takes a task that is ready before it claims one, unless it `has_claimed` and reads ahead.
    pub(super) fn next_step(&mut self, has_claimed: bool) -> Option<Step<T>> {
        if self.is_stopped {
            return None;
        }
        let reads_ahead = has_claimed && self.last_claim == Claim::Ahead;
        let enough_ready = if reads_ahead { 2 * TASKS_PER_THREAD } else { 1 };
        if self.may_claim() && self.ready.len() < enough_ready {
            self.is_claiming = true;
            return Some(Step::Claim(self.spare.pop()));
        }
        self.ready.pop_front().map(Step::Run)
    }

    /// Whether another worker would have enough to do while this one does `step`.
    pub(super) fn has_backlog_beside(&self, step: &Step<T>) -> bool {
        let Step::Run(task) = step else { return self.ready.len() >= TASKS_PER_THREAD };
        // A request costs the worker that makes it. In a serial stage that worker may be the
        // bottleneck, so it lets room gather first.
        let enough = if self.turns[task.stage].is_some() { self.max_tasks * 3 / 4 } else { 1 };
        let has_room = self.may_claim() && self.room() >= enough;
        self.last_claim != Claim::Small && (has_room || !self.ready.is_empty())
    }

    /// Takes a task back from its claim.
    pub(super) fn add(&mut self, data: Box<T>, found: Claim) {
        self.is_claiming = false;
        self.last_claim = found;
        if found != Claim::End {
            self.schedule(Task { number: self.next_number, stage: 0, data });
            self.next_number += 1;
        }
    }

    /// Takes back a task that has passed its stage.
    pub(super) fn advance(&mut self, task: Task<T>) {
        let Task { number, stage, data } = task;
        if stage + 1 == self.turns.len() {
            self.spare.push(data);
        } else {
            self.schedule(Task { number, stage: stage + 1, data });
        }
        if let Some(turn) = &mut self.turns[stage] {
            *turn += 1;
            if let Some(next) = self.parking_slot(number + 1).take_if(|next| next.stage == stage) {
                self.ready.push_front(next);
            }
        }
    }

    /// Makes a task ready for its stage, or parks it there.
    fn schedule(&mut self, task: Task<T>) {
        let number = task.number;
        match self.turns[task.stage] {
            None => self.ready.push_back(task),
            Some(turn) if turn == number => self.ready.push_front(task),
            Some(_) => *self.parking_slot(number) = Some(task),
        }
    }

    fn parking_slot(&mut self, number: u64) -> &mut Option<Task<T>> {
        let index = number % self.parked.len() as u64;
        &mut self.parked[index as usize]
    }

    /// The first task, if no worker has begun it.
    pub(super) fn into_untouched(mut self) -> Option<T> {
        let first = self.ready.pop_front().filter(|task| task.number == 0 && task.stage == 0);
        first.map(|task| *task.data)
    }
}
