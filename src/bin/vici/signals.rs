//! What happens when a signal ends the run: nothing is left behind. A bus error ends only its file.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_FINISHING: AtomicBool = AtomicBool::new(false);

/// From now on no signal ends the run, which has only to exit. If it died of one after removing its
/// journal, whoever saw that would run it again.
pub fn finish_regardless() {
    IS_FINISHING.store(true, Relaxed);
}

#[cfg(not(unix))]
pub fn install() {}

#[cfg(unix)]
pub use unix::install;

#[cfg(unix)]
#[expect(unsafe_code)]
mod unix {
    use std::{mem, ptr};

    use libc::{c_int, c_void};

    use super::{IS_FINISHING, Relaxed};

    const ENDING: [c_int; 9] = [
        libc::SIGHUP,
        libc::SIGINT,
        libc::SIGQUIT,
        libc::SIGTERM,
        libc::SIGALRM,
        libc::SIGUSR1,
        libc::SIGUSR2,
        libc::SIGXCPU,
        libc::SIGABRT,
    ];

    enum Handler {
        Plain(extern "C" fn(c_int)),
        Informed(extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void)),
    }

    pub fn install() {
        ENDING.into_iter().for_each(|signal| handle(signal, Handler::Plain(end)));
        handle(libc::SIGBUS, Handler::Informed(bus_error));
        // The write that passed a file size limit then fails, and is reported like a full disk.
        handle(libc::SIGXFSZ, Handler::Plain(carry_on));
        // It comes if a program opens a file for writing in the moment that we hold a lease on it.
        handle(libc::SIGIO, Handler::Plain(carry_on));
        // If this stayed ignored, a judged program's exit status would be thrown away.
        // SAFETY: it installs no handler.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    }

    /// A signal that the parent told us to ignore, as `nohup` does, stays ignored.
    fn handle(signal: c_int, handler: Handler) {
        // SAFETY: all zeros is a valid `sigaction`, the pointers are to live locals, and each
        // handler in this module does only what is safe in one.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &raw mut action);
            if action.sa_sigaction != libc::SIG_IGN {
                (action.sa_sigaction, action.sa_flags) = match handler {
                    Handler::Plain(handler) => (handler as libc::sighandler_t, libc::SA_RESTART),
                    Handler::Informed(handler) => (handler as libc::sighandler_t, libc::SA_SIGINFO),
                };
                libc::sigfillset(&raw mut action.sa_mask);
                libc::sigaction(signal, &raw const action, ptr::null_mut());
            }
        }
    }

    extern "C" fn carry_on(_: c_int) {}

    /// Cleans up, then dies of the signal, so that the parent sees why.
    extern "C" fn end(signal: c_int) {
        let may_wait = signal != libc::SIGBUS && IS_FINISHING.load(Relaxed);
        if may_wait || !crate::judge::run::kill_programs(signal) {
            return;
        }
        vici::signal::abandon_outputs();
        // SAFETY: both calls are async-signal-safe. The signal is delivered when this returns.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }

    /// A page of a mapped file is gone. The job that reads it is to fail, and the run goes on.
    extern "C" fn bus_error(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
        // SAFETY: under `SA_SIGINFO` the system passes a valid `info`.
        let address = unsafe { (*info).si_addr() };
        if !vici::signal::recover_from_bus_error(address.cast()) {
            end(signal);
        }
    }
}
