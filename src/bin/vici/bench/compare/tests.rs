//! The verdict, on seeded runs of a made-up machine.

use vici::workload::Random;

use super::Baseline;
use crate::bench::report::{self, FORMAT, Kind, Report, Row, Sample, Table, Verdict};

/// Each row's speed, and the share of it that is left while a neighbour uses the core.
const ROWS: [(&str, Kind, f64, f64); 4] = [
    ("table", Kind::Baseline, 2.5, 0.5),
    ("sse2", Kind::Level, 20.0, 0.45),
    ("avx2", Kind::Level, 35.0, 0.7),
    ("1 reader", Kind::Limit, 70.0, 0.9),
];
const GAUGE: (f64, f64) = (60.0, 0.75);
const AS_BEFORE: [f64; 4] = [1.0; 4];
/// The widest kernel takes a quarter longer.
const SLOW_KERNEL: [f64; 4] = [1.0, 1.0, 0.8, 1.0];

/// A run of 60 rounds, `shared` percent of them beside a neighbour, with each row's speed scaled.
fn run(random: &mut Random, shared: u64, scales: [f64; 4]) -> Report {
    let within = |random: &mut Random, percent: f64| {
        1.0 + percent / 100.0 * (random.range(0..=2000) as f64 / 1000.0 - 1.0)
    };
    let is_shared: Vec<_> = (0..60).map(|_| random.range(1..=100) <= shared).collect();
    let row = |((name, kind, speed, left), scale): ((&str, Kind, f64, f64), f64)| {
        let speed = speed * scale * within(random, 2.0);
        let sample = |&is_shared: &bool| {
            let (left, gauge) = if is_shared { (left, GAUGE.1) } else { (1.0, 1.0) };
            let interrupted = if random.range(1..=20) == 1 { 0.3 } else { 1.0 };
            Sample {
                gb_per_s: (speed * left * interrupted * within(random, 4.0)) as f32,
                gauge: (GAUGE.0 * gauge * within(random, 2.0)) as f32,
            }
        };
        let samples: Vec<_> = is_shared.iter().map(sample).collect();
        let speeds = report::speeds(&samples);
        let (gb_per_s, spread) = (speeds.midmean(), speeds.standard_deviation());
        let (name, speed_up, share_of_limit, change) = (name.into(), 1.0, 1.0, None);
        Row { name, kind, threads: 1, gb_per_s, spread, speed_up, share_of_limit, change, samples }
    };
    let table = Table {
        job: "caesar".into(),
        workload: "text".into(),
        bytes: 1000,
        baseline: "table".into(),
        limit: "1 reader".into(),
        limit_gb_per_s: None,
        rows: ROWS.into_iter().zip(scales).map(row).collect(),
    };
    Report {
        format: FORMAT,
        version: "1.0.0".into(),
        simd: "avx2".into(),
        threads: 1,
        memory_gb_per_s: 1.0,
        memory_spread: 0.0,
        machine: None,
        tables: vec![table],
        comparison: None,
    }
}

/// The verdicts on vici's two rows at a threshold of 10, for each of 50 seeds.
fn verdicts(shared: (u64, u64), scales: [f64; 4]) -> Vec<Vec<Verdict>> {
    let of_seed = |seed| {
        let random = &mut Random::new(seed, 0);
        let baseline = Baseline { report: run(random, shared.0, AS_BEFORE), threshold: Some(10.0) };
        baseline.compare(run(random, shared.1, scales)).rows().filter_map(Row::verdict).collect()
    };
    (0..50).map(of_seed).collect()
}

#[track_caller]
fn assert_always(shared: (u64, u64), scales: [f64; 4], expected: [Verdict; 2]) {
    assert_eq!(verdicts(shared, scales), [expected; 50], "{shared:?}");
}

#[test]
fn drift_is_no_change_and_hides_none() {
    for shared in [(0, 0), (100, 100), (50, 50), (0, 55), (55, 0), (45, 100), (100, 45)] {
        assert_always(shared, AS_BEFORE, [Verdict::Same; 2]);
        assert_always(shared, SLOW_KERNEL, [Verdict::Same, Verdict::Slower]);
    }
}

#[test]
fn a_machine_that_never_runs_at_the_same_pace_leaves_it_unsure() {
    assert_always((0, 100), AS_BEFORE, [Verdict::Unsure; 2]);
    assert_always((100, 0), SLOW_KERNEL, [Verdict::Same, Verdict::Unsure]);
    assert_always((0, 100), [1.0, 0.2, 0.2, 1.0], [Verdict::Slower; 2]);
}

#[test]
fn a_build_that_slows_everything_is_caught() {
    assert_always((50, 50), [0.7, 0.7, 0.7, 1.0], [Verdict::Slower; 2]);
    assert_always((50, 50), [0.1; 4], [Verdict::Slower; 2]);
}

#[test]
fn a_slowdown_within_the_threshold_passes_and_a_gain_is_named() {
    assert!(!verdicts((50, 50), [1.0, 0.95, 0.95, 1.0]).concat().contains(&Verdict::Slower));
    assert_always((50, 50), [1.0, 1.0, 1.3, 1.0], [Verdict::Same, Verdict::Faster]);
}

#[test]
fn a_row_is_not_blamed_for_what_its_limit_lost() {
    assert!(!verdicts((0, 0), [1.0, 1.0, 0.8, 0.6]).concat().contains(&Verdict::Slower));
}

#[test]
fn a_row_that_flips_between_two_speeds_is_unsteady() {
    let random = &mut Random::new(0, 0);
    assert!(run(random, 50, AS_BEFORE).tables[0].rows[1].is_unsteady());
    assert!(!run(random, 0, AS_BEFORE).rows().any(Row::is_unsteady));
}
