//! Runs a program on one input, within limits. It is no sandbox.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "portable.rs")]
mod process;

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use process::Group;
#[cfg(unix)]
pub use process::kill_programs;

/// The end of stderr that is kept.
const STDERR_KEPT: usize = 4096;
/// How long output is waited for once the group is dead. A process that left it may hold the pipe.
const GRACE: Duration = Duration::from_millis(500);

pub struct Program<'a> {
    pub name: &'a OsStr,
    pub args: &'a [OsString],
    /// In wall-clock time.
    pub time_limit: Duration,
}

pub struct Run {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub time: Duration,
    pub peak_memory: Option<Memory>,
}

pub enum End {
    Exited(ExitStatus),
    TooSlow,
    Flooded,
}

#[derive(Clone, Copy, serde::Serialize)]
#[serde(transparent)]
pub struct Memory {
    pub bytes: u64,
    /// A child starts out counted with its parent's peak, so a smaller program's own is not known.
    #[serde(skip)]
    pub is_upper_bound: bool,
}

enum Event {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Exited(Instant),
}

impl Program<'_> {
    /// Each pipe has a thread, so that none can block another. They end when their pipes do.
    pub fn run(&self, input: &[u8], output_limit: usize) -> io::Result<Run> {
        let mut command = Command::new(self.name);
        command.args(self.args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let started = Instant::now();
        let (mut group, (stdin, stdout, stderr)) = Group::spawn(&mut command)?;
        let (events, received) = mpsc::sync_channel(4);
        if let Some(mut stdin) = stdin {
            let input = input.to_vec();
            // A program is free to exit without reading it all.
            detach(move || drop(stdin.write_all(&input)))?;
        }
        forward(stdout, Event::Stdout, events.clone())?;
        forward(stderr, Event::Stderr, events.clone())?;
        let wait = group.waiter();
        detach(move || {
            wait();
            drop(events.send(Event::Exited(Instant::now())));
        })?;

        let (mut stdout, mut stderr, mut exited) = (Vec::new(), Vec::new(), None);
        let mut deadline = started + self.time_limit;
        while stdout.len() <= output_limit
            && let Some(left) = deadline.checked_duration_since(Instant::now())
            && let Ok(event) = received.recv_timeout(left)
        {
            match event {
                Event::Stdout(bytes) => stdout.extend(bytes),
                Event::Stderr(bytes) => {
                    stderr.extend(bytes);
                    stderr.drain(..stderr.len().saturating_sub(STDERR_KEPT));
                }
                Event::Exited(at) => {
                    (exited, deadline) = (Some(at), Instant::now() + GRACE);
                    group.kill();
                }
            }
        }
        let time = exited.unwrap_or_else(Instant::now) - started;
        let (status, peak_memory) = group.reap()?;
        let end = match exited {
            _ if stdout.len() > output_limit => End::Flooded,
            Some(_) if time <= self.time_limit => End::Exited(status),
            _ => End::TooSlow,
        };
        Ok(Run { end, stdout, stderr, time, peak_memory })
    }
}

fn forward(
    pipe: Option<impl Read + Send + 'static>,
    wrap: fn(Vec<u8>) -> Event,
    events: SyncSender<Event>,
) -> io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    detach(move || {
        let mut buffer = [0; 16 << 10];
        while let Ok(len @ 1..) = pipe.read(&mut buffer)
            && events.send(wrap(buffer[..len].to_vec())).is_ok()
        {}
    })
}

fn detach(task: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().spawn(task).map(drop)
}

type Pipes = (
    Option<std::process::ChildStdin>,
    Option<std::process::ChildStdout>,
    Option<std::process::ChildStderr>,
);

fn take_pipes(child: &mut std::process::Child) -> Pipes {
    (child.stdin.take(), child.stdout.take(), child.stderr.take())
}
