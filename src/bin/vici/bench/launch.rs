//! Starts one contender's process on a route, with the judge's runner.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::rc::Rc;
use std::thread;
use std::time::Duration;

use vici::escape;
use vici::suite::{JobKind, SHIFT};

use super::process::{Mode, Process};
use super::route::Route;
use super::{Error, Result};
use crate::judge;
use crate::judge::program::Program;
use crate::judge::run::{Limits, RunResult, Termination, Usage};
use crate::judge::workbench::Workbench;

const TIME_LIMIT: Duration = Duration::from_secs(600);
/// What `cat` reads and writes at a time.
const PIPE_BLOCK: usize = 128 << 10;

/// A job on a route, with its files.
#[derive(Clone)]
pub struct Files {
    pub job: JobKind,
    pub route: Route,
    pub input: PathBuf,
    /// It exists only during a run.
    pub output: PathBuf,
    /// The input is no text that vici would shift unless it is told to.
    pub is_binary: bool,
}

/// A contender that is ready to run.
pub struct Launch {
    pub process: Process,
    pub program: Rc<Program>,
    pub files: Files,
    pub workbench: Rc<Workbench>,
}

impl Launch {
    /// Runs it, and returns what it wrote. It is stopped if its stdout passes `max_bytes`.
    pub fn answer(&self, max_bytes: usize) -> Result<Vec<u8>> {
        // In a file, nothing would stop a program that writes without end.
        let is_captured =
            matches!(self.process, Process::Program(_)) || !self.files.route.writes_file();
        let result = self.run(is_captured.then_some(max_bytes))?;
        let mut answer = result.output.stdout;
        if !is_captured {
            answer = fs::read(&self.files.output).map_err(|error| self.file_error(error))?;
        }
        self.remove_output()?;
        Ok(answer)
    }

    pub fn time(&self) -> Result<Usage> {
        // A virtual machine's pages cost up to four times as much once they have been free for a
        // while. After a first run, each contender gets those that it has just freed itself.
        if self.files.route == Route::ToFile {
            self.run(None)?;
            self.remove_output()?;
        }
        let result = self.run(None)?;
        self.remove_output()?;
        Ok(result.usage)
    }

    /// With a `capture` limit, stdout is kept.
    pub fn run(&self, capture: Option<usize>) -> Result<RunResult> {
        let limits = Limits::new(TIME_LIMIT, None, capture.unwrap_or(0));
        let line = &self.program.command;
        let result = thread::scope(|scope| {
            let streams = self.open_streams(scope, capture.is_some());
            let (stdin, stdout) = streams.map_err(|error| self.file_error(error))?;
            let result = self.workbench.runner.run_redirected(line, stdin, stdout, limits);
            result.map_err(|error| Error::from(judge::Error::cannot_run(line, &error)))
        })?;
        let cause = match result.termination {
            Termination::Exited(status) if status.success() => return Ok(result),
            Termination::Exited(status) => {
                self.program.describe_crash(status, &result.output.stderr)
            }
            Termination::Stopped(stop) => stop.to_string(),
        };
        Err(self.fault(&cause))
    }

    /// The error for a contender that has failed, or given a wrong answer. `cause` is escaped.
    pub fn fault(&self, cause: &str) -> Error {
        let name = escape::text(self.process.to_string().as_bytes());
        match self.process {
            Process::Program(_) => Error::WrongProgram(format!("{name}: {cause}")),
            _ => Error::Failed(format!("{name}, {}: {cause}", self.files.route)),
        }
    }

    /// Whether it is told the output's path, and writes nothing to stdout.
    fn opens_output(&self) -> bool {
        match self.process {
            Process::Tool(_) => self.files.route.tools_take_paths(),
            Process::Program(_) => false,
            Process::Vici(_) => self.files.route.writes_file(),
        }
    }

    /// Its stdin, and its stdout unless that `is_captured`. A thread serves the far end of a pipe.
    fn open_streams<'scope>(
        &self,
        scope: &'scope thread::Scope<'scope, '_>,
        is_captured: bool,
    ) -> io::Result<(Stdio, Option<Stdio>)> {
        let Files { route, input, output, .. } = &self.files;
        if *route == Route::InPlace && self.opens_output() {
            fs::copy(input, output)?;
            File::options().write(true).open(output)?.sync_all()?;
        }
        let mut file = File::open(input)?;
        let stdin = if *route == Route::FromPipe {
            let (reader, mut writer) = io::pipe()?;
            thread::Builder::new().spawn_scoped(scope, move || copy(&mut file, &mut writer))?;
            Stdio::from(reader)
        } else {
            Stdio::from(file)
        };
        let stdout = match route {
            _ if self.opens_output() => Stdio::null(),
            _ if is_captured => return Ok((stdin, None)),
            Route::ToPipe => {
                let (mut reader, writer) = io::pipe()?;
                let drain = move || copy(&mut reader, &mut io::sink());
                thread::Builder::new().spawn_scoped(scope, drain)?;
                Stdio::from(writer)
            }
            _ if route.writes_file() => Stdio::from(File::create(output)?),
            _ => Stdio::null(),
        };
        Ok((stdin, Some(stdout)))
    }

    /// A file that stayed would be written to the disk during other samples.
    fn remove_output(&self) -> Result<()> {
        match fs::remove_file(&self.files.output) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(self.file_error(error)),
            _ => Ok(()),
        }
    }

    fn file_error(&self, error: io::Error) -> Error {
        Error::writing(&self.files.output, error)
    }
}

pub fn tool_command(line: &str, files: &Files) -> judge::Result<Program> {
    let mut words = line.split(' ').map(OsString::from);
    let name = words.next().unwrap_or_default();
    let mut args: Vec<OsString> = words.collect();
    if files.route.tools_take_paths() {
        args.extend([files.input.clone().into(), files.output.clone().into()]);
    }
    Program::command(name, args)
}

pub fn vici_command(mode: Mode, files: &Files) -> judge::Result<Program> {
    let Files { job, route, input, output, is_binary } = files;
    let mut args: Vec<OsString> = match job {
        JobKind::Caesar => vec!["caesar".into(), SHIFT.to_string().into()],
        JobKind::Cases => vec!["caesar".into(), "--cases".into()],
        JobKind::Conquest => vec!["conquest".into()],
    };
    match route {
        Route::FromPipe => args.push("-".into()),
        Route::InPlace => args.extend(["--in-place".into(), output.into()]),
        Route::ToFile | Route::Compress(_) => {
            args.extend([input.into(), "-o".into(), output.into()]);
        }
        Route::ToNull | Route::ToPipe | Route::Decompress(_) => args.push(input.into()),
    }
    match mode {
        Mode::Level(level) => args.extend(["-j1".into(), format!("--simd={level}").into()]),
        Mode::Threads(count) => args.push(format!("-j{count}").into()),
        Mode::Unmapped(count) => args.extend([format!("-j{count}").into(), "--no-mmap".into()]),
    }
    if *is_binary {
        args.push("--encoding=bytes".into());
        if !matches!(route, Route::Compress(_) | Route::Decompress(_)) {
            args.push("--raw".into());
        }
    }
    Program::command(env::current_exe()?.into(), args)
}

/// Copies as `cat` does. Between concrete types, `io::copy` would splice, which few programs do.
/// It fails only when the process has gone, and that process's own result says why.
fn copy(from: &mut dyn Read, to: &mut dyn Write) {
    let _ = io::copy(&mut BufReader::with_capacity(PIPE_BLOCK, from), to);
}
