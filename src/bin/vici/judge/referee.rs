//! The verdict that the rules give a program on a case.

use std::collections::HashMap;
use std::path::PathBuf;

use vici::Options;

use super::checker::Checker;
use super::language::{Builder, Built, Languages, Style};
use super::program::Program;
use super::rules::{Flags, Rules};
use super::run::{Limits, Output, Run, Runner, Termination};
use super::set::{Answer, Case, Set, Sources};
use super::verdict::{Judged, Verdict};
use super::{Error, Fault, Obstacle, Problem, Result, diagnosis};

/// Unless the set has a limit, a program may write this much, and twice the answer if that is more.
const OUTPUT_LIMIT: usize = 8 << 20;

pub struct Referee {
    /// `None` if only the set knows the answers.
    pub problem: Option<&'static dyn Problem>,
    pub rules: Rules,
    pub options: Options,
    pub languages: Languages,
    style: Option<Style>,
    /// By the path of their sources.
    checkers: HashMap<PathBuf, Checker>,
    pub runner: Runner,
}

/// A case, read and ready for any number of programs.
pub struct Question {
    pub name: String,
    /// In the set.
    pub index: usize,
    pub input: Vec<u8>,
    pub expected: Vec<u8>,
    /// vici would give the same answer, or knows none.
    pub is_trusted: bool,
}

/// A case as the set has it. One with a fault may still be usable.
pub struct Loaded {
    pub question: Option<Question>,
    /// Why vici would not have expected the stored answer.
    pub doubt: Option<Fault>,
    pub fault: Option<Fault>,
}

impl Referee {
    pub fn new(flags: Flags<'_>, set: &Set) -> Result<Self> {
        let rules = Rules::resolve(&flags, set)?;
        let Flags { problem, style, options, .. } = flags;
        let languages = Languages::load(flags.languages)?;
        let has_driver = problem.is_some_and(|problem| languages.have_driver_for(problem.name()));
        if style == Some(Style::Function) && !has_driver {
            return Err(Error("--style function: this problem has no function to call".into()));
        }
        let runner = Runner::new(rules.memory_limit).map_err(|error| {
            Error::at(&std::env::temp_dir(), format_args!("cannot make a folder: {error}"))
        })?;
        let builder = Builder {
            languages: &languages,
            runner: &runner,
            problem: None,
            style: None,
            memory_limit: None,
        };
        let mut checkers = HashMap::new();
        for source in rules.checks.iter().flat_map(|check| &check.checkers) {
            if !checkers.contains_key(source.sources.path()) {
                checkers.insert(source.sources.path().to_owned(), Checker::new(source, builder)?);
            }
        }
        Ok(Self { problem, rules, options, languages, style, checkers, runner })
    }

    pub fn build(&self, sources: &Sources) -> Result<Built, Obstacle> {
        let builder = Builder {
            languages: &self.languages,
            runner: &self.runner,
            problem: self.problem.map(Problem::name),
            style: self.style,
            memory_limit: self.rules.memory_limit,
        };
        builder.build(sources)
    }

    pub fn load(&self, index: usize, case: &Case) -> Result<Loaded> {
        let input = case.read_input()?;
        let right = self.problem.map(|problem| problem.answer(&input));
        let (expected, doubt, fault) = match (&case.answer, right) {
            (Answer::Stored(answer), right) => {
                let stored = case.read_answer(answer)?;
                let differs = |right: Vec<u8>| {
                    let difference = self.problem?.difference(&right, &stored)?;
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
            (_, None) if self.rules.checks[index].needs_no_answer() => {
                (Some(Vec::new()), None, None)
            }
            (_, None) => (None, None, Some("an input with no answer".into())),
        };
        let (name, is_trusted) = (case.name(), doubt.is_none());
        let [doubt, fault] =
            [doubt, fault].map(|detail| Some(Fault { name: name.clone(), detail: detail? }));
        let question =
            expected.map(|expected| Question { name, index, input, expected, is_trusted });
        Ok(Loaded { question, doubt, fault })
    }

    /// Also returns what the program wrote.
    pub fn judge(
        &self,
        program: &Program,
        question: &Question,
    ) -> Result<(Judged, Output), Obstacle> {
        let Question { name, index, input, expected, .. } = question;
        let run = self.runner.run(&program.call, input, self.limits(program, question));
        let run = run.map_err(|error| Obstacle::cannot_run(&program.call, &error))?;
        let ruling = self.rule(program, &run, question);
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
        let check = &self.rules.checks[*index];
        let partial_credit = if check.checkers.is_empty() {
            check.comparison.partial_credit(expected, &run.output.stdout)
        } else {
            0.0
        };
        let judged = Judged {
            name: name.clone(),
            verdict,
            usage: run.usage,
            detail,
            index: *index,
            charged_time: run.charged_time,
            partial_credit,
            data_file,
            may_be_function: program.may_be_function,
            is_trusted: question.is_trusted,
        };
        Ok((judged, run.output))
    }

    pub fn limits(&self, program: &Program, question: &Question) -> Limits {
        let output = self.rules.checks[question.index].output_limit;
        Limits {
            time: self.rules.time_limit,
            memory: self.rules.memory_limit.filter(|_| !program.limits_own_heap),
            output: output.unwrap_or(OUTPUT_LIMIT.max(2 * question.expected.len())),
        }
    }

    /// The verdict on a run, and what went wrong.
    pub fn rule(
        &self,
        program: &Program,
        run: &Run,
        question: &Question,
    ) -> Result<(Verdict, String), Obstacle> {
        let Limits { time, memory, output } = self.limits(program, question);
        Ok(match run.termination {
            Termination::TimeLimit => {
                (Verdict::TimeLimit, format!("stopped after {} s", time.as_secs_f64()))
            }
            Termination::OutputLimit => {
                (Verdict::OutputLimit, format!("stopped after {output} bytes"))
            }
            Termination::MemoryLimit => {
                (Verdict::MemoryLimit, format!("over {:.1} MB", memory.unwrap_or(0) as f64 / 1e6))
            }
            Termination::Exited(status) if !status.success() => {
                let crash = program.crash(status, &run.output.stderr);
                let is_too_large =
                    self.rules.memory_limit.is_some() && diagnosis::is_out_of_memory(&crash);
                (if is_too_large { Verdict::MemoryLimit } else { Verdict::RuntimeError }, crash)
            }
            Termination::Exited(_) => match self.objection(question, &run.output.stdout)? {
                Some(why) => (Verdict::WrongAnswer, why),
                None => (Verdict::Accepted, String::new()),
            },
        })
    }

    /// Why `actual` is a wrong answer, if it is.
    fn objection(&self, question: &Question, actual: &[u8]) -> Result<Option<String>, Obstacle> {
        let Question { index, input, expected, .. } = question;
        let check = &self.rules.checks[*index];
        if check.checkers.is_empty() {
            return Ok(check.comparison.difference(expected, actual));
        }
        let mut checkers =
            check.checkers.iter().map(|source| &self.checkers[source.sources.path()]);
        let texts = [input, actual, expected];
        checkers
            .find_map(|checker| checker.objection(&self.runner, check, texts).transpose())
            .transpose()
    }
}
