//! A fixed loop that shows how fast the machine is running at this moment, whatever the build.
//!
//! A shared or throttled core can lose half its speed for seconds on end. Each loop loses a
//! different fraction, so dividing by a reference does not cancel that. But one loop always loses
//! the same fraction, so two samples are comparable if the calibration speed was the same for both.

use std::hint::black_box;
use std::thread;
use std::time::Instant;

use super::stats::Sorted;

const BLOCK: usize = 1024;
/// About 20 microseconds.
const REPEATS: usize = 1024;
/// A thread's speed is the median of this many tries, so that an interrupt does not lower it.
const TRIES: usize = 5;

#[repr(align(4096))]
struct Page([u8; 2 * BLOCK]);

static PAGES: [Page; TRIES] = [const { Page([0; 2 * BLOCK]) }; TRIES];

/// The loop's mean speed on `threads` threads at once, in GB/s.
pub fn speed(threads: usize) -> f64 {
    thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, thread_speed).ok();
        let others: Vec<_> = (1..threads).filter_map(spawn).collect();
        let mut speeds = vec![thread_speed()];
        speeds.extend(others.into_iter().filter_map(|other| other.join().ok()));
        speeds.iter().sum::<f64>() / speeds.len() as f64
    })
}

fn thread_speed() -> f64 {
    let mut speeds = [0.0; TRIES];
    time_pages(&PAGES, &mut speeds);
    Sorted::from_iter(speeds).median()
}

/// Each try has its own page of data and, by recursing, its own page of stack. In a few processes,
/// two given addresses collide in the cache, which would spoil every try for the whole run.
#[inline(never)]
fn time_pages(pages: &[Page], speeds: &mut [f64]) {
    let [page, later_pages @ ..] = pages else { return };
    let padding = [0_u8; size_of::<Page>() + 512];
    black_box(&padding);
    speeds[0] = time_memcmp(page);
    time_pages(later_pages, &mut speeds[1..]);
    black_box(&padding);
}

/// Times the C library's `memcmp` in the L1 cache. Neither vici's code nor its flags affect it.
fn time_memcmp(page: &Page) -> f64 {
    let (left, right) = page.0.split_at(BLOCK);
    let started = Instant::now();
    for _ in 0..REPEATS {
        black_box(black_box(left) == right);
    }
    (BLOCK * REPEATS) as f64 / started.elapsed().as_nanos().max(1) as f64
}
