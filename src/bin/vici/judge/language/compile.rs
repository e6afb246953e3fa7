//! Runs a compiler, and tells a source's errors from its own.

use std::time::Duration;

use walkdir::WalkDir;

use super::Language;
use crate::judge::program::BuildDir;
use crate::judge::run::{
    CommandLine, DEFAULT_MEMORY, Limits, Runner, Termination, give_owner_all_rights,
};
use crate::judge::set::config::BuildLimits;
use crate::judge::{Error, Result, diagnosis};

const COMPILE_SECONDS: u16 = 30;
const COMPILE_OUTPUT: usize = 8 << 20;
/// This many characters of a failed compiler's output are kept.
const KEPT_OUTPUT: usize = 8 << 10;

/// The set's limits come before the language's.
pub fn limits(language: Option<&Language>, set: BuildLimits) -> Limits {
    let seconds = language.and_then(|language| language.compile_seconds);
    let time = Duration::from_secs(seconds.map_or(COMPILE_SECONDS, u16::from).into());
    Limits::new(set.time.unwrap_or(time), set.memory.or(Some(DEFAULT_MEMORY)), COMPILE_OUTPUT)
}

/// Runs the compiler in each of these ways until one succeeds. Otherwise the error is that of the first.
pub fn compile_any(
    runner: &Runner,
    compilers: Vec<CommandLine>,
    limits: Limits,
    dir: &BuildDir,
) -> Result<()> {
    let mut first_error = None;
    for compiler in compilers {
        match compile(runner, compiler, limits, dir) {
            Err(error @ Error::Compile { .. }) => first_error.get_or_insert(error),
            result => return result.and_then(|()| make_executable(dir)),
        };
    }
    first_error.map_or(Ok(()), Err)
}

fn compile(runner: &Runner, compiler: CommandLine, limits: Limits, dir: &BuildDir) -> Result<()> {
    let run = runner.run(&compiler, b"", limits);
    let run = run.map_err(|error| Error::cannot_run(&compiler, &error))?;
    let output = dir.restore_names(&[run.output.stderr, run.output.stdout].join(&b'\n'));
    let first_error = match run.termination {
        Termination::Exited(status) if status.success() => return Ok(()),
        Termination::Stopped(stop) => format!("the compiler was {stop}"),
        Termination::Exited(status) => {
            let error = diagnosis::first_error(&output, &dir.original_name)
                .unwrap_or_else(|| format!("the compiler failed with {status}"));
            // A version manager's shim exits with these when the compiler behind it is missing.
            let is_missing = matches!(status.code(), Some(126 | 127));
            if is_missing || diagnosis::is_toolchain_error(&error) {
                return Err(Error::Unsupported(error));
            }
            error
        }
    };
    let output = output.trim().chars().take(KEPT_OUTPUT).collect();
    Err(Error::Compile { language: None, first_error, output })
}

/// A linker gives its output the right to be run with `chmod`, which does nothing in the sandbox.
fn make_executable(dir: &BuildDir) -> Result<()> {
    let entries = WalkDir::new(dir.folder.path()).into_iter();
    for entry in entries.filter_entry(|entry| entry.file_name() != BuildDir::CACHE).flatten() {
        if entry.file_type().is_file() {
            give_owner_all_rights(entry.path())?;
        }
    }
    Ok(())
}
