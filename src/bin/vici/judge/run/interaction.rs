//! Runs a program and an interactor, each with its stdout as the other's stdin.
//!
//! Which of them ends first decides the verdict, so neither may end early through the other's end. As in
//! problemtools, vici holds all four ends of the pipes. It closes a program's stdout only once it has
//! seen that program end, and no write ever fails for lack of a reader.

use std::io::{self, PipeReader, PipeWriter};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use super::result::RunResult;
use super::watch::Status;
use super::{CommandLine, Limits, Runner, Streams, folder};

/// As in problemtools. With less, two programs that write much before they read would deadlock.
#[cfg(target_os = "linux")]
const PIPE_BYTES: usize = 1 << 20;

/// An interactor often says that it rejects and then exits, and the program crashes on what it has said.
/// Chance would decide which of them ends first, so the interactor has this much longer.
const TIE: Duration = Duration::from_millis(50);

pub struct Interactor<'a> {
    pub line: &'a CommandLine,
    pub limits: Limits,
    /// With any other exit code, the program is killed.
    pub accepting_code: i32,
    /// A folder that it writes in. It is emptied before each attempt.
    pub feedback: &'a Path,
}

pub struct Interaction {
    pub program: RunResult,
    /// It is killed if the program is stopped at a limit.
    pub interactor: io::Result<RunResult>,
    /// The interactor has not accepted the program, and has ended before it could see the program's end.
    pub is_cut_short: bool,
}

impl AsMut<RunResult> for Interaction {
    fn as_mut(&mut self) -> &mut RunResult {
        &mut self.program
    }
}

impl Runner {
    /// As [`Self::run`], for a program that talks with `interactor`.
    pub fn interact(
        &self,
        line: &CommandLine,
        limits: Limits,
        interactor: &Interactor,
    ) -> io::Result<Interaction> {
        self.with_retries(|| {
            folder::remove(interactor.feedback)?;
            fs::create_dir(interactor.feedback)?;
            self.execute_both(line, limits, interactor)
        })
    }

    fn execute_both(
        &self,
        line: &CommandLine,
        limits: Limits,
        interactor: &Interactor,
    ) -> io::Result<Interaction> {
        let (program_stdin, interactor_stdout) = pipe()?;
        let (interactor_stdin, program_stdout) = pipe()?;
        let [program_status, interactor_status] = [Status::default(), Status::default()];
        let accepts = |run: &RunResult| run.exit_code() == Some(interactor.accepting_code);
        let run_interactor = || {
            let statuses = [&interactor_status, &program_status];
            let streams = Streams::Pipes(&interactor_stdin, &interactor_stdout, statuses);
            let run = self.execute(interactor.line, streams, interactor.limits);
            if !run.as_ref().is_ok_and(accepts) {
                program_status.cancel();
            }
            drop(interactor_stdout);
            run
        };
        thread::scope(|scope| {
            let watcher = thread::Builder::new().spawn_scoped(scope, run_interactor)?;
            let statuses = [&program_status, &interactor_status];
            let streams = Streams::Pipes(&program_stdin, &program_stdout, statuses);
            let program = self.execute(line, streams, limits);
            let has_exited = program.as_ref().is_ok_and(RunResult::has_exited);
            let has_crashed =
                has_exited && program.as_ref().is_ok_and(|it| it.exit_code() != Some(0));
            let deadline = Instant::now() + TIE;
            while has_crashed && !watcher.is_finished() && Instant::now() < deadline {
                thread::sleep(Duration::from_millis(1));
            }
            let is_cut_short = program_status.is_cancelled();
            if !has_exited {
                interactor_status.cancel();
            }
            drop(program_stdout);
            let interactor =
                watcher.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok(Interaction { program: program?, interactor, is_cut_short })
        })
    }
}

fn pipe() -> io::Result<(PipeReader, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    // This fails if the user's pipes are over their quota, and problemtools then goes on too.
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(&writer, PIPE_BYTES);
    Ok((reader, writer))
}
