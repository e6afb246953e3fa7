//! The build and the results of one submission while it is graded.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use super::submissions::Submission;
use crate::judge::Result;
use crate::judge::program::Program;
use crate::judge::referee::{LoadedCase, Referee};
use crate::judge::set::Set;
use crate::judge::verdict::{CaseResult, Verdict};
use crate::lock;

pub struct SubmissionState<'a> {
    pub submission: &'a Submission,
    set: &'a Set,
    program: OnceLock<Result<Program>>,
    /// By case.
    results: Vec<OnceLock<Result<CaseResult>>>,
    /// The cases after this one are not run.
    last_case: AtomicUsize,
    failures: AtomicUsize,
    /// Under `--fail-fast`, a recent value of [`Self::needed_cases`].
    needed: Option<Mutex<Vec<bool>>>,
}

impl<'a> SubmissionState<'a> {
    pub fn new(submission: &'a Submission, set: &'a Set, fail_fast: bool) -> Self {
        Self {
            submission,
            set,
            program: OnceLock::new(),
            results: set.cases.iter().map(|_| OnceLock::new()).collect(),
            last_case: usize::MAX.into(),
            failures: 0.into(),
            needed: fail_fast.then(|| vec![true; set.cases.len()].into()),
        }
    }

    pub fn build(&self, referee: &Referee) -> &Result<Program> {
        self.program.get_or_init(|| referee.builder().build(&self.submission.sources))
    }

    /// If the program fails the case, returns the result and its stdout.
    pub fn run(&self, referee: &Referee, case: &LoadedCase) -> Option<(&CaseResult, Vec<u8>)> {
        let program = self.build(referee).as_ref().ok()?;
        let is_needed = self.needed.as_ref().is_none_or(|needed| lock(needed)[case.index]);
        if !is_needed || !self.is_pending(case.index) {
            return None;
        }
        let (result, stdout) = match referee.judge(program, case) {
            Ok((result, output)) => (Ok(result), output.stdout),
            Err(error) => {
                self.stop_after(case.index);
                (Err(error), Vec::new())
            }
        };
        let result = self.results[case.index].get_or_init(|| result);
        let failure = result.as_ref().ok().filter(|result| result.has_failed())?;
        // An update takes a pass over the set, so a large set does not get one after every failure.
        if let Some(needed) = &self.needed
            && self.failures.fetch_add(1, Relaxed).is_multiple_of(1 + self.results.len() / 256)
        {
            let mut needed = lock(needed);
            *needed = self.needed_cases();
        }
        Some((failure, stdout))
    }

    /// Whether the case has no result, and may still be run.
    fn is_pending(&self, index: usize) -> bool {
        self.results[index].get().is_none() && index <= self.last_case.load(Relaxed)
    }

    /// The cases that `--fail-fast` has skipped, and that later results have made necessary. A
    /// failure that ends the judging no longer does so once a group that it depends on has failed.
    pub fn missing_cases(&self) -> Vec<usize> {
        let (Some(needed), Some(Ok(_))) = (&self.needed, self.program.get()) else {
            return Vec::new();
        };
        let mut needed = lock(needed);
        *needed = self.needed_cases();
        (0..needed.len()).filter(|&index| needed[index] && self.is_pending(index)).collect()
    }

    pub fn stop_after(&self, index: usize) {
        self.last_case.fetch_min(index, Relaxed);
    }

    /// `None` if it has not run, or has timed out.
    pub fn slowest_run(&self) -> Option<Duration> {
        if self.judged().any(|result| result.verdict == Verdict::TimeLimit) {
            return None;
        }
        self.judged().map(|result| result.charged_time).max()
    }

    /// Keeps the build.
    pub fn clear_results(&mut self) {
        let program = std::mem::take(&mut self.program);
        *self = Self { program, ..Self::new(self.submission, self.set, self.needed.is_some()) };
    }

    /// Under `--fail-fast` only the needed results are kept, so they do not depend on scheduling.
    pub fn finish(self) -> Result<(Program, Vec<CaseResult>)> {
        let needed = self.needed.is_some().then(|| self.needed_cases());
        let results = self.results.into_iter().filter_map(OnceLock::into_inner);
        let mut results: Vec<CaseResult> = results.collect::<Result<_>>()?;
        results.retain(|result| needed.as_ref().is_none_or(|needed| needed[result.index]));
        Ok((self.program.into_inner().expect("a pass has built every submission")?, results))
    }

    fn judged(&self) -> impl Iterator<Item = &CaseResult> + Clone {
        self.results.iter().filter_map(|result| result.get()?.as_ref().ok())
    }

    /// Which cases can affect the outcome, by the results so far: those that the set's judge would
    /// run, and all up to the first failure and up to the case that settles the expectation.
    fn needed_cases(&self) -> Vec<bool> {
        let first_failure = self.judged().find(|case| case.has_failed()).map(|case| case.index);
        let settled_at = self.submission.expectation.settled_at(self.judged());
        let last = first_failure.zip(settled_at).map_or(usize::MAX, |(a, b)| a.max(b));
        let mut needed: Vec<bool> = (0..self.results.len()).map(|index| index <= last).collect();
        self.set.scoring.root.score(|index| {
            needed[index] = true;
            self.results[index].get()?.as_ref().ok()
        });
        needed
    }
}
