//! The threads of a job, which the jobs inside it share.
//!
//! The outermost job makes a crew: its caller, and helpers that start when there is work for them.
//! A job that one of those threads starts in turn joins the same crew. So however jobs nest, there
//! are never more threads than the outermost asked for.
//!
//! A thread that waits for its job to end helps only with the jobs *inside* that one, and with
//! [chores](Chore). Any other work might want a lock that the waiting thread's caller holds. That is
//! why this is no work-stealing pool.

use std::any::Any;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle, Thread};
use std::{iter, mem};

use super::lock;
use super::options::Threads;

thread_local! {
    /// The innermost job that this thread is working for.
    static CURRENT: RefCell<Option<Arc<Place>>> = const { RefCell::new(None) };
}

/// A job's place in its crew.
pub(super) struct Place {
    crew: Arc<Crew>,
    outer: Option<Arc<Place>>,
    threads: Threads,
}

struct Crew {
    size: Threads,
    board: Mutex<Board>,
    /// Lets a busy thread see without a lock that it has no chore to do.
    has_chores: AtomicBool,
}

#[derive(Default)]
struct Board {
    /// The jobs that are being shared, outer ones first.
    offers: Vec<Offer>,
    chores: VecDeque<Box<dyn FnOnce() + Send>>,
    /// The parked threads, each with the job that it waits for, unless it is a helper.
    idle: Vec<(Thread, Option<Arc<Place>>)>,
    helpers: Vec<JoinHandle<()>>,
    dismissed: bool,
}

struct Offer {
    place: Arc<Place>,
    serve: &'static (dyn Fn() + Sync),
    owner: Thread,
    /// The threads that are in `serve`.
    visitors: usize,
    wants_one_more: bool,
    panic: Option<Box<dyn Any + Send>>,
}

/// Runs a job on up to `threads` threads of this thread's crew, or of a new one.
pub(super) fn enter<T>(threads: Threads, job: impl FnOnce(&Arc<Place>) -> T) -> T {
    let outer = current();
    let crew = outer.as_ref().map_or_else(|| Crew::new(threads), |outer| Arc::clone(&outer.crew));
    let place = Arc::new(Place { threads, crew, outer });
    let _dismiss = place.outer.is_none().then(|| OnDrop(|| place.crew.dismiss()));
    place.within(|| job(&place))
}

/// The most threads that the job on this thread may use. Outside a job it is 1.
#[cfg(any(feature = "xz", feature = "zstd"))]
pub(super) fn job_threads() -> usize {
    current().map_or(1, |place| place.threads())
}

/// The size of this thread's crew.
pub(super) fn size() -> usize {
    current().map_or(1, |place| place.crew.size.get())
}

fn current() -> Option<Arc<Place>> {
    CURRENT.try_with(|current| current.borrow().clone()).ok().flatten()
}

impl Place {
    /// The most threads that the job may use.
    pub(super) fn threads(&self) -> usize {
        self.threads.get().min(self.crew.size.get())
    }

    /// Runs `serve` on this thread, and on one more for each [`call`](Self::call). It returns when
    /// no thread is left in `serve`, and passes on the first panic of any.
    #[expect(unsafe_code)]
    pub(super) fn share(self: &Arc<Self>, serve: &(dyn Fn() + Sync)) {
        // SAFETY: only the lifetime changes. Another thread gets `serve` only from the offer, and is
        // counted in `visitors` for as long as it has it. This function removes the offer under the
        // lock that showed no visitors, and cannot unwind before then.
        let serve =
            unsafe { mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(serve) };
        // `visit` and `do_chore` catch every panic, so only one in dropping a panic's value gets here.
        let abort_on_unwind = OnDrop(|| std::process::abort());
        let (place, owner) = (Arc::clone(self), thread::current());
        let mut board = lock(&self.crew.board);
        let index = board.offers.len();
        board.offers.push(Offer {
            place,
            serve,
            owner,
            visitors: 0,
            wants_one_more: false,
            panic: None,
        });
        board = self.crew.visit(board, index);
        board = self.crew.attend(board, Some(self));
        let offer = board.index_of(self).map(|index| board.offers.remove(index));
        drop(board);
        mem::forget(abort_on_unwind);
        if let Some(payload) = offer.and_then(|offer| offer.panic) {
            panic::resume_unwind(payload);
        }
    }

    /// Asks for one more thread in what is being [shared](Self::share). It comes when one is free.
    pub(super) fn call(self: &Arc<Self>) {
        let mut board = lock(&self.crew.board);
        let Some(index) = board.index_of(self) else { return };
        board.offers[index].wants_one_more = true;
        self.crew.rouse(board, |waits_for| self.is_within(waits_for));
    }

    /// Does the chores that are waiting.
    pub(super) fn do_chores(&self) {
        while self.crew.try_chore() {}
    }

    /// Whether this job is `other` or lies inside it. Every job lies inside `None`.
    fn is_within(self: &Arc<Self>, other: Option<&Arc<Self>>) -> bool {
        let mut outwards = iter::successors(Some(self), |place| place.outer.as_ref());
        other.is_none_or(|other| outwards.any(|place| Arc::ptr_eq(place, other)))
    }

    fn within<T>(self: &Arc<Self>, action: impl FnOnce() -> T) -> T {
        let swap = |place| CURRENT.try_with(|current| current.replace(place)).ok().flatten();
        let mut before = swap(Some(Arc::clone(self)));
        let _restore = OnDrop(|| drop(swap(before.take())));
        action()
    }
}

type Locked<'a> = MutexGuard<'a, Board>;

impl Crew {
    fn new(size: Threads) -> Arc<Self> {
        Arc::new(Self { size, board: Mutex::default(), has_chores: AtomicBool::new(false) })
    }

    /// Takes what work it may until the job that it `waits_for` is over, or else until dismissed.
    fn attend<'a>(&'a self, mut board: Locked<'a>, waits_for: Option<&Arc<Place>>) -> Locked<'a> {
        loop {
            let own = waits_for.and_then(|place| board.index_of(place));
            let is_open = |offer: &Offer| offer.wants_one_more && offer.place.is_within(waits_for);
            board = if own.is_some_and(|index| board.offers[index].visitors == 0) {
                return board;
            } else if !board.chores.is_empty() {
                self.do_chore(board);
                lock(&self.board)
            } else if let Some(index) = board.offers.iter().position(is_open) {
                self.visit(board, index)
            } else if board.dismissed {
                return board;
            } else {
                self.sleep(board, waits_for)
            };
        }
    }

    fn visit<'a>(&'a self, mut board: Locked<'a>, index: usize) -> Locked<'a> {
        let offer = &mut board.offers[index];
        (offer.visitors, offer.wants_one_more) = (offer.visitors + 1, false);
        let (place, serve) = (Arc::clone(&offer.place), offer.serve);
        drop(board);
        let panic = panic::catch_unwind(AssertUnwindSafe(|| place.within(serve))).err();
        let mut board = lock(&self.board);
        if let Some(index) = board.index_of(&place) {
            let offer = &mut board.offers[index];
            offer.panic = offer.panic.take().or(panic);
            offer.visitors -= 1;
            if offer.visitors == 0 && offer.owner.id() != thread::current().id() {
                offer.owner.unpark();
            }
        }
        board
    }

    fn sleep<'a>(&'a self, mut board: Locked<'a>, waits_for: Option<&Arc<Place>>) -> Locked<'a> {
        let me = thread::current();
        board.idle.push((me.clone(), waits_for.cloned()));
        drop(board);
        thread::park();
        let mut board = lock(&self.board);
        board.idle.retain(|(thread, _)| thread.id() != me.id());
        board
    }

    /// Wakes a thread that `may_come`, or starts one. If the system refuses, the work goes on without.
    fn rouse(
        self: &Arc<Self>,
        mut board: Locked<'_>,
        may_come: impl Fn(Option<&Arc<Place>>) -> bool,
    ) {
        if let Some(index) = board.idle.iter().rposition(|(_, place)| may_come(place.as_ref())) {
            let (thread, _) = board.idle.remove(index);
            drop(board);
            thread.unpark();
        } else if board.helpers.len() + 1 < self.size.get() {
            let crew = Arc::clone(self);
            let help = move || drop(crew.attend(lock(&crew.board), None));
            board.helpers.extend(thread::Builder::new().name("vici".into()).spawn(help));
        }
    }

    fn try_chore(&self) -> bool {
        self.has_chores.load(Relaxed) && self.do_chore(lock(&self.board))
    }

    /// Does the oldest chore, if there is one.
    fn do_chore(&self, mut board: Locked<'_>) -> bool {
        let chore = board.chores.pop_front();
        self.has_chores.store(!board.chores.is_empty(), Relaxed);
        drop(board);
        // Whoever joins a chore that panicked finds no result.
        chore.map(|chore| panic::catch_unwind(AssertUnwindSafe(chore))).is_some()
    }

    /// Finishes the chores, and then the helpers.
    fn dismiss(&self) {
        let mut board = lock(&self.board);
        board.dismissed = true;
        board.idle.drain(..).for_each(|(thread, _)| thread.unpark());
        let helpers = mem::take(&mut self.attend(board, None).helpers);
        helpers.into_iter().for_each(|helper| drop(helper.join()));
    }
}

impl Board {
    fn index_of(&self, place: &Arc<Place>) -> Option<usize> {
        self.offers.iter().position(|offer| Arc::ptr_eq(&offer.place, place))
    }
}

/// A computation that a commit hands to whichever thread of the crew is free first. It takes no lock
/// and waits for nothing, so any thread may do it at any time.
pub(super) struct Chore<T>(Arc<Mutex<Progress<T>>>);

struct Progress<T> {
    task: Option<Box<dyn FnOnce() -> T + Send>>,
    result: Option<T>,
}

impl<T> Progress<T> {
    fn complete(&mut self) {
        if let Some(task) = self.task.take() {
            self.result = Some(task());
        }
    }
}

impl<T: Send + 'static> Chore<T> {
    /// Without a crew, `task` is left for whoever joins it.
    pub(super) fn post(task: impl FnOnce() -> T + Send + 'static) -> Self {
        let progress = Arc::new(Mutex::new(Progress { task: Some(Box::new(task)), result: None }));
        if let Some(place) = current().filter(|place| place.crew.size.get() > 1) {
            let (progress, mut board) = (Arc::downgrade(&progress), lock(&place.crew.board));
            let complete = move || progress.upgrade().iter().for_each(|it| lock(it).complete());
            board.chores.push_back(Box::new(complete));
            place.crew.has_chores.store(true, Relaxed);
            place.crew.rouse(board, |_| true);
        }
        Self(progress)
    }

    /// The result, unless the task panicked. Until it is there, this thread does chores too.
    pub(super) fn join(self) -> Option<T> {
        let is_done = || self.0.try_lock().is_ok_and(|progress| progress.task.is_none());
        let place = current();
        while !is_done() && place.as_ref().is_some_and(|place| place.crew.try_chore()) {}
        let mut progress = lock(&self.0);
        progress.complete();
        progress.result.take()
    }
}

/// Calls a function however its scope is left.
pub(super) struct OnDrop<F: FnMut()>(pub(super) F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}
