//! What is expected of a submission, by the folder that it is filed in.

use std::ops::{Bound, RangeBounds};

use crate::judge::scoring::Marking;
use crate::judge::set::Set;
use crate::judge::set::config::SetFormat;
use crate::judge::verdict::CaseResult;
use crate::judge::verdict::Verdict::{self, Accepted, RuntimeError, TimeLimit, WrongAnswer};

/// Each verdict folder, and its label in the reports.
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
pub const KATTIS_VERDICTS: [Verdict; 4] = [Accepted, WrongAnswer, TimeLimit, RuntimeError];

pub struct Expectation {
    pub label: &'static str,
    /// All must hold.
    pub conditions: Vec<Condition>,
    /// How it bears on the time limit, if it is one of a package's own.
    pub time_bound: Option<TimeBound>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TimeBound {
    /// A derived limit is a multiple of its time.
    Lower,
    /// It must be too slow by the safety margin.
    Upper,
}

#[derive(Clone)]
pub enum Condition {
    /// The whole submission gets this verdict.
    Verdict(Verdict),
    /// Every case gets one of these.
    Permitted(Vec<Verdict>),
    /// Some case gets one of these.
    Required(Vec<Verdict>),
    Points((Bound<f64>, Bound<f64>)),
}

/// `None` unless `name` is that of a verdict folder.
pub fn folder_label(name: &str) -> Option<&'static str> {
    FOLDERS.iter().find(|(folder, _)| *folder == name).map(|(_, label)| *label)
}

impl Expectation {
    /// Any folder other than a verdict folder gives no conditions.
    pub fn for_folder(name: &str, set: &Set) -> Self {
        use Condition::{Permitted, Points, Required};
        let some_of = |permitted: &[Verdict], required: &[Verdict]| {
            vec![Permitted(permitted.to_vec()), Required(required.to_vec())]
        };
        let failure = |verdict| match (set.config.format, verdict) {
            (None | Some(SetFormat::Dmoj | SetFormat::Polygon), _) => {
                vec![Condition::Verdict(verdict)]
            }
            (Some(SetFormat::KattisLegacy), RuntimeError) => vec![Required(vec![RuntimeError])],
            (Some(SetFormat::KattisLegacy), TimeLimit) => {
                some_of(&[Accepted, WrongAnswer, TimeLimit], &[TimeLimit])
            }
            _ => some_of(&[Accepted, verdict], &[verdict]),
        };
        let any_failure = Required(vec![WrongAnswer, TimeLimit, RuntimeError]);
        let conditions = match name {
            "accepted" => vec![Permitted(vec![Accepted])],
            "wrong_answer" => failure(WrongAnswer),
            "time_limit_exceeded" => failure(TimeLimit),
            "run_time_error" => failure(RuntimeError),
            "brute_force" => {
                some_of(&[Accepted, TimeLimit, RuntimeError], &[TimeLimit, RuntimeError])
            }
            "rejected" => vec![any_failure],
            "compile_error" => vec![Condition::Verdict(Verdict::CompileError)],
            "partially_accepted" => {
                let has_points = set.scoring.marking == Marking::Points;
                let not_failed = if set.config.format == Some(SetFormat::KattisLegacy) {
                    Condition::Verdict(Accepted)
                } else if has_points {
                    Points((Bound::Excluded(0.0), Bound::Unbounded))
                } else {
                    Required(vec![Accepted])
                };
                let top = set.scoring.max_points.map_or(Bound::Unbounded, Bound::Excluded);
                vec![
                    if has_points { Points((Bound::Unbounded, top)) } else { any_failure },
                    not_failed,
                ]
            }
            _ => Vec::new(),
        };
        let time_bound = match name {
            "accepted" => Some(TimeBound::Lower),
            "time_limit_exceeded" => Some(TimeBound::Upper),
            _ => None,
        };
        Self { label: folder_label(name).unwrap_or("CUSTOM"), conditions, time_bound }
    }

    pub fn is_met(&self, verdict: Verdict, points: Option<f64>, cases: &[CaseResult]) -> bool {
        if Verdict::NOT_RUN.contains(&verdict) {
            return matches!(self.conditions[..], [Condition::Verdict(only)] if only == verdict);
        }
        self.conditions.iter().all(|condition| match condition {
            Condition::Verdict(RuntimeError) if verdict == Verdict::MemoryLimit => true,
            Condition::Verdict(expected) => verdict == *expected,
            Condition::Permitted(verdicts) => cases.iter().all(|case| is_among(case, verdicts)),
            Condition::Required(verdicts) => cases.iter().any(|case| fulfils(case, verdicts)),
            Condition::Points(range) => points.is_some_and(|points| range.contains(&points)),
        })
    }

    pub fn forbids(&self, case: &CaseResult) -> bool {
        self.conditions.iter().any(|condition| match condition {
            Condition::Permitted(verdicts) => !is_among(case, verdicts),
            _ => false,
        })
    }

    /// The index of the first of `cases` after which no other can change whether it is met, other
    /// than through the submission's verdict and points.
    pub fn settled_at<'a>(
        &self,
        cases: impl Iterator<Item = &'a CaseResult> + Clone,
    ) -> Option<usize> {
        if let Some(forbidden) = cases.clone().find(|case| self.forbids(case)) {
            return Some(forbidden.index);
        }
        let permits_all = |list: &[Verdict]| KATTIS_VERDICTS.iter().all(|one| list.contains(one));
        let mut last = 0;
        for condition in &self.conditions {
            match condition {
                Condition::Permitted(verdicts) if !permits_all(verdicts) => return None,
                Condition::Required(verdicts) => {
                    last = last.max(cases.clone().find(|case| fulfils(case, verdicts))?.index);
                }
                _ => {}
            }
        }
        Some(last)
    }
}

/// To Kattis, too much memory is a crash, and too much output is a wrong answer.
fn is_among(case: &CaseResult, verdicts: &[Verdict]) -> bool {
    verdicts.contains(&match case.verdict {
        Verdict::MemoryLimit => RuntimeError,
        Verdict::OutputLimit => WrongAnswer,
        verdict => verdict,
    })
}

/// A timeout within the safety margin does not count as one that is required.
fn fulfils(case: &CaseResult, required: &[Verdict]) -> bool {
    is_among(case, required) && !case.is_within_margin
}
