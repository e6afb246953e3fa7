//! A fatal signal leaves nothing behind, and a bus error in a mapped file fails only that file.
//!
//! The clean-up runs on an ordinary thread, where it may lock and allocate. Until there is something to
//! clean up, that thread does not exist, and signals have their default effect.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::Duration;
use std::{io, mem, ptr, thread};

use libc::{SIGABRT, SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
use libc::{SIGBUS, SIGIO, SIGTSTP, SIGXFSZ, c_int, c_void};
use signal_hook::iterator::{Handle, Signals};
use signal_hook::{flag, low_level};

use crate::lock;

const FATAL: [c_int; 9] =
    [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGABRT];
/// How long an abort waits for the clean-up, which may need a lock that the aborting thread holds.
const ABORT_GRACE: Duration = Duration::from_secs(2);

/// Gets a signal, and a function that lets it stop or end vici.
type Relay = Box<dyn Fn(c_int, &dyn Fn()) + Send + Sync>;

static RELAY: OnceLock<Relay> = OnceLock::new();
static WATCHER: LazyLock<io::Result<Handle>> = LazyLock::new(start_watcher);
/// The last fatal signal that has come, or 0.
static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
/// It stays locked from the start of a clean-up.
static IGNORES_FATAL: Mutex<bool> = Mutex::new(false);

/// Sets up the signals that need no clean-up.
#[expect(unsafe_code)]
pub fn install() {
    // A write past a file size limit then fails, and is reported like a full disk. SIGIO comes if a
    // program opens a file in the moment that we hold a lease on it. Unlike a handler, ignoring them
    // would pass on to judged programs.
    for signal in [SIGXFSZ, SIGIO].into_iter().filter(|&signal| !is_ignored(signal)) {
        let _ = flag::register(signal, Arc::default());
    }
    // SAFETY: all zeros is a valid `sigaction`, the pointer is to a live local, and the handler has the
    // signature for `SA_SIGINFO`.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handle_bus_error as *const () as libc::sighandler_t;
        action.sa_flags = libc::SA_SIGINFO;
        libc::sigaction(SIGBUS, &raw const action, ptr::null_mut());
        // If this stayed ignored, a judged program's exit status would be thrown away.
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
    }
}

/// Has a fatal signal clean up from now on, unless the system refuses a thread for that.
pub fn watch() {
    LazyLock::force(&WATCHER);
}

/// Like [`watch`], and passes each fatal signal and Ctrl-Z through `relay`.
pub fn relay_through(relay: Relay) -> io::Result<()> {
    let watcher = WATCHER.as_ref().map_err(|error| io::Error::from(error.kind()))?;
    RELAY.get_or_init(|| relay);
    if is_ignored(SIGTSTP) { Ok(()) } else { watcher.add_signal(SIGTSTP) }
}

/// Acts on a fatal signal that has come, though the watcher may not have woken yet. Ctrl-C also ends
/// the program that feeds a pipe, and what it had sent must not be taken for all of the input.
pub fn end_if_received() {
    if let signal @ 1.. = RECEIVED.load(SeqCst) {
        act_on(signal as c_int);
    }
}

/// For a run that has only to exit. If it died of a signal after removing its journal, whoever saw
/// that would run it again.
pub fn ignore_fatal() {
    *lock(&IGNORES_FATAL) = true;
}

#[expect(unsafe_code)]
fn start_watcher() -> io::Result<Handle> {
    let mut signals = Signals::new::<_, c_int>([])?;
    let watcher = signals.handle();
    thread::Builder::new()
        .name("signals".into())
        .spawn(move || signals.forever().for_each(act_on))?;
    for signal in FATAL.into_iter().filter(|&signal| !is_ignored(signal)) {
        flag::register_usize(signal, Arc::clone(&RECEIVED), signal as usize)?;
        watcher.add_signal(signal)?;
    }
    // `abort` ends the process as soon as the handler returns.
    // SAFETY: sleeping is async-signal-safe.
    unsafe { low_level::register(SIGABRT, || thread::sleep(ABORT_GRACE)) }?;
    Ok(watcher)
}

/// Cleans up if the signal is fatal, and then dies of it, so that the parent sees why.
fn act_on(signal: c_int) {
    let is_fatal = signal != SIGTSTP;
    let ignores_fatal = lock(&IGNORES_FATAL);
    if is_fatal && *ignores_fatal {
        return;
    }
    let take_effect = || {
        if !is_fatal {
            return suspend();
        }
        vici::signal::abandon_outputs();
        let _ = low_level::emulate_default_handler(signal);
    };
    match RELAY.get() {
        Some(relay) => relay(signal, &take_effect),
        None => take_effect(),
    }
}

/// Has Ctrl-Z take its default effect. Unlike `SIGSTOP`, that is none where no shell could resume vici.
#[expect(unsafe_code)]
fn suspend() {
    // SAFETY: all zeros is the default `sigaction`, and the one that is put back is the one that was there.
    unsafe {
        let [default, mut ours]: [libc::sigaction; 2] = mem::zeroed();
        libc::sigaction(SIGTSTP, &raw const default, &raw mut ours);
        libc::raise(SIGTSTP);
        libc::sigaction(SIGTSTP, &raw const ours, ptr::null_mut());
    }
}

/// A signal that the parent told us to ignore, as `nohup` does, stays ignored.
#[expect(unsafe_code)]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and the call only writes to that.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &raw mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// A page of a mapped file is gone. The job that reads it is to fail, and the run goes on.
#[expect(unsafe_code)]
extern "C" fn handle_bus_error(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: under `SA_SIGINFO` the system passes a valid `info`.
    let (code, address) = unsafe { ((*info).si_code, (*info).si_addr()) };
    // One that another process sent could have come while this thread held the lock on the maps.
    let is_fault = code > 0;
    if !(is_fault && vici::signal::recover_from_bus_error(address.cast())) {
        let _ = low_level::emulate_default_handler(signal);
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;
    use std::process::{self, Command};
    use std::{env, fs};

    use crate::judge::run::Runner;

    /// The test starts itself again, and that process aborts.
    #[test]
    fn an_abort_removes_the_judges_temporary_folder() {
        if env::var_os("VICI_TEST_ABORT").is_some() {
            super::install();
            let _runner = Runner::new(&env::temp_dir(), None, None).unwrap();
            process::abort();
        }
        let folder = tempfile::tempdir().unwrap();
        let temporary = folder.path().join("tmp");
        fs::create_dir(&temporary).unwrap();
        let ended = Command::new(env::current_exe().unwrap())
            .arg("an_abort_removes")
            .env("VICI_TEST_ABORT", "1")
            .env("TMPDIR", &temporary)
            // A core dump goes here.
            .current_dir(&folder)
            .output()
            .unwrap();
        assert_eq!(ended.status.signal(), Some(libc::SIGABRT), "{ended:?}");
        assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
    }
}
