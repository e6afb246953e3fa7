//! Holds a run against a saved report.

mod change;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use vici::Result;

use super::machine::Machine;
use super::measure::Bench;
use super::report::{Comparison, Difference, Kind, Report, Row, Table, Unmatched, Verdict};
use super::stats::Sorted;
use change::Estimate;

/// How long a row may stay in doubt, and how often it is looked at.
const PATIENCE: Duration = Duration::from_secs(10);
const STEP: Duration = Duration::from_millis(500);
/// A slowdown is measured for this much longer before it is believed.
const SECOND_LOOK: Duration = Duration::from_secs(1);

/// What to compare with.
pub struct Baseline {
    pub report: Report,
    /// The slowdown that is a fault, in percent.
    pub threshold: Option<f64>,
}

impl Baseline {
    /// `report`, with each row's change and the [`Comparison`].
    pub fn compare(&self, mut report: Report) -> Report {
        let saved = &self.report;
        let mut differences = differences(saved, &report);
        let (mut only_here, mut only_in_baseline) = (Vec::new(), Vec::new());
        let mut matched = vec![Vec::new(); saved.tables.len()];
        let other_machine = hardware(saved) != hardware(&report);
        let mut drifts = Vec::new();
        for table in &mut report.tables {
            if let Some(index) = self.counterpart(table) {
                let old = &saved.tables[index];
                let what = format!("bytes of {}", table.workload);
                differences.extend(Difference::between(&what, old.bytes, table.bytes));
                self.compare_rows(old, table);
                matched[index].extend(table.rows.iter().map(|row| row.name.clone()));
                let drift = |row: &Row| change::drift(old.row(&row.name)?, row);
                drifts.extend(table.rows.iter().filter_map(drift));
            }
            only_here.extend(Unmatched::among(table, |row| row.change.is_none()));
        }
        for (old, matched) in saved.tables.iter().zip(matched) {
            only_in_baseline.extend(Unmatched::among(old, |row| !matched.contains(&row.name)));
        }
        let drift = (!drifts.is_empty()).then(|| Sorted::from_iter(drifts).median());
        report.comparison = Some(Comparison {
            threshold_percent: self.threshold,
            machine_percent: drift.map(change::percent),
            other_machine,
            differences,
            only_here,
            only_in_baseline,
        });
        report
    }

    /// Compares what `bench` has measured. With a threshold, it goes on measuring the rows that are
    /// in doubt or look slower, since a slow spell passes and a slow build does not.
    pub fn settle(&self, bench: &mut Bench, mut progress: impl FnMut(f64)) -> Result<Report> {
        let started = Instant::now();
        loop {
            let (report, spent) = (self.compare(bench.report()), started.elapsed());
            let is_open = |row: &Row| match row.verdict() {
                Some(Verdict::Unsure) => true,
                Some(Verdict::Slower) => spent < SECOND_LOOK,
                _ => false,
            };
            // A report without samples cannot be paired with, however long this one takes.
            let can_pair = self.report.rows().any(|row| !row.samples.is_empty());
            let goes_on = self.threshold.is_some() && can_pair && spent < PATIENCE;
            if !goes_on || !report.rows().any(is_open) {
                return Ok(report);
            }
            progress(spent.div_duration_f64(PATIENCE));
            bench.measure_more(&report, is_open, STEP)?;
        }
    }

    /// The index of the saved table that measured the same work.
    fn counterpart(&self, table: &Table) -> Option<usize> {
        /// Version 1 chose the size of a batch by the clock, from these.
        const BY_THE_CLOCK: std::ops::Range<u64> = 3_900_000..65_000_000;
        let was_clocked = self.report.format < 2 && table.job == "conquest";
        self.report.tables.iter().position(|old| {
            let is_near = was_clocked && BY_THE_CLOCK.contains(&table.bytes);
            old.has_work_of(table) && (old.bytes == table.bytes || is_near)
        })
    }

    fn compare_rows(&self, old: &Table, table: &mut Table) {
        let estimate = |row: &Row| {
            let old = old.row(&row.name)?;
            Some(Estimate::paired(old, row).unwrap_or_else(|| Estimate::unpaired(old, row)))
        };
        let estimates: Vec<_> = table.rows.iter().map(estimate).collect();
        let moved = |kind: Kind| {
            let rows = table.rows.iter().zip(&estimates).filter(|(row, _)| row.kind == kind);
            rows.filter_map(|(row, estimate)| Some((row.threads, row.gb_per_s, (*estimate)?)))
                .collect()
        };
        let (limits, baselines): (Vec<_>, Vec<_>) = (moved(Kind::Limit), moved(Kind::Baseline));
        let has_gauge = old.rows.iter().any(|row| !row.samples.is_empty());
        for (row, estimate) in table.rows.iter_mut().zip(estimates) {
            let Some(mut estimate) = estimate else { continue };
            if row.is_vicis() {
                // The gauge does not see a neighbour that takes memory bandwidth, but the limits do.
                // A row feels that as far as it comes near to their speed. On several threads, it
                // also shares with them how well the system spreads those over the cores.
                for (_, speed, limit) in limits.iter().filter(|limit| limit.0 == row.threads) {
                    let felt = if row.threads > 1 { 1.0 } else { (row.gb_per_s / speed).min(1.0) };
                    estimate.allow_for(limit.centre * felt);
                }
                // Without a gauge, only the plain code can tell how the machine has changed.
                for (.., baseline) in baselines.iter().filter(|_| !has_gauge) {
                    estimate.allow_for(baseline.centre);
                }
            }
            let verdict = row.is_vicis().then(|| estimate.verdict(self.threshold));
            row.change = Some(estimate.into_change(verdict));
        }
    }
}

fn hardware(report: &Report) -> impl PartialEq {
    let machine = report.machine.as_ref().map(|it| (&it.processor, &it.caches, it.cores));
    (machine, &report.simd)
}

fn processor(report: &Report) -> Option<&str> {
    report.machine.as_ref().map(|machine| machine.processor.as_str())
}

fn differences(saved: &Report, report: &Report) -> Vec<Difference> {
    let mut all = vec![
        Difference::between("vici", &saved.version, &report.version),
        Difference::between("SIMD level", &saved.simd, &report.simd),
        Difference::between("threads", saved.threads, report.threads),
    ];
    if let Some((old, new)) = saved.machine.as_ref().zip(report.machine.as_ref()) {
        let caches = |machine: &Machine| {
            let sizes = machine.caches.iter().map(|cache| format!("{} KiB", cache.bytes >> 10));
            sizes.collect::<Vec<_>>().join(" + ")
        };
        all.extend([
            Difference::between("processor", &old.processor, &new.processor),
            Difference::between("caches", caches(old), caches(new)),
            Difference::between("cores", old.cores, new.cores),
            Difference::between("system", &old.system, &new.system),
            Difference::between("compiler", &old.compiler, &new.compiler),
            Difference::between("build", &old.build, &new.build),
        ]);
    } else {
        let name = |report| processor(report).unwrap_or("not recorded");
        all.push(Difference::between("processor", name(saved), name(report)));
    }
    all.into_iter().flatten().collect()
}

impl Difference {
    fn between<T: ToString>(what: &str, baseline: T, here: T) -> Option<Self> {
        let (baseline, here) = (baseline.to_string(), here.to_string());
        (baseline != here).then(|| Self { what: what.into(), baseline, here })
    }
}

impl Unmatched {
    fn among(table: &Table, is_unmatched: impl Fn(&Row) -> bool) -> Option<Self> {
        let rows = table.rows.iter().filter(|row| is_unmatched(row));
        let rows: Vec<_> = rows.map(|row| row.name.clone()).collect();
        let (job, workload) = (table.job.clone(), table.workload.clone());
        (!rows.is_empty()).then_some(Self { job, workload, bytes: table.bytes, rows })
    }
}
