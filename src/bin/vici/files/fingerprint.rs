//! The inode, size and mtime that tell one file, and one state of it, from another.

use std::fs::Metadata;
use std::io;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::status::{Failure, Result, if_accessible};

/// Journals store it. Times are in nanoseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint {
    pub id: Option<FileId>,
    pub len: u64,
    pub modified: Option<u64>,
}

/// It stays with a file that is renamed or appended to. The birth time tells a reused inode apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileId {
    pub inode: u64,
    pub born: Option<u64>,
}

impl Fingerprint {
    pub fn new(file: &Metadata) -> Self {
        let nanos = |time: io::Result<SystemTime>| {
            time.ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos().try_into().ok()
        };
        #[cfg(unix)]
        let inode = Some(std::os::unix::fs::MetadataExt::ino(file));
        #[cfg(not(unix))]
        let inode = None;
        let id = inode.map(|inode| FileId { inode, born: nanos(file.created()) });
        Self { id, len: file.len(), modified: nanos(file.modified()) }
    }

    /// `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let file = if_accessible(path.metadata()).map_err(|error| Failure::reading(path, error))?;
        Ok(file.as_ref().map(Self::new))
    }

    /// Whether one could be a copy of the other that kept its mtime.
    pub fn same_len_and_mtime(self, other: Self) -> bool {
        self.len == other.len && self.modified == other.modified
    }
}

/// When the file at `path` or its inode last changed. Unlike its mtime, that cannot be set back.
#[cfg(unix)]
pub fn ctime(path: &Path) -> Option<u64> {
    use std::os::unix::fs::MetadataExt;

    let file = path.metadata().ok()?;
    file.ctime().checked_mul(1_000_000_000)?.checked_add(file.ctime_nsec())?.try_into().ok()
}

#[cfg(not(unix))]
pub fn ctime(_: &Path) -> Option<u64> {
    None
}
