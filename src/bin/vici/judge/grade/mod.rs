//! Judges many submissions on one set.

pub mod baseline;
mod export;
mod report;
pub mod submissions;
mod submissions_yaml;
pub mod timing;

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

pub use report::{Report, Row};
use submissions::Submission;
use timing::DerivedLimit;
use vici::escape;

use super::cases::Cases;
use super::expectation::TimeBound;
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
    let cases = &Cases::check(referee, set)?;
    lock(report).add_set_notes(cases);
    if cases.usable.is_empty()
        && let Some(fault) = lock(report).set_faults.last()
    {
        return Err(Error::Failed(format!("nothing to grade by: {fault}")));
    }
    let grader = Grader { cases, submissions, options, observe };
    let add_row = |row: Row| lock(report).insert(row);
    let mut waiting = Vec::from_iter(indices.clone());
    if let TimeSource::ToDerive(timing) = referee.rules.time_source {
        let (derived, rows) = grader.time_accepted(referee, timing, &waiting)?;
        waiting.retain(|&index| rows.iter().all(|row| row.index != index));
        rows.into_iter().for_each(add_row);
        referee.rules.time_limit = derived.limit;
        referee.rules.time_source = TimeSource::Given;
        observe(GradeEvent::TimeLimitDerived(&derived));
    }
    grader.run(referee, &waiting, false, &add_row)?;
    lock(report).add_common_failures(indices.clone());
    indices.for_each(|index| grader.shrink(referee, index, report));
    Ok(())
}

struct Grader<'a> {
    cases: &'a Cases<'a>,
    submissions: &'a [Submission],
    options: GradeOptions,
    observe: &'a (dyn Fn(GradeEvent) + Sync),
}

impl Grader<'_> {
    /// If it `is_timing` the submissions, one that times out is judged no further, and gets no row.
    fn run(
        &self,
        referee: &Referee,
        indices: &[usize],
        is_timing: bool,
        add_row: &(dyn Fn(Row) + Sync),
    ) -> Result<()> {
        let ends_at: fn(Verdict) -> bool =
            if is_timing { |verdict| verdict == Verdict::TimeLimit } else { |_| false };
        let exposed = OnceLock::new();
        let begin = |index: usize| {
            let Submission { sources, expectation, .. } = &self.submissions[index];
            let sources = exposed.get().map_or(sources.as_ref(), Err).map_err(Error::clone);
            let built = sources.and_then(|sources| referee.builder().build(sources));
            (self.observe)(GradeEvent::StepDone);
            let program = match built {
                Ok(program) => Arc::new(program),
                Err(error @ Error::Exposed(_)) => {
                    exposed.get_or_init(|| error);
                    return None;
                }
                Err(error) => {
                    add_row(self.row(referee, index, Err(error)));
                    return None;
                }
            };
            let mut trial = Trial::new(program, self.cases, ends_at);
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
        let end = |index: usize, trial: Trial| {
            if !(is_timing && trial.has_timed_out()) {
                add_row(self.row(referee, index, Ok(trial)));
            }
        };
        Schedule { referee, cases: self.cases, begin: &begin, judged: &judged, end: &end }
            .run(indices);
        exposed.into_inner().map_or(Ok(()), Err)
    }

    /// `trial` is an error if there is no program.
    fn row(&self, referee: &Referee, index: usize, trial: Result<Trial>) -> Row {
        let Submission { path, expectation, .. } = &self.submissions[index];
        let set = self.cases.set;
        let language = referee.workbench.languages.for_path(path);
        let mut row = Row {
            index,
            submission: escape::path(path),
            language: language.map(|(language, _)| language.name.clone()),
            expected: expectation.label,
            total: self.cases.usable.len(),
            time_limit_seconds: referee.rules.time_limit.as_secs_f64(),
            ..Row::default()
        };
        // With a case missing, any points would be wrong.
        let is_complete = row.total == set.cases.len()
            && set.faults.iter().all(|fault| fault.kind == SetFaultKind::LoneAnswer);
        if is_complete {
            row.marking = set.scoring.marking;
            row.max_points = set.scoring.max_points;
        }
        let program = trial.as_ref().ok().map(|trial| Arc::clone(&trial.program));
        if let Err(error) = trial.and_then(|trial| row.set_results(trial, &set.scoring)) {
            row.set_error(error);
        }
        row.to_shrink = program.filter(|_| self.options.shrink && row.passed < row.cases.len());
        row.as_expected = expectation.is_met(row.verdict, row.points, &row.cases);
        row.forbidden_case = row.cases.iter().position(|case| expectation.forbids(case));
        row
    }

    /// It takes every thread. `report` is not locked meanwhile, since Ctrl-C prints it.
    fn shrink(&self, referee: &Referee, index: usize, report: &Mutex<Report>) {
        let Some(program) = lock(report).submissions[index].to_shrink.take() else { return };
        let row = lock(report).submissions[index].clone();
        let observe = |event: shrink::ShrinkEvent| {
            (self.observe)(GradeEvent::Shrinking(&row.submission, event));
        };
        let shrunk = shrink::shrink(referee, &program, self.cases.set, &row.cases, observe);
        let row = &mut lock(report).submissions[index];
        match shrunk {
            Ok(example) => row.counterexample = example,
            Err(error) => row.error = Some(error.to_string()),
        }
    }
}
