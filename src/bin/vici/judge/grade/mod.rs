//! Judges many submissions on one set, with all their builds and runs on one pool.

mod report;
pub mod submissions;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use report::Outcome;
pub use report::{Report, Row};
use vici::pipeline::map_ordered;
use vici::{Options, escape};

use super::language::Built;
use super::referee::{Loaded, Question, Referee};
use super::set::Set;
use super::verdict::{Judged, Verdict};
use super::{Error, Fault, Obstacle, Result, shrink};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Failures {
    Report,
    Shrink,
}

pub enum Event<'a> {
    /// One more of so many builds and runs is done.
    Advanced {
        of: usize,
    },
    Shrinking {
        submission: &'a str,
        event: shrink::Event<'a>,
    },
}

/// Reports the sources in the order given. An error is one of the set's, and no submission's.
pub fn grade(
    referee: &Referee<'_>,
    set: &Set,
    sources: &[PathBuf],
    failures: Failures,
    observe: impl Fn(Event<'_>) + Sync,
) -> Result<Report> {
    let entrants: Vec<_> = sources.iter().map(|source| Entrant::new(source, set)).collect();
    let notes = run_all(referee, set, &entrants, &observe)?;
    let total = notes.iter().filter(|note| note.is_usable).count();
    let (doubts, faults): (Vec<_>, Vec<_>) =
        notes.into_iter().map(|note| (note.doubt, note.fault)).unzip();
    let faults: Vec<_> =
        faults.into_iter().flatten().chain(set.flaws.iter().map(Fault::from)).collect();
    if let (0, Some(fault)) = (total, faults.last()) {
        return Err(Error(format!("nothing to grade by: {fault}")));
    }

    let (mut rows, mut errors) = (Vec::new(), Vec::new());
    for mut entrant in entrants {
        let name = escape::path(entrant.source);
        let mut note = |detail| errors.push(Fault { name: name.clone(), detail });
        let outcome = entrant.outcome().unwrap_or_else(|obstacle| {
            if let Obstacle::Failed(cause) = &obstacle {
                note(cause.clone());
            }
            Outcome::NotRun(Verdict::Skipped, obstacle.to_string())
        });
        let language = referee.languages.of(entrant.source).map(|(found, _)| found.name.clone());
        let mut row = Row::new(entrant.source, language, outcome, total);
        if let (Failures::Shrink, Some(Ok(Built::Program(program)))) =
            (failures, entrant.built.get())
        {
            let observe =
                |event: shrink::Event<'_>| observe(Event::Shrinking { submission: &name, event });
            match shrink::shrink(referee, program, set, &row.cases, observe) {
                Ok(example) => row.counterexample = example,
                Err(error) => note(error.to_string()),
            }
        }
        rows.push(row);
    }
    Ok(Report::new(rows, faults, doubts.into_iter().flatten().collect(), errors))
}

/// A submission while it is graded.
struct Entrant<'a> {
    source: &'a Path,
    built: OnceLock<Result<Built, Obstacle>>,
    /// By case.
    results: Vec<OnceLock<Result<Judged, Obstacle>>>,
    /// The first case that met an obstacle. Those after it are not worth running.
    blocked_at: AtomicUsize,
}

/// What reading a case showed of the set.
struct Note {
    is_usable: bool,
    doubt: Option<Fault>,
    fault: Option<Fault>,
}

enum Task<'a> {
    Build(&'a Entrant<'a>),
    /// On the case at this place, which is read once and held only until its last run.
    Run(&'a Entrant<'a>, usize, Arc<OnceLock<Option<Question>>>),
}

/// Returns a note on each case.
fn run_all(
    referee: &Referee<'_>,
    set: &Set,
    entrants: &[Entrant<'_>],
    observe: &(impl Fn(Event<'_>) + Sync),
) -> Result<Vec<Note>> {
    let notes: Vec<OnceLock<Result<Note>>> = set.cases.iter().map(|_| OnceLock::new()).collect();
    let load = |at: usize| {
        let mut question = None;
        notes[at].get_or_init(|| {
            let Loaded { question: loaded, doubt, fault } = referee.load(at, &set.cases[at])?;
            question = loaded;
            Ok(Note { is_usable: question.is_some(), doubt, fault })
        });
        question
    };
    let runs = (0..set.cases.len()).flat_map(|at| {
        let question = Arc::new(OnceLock::new());
        entrants.iter().map(move |entrant| Task::Run(entrant, at, Arc::clone(&question)))
    });
    let tasks = entrants.iter().map(Task::Build).chain(runs);
    in_any_order(&referee.rules.options, tasks, |task| {
        match task {
            Task::Build(entrant) => _ = entrant.build(referee),
            Task::Run(entrant, at, question) => match question.get_or_init(|| load(at)) {
                Some(question) => entrant.run(referee, at, question),
                None if matches!(notes[at].get(), Some(Err(_))) => return ControlFlow::Break(()),
                None => {}
            },
        }
        observe(Event::Advanced { of: entrants.len() * (1 + set.cases.len()) });
        ControlFlow::Continue(())
    });
    notes.into_iter().filter_map(OnceLock::into_inner).collect()
}

/// Each thread takes the next task until there is none, or one breaks. Were results handed over in
/// order, the threads would soon all wait behind one slow run.
fn in_any_order<T>(
    options: &Options,
    tasks: impl Iterator<Item = T> + Send,
    work: impl Fn(T) -> ControlFlow<()> + Sync,
) {
    let tasks = Mutex::new(Some(tasks));
    let queue = || tasks.lock().unwrap_or_else(PoisonError::into_inner);
    let serve = |_| {
        if std::iter::from_fn(|| queue().as_mut()?.next()).try_for_each(&work).is_break() {
            *queue() = None;
        }
    };
    let _ = map_ordered(options, 0..options.thread_count(), serve, ControlFlow::<()>::Continue);
}

impl<'a> Entrant<'a> {
    fn new(source: &'a Path, set: &Set) -> Self {
        let results = set.cases.iter().map(|_| OnceLock::new()).collect();
        Self { source, built: OnceLock::new(), results, blocked_at: usize::MAX.into() }
    }

    fn build(&self, referee: &Referee<'_>) -> &Result<Built, Obstacle> {
        self.built.get_or_init(|| referee.build(self.source))
    }

    fn run(&self, referee: &Referee<'_>, at: usize, question: &Question) {
        if let Ok(Built::Program(program)) = self.build(referee)
            && at < self.blocked_at.load(Relaxed)
            && self.results[at].get_or_init(|| referee.judge(program, question)).is_err()
        {
            self.blocked_at.fetch_min(at, Relaxed);
        }
    }

    /// Takes the results.
    fn outcome(&mut self) -> Result<Outcome, Obstacle> {
        let cases = self.results.drain(..).filter_map(OnceLock::into_inner);
        match self.built.wait().as_ref().map_err(Obstacle::clone)? {
            Built::Refused(error) => Ok(Outcome::NotRun(Verdict::CompileError, error.clone())),
            Built::Program(program) => {
                Ok(Outcome::Ran(program.style, cases.collect::<Result<_, _>>()?))
            }
        }
    }
}
