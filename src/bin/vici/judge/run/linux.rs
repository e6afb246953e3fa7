//! What only Linux can do for a process group, or tell of one.

use std::fs;
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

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

/// The most resident bytes that vici has had. `getrusage` would count in those of its parent.
pub fn own_peak_memory() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    kibibytes.parse().ok().map(|kibibytes: u64| kibibytes << 10)
}

/// How long a group's threads have been ready to run with no core free, added up.
pub fn time_without_a_core(leader: Pid) -> Option<Duration> {
    let threads = members(leader).flat_map(|process| entries(process.join("task")));
    let waits = threads.filter_map(|thread| second_number(thread.path().join("schedstat")));
    waits.map(Duration::from_nanos).reduce(|a, b| a + b)
}

/// The folders in `/proc` of a group's processes.
#[expect(unsafe_code)]
fn members(leader: Pid) -> impl Iterator<Item = PathBuf> {
    entries("/proc".into()).filter_map(move |entry| {
        let process = entry.file_name().to_str()?.parse().ok()?;
        // SAFETY: it takes no pointer. rustix cannot return the group 0 of a kernel thread.
        (unsafe { libc::getpgid(process) } == leader.as_raw_pid()).then(|| entry.path())
    })
}

/// A process may end at any moment, so what cannot be read is left out.
fn entries(folder: PathBuf) -> impl Iterator<Item = fs::DirEntry> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

fn second_number(file: PathBuf) -> Option<u64> {
    fs::read_to_string(file).ok()?.split(' ').nth(1)?.parse().ok()
}
