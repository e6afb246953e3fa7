//! The result of running a program.

use std::process::ExitStatus;
use std::time::Duration;

use serde::Serialize;

use super::bounds::Bound;

/// This much of stderr is kept from each end: a compiler's error is first, and a crash is last.
const STDERR_KEPT: usize = 128 << 10;

pub struct RunResult {
    pub termination: Termination,
    pub output: CapturedOutput,
    pub usage: Usage,
    /// What counts against the time limit.
    pub charged_time: Duration,
    pub(super) interference: Option<Interference>,
}

impl RunResult {
    /// Whether it has ended by itself, and within its limits.
    pub fn has_exited(&self) -> bool {
        matches!(self.termination, Termination::Exited(_))
    }

    /// `None` if it was stopped, or got a signal.
    pub fn exit_code(&self) -> Option<i32> {
        match self.termination {
            Termination::Exited(status) => status.code(),
            Termination::Stopped(_) => None,
        }
    }
}

impl AsMut<Self> for RunResult {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

pub enum Termination {
    Exited(ExitStatus),
    Stopped(Stop),
}

/// The limit that a program was stopped at.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Stop {
    #[error("stopped after {} s", .0.as_secs_f64())]
    Time(Duration),
    #[error("stopped after it had slept for {} s", .0.as_secs_f64())]
    Sleep(Duration),
    #[error("stopped at {} of memory", describe_bytes(*.0))]
    Memory(u64),
    #[error("stopped after {} of output", describe_bytes(*.0 as u64))]
    Output(usize),
    #[error(transparent)]
    Bound(Bound),
}

fn describe_bytes(bytes: u64) -> String {
    match bytes.trailing_zeros() {
        30..64 => format!("{} GiB", bytes >> 30),
        20..30 => format!("{} MiB", bytes >> 20),
        _ => format!("{bytes} bytes"),
    }
}

/// What a running program and its children hold.
#[derive(Default)]
pub(super) struct Footprint {
    pub resident_bytes: u64,
    /// Processes and threads.
    pub tasks: usize,
}

/// Why a timeout may not be the program's fault.
#[derive(PartialEq, Eq)]
pub enum Interference {
    /// It had to wait for a core.
    Starved,
    /// vici was stopped meanwhile, as by Ctrl-Z.
    Suspended,
}

#[derive(Default)]
pub struct CapturedOutput {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// The bytes that are cut from the middle of `stderr`.
    trimmed: usize,
}

impl CapturedOutput {
    /// stdout, and then stderr.
    pub fn printed(&self) -> Vec<u8> {
        [&self.stdout[..], &self.stderr].join(&b'\n')
    }

    pub(super) fn trim_stderr(&mut self) {
        if self.stderr.len() > 2 * STDERR_KEPT {
            self.trimmed += self.stderr.drain(STDERR_KEPT..self.stderr.len() - STDERR_KEPT).len();
        }
    }

    /// All that the program wrote to stderr.
    pub(super) fn stderr_len(&self) -> usize {
        self.stderr.len() + self.trimmed
    }
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Usage {
    /// Wall-clock time.
    pub seconds: Option<f64>,
    pub cpu_seconds: Option<f64>,
    #[serde(rename = "peak_memory_bytes")]
    pub peak_memory: Option<PeakMemory>,
}

impl Usage {
    /// The larger of each figure.
    pub fn max(self, other: Self) -> Self {
        let max = |a, b| if a < b { b } else { a };
        Self {
            seconds: max(self.seconds, other.seconds),
            cpu_seconds: max(self.cpu_seconds, other.cpu_seconds),
            peak_memory: self.peak_memory.max(other.peak_memory),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(transparent)]
pub struct PeakMemory {
    pub bytes: u64,
    /// A child inherits its parent's peak RSS, which hides a smaller peak of its own.
    #[serde(skip)]
    pub is_upper_bound: bool,
}
