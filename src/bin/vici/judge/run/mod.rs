//! Runs programs within limits and in a sandbox, many at a time.

mod bounds;
mod command;
mod folder;
#[cfg(unix)]
mod groups;
mod interaction;
mod limits;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "portable.rs")]
mod process;
#[cfg(unix)]
mod procfs;
mod result;
#[cfg_attr(
    not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))),
    path = "sandbox/unsupported.rs"
)]
mod sandbox;
mod watch;

use std::fs;
use std::io::{self, PipeReader, PipeWriter, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{PoisonError, RwLock};

pub use bounds::DEFAULT_MEMORY;
use bounds::Workspace;
pub use command::{CommandLine, WorkDir};
pub use folder::{Skeleton, TempFolder, give_owner_all_rights};
#[cfg(unix)]
pub use groups::on_interrupt;
pub use interaction::{Interaction, Interactor};
pub use limits::{Limits, StderrLimit};
use process::Process;
#[cfg(not(unix))]
pub use process::on_interrupt;
use result::Interference;
pub use result::{CapturedOutput, PeakMemory, RunResult, Stop, Termination, Usage};
pub use sandbox::Sandbox;
use tempfile::TempDir;
use watch::Status;

/// How often a run is repeated if vici keeps being suspended.
const MAX_RETRIES: usize = 5;
/// The stack limit if there is no memory limit, so that endless recursion cannot use up all RAM.
const DEFAULT_STACK: u64 = 1 << 30;

/// Owns the temporary folder that everything is built and run in. A process has at most one.
pub struct Runner {
    scratch: TempDir,
    /// `None` if programs are not confined.
    sandbox: Option<Sandbox>,
    /// Every run holds a read lock, except a retry, which runs alone under the write lock.
    cores: RwLock<()>,
    started: AtomicUsize,
    finished: AtomicUsize,
}

/// A program's stdin and stdout.
enum Streams<'a> {
    /// It reads this, and what it writes is captured.
    Input(&'a [u8]),
    /// It talks with another program. The statuses are its own and the other's.
    Pipes(&'a PipeReader, &'a PipeWriter, [&'a Status; 2]),
    /// With no stdout, what it writes is captured.
    Redirected(Stdio, Option<Stdio>),
}

impl Runner {
    /// The temporary folder is made in `parent`. A program's stack may grow to `memory_limit`.
    pub fn new(
        parent: &Path,
        memory_limit: Option<u64>,
        sandbox: Option<Sandbox>,
    ) -> io::Result<Self> {
        let stack = memory_limit.unwrap_or(DEFAULT_STACK);
        let parent = std::path::absolute(parent)?;
        let scratch = process::prepare(tempfile::Builder::new().prefix("vici-"), &parent, stack)?;
        Ok(Self { scratch, sandbox, cores: RwLock::new(()), started: 0.into(), finished: 0.into() })
    }

    pub fn is_confining(&self) -> bool {
        self.sandbox.is_some()
    }

    /// The bound on a program that is given no memory limit.
    pub fn default_memory(&self) -> Option<u64> {
        self.is_confining().then_some(DEFAULT_MEMORY)
    }

    /// The folder that holds every temporary one.
    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// An empty folder, which is removed even if a signal ends vici.
    pub fn temp_folder(&self) -> io::Result<TempFolder> {
        TempFolder::new(self.scratch())
    }

    /// Runs a program with `input` as its stdin.
    pub fn run(&self, line: &CommandLine, input: &[u8], limits: Limits) -> io::Result<RunResult> {
        self.with_retries(|| self.execute(line, Streams::Input(input), limits))
    }

    /// As [`Self::run`], with no retry.
    pub fn run_once(
        &self,
        line: &CommandLine,
        input: &[u8],
        limits: Limits,
    ) -> io::Result<RunResult> {
        self.beside_others(|| self.execute(line, Streams::Input(input), limits))
    }

    /// Runs a program once on these streams. With no `stdout`, that is captured.
    pub fn run_redirected(
        &self,
        line: &CommandLine,
        stdin: Stdio,
        stdout: Option<Stdio>,
        limits: Limits,
    ) -> io::Result<RunResult> {
        self.execute(line, Streams::Redirected(stdin, stdout), limits)
    }

    /// vici's own load must not decide a verdict. So a run that timed out is repeated alone if other
    /// runs kept it waiting for a core, or if vici was suspended.
    fn with_retries<T: AsMut<RunResult>>(
        &self,
        attempt: impl Fn() -> io::Result<T>,
    ) -> io::Result<T> {
        let mut run = self.beside_others(&attempt)?;
        for _ in 0..MAX_RETRIES {
            if run.as_mut().interference.is_none() {
                break;
            }
            let _exclusive = self.cores.write().unwrap_or_else(PoisonError::into_inner);
            run = attempt()?;
            run.as_mut().interference.take_if(|cause| *cause == Interference::Starved);
        }
        Ok(run)
    }

    fn beside_others<T: AsMut<RunResult>>(
        &self,
        attempt: impl Fn() -> io::Result<T>,
    ) -> io::Result<T> {
        let _shared = self.cores.read().unwrap_or_else(PoisonError::into_inner);
        let finished_before = self.finished.load(SeqCst);
        self.started.fetch_add(1, SeqCst);
        let run = attempt();
        let was_alone = self.started.load(SeqCst) == finished_before + 1;
        self.finished.fetch_add(1, SeqCst);
        let mut run = run?;
        run.as_mut().interference.take_if(|cause| *cause == Interference::Starved && was_alone);
        Ok(run)
    }

    fn execute(
        &self,
        line: &CommandLine,
        streams: Streams,
        limits: Limits,
    ) -> io::Result<RunResult> {
        let mut command = Command::new(&line.program);
        command.args(&line.args);
        let alone = [Status::default(), Status::default()];
        let (input_file, input_bytes, stdout, statuses) = match streams {
            Streams::Input(input) => {
                // On other judges stdin is a file, so programs stat and map it. A copy protects the original.
                let mut file = tempfile::tempfile_in(&self.scratch)?;
                file.write_all(input)?;
                file.rewind()?;
                command.stdin(file.try_clone()?);
                (Some(file), input.len() as u64, None, alone.each_ref())
            }
            Streams::Pipes(stdin, stdout, statuses) => {
                command.stdin(stdin.try_clone()?);
                (None, 0, Some(stdout.try_clone()?.into()), statuses)
            }
            Streams::Redirected(stdin, stdout) => {
                command.stdin(stdin);
                (None, 0, stdout, alone.each_ref())
            }
        };

        let fresh;
        let work_dir = match &line.work_dir {
            WorkDir::Inherited => None,
            WorkDir::Fixed { folder, start } => Some((folder.as_path(), start)),
            WorkDir::Fresh { files, start } => {
                fresh = self.temp_folder()?;
                files.copy_to(fresh.path(), |_| true)?;
                fs::create_dir_all(fresh.path().join(start))?;
                Some((fresh.path(), start))
            }
        };
        let sandbox = self.sandbox.as_ref().filter(|_| !line.is_trusted);
        let confinement = match (sandbox, work_dir) {
            (Some(sandbox), Some((folder, _))) => Some((sandbox, folder)),
            (Some(_), None) => return Err(io::Error::other("it has no folder to be confined to")),
            (None, _) => None,
        };
        if let Some((_, folder)) = confinement {
            command.env_clear().env("HOME", folder).env("USER", "judge");
        }
        if let Some((folder, start)) = work_dir {
            // Under another locale, messages may be translated, and Java may refuse a class's name.
            command.current_dir(folder.join(start)).env("TMPDIR", folder).env("LC_ALL", "C.UTF-8");
        }
        command.envs(&line.env);
        let confine = |command: &mut Command| match confinement {
            Some((sandbox, folder)) => {
                sandbox.confine(command, &line.readable, folder, input_file.as_ref())
            }
            None => Ok(()),
        };
        let workspace = confinement.map(|(_, folder)| Workspace { folder, input_bytes });
        watch::watch(|| Process::spawn(command, stdout, confine), limits, workspace, statuses)
    }
}

/// Has Linux take vici's present memory for its peak, which hides any smaller peak of a program.
pub fn forget_peak_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    crate::allocator::release_freed_memory();
    if cfg!(target_os = "linux") {
        let _ = fs::write("/proc/self/clear_refs", "5");
    }
}

#[cfg(unix)]
impl Drop for Runner {
    fn drop(&mut self) {
        groups::block_if_terminating();
    }
}
