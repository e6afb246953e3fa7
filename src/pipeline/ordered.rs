//! The one parallel loop: claim in order, work in parallel, commit in order.
//!
//! Every worker does all three. One that finishes out of turn parks its task and claims another,
//! and whoever delivers the oldest task commits all that are ready. So reading, work and writing
//! overlap without dedicated threads. Tasks are recycled, which bounds memory by the thread count.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, PoisonError};

use super::{Options, lock};

/// How many tasks a thread may have between claim and commit.
const TASKS_PER_THREAD: usize = 4;

/// What a claim found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// A task, in a job that is not yet known to be worth a thread.
    Small,
    /// A task, in a job that is worth threads.
    Large,
    /// No more tasks.
    End,
}

impl Claim {
    /// A task, in a job that is worth threads if `large`.
    pub fn task(large: bool) -> Self {
        if large { Self::Large } else { Self::Small }
    }
}

/// Fills tasks with `claim`, runs `work` on them in parallel, and passes them to `commit` in the
/// order of their claims. No thread starts before the first [`Claim::Large`].
///
/// # Errors
///
/// The first error in task order. Every task before it has been committed, and none after it.
pub fn run<T: Default + Send, E: Send>(
    options: &Options,
    mut claim: impl FnMut(&mut T) -> Result<Claim, E> + Send,
    work: impl Fn(&mut T) + Sync,
    mut commit: impl FnMut(&mut T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let mut task = T::default();
    let mut may_start_threads = true;
    let pool = loop {
        match claim(&mut task)? {
            Claim::End => return Ok(()),
            Claim::Large if may_start_threads => match helpers(options) {
                Some(pool) => break pool,
                None => may_start_threads = false,
            },
            Claim::Small | Claim::Large => {}
        }
        work(&mut task);
        commit(&mut task)?;
    };

    let threads = pool.current_num_threads() + 1;
    let shared = Shared {
        claimer: Mutex::new(Claimer { claim, next_ticket: Some(1) }),
        work,
        commit: Mutex::new(commit),
        queue: Mutex::new(Queue {
            spare: (1..threads * TASKS_PER_THREAD).map(|_| T::default()).collect(),
            parked: VecDeque::new(),
            first_ticket: 0,
            committing: false,
            sleepers: 0,
            closed: false,
            error: None,
        }),
        wake: Condvar::new(),
        worth_a_wake: threads * TASKS_PER_THREAD * 3 / 4,
    };
    pool.in_place_scope(|scope| {
        scope.spawn_broadcast(|_, _| shared.serve(None));
        shared.serve(Some(task));
    });
    lock(&shared.queue).error.take().map_or(Ok(()), Err)
}

/// Runs `work` on `items` in parallel, and passes each result to `commit`, in order, until that breaks.
pub fn map_ordered<I: Send, R: Send, B: Send>(
    options: &Options,
    items: impl IntoIterator<Item = I, IntoIter: Send>,
    work: impl Fn(I) -> R + Sync,
    mut commit: impl FnMut(R) -> ControlFlow<B> + Send,
) -> ControlFlow<B> {
    let mut items = items.into_iter();
    run(
        options,
        |(item, _): &mut (Option<I>, Option<R>)| {
            *item = items.next();
            Ok(if item.is_some() { Claim::Large } else { Claim::End })
        },
        |(item, result)| *result = item.take().map(&work),
        |(_, result)| {
            result.take().and_then(|result| commit(result).break_value()).map_or(Ok(()), Err)
        },
    )
    .map_or_else(ControlFlow::Break, ControlFlow::Continue)
}

/// The threads that join the caller. If the system refuses them, the job runs without.
///
/// Workers block on I/O and on each other, so they get a pool of their own, never the global one.
fn helpers(options: &Options) -> Option<rayon::ThreadPool> {
    let count = options.thread_count() - 1;
    (count > 0).then(|| rayon::ThreadPoolBuilder::new().num_threads(count).build().ok())?
}

struct Shared<T, E, C, W, K> {
    claimer: Mutex<Claimer<C>>,
    work: W,
    commit: Mutex<K>,
    queue: Mutex<Queue<T, E>>,
    /// Signals a spare task, or that the queue has closed.
    wake: Condvar,
    /// A wake is paid for by the committing worker, whom a slow output makes the bottleneck. So
    /// while it has more to commit, it lets this many spare tasks gather first.
    worth_a_wake: usize,
}

struct Claimer<C> {
    claim: C,
    /// `None` once the claims have ended or failed.
    next_ticket: Option<usize>,
}

struct Queue<T, E> {
    spare: Vec<T>,
    /// Finished tasks, by ticket from `first_ticket`, with gaps for those still at work.
    parked: VecDeque<Option<Result<T, E>>>,
    first_ticket: usize,
    /// Some worker is committing, or a commit has failed and none may follow.
    committing: bool,
    /// The workers that wait for a spare task, and have not been woken.
    sleepers: usize,
    /// Nothing more is to be claimed.
    closed: bool,
    error: Option<E>,
}

impl<T, E, C, W, K> Shared<T, E, C, W, K>
where
    C: FnMut(&mut T) -> Result<Claim, E>,
    W: Fn(&mut T),
    K: FnMut(&mut T) -> Result<(), E>,
{
    /// One worker's life. `first` is the task with ticket 0, which is already claimed.
    fn serve(&self, first: Option<T>) {
        // However this worker leaves, a panic included, the others must not wait for it.
        let _close = OnDrop(|| {
            lock(&self.queue).closed = true;
            self.wake.notify_all();
        });
        let mut next = first.map(|task| (0, Ok(task))).or_else(|| self.claim());
        while let Some((ticket, mut task)) = next {
            if let Ok(task) = &mut task {
                (self.work)(task);
            }
            self.deliver(ticket, task);
            next = self.claim();
        }
    }

    fn claim(&self) -> Option<(usize, Result<T, E>)> {
        let mut task = {
            let mut queue = lock(&self.queue);
            while queue.spare.is_empty() && !queue.closed {
                queue.sleepers += 1;
                queue = self.wake.wait(queue).unwrap_or_else(PoisonError::into_inner);
            }
            if queue.closed {
                return None;
            }
            queue.spare.pop()?
        };
        let mut claimer = lock(&self.claimer);
        let ticket = claimer.next_ticket.take()?;
        match (claimer.claim)(&mut task) {
            Ok(Claim::End) => None,
            Ok(Claim::Small | Claim::Large) => {
                claimer.next_ticket = Some(ticket.wrapping_add(1));
                Some((ticket, Ok(task)))
            }
            Err(error) => Some((ticket, Err(error))),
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
            drop(queue);
            let committed = task.and_then(|mut task| lock(&self.commit)(&mut task).map(|()| task));
            queue = lock(&self.queue);
            match committed {
                Ok(task) => queue.spare.push(task),
                Err(error) => {
                    queue.error = Some(error);
                    queue.closed = true;
                    return;
                }
            }
            let is_last = queue.parked.front().is_none_or(Option::is_none);
            if (is_last || queue.spare.len() >= self.worth_a_wake)
                && std::mem::take(&mut queue.sleepers) > 0
            {
                self.wake.notify_all();
            }
        }
        queue.committing = false;
    }
}

struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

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
                    _ => Ok(Claim::task(next > 3)),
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
        for threads in [1, 2, 3, 8] {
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
        let _ =
            run(&Options::new().threads(4), claim, |_| {}, |_| panic!("in the caller's writer"));
    }
}
