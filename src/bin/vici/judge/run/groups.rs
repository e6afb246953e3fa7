//! Forwards signals to the programs' process groups, so that they stop and die with vici.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError, RwLock};

use libc::c_int;
use rustix::process::{self, Pid, Signal};

use super::folder;
use crate::{lock, signals};

/// The leaders of the groups that are running.
static GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());
/// Read-locked while a program may be running without being in `GROUPS` yet.
static SPAWNING: RwLock<()> = RwLock::new(());
static INTERRUPT_ACTION: Mutex<Option<Box<dyn FnOnce() + Send>>> = Mutex::new(None);

/// Sets what is done once Ctrl-C or SIGTERM has killed the programs, before it ends vici. If such a
/// signal has come, this does not return.
pub fn on_interrupt(action: Option<Box<dyn FnOnce() + Send>>) {
    let _not_terminating = lock(&GROUPS);
    *lock(&INTERRUPT_ACTION) = action;
}

/// A fatal signal also removes `scratch`.
pub fn forward_signals(scratch: PathBuf) -> io::Result<()> {
    signals::relay_through(Box::new(move |signal, take_effect| {
        forward(signal, take_effect, &scratch)
    }))
}

/// Starts the leader of a new group, which gets vici's signals until [`kill`].
pub fn spawn(command: &mut Command) -> io::Result<Pid> {
    let _spawning = SPAWNING.read().unwrap_or_else(PoisonError::into_inner);
    let leader = Pid::from_child(&command.spawn()?);
    lock(&GROUPS).push(leader);
    Ok(leader)
}

pub fn kill(leader: Pid) {
    send(leader, Signal::KILL);
    lock(&GROUPS).retain(|&other| other != leader);
}

/// Does not return if a signal is ending vici, so that no failure that it caused is reported.
pub fn block_if_terminating() {
    drop(lock(&GROUPS));
}

fn send(leader: Pid, signal: Signal) {
    let _ = process::kill_process_group(leader, signal);
    let _ = process::kill_process(leader, signal);
}

fn forward(signal: c_int, take_effect: &dyn Fn(), scratch: &Path) {
    let _no_spawning = SPAWNING.write().unwrap_or_else(PoisonError::into_inner);
    let groups = lock(&GROUPS);
    let send_all = |signal| groups.iter().for_each(|&leader| send(leader, signal));
    if signal == libc::SIGTSTP {
        send_all(Signal::STOP);
        take_effect();
        return send_all(Signal::CONT);
    }
    send_all(Signal::KILL);
    if let (libc::SIGINT | libc::SIGTERM, Some(action)) = (signal, lock(&INTERRUPT_ACTION).take()) {
        action();
    }
    // Each worker may add files until it blocks in `spawn`, so this is retried.
    let _ = (0..100).find(|_| folder::remove(scratch).is_ok());
    take_effect();
}
