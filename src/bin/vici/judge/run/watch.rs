//! Enforces the limits of one running program.

use std::io;
use std::time::{Duration, Instant};

use super::bounds::{Bound, MAX_TASKS, Workspace};
use super::process::Process;
use super::result::{CapturedOutput, Interference, PeakMemory, RunResult, Termination};

/// How often a program's memory and state are sampled.
const TICK: Duration = Duration::from_millis(20);
/// How often a confined program's folder is measured.
const FOLDER_TICK: Duration = Duration::from_millis(100);
/// A longer gap between two polls means that vici itself was not running.
const MAX_GAP: Duration = Duration::from_millis(200);
/// A program is starved if it waits for a core for more than its wall-clock time divided by this.
const STARVATION_DIVISOR: u32 = 20;
/// A program that gets no core at all is killed after this many times its time limit.
const MAX_WALL_FACTOR: u32 = 50;

#[derive(Clone, Copy)]
pub struct Limits {
    /// On [`RunResult::charged_time`].
    pub time: Duration,
    /// In resident bytes.
    pub memory: Option<u64>,
    /// In bytes of stdout.
    pub output: usize,
}

#[derive(Default)]
struct Times {
    wall: Duration,
    /// The part of `wall` in which the program was running or waiting for a core, by sampling.
    runnable: Duration,
    cpu: Duration,
}

impl Times {
    /// The time that the program ran or slept. Threads that run in parallel count once.
    fn charged(&self) -> Duration {
        self.wall - self.runnable.saturating_sub(self.cpu)
    }
}

/// A confined program has a `workspace`, and is held to each [`Bound`] too.
pub fn watch(
    spawn: impl FnOnce() -> io::Result<Process>,
    limits: Limits,
    workspace: Option<Workspace>,
) -> io::Result<RunResult> {
    let started = Instant::now();
    let mut process = spawn()?;
    let is_over_memory = |bytes| limits.memory.is_some_and(|limit| bytes > limit);
    let mut output = CapturedOutput::default();
    let mut times = Times::default();
    let mut last_tick = Duration::ZERO;
    let mut memory = 0;
    let mut interference = None;
    let mut has_exited = false;
    let mut is_late = false;
    let mut bound = None;
    let mut next_folder_tick = FOLDER_TICK;
    while !has_exited
        && !is_late
        && bound.is_none()
        && output.stdout.len() <= limits.output
        && !is_over_memory(memory)
    {
        let next_tick = last_tick + TICK;
        has_exited = process.wait(next_tick.saturating_sub(times.wall), &mut output)?;
        let last_poll = std::mem::replace(&mut times.wall, started.elapsed());
        if times.wall - last_poll > MAX_GAP {
            interference = Some(Interference::Suspended);
        }
        if has_exited || times.wall < next_tick {
            continue;
        }
        if process.is_runnable() {
            times.runnable += times.wall - last_tick;
        }
        last_tick = times.wall;
        let is_bounded = workspace.is_some();
        if limits.memory.is_some() || is_bounded {
            let footprint = process.footprint(is_bounded);
            memory = memory.max(footprint.resident_bytes);
            bound = (is_bounded && footprint.tasks > MAX_TASKS).then_some(Bound::Tasks);
        }
        if times.wall >= next_folder_tick && bound.is_none() {
            next_folder_tick = times.wall + FOLDER_TICK;
            let is_overfull = workspace.is_some_and(|it| it.is_overfull(process.nameless_bytes()));
            bound = is_overfull.then_some(Bound::Disk);
        }
        if times.wall > limits.time {
            times.cpu = times.cpu.max(process.cpu_time());
            is_late = times.charged() > limits.time || times.wall > limits.time * MAX_WALL_FACTOR;
        }
    }
    // Threads that have exited leave no figures, and vici itself may have waited to see the exit.
    let tolerated_wait = times.wall / STARVATION_DIVISOR;
    let has_waited = || process.run_queue_time().is_none_or(|wait| wait > tolerated_wait);
    if has_exited || (is_late && has_waited()) {
        interference.get_or_insert(Interference::Starved);
    }

    let (status, mut usage) = process.finish(&mut output)?;
    usage.seconds = Some(times.wall.as_secs_f64());
    times.cpu = times.cpu.max(Duration::from_secs_f64(usage.cpu_seconds.unwrap_or(0.0)));
    if let Some(peak) = &mut usage.peak_memory {
        if !peak.is_upper_bound {
            memory = memory.max(peak.bytes);
        }
        if memory >= peak.bytes || is_over_memory(memory) {
            *peak = PeakMemory { bytes: memory, is_upper_bound: false };
        }
    }
    let termination = if let Some(bound) = bound {
        Termination::Bound(bound)
    } else if is_over_memory(memory) {
        Termination::MemoryLimit
    } else if output.stdout.len() > limits.output {
        Termination::OutputLimit
    } else if is_late || times.charged() > limits.time {
        Termination::TimeLimit
    } else {
        Termination::Exited(status)
    };
    let interference = interference.filter(|_| matches!(termination, Termination::TimeLimit));
    Ok(RunResult { termination, output, usage, charged_time: times.charged(), interference })
}
