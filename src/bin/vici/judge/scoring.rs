//! How the results of a set's cases add up to a submission's verdict and points.
//!
//! The model is that of Kattis's default grader: a tree of groups. Its later format, DMOJ's batches
//! and Polygon's groups are special cases.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::verdict::{CaseResult, Credit, Verdict};

#[derive(Default)]
pub struct Scoring {
    pub root: Group,
    pub marking: Marking,
    /// `None` if the set gives no points, or puts no bound on them.
    pub max_points: Option<f64>,
}

/// Whether a set gives points.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Marking {
    #[default]
    PassFail,
    Points,
    /// Only if its checker turns out to give a score for some submission.
    PointsIfScored,
}

pub enum GroupItem {
    Case {
        /// In the set.
        index: usize,
        /// Its points for either result.
        accepted: f64,
        rejected: f64,
        failure_ends_judging: bool,
    },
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
    /// It is the set's fault if a submission earns more.
    pub max_score: Option<f64>,
    /// Likewise, if one that is accepted earns less.
    pub min_score: Option<f64>,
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
    /// That of the case that is first in the set, whichever item it is in.
    FirstCase,
    /// By this order, the worst first.
    WorstError(&'static [Verdict]),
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

#[derive(Clone, Copy, Default)]
pub struct Score<'a> {
    /// The case that gives the verdict, unless that is AC.
    pub failure: Option<&'a CaseResult>,
    pub points: f64,
    /// The first group whose points are out of bounds, with those and the bound.
    pub out_of_bounds: Option<(&'a Path, f64, f64)>,
    ends_judging: bool,
}

impl Score<'_> {
    pub fn verdict(self) -> Verdict {
        self.failure.map_or(Verdict::Accepted, |case| case.verdict)
    }
}

impl Scoring {
    pub fn with_points(max_points: Option<f64>, root: Group) -> Self {
        Self { root, marking: Marking::Points, max_points: max_points.map(round) }
    }

    /// Gives no points, and the verdict of the first case to fail.
    pub fn pass_fail(cases: impl IntoIterator<Item = usize>) -> Self {
        Self { root: Group::from_cases(cases, 0.0), ..Self::default() }
    }

    /// For this many cases of a set that says nothing of points. One that is accepted with no score earns
    /// 1, which is right whether the checker's scores are points or shares.
    pub fn without_rules(cases: usize) -> Self {
        let root = Group { continues_after_failure: true, ..Group::from_cases(0..cases, 1.0) };
        Self { root, marking: Marking::PointsIfScored, max_points: None }
    }
}

impl GroupItem {
    /// A case that earns nothing if it fails.
    pub fn case(index: usize, accepted: f64) -> Self {
        Self::Case { index, accepted, rejected: 0.0, failure_ends_judging: false }
    }
}

impl Group {
    pub fn from_cases(cases: impl IntoIterator<Item = usize>, points_each: f64) -> Self {
        let items = cases.into_iter().map(|index| GroupItem::case(index, points_each));
        Self { items: items.collect(), ..Self::default() }
    }

    /// An empty group that goes on after a failure.
    pub fn judging_all(verdict_mode: VerdictMode) -> Self {
        Self { continues_after_failure: true, verdict_mode, ..Self::default() }
    }

    /// Asks `result` for only those cases that the judge would run. One with no result counts as
    /// accepted.
    pub fn score<'a>(
        &'a self,
        mut result: impl FnMut(usize) -> Option<&'a CaseResult>,
    ) -> Score<'a> {
        let score = self.evaluate(&mut HashMap::new(), &mut result);
        Score { points: round(score.points), ..score }
    }

    /// As [`Self::score`], for `cases` that are in the set's order.
    pub fn score_cases<'a>(&'a self, cases: &'a [CaseResult]) -> Score<'a> {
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
    fn evaluate<'a>(
        &'a self,
        failed: &mut HashMap<&'a Path, &'a CaseResult>,
        result: &mut dyn FnMut(usize) -> Option<&'a CaseResult>,
    ) -> Score<'a> {
        let mut scores = Vec::new();
        for item in &self.items {
            let score = match item {
                &GroupItem::Case { index, accepted, rejected, failure_ends_judging } => {
                    let case = result(index);
                    let failure = case.filter(|case| case.has_failed());
                    let points = match case.and_then(|case| case.credit) {
                        Some(Credit::Points(points)) => points,
                        Some(Credit::Share(share)) => accepted * share,
                        None if failure.is_some() => rejected,
                        None => accepted,
                    };
                    let ends_judging = failure.is_some() && failure_ends_judging;
                    Score { failure, points, out_of_bounds: None, ends_judging }
                }
                GroupItem::Group(group) => {
                    let unmet = group.requires.iter().find_map(|name| failed.get(name.as_path()));
                    let score = match unmet {
                        Some(&failure) => Score { failure: Some(failure), ..Score::default() },
                        None => group.evaluate(failed, result),
                    };
                    failed.extend(score.failure.map(|case| (group.name.as_path(), case)));
                    score
                }
            };
            if self.ignores_sample {
                scores.clear();
            }
            scores.push(score);
            if score.ends_judging || (score.failure.is_some() && !self.continues_after_failure) {
                break;
            }
        }
        let points = self.points(&scores);
        let failure = self.failure(&scores);
        let max = self.max_score.filter(|&max| round(points) > round(max));
        let min = self.min_score.filter(|&min| round(points) < round(min) && failure.is_none());
        let out_of_bounds = max.or(min).map(|bound| (self.name.as_path(), round(points), bound));
        Score {
            failure,
            points,
            out_of_bounds: scores.iter().find_map(|score| score.out_of_bounds).or(out_of_bounds),
            ends_judging: scores.last().is_some_and(|score| score.ends_judging),
        }
    }

    fn failure<'a>(&self, scores: &[Score<'a>]) -> Option<&'a CaseResult> {
        if self.accepts_if_any_accepted && scores.iter().any(|score| score.failure.is_none()) {
            return None;
        }
        let mut failures = scores.iter().filter_map(|score| score.failure);
        match self.verdict_mode {
            VerdictMode::FirstError => failures.next(),
            VerdictMode::FirstCase => failures.min_by_key(|case| case.index),
            VerdictMode::WorstError(order) => {
                failures.min_by_key(|case| order.iter().position(|&bad| bad == case.verdict))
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
