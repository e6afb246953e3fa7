//! The conquest scanner and simulator, each alone: `cargo bench --features stages --bench stages`.

use std::time::Duration;

use criterion::{Criterion, Throughput};
use vici::SimdLevel;
use vici::conquest::{for_each_fight, stages::Stages};
use vici::workload::Workload;

const SHAPES: [(&str, Workload); 6] = [
    ("uniform", Workload::Uniform),
    ("long", Workload::Long),
    ("tiny", Workload::Tiny),
    ("giant", Workload::Giant),
    ("untidy", Workload::Untidy),
    ("wide", Workload::Wide),
];

fn main() -> vici::Result<()> {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    for (name, shape) in SHAPES {
        let text = shape.to_vec(256 << 10, 0)?;
        let mut expected = Vec::new();
        for_each_fight::<vici::Error>(vici::Input::from_bytes(&text), |fight| {
            expected.push(fight.decide().verdict);
            Ok(())
        })?;
        let mut group = criterion.benchmark_group(format!("stages/{name}"));
        group.throughput(Throughput::BytesDecimal(text.len() as u64));
        let mut stages = Stages::default();
        for level in [SimdLevel::SCALAR, SimdLevel::best()] {
            stages.scan(level, &text);
            assert_eq!(stages.simulate(level), expected);
            group.bench_function(format!("scan {level}"), |bencher| {
                bencher.iter(|| stages.scan(level, &text));
            });
            group.bench_function(format!("simulate {level}"), |bencher| {
                bencher.iter(|| stages.simulate(level).len());
            });
        }
        group.finish();
    }
    criterion.final_summary();
    Ok(())
}
