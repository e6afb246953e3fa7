//! Holds one running program to its limits.

use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use super::process::Process;
use super::result::{End, Memory, Output, Run};

/// How often a program's memory is looked at.
const TICK: Duration = Duration::from_millis(20);
/// A longer gap between two looks means that vici itself was not running.
const LONGEST_GAP: Duration = Duration::from_millis(200);
/// A program may wait for a core for one part in so many of its time.
const FAIR_WAIT: u32 = 20;

#[derive(Clone, Copy)]
pub struct Limits {
    /// In wall-clock time.
    pub time: Duration,
    /// In resident bytes.
    pub memory: Option<u64>,
    /// In bytes of standard output.
    pub output: usize,
}

/// Why it may not be a program's fault that it ran out of time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setback {
    /// It had to wait for a core.
    Starved,
    /// vici was stopped meanwhile, as by Ctrl-Z.
    Suspended,
}

pub fn watch(command: Command, limits: Limits) -> io::Result<(Run, Option<Setback>)> {
    let started = Instant::now();
    let mut process = Process::spawn(command)?;
    let is_too_large = |bytes| limits.memory.is_some_and(|limit| bytes > limit);
    let (mut output, mut seen_memory, mut was_suspended) = (Output::default(), 0, false);
    let (mut time, mut next_tick) = (Duration::ZERO, TICK);
    while time <= limits.time && output.stdout.len() <= limits.output && !is_too_large(seen_memory)
    {
        let state = process.wait(TICK.min(limits.time - time), &mut output)?;
        let last_look = std::mem::replace(&mut time, started.elapsed());
        was_suspended |= time - last_look > LONGEST_GAP;
        if state.is_break() {
            break;
        }
        if limits.memory.is_some() && time >= next_tick {
            seen_memory = seen_memory.max(process.memory());
            next_tick = time + TICK;
        }
    }
    let is_late = time > limits.time;
    let was_starved =
        is_late && process.time_without_a_core().is_none_or(|wait| wait > time / FAIR_WAIT);

    let (status, mut usage) = process.finish(&mut output)?;
    let mut sure_memory = seen_memory;
    if let Some(peak) = usage.as_mut().map(|usage| &mut usage.peak_memory) {
        if seen_memory >= peak.bytes || is_too_large(seen_memory) && peak.is_upper_bound {
            *peak = Memory { bytes: seen_memory, is_upper_bound: false };
        } else if !peak.is_upper_bound {
            sure_memory = peak.bytes;
        }
    }
    let (end, setback) = match () {
        () if is_too_large(sure_memory) => (End::TooLarge, None),
        () if output.stdout.len() > limits.output => (End::Flooded, None),
        () if !is_late => (End::Exited(status), None),
        () if was_suspended => (End::TooSlow, Some(Setback::Suspended)),
        () => (End::TooSlow, was_starved.then_some(Setback::Starved)),
    };
    Ok((Run { end, output, time, usage }, setback))
}
