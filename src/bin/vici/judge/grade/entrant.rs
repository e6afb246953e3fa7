//! One submission while it is graded.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use super::report::Outcome;
use super::submissions::Submission;
use crate::judge::Error;
use crate::judge::program::Program;
use crate::judge::referee::{Question, Referee};
use crate::judge::run::Output;
use crate::judge::set::Set;
use crate::judge::verdict::{Judged, Verdict};
use crate::lock;

pub struct Entrant<'a> {
    pub submission: &'a Submission,
    set: &'a Set,
    pub built: OnceLock<Result<Program, Error>>,
    /// By case.
    results: Vec<OnceLock<Result<Judged, Error>>>,
    /// The cases after this one are not worth running.
    last_case: AtomicUsize,
    failures: AtomicUsize,
    /// Under `--fail-fast`, whether each case may still bear on the outcome.
    wanted: Option<Mutex<Vec<bool>>>,
}

impl<'a> Entrant<'a> {
    pub fn new(submission: &'a Submission, set: &'a Set, fail_fast: bool) -> Self {
        Self {
            submission,
            set,
            built: OnceLock::new(),
            results: set.cases.iter().map(|_| OnceLock::new()).collect(),
            last_case: usize::MAX.into(),
            failures: 0.into(),
            wanted: fail_fast.then(|| vec![true; set.cases.len()].into()),
        }
    }

    pub fn build(&self, referee: &Referee) -> &Result<Program, Error> {
        self.built.get_or_init(|| referee.builder().build(&self.submission.sources))
    }

    /// Returns the result and the output, if it fails.
    pub fn run(&self, referee: &Referee, question: &Question) -> Option<(&Judged, Output)> {
        let Ok(program) = self.build(referee) else { return None };
        let index = question.index;
        let wanted = || self.wanted.as_ref().map(lock);
        if index > self.last_case.load(Relaxed) || wanted().is_some_and(|wanted| !wanted[index]) {
            return None;
        }
        let (result, output) = match referee.judge(program, question) {
            Ok((judged, output)) => (Ok(judged), output),
            Err(obstacle) => {
                self.stop_after(index);
                (Err(obstacle), Output::default())
            }
        };
        let judged = self.results[index].get_or_init(|| result).as_ref().ok()?;
        if !judged.has_failed() {
            return None;
        }
        // Counting takes a pass over the set, so a large one is not counted after every failure.
        let is_due =
            self.failures.fetch_add(1, Relaxed).is_multiple_of(1 + self.results.len() / 256);
        if is_due && let Some(mut wanted) = wanted() {
            *wanted = self.cases_that_count();
        }
        Some((judged, output))
    }

    pub fn stop_after(&self, index: usize) {
        self.last_case.fetch_min(index, Relaxed);
    }

    /// The time of its slowest run, unless it was too slow for one.
    pub fn slowest_run(&self) -> Option<Duration> {
        let is_in_time = self.judged().all(|case| case.verdict != Verdict::TimeLimit);
        self.judged().map(|case| case.charged_time).max().filter(|_| is_in_time)
    }

    /// Forgets its runs, and keeps its build.
    pub fn start_again(&mut self) {
        let built = std::mem::take(&mut self.built);
        *self = Self { built, ..Self::new(self.submission, self.set, self.wanted.is_some()) };
    }

    /// Takes the results. Under `--fail-fast` they are the same whatever ran side by side.
    pub fn outcome(&mut self) -> Result<Outcome<'_>, Error> {
        let counts = self.wanted.as_ref().map(|_| self.cases_that_count());
        let results = self.results.drain(..).filter_map(OnceLock::into_inner);
        let mut cases: Vec<Judged> = results.collect::<Result<_, _>>()?;
        cases.retain(|case| counts.as_ref().is_none_or(|counts| counts[case.index]));
        Ok(Outcome::Ran(self.built.wait().as_ref().map_err(Error::clone)?, cases))
    }

    fn judged(&self) -> impl Iterator<Item = &Judged> + Clone {
        self.results.iter().filter_map(|result| result.get()?.as_ref().ok())
    }

    /// By the results so far: those that the set's judge would run, and all up to the first failure
    /// and up to the case that settles whether it is as expected. More results only make them fewer.
    fn cases_that_count(&self) -> Vec<bool> {
        let first_failure = self.judged().find(|case| case.has_failed()).map(|case| case.index);
        let settled_at = self.submission.expectation.settled_at(self.judged());
        let last = first_failure.zip(settled_at).map_or(usize::MAX, |(a, b)| a.max(b));
        let mut counts: Vec<bool> = (0..self.results.len()).map(|index| index <= last).collect();
        self.set.scoring.root.score(|index| {
            counts[index] = true;
            self.results[index].get()?.as_ref().ok()
        });
        counts
    }
}
