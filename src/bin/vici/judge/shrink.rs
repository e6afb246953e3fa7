//! Shrinks a case that a program fails, with vici as the oracle.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde::{Serialize, Serializer};
use vici::pipeline::map_ordered;

use super::program::Program;
use super::referee::{LoadedCase, Referee};
use super::set::Set;
use super::verdict::{CaseResult, Ruling, Verdict};
use super::verify::{self, Finding, FindingKind};
use super::{Error, Problem, Result};

/// Shrinking stops after this long, with the best case so far.
pub const SHRINK_TIME: Duration = Duration::from_secs(30);
/// Inputs are tried side by side only while they add up to no more than this.
const MAX_PARALLEL_BYTES: usize = 16 << 20;

/// A small input that the program fails.
#[derive(Clone, Serialize)]
pub struct Counterexample {
    /// The case that it was shrunk from.
    pub from: String,
    #[serde(rename = "minimal", serialize_with = "is_minimal")]
    pub stop_reason: StopReason,
    #[serde(serialize_with = "as_text")]
    pub input: Vec<u8>,
    #[serde(serialize_with = "as_text")]
    pub expected: Vec<u8>,
    #[serde(serialize_with = "as_text")]
    pub actual: Vec<u8>,
    pub verdict: Verdict,
    pub detail: String,
    pub stderr: String,
    /// It comes from a secret case.
    #[serde(skip)]
    pub is_secret: bool,
}

/// Why shrinking went no further.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StopReason {
    /// No simpler input was left to try.
    Minimal,
    OutOfTime,
    /// The failure goes away when the same input is [tidy](Problem::tidy).
    Untidy,
}

pub enum ShrinkEvent<'a> {
    /// Another input was tried. The smallest that fails has so many bytes.
    Tried { case: &'a str, bytes: usize },
    /// The program did not fail in the same way when the case was run again.
    NotRepeated(&'a CaseResult),
}

/// Shrinks the first wrong answer or crash of `cases` that happens again.
pub fn shrink(
    referee: &Referee,
    program: &Program,
    set: &Set,
    cases: &[CaseResult],
    mut observe: impl FnMut(ShrinkEvent<'_>) + Send,
) -> Result<Option<Counterexample>> {
    let Some(problem) = referee.problem else { return Ok(None) };
    let deadline = Instant::now() + SHRINK_TIME;
    for case in cases.iter().take_while(|_| Instant::now() < deadline) {
        let can_shrink = matches!(case.verdict, Verdict::WrongAnswer | Verdict::RuntimeError);
        // A wrong stored answer is not the program's fault.
        let is_trusted = |finding: Finding| finding.kind == FindingKind::NoAnswer;
        let stored = &set.cases[case.index];
        if can_shrink && verify::check(Some(problem), stored, false)?.is_none_or(is_trusted) {
            let shrinker = Shrinker { referee, problem, program, case, deadline };
            match shrinker.try_input(stored.read_input()?)? {
                Some(first) => return shrinker.run(first, &mut observe).map(Some),
                None => observe(ShrinkEvent::NotRepeated(case)),
            }
        }
    }
    Ok(None)
}

type Observer<'a> = dyn FnMut(ShrinkEvent<'_>) + Send + 'a;

struct Shrinker<'a> {
    referee: &'a Referee<'a>,
    problem: &'a Problem,
    program: &'a Program,
    /// Only its verdict counts as failing, so that one fault does not turn into another.
    case: &'a CaseResult,
    deadline: Instant,
}

impl Shrinker<'_> {
    fn run(&self, mut best: Counterexample, observe: &mut Observer) -> Result<Counterexample> {
        if let Some(tidy) = (self.problem.tidy)(&best.input) {
            best = self
                .try_input(tidy)?
                .unwrap_or(Counterexample { stop_reason: StopReason::Untidy, ..best });
        }
        let mut seen = HashSet::new();
        while best.stop_reason != StopReason::Untidy
            && let Some(simpler) = self.step(&best.input, &mut seen, observe)?
        {
            best = simpler;
        }
        if Instant::now() >= self.deadline {
            best.stop_reason = StopReason::OutOfTime;
        }
        Ok(best)
    }

    /// The first input that is simpler than `input` and fails too. `seen` has the hashes of inputs
    /// that need no second try.
    fn step(
        &self,
        input: &[u8],
        seen: &mut HashSet<u64>,
        observe: &mut Observer,
    ) -> Result<Option<Counterexample>> {
        // A run is not repeated if it is starved, so each gets a core.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let cores = cores.min(self.referee.workbench.options.thread_count());
        let threads = (MAX_PARALLEL_BYTES / input.len().max(1)).clamp(1, cores);
        let is_found = AtomicBool::new(false);
        // An input that is claimed after the one that fails is not committed, and stays untried.
        let mut claimed = seen.clone();
        let hasher = seen.hasher().clone();
        let untried = (self.problem.simpler(input, self.deadline))
            .take_while(|_| !is_found.load(Relaxed))
            .map(|input| (hasher.hash_one(&input), input))
            .filter(|&(hash, _)| claimed.insert(hash));
        let work = |(hash, input)| {
            let found = self.try_input(input).transpose();
            is_found.fetch_or(found.is_some(), Relaxed);
            (hash, found)
        };
        let commit = |(hash, found): (_, Option<_>)| {
            seen.insert(hash);
            observe(ShrinkEvent::Tried { case: &self.case.name, bytes: input.len() });
            found.map_or(ControlFlow::Continue(()), ControlFlow::Break)
        };
        let options = self.referee.workbench.options.clone().threads(threads);
        map_ordered(&options, untried, work, commit).break_value().transpose()
    }

    /// `None` unless the program fails on `input` as it did on the case.
    fn try_input(&self, input: Vec<u8>) -> Result<Option<Counterexample>> {
        let Self { referee, program, case, .. } = self;
        let Ok(expected) = self.problem.answer(&input) else { return Ok(None) };
        let name = case.name.clone();
        let CaseResult { index, is_secret, .. } = **case;
        let loaded = LoadedCase { name, index, input, expected, is_secret };
        let mut limits = referee.limits(program, &loaded);
        limits.time = limits.time.min(self.deadline.saturating_duration_since(Instant::now()));
        let run = referee.workbench.runner.run_once(&program.command, &loaded.input, limits);
        let run = run.map_err(|error| Error::cannot_run(&program.command, &error))?;
        let Ruling { verdict, detail, .. } = referee.rule(program, &run, &loaded)?;
        Ok((verdict == case.verdict).then(|| Counterexample {
            from: loaded.name,
            stop_reason: StopReason::Minimal,
            input: loaded.input,
            expected: loaded.expected,
            actual: run.output.stdout,
            verdict,
            detail,
            stderr: program.restore_names(&run.output.stderr),
            is_secret,
        }))
    }
}

fn as_text<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(&String::from_utf8_lossy(bytes))
}

fn is_minimal<S: Serializer>(stop_reason: &StopReason, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_bool(*stop_reason == StopReason::Minimal)
}
