//! Runs programs within limits, many at a time. It is no sandbox.

#[cfg(unix)]
mod groups;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "portable.rs")]
mod process;
#[cfg(unix)]
mod procfs;
mod result;
mod watch;

use std::env;
use std::ffi::OsString;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{PoisonError, RwLock};

#[cfg(unix)]
pub use groups::kill_programs;
use result::Interference;
pub use result::{CapturedOutput, PeakMemory, RunResult, Termination, Usage};
use tempfile::TempDir;
pub use watch::Limits;

/// How often a run is repeated if vici keeps being suspended.
const MAX_RETRIES: usize = 5;
/// The stack limit if there is no memory limit, so that endless recursion cannot use up all RAM.
const DEFAULT_STACK: u64 = 1 << 30;

/// A command line, which no shell reads. Unlike a [`Command`], threads can share and clone it.
#[derive(Clone, Default)]
pub struct CommandLine {
    pub program: OsString,
    pub args: Vec<OsString>,
    pub env: Vec<(&'static str, OsString)>,
    pub work_dir: WorkDir,
}

#[derive(Clone, Default)]
pub enum WorkDir {
    #[default]
    Inherited,
    /// An empty folder for each run.
    Temporary,
    Fixed(PathBuf),
}

impl CommandLine {
    /// Makes Python and Node look for modules in `folders` first.
    pub fn prepend_module_path<'a>(&mut self, folders: impl Iterator<Item = &'a Path> + Clone) {
        for name in ["PYTHONPATH", "NODE_PATH"] {
            let mut paths: Vec<PathBuf> = folders.clone().map(Path::to_owned).collect();
            paths.extend(env::var_os(name).iter().flat_map(env::split_paths));
            self.env.extend(env::join_paths(paths).map(|paths| (name, paths)));
        }
    }
}

/// Owns the temporary folder that everything is built and run in. A process has at most one.
pub struct Runner {
    scratch: TempDir,
    /// Every run holds a read lock, except a retry, which runs alone under the write lock.
    cores: RwLock<()>,
    started: AtomicUsize,
    finished: AtomicUsize,
}

impl Runner {
    /// A program's stack may grow to `memory_limit`.
    pub fn new(memory_limit: Option<u64>) -> io::Result<Self> {
        let stack = memory_limit.unwrap_or(DEFAULT_STACK);
        let parent = std::path::absolute(env::temp_dir())?;
        let scratch = process::prepare(tempfile::Builder::new().prefix("vici-"), &parent, stack)?;
        Ok(Self { scratch, cores: RwLock::new(()), started: 0.into(), finished: 0.into() })
    }

    /// An empty folder, which is removed even if a signal ends vici.
    pub fn temp_dir(&self) -> io::Result<TempDir> {
        tempfile::Builder::new().prefix("").tempdir_in(&self.scratch)
    }

    /// Runs a program with `input` as its stdin.
    ///
    /// vici's own load must not decide a verdict. So a run that timed out is repeated alone if other
    /// runs kept it waiting for a core, or if vici was suspended.
    pub fn run(&self, line: &CommandLine, input: &[u8], limits: Limits) -> io::Result<RunResult> {
        let mut run = self.run_once(line, input, limits)?;
        for _ in 0..MAX_RETRIES {
            if run.interference.is_none() {
                break;
            }
            let _exclusive = self.cores.write().unwrap_or_else(PoisonError::into_inner);
            run = self.execute(line, input, limits)?;
            run.interference.take_if(|cause| *cause == Interference::Starved);
        }
        Ok(run)
    }

    /// As [`Self::run`], with no retry.
    pub fn run_once(
        &self,
        line: &CommandLine,
        input: &[u8],
        limits: Limits,
    ) -> io::Result<RunResult> {
        let _shared = self.cores.read().unwrap_or_else(PoisonError::into_inner);
        let finished_before = self.finished.load(SeqCst);
        self.started.fetch_add(1, SeqCst);
        let run = self.execute(line, input, limits);
        let was_alone = self.started.load(SeqCst) == finished_before + 1;
        self.finished.fetch_add(1, SeqCst);
        let mut run = run?;
        run.interference.take_if(|cause| *cause == Interference::Starved && was_alone);
        Ok(run)
    }

    fn execute(&self, line: &CommandLine, input: &[u8], limits: Limits) -> io::Result<RunResult> {
        // On other judges stdin is a file, so programs stat and map it. A copy protects the original.
        let mut stdin = tempfile::tempfile_in(&self.scratch)?;
        stdin.write_all(input)?;
        stdin.rewind()?;

        let mut command = Command::new(&line.program);
        command.args(&line.args).stdin(stdin);
        let mut temporary = None;
        let folder = match &line.work_dir {
            WorkDir::Inherited => None,
            WorkDir::Temporary => Some(temporary.insert(self.temp_dir()?).path()),
            WorkDir::Fixed(folder) => Some(folder.as_path()),
        };
        if let Some(folder) = folder {
            // Under another locale, messages may be translated, and Java may refuse a class's name.
            command.current_dir(folder).env("TMPDIR", folder).env("LC_ALL", "C.UTF-8");
        }
        command.envs(line.env.iter().cloned());
        watch::watch(command, limits)
    }
}

#[cfg(unix)]
impl Drop for Runner {
    fn drop(&mut self) {
        groups::block_if_terminating();
    }
}
