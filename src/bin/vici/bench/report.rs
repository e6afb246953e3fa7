//! The result of a run. These types are the JSON format, which [`Report::load`] reads back.

use serde::{Deserialize, Serialize};
use vici::{Input, Result, escape};

use super::legend::{LEGEND, RowKind, parse_name};
use super::machine::Machine;
use super::stats::Sorted;
use super::{invalid_data, read_prefix};

/// The version of the format. Earlier ones lack fields that are optional or have a default here.
pub const FORMAT: u32 = 3;
const MAX_REPORT_BYTES: usize = 64_000_000;
/// A row is noisy if its upper quartile is over this many times its lower.
const NOISY_RATIO: f64 = 1.25;

#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    #[serde(default = "first_format")]
    pub format: u32,
    /// The version of vici.
    pub version: String,
    pub simd: String,
    pub threads: usize,
    /// How fast all cores together read memory.
    pub memory_gb_per_s: f64,
    pub memory_spread: f64,
    pub machine: Option<Machine>,
    /// `--io` named a folder, which may be on another disk than the current one.
    #[serde(default)]
    pub has_folder: bool,
    pub tables: Vec<Table>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub comparison: Option<RunComparison>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Table {
    pub job: String,
    pub workload: String,
    /// The workload is a user's file, and is not generated.
    #[serde(default)]
    pub is_file: bool,
    /// `None` in memory.
    pub route: Option<String>,
    /// The size that was asked for.
    #[serde(default)]
    pub size: u64,
    pub bytes: u64,
    /// The row that speed-ups are relative to.
    pub baseline: String,
    /// The row whose fastest sample the shares are relative to. Processes have none.
    pub limit: Option<String>,
    pub limit_gb_per_s: Option<f64>,
    pub rows: Vec<Row>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Row {
    pub name: String,
    #[serde(default)]
    pub kind: RowKind,
    #[serde(default)]
    pub threads: usize,
    pub gb_per_s: f64,
    /// The standard deviation of the samples.
    pub spread: f64,
    pub speed_up: f64,
    pub share_of_limit: Option<f64>,
    /// The most that any of a process's samples held.
    pub peak_memory: Option<Memory>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub change: Option<SpeedChange>,
    #[serde(default)]
    pub samples: Vec<Sample>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Memory {
    pub bytes: u64,
    /// The process held at most this much: vici's own memory hides a smaller peak.
    pub is_upper_bound: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Sample {
    pub gb_per_s: f32,
    /// The mean of the [calibration](super::calibration) speeds just before and just after.
    #[serde(rename = "gauge")]
    pub calibration: f32,
}

/// How a run as a whole differs from a saved one.
#[derive(Serialize)]
pub struct RunComparison {
    pub threshold_percent: Option<f64>,
    /// The change in the calibration speed, which is due to the machine and not to the build.
    pub machine_percent: Option<f64>,
    /// Whether the hardware differs, or only one of the runs records it.
    pub other_machine: bool,
    pub differences: Vec<Difference>,
    pub only_here: Vec<UnmatchedRows>,
    pub only_in_baseline: Vec<UnmatchedRows>,
}

/// A property of the machine, the build or a table, with its value in each run.
#[derive(Serialize)]
pub struct Difference {
    pub what: String,
    pub baseline: String,
    pub here: String,
}

/// Rows of one table that the other report does not have.
#[derive(Serialize)]
pub struct UnmatchedRows {
    pub job: String,
    pub workload: String,
    pub route: Option<String>,
    pub bytes: u64,
    pub rows: Vec<String>,
}

/// The change in a row's speed, in percent. Below zero is slower.
#[derive(Clone, Copy, Serialize)]
pub struct SpeedChange {
    pub percent: f64,
    /// The range that noise leaves open.
    pub low: f64,
    pub high: f64,
    /// Whether it comes from pairs of samples with the same calibration speed.
    pub paired: bool,
    /// Only the rows of vici and of the user's programs have one.
    #[serde(rename = "verdict")]
    pub trend: Option<Trend>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Trend {
    /// By more than both the threshold and the noise.
    Slower,
    /// Noise could hide a slowdown past the threshold.
    Unsure,
    Same,
    Faster,
}

/// The one field that every later format will have.
#[derive(Deserialize)]
struct Versioned {
    #[serde(default)]
    format: u32,
}

fn first_format() -> u32 {
    1
}

impl Report {
    /// Reads a report that this or an earlier vici saved.
    pub fn load(input: Input<'_>) -> Result<Self> {
        let bytes = read_prefix(input, MAX_REPORT_BYTES + 1)?;
        if bytes.len() > MAX_REPORT_BYTES {
            return Err(invalid_data("a report has at most 64M"));
        }
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let malformed = |error: serde_json::Error| {
            let cause = escape::text(error.to_string().as_bytes());
            invalid_data(format!("expected a report from `vici bench --json`: {cause}"))
        };
        let Versioned { format } = serde_json::from_slice(json).map_err(malformed)?;
        if format > FORMAT {
            let why = format!("its format is version {format}, and this vici reads up to {FORMAT}");
            return Err(invalid_data(why));
        }
        let mut report: Self = serde_json::from_slice(json).map_err(malformed)?;
        if format < 3 {
            report.tables.iter_mut().for_each(|table| table.size = table.bytes);
        }
        for row in report.tables.iter_mut().flat_map(|table| &mut table.rows) {
            if !row.has_possible_speeds() {
                let name = escape::quote(row.name.as_bytes());
                return Err(invalid_data(format!("row {name} has an impossible speed")));
            }
            if format < 2 {
                row.classify();
            } else {
                row.rescale_samples();
            }
        }
        Ok(report)
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.tables.iter().flat_map(|table| &table.rows)
    }

    /// How many rows have this trend.
    pub fn count(&self, trend: Trend) -> usize {
        self.rows().filter(|row| row.trend() == Some(trend)).count()
    }
}

impl Table {
    pub fn row(&self, name: &str) -> Option<&Row> {
        self.rows.iter().find(|row| row.name == name)
    }

    /// Whether the two differ at most in size.
    pub fn same_work(&self, other: &Self) -> bool {
        self.job == other.job && self.workload == other.workload && self.route == other.route
    }

    /// The fastest row that does the job, which a limit does not.
    pub fn fastest(&self) -> Option<&Row> {
        let rows = self.rows.iter().filter(|row| row.kind != RowKind::Limit);
        rows.max_by(|a, b| a.gb_per_s.total_cmp(&b.gb_per_s))
    }

    /// Computes the limit and every row's figures from the samples.
    pub(super) fn summarize(&mut self) {
        self.limit_gb_per_s = None;
        for row in &mut self.rows {
            let speeds = row.speeds();
            row.gb_per_s = speeds.midmean();
            row.spread = speeds.standard_deviation();
            // No job can be faster than the fastest read of its bytes.
            let fastest = Some(speeds.quantile(1.0));
            if row.kind == RowKind::Limit && fastest >= self.limit_gb_per_s {
                self.limit_gb_per_s = fastest;
                self.limit = Some(row.name.clone());
            }
        }
        let baseline = self.row(&self.baseline).map_or(f64::NAN, |row| row.gb_per_s);
        for row in &mut self.rows {
            row.speed_up = row.gb_per_s / baseline;
            row.share_of_limit = self.limit_gb_per_s.map(|limit| row.gb_per_s / limit);
        }
    }
}

impl Row {
    /// A row in memory, with no samples yet.
    pub(super) fn new(name: String) -> Self {
        let mut row = Self { name, ..Self::default() };
        row.classify();
        row
    }

    pub fn trend(&self) -> Option<Trend> {
        self.change?.trend
    }

    /// Whether its samples differ too much for one figure to stand for them.
    pub fn is_noisy(&self) -> bool {
        let speeds = self.speeds();
        speeds.quantile(0.75) > speeds.quantile(0.25) * NOISY_RATIO
    }

    pub(super) fn speeds(&self) -> Sorted {
        self.samples.iter().map(|sample| sample.gb_per_s.into()).collect()
    }

    /// Sets the kind and the thread count from the name. An unknown name is taken for a SIMD level.
    fn classify(&mut self) {
        let (legend_name, threads) = parse_name(&self.name);
        let entry = LEGEND.iter().find(|(name, ..)| *name == legend_name);
        self.kind = entry.map_or(RowKind::Level, |&(_, kind, _)| kind);
        self.threads = threads;
    }

    fn has_possible_speeds(&self) -> bool {
        let samples = self.samples.iter().flat_map(|sample| [sample.gb_per_s, sample.calibration]);
        let mut speeds = samples.map(f64::from).chain([self.gb_per_s]);
        self.spread >= 0.0 && speeds.all(|speed| (1e-12..1e12).contains(&speed))
    }

    /// Makes the samples agree with `gb_per_s`, which a user may have edited to set a target.
    fn rescale_samples(&mut self) {
        let scale = (self.gb_per_s / self.speeds().midmean()) as f32;
        for sample in &mut self.samples {
            sample.gb_per_s *= scale;
        }
    }
}
