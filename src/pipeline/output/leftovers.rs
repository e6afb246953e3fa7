//! What unfinished outputs would leave on the disk if the process ended now.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use crate::pipeline::lock;

pub(super) static LEFTOVERS: Mutex<Vec<Leftover>> = Mutex::new(Vec::new());
/// Read-locked by each thread that is changing what a leftover stands for.
static CHANGING: RwLock<()> = RwLock::new(());

pub(super) enum Leftover {
    /// A temporary name.
    Name(PathBuf),
    /// Space that is reserved past the end of a file that stays, such as standard output.
    Space(Arc<File>),
}

impl PartialEq for Leftover {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Name(ours), Self::Name(theirs)) => ours == theirs,
            (Self::Space(ours), Self::Space(theirs)) => Arc::ptr_eq(ours, theirs),
            _ => false,
        }
    }
}

impl Leftover {
    pub(super) fn list(self) {
        lock(&LEFTOVERS).push(self);
    }

    /// Takes one entry off the list. The next writer of a name may have added another.
    pub(super) fn unlist(&self) {
        let mut all = lock(&LEFTOVERS);
        if let Some(index) = all.iter().position(|listed| listed == self) {
            all.swap_remove(index);
        }
    }

    pub(super) fn remove(&self) {
        let _ = match self {
            Self::Name(path) => fs::remove_file(path),
            Self::Space(file) => file.metadata().and_then(|now| file.set_len(now.len())),
        };
    }
}

/// Removes every unfinished output's temporary file and reserved space, and blocks all outputs for good.
///
/// It is for a program that is about to die of a signal. It takes locks, so call it from an ordinary
/// thread, such as one that reads `signal_hook::iterator::Signals`, and not from a handler.
pub fn abandon_outputs() {
    std::mem::forget(CHANGING.write());
    lock(&LEFTOVERS).iter().for_each(Leftover::remove);
}

/// Makes a change to the disk and the list as one step, as far as [`abandon_outputs`] can tell.
pub(super) fn atomically<T>(change: impl FnOnce() -> T) -> T {
    let _changing = CHANGING.read().unwrap_or_else(PoisonError::into_inner);
    change()
}
