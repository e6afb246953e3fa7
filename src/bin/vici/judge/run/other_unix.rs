//! What stands in for `linux.rs` on other Unix systems, which tell nothing of a running group.

use std::io;
use std::process::Command;
use std::time::Duration;

use rustix::process::Pid;

/// It holds nothing: a program outlives a vici that is killed outright.
pub struct Lifeline;

impl Lifeline {
    pub fn tie(_: &mut Command) -> io::Result<Self> {
        Ok(Self)
    }
}

pub fn memory(_: Pid) -> u64 {
    0
}

pub fn machine_memory() -> u64 {
    u64::MAX
}

pub fn own_peak_memory() -> Option<u64> {
    None
}

pub fn time_without_a_core(_: Pid) -> Option<Duration> {
    None
}

pub fn is_runnable(_: Pid) -> bool {
    false
}

pub fn cpu_time(_: Pid) -> Duration {
    Duration::ZERO
}
