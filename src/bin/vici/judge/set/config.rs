//! What a set's configuration says of how programs are to be judged.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use vici::escape;

use super::tree::{Sources, Tree};
use crate::judge::compare::Comparison;
use crate::judge::{Error, Result};

/// What holds for the whole set. Of a set with several problems, the limits are the first one's.
#[derive(Default)]
pub struct Config {
    /// `None` for a set with no `problem.yaml` and no `init.yml`.
    pub format: Option<Format>,
    /// An error matters only if no flag takes the limit's place.
    pub time_limit: Option<Result<Duration>>,
    pub timing: Option<Timing>,
    pub memory_limit: Option<Result<u64>>,
    /// The testlib checker of a set that has no format.
    pub checker: Option<Arc<CheckerSource>>,
    /// The `submissions` folder of a Kattis package.
    pub submissions: Option<Tree>,
    pub requirements: BTreeSet<Requirement>,
    /// Why the rules could not be read. The cases may still be verified.
    pub error: Option<Error>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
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

/// How the output on one case is checked.
#[derive(Clone)]
pub struct Check {
    /// It decides if there is no checker, or none is run.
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

pub struct CheckerSource {
    pub sources: Sources,
    pub protocol: Protocol,
    pub time_limit: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Testlib,
    Kattis,
    /// A Python module with a function `check`.
    DmojModule,
}

/// A rule that a judging may fail to follow. It reads as what the set "asks for".
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Requirement {
    #[error("interaction, which vici does not do")]
    Interaction,
    #[error("a grader of its own, which vici does not run")]
    Grader,
    #[error("scores from its checker, which vici does not take")]
    CheckerScores,
    /// With its name or what is wrong with it, safe to show.
    #[error("a checker that vici cannot run ({0}); see --checker")]
    UnknownChecker(String),
    #[error("a checker, and none is in use; see --checker, or --set-checker to run its own")]
    Checker,
    #[error("a checker that allows for rounding, and none is in use; see --tolerance")]
    Tolerance,
    #[error("a checker that counts spaces, and none is in use; see --checker")]
    ExactSpaces,
    /// By its key or its folder, which is safe to show.
    #[error("{0}, which vici does not follow")]
    Other(String),
}

impl Config {
    /// Returns whether this is the set's first problem.
    pub(super) fn add_problem(&mut self, format: Format) -> bool {
        let is_first = self.format.is_none();
        if is_first {
            self.format = Some(format);
        } else if format != Format::Dmoj {
            self.cannot_follow("the limits of more than one problem");
        }
        is_first
    }

    pub(super) fn cannot_follow(&mut self, rule: &str) {
        self.requirements.insert(Requirement::other(rule));
    }
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::KattisLegacy => "Kattis (legacy)",
            Self::Kattis2025 => "Kattis (2025-09)",
            Self::Dmoj => "DMOJ",
        }
    }
}

impl Timing {
    pub fn time_limit(self, slowest: Duration) -> Duration {
        let steps = slowest.div_duration_f64(self.resolution) * self.multiplier;
        self.resolution.mul_f64(steps.ceil().max(1.0))
    }
}

impl Check {
    pub fn new(comparison: Comparison) -> Self {
        Self {
            comparison,
            checkers: Vec::new(),
            validator_args: Vec::new(),
            module_args: serde_json::Map::new(),
            output_limit: None,
            may_lack_answer: false,
        }
    }

    pub fn needs_no_answer(&self) -> bool {
        self.may_lack_answer && !self.checkers.is_empty()
    }
}

impl CheckerSource {
    pub fn new(sources: Sources, protocol: Protocol) -> Arc<Self> {
        Arc::new(Self { sources, protocol, time_limit: None })
    }
}

impl Requirement {
    pub fn other(rule: &str) -> Self {
        Self::Other(escape::text(rule.as_bytes()))
    }

    /// Whether the set's own checker would give no verdict that vici can use.
    pub fn rules_out_set_checker(&self) -> bool {
        matches!(
            self,
            Self::Interaction | Self::Grader | Self::CheckerScores | Self::UnknownChecker(_)
        )
    }
}
