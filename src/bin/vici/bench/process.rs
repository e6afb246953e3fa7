//! The contenders that are whole processes.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use vici::SimdLevel;
use vici::suite::{Contender, JobKind};

use super::legend::RowKind;
use super::report::Row;
use super::route::Route;

#[derive(Clone, PartialEq)]
pub enum Process {
    /// The command line of a tool that only copies, counts, compresses or decompresses.
    Tool(&'static str),
    Program(UserProgram),
    /// vici at one SIMD level, on one thread.
    Level(SimdLevel),
    Threads(usize),
    /// vici with `--no-mmap`, on this many threads.
    Unmapped(usize),
}

/// A program of the user's, which does the job from stdin to stdout.
#[derive(Clone, PartialEq)]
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
        all.extend(SimdLevel::available().into_iter().map(Self::Level));
        all.extend(threads.iter().copied().map(Self::Threads));
        if matches!(route, Route::ToNull | Route::ToFile) {
            all.extend(threads.last().copied().map(Self::Unmapped));
        }
        all
    }

    /// Its row, with no samples yet.
    pub fn row(&self) -> Row {
        Row { name: self.to_string(), kind: self.kind(), threads: self.threads(), ..Row::default() }
    }

    pub fn kind(&self) -> RowKind {
        match self {
            Self::Tool(_) => RowKind::Tool,
            Self::Program(_) => RowKind::Program,
            Self::Level(_) => RowKind::Level,
            Self::Threads(_) => RowKind::Threads,
            Self::Unmapped(_) => RowKind::Unmapped,
        }
    }

    /// 1 for another's process, whose count is not known.
    pub fn threads(&self) -> usize {
        match *self {
            Self::Threads(count) | Self::Unmapped(count) => count,
            _ => 1,
        }
    }
}

impl fmt::Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tool(line) => f.write_str(line),
            Self::Program(program) => program.fmt(f),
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
