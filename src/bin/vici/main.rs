//! The `vici` command: an ordinary client of the library.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod allocator;
mod bench;
mod commands;
mod exclude;
mod files;
mod glob;
mod judge;
mod natural;
mod progress;
mod report;
mod shell;
#[cfg_attr(not(unix), path = "no_signals.rs")]
mod signals;
mod size;
mod status;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex` even if a holder panicked: that panic is already ending the run.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    allocator::keep_freed_memory();
    signals::install();
    let status = commands::run();
    signals::end_if_received();
    (status as u8).into()
}
