//! Enforces the limits of one running program.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::bounds::{Bound, MAX_TASKS, Workspace};
use super::limits::Limits;
use super::process::Process;
use super::result::{CapturedOutput, Interference, PeakMemory, RunResult, Stop, Termination};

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

/// What the watchers of two programs that talk with each other share about one of them. No other
/// memory depends on these values, so any order will do.
#[derive(Default)]
pub struct Status {
    /// The microseconds for which it has been running, or waiting for a core.
    runnable: AtomicU64,
    is_cancelled: AtomicBool,
}

impl Status {
    /// Has the program killed within a tick.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }
}

#[derive(Default)]
struct Times {
    wall: Duration,
    /// The part of `wall` in which the program was running or waiting for a core, by sampling.
    runnable: Duration,
    /// The same for the program that it talks with. Waiting for that one is no sleep.
    partner: Duration,
    cpu: Duration,
}

impl Times {
    /// The time that the program ran or slept, or else its CPU time, which only Unix reports.
    fn charged(&self, limits: Limits) -> Duration {
        if limits.sleep.is_some() && cfg!(unix) {
            return self.cpu;
        }
        // Threads that run in parallel count once.
        self.asleep() + self.runnable.min(self.cpu)
    }

    fn asleep(&self) -> Duration {
        self.wall.saturating_sub(self.runnable + self.partner)
    }

    fn timeout(&self, limits: Limits) -> Option<Stop> {
        if self.charged(limits) > limits.time || self.wall > limits.time * MAX_WALL_FACTOR {
            return Some(Stop::Time(limits.time));
        }
        limits.sleep.filter(|&limit| self.asleep() > limit).map(Stop::Sleep)
    }
}

/// A confined program has a `workspace`, and is held to each [`Bound`] too. `statuses` are its own and
/// its partner's.
pub fn watch(
    spawn: impl FnOnce() -> io::Result<Process>,
    limits: Limits,
    workspace: Option<Workspace>,
    [own, partner]: [&Status; 2],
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
    let mut timeout = None;
    let mut bound = None;
    let mut next_folder_tick = FOLDER_TICK;
    while !has_exited
        && timeout.is_none()
        && bound.is_none()
        && limits.exceeded_by(&output).is_none()
        && !is_over_memory(memory)
        && !own.is_cancelled()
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
            own.runnable.store(times.runnable.as_micros() as u64, Relaxed);
        }
        times.partner = Duration::from_micros(partner.runnable.load(Relaxed));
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
        // The usage at the end leaves out a child that the program has not waited for.
        if times.wall > limits.time || limits.sleep.is_some() {
            times.cpu = times.cpu.max(process.cpu_time());
            timeout = times.timeout(limits);
        }
    }
    // Threads that have exited leave no figures, and vici itself may have waited to see the exit.
    let tolerated_wait = times.wall / STARVATION_DIVISOR;
    let has_waited = || process.run_queue_time().is_none_or(|wait| wait > tolerated_wait);
    if has_exited || (timeout.is_some() && has_waited()) {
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
    let memory = limits.memory.filter(|_| is_over_memory(memory)).map(Stop::Memory);
    let excess = limits.exceeded_by(&output).map(Stop::Output);
    let stop = bound.map(Stop::Bound).or(memory).or(excess).or(timeout).or(times.timeout(limits));
    Ok(RunResult {
        termination: stop.map_or(Termination::Exited(status), Termination::Stopped),
        output,
        usage,
        charged_time: times.charged(limits),
        interference: interference.filter(|_| matches!(stop, Some(Stop::Time(_) | Stop::Sleep(_)))),
    })
}
