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
    /// What counts against the time limit: wall-clock time, less the time spent waiting for a core.
    pub charged_time: Duration,
    pub(super) interference: Option<Interference>,
}

pub enum Termination {
    Exited(ExitStatus),
    TimeLimit,
    MemoryLimit,
    OutputLimit,
    Bound(Bound),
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
}

impl CapturedOutput {
    pub(super) fn trim_stderr(&mut self) {
        if self.stderr.len() > 2 * STDERR_KEPT {
            self.stderr.drain(STDERR_KEPT..self.stderr.len() - STDERR_KEPT);
        }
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
