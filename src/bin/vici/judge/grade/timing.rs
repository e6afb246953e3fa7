//! Derives a package's time limit from its accepted submissions.

use std::sync::Mutex;
use std::time::Duration;

use vici::escape;

use super::submissions::Finder;
use super::{GradeOptions, Grader, Report};
use crate::exclude::Excludes;
use crate::judge::Result;
use crate::judge::cases::Cases;
use crate::judge::expectation::TimeBound;
use crate::judge::referee::{Referee, SLEEP_FACTOR};
use crate::judge::set::Set;
use crate::judge::set::config::Timing;
use crate::judge::verdict::Verdict;
use crate::lock;

/// The limit on the accepted submissions while the real one is being derived from them.
const PROVISIONAL_TIME_LIMIT: Duration = Duration::from_secs(60);

pub struct DerivedLimit {
    pub limit: Duration,
    pub timing: Timing,
    /// `None` if no accepted submission could be timed.
    pub slowest: Option<Duration>,
    /// The name of the first that could not, safe to show.
    pub untimed: Option<String>,
}

/// The limit that the submissions of the package `set` get, for other programs to be judged by.
pub fn derive_time_limit(referee: &mut Referee, set: &Set, timing: Timing) -> Result<DerivedLimit> {
    let (builder, excludes) = (referee.builder(), &Excludes::default());
    let finder = Finder { set, builder, excludes, by_folder: false, is_output: &|_| false };
    let submissions = finder.find(&[])?.submissions;
    referee.workbench.keep_private(submissions.iter().map(|submission| &*submission.path))?;
    let cases = Cases::check(referee, set)?;
    let report = Mutex::new(Report::new(submissions.len()));
    let indices = 0..submissions.len();
    let options = GradeOptions { checks_package: true, ..GradeOptions::default() };
    let grader = Grader::new(&cases, &submissions, indices.clone(), options, &report, &|_| {})?;
    // `--entry` is about the other programs.
    let entry = referee.entry.take();
    let derived = grader.derive_time_limit(referee, timing, &mut indices.collect());
    referee.entry = entry;
    grader.fatal.get().cloned().map_or(Ok(derived), Err)
}

impl Grader<'_> {
    /// Times those of the `waiting` submissions that bound the limit from below, each up to its first
    /// timeout. Those that have none are done, and no longer wait.
    pub(super) fn derive_time_limit(
        &self,
        referee: &mut Referee,
        timing: Timing,
        waiting: &mut Vec<usize>,
    ) -> DerivedLimit {
        let bound = |index: usize| self.submissions[index].expectation.time_bound;
        let accepted = waiting.extract_if(.., |index| bound(*index) == Some(TimeBound::Lower));
        let mut accepted = Vec::from_iter(accepted);
        referee.rules.time_limit = PROVISIONAL_TIME_LIMIT;
        let is_timeout = |verdict| verdict == Verdict::TimeLimit;
        self.run(referee, accepted.clone(), is_timeout, &|index, trial| {
            if trial.has_timed_out() {
                lock(&self.untimed).insert(index, trial.program);
            } else {
                self.end(referee, index, trial);
            }
        });
        waiting.extend(lock(&self.untimed).keys());

        let mut report = lock(self.report);
        let mut slowest = None;
        for row in report.rows_mut(self.indices.clone()) {
            slowest = slowest.max(row.cases.iter().map(|case| case.charged_time).max());
            // One that fails may have ended before its work.
            accepted.retain(|&index| index != row.index || !row.as_expected);
        }
        let limit = timing.time_limit(slowest.unwrap_or_default());
        for row in report.rows_mut(self.indices.clone()) {
            row.time_limit_seconds = limit.as_secs_f64();
        }
        // One that has slept for longer than the limit allows is judged again.
        let longest = (limit * SLEEP_FACTOR).as_secs_f64();
        let sleepers =
            report.rows_mut(self.indices.clone()).filter(|row| row.usage.seconds > Some(longest));
        for index in Vec::from_iter(sleepers.map(|row| row.index)) {
            report.remove(index);
            waiting.push(index);
        }
        let untimed = accepted.first().map(|&index| escape::path(&self.submissions[index].path));
        DerivedLimit { limit, timing, slowest, untimed }
    }
}
