//! Every job against its baselines, in bytes a second, from the first-level cache to memory.
//!
//! `cargo bench -- caesar/text/256KiB` runs one group.

use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode, Throughput};
use vici::suite::{Fixture, JobKind, WORKLOADS, thread_counts};
use vici::workload::Workload;

const SIZES: [(&str, usize); 4] =
    [("16KiB", 16 << 10), ("256KiB", 256 << 10), ("8MiB", 8 << 20), ("128MiB", 128 << 20)];

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    for (job, name, workload) in WORKLOADS {
        for (size_name, size) in SIZES {
            let group = format!("{}/{name}/{size_name}", job.name());
            measure(&mut criterion, &group, job, workload, size);
        }
    }
    criterion.final_summary();
}

/// Criterion calls a benchmark only if its filter picks it, so that is where the input is made and
/// the answer checked. It wants the throughput sooner, so that is of the size asked for.
fn measure(criterion: &mut Criterion, name: &str, job: JobKind, workload: Workload, size: usize) {
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::BytesDecimal(size as u64));
    let mut fixture = None;
    for contender in job.contenders(&thread_counts()) {
        let mut is_checked = false;
        group.bench_function(contender.to_string(), |bencher| {
            let fixture = fixture.get_or_insert_with(|| {
                Fixture::new(job, workload.to_vec(size, 0).expect("the workload fits in memory"))
            });
            if !std::mem::replace(&mut is_checked, true) {
                let wrong =
                    fixture.wrong_contenders(&[contender]).expect("the workload is well formed");
                assert!(wrong.is_empty(), "{name}/{contender} gave a wrong answer");
            }
            // Whole cases come to a little more or less than `size`, which the time makes up for.
            let scale = size as f64 / fixture.input().len() as f64;
            bencher.iter_custom(|runs| {
                let started = Instant::now();
                (0..runs).try_for_each(|_| fixture.run(contender)).expect("it ran once before");
                started.elapsed().mul_f64(scale)
            });
        });
    }
    group.finish();
}
