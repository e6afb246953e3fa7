//! One program's results on a set, and which of its cases it has yet to run.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use super::Result;
use super::cases::Cases;
use super::expectation::Expectation;
use super::program::Program;
use super::scoring::Marking;
use super::verdict::{CaseResult, Verdict};
use crate::lock;

pub struct Trial<'a> {
    pub program: Arc<Program>,
    /// A run may go on until it has taken this many times the time limit.
    pub margin: f64,
    cases: &'a Cases<'a>,
    /// By case.
    results: Vec<OnceLock<Result<CaseResult>>>,
    /// The cases after the first to get such a verdict are not run.
    ends_at: fn(Verdict) -> bool,
    last_case: AtomicUsize,
    shortcut: Option<Shortcut<'a>>,
}

/// Skips the cases that can change neither the verdict, the points, nor whether those are as expected.
struct Shortcut<'a> {
    expectation: &'a Expectation,
    /// A recent value of [`Trial::needed_cases`].
    needed: Mutex<Vec<bool>>,
    failures: AtomicUsize,
}

impl<'a> Trial<'a> {
    pub fn new(program: Arc<Program>, cases: &'a Cases<'a>, ends_at: fn(Verdict) -> bool) -> Self {
        let results = cases.set.cases.iter().map(|_| OnceLock::new()).collect();
        let last_case = usize::MAX.into();
        Self { program, margin: 1.0, cases, results, ends_at, last_case, shortcut: None }
    }

    /// Makes it run only the cases that its outcome needs.
    pub fn skip_needless_cases(&mut self, expectation: &'a Expectation) {
        let needed = vec![true; self.results.len()].into();
        self.shortcut = Some(Shortcut { expectation, needed, failures: 0.into() });
    }

    /// The cases to run next. One that was skipped may be among them: a failure that ends the judging
    /// no longer does so once a group that it depends on has failed.
    pub fn missing_cases(&self) -> Vec<usize> {
        self.update_shortcut();
        self.cases.usable.iter().copied().filter(|&index| self.is_missing(index)).collect()
    }

    pub fn is_missing(&self, index: usize) -> bool {
        self.results[index].get().is_none()
            && index <= self.last_case.load(Relaxed)
            && self.shortcut.as_ref().is_none_or(|shortcut| lock(&shortcut.needed)[index])
    }

    /// An error ends the trial, unless the case may turn out to be needless.
    pub fn record(&self, index: usize, result: Result<CaseResult>) {
        let result = self.results[index].get_or_init(|| result);
        if result.as_ref().map_or(self.shortcut.is_none(), |result| (self.ends_at)(result.verdict))
        {
            self.last_case.fetch_min(index, Relaxed);
        }
        // An update takes a pass over the set, so a large set does not get one after every failure.
        if let Some(shortcut) = &self.shortcut
            && result.as_ref().is_ok_and(CaseResult::has_failed)
            && shortcut.failures.fetch_add(1, Relaxed).is_multiple_of(1 + self.results.len() / 256)
        {
            self.update_shortcut();
        }
    }

    pub fn has_timed_out(&self) -> bool {
        self.judged().any(|result| result.verdict == Verdict::TimeLimit)
    }

    /// In the set's order. Only the needed ones are kept, so they do not depend on scheduling.
    pub fn into_results(self) -> Result<Vec<CaseResult>> {
        let needed = self.shortcut.as_ref().map(|it| self.needed_cases(it.expectation));
        let results = self.results.into_iter().take(self.last_case.into_inner().saturating_add(1));
        let is_needed = |index: usize| needed.as_ref().is_none_or(|needed| needed[index]);
        let results = results.enumerate().filter(|&(index, _)| is_needed(index));
        results.filter_map(|(_, result)| result.into_inner()).collect()
    }

    fn judged(&self) -> impl Iterator<Item = &CaseResult> + Clone {
        self.results.iter().filter_map(|result| result.get()?.as_ref().ok())
    }

    fn update_shortcut(&self) {
        if let Some(shortcut) = &self.shortcut {
            let mut needed = lock(&shortcut.needed);
            *needed = self.needed_cases(shortcut.expectation);
        }
    }

    /// Which cases can affect the outcome, by the results so far: those that the set's judge would
    /// run, and all up to the first failure and up to the case that settles the expectation.
    fn needed_cases(&self, expectation: &Expectation) -> Vec<bool> {
        let first_failure = self.judged().find(|case| case.has_failed()).map(|case| case.index);
        let settled_at = expectation.settled_at(self.judged());
        let last = first_failure.zip(settled_at).map_or(usize::MAX, |(a, b)| a.max(b));
        let mut needed: Vec<bool> = (0..self.results.len()).map(|index| index <= last).collect();
        let scoring = &self.cases.set.scoring;
        // Whether such a set has points is not known yet, so only its verdict counts.
        if scoring.marking != Marking::PointsIfScored {
            scoring.root.score(|index| {
                needed[index] = true;
                self.results[index].get()?.as_ref().ok()
            });
        }
        needed
    }
}
