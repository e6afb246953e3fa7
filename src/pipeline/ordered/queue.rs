//! Where each task of a [loop](super) is, and who works on it. It runs nothing, and waits for nothing.

use std::collections::VecDeque;

use super::{Claim, TASKS_PER_THREAD};

/// The ready tasks at which the worker that reads ahead turns to other work.
const MOST_READ_AHEAD: usize = 2 * TASKS_PER_THREAD;

/// A claimed task.
pub(super) struct Ticket<T> {
    number: usize,
    /// The index of its next stage.
    pub(super) stage: usize,
    pub(super) task: Box<T>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Claiming(Claimer),
    Draining,
    Stopped,
}

/// Who may claim the next task.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Claimer {
    /// After a [`Claim::Small`]: a worker that is alone in the loop.
    Alone,
    Any,
    /// After a [`Claim::Ahead`]: the worker that made it, for as long as it goes on.
    Same,
}

/// The entrance of a serial stage.
struct Gate<T> {
    turn: usize,
    /// By their numbers from `turn` on, with gaps for those that have not come.
    parked: VecDeque<Option<Ticket<T>>>,
}

pub(super) struct Queue<T> {
    state: State,
    last_claim: Claim,
    next_number: usize,
    spare: Vec<Box<T>>,
    /// Tasks for serial stages come first, as others wait for those.
    ready: VecDeque<Ticket<T>>,
    /// For each stage, unless it is parallel.
    gates: Vec<Option<Gate<T>>>,
    /// The tasks that are not spare.
    tasks_in_use: usize,
    most_tasks: usize,
    threads: usize,
    /// The threads in the loop, but for an owner that waits.
    workers: usize,
    is_owner_waiting: bool,
    /// The requests for help that no thread has taken.
    requests: usize,
}

impl<T> Queue<T> {
    /// A queue with a `first` task, whose claim `found` it worth threads.
    pub(super) fn new(
        is_serial: impl Iterator<Item = bool>,
        threads: usize,
        first: Box<T>,
        found: Claim,
    ) -> Self {
        let gate = || Gate { turn: 0, parked: VecDeque::new() };
        let mut queue = Self {
            state: State::Claiming(Claimer::Any),
            last_claim: found,
            next_number: 0,
            spare: Vec::new(),
            ready: VecDeque::new(),
            gates: is_serial.map(|is_serial| is_serial.then(gate)).collect(),
            tasks_in_use: 1,
            most_tasks: threads * TASKS_PER_THREAD,
            threads,
            workers: 0,
            is_owner_waiting: false,
            // The thread that starts the loop arrives as any other does.
            requests: 1,
        };
        queue.add(first, found);
        queue.state = State::Claiming(Claimer::Any);
        queue
    }

    /// Keeps no more tasks than this many threads need.
    pub(super) fn limit_tasks(&mut self, threads: usize) {
        self.spare.truncate(tasks_for(threads).saturating_sub(self.tasks_in_use));
        // One reader seldom keeps many workers busy, and would only pile tasks up for the commit.
        let reads_ahead = self.last_claim == Claim::Ahead;
        let busy_threads = if reads_ahead { threads.min(self.workers + 1) } else { threads };
        self.most_tasks = tasks_for(busy_threads);
    }

    /// How many more tasks may be claimed before one is committed.
    fn room(&self) -> usize {
        self.most_tasks.saturating_sub(self.tasks_in_use)
    }

    pub(super) fn is_claiming(&self) -> bool {
        matches!(self.state, State::Claiming(_))
    }

    fn may_claim(&self) -> bool {
        let is_allowed = match self.state {
            State::Claiming(Claimer::Any) => true,
            State::Claiming(Claimer::Alone) => self.workers == 1,
            State::Claiming(Claimer::Same) | State::Draining | State::Stopped => false,
        };
        is_allowed && self.room() > 0
    }

    pub(super) fn has_work(&self) -> bool {
        self.may_claim() || (self.state != State::Stopped && !self.ready.is_empty())
    }

    pub(super) fn take_ready(&mut self) -> Option<Ticket<T>> {
        if self.state == State::Stopped { None } else { self.ready.pop_front() }
    }

    /// Takes back a task from its claim.
    pub(super) fn add(&mut self, task: Box<T>, found: Claim) {
        self.last_claim = found;
        if self.is_claiming() {
            self.state = match found {
                Claim::Small => State::Claiming(Claimer::Alone),
                Claim::Large => State::Claiming(Claimer::Any),
                Claim::Ahead => State::Claiming(Claimer::Same),
                Claim::End => State::Draining,
            };
        }
        if self.is_claiming() {
            let number = self.next_number;
            self.next_number = number.wrapping_add(1);
            self.enter(Ticket { number, stage: 0, task });
        } else {
            self.recycle(task);
        }
    }

    /// Takes back a task that has passed its stage.
    pub(super) fn advance(&mut self, mut ticket: Ticket<T>) {
        let next_in_turn = self.gates[ticket.stage].as_mut().and_then(Gate::pass);
        ticket.stage += 1;
        if ticket.stage == self.gates.len() {
            self.recycle(ticket.task);
        } else {
            self.enter(ticket);
        }
        if let Some(next) = next_in_turn {
            self.ready.push_front(next);
        }
    }

    /// Makes a task ready for its stage, or parks it there.
    fn enter(&mut self, ticket: Ticket<T>) {
        match &mut self.gates[ticket.stage] {
            None => self.ready.push_back(ticket),
            Some(gate) if gate.turn == ticket.number => self.ready.push_front(ticket),
            Some(gate) => gate.park(ticket),
        }
    }

    fn recycle(&mut self, task: Box<T>) {
        self.tasks_in_use -= 1;
        self.spare.push(task);
    }

    pub(super) fn stop(&mut self) {
        self.state = State::Stopped;
    }

    /// Whether another worker would have enough to do while this one runs `ticket`.
    pub(super) fn has_backlog_beside(&self, ticket: &Ticket<T>) -> bool {
        // A request costs the worker who makes it. In a serial stage that worker may be the
        // bottleneck, so it lets spare tasks gather first.
        let is_serial = self.gates[ticket.stage].is_some();
        let enough = if is_serial { self.most_tasks * 3 / 4 } else { 1 };
        match self.state {
            State::Claiming(Claimer::Any) => !self.ready.is_empty() || self.room() >= enough,
            State::Claiming(Claimer::Same) | State::Draining => !self.ready.is_empty(),
            State::Claiming(Claimer::Alone) | State::Stopped => false,
        }
    }

    /// Whether the worker that reads ahead has enough ready for another.
    pub(super) fn has_read_enough(&self) -> bool {
        self.ready.len() >= TASKS_PER_THREAD
    }

    /// Counts a request for help, if there is room for one. The workers can double at each step.
    pub(super) fn add_request(&mut self) -> bool {
        let threads = self.workers + self.requests + usize::from(self.is_owner_waiting);
        let has_room = threads < self.threads && self.requests < self.workers;
        self.requests += usize::from(has_room);
        has_room
    }

    pub(super) fn remove_request(&mut self) {
        self.requests -= 1;
    }

    /// Counts a worker that has taken a request.
    pub(super) fn arrive(&mut self) {
        self.remove_request();
        self.workers += 1;
    }

    /// Returns how many workers are left.
    pub(super) fn leave(&mut self) -> usize {
        self.workers -= 1;
        self.workers
    }

    pub(super) fn is_owner_waiting(&self) -> bool {
        self.is_owner_waiting
    }

    /// Has the owner wait, unless it is the last worker.
    pub(super) fn start_waiting(&mut self) -> bool {
        self.is_owner_waiting = self.workers > 1;
        self.workers -= usize::from(self.is_owner_waiting);
        self.is_owner_waiting
    }

    pub(super) fn stop_waiting(&mut self) {
        self.is_owner_waiting = false;
        self.workers += 1;
    }
}

impl<T: Default> Queue<T> {
    /// A task to claim, if this worker may.
    pub(super) fn take_spare(&mut self) -> Option<Box<T>> {
        if !self.may_claim() {
            return None;
        }
        // A second worker would only wait for the first's slow claim, and is better free.
        if self.last_claim == Claim::Ahead {
            self.state = State::Claiming(Claimer::Same);
        }
        self.tasks_in_use += 1;
        Some(self.spare.pop().unwrap_or_default())
    }

    /// The next task for the worker that has just claimed one, if it is to go on claiming.
    pub(super) fn take_spare_to_read_ahead(&mut self) -> Option<Box<T>> {
        if self.state != State::Claiming(Claimer::Same) {
            return None;
        }
        self.state = State::Claiming(Claimer::Any);
        if self.ready.len() >= MOST_READ_AHEAD {
            return None;
        }
        self.take_spare()
    }
}

/// A loop that is down to one thread needs one task, and one for a helper that comes after all.
fn tasks_for(threads: usize) -> usize {
    if threads > 1 { threads * TASKS_PER_THREAD } else { 2 }
}

impl<T> Gate<T> {
    fn park(&mut self, ticket: Ticket<T>) {
        let index = ticket.number.wrapping_sub(self.turn);
        if self.parked.len() <= index {
            self.parked.resize_with(index + 1, || None);
        }
        self.parked[index] = Some(ticket);
    }

    /// Moves the turn on, and returns the task that has it now, if that is parked.
    fn pass(&mut self) -> Option<Ticket<T>> {
        self.turn = self.turn.wrapping_add(1);
        self.parked.pop_front();
        self.parked.front_mut()?.take()
    }
}

#[cfg(test)]
impl<T> Queue<T> {
    /// Panics unless the loop's invariants hold, as far as the queue can see them.
    pub(super) fn check(&self) {
        let mut waiting = self.ready.len();
        for ticket in &self.ready {
            assert!(self.gates[ticket.stage].as_ref().is_none_or(|it| it.turn == ticket.number));
        }
        let mut ahead = self.next_number;
        for gate in self.gates.iter().flatten() {
            assert!(gate.turn <= ahead, "a task has overtaken a stage");
            ahead = gate.turn;
            for (index, ticket) in gate.parked.iter().enumerate() {
                assert!(
                    ticket.as_ref().is_none_or(|it| index > 0 && it.number == gate.turn + index)
                );
            }
            waiting += gate.parked.iter().flatten().count();
        }
        if self.state != State::Stopped {
            let running = self.tasks_in_use - waiting;
            assert!(running <= self.workers, "a task has been lost");
            assert!(self.tasks_in_use == 0 || running + self.ready.len() > 0);
            assert!(self.workers > 0 || (self.tasks_in_use == 0 && !self.is_claiming()));
        }
        assert!(self.workers + self.requests + usize::from(self.is_owner_waiting) <= self.threads);
        assert!(self.tasks_in_use + self.spare.len() <= self.threads * TASKS_PER_THREAD);
    }
}
