//! Compares a run with a saved one.

mod estimate;
#[cfg(test)]
mod tests;

use std::iter::zip;

use super::legend::RowKind;
use super::report::{Difference, Report, Row, RunComparison, Table, UnmatchedRows};
use super::stats::Sorted;
use estimate::{Estimate, drift, to_percent};

/// The threshold for a row's trend if none is given, in percent.
const DEFAULT_THRESHOLD: f64 = 10.0;

/// The report that `--baseline` names.
pub struct SavedRun {
    pub report: Report,
    /// The slowdown that fails the check, in percent.
    pub threshold: Option<f64>,
}

impl SavedRun {
    /// Sets the comparison of `report`, and the change of each row that both runs have.
    pub fn compare(&self, report: &mut Report) {
        let saved = &self.report;
        let mut differences = Vec::new();
        for ((what, baseline), (_, here)) in zip(properties(saved), properties(report)) {
            differences.push(Difference { what: what.into(), baseline, here });
        }
        let mut only_in_baseline: Vec<_> = saved.tables.iter().map(uncompared_rows).collect();
        let mut drifts = Vec::new();
        for table in &mut report.tables {
            let Some(index) = self.matching_table(table) else { continue };
            let old = &saved.tables[index];
            differences.push(Difference {
                what: format!("bytes of {}", table.workload),
                baseline: old.bytes.to_string(),
                here: table.bytes.to_string(),
            });
            self.compare_rows(old, table);
            only_in_baseline[index].rows.retain(|name| table.row(name).is_none());
            drifts.extend(table.rows.iter().filter_map(|row| drift(old.row(&row.name)?, row)));
        }
        let mut only_here: Vec<_> = report.tables.iter().map(uncompared_rows).collect();
        only_here.retain(|table| !table.rows.is_empty());
        only_in_baseline.retain(|table| !table.rows.is_empty());
        differences.retain(|difference| difference.baseline != difference.here);
        let median_drift = (!drifts.is_empty()).then(|| Sorted::from_iter(drifts).median());
        let other_machine = hardware(saved) != hardware(report);
        report.comparison = Some(RunComparison {
            threshold_percent: self.threshold,
            machine_percent: median_drift.map(to_percent),
            other_machine,
            differences,
            only_here,
            only_in_baseline,
        });
    }

    /// The index of the saved table that measured the same work.
    fn matching_table(&self, table: &Table) -> Option<usize> {
        // Version 1 sized a batch by how long it took, within this range.
        let any_size_matches = self.report.format < 2
            && table.job == "conquest"
            && (3_900_000..65_000_000).contains(&table.bytes);
        // Before version 3 the size is not recorded, and the bytes stand for it.
        let has_same_size = |old: &Table| {
            old.bytes == table.bytes || (self.report.format < 3 && old.size == table.size)
        };
        let mut tables = self.report.tables.iter();
        tables.position(|old| old.same_work(table) && (any_size_matches || has_same_size(old)))
    }

    fn compare_rows(&self, old: &Table, table: &mut Table) {
        let is_calibrated = old.rows.iter().any(|row| !row.samples.is_empty());
        let mut estimates = Vec::new();
        for (index, row) in table.rows.iter().enumerate() {
            estimates.extend(old.row(&row.name).map(|old| (index, Estimate::new(old, row))));
        }
        for &(index, mut estimate) in &estimates {
            let row = &table.rows[index];
            let mut threshold = None;
            if row.kind.is_judged() {
                threshold = Some(self.threshold.unwrap_or(DEFAULT_THRESHOLD));
                for &(other, Estimate { centre, .. }) in &estimates {
                    estimate.allow_for(centre * coupling(row, &table.rows[other], is_calibrated));
                }
            }
            table.rows[index].change = Some(estimate.to_change(threshold));
        }
    }
}

/// The fraction of the change in `other` that the machine may also have caused in `row`.
fn coupling(row: &Row, other: &Row, is_calibrated: bool) -> f64 {
    match other.kind {
        RowKind::Limit if other.threads != row.threads => 0.0,
        // Both depend on how well the scheduler spreads their threads over the cores.
        RowKind::Limit if row.threads > 1 => 1.0,
        // A neighbour that takes memory bandwidth slows the limits, but not the calibration loop.
        // It slows a row as far as that comes near to their speed.
        RowKind::Limit => (row.gb_per_s / other.gb_per_s).min(1.0),
        // Without calibration, only the plain code shows how the machine has changed.
        RowKind::Baseline if !is_calibrated => 1.0,
        // Only a tool shows a change in the disk, the page cache or the cost of a process.
        RowKind::Tool => 1.0,
        _ => 0.0,
    }
}

fn hardware(report: &Report) -> impl PartialEq {
    let machine = report.machine.as_ref();
    (&report.simd, machine.map(|machine| (&machine.processor, &machine.caches, machine.cores)))
}

/// The name and value of each property of a run. A run with no machine ends at the processor.
fn properties(report: &Report) -> Vec<(&'static str, String)> {
    let mut properties = vec![
        ("vici", report.version.clone()),
        ("SIMD level", report.simd.clone()),
        ("threads", report.threads.to_string()),
    ];
    let Some(machine) = &report.machine else {
        properties.push(("processor", "not recorded".into()));
        return properties;
    };
    let caches = machine.caches.iter().map(|cache| format!("{} KiB", cache.bytes >> 10));
    properties.extend([
        ("processor", machine.processor.clone()),
        ("caches", Vec::from_iter(caches).join(" + ")),
        ("cores", machine.cores.to_string()),
        ("system", machine.system.clone()),
        ("compiler", machine.compiler.clone()),
        ("build", machine.build.clone()),
    ]);
    properties
}

fn uncompared_rows(table: &Table) -> UnmatchedRows {
    let rows = table.rows.iter().filter(|row| row.change.is_none());
    UnmatchedRows {
        job: table.job.clone(),
        workload: table.workload.clone(),
        route: table.route.clone(),
        bytes: table.bytes,
        rows: rows.map(|row| row.name.clone()).collect(),
    }
}
