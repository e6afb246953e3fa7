//! A program in a process group of its own, which is killed as a whole.

use std::fs::{self, Permissions};
use std::io::{self, PipeReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionread, retry_on_intr};
use rustix::process::{Pid, Resource, Rlimit, WaitId, WaitIdOptions, getrlimit, setrlimit, waitid};
use tempfile::TempDir;

use super::groups;
use super::result::{CapturedOutput, PeakMemory, Usage};

/// Enough for the pipes of one run on each of the most threads that vici allows.
const OPEN_FILES: u64 = 10_240;

/// Sets the limits that programs inherit. Returns a private folder, which is removed if a signal
/// ends vici.
pub fn prepare(builder: &mut tempfile::Builder, parent: &Path, stack: u64) -> io::Result<TempDir> {
    // glibc reserves the stack limit for each thread of a program. That fails if it is more than the
    // machine has, and with no limit a thread would get only 2 MiB.
    #[cfg(target_os = "linux")]
    let stack = {
        let system = rustix::system::sysinfo();
        stack.min((u128::from(system.totalram) * u128::from(system.mem_unit) / 2) as u64)
    };
    raise_limit(Resource::Stack, stack);
    raise_limit(Resource::Nofile, OPEN_FILES);
    let folder = builder.permissions(Permissions::from_mode(0o700)).tempdir_in(parent)?;
    groups::forward_signals(folder.path().to_owned())?;
    Ok(folder)
}

/// Raises the soft limit as far towards `wanted` as the hard limit allows.
fn raise_limit(resource: Resource, wanted: u64) {
    let limit = getrlimit(resource);
    let wanted = wanted.min(limit.maximum.unwrap_or(u64::MAX));
    let current = limit.current.map(|current| current.max(wanted));
    let _ = setrlimit(resource, Rlimit { current, ..limit });
}

pub struct Process {
    /// It stays unreaped for as long as this exists, so its PID cannot be reused.
    pub leader: Pid,
    /// stdout and stderr, until their EOF.
    pipes: [Option<PipeReader>; 2],
    /// The `waiter` thread makes it readable when the leader has exited.
    exit: PipeReader,
    waiter: Option<JoinHandle<()>>,
    is_reaped: bool,
    #[cfg(target_os = "linux")]
    _kill_pipe: (PipeReader, io::PipeWriter),
}

impl Process {
    /// Unless it is `redirected`, stdout is captured. `confine` makes the last change to `command`.
    pub fn spawn(
        mut command: Command,
        redirected: Option<Stdio>,
        confine: impl FnOnce(&mut Command) -> io::Result<()>,
    ) -> io::Result<Self> {
        let (stdout, stdout_writer) = io::pipe()?;
        let (stderr, stderr_writer) = io::pipe()?;
        let (exit, mut exit_writer) = io::pipe()?;
        command.stdout(redirected.unwrap_or(stdout_writer.into()));
        command.stderr(stderr_writer).process_group(0);
        #[cfg(target_os = "linux")]
        let kill_pipe = kill_pipe(&mut command)?;
        confine(&mut command)?;
        let mut process = Self {
            #[cfg(target_os = "linux")]
            _kill_pipe: kill_pipe,
            leader: groups::spawn(&mut command)?,
            pipes: [Some(stdout), Some(stderr)],
            exit,
            waiter: None,
            is_reaped: false,
        };
        let leader = process.leader;
        process.waiter = Some(thread::Builder::new().spawn(move || {
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            let _ = retry_on_intr(|| waitid(WaitId::Pid(leader), options));
            let _ = exit_writer.write_all(b"\n");
        })?);
        Ok(process)
    }

    /// Waits up to `timeout` for output or for the exit. Returns whether it has exited.
    pub fn wait(&mut self, timeout: Duration, output: &mut CapturedOutput) -> io::Result<bool> {
        // A pipe at EOF would always be ready, so `exit` is polled instead.
        let [stdout, stderr] =
            self.pipes.each_ref().map(|pipe| pipe.as_ref().unwrap_or(&self.exit));
        let mut polled = [stdout, stderr, &self.exit].map(|pipe| PollFd::new(pipe, PollFlags::IN));
        match poll(&mut polled, Timespec::try_from(timeout).ok().as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let [is_ready @ .., has_exited] = polled.map(|pipe| !pipe.revents().is_empty());
        self.drain(output, is_ready)?;
        Ok(has_exited)
    }

    /// Kills what is left of the group. A process that has left it may hold a pipe open, so this
    /// does not wait for EOF.
    pub fn finish(mut self, output: &mut CapturedOutput) -> io::Result<(ExitStatus, Usage)> {
        let result = self.reap()?;
        self.drain(output, [false; 2])?;
        Ok(result)
    }

    /// Reads what each pipe holds now. One that `is_ready` and empty is at EOF, and is closed.
    fn drain(&mut self, output: &mut CapturedOutput, is_ready: [bool; 2]) -> io::Result<()> {
        for (index, buffer) in [&mut output.stdout, &mut output.stderr].into_iter().enumerate() {
            let Some(pipe) = &self.pipes[index] else { continue };
            let len = pipe.take(ioctl_fionread(pipe)?).read_to_end(buffer)?;
            if is_ready[index] && len == 0 {
                self.pipes[index] = None;
            }
        }
        output.trim_stderr();
        Ok(())
    }

    #[expect(unsafe_code)]
    fn reap(&mut self) -> io::Result<(ExitStatus, Usage)> {
        groups::kill(self.leader);
        self.waiter.take().map(JoinHandle::join);
        self.is_reaped = true;
        let mut status = 0;
        // SAFETY: all zeros is a valid `rusage`, and every pointer is to a live local.
        let rusage = unsafe {
            let mut rusage: libc::rusage = std::mem::zeroed();
            if libc::wait4(self.leader.as_raw_pid(), &raw mut status, 0, &raw mut rusage) < 0 {
                return Err(io::Error::last_os_error());
            }
            rusage
        };
        let duration = |time: libc::timeval| {
            Duration::from_secs(time.tv_sec as u64) + Duration::from_micros(time.tv_usec as u64)
        };
        let cpu_seconds =
            Some((duration(rusage.ru_utime) + duration(rusage.ru_stime)).as_secs_f64());
        let unit = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
        let bytes = u64::try_from(rusage.ru_maxrss).unwrap_or(0) * unit;
        let is_upper_bound = vici_peak_memory().is_some_and(|inherited| bytes <= inherited);
        let peak_memory = Some(PeakMemory { bytes, is_upper_bound });
        Ok((ExitStatus::from_raw(status), Usage { seconds: None, cpu_seconds, peak_memory }))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if !self.is_reaped {
            let _ = self.reap();
        }
    }
}

/// vici's peak RSS in bytes, on Linux. `getrusage` would include that of its parent.
fn vici_peak_memory() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    kibibytes.parse().ok().map(|kibibytes: u64| kibibytes << 10)
}

/// An idle pipe that kills the group that `command` starts when it is closed, however vici dies.
///
/// When one end closes, the kernel signals the owner of the other. A parent-death signal would
/// reach only the leader, and not what a script has started.
#[cfg(target_os = "linux")]
#[expect(unsafe_code)]
fn kill_pipe(command: &mut Command) -> io::Result<(PipeReader, io::PipeWriter)> {
    use std::os::fd::AsRawFd;
    /// From `fcntl.h`. The libc crate lacks it.
    const F_SETSIG: libc::c_int = 10;

    let (reader, writer) = io::pipe()?;
    let ends = [reader.as_raw_fd(), writer.as_raw_fd()];
    // SAFETY: the closure runs between fork and exec, and only calls `getpid` and `fcntl`, which are
    // async-signal-safe, with no pointer.
    unsafe {
        command.pre_exec(move || {
            for end in ends {
                libc::fcntl(end, libc::F_SETOWN, -libc::getpid());
                libc::fcntl(end, F_SETSIG, libc::SIGKILL);
                libc::fcntl(end, libc::F_SETFL, libc::O_ASYNC);
            }
            Ok(())
        });
    }
    Ok((reader, writer))
}
