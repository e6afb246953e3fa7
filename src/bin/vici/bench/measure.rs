//! Times the contenders.
//!
//! A run is many rounds, and a round takes one short sample of every row of every table. So a noisy
//! period affects all rows alike, and each row's samples span the whole run.

use std::path::Path;
use std::time::{Duration, Instant};

use vici::suite::{Contender, Fixture, JobKind};
use vici::{Options, SimdLevel};

use super::compare::SavedRun;
use super::harness::{Harness, Prepared};
use super::launch::Launch;
use super::legend::RowKind;
use super::machine::Machine;
use super::report::{FORMAT, Memory, Report, Row, Sample, Table, Trend};
use super::selection::PAST_CACHE;
use super::stats::Sorted;
use super::table_spec::{Contenders, TableInput, TableSpec};
use super::{Error, Result, calibration};
use crate::judge::run::{PeakMemory, forget_peak_memory};

/// A sample repeats the job for at least this long, so that the clock's resolution does not matter.
const SAMPLE_TIME: Duration = Duration::from_millis(2);
const TIME_PER_ROW: Duration = Duration::from_millis(250);
const MAX_RUN_TIME: Duration = Duration::from_secs(18);
/// A run has this many rounds even if they exceed its time.
const MIN_ROUNDS: u32 = 7;
/// An input up to this size may fit in a cache, from which the tables before it have evicted it.
const MAX_WARMED_BYTES: usize = 64 << 20;
/// How much longer an unsure row and a slower row are measured.
const UNSURE_TIME: Duration = Duration::from_secs(10);
const SLOWER_TIME: Duration = Duration::from_secs(1);
const RECHECK_INTERVAL: Duration = Duration::from_millis(500);

/// The baseline for a file that the plain solver cannot read.
const FALLBACK_BASELINE: Contender = Contender::Level(SimdLevel::SCALAR);

/// A run in progress.
pub struct Bench {
    /// Its rows collect the samples.
    pub report: Report,
    /// What the user should know about contenders that were left out.
    pub notes: Vec<String>,
    /// One for each table.
    subjects: Vec<Subject>,
    /// The first table in which all cores read more than the caches hold.
    memory_table: Option<usize>,
}

/// What a table times, with a contender for each of its rows.
enum Subject {
    InMemory(Fixture, Vec<Contender>),
    Processes(Vec<Launch>),
}

impl Bench {
    /// Makes the inputs. It fails if one is malformed, or if a contender gives a wrong answer.
    /// Processes get a temporary folder in `parent`, and sources are built by the user's `languages`.
    pub fn new(specs: Vec<TableSpec>, parent: &Path, languages: Option<&Path>) -> Result<Self> {
        let mut report = Report {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            simd: SimdLevel::best().name().into(),
            threads: Options::new().thread_count(),
            machine: Some(Machine::detect()),
            ..Report::default()
        };
        let all_cores = Contender::Readers(report.threads);
        let memory_table = specs.iter().position(|spec| {
            spec.size >= PAST_CACHE && spec.contender_names().contains(&all_cores.to_string())
        });
        if memory_table.is_none() {
            // Not zeros, whose pages the kernel would share.
            let mut fixture = Fixture::new(JobKind::Caesar, vec![1; PAST_CACHE]);
            let speeds = (0..MIN_ROUNDS).map(|_| time(&mut fixture, all_cores));
            let speeds: Sorted = speeds.collect::<Result<_>>()?;
            report.memory_gb_per_s = speeds.midmean();
            report.memory_spread = speeds.standard_deviation();
        }
        let mut bench = Self { report, notes: Vec::new(), subjects: Vec::new(), memory_table };
        let mut harness = None;
        for spec in specs {
            match &spec.contenders {
                Contenders::InMemory(contenders) => bench.add_loops(&spec, contenders.clone())?,
                Contenders::Processes(route, processes) => {
                    let harness = match &mut harness {
                        Some(harness) => harness,
                        None => harness.insert(Harness::new(parent, languages)?),
                    };
                    bench.add_processes(&spec, harness.prepare(&spec, *route, processes)?);
                }
            }
        }
        // After this, no input of a process is in memory, not even a user's file.
        drop(harness);
        forget_peak_memory();
        Ok(bench)
    }

    fn add_loops(&mut self, spec: &TableSpec, mut contenders: Vec<Contender>) -> Result<()> {
        let mut fixture = Fixture::new(spec.input.job(), spec.bytes()?);
        let mut table = empty_table(spec, fixture.input().len());
        table.baseline = self.check(&mut fixture, &mut contenders, table.is_file)?.to_string();
        table.rows = contenders.iter().map(|row| Row::new(row.to_string())).collect();
        self.report.tables.push(table);
        self.subjects.push(Subject::InMemory(fixture, contenders));
        Ok(())
    }

    fn add_processes(&mut self, spec: &TableSpec, prepared: Prepared) {
        let mut table = empty_table(spec, prepared.bytes);
        table.rows = prepared.launches.iter().map(|launch| launch.process.row()).collect();
        table.baseline = table.rows.first().map(|row| row.name.clone()).unwrap_or_default();
        self.notes.extend(prepared.left_out.iter().map(|error| format!("left out {error}")));
        self.report.tables.push(table);
        self.subjects.push(Subject::Processes(prepared.launches));
    }

    /// Checks every answer, and returns the baseline. For a user's file, that may be the fallback.
    fn check(
        &mut self,
        fixture: &mut Fixture,
        contenders: &mut Vec<Contender>,
        is_file: bool,
    ) -> Result<Contender> {
        let mut baseline = fixture.job().baseline();
        let mut wrong = fixture.wrong_contenders(contenders)?;
        if is_file && wrong == [Contender::PlainSolver] {
            baseline = FALLBACK_BASELINE;
            contenders.retain(|&other| other != Contender::PlainSolver && other != baseline);
            contenders.insert(0, baseline);
            wrong = fixture.wrong_contenders(&[baseline])?;
            let note =
                "the plain solver cannot read this file, so vici's scalar code is the baseline";
            self.notes.push(note.into());
            self.notes.dedup();
        }
        match wrong.first() {
            Some(wrong) => {
                Err(Error::Failed(format!("the benchmark \"{wrong}\" gave a wrong answer")))
            }
            None => Ok(baseline),
        }
    }

    /// Samples every row, and calls `progress` with the fraction that is done.
    pub fn measure(&mut self, progress: &dyn Fn(f64)) -> Result<()> {
        let budget = TIME_PER_ROW.mul_f64(self.report.rows().count() as f64).min(MAX_RUN_TIME);
        let started = Instant::now();
        let mut rounds = 0;
        while rounds < MIN_ROUNDS || started.elapsed() < budget {
            self.round(&|_| true)?;
            rounds += 1;
            let by_rounds = f64::from(rounds.min(MIN_ROUNDS)) / f64::from(MIN_ROUNDS);
            progress(started.elapsed().div_duration_f64(budget).min(by_rounds));
        }
        self.summarize();
        Ok(())
    }

    /// With a threshold, takes more samples of the rows that are unsure or slower than in `saved`,
    /// since a noisy period ends and a slow build stays slow.
    pub fn remeasure(&mut self, saved: &SavedRun, progress: &dyn Fn(f64)) -> Result<()> {
        // If the saved run has no samples, new ones would have nothing to be paired with.
        if saved.threshold.is_none() || saved.report.rows().all(|row| row.samples.is_empty()) {
            return Ok(());
        }
        let started = Instant::now();
        loop {
            saved.compare(&mut self.report);
            let spent = started.elapsed();
            let is_in_doubt = |row: &Row| match row.trend() {
                Some(Trend::Unsure) => spent < UNSURE_TIME,
                Some(Trend::Slower) => spent < SLOWER_TIME,
                _ => false,
            };
            if !self.report.rows().any(is_in_doubt) {
                return Ok(());
            }
            progress(spent.div_duration_f64(UNSURE_TIME));
            while started.elapsed() < spent + RECHECK_INTERVAL {
                self.round(&is_in_doubt)?;
            }
            self.summarize();
        }
    }

    /// Takes one sample of each row that is `wanted`, and of the limits and tools in its table.
    fn round(&mut self, wanted: &dyn Fn(&Row) -> bool) -> Result<()> {
        for (table, subject) in self.report.tables.iter_mut().zip(&mut self.subjects) {
            if !table.rows.iter().any(wanted) {
                continue;
            }
            if let Subject::InMemory(fixture, _) = subject
                && fixture.input().len() <= MAX_WARMED_BYTES
            {
                fixture.run(Contender::Readers(1))?;
            }
            for (index, row) in table.rows.iter_mut().enumerate() {
                if wanted(row) || matches!(row.kind, RowKind::Limit | RowKind::Tool) {
                    let threads = row.threads.min(self.report.threads);
                    let before = calibration::speed(threads);
                    let (gb_per_s, memory) = subject.sample(index, table.bytes)?;
                    let calibration = before.midpoint(calibration::speed(threads)) as f32;
                    row.samples.push(Sample { gb_per_s: gb_per_s as f32, calibration });
                    row.peak_memory = row.peak_memory.max(memory);
                }
            }
        }
        Ok(())
    }

    fn summarize(&mut self) {
        let report = &mut self.report;
        report.tables.iter_mut().for_each(Table::summarize);
        if let Some(index) = self.memory_table
            && let Some(row) =
                report.tables[index].row(&Contender::Readers(report.threads).to_string())
        {
            report.memory_gb_per_s = row.gb_per_s;
            report.memory_spread = row.spread;
        }
    }
}

impl Subject {
    /// The speed of one row on its `bytes`, in GB/s, and the peak memory of a process.
    fn sample(&mut self, row: usize, bytes: u64) -> Result<(f64, Option<Memory>)> {
        match self {
            Self::InMemory(fixture, contenders) => Ok((time(fixture, contenders[row])?, None)),
            Self::Processes(launches) => {
                let usage = launches[row].time()?;
                let gb_per_s = bytes as f64 / 1e9 / usage.seconds.unwrap_or(f64::NAN);
                let memory =
                    |PeakMemory { bytes, is_upper_bound }| Memory { bytes, is_upper_bound };
                Ok((gb_per_s, usage.peak_memory.map(memory)))
            }
        }
    }
}

fn empty_table(spec: &TableSpec, bytes: usize) -> Table {
    Table {
        job: spec.input.job().name().into(),
        workload: spec.input.name(),
        is_file: matches!(spec.input, TableInput::File(_)),
        route: spec.route().map(|route| route.to_string()),
        size: spec.size as u64,
        bytes: bytes as u64,
        ..Table::default()
    }
}

/// The speed of one sample in memory, in GB/s.
fn time(fixture: &mut Fixture, contender: Contender) -> Result<f64> {
    let bytes = fixture.input().len();
    // Reading the clock after every run would show in the speed of a small input.
    let runs_per_clock_read = ((64 << 10) / bytes.max(64)).max(1);
    let started = Instant::now();
    let mut runs = 0;
    loop {
        (0..runs_per_clock_read).try_for_each(|_| fixture.run(contender))?;
        runs += runs_per_clock_read;
        let elapsed = started.elapsed();
        if elapsed >= SAMPLE_TIME {
            return Ok(runs as f64 * bytes as f64 / elapsed.as_nanos() as f64);
        }
    }
}
