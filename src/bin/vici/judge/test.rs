//! Judges a program on a set, and shrinks a case that it gets wrong.

use std::collections::{BTreeMap, HashSet};
use std::hash::BuildHasher;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use serde::{Serialize, Serializer};
use vici::Options;
use vici::pipeline::map_ordered;

use super::run::{End, Memory, Program, Run};
use super::set::{Answer, Case, Set, read_text};
use super::{Error, Fault, Problem, Result};

/// Shrinking stops after this long, with the best case so far.
const SHRINK_TIME: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        to.serialize_str(self.code())
    }
}

#[derive(Serialize)]
pub struct Report {
    pub ok: bool,
    pub counts: BTreeMap<Verdict, usize>,
    pub cases: Vec<Judged>,
    pub set_faults: Vec<Fault>,
    /// The cases that are worth shrinking, by their place in the set.
    #[serde(skip)]
    wrong: Vec<usize>,
}

#[derive(Serialize)]
pub struct Judged {
    pub name: String,
    pub verdict: Verdict,
    pub seconds: f64,
    #[serde(rename = "peak_memory_bytes")]
    pub peak_memory: Option<Memory>,
    /// What went wrong, safe to show.
    pub detail: String,
}

/// What a test has to say while it runs.
pub enum Event<'a> {
    Judged(&'a Judged),
    Flaw(&'a Fault),
    /// vici would not have expected the stored answer.
    Doubt {
        case: &'a str,
        cause: &'a str,
    },
    /// The program was right when the case was run again.
    NotRepeated {
        case: &'a str,
    },
}

/// A small input that the program gets wrong.
#[derive(Serialize)]
pub struct Counterexample {
    pub from: String,
    /// No simpler input was left to try.
    pub minimal: bool,
    #[serde(serialize_with = "as_text")]
    pub input: Vec<u8>,
    #[serde(serialize_with = "as_text")]
    pub expected: Vec<u8>,
    #[serde(serialize_with = "as_text")]
    pub actual: Vec<u8>,
}

fn as_text<S: Serializer>(bytes: &[u8], to: S) -> std::result::Result<S::Ok, S::Error> {
    to.serialize_str(&String::from_utf8_lossy(bytes))
}

enum Tried {
    Judged {
        judged: Judged,
        doubt: Option<String>,
    },
    /// The case has neither an answer nor a readable input.
    Unusable(String),
}

pub struct Test<'a> {
    pub problem: &'a dyn Problem,
    pub program: Program<'a>,
    pub options: Options,
}

impl Test<'_> {
    /// Runs the program on the cases in parallel, and shows `observe` each result in order.
    pub fn run(&self, set: &Set, mut observe: impl FnMut(Event<'_>) + Send) -> Result<Report> {
        let (mut cases, mut set_faults, mut wrong) = (Vec::new(), Vec::new(), Vec::new());
        let work = |(at, case)| self.try_case(case).map(|tried| (at, case, tried));
        let visit = map_ordered(&self.options, set.cases.iter().enumerate(), work, |tried| {
            let (at, case, tried) = tried.map_or_else(ControlFlow::Break, ControlFlow::Continue)?;
            let flaw = match tried {
                Tried::Unusable(cause) => Some(cause),
                Tried::Judged { judged, doubt } => {
                    match &doubt {
                        Some(cause) => observe(Event::Doubt { case: &judged.name, cause }),
                        None if judged.verdict == Verdict::WrongAnswer => wrong.push(at),
                        None => {}
                    }
                    observe(Event::Judged(&judged));
                    cases.push(judged);
                    matches!(case.answer, Answer::Missing(_))
                        .then(|| "an input with no answer; vici's was used".into())
                }
            };
            let flaw = flaw.map(|detail| Fault { name: case.name(), detail });
            set_faults.extend(flaw.inspect(|fault| observe(Event::Flaw(fault))));
            ControlFlow::Continue(())
        });
        if let ControlFlow::Break(error) = visit {
            return Err(error);
        }
        let flaws = set.flaws.iter().map(Fault::from);
        set_faults.extend(flaws.inspect(|fault| observe(Event::Flaw(fault))));
        let count = |verdict| cases.iter().filter(|case| case.verdict == verdict).count();
        let ok = count(Verdict::Accepted) == cases.len() && set_faults.is_empty();
        let counts = Verdict::ALL.map(|verdict| (verdict, count(verdict))).into();
        Ok(Report { ok, counts, cases, set_faults, wrong })
    }

    fn try_case(&self, case: &Case) -> Result<Tried> {
        let input = case.input.read()?;
        let (expected, doubt) = match (&case.answer, self.problem.answer(&input)) {
            (Answer::Stored(answer), right) => {
                let stored = read_text(answer)?;
                let differs = |right: Vec<u8>| {
                    let difference = self.problem.difference(&right, &stored)?;
                    Some(format!("the stored answer is wrong: {difference}"))
                };
                let doubt = right.map_or_else(Some, differs);
                (stored, doubt)
            }
            (_, Ok(right)) => (right, None),
            (_, Err(cause)) => return Ok(Tried::Unusable(cause)),
        };
        let (verdict, detail, Run { time, peak_memory, .. }) = self.judge(&input, &expected)?;
        let seconds = time.as_secs_f64();
        let judged = Judged { name: case.name(), verdict, seconds, peak_memory, detail };
        Ok(Tried::Judged { judged, doubt })
    }

    /// Shrinks the first wrong answer of `report` that the program gives again.
    pub fn counterexample(
        &self,
        set: &Set,
        report: &Report,
        mut observe: impl FnMut(Event<'_>),
    ) -> Result<Option<Counterexample>> {
        for case in report.wrong.iter().map(|&at| &set.cases[at]) {
            match self.shrink(case.input.read()?)? {
                Some(example) => return Ok(Some(Counterexample { from: case.name(), ..example })),
                None => observe(Event::NotRepeated { case: &case.name() }),
            }
        }
        Ok(None)
    }

    /// Shrinks `input` for as long as the program's answer differs from vici's. `None` if it does
    /// not differ to begin with.
    fn shrink(&self, input: Vec<u8>) -> Result<Option<Counterexample>> {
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
                        minimal: started.elapsed() < SHRINK_TIME,
                        ..best
                    }));
                }
            }
        }
    }

    fn refute(&self, input: Vec<u8>) -> Result<Option<Counterexample>> {
        let Ok(expected) = self.problem.answer(&input) else { return Ok(None) };
        let (verdict, _, run) = self.judge(&input, &expected)?;
        Ok((verdict == Verdict::WrongAnswer).then_some(Counterexample {
            input,
            expected,
            actual: run.stdout,
            from: String::new(),
            minimal: false,
        }))
    }

    fn judge(&self, input: &[u8], expected: &[u8]) -> Result<(Verdict, String, Run)> {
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
        Ok((verdict, detail, run))
    }
}
