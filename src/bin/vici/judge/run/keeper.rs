//! Passes vici's fate on to its programs: they stop when it is stopped, and die when it is ended.
//!
//! A signal handler may not lock or allocate, so it only wakes the keeper's thread, which does.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError, RwLock};
use std::{fs, thread};

use libc::c_int;
use rustix::process::{self, Pid, Signal};

/// The leaders of the groups that are running.
static GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());
/// Shared by those whose program may have started without being in `GROUPS` yet.
static STARTING: RwLock<()> = RwLock::new(());
/// Takes the number of a signal to the keeper.
static BELL: OnceLock<PipeWriter> = OnceLock::new();
/// The programs are dead, and their folder is gone.
static TIDY: AtomicBool = AtomicBool::new(false);

/// Kills every running program, from the handler of `signal`.
///
/// Returns false if that is still to be done. The signal is then raised again in a moment.
pub fn kill_programs(signal: c_int) -> bool {
    TIDY.load(SeqCst) || !ring(signal)
}

pub fn start(scratch: &Path) -> io::Result<()> {
    let ((signals, bell), scratch) = (io::pipe()?, scratch.to_owned());
    thread::Builder::new().spawn(move || keep(signals, &scratch))?;
    BELL.get_or_init(|| bell);
    catch_ctrl_z();
    Ok(())
}

/// Starts the leader of a new group, and keeps it until [`kill`].
pub fn spawn(command: &mut Command) -> io::Result<Pid> {
    let _starting = STARTING.read().unwrap_or_else(PoisonError::into_inner);
    let leader = Pid::from_child(&command.spawn()?);
    groups().push(leader);
    Ok(leader)
}

pub fn kill(leader: Pid) {
    send(leader, Signal::KILL);
    groups().retain(|&kept| kept != leader);
}

/// Does not return if a signal is ending vici, which is then the cause of any failure.
pub fn give_way() {
    drop(groups());
}

fn groups() -> MutexGuard<'static, Vec<Pid>> {
    GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn send(leader: Pid, signal: Signal) {
    let _ = process::kill_process_group(leader, signal);
    let _ = process::kill_process(leader, signal);
}

/// Returns whether there is a keeper to hear it.
fn ring(signal: c_int) -> bool {
    BELL.get().is_some_and(|bell| rustix::io::write(bell, &signal.to_ne_bytes()).is_ok())
}

fn keep(mut signals: PipeReader, scratch: &Path) {
    let mut number = [0; size_of::<c_int>()];
    while signals.read_exact(&mut number).is_ok() {
        let _none_starts = STARTING.write().unwrap_or_else(PoisonError::into_inner);
        let groups = groups();
        let send_all = |signal| groups.iter().for_each(|&leader| send(leader, signal));
        match c_int::from_ne_bytes(number) {
            libc::SIGTSTP => {
                send_all(Signal::STOP);
                set_ctrl_z(libc::SIG_DFL);
                raise(libc::SIGTSTP);
                catch_ctrl_z();
                send_all(Signal::CONT);
            }
            ending => {
                send_all(Signal::KILL);
                // Each worker may add a file before it finds that no program can start.
                let _ = (0..10).find(|_| fs::remove_dir_all(scratch).is_ok());
                TIDY.store(true, SeqCst);
                raise(ending);
            }
        }
    }
}

/// If the parent told us to ignore the signal, it stays ignored.
fn catch_ctrl_z() {
    extern "C" fn handler(signal: c_int) {
        ring(signal);
    }
    if set_ctrl_z(handler as extern "C" fn(c_int) as libc::sighandler_t) == libc::SIG_IGN {
        set_ctrl_z(libc::SIG_IGN);
    }
}

/// Returns the action that it replaces.
#[expect(unsafe_code)]
fn set_ctrl_z(action: libc::sighandler_t) -> libc::sighandler_t {
    // SAFETY: the only handler that this module passes does an atomic load and a `write`.
    unsafe { libc::signal(libc::SIGTSTP, action) }
}

/// Returns only once the signal has had its effect, which `kill` does not promise.
#[expect(unsafe_code)]
fn raise(signal: c_int) {
    // SAFETY: it takes no pointer.
    unsafe { libc::raise(signal) };
}
