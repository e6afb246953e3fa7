//! Holds one running program to its limits.

use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use super::process::Process;
use super::result::{End, Memory, Output, Run, Usage};

/// How often a program's memory and state are looked at.
const TICK: Duration = Duration::from_millis(20);
/// A longer gap between two looks means that vici itself was not running.
const LONGEST_GAP: Duration = Duration::from_millis(200);
/// A program may wait for a core for one part in so many of its time.
const FAIR_WAIT: u32 = 20;
/// A program that gets no core at all is stopped after this many times its time limit.
const LONGEST_WAIT: u32 = 50;

#[derive(Clone, Copy)]
pub struct Limits {
    /// In wall-clock time, less the time spent waiting for a core.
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

/// Where a run's time has gone.
#[derive(Default)]
struct Clock {
    wall: Duration,
    /// The part of `wall` in which it was running or waiting for a core, by the samples taken.
    runnable: Duration,
    cpu: Duration,
}

impl Clock {
    /// The time that it ran or slept. Threads that run side by side count once.
    fn own(&self) -> Duration {
        self.wall - self.runnable.saturating_sub(self.cpu)
    }
}

pub fn watch(command: Command, limits: Limits) -> io::Result<(Run, Option<Setback>)> {
    let started = Instant::now();
    let mut process = Process::spawn(command)?;
    let is_too_large = |bytes| limits.memory.is_some_and(|limit| bytes > limit);
    let mut output = Output::default();
    let mut clock = Clock::default();
    let mut last_tick = Duration::ZERO;
    let mut seen_memory = 0;
    let (mut was_suspended, mut has_exited, mut is_late) = (false, false, false);
    while !is_late && output.stdout.len() <= limits.output && !is_too_large(seen_memory) {
        let next_tick = last_tick + TICK;
        has_exited = process.wait(next_tick.saturating_sub(clock.wall), &mut output)?.is_break();
        let last_look = std::mem::replace(&mut clock.wall, started.elapsed());
        was_suspended |= clock.wall - last_look > LONGEST_GAP;
        if has_exited {
            break;
        }
        if clock.wall < next_tick {
            continue;
        }
        if process.is_runnable() {
            clock.runnable += clock.wall - last_tick;
        }
        last_tick = clock.wall;
        if limits.memory.is_some() {
            seen_memory = seen_memory.max(process.memory());
        }
        if clock.wall > limits.time {
            clock.cpu = clock.cpu.max(process.cpu_time());
            is_late = clock.own() > limits.time || clock.wall > limits.time * LONGEST_WAIT;
        }
    }
    // Threads that have ended tell nothing, and it may be vici that had no core to see them end.
    let has_waited =
        || process.time_without_a_core().is_none_or(|wait| wait > clock.wall / FAIR_WAIT);
    let was_starved = has_exited || has_waited();

    let (status, mut usage) = process.finish(&mut output)?;
    clock.cpu = clock.cpu.max(usage.map_or(Duration::ZERO, |usage| usage.cpu_time));
    is_late |= clock.own() > limits.time;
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
    Ok((Run { end, output, time: clock.wall, own_time: clock.own(), usage }, setback))
}
