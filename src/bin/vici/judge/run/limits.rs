//! The limits on one run of a program.

use std::time::Duration;

use super::result::CapturedOutput;

#[derive(Clone, Copy)]
pub struct Limits {
    /// On the time that it runs or sleeps, unless there is a limit on `sleep`. Then it is on the CPU
    /// time of all its threads.
    pub time: Duration,
    pub sleep: Option<Duration>,
    /// In resident bytes.
    pub memory: Option<u64>,
    /// In bytes of stdout.
    pub output: usize,
    pub stderr: StderrLimit,
}

#[derive(Clone, Copy, Default)]
pub enum StderrLimit {
    #[default]
    None,
    /// It counts towards the limit on stdout.
    WithStdout,
    Bytes(usize),
}

impl Limits {
    pub const fn new(time: Duration, memory: Option<u64>, output: usize) -> Self {
        Self { time, sleep: None, memory, output, stderr: StderrLimit::None }
    }

    /// The limit, in bytes, that `output` is over.
    pub(super) fn exceeded_by(&self, output: &CapturedOutput) -> Option<usize> {
        let mut bytes = output.stdout.len();
        match self.stderr {
            StderrLimit::Bytes(limit) if output.stderr_len() > limit => return Some(limit),
            StderrLimit::WithStdout => bytes += output.stderr_len(),
            _ => {}
        }
        (bytes > self.output).then_some(self.output)
    }
}
