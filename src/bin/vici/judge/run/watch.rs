//! Holds one running program to its limits.

use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use super::process::Process;
use super::result::{End, Memory, Output, Run, Usage};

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
    let (mut time, mut next_tick, mut has_exited) = (Duration::ZERO, TICK, false);
    while time <= limits.time && output.stdout.len() <= limits.output && !is_too_large(seen_memory)
    {
        has_exited = process.wait(TICK.min(limits.time - time), &mut output)?.is_break();
        let last_look = std::mem::replace(&mut time, started.elapsed());
        was_suspended |= time - last_look > LONGEST_GAP;
        if has_exited {
            break;
        }
        if limits.memory.is_some() && time >= next_tick {
            seen_memory = seen_memory.max(process.memory());
            next_tick = time + TICK;
        }
    }
    let is_late = time > limits.time;
    // Threads that have ended tell nothing, and it may be vici that had no core to see them end.
    let has_waited = || process.time_without_a_core().is_none_or(|wait| wait > time / FAIR_WAIT);
    let was_starved = is_late && (has_exited || has_waited());

    let (status, mut usage) = process.finish(&mut output)?;
    let peak = usage.map(|usage| usage.peak_memory).filter(|peak| !peak.is_upper_bound);
    let sure_memory = seen_memory.max(peak.map_or(0, |peak| peak.bytes));
    if let Some(Usage { peak_memory, .. }) = &mut usage
        && (sure_memory >= peak_memory.bytes || is_too_large(sure_memory))
    {
        *peak_memory = Memory { bytes: sure_memory, is_upper_bound: false };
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
