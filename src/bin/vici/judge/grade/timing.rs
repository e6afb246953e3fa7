//! Derives a package's time limit from its accepted submissions.

use std::sync::Mutex;
use std::time::Duration;

use vici::escape;

use super::submissions::Finder;
use super::{GradeOptions, Grader, Row};
use crate::exclude::Excludes;
use crate::judge::Result;
use crate::judge::cases::Cases;
use crate::judge::expectation::TimeBound;
use crate::judge::referee::{Referee, SLEEP_FACTOR};
use crate::judge::set::Set;
use crate::judge::set::config::Timing;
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
    let cases = &Cases::check(referee, set)?;
    let options = GradeOptions { checks_package: true, ..GradeOptions::default() };
    let grader = Grader { cases, submissions: &submissions, options, observe: &|_| {} };
    // `--entry` is about the other programs.
    let entry = referee.entry.take();
    let timed = grader.time_accepted(referee, timing, &Vec::from_iter(0..submissions.len()));
    referee.entry = entry;
    timed.map(|(derived, _)| derived)
}

impl Grader<'_> {
    /// Times those of the submissions in `indices` that bound the limit from below. Also returns the
    /// rows that hold under the new limit, so that those need not be judged again.
    pub(super) fn time_accepted(
        &self,
        referee: &mut Referee,
        timing: Timing,
        indices: &[usize],
    ) -> Result<(DerivedLimit, Vec<Row>)> {
        let mut accepted = indices.to_vec();
        let bound = |index: usize| self.submissions[index].expectation.time_bound;
        accepted.retain(|&index| bound(index) == Some(TimeBound::Lower));
        referee.rules.time_limit = PROVISIONAL_TIME_LIMIT;
        let rows = Mutex::new(Vec::new());
        self.run(referee, &accepted, true, &|row| lock(&rows).push(row))?;
        let mut rows = std::mem::take(&mut *lock(&rows));

        let slowest = rows.iter().flat_map(|row| &row.cases).map(|case| case.charged_time).max();
        let limit = timing.time_limit(slowest.unwrap_or_default());
        // One that fails may have ended before its work.
        accepted.retain(|&index| !rows.iter().any(|row| row.index == index && row.as_expected));
        let untimed = accepted.first().map(|&index| escape::path(&self.submissions[index].path));
        // One may have slept for longer than the limit allows.
        rows.retain(|row| row.usage.seconds <= Some((limit * SLEEP_FACTOR).as_secs_f64()));
        rows.iter_mut().for_each(|row| row.time_limit_seconds = limit.as_secs_f64());
        Ok((DerivedLimit { limit, timing, slowest, untimed }, rows))
    }
}
