//! Builds a checker, and calls it on a case.

mod reply;

use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use reply::{KATTIS_ACCEPTED, Reply};
use serde_json::{Map, Value};
use vici::escape;

use super::language::{Builder, EntryRule, Role};
use super::program::{Program, Style};
use super::run::{CommandLine, Interactor, Limits, RunResult, TempFolder, Termination, WorkDir};
use super::set::Sources;
use super::set::config::{Check, CheckerSource, Protocol};
use super::verdict::Ruling;
use super::workbench::Workbench;
use super::{Error, Result};

/// The driver that calls a DMOJ module. It is called as a Kattis validator is, and replies as one.
const MODULE_DRIVER: &str = "dmoj_checker";

pub struct Checker<'a> {
    workbench: &'a Workbench,
    source: Arc<CheckerSource>,
    program: Program,
}

/// A checker's command for one case, and the files that it names.
pub struct Call<'a> {
    checker: &'a Checker<'a>,
    check: &'a Check,
    command: CommandLine,
    folder: TempFolder,
    feedback: PathBuf,
}

impl<'a> Checker<'a> {
    /// A source in a known language is built. Any other file is run as it is.
    pub fn new(source: &Arc<CheckerSource>, workbench: &'a Workbench) -> Result<Self> {
        let builder = workbench.builder(Role::Tool);
        let path = source.sources.path();
        let built = match &source.sources {
            sources if source.protocol == Protocol::DmojModule => {
                let style = Some(Style::Function);
                let rule = EntryRule { problem: Some(MODULE_DRIVER), style, glob: None };
                Builder { rule, ..builder }.build(sources)
            }
            Sources::File(_) if builder.languages.for_path(path).is_none() => {
                let name = if path.is_file() { Path::new(".").join(path) } else { path.to_owned() };
                builder.prebuilt(name)
            }
            sources => builder.build(sources),
        };
        let program = built.map_err(|error| match error {
            Error::Compile { .. } => {
                Error::for_path_escaped(path, format!("the checker does not compile: {error}"))
            }
            _ => Error::for_path_escaped(path, error),
        })?;
        Ok(Self { workbench, source: Arc::clone(source), program })
    }

    pub fn prepare(&'a self, check: &'a Check, input: &[u8], answer: &[u8]) -> Result<Call<'a>> {
        let runner = &self.workbench.runner;
        let folder = runner.temp_folder()?;
        let file = |name: &str| folder.path().join(name);
        fs::write(file("input"), input)?;
        fs::write(file("answer"), answer)?;
        let feedback = file(&format!("feedback{MAIN_SEPARATOR_STR}"));
        fs::create_dir(&feedback)?;

        let mut command = self.program.command.clone();
        command.readable.push(folder.path().to_owned());
        command.work_dir = if runner.is_confining() {
            WorkDir::Fixed { folder: feedback.clone(), start: PathBuf::new() }
        } else {
            WorkDir::Inherited
        };
        command.args.push(file("input").into());
        match self.source.protocol {
            Protocol::Testlib | Protocol::Bridged(_) => {
                command.args.extend([file("output").into(), file("answer").into()]);
            }
            Protocol::Kattis => {
                command.args.extend([file("answer").into(), feedback.clone().into()]);
                command.args.extend(check.validator_args.iter().map(Into::into));
            }
            Protocol::DmojModule => {
                let mut keywords = Map::clone(&check.module_args);
                keywords.extend(check.case_args.clone());
                command.args.extend([file("answer").into(), feedback.clone().into()]);
                command.args.push(Value::from(keywords).to_string().into());
            }
        }
        Ok(Call { checker: self, check, command, folder, feedback })
    }
}

impl Call<'_> {
    /// Runs the checker on a program's `output`.
    pub fn check(&self, output: &[u8]) -> Result<Ruling> {
        let Checker { workbench, source, .. } = self.checker;
        let mut stdin = output;
        if matches!(source.protocol, Protocol::Testlib | Protocol::Bridged(_)) {
            fs::write(self.folder.path().join("output"), output)?;
            stdin = b"";
        }
        let run = workbench.runner.run(&self.command, stdin, workbench.tool_limits(source.limits));
        self.ruling(run, output)
    }

    /// The checker waits while the program sleeps, so its time limit grows by what `program` allows.
    pub fn as_interactor(&self, program: Limits) -> Interactor<'_> {
        let mut limits = self.checker.workbench.tool_limits(self.checker.source.limits);
        limits.time += program.sleep.unwrap_or(program.time);
        let feedback = &self.feedback;
        Interactor { line: &self.command, limits, accepting_code: KATTIS_ACCEPTED, feedback }
    }

    /// Reads the reply of the checker's `run` on a program's `output`, which is empty after an interaction.
    pub fn ruling(&self, run: io::Result<RunResult>, output: &[u8]) -> Result<Ruling> {
        let Checker { source, program, .. } = self.checker;
        let name = escape::path(source.sources.path());
        let failed = |how: String| Error::Failed(format!("the checker {name} failed: {how}"));
        let run =
            run.map_err(|error| failed(Error::cannot_run(&self.command, &error).to_string()))?;
        let status = match run.termination {
            Termination::Exited(status) => status,
            Termination::Stopped(stop) => return Err(failed(stop.to_string())),
        };
        let printed = run.output.printed();
        let text = program.restore_names(&printed);
        let reply = status.code().and_then(|code| match source.protocol {
            Protocol::Bridged(codes) if !codes.contains(&code) => None,
            Protocol::Testlib | Protocol::Bridged(_) => Reply::of_testlib(code, &text, output),
            Protocol::Kattis | Protocol::DmojModule => {
                Reply::of_kattis(code, &text, &self.feedback)
            }
        });
        let reply = reply.ok_or_else(|| failed(program.describe_crash(status, &printed)))?;
        reply.ruling(source.protocol, &self.check.scores).map_err(failed)
    }
}
