//! Tests of the loop and its pool. Tests run side by side, so one that needs all of a pool's workers has
//! a size of its own.

use std::collections::HashSet;
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;
use std::{panic, thread};

use super::queue::TASKS_PER_THREAD;
use super::*;
use crate::workload::Random;

#[test]
#[should_panic = "in the caller's writer"]
fn a_panic_reaches_the_caller_and_hangs_no_worker() {
    let claim = |_: &mut ()| Ok::<_, ()>(Claim::Large);
    let commit = |_: &mut ()| panic!("in the caller's writer");
    let _ = run::<_, (), _>(&Options::new().threads(4), claim, &[], commit);
}

fn for_each(threads: usize, count: usize, work: impl Fn(usize) + Sync) {
    let options = Options::new().threads(threads);
    assert!(map_ordered(&options, 0..count, work, Continue::<()>).is_continue());
}

#[test]
fn loops_inside_a_loop_share_its_threads() {
    let seen = Mutex::new(HashSet::new());
    for_each(12, 60, |_| {
        for_each(30, 40, |_| {
            thread::yield_now();
            lock(&seen).insert(thread::current().id());
        });
    });
    assert!(lock(&seen).len() <= 12);
}

/// The barrier opens only if all of the threads are in the inner loop at once.
#[test]
fn a_loop_inside_a_loop_gets_the_threads_that_are_idle() {
    let all = Barrier::new(13);
    for_each(13, 20, |item| {
        if item == 7 {
            for_each(13, 13, |_| _ = all.wait());
        }
    });
}

#[test]
fn a_ticket_waits_for_the_commits_before_it_or_for_the_stop() {
    let committed = AtomicUsize::new(0);
    let work = |item: usize, ticket: Ticket<'_>| {
        delay(1, item as u64, 0);
        let has_turn = ticket.wait();
        assert!(ticket.is_due() && has_turn == (item <= 200));
        assert_eq!(committed.load(SeqCst), item.min(201));
        item
    };
    let commit = |item| {
        committed.fetch_add(1, SeqCst);
        if item == 200 { Break(()) } else { Continue(()) }
    };
    assert!(map_with_tickets(&Options::new().threads(14), 0..300, work, commit).is_break());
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

/// Takes a time that depends on the seed: mostly none, and now and then that of many tasks.
fn delay(seed: u64, task: u64, stage: u64) {
    match Random::new(seed, task * 8 + stage).range(0..=63) {
        0 => thread::sleep(Duration::from_micros(300)),
        turns @ 1..=8 => (0..turns).for_each(|_| thread::yield_now()),
        _ => {}
    }
}

/// Runs a loop whose threads, length, stages, claims and end follow from `seed`. Some tasks have a loop
/// inside, down to `depth` levels. The bad commit breaks if the seed is even, and otherwise fails.
fn seeded_run(seed: u64, depth: u32) {
    let mut random = Random::new(seed, 7);
    let threads = random.range(1..=9) as usize;
    let len = random.range(0..=120);
    let bad_claim = random.range(0..=3 * len);
    // The claim often fails while the task before it is still on its way to a bad commit.
    let is_close = seed.is_multiple_of(5);
    let bad_commit = if is_close { bad_claim.saturating_sub(1) } else { random.range(0..=3 * len) };
    let stop = |number| if seed.is_multiple_of(2) { Ok(Break(number)) } else { Err(number) };
    let in_flight = AtomicUsize::new(0);
    let steps = [1, 2, 3, 4].map(|stage| {
        let is_serial = random.range(0..=1) == 1;
        let turn = AtomicUsize::new(0);
        let in_flight = &in_flight;
        let step = move |(number, passed): &mut (u64, u64)| {
            assert!(in_flight.load(SeqCst) <= threads * TASKS_PER_THREAD);
            assert!(!is_serial || turn.load(SeqCst) as u64 == *number);
            delay(seed, *number, stage);
            if depth > 0 && (seed + *number * 4 + stage).is_multiple_of(61) {
                seeded_run(seed * 1000 + *number, depth - 1);
            }
            *passed = *passed * 10 + stage;
            turn.fetch_add(1, SeqCst);
        };
        (is_serial, step)
    });
    let with_ticket = steps.each_ref().map(|(_, step)| |task: &mut _, _: Ticket<'_>| step(task));
    let stages = [0, 1, 2, 3].map(|index| match &steps[index] {
        (true, step) => Stage::Serial(step),
        (false, _) => Stage::Parallel(&with_ticket[index]),
    });
    let mut claims = 0;
    let mut commits = 0;
    let mut found = if seed.is_multiple_of(3) { Claim::Small } else { Claim::Large };
    let claim = |task: &mut (u64, u64)| {
        assert!(claims <= len.min(bad_claim), "a claim after the end");
        *task = (claims, 0);
        claims += 1;
        delay(seed, task.0, 0);
        if random.range(0..=9) == 0 {
            found = [Claim::Large, Claim::Ahead, Claim::Small][random.range(0..=2) as usize];
        }
        match task.0 {
            number if number == len => return Ok(Claim::End),
            number if number == bad_claim => return Err(number),
            _ => in_flight.fetch_add(1, SeqCst),
        };
        Ok(found)
    };
    let commit = |task: &mut (u64, u64)| {
        assert_eq!(*task, (commits, 1234));
        delay(seed, task.0, 5);
        if task.0 == bad_commit {
            return stop(task.0);
        }
        commits += 1;
        in_flight.fetch_sub(1, SeqCst);
        Ok(Continue(()))
    };
    let ending = run(&Options::new().threads(threads), claim, &stages, commit);
    let end = len.min(bad_claim).min(bad_commit);
    let expected = match end {
        _ if end == len => Ok(Continue(())),
        _ if end == bad_claim => Err(end),
        _ => stop(end),
    };
    assert_eq!((ending, commits), (expected, end), "seed {seed}");
}

#[test]
fn stages_keep_their_order_up_to_the_first_error() {
    (0..400).for_each(|seed| seeded_run(seed, 0));
}

#[test]
fn loops_three_deep_do_too() {
    (0..25).for_each(|seed| seeded_run(seed, 2));
}

#[test]
fn a_panic_in_an_inner_loop_reaches_the_outermost_caller() {
    for bad in 0..20 {
        let panicked = panic::catch_unwind(|| {
            for_each(4, 3, |outer| {
                for_each(4, 20, |inner| {
                    thread::yield_now();
                    if (outer, inner) == (1, bad) {
                        panic::resume_unwind(Box::new(bad));
                    }
                });
            });
        });
        assert_eq!(panicked.unwrap_err().downcast_ref(), Some(&bad));
    }
}

#[test]
fn loops_side_by_side_share_out_the_tasks_that_one_would_have() {
    static TASKS: AtomicUsize = AtomicUsize::new(0);
    struct Counted;
    impl Default for Counted {
        fn default() -> Self {
            TASKS.fetch_add(1, SeqCst);
            Self
        }
    }
    impl Drop for Counted {
        fn drop(&mut self) {
            TASKS.fetch_sub(1, SeqCst);
        }
    }
    const THREADS: usize = 15;
    let all = Barrier::new(THREADS);
    // A loop that reads ahead fills its tasks without any help.
    let inner_loop = |_| {
        let mut claims = 0..50;
        let mut commits = 0;
        let claim =
            |_: &mut Counted| Ok::<_, ()>(claims.next().map_or(Claim::End, |_| Claim::Ahead));
        let commit = |_: &mut Counted| {
            commits += 1;
            if commits == 1 || commits == 30 {
                all.wait();
            }
            if commits < 30 {
                return Ok(Continue(()));
            }
            let tasks = TASKS.load(SeqCst);
            all.wait();
            Ok(Break(tasks))
        };
        let flow =
            run(&Options::new().threads(THREADS), claim, &[Stage::Parallel(&|_, _| {})], commit);
        assert!(
            matches!(flow, Ok(Break(tasks)) if tasks <= THREADS * TASKS_PER_THREAD),
            "{flow:?}"
        );
    };
    // No thread may help before each has a loop of its own.
    for_each(THREADS, THREADS, |item| {
        all.wait();
        inner_loop(item);
    });
}
