//! The one parallel loop: claim in order, work in parallel, commit in order.
//!
//! Every worker does all three. One that finishes out of turn parks its task and claims another,
//! and whoever delivers the oldest task commits all that are ready. So reading, work and writing
//! overlap without dedicated threads. Tasks are recycled, which bounds memory by the thread count.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use super::crew::{self, OnDrop, Place};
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

/// Runs `work` on `items` in parallel, and passes each result to `commit`, in order, until that breaks.
///
/// This is a job's loop for things that are not bytes, such as the files of a list. At most four
/// items a thread are between the iterator and `commit`. A job that `work` or `commit` starts shares
/// these threads, so there are never more than [`Options::threads`] in all.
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
    let Ok(flow) = run_until::<_, _, Infallible>(
        options,
        |(item, _): &mut (Option<I>, Option<R>)| {
            *item = items.next();
            Ok(item.as_ref().map_or(Claim::End, |_| Claim::task(items.size_hint().1 != Some(0))))
        },
        |(item, result)| *result = item.take().map(&work),
        |(_, result)| Ok(result.take().map_or(Continue(()), &mut commit)),
    );
    flow
}

/// [`run_until`], for a `commit` that never breaks.
pub(crate) fn run<T: Default + Send, E: Send>(
    options: &Options,
    claim: impl FnMut(&mut T) -> Result<Claim, E> + Send,
    work: impl Fn(&mut T) + Sync,
    mut commit: impl FnMut(&mut T) -> Result<(), E> + Send,
) -> Result<(), E> {
    run_until::<_, Infallible, _>(options, claim, work, |task| commit(task).map(Continue)).map(drop)
}

/// Fills tasks with `claim`, runs `work` on them in parallel, and passes them to `commit` in the
/// order of their claims. No thread starts while the claims are [`Claim::Small`].
///
/// It ends with the first error or break in task order. Every task before that has been committed,
/// and none after it.
pub(crate) fn run_until<T: Default + Send, B: Send, E: Send>(
    options: &Options,
    mut claim: impl FnMut(&mut T) -> Result<Claim, E> + Send,
    work: impl Fn(&mut T) + Sync,
    mut commit: impl FnMut(&mut T) -> Result<ControlFlow<B>, E> + Send,
) -> Result<ControlFlow<B>, E> {
    crew::enter(options.threads, |place| {
        let mut task = T::default();
        let pace = loop {
            match claim(&mut task)? {
                Claim::End => return Ok(Continue(())),
                pace @ (Claim::Large | Claim::Ahead) if place.threads() > 1 => break pace,
                _ => work(&mut task),
            }
            if let Break(value) = commit(&mut task)? {
                return Ok(Break(value));
            }
        };
        let shared = Shared {
            place,
            claimer: Mutex::new(Claimer { claim: &mut claim, next_ticket: Some(1) }),
            work: &work,
            commit: Mutex::new(&mut commit),
            queue: Mutex::new(Queue::new(task, pace, place.threads() * TASKS_PER_THREAD)),
        };
        place.share(&|| shared.serve());
        lock(&shared.queue).ending.take().unwrap_or(Ok(Continue(())))
    })
}

type Ending<B, E> = Result<ControlFlow<B>, E>;
type Commit<'a, T, B, E> = &'a mut (dyn FnMut(&mut T) -> Ending<B, E> + Send);
/// A task's number in the order of claims, and the task, unless its claim failed.
type Ticketed<T, E> = (usize, Result<T, E>);

struct Shared<'a, T, B, E> {
    place: &'a Arc<Place>,
    claimer: Mutex<Claimer<'a, T, E>>,
    work: &'a (dyn Fn(&mut T) + Sync),
    commit: Mutex<Commit<'a, T, B, E>>,
    queue: Mutex<Queue<T, B, E>>,
}

struct Claimer<'a, T, E> {
    claim: &'a mut (dyn FnMut(&mut T) -> Result<Claim, E> + Send),
    /// `None` once the claims have ended or failed.
    next_ticket: Option<usize>,
}

struct Queue<T, B, E> {
    spare: Vec<T>,
    /// Tasks that are claimed, and wait for a worker.
    claimed: VecDeque<Ticketed<T, E>>,
    /// Finished tasks, by ticket from `first_ticket`, with gaps for those still at work.
    parked: VecDeque<Option<Result<T, E>>>,
    first_ticket: usize,
    /// What the last claim found. It is `End` too once the loop has been stopped.
    pace: Claim,
    /// One worker is claiming for all.
    reading_ahead: bool,
    /// Some worker is committing, or a commit has stopped the loop and none may follow.
    committing: bool,
    /// The workers in the loop. The last of them leaves only when the pace is `End`.
    workers: usize,
    /// One more has been called for, and has not yet come.
    called: bool,
    ending: Option<Ending<B, E>>,
}

impl<T: Default, B, E> Queue<T, B, E> {
    fn new(first: T, pace: Claim, tasks: usize) -> Self {
        Self {
            spare: (1..tasks).map(|_| T::default()).collect(),
            claimed: VecDeque::from([(0, Ok(first))]),
            parked: VecDeque::new(),
            first_ticket: 0,
            pace,
            reading_ahead: false,
            committing: false,
            workers: 0,
            called: false,
            ending: None,
        }
    }

    fn take_spare(&mut self) -> Option<T> {
        let is_wanted = match self.pace {
            Claim::End => false,
            Claim::Small => self.workers == 1,
            Claim::Large | Claim::Ahead => !self.reading_ahead,
        };
        is_wanted.then(|| self.spare.pop())?
    }

    fn stop(&mut self) {
        (self.pace, self.committing) = (Claim::End, true);
        self.claimed.clear();
    }
}

impl<T: Default, B, E> Shared<'_, T, B, E> {
    /// One worker's visit. It leaves when there is nothing for it to take, and may be called again.
    fn serve(&self) {
        let _stop_on_panic = OnDrop(|| {
            if thread::panicking() {
                lock(&self.queue).stop();
            }
        });
        let mut queue = lock(&self.queue);
        (queue.workers, queue.called) = (queue.workers + 1, false);
        loop {
            if let Some((ticket, mut task)) = queue.claimed.pop_front() {
                let has_more =
                    !queue.claimed.is_empty() || !(queue.spare.is_empty() || queue.reading_ahead);
                self.unlock_and_call(queue, has_more);
                if let Ok(task) = &mut task {
                    (self.work)(task);
                }
                self.deliver(ticket, task);
                self.place.do_chores();
                queue = lock(&self.queue);
            } else if let Some(task) = queue.take_spare() {
                drop(queue);
                queue = self.claim(task);
            } else {
                queue.workers -= 1;
                return;
            }
        }
    }

    /// Claims `task` or, when reading ahead, a few tasks.
    fn claim(&self, mut task: T) -> MutexGuard<'_, Queue<T, B, E>> {
        let mut claimer = lock(&self.claimer);
        loop {
            let Some(ticket) = claimer.next_ticket.take() else { return lock(&self.queue) };
            let found = (claimer.claim)(&mut task);
            let mut queue = lock(&self.queue);
            if queue.pace == Claim::End {
                return queue;
            }
            (queue.pace, queue.reading_ahead) = (*found.as_ref().unwrap_or(&Claim::End), false);
            if !matches!(found, Ok(Claim::End)) {
                queue.claimed.push_back((ticket, found.map(|_| task)));
            }
            claimer.next_ticket = (queue.pace != Claim::End).then_some(ticket.wrapping_add(1));
            let goes_on = queue.pace == Claim::Ahead && queue.claimed.len() < 2 * TASKS_PER_THREAD;
            match goes_on.then(|| queue.take_spare()).flatten() {
                Some(spare) => (task, queue.reading_ahead) = (spare, true),
                None => return queue,
            }
            // A call costs the claimer, who is the bottleneck, so it lets some tasks gather first.
            let has_enough = queue.claimed.len() >= TASKS_PER_THREAD;
            self.unlock_and_call(queue, has_enough);
        }
    }

    fn deliver(&self, ticket: usize, task: Result<T, E>) {
        let mut queue = lock(&self.queue);
        let place = ticket.wrapping_sub(queue.first_ticket);
        if queue.parked.len() <= place {
            queue.parked.resize_with(place + 1, || None);
        }
        queue.parked[place] = Some(task);
        if std::mem::replace(&mut queue.committing, true) {
            return;
        }
        while let Some(task) = queue.parked.front_mut().and_then(Option::take) {
            queue.parked.pop_front();
            queue.first_ticket = queue.first_ticket.wrapping_add(1);
            // A slow output makes the committer the bottleneck, so it too lets tasks gather.
            let has_enough = queue.spare.len() >= self.place.threads() * TASKS_PER_THREAD * 3 / 4;
            let is_worth_a_call = has_enough && !queue.reading_ahead;
            self.unlock_and_call(queue, is_worth_a_call);
            let committed = task.and_then(|mut task| Ok((lock(&self.commit)(&mut task)?, task)));
            queue = lock(&self.queue);
            match committed {
                Ok((Continue(()), task)) => queue.spare.push(task),
                stopped => {
                    queue.ending = Some(stopped.map(|(flow, _)| flow));
                    return queue.stop();
                }
            }
        }
        queue.committing = false;
    }

    /// Calls for one more worker, if it `has_work` for one and there is room.
    fn unlock_and_call(&self, mut queue: MutexGuard<'_, Queue<T, B, E>>, has_work: bool) {
        let has_room = queue.workers < self.place.threads() && !queue.called;
        let calls = has_work && has_room && matches!(queue.pace, Claim::Large | Claim::Ahead);
        queue.called |= calls;
        drop(queue);
        if calls {
            self.place.call();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    /// Runs tasks 1 to 500, with a claim or a commit that fails at the given task.
    fn committed(threads: usize, bad_claim: u32, bad_commit: u32) -> (Vec<u32>, Result<(), u32>) {
        let (mut next, mut seen) = (0, Vec::new());
        let result = run(
            &Options::new().threads(threads),
            |task: &mut u32| {
                next += 1;
                *task = next;
                match next {
                    501.. => Ok(Claim::End),
                    _ if next == bad_claim => Err(next),
                    ..=3 => Ok(Claim::Small),
                    _ => Ok([Claim::Large, Claim::Ahead, Claim::Small][next as usize / 23 % 3]),
                }
            },
            |task| (0..*task % 5).for_each(|_| thread::yield_now()),
            |task| {
                if *task == bad_commit {
                    return Err(*task);
                }
                seen.push(*task);
                Ok(())
            },
        );
        (seen, result)
    }

    #[test]
    fn commits_in_order_up_to_the_first_error() {
        for threads in [1, 2, 3, 8].repeat(20) {
            assert_eq!(committed(threads, 0, 0), ((1..=500).collect(), Ok(())));
            assert_eq!(committed(threads, 100, 0), ((1..100).collect(), Err(100)));
            assert_eq!(committed(threads, 100, 99), ((1..99).collect(), Err(99)));
        }
    }

    #[test]
    fn small_tasks_stay_on_the_calling_thread() {
        let (caller, mut left) = (thread::current().id(), 0..100);
        let claim = |_: &mut ()| Ok::<_, ()>(left.next().map_or(Claim::End, |_| Claim::Small));
        let work = |_: &mut ()| assert_eq!(thread::current().id(), caller);
        run(&Options::new().threads(4), claim, work, |_| Ok(())).unwrap();
    }

    #[test]
    #[should_panic = "in the caller's writer"]
    fn a_panic_reaches_the_caller_and_hangs_no_worker() {
        let claim = |_: &mut ()| Ok::<_, ()>(Claim::Large);
        let commit = |_: &mut ()| panic!("in the caller's writer");
        let _ = run(&Options::new().threads(4), claim, |_| {}, commit);
    }

    fn for_each(threads: usize, count: usize, work: impl Fn(usize) + Sync) {
        let options = Options::new().threads(threads);
        assert!(map_ordered(&options, 0..count, work, ControlFlow::<()>::Continue).is_continue());
    }

    #[test]
    fn loops_inside_a_loop_share_its_threads() {
        let seen = Mutex::new(HashSet::new());
        for_each(3, 40, |_| {
            for_each(8, 40, |_| {
                thread::yield_now();
                lock(&seen).insert(thread::current().id());
            });
        });
        assert!(lock(&seen).len() <= 3);
    }

    /// The barrier opens only if all three threads are in the inner loop at once.
    #[test]
    fn a_loop_inside_a_loop_gets_the_threads_that_are_idle() {
        let all = std::sync::Barrier::new(3);
        for_each(3, 20, |item| {
            if item == 7 {
                for_each(3, 3, |_| _ = all.wait());
            }
        });
    }

    #[test]
    fn a_thread_that_waits_takes_no_work_from_outside_its_loop() {
        let total = Mutex::new(0);
        for_each(4, 300, |_| {
            let mut total = lock(&total);
            for_each(4, 20, |_| thread::yield_now());
            *total += 1;
        });
        assert_eq!(*lock(&total), 300);
    }
}
