//! How the results of a set's cases add up to a submission's verdict and points.
//!
//! The model is that of Kattis's default grader: a tree of groups. Its later format and DMOJ's
//! batches are special cases.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::verdict::{CaseResult, Verdict};

/// Kattis's order, the worst first.
const SEVERITY: [Verdict; 5] = [
    Verdict::RuntimeError,
    Verdict::MemoryLimit,
    Verdict::TimeLimit,
    Verdict::OutputLimit,
    Verdict::WrongAnswer,
];

#[derive(Default)]
pub struct Scoring {
    pub root: Group,
    /// `None` if the set gives no points.
    pub max_points: Option<f64>,
}

/// A case has its index in the set, and its points for either result.
pub enum GroupItem {
    Case { index: usize, accepted: f64, rejected: f64 },
    Group(Group),
}

/// By default, a group ends at its first failure, has that verdict, and adds up its points.
#[derive(Default)]
pub struct Group {
    pub name: PathBuf,
    pub items: Vec<GroupItem>,
    /// Earlier groups that must be accepted, or this one fails and earns nothing.
    pub requires: Vec<PathBuf>,
    pub continues_after_failure: bool,
    /// If it is judged and fails, the group around it ends in any case.
    pub failure_ends_judging: bool,
    /// Only the last item to be judged counts.
    pub ignores_sample: bool,
    pub verdict_mode: VerdictMode,
    pub accepts_if_any_accepted: bool,
    pub aggregation: Aggregation,
}

#[derive(Clone, Copy, Default)]
pub enum VerdictMode {
    #[default]
    FirstError,
    WorstError,
    AlwaysAccept,
}

/// How a group's points follow from those of the items that were judged.
#[derive(Clone, Copy, Default)]
pub enum Aggregation {
    #[default]
    Sum,
    Average,
    Min,
    Max,
    /// As `Min`, but an item that was not judged counts as 0.
    Batch,
}

#[derive(Clone, Copy)]
pub struct Score<'a> {
    /// The case that gives the verdict, unless that is AC.
    pub failure: Option<&'a CaseResult>,
    pub points: f64,
}

impl Score<'_> {
    pub fn verdict(self) -> Verdict {
        self.failure.map_or(Verdict::Accepted, |case| case.verdict)
    }
}

impl Scoring {
    /// The scoring of a set with these problems. It has points if each of them has.
    pub fn join(parts: Vec<Self>) -> Self {
        let max_points: Option<f64> = parts.iter().map(|part| part.max_points).sum();
        let items = parts.into_iter().map(|part| GroupItem::Group(part.root)).collect();
        let continues_after_failure = max_points.is_some();
        let root = Group { items, continues_after_failure, ..Group::default() };
        Self { root, max_points: max_points.map(round) }
    }

    /// Gives no points, and the verdict of the first case to fail.
    pub fn pass_fail(cases: impl IntoIterator<Item = usize>) -> Self {
        Self { root: Group::from_cases(cases, 0.0), max_points: None }
    }
}

impl Group {
    pub fn from_cases(cases: impl IntoIterator<Item = usize>, points_each: f64) -> Self {
        let case = |index| GroupItem::Case { index, accepted: points_each, rejected: 0.0 };
        Self { items: cases.into_iter().map(case).collect(), ..Self::default() }
    }

    /// Asks `result` for only those cases that the judge would run. One with no result counts as
    /// accepted.
    pub fn score<'a>(&self, mut result: impl FnMut(usize) -> Option<&'a CaseResult>) -> Score<'a> {
        let score = self.evaluate(&mut HashMap::new(), &mut result);
        Score { points: round(score.points), ..score }
    }

    /// As [`Self::score`], for `cases` that are in the set's order.
    pub fn score_cases<'a>(&self, cases: &'a [CaseResult]) -> Score<'a> {
        self.score(|index| cases.get(cases.binary_search_by_key(&index, |case| case.index).ok()?))
    }

    /// What a submission earns that passes every case.
    pub fn full_points(&self) -> f64 {
        self.score(|_| None).points
    }

    /// Maps the index of each case through `new_indices`.
    pub fn renumber(&mut self, new_indices: &[usize]) {
        for item in &mut self.items {
            match item {
                GroupItem::Case { index, .. } => *index = new_indices[*index],
                GroupItem::Group(group) => group.renumber(new_indices),
            }
        }
    }

    /// `failed` has each group that has failed so far, with the case that gave its verdict.
    fn evaluate<'a, 'g>(
        &'g self,
        failed: &mut HashMap<&'g Path, &'a CaseResult>,
        result: &mut dyn FnMut(usize) -> Option<&'a CaseResult>,
    ) -> Score<'a> {
        let mut scores = Vec::new();
        for item in &self.items {
            let mut ends_on_failure = !self.continues_after_failure;
            let score = match item {
                &GroupItem::Case { index, accepted, rejected } => {
                    let failure = result(index).filter(|case| case.has_failed());
                    let earned = |case: &CaseResult| rejected + accepted * case.partial_credit;
                    Score { failure, points: failure.map_or(accepted, earned) }
                }
                GroupItem::Group(group) => {
                    let unmet = group.requires.iter().find_map(|name| failed.get(name.as_path()));
                    let score = if let Some(&failure) = unmet {
                        Score { failure: Some(failure), points: 0.0 }
                    } else {
                        ends_on_failure |= group.failure_ends_judging;
                        group.evaluate(failed, result)
                    };
                    failed.extend(score.failure.map(|case| (group.name.as_path(), case)));
                    score
                }
            };
            if self.ignores_sample {
                scores.clear();
            }
            scores.push(score);
            if score.failure.is_some() && ends_on_failure {
                break;
            }
        }
        Score { failure: self.failure(&scores), points: self.points(&scores) }
    }

    fn failure<'a>(&self, scores: &[Score<'a>]) -> Option<&'a CaseResult> {
        if self.accepts_if_any_accepted && scores.iter().any(|score| score.failure.is_none()) {
            return None;
        }
        let mut failures = scores.iter().filter_map(|score| score.failure);
        match self.verdict_mode {
            VerdictMode::FirstError => failures.next(),
            VerdictMode::WorstError => {
                failures.min_by_key(|case| SEVERITY.iter().position(|&bad| bad == case.verdict))
            }
            VerdictMode::AlwaysAccept => None,
        }
    }

    fn points(&self, scores: &[Score<'_>]) -> f64 {
        let points = scores.iter().map(|score| score.points);
        match self.aggregation {
            Aggregation::Sum => points.sum(),
            Aggregation::Average => points.sum::<f64>() / scores.len().max(1) as f64,
            Aggregation::Batch if scores.len() < self.items.len() => 0.0,
            Aggregation::Min | Aggregation::Batch => points.reduce(f64::min).unwrap_or(0.0),
            Aggregation::Max => points.reduce(f64::max).unwrap_or(0.0),
        }
    }
}

/// To six decimals, so that three thirds of 100 are 100. Adding 0 turns -0 into 0.
fn round(points: f64) -> f64 {
    (points * 1e6).round() / 1e6 + 0.0
}
