//! Forwards signals to the programs' process groups, so that they stop and die with vici.
//!
//! A signal handler may not lock or allocate, so it only writes to a pipe that a thread reads.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock, PoisonError, RwLock};
use std::thread;

use libc::c_int;
use rustix::process::{self, Pid, Signal};

use super::folder;
use crate::lock;

/// The leaders of the groups that are running.
static GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());
/// Read-locked while a program may be running without being in `GROUPS` yet.
static SPAWNING: RwLock<()> = RwLock::new(());
static SIGNAL_PIPE: OnceLock<PipeWriter> = OnceLock::new();
static INTERRUPT_ACTION: Mutex<Option<Box<dyn FnOnce() + Send>>> = Mutex::new(None);
/// The programs are dead, and their folder is removed.
static IS_CLEANED_UP: AtomicBool = AtomicBool::new(false);

/// Kills every running program, from the handler of `signal`.
///
/// Returns false if the signal thread has yet to do that. It will then raise the signal again.
pub fn kill_programs(signal: c_int) -> bool {
    IS_CLEANED_UP.load(SeqCst) || !notify(signal)
}

/// Sets what is done once Ctrl-C or SIGTERM has killed the programs, before it ends vici. If such a
/// signal has come, this does not return.
pub fn on_interrupt(action: Option<Box<dyn FnOnce() + Send>>) {
    let _not_terminating = lock(&GROUPS);
    *lock(&INTERRUPT_ACTION) = action;
}

pub fn start_signal_thread(scratch: PathBuf) -> io::Result<()> {
    let (reader, writer) = io::pipe()?;
    thread::Builder::new().spawn(move || forward_signals(reader, scratch))?;
    SIGNAL_PIPE.get_or_init(|| writer);
    catch_sigtstp();
    Ok(())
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

/// Passes `signal` to the signal thread. Returns false if there is none.
fn notify(signal: c_int) -> bool {
    SIGNAL_PIPE.get().is_some_and(|pipe| rustix::io::write(pipe, &signal.to_ne_bytes()).is_ok())
}

fn forward_signals(mut pipe: PipeReader, scratch: PathBuf) {
    let mut bytes = [0; size_of::<c_int>()];
    while pipe.read_exact(&mut bytes).is_ok() {
        let _no_spawning = SPAWNING.write().unwrap_or_else(PoisonError::into_inner);
        let groups = lock(&GROUPS);
        let send_all = |signal| groups.iter().for_each(|&leader| send(leader, signal));
        let signal = c_int::from_ne_bytes(bytes);
        if signal == libc::SIGTSTP {
            send_all(Signal::STOP);
            set_sigtstp(libc::SIG_DFL);
            raise(signal);
            catch_sigtstp();
            send_all(Signal::CONT);
        } else {
            send_all(Signal::KILL);
            if let (libc::SIGINT | libc::SIGTERM, Some(action)) =
                (signal, lock(&INTERRUPT_ACTION).take())
            {
                action();
            }
            // Each worker may add files until it blocks in `spawn`, so this is retried.
            let _ = (0..100).find(|_| folder::remove(&scratch).is_ok());
            IS_CLEANED_UP.store(true, SeqCst);
            raise(signal);
        }
    }
}

/// If vici was started with the signal ignored, it stays ignored.
fn catch_sigtstp() {
    extern "C" fn handler(signal: c_int) {
        notify(signal);
    }
    if set_sigtstp(handler as extern "C" fn(c_int) as libc::sighandler_t) == libc::SIG_IGN {
        set_sigtstp(libc::SIG_IGN);
    }
}

/// Returns the previous action.
#[expect(unsafe_code)]
fn set_sigtstp(action: libc::sighandler_t) -> libc::sighandler_t {
    // SAFETY: the only handler that this module passes does an atomic load and a `write`.
    unsafe { libc::signal(libc::SIGTSTP, action) }
}

/// Returns only once the signal has had its effect, which `kill` does not promise.
#[expect(unsafe_code)]
fn raise(signal: c_int) {
    // SAFETY: it takes no pointer.
    unsafe { libc::raise(signal) };
}
