//! Runs a program on a case, and gives the verdict by the rules.

use std::collections::HashMap;
use std::sync::Arc;

use super::checker::Checker;
use super::language::{Builder, EntryGlob, EntryRule, Role};
use super::program::{Program, Style};
use super::rules::{Flags, Rules, TimeSource};
use super::run::{CapturedOutput, Interaction, Limits, RunResult, Stop, Termination};
use super::set::Location;
use super::verdict::{CaseResult, Credit, Ruling, Verdict};
use super::workbench::Workbench;
use super::{Error, Problem, Result, diagnosis};

/// Unless the set has a limit, a program may write this much, or twice the answer if that is more.
const OUTPUT_LIMIT: usize = 8 << 20;
/// What a confined runtime may hold besides a heap that it limits itself.
const RUNTIME_MEMORY: u64 = 1 << 30;
/// Under a limit on CPU time, a program may sleep for this many times as long.
pub const SLEEP_FACTOR: u32 = 3;

/// For one set.
pub struct Referee<'a> {
    pub workbench: &'a Workbench,
    /// `None` if only the set knows the answers.
    pub problem: Option<&'static Problem>,
    pub rules: Rules,
    style: Option<Style>,
    pub entry: Option<EntryGlob>,
    /// By case.
    checkers: Vec<Option<Arc<Checker<'a>>>>,
}

/// A case in memory, ready for any number of programs.
pub struct LoadedCase {
    pub name: String,
    /// In the set.
    pub index: usize,
    pub input: Vec<u8>,
    pub expected: Vec<u8>,
    pub is_secret: bool,
}

impl<'a> Referee<'a> {
    /// Builds the checkers of `rules`.
    pub fn new(workbench: &'a Workbench, flags: Flags<'_>, rules: Rules) -> Result<Self> {
        let Flags { problem, style, .. } = flags;
        let has_driver = problem.is_some_and(|it| workbench.languages.have_driver(it.name));
        if style == Some(Style::Function) && !has_driver {
            let cause = "--style function: this problem has no function to call";
            return Err(Error::Failed(cause.into()));
        }
        let entry = flags.entry.map(EntryGlob::new).transpose()?;
        let mut built = HashMap::new();
        let mut checkers = Vec::new();
        for check in &rules.checks {
            let Some(source) = &check.checker else {
                checkers.push(None);
                continue;
            };
            let files = Vec::from_iter(source.sources.files().into_iter().map(Location::path));
            let key = (source.protocol, files);
            if !built.contains_key(&key) {
                let remedy = if rules.runs_set_checker { "; see --checker" } else { "" };
                let checker = Checker::new(source, workbench);
                let checker = checker.map_err(|error| Error::Failed(format!("{error}{remedy}")))?;
                built.insert(key.clone(), Arc::new(checker));
            }
            checkers.push(built.get(&key).cloned());
        }
        Ok(Self { workbench, problem, rules, style, entry, checkers })
    }

    /// The one that was given, or else the sandbox's if a program `is_confined`.
    pub fn memory_limit(&self, is_confined: bool) -> Option<u64> {
        self.rules.memory_limit.or(self.workbench.runner.default_memory().filter(|_| is_confined))
    }

    /// For submissions.
    pub fn builder(&self) -> Builder<'_> {
        Builder {
            rule: EntryRule {
                problem: self.problem.map(|problem| problem.name),
                style: self.style,
                glob: self.entry.as_ref(),
            },
            limits: self.rules.build_limits,
            memory_limit: self.rules.memory_limit,
            ..self.workbench.builder(Role::Submission)
        }
    }

    /// Also returns what the program wrote. It is stopped only at `margin` times the time limit.
    pub fn judge(
        &self,
        program: &Program,
        case: &LoadedCase,
        margin: f64,
    ) -> Result<(CaseResult, CapturedOutput)> {
        let mut limits = self.limits(program, case);
        limits.time = limits.time.mul_f64(margin);
        let in_case = |cause: String| Error::Failed(format!("{}: {cause}", case.name));
        let (run, ruling) = self.run(program, case, limits)?;
        let Ruling { verdict, detail, credit } =
            ruling.map_err(|error| in_case(error.to_string()))?;
        if let TimeSource::DerivedWithout(name) = &self.rules.time_source
            && verdict == Verdict::TimeLimit
        {
            let doubt = format!("the limit may be too low, as {name} could not be timed");
            return Err(in_case(format!("{detail}, but {doubt}; give --time-limit")));
        }
        let result = CaseResult {
            name: case.name.clone(),
            verdict,
            usage: run.usage,
            detail,
            index: case.index,
            charged_time: run.charged_time,
            credit,
            is_within_margin: self.is_late(&run) && run.charged_time <= limits.time,
            is_secret: case.is_secret,
        };
        Ok((result, run.output))
    }

    pub fn limits(&self, program: &Program, case: &LoadedCase) -> Limits {
        let check = &self.rules.checks[case.index];
        let memory = match self.memory_limit(program.is_confined) {
            Some(heap) if program.heap_limit_only => {
                program.is_confined.then_some(heap.saturating_add(RUNTIME_MEMORY))
            }
            limit => limit,
        };
        let time = self.rules.time_limit;
        Limits {
            time,
            sleep: self.rules.counts_cpu_time().then(|| time * SLEEP_FACTOR),
            memory,
            output: check.output_limit.unwrap_or(OUTPUT_LIMIT.max(2 * case.expected.len())),
            stderr: check.stderr_limit,
        }
    }

    /// The ruling is an error if the checker has failed.
    fn run(
        &self,
        program: &Program,
        case: &LoadedCase,
        limits: Limits,
    ) -> Result<(RunResult, Result<Ruling>)> {
        let cannot_run = |error| Error::cannot_run(&program.command, &error);
        let checker = self.checkers[case.index].as_ref();
        let Some(checker) = checker.filter(|_| self.rules.is_interactive) else {
            let run = self.workbench.runner.run(&program.command, &case.input, limits);
            let run = run.map_err(cannot_run)?;
            let ruling = self.rule(program, &run, case);
            return Ok((run, ruling));
        };
        let call = checker.prepare(&self.rules.checks[case.index], &case.input, &case.expected)?;
        let interactor = call.as_interactor(limits);
        let interaction = self.workbench.runner.interact(&program.command, limits, &interactor);
        let Interaction { program: run, interactor, is_cut_short } =
            interaction.map_err(cannot_run)?;
        let ruling = call.ruling(interactor, b"");
        // As in problemtools, a validator that fails gives no verdict even if the program has crashed.
        let ruling = match self.failure(program, &run) {
            _ if is_cut_short && !self.is_late(&run) => ruling,
            Some(crash) if crash.verdict != Verdict::TimeLimit && run.has_exited() => {
                ruling.and(Ok(crash))
            }
            Some(failure) => Ok(failure),
            None => ruling,
        };
        Ok((run, ruling))
    }

    /// The ruling on a run that had the case as its stdin.
    pub fn rule(&self, program: &Program, run: &RunResult, case: &LoadedCase) -> Result<Ruling> {
        let check = &self.rules.checks[case.index];
        let actual = &run.output.stdout;
        let failure = self.failure(program, run);
        if let Some(checker) = &self.checkers[case.index] {
            let ask = || checker.prepare(check, &case.input, &case.expected)?.check(actual);
            return failure.map_or_else(ask, Ok);
        }
        let compare = || match check.comparison.difference(&case.expected, actual) {
            Some(difference) => Ruling::new(Verdict::WrongAnswer, difference),
            None => Ruling::new(Verdict::Accepted, String::new()),
        };
        let credit = check.comparison.partial_credit(&case.expected, actual).map(Credit::Share);
        Ok(Ruling { credit, ..failure.unwrap_or_else(compare) })
    }

    /// `None` if the program has ended well, and in time.
    fn failure(&self, program: &Program, run: &RunResult) -> Option<Ruling> {
        let (verdict, detail) = match run.termination {
            Termination::Stopped(stop @ (Stop::Time(_) | Stop::Sleep(_))) => {
                (Verdict::TimeLimit, stop.to_string())
            }
            _ if self.is_late(run) => {
                (Verdict::TimeLimit, format!("it takes {:.3} s", run.charged_time.as_secs_f64()))
            }
            Termination::Stopped(Stop::Output(bytes)) => {
                (Verdict::OutputLimit, format!("stopped after {bytes} bytes"))
            }
            Termination::Stopped(Stop::Memory(bytes)) => {
                (Verdict::MemoryLimit, format!("over {:.1} MB", bytes as f64 / 1e6))
            }
            Termination::Stopped(Stop::Bound(bound)) => (Verdict::RuntimeError, bound.to_string()),
            Termination::Exited(status) if status.success() => return None,
            Termination::Exited(status) => {
                let crash = program.describe_crash(status, &run.output.stderr);
                let has_limit = self.memory_limit(program.is_confined).is_some();
                let is_mle = has_limit && diagnosis::is_out_of_memory(&crash);
                (if is_mle { Verdict::MemoryLimit } else { Verdict::RuntimeError }, crash)
            }
        };
        Some(Ruling::new(verdict, detail))
    }

    /// Under a safety margin, a program is not stopped as soon as it is late.
    fn is_late(&self, run: &RunResult) -> bool {
        run.charged_time > self.rules.time_limit
    }
}
