//! Times the contenders.
//!
//! A run is many rounds, and a round takes one short sample of every row of every table. So a noisy
//! spell falls on all rows alike, and each row sees all that the machine does during the run.

use std::hint::black_box;
use std::time::{Duration, Instant};

use vici::{Error, Options, Result, SimdLevel};

use super::gauge;
use super::machine::Machine;
use super::plan::{IN_MEMORY, Source, Trial};
use super::report::{self, FORMAT, Kind, Report, Row, Sample, Table};
use super::stats::Sorted;
use super::suite::{self, Contender, Suite};

/// A sample repeats the job until it is this long, so that the clock does not matter.
const SAMPLE: Duration = Duration::from_millis(2);
const TIME_FOR_A_ROW: Duration = Duration::from_millis(250);
const LONGEST_RUN: Duration = Duration::from_secs(18);
/// A run has this many even if they take longer than it should.
const FEWEST_ROUNDS: u32 = 7;
/// An input up to this size may fit a cache, which the tables before it will have emptied.
const WORTH_WARMING: usize = 64 << 20;

/// The baseline for a file that the plain solver cannot read.
const STAND_IN: Contender = Contender::Level(SimdLevel::SCALAR);

pub struct Bench {
    machine: Machine,
    /// The speeds of reading memory, unless a row measures just that.
    memory: Sorted,
    heats: Vec<Heat>,
}

/// A table in the making.
struct Heat {
    trial: Trial,
    suite: Suite,
    /// For each of the trial's contenders.
    samples: Vec<Vec<Sample>>,
}

impl Bench {
    /// Makes the inputs, and checks every contender's answer.
    ///
    /// # Errors
    ///
    /// If an input is malformed, or an answer is wrong.
    pub fn new(trials: Vec<Trial>) -> Result<Self> {
        let has_row = trials.iter().any(|trial| memory_row(trial).is_some());
        let memory = if has_row { Sorted::from_iter([]) } else { memory_speeds()? };
        let heats = trials.into_iter().map(Heat::new).collect::<Result<_>>()?;
        Ok(Self { machine: Machine::detect(), memory, heats })
    }

    /// Whether a table has had to do without the plain solver, which reads only tidy files.
    pub fn lacks_a_plain_solver(&self) -> bool {
        self.heats.iter().any(|heat| heat.trial.contenders[heat.baseline()] == STAND_IN)
    }

    /// Samples every row, and tells `progress` the share of that which is done.
    pub fn measure(&mut self, mut progress: impl FnMut(f64)) -> Result<()> {
        let rows: usize = self.heats.iter().map(|heat| heat.samples.len()).sum();
        let budget = LONGEST_RUN.min(TIME_FOR_A_ROW.mul_f64(rows as f64));
        let (started, mut rounds, mut done) = (Instant::now(), 0, 0.0);
        while done < 1.0 {
            self.heats.iter_mut().try_for_each(|heat| heat.round(|_| true))?;
            rounds += 1;
            let of_rounds = f64::from(rounds) / f64::from(FEWEST_ROUNDS);
            done = started.elapsed().div_duration_f64(budget).min(of_rounds);
            progress(done.min(1.0));
        }
        Ok(())
    }

    /// Goes on for `time` with the rows of `report` that are `wanted`, and their tables' limits.
    pub fn measure_more(
        &mut self,
        report: &Report,
        wanted: impl Fn(&Row) -> bool,
        time: Duration,
    ) -> Result<()> {
        let started = Instant::now();
        while started.elapsed() < time {
            for (heat, Table { rows, .. }) in self.heats.iter_mut().zip(&report.tables) {
                if rows.iter().any(&wanted) {
                    heat.round(|row| wanted(&rows[row]) || rows[row].kind == Kind::Limit)?;
                }
            }
        }
        Ok(())
    }

    pub fn report(&self) -> Report {
        let of_row = |heat: &Heat| Some(report::speeds(&heat.samples[memory_row(&heat.trial)?]));
        let of_row = self.heats.iter().find_map(of_row);
        let memory = of_row.as_ref().unwrap_or(&self.memory);
        Report {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            simd: SimdLevel::best().name().into(),
            threads: Options::new().thread_count(),
            memory_gb_per_s: memory.midmean(),
            memory_spread: memory.standard_deviation(),
            machine: Some(self.machine.clone()),
            tables: self.heats.iter().map(Heat::table).collect(),
            comparison: None,
        }
    }
}

impl Heat {
    fn new(mut trial: Trial) -> Result<Self> {
        let mut suite = Suite::new(trial.job, trial.input()?);
        let mut wrong = suite.wrong_among(&trial.contenders)?;
        if matches!(trial.source, Source::Own(_)) && wrong == [Contender::PlainSolver] {
            trial.contenders.retain(|other| ![Contender::PlainSolver, STAND_IN].contains(other));
            trial.contenders.insert(0, STAND_IN);
            wrong = suite.wrong_among(&[STAND_IN])?;
        }
        if let Some(wrong) = wrong.first() {
            return Err(Error::Argument(format!("the benchmark \"{wrong}\" gave a wrong answer")));
        }
        Ok(Self { samples: vec![Vec::new(); trial.contenders.len()], trial, suite })
    }

    /// Takes a sample of each row whose index is `wanted`.
    fn round(&mut self, wanted: impl Fn(usize) -> bool) -> Result<()> {
        let bytes = self.suite.input().len();
        if bytes <= WORTH_WARMING {
            black_box(suite::read(self.suite.input(), 1));
        }
        for (row, &contender) in self.trial.contenders.iter().enumerate() {
            if wanted(row) {
                let threads = Options::new().thread_count().min(contender.threads());
                let before = gauge::read(threads);
                let speed = time(bytes, || self.suite.run(contender))?;
                let gauge = f64::midpoint(before, gauge::read(threads));
                self.samples[row].push(Sample { gb_per_s: speed as f32, gauge: gauge as f32 });
            }
        }
        Ok(())
    }

    /// The row that speed-ups are against. The stand-in comes first, if there is one.
    fn baseline(&self) -> usize {
        let is_baseline = |it: &Contender| matches!(it, Contender::Table | Contender::PlainSolver);
        self.trial.contenders.iter().position(is_baseline).unwrap_or(0)
    }

    fn table(&self) -> Table {
        let contenders = &self.trial.contenders;
        let speeds: Vec<_> = self.samples.iter().map(|samples| report::speeds(samples)).collect();
        let baseline = self.baseline();
        // No job can be done in less time than its bytes were ever read in.
        let fastest = |row: usize| speeds[row].quantile(1.0);
        let limits = (0..contenders.len()).filter(|&row| contenders[row].kind() == Kind::Limit);
        let limit = limits.max_by(|&a, &b| fastest(a).total_cmp(&fastest(b))).unwrap_or(0);
        let row = |row: usize| Row {
            name: contenders[row].to_string(),
            kind: contenders[row].kind(),
            threads: contenders[row].threads(),
            gb_per_s: speeds[row].midmean(),
            spread: speeds[row].standard_deviation(),
            speed_up: speeds[row].midmean() / speeds[baseline].midmean(),
            share_of_limit: speeds[row].midmean() / fastest(limit),
            change: None,
            samples: self.samples[row].clone(),
        };
        Table {
            job: self.trial.job.name().into(),
            workload: self.trial.workload.clone(),
            bytes: self.suite.input().len() as u64,
            baseline: contenders[baseline].to_string(),
            limit: contenders[limit].to_string(),
            limit_gb_per_s: Some(fastest(limit)),
            rows: (0..contenders.len()).map(row).collect(),
        }
    }
}

impl Contender {
    fn kind(self) -> Kind {
        match self {
            Self::Readers(_) | Self::Memcpy => Kind::Limit,
            Self::Arithmetic | Self::Search | Self::Doubled | Self::Table | Self::PlainSolver => {
                Kind::Baseline
            }
            Self::Level(_) => Kind::Level,
            Self::Threads(_) => Kind::Threads,
        }
    }

    fn threads(self) -> usize {
        if let Self::Readers(count) | Self::Threads(count) = self { count } else { 1 }
    }
}

/// The row of `trial` in which every core reads more than the caches hold.
fn memory_row(trial: &Trial) -> Option<usize> {
    let readers = Contender::Readers(Options::new().thread_count());
    trial.contenders.iter().position(|&it| it == readers).filter(|_| trial.size >= IN_MEMORY)
}

/// How fast every core together reads more than the caches hold.
fn memory_speeds() -> Result<Sorted> {
    // Not zeros, whose pages the system would share.
    let (bytes, threads) = (vec![1; IN_MEMORY], Options::new().thread_count());
    let read = || {
        black_box(suite::read(black_box(&bytes), threads));
        Ok(())
    };
    (0..FEWEST_ROUNDS).map(|_| time(bytes.len(), read)).collect()
}

/// One sample of `job`, in GB/s.
fn time(bytes: usize, mut job: impl FnMut() -> Result<()>) -> Result<f64> {
    // Reading the clock after every run would show in the speed of a small input.
    let runs_between_looks = ((64 << 10) / bytes.max(64)).max(1);
    let (started, mut runs) = (Instant::now(), 0);
    loop {
        (0..runs_between_looks).try_for_each(|_| job())?;
        runs += runs_between_looks;
        let elapsed = started.elapsed();
        if elapsed >= SAMPLE {
            return Ok(runs as f64 * bytes as f64 / elapsed.as_nanos() as f64);
        }
    }
}
