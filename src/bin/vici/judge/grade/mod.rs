//! Judges many submissions on one set, with all their builds and runs on one pool.

mod entrant;
mod expectation;
mod overrides;
mod report;
pub mod submissions;

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use entrant::Entrant;
use report::Outcome;
pub use report::{Report, Row};
use submissions::Submission;
use vici::Options;
use vici::pipeline::map_ordered;

use super::referee::{CaseNotes, Question, Referee};
use super::rules::TimeSource;
use super::run::Output;
use super::set::config::Timing;
use super::set::{Cause, Set};
use super::verdict::{Judged, Verdict};
use super::{Error, Fault, Result, shrink};
use crate::lock;

/// What the accepted submissions may take while the time limit is not yet known.
const PROVISIONAL_TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub struct Plan {
    pub fail_fast: bool,
    pub shrink: bool,
}

pub enum Event<'a> {
    /// One more of so many builds and runs is done.
    Advanced {
        of: usize,
    },
    /// The submission at this index has failed a case. They come in any order.
    Failed {
        submission: usize,
        question: &'a Question,
        judged: &'a Judged,
        output: &'a Output,
    },
    /// `slowest` is `None` if no accepted submission could be timed.
    Timed {
        limit: Duration,
        slowest: Option<Duration>,
        timing: Timing,
    },
    Shrinking {
        submission: &'a str,
        event: shrink::Event<'a>,
    },
}

/// Reports the submissions in the order given. An error is one of the set's, and no submission's.
pub fn grade(
    referee: &mut Referee,
    set: &Set,
    submissions: &[Submission],
    plan: Plan,
    observe: impl Fn(Event<'_>) + Sync,
) -> Result<Report> {
    let mut grading = Grading {
        set,
        entrants: submissions.iter().map(|one| Entrant::new(one, set, plan.fail_fast)).collect(),
        notes: set.cases.iter().map(|_| OnceLock::new()).collect(),
        observe: &observe,
    };
    let mut pending: Vec<usize> = (0..submissions.len()).collect();
    if let TimeSource::Derived(timing) = referee.rules.time_source {
        let timed = grading.derive_time_limit(referee, timing);
        pending.retain(|index| !timed.contains(index));
    }
    grading.run_all(referee, &pending, |_, _| {});

    let Grading { entrants, notes, .. } = grading;
    let notes: Vec<CaseNotes> =
        notes.into_iter().filter_map(OnceLock::into_inner).collect::<Result<_>>()?;
    let total = notes.iter().filter(|note| note.is_usable).count();
    let (doubts, faults): (Vec<_>, Vec<_>) =
        notes.into_iter().map(|note| (note.warning, note.fault)).unzip();
    let faults: Vec<_> =
        faults.into_iter().flatten().chain(set.flaws.iter().map(Fault::from)).collect();
    if let (0, Some(fault)) = (total, faults.last()) {
        return Err(Error::Failed(format!("nothing to grade by: {fault}")));
    }
    // With a case missing, any points would be wrong.
    let is_whole =
        total == set.cases.len() && set.flaws.iter().all(|flaw| flaw.cause == Cause::LoneAnswer);
    let max_points = set.scoring.max_points.filter(|_| is_whole);

    let (mut rows, mut errors) = (Vec::new(), Vec::new());
    for mut entrant in entrants {
        let submission = entrant.submission;
        let path = submission.sources.path();
        let name = vici::escape::path(path);
        let mut note = |detail| errors.push(Fault { name: name.clone(), detail });
        let outcome = entrant.outcome().unwrap_or_else(|obstacle| {
            if let Error::Compile { language, first_error, output } = obstacle {
                return Outcome::NotCompiled { language, first_error, output };
            }
            if let Error::Failed(cause) = &obstacle {
                note(cause.clone());
            }
            let language = referee.languages.for_path(path).map(|(found, _)| found.name.clone());
            Outcome::Skipped { language, cause: obstacle.to_string() }
        });
        let mut row = Row::new(submission, outcome, &set.scoring.root, total, max_points);
        if let (true, Some(Ok(program))) = (plan.shrink, entrant.built.get()) {
            let observe =
                |event: shrink::Event<'_>| observe(Event::Shrinking { submission: &name, event });
            match shrink::shrink(referee, program, set, &row.cases, observe) {
                Ok(example) => row.counterexample = example,
                Err(error) => note(error.to_string()),
            }
        }
        rows.push(row);
    }
    let doubts = doubts.into_iter().flatten().collect();
    Ok(Report::new(rows, faults, doubts, errors, referee.rules.time_limit))
}

struct Grading<'a> {
    set: &'a Set,
    entrants: Vec<Entrant<'a>>,
    /// By case.
    notes: Vec<OnceLock<Result<CaseNotes>>>,
    observe: &'a (dyn Fn(Event<'_>) + Sync),
}

/// Each has the index of an entrant.
enum Task {
    Build(usize),
    /// On the case at this index, which is read once and held only until its last run.
    Run(usize, usize, Arc<OnceLock<Option<Question>>>),
}

impl Grading<'_> {
    /// Runs the accepted submissions, and sets the limit. Returns those that need no second run.
    fn derive_time_limit(&mut self, referee: &mut Referee, timing: Timing) -> Vec<usize> {
        let mut accepted: Vec<usize> = (0..self.entrants.len()).collect();
        accepted.retain(|&index| self.entrants[index].submission.expectation.label == "AC");
        let default = std::mem::replace(&mut referee.rules.time_limit, PROVISIONAL_TIME_LIMIT);
        self.run_all(referee, &accepted, |entrant, failed| {
            if failed.verdict == Verdict::TimeLimit {
                entrant.stop_after(failed.index);
            }
        });
        let (timed, too_slow): (Vec<usize>, Vec<usize>) =
            accepted.iter().partition(|&&index| self.entrants[index].slowest_run().is_some());
        too_slow.into_iter().for_each(|index| self.entrants[index].start_again());
        let slowest = self.entrants.iter().filter_map(Entrant::slowest_run).max();
        let limit = slowest.map_or(default, |slowest| timing.time_limit(slowest));
        referee.rules.time_limit = limit;
        (self.observe)(Event::Timed { limit, slowest, timing });
        timed
    }

    /// Builds the entrants at `indices`, and runs them on every case, unless one cannot be read.
    fn run_all(
        &self,
        referee: &Referee,
        indices: &[usize],
        on_failure: impl Fn(&Entrant<'_>, &Judged) + Sync,
    ) {
        let runs = (0..self.set.cases.len()).flat_map(|case| {
            let question = Arc::new(OnceLock::new());
            indices.iter().map(move |&entrant| Task::Run(entrant, case, Arc::clone(&question)))
        });
        let tasks = indices.iter().copied().map(Task::Build).chain(runs);
        in_any_order(&referee.options, tasks, |task| {
            match task {
                Task::Build(index) => _ = self.entrants[index].build(referee),
                Task::Run(index, case, question) => {
                    let question = question.get_or_init(|| self.load(referee, case));
                    if matches!(self.notes[case].get(), Some(Err(_))) {
                        return ControlFlow::Break(());
                    }
                    if let Some(question) = question
                        && let Some((judged, output)) = self.entrants[index].run(referee, question)
                    {
                        on_failure(&self.entrants[index], judged);
                        let output = &output;
                        (self.observe)(Event::Failed {
                            submission: index,
                            question,
                            judged,
                            output,
                        });
                    }
                }
            }
            (self.observe)(Event::Advanced {
                of: self.entrants.len() * (1 + self.set.cases.len()),
            });
            ControlFlow::Continue(())
        });
    }

    fn load(&self, referee: &Referee, index: usize) -> Option<Question> {
        let (question, note) = match referee.load(index, &self.set.cases[index]) {
            Ok((question, notes)) => (question, Ok(notes)),
            Err(error) => (None, Err(error)),
        };
        self.notes[index].get_or_init(|| note);
        question
    }
}

/// Each thread takes the next task until there is none, or one breaks. Were results handed over in
/// order, the threads would soon all wait behind one slow run.
fn in_any_order<T>(
    options: &Options,
    tasks: impl Iterator<Item = T> + Send,
    work: impl Fn(T) -> ControlFlow<()> + Sync,
) {
    let tasks = Mutex::new(Some(tasks));
    let queue = || lock(&tasks);
    let serve = |_| {
        if std::iter::from_fn(|| queue().as_mut()?.next()).try_for_each(&work).is_break() {
            *queue() = None;
        }
    };
    let _ = map_ordered(options, 0..options.thread_count(), serve, ControlFlow::<()>::Continue);
}
