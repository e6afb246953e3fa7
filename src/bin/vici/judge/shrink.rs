//! Shrinks a case that a program fails, with vici as the oracle.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde::{Serialize, Serializer};
use vici::Options;
use vici::pipeline::map_ordered;

use super::program::Program;
use super::referee::{Question, Referee};
use super::run::{Limits, Output};
use super::set::Set;
use super::verdict::{Judged, Verdict};
use super::{Obstacle, Problem, Result};

/// Shrinking stops after this long, with the best case so far.
pub const SHRINK_TIME: Duration = Duration::from_secs(30);
/// Inputs are tried side by side only while they add up to no more than this.
const BYTES_AT_ONCE: usize = 16 << 20;

/// A small input that the program fails.
#[derive(Serialize)]
pub struct Counterexample {
    /// The case that it was shrunk from.
    pub from: String,
    #[serde(rename = "minimal", serialize_with = "is_minimal")]
    pub extent: Extent,
    #[serde(serialize_with = "as_text")]
    pub input: Vec<u8>,
    #[serde(serialize_with = "as_text")]
    pub expected: Vec<u8>,
    #[serde(serialize_with = "as_text")]
    pub actual: Vec<u8>,
    pub verdict: Verdict,
    pub detail: String,
    pub stderr: String,
}

/// Why shrinking went no further.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// No simpler input was left to try.
    Minimal,
    OutOfTime,
    /// The failure goes away when the same input is written plainly.
    Untidy,
}

pub enum Event<'a> {
    /// Another input was tried. The smallest that fails has so many bytes.
    Tried { case: &'a str, bytes: usize },
    /// The program did not fail in the same way when the case was run again.
    NotRepeated(&'a Judged),
}

/// Shrinks the first wrong answer or crash of `cases` that happens again.
pub fn shrink(
    referee: &Referee,
    program: &Program,
    set: &Set,
    cases: &[Judged],
    mut observe: impl FnMut(Event<'_>) + Send,
) -> Result<Option<Counterexample>> {
    let Some(problem) = referee.problem else { return Ok(None) };
    let deadline = Instant::now() + SHRINK_TIME;
    for case in cases.iter().take_while(|_| Instant::now() < deadline) {
        if !case.is_trusted || !matches!(case.verdict, Verdict::WrongAnswer | Verdict::RuntimeError)
        {
            continue;
        }
        let search = Search { referee, problem, program, case, deadline };
        let Some(first) = search.try_input(set.cases[case.index].read_input()?)? else {
            observe(Event::NotRepeated(case));
            continue;
        };
        let (Failing { input, output, detail }, extent) =
            search.run(first, |bytes| observe(Event::Tried { case: &case.name, bytes }))?;
        return Ok(Some(Counterexample {
            from: case.name.clone(),
            extent,
            expected: problem.answer(&input).unwrap_or_default(),
            input,
            actual: output.stdout,
            verdict: case.verdict,
            detail,
            stderr: program.in_users_terms(&output.stderr),
        }));
    }
    Ok(None)
}

struct Search<'a> {
    referee: &'a Referee,
    problem: &'a dyn Problem,
    program: &'a Program,
    /// Only its verdict counts as failing, so that one fault does not turn into another.
    case: &'a Judged,
    deadline: Instant,
}

struct Failing {
    input: Vec<u8>,
    output: Output,
    detail: String,
}

impl Search<'_> {
    fn run(
        &self,
        mut best: Failing,
        mut tried: impl FnMut(usize) + Send,
    ) -> Result<(Failing, Extent)> {
        let unless_late =
            |extent| if Instant::now() < self.deadline { extent } else { Extent::OutOfTime };
        if let Some(plain) = self.problem.tidy(&best.input) {
            match self.try_input(plain)? {
                Some(failing) => best = failing,
                None => return Ok((best, unless_late(Extent::Untidy))),
            }
        }
        let mut seen = HashSet::new();
        while let Some(simpler) = self.step(&best.input, &mut seen, &mut tried)? {
            best = simpler;
        }
        Ok((best, unless_late(Extent::Minimal)))
    }

    /// The first input that is simpler than `input` and fails too. `seen` has the hashes of inputs
    /// that need no second try.
    fn step(
        &self,
        input: &[u8],
        seen: &mut HashSet<u64>,
        tried: &mut (impl FnMut(usize) + Send),
    ) -> Result<Option<Failing>> {
        let options = &self.referee.options;
        // A run is not repeated if it is starved, so each gets a core.
        let most = options.thread_count().min(Options::new().thread_count());
        let threads = (BYTES_AT_ONCE / input.len().max(1)).clamp(1, most);
        let (is_found, mut passed, mut claimed) =
            (AtomicBool::new(false), Vec::new(), HashSet::new());
        let untried = (self.problem.simpler(input, self.deadline))
            .take_while(|_| !is_found.load(Relaxed))
            .map(|input| (hash(&input), input))
            .filter(|(hash, _)| !seen.contains(hash) && claimed.insert(*hash));
        let work = |(hash, input)| {
            let found = self.try_input(input).transpose();
            is_found.fetch_or(found.is_some(), Relaxed);
            (hash, found)
        };
        let search =
            map_ordered(&options.clone().threads(threads), untried, work, |(hash, found)| {
                passed.push(hash);
                tried(input.len());
                found.map_or(ControlFlow::Continue(()), ControlFlow::Break)
            });
        seen.extend(passed);
        search.break_value().transpose()
    }

    fn try_input(&self, input: Vec<u8>) -> Result<Option<Failing>> {
        let Self { referee, program, case, .. } = self;
        let Ok(expected) = self.problem.answer(&input) else { return Ok(None) };
        let (name, index) = (case.name.clone(), case.index);
        let question = Question { name, index, input, expected, is_trusted: true };
        let limits = referee.limits(program, &question);
        let time = limits.time.min(self.deadline.saturating_duration_since(Instant::now()));
        let run =
            referee.runner.run_once(&program.call, &question.input, Limits { time, ..limits });
        let run = run.map_err(|error| Obstacle::cannot_run(&program.call, &error))?;
        let (verdict, detail) = referee.rule(program, &run, &question)?;
        let failing = Failing { input: question.input, output: run.output, detail };
        Ok((verdict == case.verdict).then_some(failing))
    }
}

fn hash(input: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(input)
}

fn as_text<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(&String::from_utf8_lossy(bytes))
}

fn is_minimal<S: Serializer>(extent: &Extent, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_bool(*extent == Extent::Minimal)
}
