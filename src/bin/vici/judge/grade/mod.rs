//! Judges many submissions on one set.

pub mod baseline;
mod export;
mod report;
pub mod submissions;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

pub use report::{Report, Row};
use submissions::Submission;

use super::cases::Cases;
use super::program::Program;
use super::referee::{LoadedCase, Referee};
use super::rules::TimeSource;
use super::schedule::Schedule;
use super::set::config::Timing;
use super::set::{Set, SetFaultKind};
use super::trial::Trial;
use super::verdict::{CaseResult, Verdict};
use super::{Error, Result, shrink};
use crate::lock;

/// The limit on the accepted submissions while the real one is being derived from them.
const PROVISIONAL_TIME_LIMIT: Duration = Duration::from_secs(60);

pub struct GradeOptions {
    pub fail_fast: bool,
    pub shrink: bool,
}

pub enum GradeEvent<'a> {
    /// One more of this many builds and runs is done.
    StepDone(usize),
    /// The submission at this index has failed a case, with this stdout. Failures come in any order.
    CaseFailed(usize, &'a LoadedCase, &'a CaseResult, &'a [u8]),
    /// `slowest` is `None` if no accepted submission could be timed.
    TimeLimitDerived { limit: Duration, slowest: Option<Duration>, timing: Timing },
    /// With the submission's name.
    Shrinking(&'a str, shrink::ShrinkEvent<'a>),
}

/// Adds each submission's row to `report` as soon as it is known, so that an interrupted run has
/// those. It fails if the set is at fault, or cannot be kept from the programs.
pub fn grade(
    referee: &mut Referee,
    set: &Set,
    submissions: &[Submission],
    options: GradeOptions,
    report: &Mutex<Report>,
    observe: &(dyn Fn(GradeEvent) + Sync),
) -> Result<()> {
    let cases = Cases::check(referee, set)?;
    let total = cases.usable().count();
    lock(report).add_set_notes(&cases);
    if total == 0
        && let Some(fault) = lock(report).set_faults.last()
    {
        return Err(Error::Failed(format!("nothing to grade by: {fault}")));
    }
    // With a case missing, any points would be wrong.
    let is_complete = total == set.cases.len()
        && set.faults.iter().all(|fault| fault.kind == SetFaultKind::LoneAnswer);
    let grader = Grader {
        cases: &cases,
        submissions,
        options,
        total,
        max_points: set.scoring.max_points.filter(|_| is_complete),
        report,
        observe,
        untimed: Mutex::default(),
        to_shrink: Mutex::default(),
        fatal: OnceLock::new(),
    };

    let mut indices: Vec<usize> = (0..submissions.len()).collect();
    if let TimeSource::Derived(timing) = referee.rules.time_source {
        let is_accepted = |index: &mut usize| submissions[*index].expectation.label == "AC";
        let accepted = indices.extract_if(.., is_accepted).collect();
        grader.derive_time_limit(referee, timing, accepted);
        indices.extend(lock(&grader.untimed).keys());
    }
    lock(report).time_limit_seconds = referee.rules.time_limit.as_secs_f64();
    grader.run(referee, indices, |_| false, &|index, trial| grader.end(index, trial));
    if let Some(error) = grader.fatal.get() {
        return Err(error.clone());
    }
    grader.shrink(referee);
    Ok(())
}

struct Grader<'a> {
    cases: &'a Cases<'a>,
    submissions: &'a [Submission],
    options: GradeOptions,
    /// The number of usable cases.
    total: usize,
    max_points: Option<f64>,
    report: &'a Mutex<Report>,
    observe: &'a (dyn Fn(GradeEvent) + Sync),
    /// The programs that were built to be timed, and must be judged again. By submission.
    untimed: Mutex<BTreeMap<usize, Arc<Program>>>,
    to_shrink: Mutex<BTreeMap<usize, Arc<Program>>>,
    fatal: OnceLock<Error>,
}

impl<'a> Grader<'a> {
    /// Times the `accepted` submissions, each up to its first timeout. Those that have none are done.
    fn derive_time_limit(&self, referee: &mut Referee, timing: Timing, accepted: Vec<usize>) {
        let default = std::mem::replace(&mut referee.rules.time_limit, PROVISIONAL_TIME_LIMIT);
        let slowest = Mutex::new(None);
        self.run(referee, accepted, |verdict| verdict == Verdict::TimeLimit, &|index, trial| {
            let Some(time) = trial.slowest_run() else {
                lock(&self.untimed).insert(index, trial.program);
                return;
            };
            self.end(index, trial);
            let mut slowest = lock(&slowest);
            *slowest = Some(time).max(*slowest);
        });
        let slowest = *lock(&slowest);
        let limit = slowest.map_or(default, |slowest| timing.time_limit(slowest));
        referee.rules.time_limit = limit;
        (self.observe)(GradeEvent::TimeLimitDerived { limit, slowest, timing });
    }

    fn run(
        &self,
        referee: &Referee,
        indices: Vec<usize>,
        ends_at: fn(Verdict) -> bool,
        end: &(dyn Fn(usize, Trial<'a>) + Sync),
    ) {
        let step = || GradeEvent::StepDone(self.submissions.len() * (1 + self.total));
        let begin = |index: usize| {
            let program = self.build(referee, index);
            (self.observe)(step());
            let mut trial = Trial::new(program?, self.cases, ends_at);
            if self.options.fail_fast {
                trial.skip_needless_cases(&self.submissions[index].expectation);
            }
            Some(trial)
        };
        let judged = |index: usize, case: &LoadedCase, result: &CaseResult, stdout: &[u8]| {
            if result.has_failed() {
                (self.observe)(GradeEvent::CaseFailed(index, case, result, stdout));
            }
            (self.observe)(step());
        };
        let waiting = Mutex::new(indices.into_iter());
        Schedule { referee, cases: self.cases, waiting, begin: &begin, judged: &judged, end }.run();
    }

    /// If there is no program, the submission's row is reported.
    fn build(&self, referee: &Referee, index: usize) -> Option<Arc<Program>> {
        if self.fatal.get().is_some() {
            return None;
        } else if let Some(program) = lock(&self.untimed).remove(&index) {
            return Some(program);
        }
        let submission = &self.submissions[index];
        let sources = submission.sources.as_ref().map_err(Error::clone);
        match sources.and_then(|sources| referee.builder().build(sources)) {
            Ok(program) => return Some(Arc::new(program)),
            Err(error @ Error::Exposed(_)) => _ = self.fatal.set(error),
            Err(error) => {
                let mut row = self.new_row(index);
                let language = referee.languages.for_path(&submission.path);
                row.language = language.map(|(language, _)| language.name.clone());
                row.set_error(error);
                self.add_row(row);
            }
        }
        None
    }

    fn end(&self, index: usize, trial: Trial) {
        let program = Arc::clone(&trial.program);
        let mut row = self.new_row(index);
        row.language.clone_from(&program.language);
        match trial.into_results() {
            Ok(results) => row.set_results(&program, results, self.cases.set),
            Err(error) => row.set_error(error),
        }
        if self.options.shrink && row.passed < row.cases.len() {
            lock(&self.to_shrink).insert(index, program);
        }
        self.add_row(row);
    }

    fn new_row(&self, index: usize) -> Row {
        Row::new(index, &self.submissions[index], self.total, self.max_points)
    }

    fn add_row(&self, mut row: Row) {
        let expectation = &self.submissions[row.index].expectation;
        row.as_expected = expectation.is_met(row.verdict, row.points, &row.cases);
        row.forbidden_case = row.cases.iter().position(|case| expectation.forbids(case));
        lock(self.report).insert(row);
    }

    /// One submission at a time, as each takes every thread.
    fn shrink(&self, referee: &Referee) {
        for (&index, program) in lock(&self.to_shrink).iter() {
            let row = lock(self.report).submissions[index].clone();
            let observe = |event: shrink::ShrinkEvent| {
                (self.observe)(GradeEvent::Shrinking(&row.submission, event));
            };
            let shrunk = shrink::shrink(referee, program, self.cases.set, &row.cases, observe);
            let row = &mut lock(self.report).submissions[index];
            match shrunk {
                Ok(example) => row.counterexample = example,
                Err(error) => row.error = Some(error.to_string()),
            }
        }
    }
}
