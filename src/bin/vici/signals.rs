//! The signal handler. A fatal signal leaves nothing behind, and a bus error fails only its file.

#![expect(unsafe_code)]

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{mem, ptr};

use libc::{SIGABRT, SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
use libc::{SIGBUS, SIGIO, SIGXFSZ, c_int, c_void};

const FATAL: [c_int; 9] =
    [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGABRT];
const ABORT_GRACE_SECONDS: u32 = 2;

static IGNORES_FATAL: AtomicBool = AtomicBool::new(false);

/// For a run that has only to exit. If it died of a signal after removing its journal, whoever saw
/// that would run it again.
pub fn ignore_fatal() {
    IGNORES_FATAL.store(true, Relaxed);
}

/// A signal that the parent told us to ignore, as `nohup` does, stays ignored.
pub fn install() {
    for signal in FATAL.into_iter().chain([SIGBUS, SIGXFSZ, SIGIO]) {
        // SAFETY: all zeros is a valid `sigaction`, the pointers are to live locals, and `handle`
        // has the signature for `SA_SIGINFO` and is async-signal-safe.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &raw mut action);
            if action.sa_sigaction != libc::SIG_IGN {
                action.sa_sigaction = handle as *const () as libc::sighandler_t;
                action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
                libc::sigfillset(&raw mut action.sa_mask);
                libc::sigaction(signal, &raw const action, ptr::null_mut());
            }
        }
    }
    // If this stayed ignored, a judged program's exit status would be thrown away.
    // SAFETY: it installs no handler.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
}

extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    match signal {
        // The write that passed a file size limit then fails, and is reported like a full disk.
        SIGXFSZ => {}
        // A program opened a file for writing in the moment that we held a lease on it.
        SIGIO => {}
        // A page of a mapped file is gone. The job that reads it is to fail, and the run goes on.
        SIGBUS => {
            // SAFETY: under `SA_SIGINFO` the system passes a valid `info`.
            let address = unsafe { (*info).si_addr() };
            if !vici::signal::recover_from_bus_error(address.cast()) {
                terminate(signal);
            }
        }
        _ if IGNORES_FATAL.load(Relaxed) => {}
        _ => terminate(signal),
    }
}

/// Cleans up, then dies of the signal, so that the parent sees why.
fn terminate(signal: c_int) {
    if !crate::judge::run::kill_programs(signal) {
        // `abort` ends the process as soon as the handler returns, so the judge's signal thread is
        // given time first. The wait has a limit, as this thread may hold a lock that it needs.
        if signal == SIGABRT {
            // SAFETY: it takes no pointer, and is async-signal-safe.
            unsafe { libc::sleep(ABORT_GRACE_SECONDS) };
        }
        return;
    }
    vici::signal::abandon_outputs();
    // SAFETY: both calls are async-signal-safe. The signal is delivered when the handler returns.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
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
            let _runner = Runner::new(None, None).unwrap();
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
