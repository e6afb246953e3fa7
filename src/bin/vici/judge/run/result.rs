//! What a run leaves.

use std::process::ExitStatus;
use std::time::Duration;

/// This much of stderr is kept from each end: a compiler's error is first, and a crash is last.
const STDERR_KEPT: usize = 128 << 10;

pub struct Run {
    pub end: End,
    pub output: Output,
    /// By the wall clock.
    pub time: Duration,
    /// What counts against the time limit: that, less the time spent waiting for a core.
    pub own_time: Duration,
    pub usage: Option<Usage>,
}

pub enum End {
    Exited(ExitStatus),
    TooSlow,
    TooLarge,
    Flooded,
}

#[derive(Default)]
pub struct Output {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Output {
    pub(super) fn trim_stderr(&mut self) {
        if self.stderr.len() > 2 * STDERR_KEPT {
            self.stderr.drain(STDERR_KEPT..self.stderr.len() - STDERR_KEPT);
        }
    }
}

#[derive(Clone, Copy)]
pub struct Usage {
    pub cpu_time: Duration,
    pub peak_memory: Memory,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(transparent)]
pub struct Memory {
    pub bytes: u64,
    /// A child starts out counted with its parent's memory, so a smaller one's own is not known.
    #[serde(skip)]
    pub is_upper_bound: bool,
}
