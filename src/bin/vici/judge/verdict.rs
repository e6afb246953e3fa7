//! Verdicts, and the record of one case.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::{Serialize, Serializer};

use super::run::Usage;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Accepted,
    WrongAnswer,
    TimeLimit,
    RuntimeError,
    OutputLimit,
    MemoryLimit,
    CompileError,
    /// A submission that could not be tried.
    Skipped,
}

impl Verdict {
    /// Those that one case can get.
    pub const OF_A_CASE: [Self; 6] = [
        Self::Accepted,
        Self::WrongAnswer,
        Self::TimeLimit,
        Self::RuntimeError,
        Self::OutputLimit,
        Self::MemoryLimit,
    ];
    /// Those that only a whole submission can get.
    pub const OF_A_SOURCE: [Self; 2] = [Self::CompileError, Self::Skipped];

    pub fn code(self) -> &'static str {
        ["AC", "WA", "TLE", "RTE", "OLE", "MLE", "CE", "SKIP"][self as usize]
    }

    /// For someone who does not know the codes.
    pub fn meaning(self) -> &'static str {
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

    /// How often each of `kinds` occurs in `seen`.
    pub fn count(
        kinds: impl IntoIterator<Item = Self>,
        seen: impl Iterator<Item = Self> + Clone,
    ) -> BTreeMap<Self, usize> {
        let count = |kind| seen.clone().filter(|&verdict| verdict == kind).count();
        kinds.into_iter().map(|kind| (kind, count(kind))).collect()
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        to.pad(self.code())
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(self.code())
    }
}

/// One program on one case.
#[derive(Serialize)]
pub struct Judged {
    pub name: String,
    pub verdict: Verdict,
    #[serde(flatten)]
    pub usage: Usage,
    /// What went wrong, safe to show.
    pub detail: String,
    /// The case's, in the set.
    #[serde(skip)]
    pub index: usize,
    /// What counted against the time limit.
    #[serde(skip)]
    pub charged_time: Duration,
    /// The share of the case's points that it earns if it has failed.
    #[serde(skip)]
    pub partial_credit: f64,
    /// The file that the program seems to have wanted its input from.
    #[serde(skip)]
    pub data_file: Option<String>,
    #[serde(skip)]
    pub may_be_function: bool,
    /// vici would give the stored answer too, or knows none.
    #[serde(skip)]
    pub is_trusted: bool,
}

impl Judged {
    pub fn has_failed(&self) -> bool {
        self.verdict != Verdict::Accepted
    }
}

pub fn first_failure(cases: &[Judged]) -> Option<&Judged> {
    cases.iter().find(|case| case.has_failed())
}

/// What a user might do about the failures among `cases`.
pub fn hint(cases: &[Judged]) -> Option<String> {
    if let Some(file) = cases.iter().find_map(|case| case.data_file.as_ref()) {
        return Some(format!(
            "the program seems to open {file}, but a case comes on standard input"
        ));
    }
    let may_be_function = cases.first()?.may_be_function && cases.iter().all(Judged::has_failed);
    may_be_function.then(|| "it defines `solution` but reads input, so it was run as a program; try --style function".into())
}
