//! Times the contenders. It prints nothing.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::suite::{Kind, Suite};
use vici::caesar::baseline::read_only;
use vici::pipeline::map_ordered;
use vici::workload::Workload;
use vici::{Options, Result};

const IN_CACHE: usize = 256 << 10;
/// Larger than most last-level caches.
const IN_MEMORY: usize = 256_000_000;
/// A batch is as large as the plain solver can get through in this time, up to `LARGEST_BATCH`.
const PLAIN_RUN: Duration = Duration::from_millis(100);
const LARGEST_BATCH: f64 = 64e6;
/// The time for sampling, for each contender, once all have the fewest samples.
const BUDGET: Duration = Duration::from_millis(150);
const FEWEST_SAMPLES: usize = 3;
/// A sample repeats the job until it is this long, so that the clock does not matter.
const SAMPLE: Duration = Duration::from_millis(5);

/// In GB/s.
#[derive(Clone, Copy)]
pub struct Speed {
    pub median: f64,
    /// The standard deviation of the samples.
    pub spread: f64,
}

pub struct Table {
    pub job: &'static str,
    pub workload: &'static str,
    pub bytes: usize,
    /// The row that speed-ups are against.
    pub baseline: &'static str,
    /// What the shares are of.
    pub limit: &'static str,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub name: String,
    pub speed: Speed,
    pub speed_up: f64,
    pub share: f64,
}

pub struct Bench {
    text: Vec<u8>,
    /// How fast every core together reads memory.
    pub memory: Speed,
}

impl Bench {
    pub fn new() -> Result<Self> {
        const COPIES: usize = 64;
        let text = Workload::Text.to_vec(IN_MEMORY / COPIES, 0)?.repeat(COPIES);
        let memory = time(text.len(), || {
            let share = text.len().div_ceil(Options::new().thread_count());
            let _ = map_ordered(&Options::new(), text.chunks(share), read_only, |bits| {
                std::hint::black_box(bits);
                ControlFlow::<()>::Continue(())
            });
            Ok(())
        })?;
        Ok(Self { text, memory })
    }

    /// Measures each table when it is asked for.
    pub fn tables(&self) -> impl Iterator<Item = Result<Table>> {
        let tables: [fn(&Self) -> Result<Table>; 4] = [
            Self::caesar_in_cache,
            Self::caesar_in_memory,
            |bench| bench.conquest("uniform cases", Workload::Uniform),
            |bench| bench.conquest("tiny cases", Workload::Tiny),
        ];
        tables.into_iter().map(|table| table(self))
    }

    fn caesar_in_cache(&self) -> Result<Table> {
        let mut suite = Suite::caesar(&self.text[..IN_CACHE]);
        suite.contenders.retain(|contender| contender.kind != Kind::Threads);
        self.fill(suite, Table::new("caesar", "text", IN_CACHE, "table", "memcpy"))
    }

    fn caesar_in_memory(&self) -> Result<Table> {
        let mut suite = Suite::caesar(&self.text);
        suite.contenders.retain(|contender| {
            matches!(contender.kind, Kind::Copy | Kind::Threads) || contender.name == "table"
        });
        self.fill(suite, Table::new("caesar", "text", self.text.len(), "table", "memory"))
    }

    fn conquest(&self, name: &'static str, shape: Workload) -> Result<Table> {
        let batch =
            |size| shape.to_vec(size, 0).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let trial = batch(2 << 20)?;
        let pace = time(trial.len(), || {
            vici::conquest::baseline::plain_solver(&trial, std::io::sink())
                .map_err(vici::Error::Read)
        })?;
        let batch = batch(
            (pace.median * 1e9 * PLAIN_RUN.as_secs_f64()).clamp(4e6, LARGEST_BATCH) as usize
        )?;
        let suite = Suite::conquest(&batch)?;
        self.fill(suite, Table::new("conquest", name, batch.len(), "plain solver", "memory"))
    }

    fn fill(&self, mut suite: Suite<'_>, mut table: Table) -> Result<Table> {
        suite.check()?;
        let speeds = time_in_turn(table.bytes, suite.contenders.len(), |index| {
            suite.contenders[index].run()
        })?;
        let speeds: Vec<_> = speeds
            .into_iter()
            .zip(suite.contenders.into_iter().map(|contender| contender.name))
            .collect();
        let of = |wanted| {
            speeds.iter().find(|(_, name)| name == wanted).map_or(self.memory, |row| row.0).median
        };
        let (baseline, limit) = (of(table.baseline), of(table.limit));
        let row = |(speed, name): (Speed, String)| Row {
            name,
            speed,
            speed_up: speed.median / baseline,
            share: speed.median / limit,
        };
        table.rows = speeds.into_iter().map(row).collect();
        Ok(table)
    }
}

impl Table {
    fn new(
        job: &'static str,
        workload: &'static str,
        bytes: usize,
        baseline: &'static str,
        limit: &'static str,
    ) -> Self {
        Self { job, workload, bytes, baseline, limit, rows: Vec::new() }
    }
}

fn time(bytes: usize, mut job: impl FnMut() -> Result<()>) -> Result<Speed> {
    Ok(time_in_turn(bytes, 1, |_| job())?[0])
}

/// The speeds of `count` jobs. They take turns, so that a noisy spell falls on all of them.
fn time_in_turn(
    bytes: usize,
    count: usize,
    mut job: impl FnMut(usize) -> Result<()>,
) -> Result<Vec<Speed>> {
    let (started, mut rounds, mut samples) = (Instant::now(), 0, vec![Vec::new(); count]);
    while rounds < FEWEST_SAMPLES || started.elapsed() < BUDGET * count as u32 {
        for (index, samples) in samples.iter_mut().enumerate() {
            let (sample, mut runs) = (Instant::now(), 0.0);
            while runs == 0.0 || sample.elapsed() < SAMPLE {
                job(index)?;
                runs += 1.0;
            }
            samples.push(runs * bytes as f64 / sample.elapsed().as_secs_f64() / 1e9);
        }
        rounds += 1;
    }
    Ok(samples.into_iter().map(summarise).collect())
}

fn summarise(mut samples: Vec<f64>) -> Speed {
    samples.sort_by(f64::total_cmp);
    let count = samples.len() as f64;
    let mean = samples.iter().sum::<f64>() / count;
    let variance =
        samples.iter().map(|sample| (sample - mean).powi(2)).sum::<f64>() / (count - 1.0);
    Speed { median: samples[samples.len() / 2], spread: variance.sqrt() }
}
