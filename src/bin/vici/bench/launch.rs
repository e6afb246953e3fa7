//! Starts one contender's process on a route, with the judge's runner.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};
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

/// Where a process writes.
#[derive(Clone, Copy, PartialEq)]
pub enum Stdout {
    Null,
    /// The route's output.
    File,
    /// A pipe whose bytes are dropped.
    Pipe,
    /// A pipe whose bytes are kept. The process is stopped if it writes more than this many.
    Captured(usize),
}

impl Launch {
    /// Runs it, and returns what it wrote.
    pub fn answer(&self, stdout: Stdout) -> Result<Vec<u8>> {
        let result = self.run(stdout)?;
        let mut answer = result.output.stdout;
        if stdout == Stdout::File {
            answer = fs::read(&self.files.output).map_err(|error| self.file_error(error))?;
        }
        self.remove_output()?;
        Ok(answer)
    }

    pub fn time(&self) -> Result<Usage> {
        let stdout = match self.files.route {
            Route::ToPipe => Stdout::Pipe,
            route if route.writes_file() => Stdout::File,
            _ => Stdout::Null,
        };
        // A virtual machine's pages cost up to four times as much once they have been free for a
        // while. After a first run, each contender gets those that it has just freed itself.
        if self.files.route == Route::ToFile {
            self.run(stdout)?;
            self.remove_output()?;
        }
        let result = self.run(stdout)?;
        self.remove_output()?;
        Ok(result.usage)
    }

    pub fn run(&self, stdout: Stdout) -> Result<RunResult> {
        let max_bytes = if let Stdout::Captured(bytes) = stdout { bytes } else { 0 };
        let limits = Limits::new(TIME_LIMIT, None, max_bytes);
        let line = &self.program.command;
        let (stdin, stdout) = self.open_streams(stdout).map_err(|error| self.file_error(error))?;
        let result = self.workbench.runner.run_redirected(line, stdin, stdout, limits);
        let result = result.map_err(|error| judge::Error::cannot_run(line, &error))?;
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

    /// Its stdin, and its stdout unless that is captured. A thread serves the far end of a pipe, and is
    /// not joined, as a child that has left the process's group may hold the other end for ever.
    fn open_streams(&self, stdout: Stdout) -> io::Result<(Stdio, Option<Stdio>)> {
        let Files { route, input, output, .. } = &self.files;
        if *route == Route::InPlace && self.opens_output() {
            fs::copy(input, output)?;
            sync(output)?;
        }
        let mut file = File::open(input)?;
        let stdin = if *route == Route::FromPipe {
            let (reader, mut writer) = io::pipe()?;
            thread::Builder::new().spawn(move || copy(&mut file, &mut writer))?;
            Stdio::from(reader)
        } else {
            Stdio::from(file)
        };
        let stdout = match stdout {
            Stdout::Captured(_) => return Ok((stdin, None)),
            Stdout::Pipe => {
                let (mut reader, writer) = io::pipe()?;
                thread::Builder::new().spawn(move || copy(&mut reader, &mut io::sink()))?;
                Stdio::from(writer)
            }
            Stdout::File if !self.opens_output() => Stdio::from(File::create(output)?),
            Stdout::File | Stdout::Null => Stdio::null(),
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

/// A file that was not on the disk yet would be written there during the samples.
pub fn sync(path: &Path) -> io::Result<()> {
    File::options().write(true).open(path)?.sync_all()
}

/// Copies as `cat` does. Between concrete types, `io::copy` would splice, which few programs do.
/// It fails only when the process has gone, and that process's own result says why.
fn copy(from: &mut dyn Read, to: &mut dyn Write) {
    let _ = io::copy(&mut BufReader::with_capacity(PIPE_BLOCK, from), to);
}
