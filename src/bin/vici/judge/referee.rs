//! The rules of one judging, and the verdict that they give a program on a case.

use std::path::Path;
use std::time::Duration;

use vici::Options;

use super::checker::Checker;
use super::compare::Comparison;
use super::language::{Builder, Built, Languages, Style};
use super::program::Program;
use super::run::{End, Limits, Run, Runner};
use super::set::{Answer, Case, Wish, read_text};
use super::verdict::{Cost, Judged, Verdict};
use super::{Error, Fault, Obstacle, Problem, Result, diagnosis};

/// A program may always write this much, and twice the answer if that is more.
const OUTPUT_LIMIT: usize = 8 << 20;

/// What the user asks for.
pub struct Rules<'a> {
    /// `None` if only the set knows the answers.
    pub problem: Option<&'static dyn Problem>,
    pub time_limit: Duration,
    pub memory_limit: Option<u64>,
    pub tolerance: Option<f64>,
    pub checker: Option<&'a Path>,
    pub languages: Option<&'a Path>,
    pub style: Option<Style>,
    pub options: Options,
}

pub struct Referee<'a> {
    pub rules: Rules<'a>,
    pub languages: Languages,
    checker: Option<Checker>,
    pub runner: Runner,
}

/// A case, read and ready for any number of programs.
pub struct Question {
    name: String,
    place_in_set: usize,
    input: Vec<u8>,
    expected: Vec<u8>,
    /// vici would give the same answer, or knows none.
    is_trusted: bool,
}

/// A case as the set has it. One with a fault may still be usable.
pub struct Loaded {
    pub question: Option<Question>,
    /// Why vici would not have expected the stored answer.
    pub doubt: Option<Fault>,
    pub fault: Option<Fault>,
}

impl<'a> Referee<'a> {
    pub fn new(rules: Rules<'a>) -> Result<Self> {
        let languages = Languages::load(rules.languages)?;
        let has_driver =
            rules.problem.is_some_and(|problem| languages.have_driver_for(problem.name()));
        if rules.style == Some(Style::Function) && !has_driver {
            return Err(Error("--style function: this problem has no function to call".into()));
        }
        let runner = Runner::new().map_err(|error| {
            Error::at(&std::env::temp_dir(), format_args!("cannot make a folder: {error}"))
        })?;
        let builder = Builder {
            languages: &languages,
            runner: &runner,
            problem: None,
            style: None,
            memory_limit: None,
        };
        let checker = rules.checker.map(|path| Checker::new(path, &builder)).transpose()?;
        Ok(Self { rules, languages, checker, runner })
    }

    pub fn build(&self, source: &Path) -> Result<Built, Obstacle> {
        let (Self { languages, runner, .. }, Rules { style, memory_limit, .. }) =
            (self, &self.rules);
        let problem = self.rules.problem.map(Problem::name);
        Builder { languages, runner, problem, style: *style, memory_limit: *memory_limit }
            .build(source)
    }

    pub fn comparison(&self) -> Comparison {
        match (self.rules.problem, self.rules.tolerance) {
            (Some(problem), _) => problem.comparison(),
            (None, Some(tolerance)) => Comparison::Numbers { tolerance },
            (None, None) => Comparison::Tokens,
        }
    }

    /// Whether programs are judged as a set with this wish wants them to be.
    pub fn grants(&self, wish: Wish) -> bool {
        match wish {
            Wish::Interaction | Wish::Grader => false,
            _ if self.checker.is_some() => true,
            Wish::Checker => false,
            Wish::Tolerance => self.rules.tolerance.is_some(),
            Wish::ExactSpaces => self.comparison() == Comparison::Lines,
        }
    }

    pub fn load(&self, place_in_set: usize, case: &Case) -> Result<Loaded> {
        let input = case.read_input()?;
        let right = self.rules.problem.map(|problem| problem.answer(&input));
        let (expected, doubt, fault) = match (&case.answer, right) {
            (Answer::Stored(answer), right) => {
                let stored = read_text(answer)?;
                let differs = |right: Vec<u8>| {
                    let difference = self.comparison().difference(&right, &stored)?;
                    Some(format!("the stored answer is wrong: {difference}"))
                };
                let doubt = right.and_then(|right| right.map_or_else(Some, differs));
                (Some(stored), doubt, None)
            }
            (Answer::Computed, Some(Ok(right))) => (Some(right), None, None),
            (_, Some(Ok(right))) => {
                (Some(right), None, Some("an input with no answer; vici's was used".into()))
            }
            (_, Some(Err(cause))) => (None, None, Some(cause)),
            (_, None) => (None, None, Some("an input with no answer".into())),
        };
        let (name, is_trusted) = (case.name(), doubt.is_none());
        let [doubt, fault] =
            [doubt, fault].map(|detail| Some(Fault { name: name.clone(), detail: detail? }));
        let question =
            expected.map(|expected| Question { name, place_in_set, input, expected, is_trusted });
        Ok(Loaded { question, doubt, fault })
    }

    pub fn judge(&self, program: &Program, question: &Question) -> Result<Judged, Obstacle> {
        let Question { name, input, expected, .. } = question;
        let run = self.runner.run(&program.call, input, self.limits(expected));
        let run = run.map_err(|error| Obstacle::cannot_run(&program.call, &error))?;
        let ruling = self.rule(program, &run, input, expected);
        let (verdict, detail) =
            ruling.map_err(|obstacle| Obstacle::Failed(format!("{name}: {obstacle}")))?;
        let in_crash = (verdict == Verdict::RuntimeError).then(|| {
            diagnosis::named_data_file(&detail)
                .or_else(|| diagnosis::usual_data_file(detail.as_bytes()))
        });
        let data_file = in_crash
            .flatten()
            .or(program.data_file.clone())
            .filter(|_| verdict != Verdict::Accepted);
        let cost = Cost {
            seconds: Some(run.time.as_secs_f64()),
            cpu_seconds: run.usage.map(|usage| usage.cpu_time.as_secs_f64()),
            peak_memory: run.usage.map(|usage| usage.peak_memory),
        };
        let trusted_case = question.is_trusted.then_some(question.place_in_set);
        Ok(Judged {
            name: name.clone(),
            verdict,
            cost,
            detail,
            data_file,
            may_be_function: program.may_be_function,
            trusted_case,
        })
    }

    pub fn limits(&self, expected: &[u8]) -> Limits {
        let output = OUTPUT_LIMIT.max(2 * expected.len());
        Limits { time: self.rules.time_limit, memory: self.rules.memory_limit, output }
    }

    /// The verdict on a run, and what went wrong.
    pub fn rule(
        &self,
        program: &Program,
        run: &Run,
        input: &[u8],
        expected: &[u8],
    ) -> Result<(Verdict, String), Obstacle> {
        let Limits { time, memory, output } = self.limits(expected);
        Ok(match run.end {
            End::TooSlow => (Verdict::TimeLimit, format!("stopped after {} s", time.as_secs_f64())),
            End::Flooded => (Verdict::OutputLimit, format!("stopped after {output} bytes")),
            End::TooLarge => {
                (Verdict::MemoryLimit, format!("over {:.1} MB", memory.unwrap_or(0) as f64 / 1e6))
            }
            End::Exited(status) if !status.success() => {
                let crash = program.crash(status, &run.output.stderr);
                let is_too_large = memory.is_some() && diagnosis::is_out_of_memory(&crash);
                (if is_too_large { Verdict::MemoryLimit } else { Verdict::RuntimeError }, crash)
            }
            End::Exited(_) => {
                let actual = &run.output.stdout;
                let objection = match &self.checker {
                    Some(checker) => checker.objection(&self.runner, [input, actual, expected])?,
                    None => self.comparison().difference(expected, actual),
                };
                objection
                    .map_or((Verdict::Accepted, String::new()), |why| (Verdict::WrongAnswer, why))
            }
        })
    }
}
