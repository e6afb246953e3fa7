//! What only Linux can do for a process group, or tell of one.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, iter};

use rustix::process::Pid;

/// From `fcntl.h`. The libc crate lacks it.
const F_SETSIG: libc::c_int = 10;

/// Kills a program's group when it is closed, as it is however vici dies.
///
/// It is an idle pipe. When one end closes, the system signals the owner of the other. A
/// parent-death signal would reach only the leader, and not what a script has started.
pub struct Lifeline(PipeReader, PipeWriter);

impl Lifeline {
    /// `command` must start a group of its own.
    #[expect(unsafe_code)]
    pub fn tie(command: &mut Command) -> io::Result<Self> {
        let line = io::pipe().map(|(reader, writer)| Self(reader, writer))?;
        let ends = [line.0.as_raw_fd(), line.1.as_raw_fd()];
        // SAFETY: the closure runs between fork and exec, and only calls `getpid` and `fcntl`,
        // which are async-signal-safe, with no pointer.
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
        Ok(line)
    }
}

/// The resident bytes of a group's processes, added up.
pub fn memory(leader: Pid) -> u64 {
    let pages = members(leader).filter_map(|process| second_number(process.join("statm")));
    pages.sum::<u64>() * rustix::param::page_size() as u64
}

/// In bytes.
pub fn machine_memory() -> u64 {
    let system = rustix::system::sysinfo();
    (u128::from(system.totalram) * u128::from(system.mem_unit)) as u64
}

/// The most resident bytes that vici has had. `getrusage` would count in those of its parent.
pub fn own_peak_memory() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    kibibytes.parse().ok().map(|kibibytes: u64| kibibytes << 10)
}

/// How long a group's threads have been ready to run with no core free, added up.
pub fn time_without_a_core(leader: Pid) -> Option<Duration> {
    let waits = threads(leader).filter_map(|thread| second_number(thread.join("schedstat")));
    waits.map(Duration::from_nanos).reduce(|a, b| a + b)
}

/// Whether a thread of a group is running, or waiting for a core.
pub fn is_runnable(leader: Pid) -> bool {
    threads(leader).filter_map(|thread| stat(&thread)).any(|fields| fields.starts_with('R'))
}

/// The CPU time of a group's processes and of the children that they waited for, added up.
pub fn cpu_time(leader: Pid) -> Duration {
    let mut ticks: u64 = 0;
    for fields in members(leader).filter_map(|process| stat(&process)) {
        // utime, stime, cutime and cstime.
        let times = fields.split(' ').skip(11).take(4);
        ticks += times.filter_map(|time| time.parse::<u64>().ok()).sum::<u64>();
    }
    Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second())
}

/// The fields of a task's `stat` file, from its state on. The name before that may hold any byte.
fn stat(task: &Path) -> Option<String> {
    let line = fs::read(task.join("stat")).ok()?;
    Some(String::from_utf8_lossy(&line).rsplit_once(") ")?.1.to_owned())
}

/// The folders in `/proc` of a group's threads.
fn threads(leader: Pid) -> impl Iterator<Item = PathBuf> {
    members(leader).flat_map(|process| entries(process.join("task"))).map(|thread| thread.path())
}

/// The folders in `/proc` of a group's processes. The leader's is first, and needs no search.
#[expect(unsafe_code)]
fn members(leader: Pid) -> impl Iterator<Item = PathBuf> {
    let leader = leader.as_raw_pid();
    let all = iter::once(PathBuf::from("/proc")).flat_map(entries);
    let all = all.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    // SAFETY: it takes no pointer. rustix cannot return the group 0 of a kernel thread.
    let others = all.filter(move |&pid| pid != leader && unsafe { libc::getpgid(pid) } == leader);
    iter::once(leader).chain(others).map(|pid| format!("/proc/{pid}").into())
}

/// A process may end at any moment, so what cannot be read is left out.
fn entries(folder: PathBuf) -> impl Iterator<Item = fs::DirEntry> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

fn second_number(file: PathBuf) -> Option<u64> {
    fs::read_to_string(file).ok()?.split(' ').nth(1)?.parse().ok()
}
