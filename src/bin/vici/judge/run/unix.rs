//! A program in a process group of its own, which dies with it.

use std::fs::Permissions;
use std::io::{self, PipeReader, Read, Write};
use std::ops::ControlFlow;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionread, retry_on_intr};
use rustix::process::{Pid, Resource, Rlimit, WaitId, WaitIdOptions, getrlimit, setrlimit, waitid};
use tempfile::TempDir;

use super::result::{Memory, Output, Usage};
use super::{keeper, system};

/// Enough for the pipes of a run on each thread that there can be.
const DESCRIPTORS: u64 = 10_240;

/// Gets ready to run programs, with a `stack` of so many bytes. Returns a private folder, which is
/// removed if a signal ends vici.
pub fn prepare(builder: &mut tempfile::Builder, parent: &Path, stack: u64) -> io::Result<TempDir> {
    raise_limit(Resource::Nofile, DESCRIPTORS);
    // Programs inherit it, and glibc reserves as much for each of their threads. That fails if it is
    // more than the machine has, and with no limit a thread would get only 2 MiB.
    raise_limit(Resource::Stack, stack.min(system::machine_memory() / 2));
    let folder = builder.permissions(Permissions::from_mode(0o700)).tempdir_in(parent)?;
    keeper::start(folder.path())?;
    Ok(folder)
}

/// As far towards `wanted` as the hard limit allows.
fn raise_limit(resource: Resource, wanted: u64) {
    let limit = getrlimit(resource);
    let wanted = wanted.min(limit.maximum.unwrap_or(u64::MAX));
    let current = limit.current.map(|now| now.max(wanted));
    let _ = setrlimit(resource, Rlimit { current, ..limit });
}

/// The leader stays unreaped for as long as this exists, so its number cannot go to another process.
pub struct Process {
    leader: Pid,
    /// Standard output and standard error, until they end.
    pipes: [Option<PipeReader>; 2],
    /// Becomes readable when the leader has exited.
    exit: PipeReader,
    waiter: Option<JoinHandle<()>>,
    is_reaped: bool,
    _lifeline: system::Lifeline,
}

impl Process {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let (stdout, stderr, (exit, mut tell_exit)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        command.stdout(stdout.1).stderr(stderr.1).process_group(0);
        let mut process = Self {
            _lifeline: system::Lifeline::tie(&mut command)?,
            leader: keeper::spawn(&mut command)?,
            pipes: [Some(stdout.0), Some(stderr.0)],
            exit,
            waiter: None,
            is_reaped: false,
        };
        let (leader, options) = (process.leader, WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        process.waiter = Some(thread::Builder::new().spawn(move || {
            let _ = retry_on_intr(|| waitid(WaitId::Pid(leader), options));
            let _ = tell_exit.write_all(b"\n");
        })?);
        Ok(process)
    }

    /// Waits up to `patience` for output, or for the exit, which is a break.
    pub fn wait(&mut self, patience: Duration, output: &mut Output) -> io::Result<ControlFlow<()>> {
        // A pipe that has ended would be ready for ever, so `exit` takes its place.
        let [stdout, stderr] =
            self.pipes.each_ref().map(|pipe| pipe.as_ref().unwrap_or(&self.exit));
        let mut watched = [stdout, stderr, &self.exit].map(|pipe| PollFd::new(pipe, PollFlags::IN));
        match poll(&mut watched, Timespec::try_from(patience).ok().as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let [is_ready @ .., has_exited] = watched.map(|pipe| !pipe.revents().is_empty());
        let lens = self.collect(output)?;
        for ((pipe, is_ready), len) in self.pipes.iter_mut().zip(is_ready).zip(lens) {
            pipe.take_if(|_| is_ready && len == 0);
        }
        Ok(if has_exited { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    pub fn memory(&self) -> u64 {
        system::memory(self.leader)
    }

    pub fn time_without_a_core(&self) -> Option<Duration> {
        system::time_without_a_core(self.leader)
    }

    pub fn is_runnable(&self) -> bool {
        system::is_runnable(self.leader)
    }

    pub fn cpu_time(&self) -> Duration {
        system::cpu_time(self.leader)
    }

    /// Kills what is left of the group. A process that has left it may hold a pipe open, so the
    /// ends of the pipes are not waited for.
    pub fn finish(mut self, output: &mut Output) -> io::Result<(ExitStatus, Option<Usage>)> {
        let (status, usage) = self.reap()?;
        self.collect(output)?;
        Ok((status, Some(usage)))
    }

    /// Reads what each pipe holds now, and returns how much that was.
    fn collect(&self, output: &mut Output) -> io::Result<[usize; 2]> {
        let read = |pipe: &Option<PipeReader>, into| match pipe {
            Some(pipe) => pipe.take(ioctl_fionread(pipe)?).read_to_end(into),
            None => Ok(0),
        };
        let [stdout, stderr] = &self.pipes;
        let lens = [read(stdout, &mut output.stdout)?, read(stderr, &mut output.stderr)?];
        output.trim_stderr();
        Ok(lens)
    }

    #[expect(unsafe_code)]
    fn reap(&mut self) -> io::Result<(ExitStatus, Usage)> {
        keeper::kill(self.leader);
        self.waiter.take().map(JoinHandle::join);
        self.is_reaped = true;
        let mut status = 0;
        // SAFETY: all zeros is a valid `rusage`, and every pointer is to a live local.
        let child = unsafe {
            let mut child: libc::rusage = std::mem::zeroed();
            if libc::wait4(self.leader.as_raw_pid(), &raw mut status, 0, &raw mut child) < 0 {
                return Err(io::Error::last_os_error());
            }
            child
        };
        let duration = |time: libc::timeval| {
            Duration::from_secs(time.tv_sec as u64) + Duration::from_micros(time.tv_usec as u64)
        };
        let unit = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
        let bytes = u64::try_from(child.ru_maxrss).unwrap_or(0) * unit;
        let is_upper_bound = system::own_peak_memory().is_some_and(|own| bytes <= own);
        let peak_memory = Memory { bytes, is_upper_bound };
        let cpu_time = duration(child.ru_utime) + duration(child.ru_stime);
        Ok((ExitStatus::from_raw(status), Usage { cpu_time, peak_memory }))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if !self.is_reaped {
            let _ = self.reap();
        }
    }
}
