//! Judges many submissions on one set, with all their builds and runs on one pool.

mod expectation;
mod report;
mod state;
pub mod submissions;

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

pub use report::{Report, Row};
use state::SubmissionState;
use submissions::Submission;
use vici::pipeline::map_ordered;

use super::referee::{CaseNotes, LoadedCase, Referee};
use super::rules::TimeSource;
use super::set::config::Timing;
use super::set::{Set, SetFaultKind};
use super::verdict::{CaseResult, Verdict};
use super::{Error, Fault, Result, shrink};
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

/// Reports the submissions in the order given. It fails only if the set is at fault.
pub fn grade(
    referee: &mut Referee,
    set: &Set,
    submissions: &[Submission],
    options: GradeOptions,
    observe: &(dyn Fn(GradeEvent) + Sync),
) -> Result<Report> {
    let state = |submission| SubmissionState::new(submission, set, options.fail_fast);
    let mut grader = Grader {
        set,
        states: submissions.iter().map(state).collect(),
        notes: set.cases.iter().map(|_| Mutex::new(Ok(CaseNotes::default()))).collect(),
        has_read_error: AtomicBool::new(false),
        observe,
    };
    if let TimeSource::Derived(timing) = referee.rules.time_source {
        grader.derive_time_limit(referee, timing);
    }
    grader.run(referee, Pass::Judging);
    while grader.states.iter().any(|state| grader.lacks_results(state)) {
        grader.run(referee, Pass::Completing);
    }

    let mut report = Report::new(referee.rules.time_limit);
    let mut total = 0;
    for notes in grader.notes {
        let notes = notes.into_inner().unwrap_or_else(PoisonError::into_inner)?;
        total += usize::from(notes.is_usable);
        report.warnings.extend(notes.warning);
        report.set_faults.extend(notes.fault);
    }
    report.set_faults.extend(set.faults.iter().map(Fault::from));
    if total == 0
        && let Some(fault) = report.set_faults.last()
    {
        return Err(Error::Failed(format!("nothing to grade by: {fault}")));
    }
    // With a case missing, any points would be wrong.
    let is_complete = total == set.cases.len()
        && set.faults.iter().all(|fault| fault.kind == SetFaultKind::LoneAnswer);
    let max_points = set.scoring.max_points.filter(|_| is_complete);

    for state in grader.states {
        let submission = state.submission;
        let mut row = Row::new(submission, total, max_points);
        let name = row.submission.clone();
        let mut add_error = |detail| report.errors.push(Fault { name: name.clone(), detail });
        match state.finish() {
            Ok((program, results)) => {
                row.set_results(&program, results, set);
                let observe =
                    |event: shrink::ShrinkEvent| observe(GradeEvent::Shrinking(&name, event));
                if options.shrink {
                    match shrink::shrink(referee, &program, set, &row.cases, observe) {
                        Ok(example) => row.counterexample = example,
                        Err(error) => add_error(error.to_string()),
                    }
                }
            }
            Err(Error::Compile { language, first_error, output }) => {
                row.verdict = Verdict::CompileError;
                row.language = language;
                row.detail = first_error;
                row.compiler_output = output;
                row.points = max_points.map(|_| 0.0);
            }
            Err(error) => {
                let language = referee.languages.for_path(submission.sources.path());
                row.language = language.map(|(language, _)| language.name.clone());
                row.detail = error.to_string();
                if let Error::Failed(cause) = error {
                    add_error(cause);
                }
            }
        }
        row.as_expected = submission.expectation.is_met(row.verdict, row.points, &row.cases);
        row.forbidden_case = row.cases.iter().position(|case| submission.expectation.forbids(case));
        report.submissions.push(row);
    }
    report.summarize();
    Ok(report)
}

struct Grader<'a> {
    set: &'a Set,
    states: Vec<SubmissionState<'a>>,
    /// By case, from the last time that it was read.
    notes: Vec<Mutex<Result<CaseNotes>>>,
    has_read_error: AtomicBool,
    observe: &'a (dyn Fn(GradeEvent) + Sync),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    /// Of the submissions that should be accepted, each up to its first timeout.
    Timing,
    /// Of the submissions that have not been timed.
    Judging,
    /// Of the submissions that still lack results.
    Completing,
}

/// Each has the index of a submission.
enum GradeStep {
    Build(usize),
    /// On the case at the second index, which is read once and freed after its last run.
    Run(usize, usize, Arc<OnceLock<Option<LoadedCase>>>),
}

impl Grader<'_> {
    fn derive_time_limit(&mut self, referee: &mut Referee, timing: Timing) {
        let default = std::mem::replace(&mut referee.rules.time_limit, PROVISIONAL_TIME_LIMIT);
        self.run(referee, Pass::Timing);
        let untimed = self.states.iter_mut().filter(|state| state.slowest_run().is_none());
        untimed.for_each(SubmissionState::clear_results);
        let slowest = self.states.iter().filter_map(SubmissionState::slowest_run).max();
        let limit = slowest.map_or(default, |slowest| timing.time_limit(slowest));
        referee.rules.time_limit = limit;
        (self.observe)(GradeEvent::TimeLimitDerived { limit, slowest, timing });
    }

    /// Builds the submissions of `pass`, and runs them on every case, unless one cannot be read.
    fn run(&self, referee: &Referee, pass: Pass) {
        let mut indices: Vec<usize> = (0..self.states.len()).collect();
        indices.retain(|&index| match pass {
            Pass::Timing => self.states[index].submission.expectation.label == "AC",
            Pass::Judging => self.states[index].slowest_run().is_none(),
            Pass::Completing => self.lacks_results(&self.states[index]),
        });
        let runs = (0..self.set.cases.len()).flat_map(|case| {
            let loaded = Arc::new(OnceLock::new());
            indices.iter().map(move |&index| GradeStep::Run(index, case, Arc::clone(&loaded)))
        });
        let steps = indices.iter().copied().map(GradeStep::Build).chain(runs);
        // With a task for each step, results would be committed in order, and every thread would soon
        // wait behind one slow run. So each thread gets one task, and takes steps from a queue.
        let queue = Mutex::new(steps.take_while(|_| !self.has_read_error.load(Relaxed)));
        let total_steps = self.states.len() * (1 + self.set.cases.len());
        let work = |_| {
            for step in std::iter::from_fn(|| lock(&queue).next()) {
                match step {
                    GradeStep::Build(index) => _ = self.states[index].build(referee),
                    GradeStep::Run(index, case, loaded) => {
                        if let Some(case) = loaded.get_or_init(|| self.load(referee, case)) {
                            self.run_case(referee, index, case, pass);
                        }
                    }
                }
                (self.observe)(GradeEvent::StepDone(total_steps));
            }
        };
        let threads = 0..referee.options.thread_count();
        let _ = map_ordered(&referee.options, threads, work, ControlFlow::<()>::Continue);
    }

    fn run_case(&self, referee: &Referee, index: usize, case: &LoadedCase, pass: Pass) {
        let Some((failure, stdout)) = self.states[index].run(referee, case) else { return };
        if pass == Pass::Timing && failure.verdict == Verdict::TimeLimit {
            self.states[index].stop_after(case.index);
        }
        (self.observe)(GradeEvent::CaseFailed(index, case, failure, &stdout));
    }

    fn load(&self, referee: &Referee, index: usize) -> Option<LoadedCase> {
        let (case, notes) = match referee.load(index, &self.set.cases[index]) {
            Ok((case, notes)) => (case, Ok(notes)),
            Err(error) => (None, Err(error)),
        };
        self.has_read_error.fetch_or(notes.is_err(), Relaxed);
        *lock(&self.notes[index]) = notes;
        case
    }

    fn lacks_results(&self, state: &SubmissionState) -> bool {
        let is_usable =
            |index: usize| lock(&self.notes[index]).as_ref().is_ok_and(|notes| notes.is_usable);
        !self.has_read_error.load(Relaxed) && state.missing_cases().into_iter().any(is_usable)
    }
}
