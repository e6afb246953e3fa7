//! Tests of the comparison, on seeded runs of a simulated machine.

use vici::workload::Random;

use super::SavedRun;
use crate::bench::report::{FORMAT, Report, Row, Sample, Table, Trend};

/// Each row's speed, and the fraction of it that is left while a neighbour uses the core.
const ROWS: [(&str, f64, f64); 4] =
    [("table", 2.5, 0.5), ("sse2", 20.0, 0.45), ("avx2", 35.0, 0.7), ("1 reader", 70.0, 0.9)];
/// The same for the calibration loop.
const CALIBRATION: (f64, f64) = (60.0, 0.75);
const AS_BEFORE: [f64; 4] = [1.0; 4];
/// The widest kernel takes a quarter longer.
const SLOW_KERNEL: [f64; 4] = [1.0, 1.0, 0.8, 1.0];

/// A run of 60 rounds, `shared` percent of them beside a neighbour, with each row's speed scaled.
fn run(random: &mut Random, shared: u64, scales: [f64; 4]) -> Report {
    let jitter = |random: &mut Random, percent: f64| {
        1.0 + percent / 100.0 * (random.range(0..=2000) as f64 / 1000.0 - 1.0)
    };
    let is_shared: Vec<_> = (0..60).map(|_| random.range(1..=100) <= shared).collect();
    let mut table = Table::default();
    for ((name, speed, left), scale) in ROWS.into_iter().zip(scales) {
        let speed = speed * scale * jitter(random, 2.0);
        let sample = |&is_shared: &bool| {
            let (left, calibration_left) =
                if is_shared { (left, CALIBRATION.1) } else { (1.0, 1.0) };
            let interrupted = if random.range(1..=20) == 1 { 0.3 } else { 1.0 };
            Sample {
                gb_per_s: (speed * left * interrupted * jitter(random, 4.0)) as f32,
                calibration: (CALIBRATION.0 * calibration_left * jitter(random, 2.0)) as f32,
            }
        };
        table
            .rows
            .push(Row { samples: is_shared.iter().map(sample).collect(), ..Row::new(name.into()) });
    }
    table.summarize();
    Report { format: FORMAT, tables: vec![table], ..Report::default() }
}

/// The trends of vici's two rows at a threshold of 10, for each of 50 seeds.
fn trends(shared: (u64, u64), scales: [f64; 4]) -> Vec<Vec<Trend>> {
    let trends_for_seed = |seed| {
        let random = &mut Random::new(seed, 0);
        let saved = SavedRun { report: run(random, shared.0, AS_BEFORE), threshold: Some(10.0) };
        let mut report = run(random, shared.1, scales);
        saved.compare(&mut report);
        report.rows().filter_map(Row::trend).collect()
    };
    (0..50).map(trends_for_seed).collect()
}

#[track_caller]
fn assert_always(shared: (u64, u64), scales: [f64; 4], expected: [Trend; 2]) {
    assert_eq!(trends(shared, scales), [expected; 50], "{shared:?}");
}

#[test]
fn drift_is_no_change_and_hides_none() {
    for shared in [(0, 0), (100, 100), (50, 50), (0, 55), (55, 0), (45, 100), (100, 45)] {
        assert_always(shared, AS_BEFORE, [Trend::Same; 2]);
        assert_always(shared, SLOW_KERNEL, [Trend::Same, Trend::Slower]);
    }
}

#[test]
fn a_machine_that_never_runs_at_the_same_speed_leaves_it_unsure() {
    assert_always((0, 100), AS_BEFORE, [Trend::Unsure; 2]);
    assert_always((100, 0), SLOW_KERNEL, [Trend::Same, Trend::Unsure]);
    assert_always((0, 100), [1.0, 0.2, 0.2, 1.0], [Trend::Slower; 2]);
}

#[test]
fn a_build_that_slows_everything_is_caught() {
    assert_always((50, 50), [0.7, 0.7, 0.7, 1.0], [Trend::Slower; 2]);
    assert_always((50, 50), [0.1; 4], [Trend::Slower; 2]);
}

#[test]
fn a_slowdown_within_the_threshold_passes_and_a_gain_is_named() {
    assert!(!trends((50, 50), [1.0, 0.95, 0.95, 1.0]).concat().contains(&Trend::Slower));
    assert_always((50, 50), [1.0, 1.0, 1.3, 1.0], [Trend::Same, Trend::Faster]);
}

#[test]
fn a_row_is_not_blamed_for_what_its_limit_lost() {
    assert!(!trends((0, 0), [1.0, 1.0, 0.8, 0.6]).concat().contains(&Trend::Slower));
}

#[test]
fn a_row_that_flips_between_two_speeds_is_noisy() {
    let random = &mut Random::new(0, 0);
    assert!(run(random, 50, AS_BEFORE).tables[0].rows[1].is_noisy());
    assert!(!run(random, 0, AS_BEFORE).rows().any(Row::is_noisy));
}
