//! Both jobs against their baselines, in bytes a second, from the first-level cache to memory.
//!
//! `cargo bench -- caesar/256KiB` runs one group.

#[path = "../src/bin/vici/bench/suite.rs"]
mod suite;

use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput};
use suite::Suite;
use vici::workload::Workload;

const SIZES: [(&str, usize); 4] =
    [("16KiB", 16 << 10), ("256KiB", 256 << 10), ("8MiB", 8 << 20), ("128MiB", 128 << 20)];
const CASES: [(&str, Workload); 2] =
    [("long", Workload::CaesarCases), ("short", Workload::ShortCaesarCases)];
const SHAPES: [(&str, Workload); 6] = [
    ("uniform", Workload::Uniform),
    ("long", Workload::Long),
    ("tiny", Workload::Tiny),
    ("giant", Workload::Giant),
    ("untidy", Workload::Untidy),
    ("wide", Workload::Wide),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    for (size_name, size) in SIZES {
        let text = Workload::Text.to_vec(size, 0)?;
        measure(&mut criterion, &format!("caesar/{size_name}"), text.len(), Suite::caesar(&text))?;
        for (shape_name, shape) in CASES {
            let cases = String::from_utf8(shape.to_vec(size, 0)?)?;
            let group = format!("cases/{shape_name}/{size_name}");
            measure(&mut criterion, &group, cases.len(), Suite::caesar_cases(&cases)?)?;
        }
        for (shape_name, shape) in SHAPES {
            let batch = String::from_utf8(shape.to_vec(size, 0)?)?;
            let group = format!("conquest/{shape_name}/{size_name}");
            measure(&mut criterion, &group, batch.len(), Suite::conquest(&batch)?)?;
        }
    }
    criterion.final_summary();
    Ok(())
}

fn measure(
    criterion: &mut Criterion,
    name: &str,
    bytes: usize,
    mut suite: Suite<'_>,
) -> vici::Result<()> {
    suite.check()?;
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::BytesDecimal(bytes as u64));
    for mut contender in suite.contenders {
        group.bench_function(contender.name.clone(), |bencher| bencher.iter(|| contender.run()));
    }
    group.finish();
    Ok(())
}
