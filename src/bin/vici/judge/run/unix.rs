//! A program in a process group of its own, which dies with it.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::SeqCst};

use rustix::io::retry_on_intr;
use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions};

use super::{Memory, Pipes, take_pipes};

/// The groups that are running, with a place for each thread that there can be. 0 is free.
static GROUPS: [AtomicI32; 1024] = [const { AtomicI32::new(0) }; 1024];
/// How many programs may have started without being in `GROUPS` yet.
static STARTING: AtomicUsize = AtomicUsize::new(0);
/// The signal that is ending the run, or 0.
static ENDING: AtomicI32 = AtomicI32::new(0);

/// Kills every running program, from the handler of `signal`.
///
/// Returns false if one is being started. The signal is then raised again in a moment.
pub fn kill_programs(signal: i32) -> bool {
    ENDING.store(signal, SeqCst);
    let settled = STARTING.load(SeqCst) == 0;
    if settled {
        GROUPS.iter().filter_map(|group| Pid::from_raw(group.load(SeqCst))).for_each(kill);
    }
    settled
}

fn kill(leader: Pid) {
    let _ = process::kill_process_group(leader, Signal::KILL);
    let _ = process::kill_process(leader, Signal::KILL);
}

/// The leader stays unreaped for as long as this exists, so its number cannot go to another process.
pub struct Group {
    leader: Pid,
    place: Option<&'static AtomicI32>,
    reaped: bool,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Pipes)> {
        STARTING.fetch_add(1, SeqCst);
        let child = if ENDING.load(SeqCst) == 0 {
            command.process_group(0).spawn()
        } else {
            Err(io::ErrorKind::Interrupted.into())
        };
        let started = child.map(|mut child| {
            let leader = Pid::from_child(&child);
            let place = GROUPS.iter().find(|place| {
                place.compare_exchange(0, leader.as_raw_pid(), SeqCst, SeqCst).is_ok()
            });
            (Self { leader, place, reaped: false }, take_pipes(&mut child))
        });
        STARTING.fetch_sub(1, SeqCst);
        if let Some(signal) = Signal::from_named_raw(ENDING.load(SeqCst)) {
            let _ = process::kill_process(process::getpid(), signal);
            loop {
                std::thread::park();
            }
        }
        started
    }

    /// A function that returns when the leader has exited.
    pub fn waiter(&self) -> impl FnOnce() + Send + 'static {
        let (leader, options) = (self.leader, WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        move || _ = retry_on_intr(|| process::waitid(WaitId::Pid(leader), options))
    }

    pub fn kill(&mut self) {
        kill(self.leader);
    }

    /// Kills what is left of the group, and collects the leader.
    #[expect(unsafe_code)]
    pub fn reap(&mut self) -> io::Result<(ExitStatus, Option<Memory>)> {
        self.kill();
        self.place.take().inspect(|place| place.store(0, SeqCst));
        self.reaped = true;
        let mut status = 0;
        // SAFETY: all zeros is a valid `rusage`, and every pointer is to a live local.
        let (child, own) = unsafe {
            let (mut child, mut own): (libc::rusage, libc::rusage) = std::mem::zeroed();
            if libc::wait4(self.leader.as_raw_pid(), &raw mut status, 0, &raw mut child) < 0 {
                return Err(io::Error::last_os_error());
            }
            libc::getrusage(libc::RUSAGE_SELF, &raw mut own);
            (child.ru_maxrss, own.ru_maxrss)
        };
        let unit = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
        let memory = Memory {
            bytes: u64::try_from(child).unwrap_or(0) * unit,
            is_upper_bound: child <= own,
        };
        Ok((ExitStatus::from_raw(status), Some(memory)))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if !self.reaped {
            let _ = self.reap();
        }
    }
}
