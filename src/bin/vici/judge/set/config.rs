//! The rules that a set's configuration can give.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use vici::escape;

use super::tree::{Sources, Tree};
use crate::judge::compare::Comparison;
use crate::judge::{Error, Result};

/// The rules for the whole set. If it has several problems, the limits are the first one's.
#[derive(Default)]
pub struct Config {
    /// `None` for a set with no `problem.yaml` and no `init.yml`.
    pub format: Option<SetFormat>,
    /// An error in a limit matters only if no flag overrides that limit.
    pub time_limit: Option<Result<Duration>>,
    pub memory_limit: Option<Result<u64>>,
    pub timing: Option<Timing>,
    /// The testlib checker of a set that has no format.
    pub checker: Option<Arc<CheckerSource>>,
    /// The `submissions` folder of a Kattis package.
    pub submissions: Option<Tree>,
    pub requirements: BTreeSet<Requirement>,
    /// Why the rules could not be read. The cases may still be verified.
    pub error: Option<Error>,
}

impl Config {
    pub(super) fn add_unsupported(&mut self, rule: &str) {
        self.requirements.insert(Requirement::other(rule));
    }

    pub(super) fn add_unknown_checker(&mut self, reason: &str) {
        self.requirements.insert(Requirement::UnknownChecker(escape::text(reason.as_bytes())));
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SetFormat {
    KattisLegacy,
    Kattis2025,
    Dmoj,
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

/// How the output on one case is checked.
#[derive(Clone, Default)]
pub struct Check {
    /// Decides if no checker is run.
    pub comparison: Comparison,
    /// Each must accept.
    pub checkers: Vec<Arc<CheckerSource>>,
    /// For a checker with [`Protocol::Kattis`].
    pub validator_args: Vec<String>,
    /// For a checker with [`Protocol::DmojModule`]: its keyword arguments.
    pub module_args: serde_json::Map<String, serde_json::Value>,
    pub output_limit: Option<usize>,
    /// If the case has no answer, a checker gets an empty one.
    pub may_lack_answer: bool,
}

impl Check {
    pub fn needs_no_answer(&self) -> bool {
        self.may_lack_answer && !self.checkers.is_empty()
    }
}

pub struct CheckerSource {
    pub sources: Sources,
    pub protocol: Protocol,
    pub time_limit: Option<Duration>,
}

impl CheckerSource {
    pub fn new(sources: Sources, protocol: Protocol) -> Arc<Self> {
        Arc::new(Self { sources, protocol, time_limit: None })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Testlib,
    Kattis,
    /// A Python module with a function `check`.
    DmojModule,
}

/// A rule of the set that vici may be unable to follow. Its text completes "the set asks for", and
/// is safe to show.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Requirement {
    #[error("interaction, which vici does not do")]
    Interaction,
    #[error("a grader of its own, which vici does not run")]
    Grader,
    #[error("scores from its checker, which vici does not take")]
    CheckerScores,
    #[error("a checker that vici cannot run ({0}); see --checker")]
    UnknownChecker(String),
    #[error("a checker, and none is in use; see --checker, or --set-checker to run its own")]
    Checker,
    #[error("a checker that allows for rounding, and none is in use; see --tolerance")]
    Tolerance,
    #[error("a checker that counts spaces, and none is in use; see --checker")]
    ExactSpaces,
    #[error("{0}, which vici does not follow")]
    Other(String),
}

impl Requirement {
    /// `rule` is the name of a key or a file.
    pub fn other(rule: &str) -> Self {
        Self::Other(escape::text(rule.as_bytes()))
    }
}
