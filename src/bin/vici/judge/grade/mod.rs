//! Judges many submissions on one set.

pub mod baseline;
mod export;
mod report;
pub mod submissions;
mod submissions_yaml;
pub mod timing;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

pub use report::{Report, Row};
use submissions::Submission;
use timing::DerivedLimit;

use super::cases::Cases;
use super::expectation::TimeBound;
use super::program::Program;
use super::referee::{LoadedCase, Referee};
use super::rules::TimeSource;
use super::schedule::Schedule;
use super::set::{Set, SetFaultKind};
use super::trial::Trial;
use super::verdict::{CaseResult, Verdict};
use super::{Error, Result, shrink};
use crate::lock;

#[derive(Clone, Copy, Default)]
pub struct GradeOptions {
    pub fail_fast: bool,
    pub shrink: bool,
    /// The submissions are the package's own, so they bound its time limit.
    pub checks_package: bool,
}

pub enum GradeEvent<'a> {
    /// One more build or run is done.
    StepDone,
    /// The submission at this index has failed a case, with this stdout. Failures come in any order.
    CaseFailed(usize, &'a LoadedCase, &'a CaseResult, &'a [u8]),
    TimeLimitDerived(&'a DerivedLimit),
    /// With the submission's name.
    Shrinking(&'a str, shrink::ShrinkEvent<'a>),
}

/// Grades the `submissions` in `indices`, and adds each one's row to `report` as soon as it is known, so
/// that an interrupted run has those. It fails if the set is at fault, or cannot be kept from the programs.
pub fn grade(
    referee: &mut Referee,
    set: &Set,
    (submissions, indices): (&[Submission], Range<usize>),
    options: GradeOptions,
    report: &Mutex<Report>,
    observe: &(dyn Fn(GradeEvent) + Sync),
) -> Result<()> {
    let cases = Cases::check(referee, set)?;
    let grader = Grader::new(&cases, submissions, indices.clone(), options, report, observe)?;
    let mut waiting = Vec::from_iter(indices);
    if let TimeSource::ToDerive(timing) = referee.rules.time_source {
        let derived = grader.derive_time_limit(referee, timing, &mut waiting);
        referee.rules.time_limit = derived.limit;
        referee.rules.time_source = TimeSource::Given;
        observe(GradeEvent::TimeLimitDerived(&derived));
    }
    grader.run(referee, waiting, |_| false, &|index, trial| grader.end(referee, index, trial));
    grader.fatal.get().cloned().map_or(Ok(()), Err)?;
    grader.shrink(referee);
    Ok(())
}

struct Grader<'a> {
    cases: &'a Cases<'a>,
    submissions: &'a [Submission],
    /// Those of the submissions that are for this set.
    indices: Range<usize>,
    options: GradeOptions,
    /// The number of usable cases.
    total: usize,
    report: &'a Mutex<Report>,
    observe: &'a (dyn Fn(GradeEvent) + Sync),
    /// The programs that were built to be timed, and must be judged again. By submission.
    untimed: Mutex<BTreeMap<usize, Arc<Program>>>,
    to_shrink: Mutex<BTreeMap<usize, Arc<Program>>>,
    fatal: OnceLock<Error>,
}

impl<'a> Grader<'a> {
    /// It fails if no case can be used.
    fn new(
        cases: &'a Cases<'a>,
        submissions: &'a [Submission],
        indices: Range<usize>,
        options: GradeOptions,
        report: &'a Mutex<Report>,
        observe: &'a (dyn Fn(GradeEvent) + Sync),
    ) -> Result<Self> {
        let total = cases.usable.len();
        lock(report).add_set_notes(cases);
        if total == 0
            && let Some(fault) = lock(report).set_faults.last()
        {
            return Err(Error::Failed(format!("nothing to grade by: {fault}")));
        }
        let (untimed, to_shrink, fatal) = Default::default();
        Ok(Self {
            cases,
            submissions,
            indices,
            options,
            total,
            report,
            observe,
            untimed,
            to_shrink,
            fatal,
        })
    }

    fn run(
        &self,
        referee: &Referee,
        indices: Vec<usize>,
        ends_at: fn(Verdict) -> bool,
        end: &(dyn Fn(usize, Trial<'a>) + Sync),
    ) {
        let begin = |index: usize| {
            let program = self.build(referee, index);
            (self.observe)(GradeEvent::StepDone);
            let mut trial = Trial::new(program?, self.cases, ends_at);
            let expectation = &self.submissions[index].expectation;
            if self.options.fail_fast {
                trial.skip_needless_cases(expectation);
            }
            if self.options.checks_package && expectation.time_bound == Some(TimeBound::Upper) {
                trial.margin = referee.rules.safety_margin;
            }
            Some(trial)
        };
        let judged = |index: usize, case: &LoadedCase, result: &CaseResult, stdout: &[u8]| {
            if result.has_failed() {
                (self.observe)(GradeEvent::CaseFailed(index, case, result, stdout));
            }
            (self.observe)(GradeEvent::StepDone);
        };
        Schedule { referee, cases: self.cases, begin: &begin, judged: &judged, end }.run(&indices);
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
                let mut row = self.new_row(referee, index);
                let language = referee.workbench.languages.for_path(&submission.path);
                row.language = language.map(|(language, _)| language.name.clone());
                row.set_error(error);
                self.add_row(row);
            }
        }
        None
    }

    fn end(&self, referee: &Referee, index: usize, trial: Trial) {
        let program = Arc::clone(&trial.program);
        let mut row = self.new_row(referee, index);
        row.language.clone_from(&program.language);
        match trial.into_results() {
            Ok(results) => row.set_results(&program, results, &self.cases.set.scoring),
            Err(error) => row.set_error(error),
        }
        if self.options.shrink && row.passed < row.cases.len() {
            lock(&self.to_shrink).insert(index, program);
        }
        self.add_row(row);
    }

    fn new_row(&self, referee: &Referee, index: usize) -> Row {
        let set = self.cases.set;
        // With a case missing, any points would be wrong.
        let is_complete = self.total == set.cases.len()
            && set.faults.iter().all(|fault| fault.kind == SetFaultKind::LoneAnswer);
        let scoring = is_complete.then_some(&set.scoring);
        let mut row =
            Row::new(index, &self.submissions[index], self.indices.start, self.total, scoring);
        row.time_limit_seconds = referee.rules.time_limit.as_secs_f64();
        row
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
