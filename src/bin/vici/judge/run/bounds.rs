//! What a confined program may use of the machine.

use std::io::ErrorKind;
use std::path::Path;

use walkdir::WalkDir;

/// Unless it is given a memory limit.
pub const DEFAULT_MEMORY: u64 = 2 << 30;
/// For one file, and for all in its working folder.
pub const MAX_DISK_BYTES: u64 = 256 << 20;
/// Processes and threads together. They are counted by sampling, because `RLIMIT_NPROC` counts all of
/// a user's, and none of root's.
pub const MAX_TASKS: usize = 1024;
/// Each file and folder counts as this much at least, which bounds their number.
const BLOCK: u64 = 4096;

/// A bound that a program was stopped at.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Bound {
    #[error("stopped at {} MiB of files", MAX_DISK_BYTES >> 20)]
    Disk,
    #[error("stopped at {MAX_TASKS} processes and threads")]
    Tasks,
}

/// The files that a confined program starts with.
#[derive(Clone, Copy)]
pub struct Workspace<'a> {
    pub folder: &'a Path,
    /// The size of its standard input, which is a file with no name.
    pub input_bytes: u64,
}

impl Workspace<'_> {
    /// Whether the folder, and the open files of `nameless_bytes`, hold too much. A part of it that cannot
    /// be listed may hold anything.
    pub fn is_overfull(self, nameless_bytes: u64) -> bool {
        let mut bytes = nameless_bytes.saturating_sub(self.input_bytes);
        for entry in WalkDir::new(self.folder) {
            match entry.and_then(|entry| entry.metadata()) {
                Ok(metadata) => bytes += metadata.len().max(BLOCK),
                Err(error) if is_gone(&error) => {}
                Err(_) => return true,
            }
            if bytes > MAX_DISK_BYTES {
                return true;
            }
        }
        false
    }
}

fn is_gone(error: &walkdir::Error) -> bool {
    let kind = error.io_error().map(std::io::Error::kind);
    matches!(kind, Some(ErrorKind::NotFound | ErrorKind::NotADirectory))
}
