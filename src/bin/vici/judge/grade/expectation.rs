//! What a submission must do, by the folder that it is filed in.

use std::ops::{Bound, RangeBounds};

use crate::judge::set::Set;
use crate::judge::set::config::Format;
use crate::judge::verdict::Judged;
use crate::judge::verdict::Verdict::{self, Accepted, RuntimeError, TimeLimit, WrongAnswer};

/// Each folder, and what the reports call its expectation.
const FOLDERS: [(&str, &str); 8] = [
    ("accepted", "AC"),
    ("partially_accepted", "PARTIAL"),
    ("wrong_answer", "WA"),
    ("time_limit_exceeded", "TLE"),
    ("run_time_error", "RTE"),
    ("brute_force", "BRUTE_FORCE"),
    ("rejected", "REJECTED"),
    ("compile_error", "CE"),
];

/// The verdicts that Kattis tells apart.
pub const KINDS: [Verdict; 4] = [Accepted, WrongAnswer, TimeLimit, RuntimeError];
const FAILURES: [Verdict; 3] = [WrongAnswer, TimeLimit, RuntimeError];

pub struct Expectation {
    pub label: &'static str,
    /// All must hold.
    pub conditions: Vec<Condition>,
}

#[derive(Clone)]
pub enum Condition {
    /// The submission's own.
    Verdict(Verdict),
    /// Every case has one of these kinds of verdict.
    Permitted(Vec<Verdict>),
    /// Some case has.
    Required(Vec<Verdict>),
    Points((Bound<f64>, Bound<f64>)),
}

pub fn is_verdict_folder(name: &str) -> bool {
    FOLDERS.iter().any(|(folder, _)| *folder == name)
}

impl Expectation {
    /// A folder that is named for no verdict expects nothing.
    pub fn of_folder(name: &str, set: &Set) -> Self {
        use Condition::{Permitted, Points, Required};
        let some_of = |permitted: &[Verdict], required: &[Verdict]| {
            vec![Permitted(permitted.to_vec()), Required(required.to_vec())]
        };
        let is_legacy = set.config.format == Some(Format::KattisLegacy);
        let is_kattis = is_legacy || set.config.format == Some(Format::Kattis2025);
        let failure = |verdict| match verdict {
            _ if !is_kattis => vec![Condition::Verdict(verdict)],
            TimeLimit if is_legacy => some_of(&[Accepted, WrongAnswer, TimeLimit], &[TimeLimit]),
            RuntimeError if is_legacy => vec![Required(vec![RuntimeError])],
            _ => some_of(&[Accepted, verdict], &[verdict]),
        };
        let conditions = match name {
            "accepted" => vec![Permitted(vec![Accepted])],
            "wrong_answer" => failure(WrongAnswer),
            "time_limit_exceeded" => failure(TimeLimit),
            "run_time_error" => failure(RuntimeError),
            "brute_force" => {
                some_of(&[Accepted, TimeLimit, RuntimeError], &[TimeLimit, RuntimeError])
            }
            "rejected" => vec![Required(FAILURES.to_vec())],
            "compile_error" => vec![Condition::Verdict(Verdict::CompileError)],
            "partially_accepted" => {
                let not_full = match set.scoring.max_points {
                    Some(max) => Points((Bound::Unbounded, Bound::Excluded(max))),
                    None => Required(FAILURES.to_vec()),
                };
                let not_failed = match set.scoring.max_points {
                    _ if is_legacy => Condition::Verdict(Accepted),
                    Some(_) => Points((Bound::Excluded(0.0), Bound::Unbounded)),
                    None => Required(vec![Accepted]),
                };
                vec![not_full, not_failed]
            }
            _ => Vec::new(),
        };
        let label = FOLDERS.iter().find(|(folder, _)| *folder == name);
        Self { label: label.map_or("CUSTOM", |(_, label)| label), conditions }
    }

    pub fn is_met(&self, verdict: Verdict, points: Option<f64>, cases: &[Judged]) -> bool {
        if Verdict::NOT_RUN.contains(&verdict) {
            return matches!(self.conditions[..], [Condition::Verdict(only)] if only == verdict);
        }
        self.conditions.iter().all(|condition| match condition {
            Condition::Verdict(expected) => {
                verdict == *expected || (verdict, *expected) == (Verdict::MemoryLimit, RuntimeError)
            }
            Condition::Permitted(kinds) => cases.iter().all(|case| is_among(case, kinds)),
            Condition::Required(kinds) => cases.iter().any(|case| is_among(case, kinds)),
            Condition::Points(range) => points.is_some_and(|points| range.contains(&points)),
        })
    }

    pub fn forbids(&self, case: &Judged) -> bool {
        let forbids = |condition: &Condition| matches!(condition, Condition::Permitted(kinds) if !is_among(case, kinds));
        self.conditions.iter().any(forbids)
    }

    /// The index of the first of `cases` after which no other can change whether it is met, other
    /// than through the submission's verdict and points.
    pub fn settled_at<'a>(&self, cases: impl Iterator<Item = &'a Judged> + Clone) -> Option<usize> {
        let broken_at = cases.clone().find(|case| self.forbids(case)).map(|case| case.index);
        let met_at = self.conditions.iter().try_fold(0, |latest, condition| match condition {
            Condition::Permitted(kinds) if KINDS.iter().any(|kind| !kinds.contains(kind)) => None,
            Condition::Required(kinds) => {
                cases.clone().find(|case| is_among(case, kinds)).map(|case| case.index.max(latest))
            }
            _ => Some(latest),
        });
        broken_at.or(met_at)
    }
}

/// To Kattis, too much memory is a crash, and too much output is a wrong answer.
fn is_among(case: &Judged, kinds: &[Verdict]) -> bool {
    kinds.contains(&match case.verdict {
        Verdict::MemoryLimit => RuntimeError,
        Verdict::OutputLimit => WrongAnswer,
        verdict => verdict,
    })
}
