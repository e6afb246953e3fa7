//! Judges a program on a set, and shrinks a case that it gets wrong.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use vici::Options;
use vici::pipeline::map_ordered;

use super::run::{End, Program, Run};
use super::set::{Answer, Case, read_text};
use super::verify::solve;
use super::{Error, Problem, Result};

/// Shrinking stops after this long, with the best case so far.
const SHRINK_TIME: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Accepted,
    WrongAnswer,
    TimeLimit,
    RuntimeError,
    OutputLimit,
}

impl Verdict {
    pub const ALL: [Self; 5] =
        [Self::Accepted, Self::WrongAnswer, Self::TimeLimit, Self::RuntimeError, Self::OutputLimit];

    pub fn code(self) -> &'static str {
        ["AC", "WA", "TLE", "RTE", "OLE"][self as usize]
    }
}

pub struct Judged {
    pub verdict: Verdict,
    /// What went wrong, safe to show.
    pub detail: String,
    pub run: Run,
    /// Why vici would not have expected the stored answer.
    pub doubt: Option<String>,
}

/// A small input that the program gets wrong.
pub struct Counterexample {
    pub input: Vec<u8>,
    pub expected: Vec<u8>,
    pub actual: Vec<u8>,
    /// No simpler input was left to try.
    pub is_minimal: bool,
}

pub struct Test<'a> {
    pub problem: &'a dyn Problem,
    pub program: Program<'a>,
    pub options: Options,
}

impl Test<'_> {
    /// Runs the program on `cases` in parallel, and gives `report` each result in order. A case
    /// with neither an answer nor a readable input gets the reason instead.
    pub fn run<'c>(
        &self,
        cases: &'c [Case],
        mut report: impl FnMut(&'c Case, std::result::Result<Judged, String>) + Send,
    ) -> Result<()> {
        let judge = |case: &Case| {
            let input = case.input.read()?;
            let (expected, doubt) = match (&case.answer, solve(self.problem, &input)) {
                (Answer::Stored(answer), right) => {
                    let stored = read_text(answer)?;
                    let differs = |right: Vec<u8>| {
                        Some(format!(
                            "the stored answer is wrong: {}",
                            self.problem.difference(&right, &stored)?
                        ))
                    };
                    let doubt = right.map_or_else(Some, differs);
                    (stored, doubt)
                }
                (_, Ok(right)) => (right, None),
                (_, Err(cause)) => return Ok(Err(cause)),
            };
            self.judge(&input, &expected).map(|judged| Ok(Judged { doubt, ..judged }))
        };
        let judge = |case| (case, judge(case));
        let failed = map_ordered(&self.options, cases, judge, |(case, judged): (_, Result<_>)| {
            judged
                .map(|judged| report(case, judged))
                .map_or_else(ControlFlow::Break, ControlFlow::Continue)
        });
        failed.break_value().map_or(Ok(()), Err)
    }

    /// Shrinks `input` for as long as the program's answer differs from vici's. `None` if it does
    /// not differ to begin with.
    pub fn shrink(&self, input: Vec<u8>) -> Result<Option<Counterexample>> {
        let started = Instant::now();
        let Some(mut best) = self.refute(input)? else { return Ok(None) };
        let mut passed = HashSet::new();
        let hasher = std::hash::RandomState::new();
        loop {
            let mut newly_passed = Vec::new();
            let in_time =
                self.problem.simpler(&best.input).take_while(|_| started.elapsed() < SHRINK_TIME);
            let untried = in_time.filter(|input| !passed.contains(&hasher.hash_one(input)));
            let search = map_ordered(
                &self.options,
                untried,
                |input| (hasher.hash_one(&input), self.refute(input)),
                |(hash, refuted)| {
                    newly_passed.push(hash);
                    refuted.transpose().map_or(ControlFlow::Continue(()), ControlFlow::Break)
                },
            );
            passed.extend(newly_passed);
            match search {
                ControlFlow::Break(simpler) => best = simpler?,
                ControlFlow::Continue(()) => {
                    return Ok(Some(Counterexample {
                        is_minimal: started.elapsed() < SHRINK_TIME,
                        ..best
                    }));
                }
            }
        }
    }

    fn refute(&self, input: Vec<u8>) -> Result<Option<Counterexample>> {
        let Ok(expected) = solve(self.problem, &input) else { return Ok(None) };
        let Judged { verdict, run, .. } = self.judge(&input, &expected)?;
        Ok((verdict == Verdict::WrongAnswer).then_some(Counterexample {
            input,
            expected,
            actual: run.stdout,
            is_minimal: false,
        }))
    }

    fn judge(&self, input: &[u8], expected: &[u8]) -> Result<Judged> {
        let output_limit = (8 << 20).max(2 * expected.len());
        let run = self.program.run(input, output_limit);
        let run = run.map_err(|error| {
            Error::at(self.program.name.as_ref(), format_args!("cannot run: {error}"))
        })?;
        let (verdict, detail) = match &run.end {
            End::TooSlow => (
                Verdict::TimeLimit,
                format!("stopped after {} s", self.program.time_limit.as_secs_f64()),
            ),
            End::Flooded => (Verdict::OutputLimit, format!("stopped after {output_limit} bytes")),
            End::Exited(status) if !status.success() => {
                // The lines of a stack trace are indented, and its message is not.
                let mut lines =
                    run.stderr.rsplit(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
                let last_words = lines
                    .find(|line| line.first().is_some_and(|first| !first.is_ascii_whitespace()));
                let said = last_words
                    .map(|line| format!(": {}", vici::escape::text(&line[..line.len().min(200)])));
                (Verdict::RuntimeError, format!("{status}{}", said.unwrap_or_default()))
            }
            End::Exited(_) => match self.problem.difference(expected, &run.stdout) {
                Some(difference) => (Verdict::WrongAnswer, difference),
                None => (Verdict::Accepted, String::new()),
            },
        };
        Ok(Judged { verdict, detail, run, doubt: None })
    }
}
