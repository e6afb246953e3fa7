//! Runs a program on a case, and gives the verdict by the rules.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::{ThreadPool, ThreadPoolBuilder};
use vici::Options;

use super::checker::Checker;
use super::language::{Builder, EntryGlob, EntryRule, Languages, Neighbours, Toolchains};
use super::program::{Program, Style};
use super::rules::{Flags, Rules};
use super::run::{CapturedOutput, Limits, RunResult, Runner, Sandbox, Termination};
use super::set::{Answer, Case, Location, Set};
use super::verdict::{CaseResult, Verdict};
use super::{Error, Fault, Problem, Result, diagnosis};

/// Unless the set has a limit, a program may write this much, or twice the answer if that is more.
const OUTPUT_LIMIT: usize = 8 << 20;
/// What a confined runtime may hold besides a heap that it limits itself.
const RUNTIME_MEMORY: u64 = 1 << 30;

pub struct Referee {
    /// `None` if only the set knows the answers.
    pub problem: Option<&'static dyn Problem>,
    pub rules: Rules,
    pub options: Options,
    pub languages: Languages,
    pub pool: ThreadPool,
    toolchains: Toolchains,
    style: Option<Style>,
    entry: Option<EntryGlob>,
    /// By the path of their sources.
    checkers: HashMap<PathBuf, Checker>,
    pub runner: Runner,
}

/// A case in memory, ready for any number of programs.
pub struct LoadedCase {
    pub name: String,
    /// In the set.
    pub index: usize,
    pub input: Vec<u8>,
    pub expected: Vec<u8>,
    /// vici would give the same answer, or knows none.
    pub is_trusted: bool,
    pub is_secret: bool,
}

/// What loading a case showed about it.
#[derive(Default)]
pub struct CaseNotes {
    /// Programs can be judged on it, which may be so in spite of a `fault`.
    pub is_usable: bool,
    /// Why vici disagrees with the stored answer.
    pub warning: Option<Fault>,
    pub fault: Option<Fault>,
}

impl Referee {
    /// With no `sandbox`, programs are not confined.
    pub fn new(flags: Flags<'_>, set: &Set, sandbox: Option<Sandbox>) -> Result<Self> {
        let rules = Rules::resolve(&flags, set)?;
        let Flags { problem, style, options, .. } = flags;
        let languages = Languages::load(flags.languages)?;
        let has_driver = problem.is_some_and(|problem| languages.have_driver(problem.name()));
        if style == Some(Style::Function) && !has_driver {
            let cause = "--style function: this problem has no function to call";
            return Err(Error::Failed(cause.into()));
        }
        let runner = Runner::new(rules.memory_limit, sandbox).map_err(|error| {
            Error::for_path(&std::env::temp_dir(), format_args!("cannot make a folder: {error}"))
        })?;
        let pool = ThreadPoolBuilder::new().num_threads(options.thread_count()).build();
        let pool =
            pool.map_err(|error| Error::Failed(format!("cannot start a thread: {error}")))?;
        let scratch = runner.scratch().to_owned();
        let mut referee = Self {
            problem,
            rules,
            options,
            pool,
            toolchains: Toolchains::new(&languages),
            languages,
            style,
            entry: flags.entry.map(EntryGlob::new).transpose()?,
            checkers: HashMap::new(),
            runner,
        };
        // A case may be a link that leads out of the set.
        let case_files = set.cases.iter().flat_map(Case::files).map(Location::path);
        referee.keep_private(case_files.chain([&*set.path, &scratch]))?;
        for source in referee.rules.checks.iter().flat_map(|check| &check.checkers) {
            if !referee.checkers.contains_key(source.sources.path()) {
                let builder = Builder {
                    rule: EntryRule::default(),
                    neighbours: Neighbours::HeadersAndModules,
                    memory_limit: None,
                    ..referee.builder()
                };
                let checker = Checker::new(source, builder)?;
                referee.checkers.insert(source.sources.path().to_owned(), checker);
            }
        }
        Ok(referee)
    }

    /// Fails if confined programs can read any of `paths`, and has a language fail whose programs could.
    pub fn keep_private<'a>(&mut self, paths: impl IntoIterator<Item = &'a Path>) -> Result<()> {
        if self.runner.is_confining() { self.toolchains.keep_private(paths) } else { Ok(()) }
    }

    /// The one that was given, or else the sandbox's.
    pub fn memory_limit(&self) -> Option<u64> {
        self.rules.memory_limit.or(self.runner.default_memory())
    }

    /// For submissions.
    pub fn builder(&self) -> Builder<'_> {
        Builder {
            languages: &self.languages,
            toolchains: &self.toolchains,
            runner: &self.runner,
            rule: EntryRule {
                problem: self.problem.map(Problem::name),
                style: self.style,
                glob: self.entry.as_ref(),
            },
            neighbours: Neighbours::Nothing,
            memory_limit: self.rules.memory_limit,
        }
    }

    /// Reads the case at `index` of the set, and solves it if vici can.
    pub fn load(&self, index: usize, case: &Case) -> Result<(Option<LoadedCase>, CaseNotes)> {
        let input = case.read_input()?;
        let name = case.name();
        let fault = |detail: String| Fault { name: name.clone(), detail };
        let unusable =
            |cause| Ok((None, CaseNotes { fault: Some(fault(cause)), ..Default::default() }));
        let mut notes = CaseNotes { is_usable: true, ..Default::default() };
        let expected = match (&case.answer, self.problem) {
            (Answer::Stored(answer), None) => case.read_answer(answer)?,
            (Answer::Stored(answer), Some(problem)) => {
                let stored = case.read_answer(answer)?;
                let wrong = |difference| fault(format!("the stored answer is wrong: {difference}"));
                notes.warning = match problem.answer(&input) {
                    Ok(right) => problem.difference(&right, &stored).map(wrong),
                    Err(cause) => Some(fault(cause)),
                };
                stored
            }
            (_, Some(problem)) => {
                if matches!(case.answer, Answer::Missing(_)) {
                    notes.fault = Some(fault("an input with no answer; vici's was used".into()));
                }
                match problem.answer(&input) {
                    Ok(right) => right,
                    Err(cause) => return unusable(cause),
                }
            }
            (_, None) if self.rules.checks[index].needs_no_answer() => Vec::new(),
            (_, None) => return unusable("an input with no answer".into()),
        };
        let is_trusted = notes.warning.is_none();
        let is_secret = case.is_secret;
        Ok((Some(LoadedCase { name, index, input, expected, is_trusted, is_secret }), notes))
    }

    /// Also returns what the program wrote.
    pub fn judge(
        &self,
        program: &Program,
        case: &LoadedCase,
    ) -> Result<(CaseResult, CapturedOutput)> {
        let run = self.runner.run(&program.command, &case.input, self.limits(program, case));
        let run = run.map_err(|error| Error::cannot_run(&program.command, &error))?;
        let in_case = |error| Error::Failed(format!("{}: {error}", case.name));
        let (verdict, detail) = self.verdict(program, &run, case).map_err(in_case)?;
        let check = &self.rules.checks[case.index];
        let mut partial_credit = 0.0;
        if check.checkers.is_empty() {
            partial_credit = check.comparison.partial_credit(&case.expected, &run.output.stdout);
        }
        let result = CaseResult {
            name: case.name.clone(),
            verdict,
            usage: run.usage,
            detail,
            index: case.index,
            charged_time: run.charged_time,
            partial_credit,
            is_trusted: case.is_trusted,
            is_secret: case.is_secret,
        };
        Ok((result, run.output))
    }

    pub fn limits(&self, program: &Program, case: &LoadedCase) -> Limits {
        let output = self.rules.checks[case.index].output_limit;
        let memory = match self.memory_limit() {
            Some(heap) if program.heap_limit_only => {
                self.runner.is_confining().then_some(heap.saturating_add(RUNTIME_MEMORY))
            }
            limit => limit,
        };
        Limits {
            time: self.rules.time_limit,
            memory,
            output: output.unwrap_or(OUTPUT_LIMIT.max(2 * case.expected.len())),
        }
    }

    /// The verdict on a run, and what went wrong.
    pub fn verdict(
        &self,
        program: &Program,
        run: &RunResult,
        case: &LoadedCase,
    ) -> Result<(Verdict, String)> {
        let Limits { time, memory, output } = self.limits(program, case);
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
            Termination::Bound(bound) => (Verdict::RuntimeError, bound.to_string()),
            Termination::Exited(status) if !status.success() => {
                let crash = program.describe_crash(status, &run.output.stderr);
                let is_mle = self.memory_limit().is_some() && diagnosis::is_out_of_memory(&crash);
                (if is_mle { Verdict::MemoryLimit } else { Verdict::RuntimeError }, crash)
            }
            Termination::Exited(_) => match self.check(case, &run.output.stdout)? {
                Some(reason) => (Verdict::WrongAnswer, reason),
                None => (Verdict::Accepted, String::new()),
            },
        })
    }

    /// Returns why `actual` is a wrong answer, if it is.
    fn check(&self, case: &LoadedCase, actual: &[u8]) -> Result<Option<String>> {
        let check = &self.rules.checks[case.index];
        if check.checkers.is_empty() {
            return Ok(check.comparison.difference(&case.expected, actual));
        }
        let texts = [&case.input, actual, &case.expected];
        for source in &check.checkers {
            let checker = &self.checkers[source.sources.path()];
            if let Some(reason) = checker.check(&self.runner, check, texts)? {
                return Ok(Some(reason));
            }
        }
        Ok(None)
    }
}
