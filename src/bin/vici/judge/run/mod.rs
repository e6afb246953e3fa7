//! Runs programs within limits, many at a time. It is no sandbox.

#[cfg(unix)]
mod keeper;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "portable.rs")]
mod process;
mod result;
#[cfg(unix)]
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other_unix.rs")]
mod system;
mod watch;

use std::env;
use std::ffi::OsString;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{PoisonError, RwLock};

#[cfg(unix)]
pub use keeper::kill_programs;
pub use result::{End, Memory, Output, Run};
use tempfile::TempDir;
pub use watch::Limits;
use watch::{Setback, watch};

/// How often a run is repeated if vici keeps being suspended.
const MOST_REPEATS: usize = 5;
/// With no memory limit. Endless recursion must not take all of the machine's memory.
const STACK: u64 = 1 << 30;

/// A program with its arguments. No shell reads them.
#[derive(Clone)]
pub struct Call {
    pub name: OsString,
    pub args: Vec<OsString>,
    pub env: Vec<(&'static str, OsString)>,
    pub place: Place,
}

impl Call {
    /// Has Python and Node look for modules in `folders` first.
    pub fn search_modules_in<'a>(&mut self, folders: impl Iterator<Item = &'a Path> + Clone) {
        for name in ["PYTHONPATH", "NODE_PATH"] {
            let others = env::var_os(name);
            let all =
                folders.clone().map(Path::to_owned).chain(others.iter().flat_map(env::split_paths));
            self.env.extend(env::join_paths(all).map(|all| (name, all)));
        }
    }
}

/// A run's working folder.
#[derive(Clone)]
pub enum Place {
    /// Where vici was started.
    Here,
    /// A new one for each run.
    Empty,
    In(PathBuf),
}

/// Owns the temporary folder that everything is built and run in. A process has at most one.
pub struct Runner {
    scratch: TempDir,
    /// Runs share it, but for one that needs the machine to itself.
    machine: RwLock<()>,
    started: AtomicUsize,
    ended: AtomicUsize,
}

impl Runner {
    /// A program's stack may grow to `memory_limit`.
    pub fn new(memory_limit: Option<u64>) -> io::Result<Self> {
        let stack = memory_limit.unwrap_or(STACK);
        let parent = std::path::absolute(env::temp_dir())?;
        let scratch = process::prepare(tempfile::Builder::new().prefix("vici-"), &parent, stack)?;
        Ok(Self { scratch, machine: RwLock::new(()), started: 0.into(), ended: 0.into() })
    }

    /// An empty folder, which even a signal does not leave behind.
    pub fn folder(&self) -> io::Result<TempDir> {
        tempfile::Builder::new().prefix("").tempdir_in(&self.scratch)
    }

    /// Runs `call` with `input` as its standard input.
    ///
    /// vici's own doings must not decide a verdict. So a run that ran out of time is repeated alone
    /// if it had to wait for a core beside other runs, or if vici was suspended.
    pub fn run(&self, call: &Call, input: &[u8], limits: Limits) -> io::Result<Run> {
        let (mut run, mut setback) = self.run_beside_others(call, input, limits)?;
        for _ in 0..MOST_REPEATS {
            if setback.is_none() {
                break;
            }
            let _alone = self.machine.write().unwrap_or_else(PoisonError::into_inner);
            (run, setback) = self.attempt(call, input, limits)?;
            setback.take_if(|setback| *setback == Setback::Starved);
        }
        Ok(run)
    }

    /// As [`Self::run`], for a caller that has no time for a second attempt.
    pub fn run_once(&self, call: &Call, input: &[u8], limits: Limits) -> io::Result<Run> {
        self.run_beside_others(call, input, limits).map(|(run, _)| run)
    }

    fn run_beside_others(
        &self,
        call: &Call,
        input: &[u8],
        limits: Limits,
    ) -> io::Result<(Run, Option<Setback>)> {
        let _shared = self.machine.read().unwrap_or_else(PoisonError::into_inner);
        let ended_before = self.ended.load(SeqCst);
        self.started.fetch_add(1, SeqCst);
        let attempt = self.attempt(call, input, limits);
        let was_alone = self.started.load(SeqCst) == ended_before + 1;
        self.ended.fetch_add(1, SeqCst);
        let (run, mut setback) = attempt?;
        setback.take_if(|setback| *setback == Setback::Starved && was_alone);
        Ok((run, setback))
    }

    fn attempt(
        &self,
        call: &Call,
        input: &[u8],
        limits: Limits,
    ) -> io::Result<(Run, Option<Setback>)> {
        // Judges give a file, which programs measure and map. A copy is one that they cannot spoil.
        let mut stdin = tempfile::tempfile_in(&self.scratch)?;
        stdin.write_all(input)?;
        stdin.rewind()?;

        let mut command = Command::new(&call.name);
        command.args(&call.args).stdin(stdin);
        let empty;
        let folder = match &call.place {
            Place::Here => None,
            Place::In(folder) => Some(folder.as_path()),
            Place::Empty => {
                empty = self.folder()?;
                Some(empty.path())
            }
        };
        if let Some(folder) = folder {
            // Under another locale, messages may be translated, and Java may refuse a class's name.
            command.current_dir(folder).env("TMPDIR", folder).env("LC_ALL", "C.UTF-8");
        }
        command.envs(call.env.iter().cloned());
        watch(command, limits)
    }
}

#[cfg(unix)]
impl Drop for Runner {
    fn drop(&mut self) {
        keeper::give_way();
    }
}
