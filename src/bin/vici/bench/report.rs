//! What a run found. This is the JSON format, and what the tables and the chart are made from.

use serde::{Deserialize, Serialize};

use super::machine::Machine;
use super::stats::Sorted;

/// The version of the format. A report that names none is version 1, which has none of the fields
/// that have a default here.
pub const FORMAT: u32 = 2;
/// A row says little if its upper quartile is over this many times its lower.
const UNSTEADY: f64 = 1.25;

#[derive(Clone, Serialize, Deserialize)]
pub struct Report {
    #[serde(default = "first_format")]
    pub format: u32,
    /// vici's.
    pub version: String,
    pub simd: String,
    pub threads: usize,
    /// How fast every core together reads memory.
    pub memory_gb_per_s: f64,
    pub memory_spread: f64,
    #[serde(default)]
    pub machine: Option<Machine>,
    pub tables: Vec<Table>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table {
    pub job: String,
    pub workload: String,
    pub bytes: u64,
    /// The row that speed-ups are against.
    pub baseline: String,
    /// The row whose fastest sample the shares are of.
    pub limit: String,
    #[serde(default)]
    pub limit_gb_per_s: Option<f64>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub name: String,
    #[serde(default)]
    pub kind: Kind,
    #[serde(default)]
    pub threads: usize,
    pub gb_per_s: f64,
    /// The standard deviation of the samples.
    pub spread: f64,
    pub speed_up: f64,
    pub share_of_limit: f64,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    #[serde(default)]
    pub samples: Vec<Sample>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Reads or copies the bytes, and does nothing else.
    Limit,
    /// Plain code that is not vici's.
    #[default]
    Baseline,
    /// vici at one SIMD level, on one thread.
    Level,
    /// vici's whole pipeline, at the best level.
    Threads,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sample {
    pub gb_per_s: f32,
    /// The mean of the [gauge](super::gauge) just before and just after.
    pub gauge: f32,
}

/// How a run differs from a saved one, beside each row's [`Change`].
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    pub threshold_percent: Option<f64>,
    /// The change in the gauge, which is the machine's own and not the build's.
    pub machine_percent: Option<f64>,
    /// Whether the hardware differs, or the baseline does not say what it was.
    pub other_machine: bool,
    pub differences: Vec<Difference>,
    pub only_here: Vec<Unmatched>,
    pub only_in_baseline: Vec<Unmatched>,
}

/// Something that is not as it was for the baseline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    pub what: String,
    pub baseline: String,
    pub here: String,
}

/// Rows of one table that the other report does not have.
#[derive(Clone, Debug, Serialize)]
pub struct Unmatched {
    pub job: String,
    pub workload: String,
    pub bytes: u64,
    pub rows: Vec<String>,
}

/// The change in a row's speed. Below zero is slower.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Change {
    pub percent: f64,
    /// The range that noise leaves open.
    pub low: f64,
    pub high: f64,
    /// Whether it comes from samples that were taken with the machine at the same pace.
    pub paired: bool,
    /// Only vici's own rows get one.
    pub verdict: Option<Verdict>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// By more than both the threshold and the noise.
    Slower,
    /// Noise could hide a slowdown past the threshold.
    Unsure,
    Same,
    Faster,
}

fn first_format() -> u32 {
    1
}

impl Report {
    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.tables.iter().flat_map(|table| &table.rows)
    }

    /// How many rows have this verdict.
    pub fn count(&self, verdict: Verdict) -> usize {
        self.rows().filter(|row| row.verdict() == Some(verdict)).count()
    }
}

impl Table {
    pub fn row(&self, name: &str) -> Option<&Row> {
        self.rows.iter().find(|row| row.name == name)
    }

    pub fn has_work_of(&self, other: &Self) -> bool {
        self.job == other.job && self.workload == other.workload
    }
}

impl Row {
    pub fn is_vicis(&self) -> bool {
        matches!(self.kind, Kind::Level | Kind::Threads)
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.change?.verdict
    }

    /// Whether its samples differ too much for one figure to stand for them.
    pub fn is_unsteady(&self) -> bool {
        let speeds = speeds(&self.samples);
        speeds.quantile(0.75) > speeds.quantile(0.25) * UNSTEADY
    }
}

pub(super) fn speeds(samples: &[Sample]) -> Sorted {
    samples.iter().map(|sample| sample.gb_per_s.into()).collect()
}
