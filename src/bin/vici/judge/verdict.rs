//! Verdicts, and the result of one program on one case.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::{Serialize, Serializer};

use super::run::Usage;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Accepted,
    WrongAnswer,
    TimeLimit,
    RuntimeError,
    OutputLimit,
    MemoryLimit,
    CompileError,
    /// A submission that could not be judged.
    #[default]
    Skipped,
}

impl Verdict {
    /// Those that one case can get.
    pub const FOR_CASES: [Self; 6] = [
        Self::Accepted,
        Self::WrongAnswer,
        Self::TimeLimit,
        Self::RuntimeError,
        Self::OutputLimit,
        Self::MemoryLimit,
    ];
    /// Those of a submission that was not run.
    pub const NOT_RUN: [Self; 2] = [Self::CompileError, Self::Skipped];

    pub fn code(self) -> &'static str {
        ["AC", "WA", "TLE", "RTE", "OLE", "MLE", "CE", "SKIP"][self as usize]
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Accepted => "accepted",
            Self::WrongAnswer => "wrong answer",
            Self::TimeLimit => "time limit exceeded",
            Self::RuntimeError => "run-time error",
            Self::OutputLimit => "output limit exceeded",
            Self::MemoryLimit => "memory limit exceeded",
            Self::CompileError => "compile error",
            Self::Skipped => "not graded",
        }
    }

    /// How often each verdict occurs in `seen`. Each of `kinds` is listed even if it does not.
    pub fn count(kinds: &[Self], seen: impl IntoIterator<Item = Self>) -> BTreeMap<Self, usize> {
        let mut counts: BTreeMap<_, _> = kinds.iter().map(|&kind| (kind, 0)).collect();
        seen.into_iter().for_each(|verdict| *counts.entry(verdict).or_default() += 1);
        counts
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.code())
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.code())
    }
}

#[derive(Clone, Copy)]
pub enum Credit {
    Points(f64),
    /// Of the case's points.
    Share(f64),
}

/// What a comparison or a checker makes of a run.
pub struct Ruling {
    pub verdict: Verdict,
    /// What went wrong, or the score. Safe to show.
    pub detail: String,
    pub credit: Option<Credit>,
}

impl Ruling {
    pub fn new(verdict: Verdict, detail: String) -> Self {
        Self { verdict, detail, credit: None }
    }
}

#[derive(Clone, Serialize)]
pub struct CaseResult {
    pub name: String,
    pub verdict: Verdict,
    #[serde(flatten)]
    pub usage: Usage,
    /// What went wrong, or the score. Safe to show.
    pub detail: String,
    /// The case's index in the set.
    #[serde(skip)]
    pub index: usize,
    /// What counted against the time limit.
    #[serde(skip)]
    pub charged_time: Duration,
    /// What it earns, unless its verdict decides that.
    #[serde(skip)]
    pub credit: Option<Credit>,
    /// It is too slow, but has ended within the package's safety margin.
    #[serde(skip)]
    pub is_within_margin: bool,
    /// The set keeps the case secret.
    #[serde(skip)]
    pub is_secret: bool,
}

impl CaseResult {
    pub fn has_failed(&self) -> bool {
        self.verdict != Verdict::Accepted
    }
}

pub fn first_failure(results: &[CaseResult]) -> Option<&CaseResult> {
    results.iter().find(|result| result.has_failed())
}
