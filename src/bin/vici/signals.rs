//! What happens when a signal ends the run: nothing is left behind, and a bus error is explained.

use std::sync::{Mutex, PoisonError};

/// What to say if a page of a mapped file turns out to be gone. Only one file is mapped at a time.
static BUS_ERROR: Mutex<String> = Mutex::new(String::new());

/// Names the file that is about to be mapped.
pub fn blame_bus_errors_on(name: &str) {
    let message = format!(
        "vici: {name}: the file was truncated, or its disk failed, while it was being read\n"
    );
    *BUS_ERROR.lock().unwrap_or_else(PoisonError::into_inner) = message;
}

#[cfg(not(unix))]
pub fn install() {}

#[cfg(unix)]
pub use unix::install;

#[cfg(unix)]
#[expect(unsafe_code)]
mod unix {
    use std::{mem, ptr};

    use libc::c_int;

    use super::{BUS_ERROR, PoisonError};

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

    pub fn install() {
        ENDING.into_iter().for_each(|signal| handle(signal, end));
        handle(libc::SIGBUS, explain_bus_error);
        // The write that passed a file size limit then fails, and is reported like a full disk.
        handle(libc::SIGXFSZ, carry_on);
        // If this stayed ignored, a judged program's exit status would be thrown away.
        // SAFETY: it installs no handler.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    }

    /// A signal that the parent told us to ignore, as `nohup` does, stays ignored.
    fn handle(signal: c_int, handler: extern "C" fn(c_int)) {
        // SAFETY: all zeros is a valid `sigaction`, the pointers are to live locals, and each
        // handler in this module does only what is safe in one.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &raw mut action);
            if action.sa_sigaction != libc::SIG_IGN {
                action.sa_sigaction = handler as libc::sighandler_t;
                action.sa_flags = libc::SA_RESTART;
                libc::sigfillset(&raw mut action.sa_mask);
                libc::sigaction(signal, &raw const action, ptr::null_mut());
            }
        }
    }

    extern "C" fn carry_on(_: c_int) {}

    /// Cleans up, then dies of the signal, so that the parent sees why.
    extern "C" fn end(signal: c_int) {
        if !crate::judge::run::kill_programs(signal) {
            return;
        }
        vici::signal::abandon_outputs();
        // SAFETY: both calls are async-signal-safe. The signal is delivered when this returns.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }

    /// The first worker to get here keeps both locks, so the message appears once. No thread touches
    /// a map while it holds either.
    extern "C" fn explain_bus_error(_: c_int) {
        vici::signal::abandon_outputs();
        let message = BUS_ERROR.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: both calls are async-signal-safe, and the pointer and length are one string's.
        unsafe {
            libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
            libc::_exit(2);
        }
    }
}
