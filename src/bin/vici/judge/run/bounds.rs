//! What a confined program may use of the machine.

use std::io::ErrorKind;
use std::path::Path;

use walkdir::WalkDir;

/// Unless it is given a memory limit.
pub const DEFAULT_MEMORY: u64 = 2 << 30;
/// For one file, and for all in its working folder.
pub const MAX_DISK_BYTES: u64 = 256 << 20;
/// Processes and threads together.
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

/// Whether `folder` holds too much. A part of it that cannot be listed may hold anything.
pub fn is_overfull(folder: &Path) -> bool {
    let mut bytes: u64 = 0;
    WalkDir::new(folder).into_iter().any(|entry| {
        match entry.and_then(|entry| entry.metadata()) {
            Ok(metadata) => bytes += metadata.len().max(BLOCK),
            Err(error) => {
                let kind = error.io_error().map(std::io::Error::kind);
                return !matches!(kind, Some(ErrorKind::NotFound | ErrorKind::NotADirectory));
            }
        }
        bytes > MAX_DISK_BYTES
    })
}
