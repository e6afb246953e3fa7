//! How fast the machine is running at this moment, whatever the build.
//!
//! A core that is shared or throttled can lose half its speed for seconds on end. Each loop loses a
//! different part, so no reference can be divided out. But a loop loses the same part each time, so
//! two samples can be compared if the gauge read the same beside both.

use std::hint::black_box;
use std::thread;
use std::time::Instant;

use super::stats::Sorted;

const BLOCK: usize = 1024;
/// Some 20 microseconds.
const REPEATS: usize = 1024;
/// A reading is the median of this many, so that an interrupt does not pass for a slow machine.
const TRIES: usize = 5;

#[repr(align(4096))]
struct Page([u8; 2 * BLOCK]);

static PAGES: [Page; TRIES] = [const { Page([0; 2 * BLOCK]) }; TRIES];

/// The mean reading of `threads` threads at once, in GB/s.
pub fn read(threads: usize) -> f64 {
    thread::scope(|scope| {
        let start = |_| thread::Builder::new().spawn_scoped(scope, on_this_thread).ok();
        let others: Vec<_> = (1..threads).filter_map(start).collect();
        let mut readings = vec![on_this_thread()];
        readings.extend(others.into_iter().filter_map(|other| other.join().ok()));
        readings.iter().sum::<f64>() / readings.len() as f64
    })
}

fn on_this_thread() -> f64 {
    let mut readings = [0.0; TRIES];
    try_each(&PAGES, &mut readings);
    Sorted::from_iter(readings).median()
}

/// Each try has its own page of data and, by recursing, its own page of stack. In a few processes,
/// two given addresses collide in the cache, which would spoil every reading for the whole run.
#[inline(never)]
fn try_each(pages: &[Page], readings: &mut [f64]) {
    let ([page, pages @ ..], [reading, readings @ ..]) = (pages, readings) else { return };
    let padding = [0_u8; size_of::<Page>() + 512];
    black_box(&padding);
    *reading = once(page);
    try_each(pages, readings);
    black_box(&padding);
}

/// Times the C library's `memcmp` in the first-level cache. No change to vici, and no compiler flag,
/// changes that code.
fn once(page: &Page) -> f64 {
    let (left, right) = page.0.split_at(BLOCK);
    let started = Instant::now();
    for _ in 0..REPEATS {
        black_box(black_box(left) == right);
    }
    (BLOCK * REPEATS) as f64 / started.elapsed().as_nanos().max(1) as f64
}
