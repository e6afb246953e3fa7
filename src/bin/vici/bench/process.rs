//! The contenders that are whole processes.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use vici::SimdLevel;
use vici::suite::{Contender, JobKind};

use super::legend::RowKind;
use super::report::Row;
use super::route::Route;

#[derive(Clone)]
pub enum Process {
    /// The command line of a tool that only copies, counts, compresses or decompresses.
    Tool(&'static str),
    Program(UserProgram),
    Vici(Mode),
}

/// How vici's own process does the job.
#[derive(Clone, Copy)]
pub enum Mode {
    /// At one SIMD level, on one thread.
    Level(SimdLevel),
    Threads(usize),
    /// With `--no-mmap`, on this many threads.
    Unmapped(usize),
}

/// A program of the user's, which does the job from stdin to stdout.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum UserProgram {
    Source(PathBuf),
    Command(OsString, Vec<OsString>),
}

impl Process {
    /// The tools, then `programs`, then vici at each level and on each of `threads`.
    pub fn all(
        job: JobKind,
        route: Route,
        programs: &[UserProgram],
        threads: &[usize],
    ) -> Vec<Self> {
        let mut all: Vec<Self> = route.tools(job).into_iter().map(Self::Tool).collect();
        if route.takes_programs() {
            // A report finds a row by its name.
            all.retain(|tool| programs.iter().all(|it| it.to_string() != tool.to_string()));
            all.extend(programs.iter().cloned().map(Self::Program));
        }
        let mut modes: Vec<Mode> = SimdLevel::available().into_iter().map(Mode::Level).collect();
        modes.extend(threads.iter().copied().map(Mode::Threads));
        if matches!(route, Route::ToNull | Route::ToFile) {
            modes.extend(threads.last().copied().map(Mode::Unmapped));
        }
        all.extend(modes.into_iter().map(Self::Vici));
        all
    }

    /// Its row, with no samples yet. The threads of another's process are not known, and count as 1.
    pub fn row(&self) -> Row {
        let (kind, threads) = match self {
            Self::Tool(_) => (RowKind::Tool, 1),
            Self::Program(_) => (RowKind::Program, 1),
            Self::Vici(Mode::Level(_)) => (RowKind::Level, 1),
            Self::Vici(Mode::Threads(count)) => (RowKind::Threads, *count),
            Self::Vici(Mode::Unmapped(count)) => (RowKind::Unmapped, *count),
        };
        Row { name: self.to_string(), kind, threads, ..Row::default() }
    }
}

impl fmt::Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tool(line) => f.write_str(line),
            Self::Program(program) => program.fmt(f),
            Self::Vici(mode) => mode.fmt(f),
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Level(level) => level.fmt(f),
            Self::Threads(count) => Contender::Threads(*count).fmt(f),
            Self::Unmapped(count) => write!(f, "no-mmap -j{count}"),
        }
    }
}

/// As the user typed it, and not escaped.
impl fmt::Display for UserProgram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Source(path) => path.display().fmt(f),
            Self::Command(program, args) => {
                program.display().fmt(f)?;
                args.iter().try_for_each(|arg| write!(f, " {}", arg.display()))
            }
        }
    }
}
