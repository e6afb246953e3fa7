//! The rules that a set's configuration can give.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

use super::tree::{Sources, Tree};
use super::yaml::POINTS;
use crate::judge::compare::Comparison;
use crate::judge::run::StderrLimit;
use crate::judge::{Error, Result};

/// The range of a valid time limit.
pub const SECONDS: RangeInclusive<f64> = 0.001..=1e6;

/// The rules for all of a set's cases.
#[derive(Default)]
pub struct Config {
    /// `None` for a set that is only cases.
    pub format: Option<SetFormat>,
    /// An error in a limit matters only if no flag overrides that limit.
    pub time_limit: Option<Result<Duration>>,
    pub memory_limit: Option<Result<u64>>,
    /// `None` unless the set has accepted submissions to derive a time limit from.
    pub timing: Option<Timing>,
    /// A submission that is filed as too slow must take this many times the time limit.
    pub safety_margin: Option<f64>,
    pub build_limits: BuildLimits,
    /// The checker talks with the submission.
    pub is_interactive: bool,
    /// Each reads an input on its stdin.
    pub input_validators: Vec<Sources>,
    pub validator_limits: ToolLimits,
    /// The `submissions` folder of a Kattis package.
    pub submissions: Option<Tree>,
    /// The folder of the package, if the set is only a part of that.
    pub enclosing_package: Option<PathBuf>,
    /// A rule that vici cannot read or does not follow. The cases may still be verified.
    pub error: Option<Error>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SetFormat {
    KattisLegacy,
    Kattis2025,
    Dmoj,
    Polygon,
}

/// How a time limit follows from the slowest run of an accepted submission.
#[derive(Clone, Copy)]
pub struct Timing {
    pub multiplier: f64,
    /// The limit is a multiple of this.
    pub resolution: Duration,
}

impl Timing {
    pub fn time_limit(self, slowest: Duration) -> Duration {
        let steps = slowest.div_duration_f64(self.resolution) * self.multiplier;
        self.resolution.mul_f64(steps.ceil().max(1.0))
    }
}

/// The limits on building a submission. Where one is `None`, vici's own holds.
#[derive(Clone, Copy, Default)]
pub struct BuildLimits {
    pub source_bytes: Option<u64>,
    pub time: Option<Duration>,
    pub memory: Option<u64>,
}

/// The limits on a run of a checker or a validator. Where one is `None`, vici's own holds.
#[derive(Clone, Copy, Default)]
pub struct ToolLimits {
    pub time: Option<Duration>,
    pub memory: Option<u64>,
    pub output: Option<usize>,
}

/// How one case is checked.
#[derive(Clone, Default)]
pub struct Check {
    /// Decides if no checker is run.
    pub comparison: Comparison,
    pub checker: Option<Arc<CheckerSource>>,
    /// Why neither of those can decide as the set's judge does. A flag may decide instead.
    pub error: Option<Error>,
    /// For a checker with [`Protocol::Kattis`].
    pub validator_args: Vec<String>,
    /// For a checker with [`Protocol::DmojModule`]: the set's keyword arguments, and those about the case.
    pub module_args: Arc<Map<String, Value>>,
    pub case_args: Map<String, Value>,
    /// For each of the [`Config::input_validators`].
    pub input_validator_args: Vec<Vec<String>>,
    pub scores: Scores,
    pub output_limit: Option<usize>,
    pub stderr_limit: StderrLimit,
    /// If the case has no answer, a checker gets an empty one.
    pub may_lack_answer: bool,
}

/// What becomes of a score that a checker gives for a case.
#[derive(Clone, Default)]
pub enum Scores {
    /// The set says nothing of points, so the score is the case's points.
    #[default]
    Unspecified,
    /// The checker has failed.
    Forbidden,
    Ignored,
    Taken {
        range: RangeInclusive<f64>,
        /// The score that earns all of the case's points. With none, a score is the points.
        full: Option<f64>,
        is_required: bool,
    },
}

impl Scores {
    /// A score is the case's points.
    pub const POINTS: Self = Self::Taken { range: POINTS, full: None, is_required: false };

    pub fn out_of(full: f64) -> Self {
        Self::Taken { range: 0.0..=full, full: Some(full), is_required: false }
    }

    pub fn is_required(&self) -> bool {
        matches!(self, Self::Taken { is_required: true, .. })
    }
}

pub struct CheckerSource {
    pub sources: Sources,
    pub protocol: Protocol,
    pub limits: ToolLimits,
}

impl CheckerSource {
    pub fn new(sources: Sources, protocol: Protocol) -> Arc<Self> {
        Arc::new(Self { sources, protocol, limits: ToolLimits::default() })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Protocol {
    Testlib,
    /// As testlib's, but DMOJ takes any other exit code than these for the checker's failure.
    Bridged(&'static [i32]),
    Kattis,
    /// A Python module with a function `check`.
    DmojModule,
}

/// The cause for refusing a set. `rule` completes "the set asks for".
pub fn unsupported(rule: &str) -> String {
    format!("the set asks for {rule}, which vici does not follow")
}

/// The error for a rule in `file` that only a flag can stand in for.
pub(super) fn needs_flag(file: &Path, cause: &str, flags: &str) -> Error {
    Error::for_path(file, format_args!("{cause}; override it with {flags}"))
}
