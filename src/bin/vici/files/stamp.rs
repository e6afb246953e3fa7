//! What tells one file, and one state of it, from another. Unlike an open handle, it can be stored.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::status::if_accessible;

/// Times are in nanoseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub id: Option<Id>,
    pub len: u64,
    pub modified: Option<u64>,
}

/// It stays with a file that is renamed or appended to. The time of birth tells a reused inode apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Id {
    pub inode: u64,
    pub born: Option<u64>,
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        let nanos = |time: io::Result<SystemTime>| {
            time.ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos().try_into().ok()
        };
        #[cfg(unix)]
        let inode = Some(std::os::unix::fs::MetadataExt::ino(file));
        #[cfg(not(unix))]
        let inode = None;
        let id = inode.map(|inode| Id { inode, born: nanos(file.created()) });
        Self { id, len: file.len(), modified: nanos(file.modified()) }
    }

    /// `None` if there is no such file.
    pub fn at(path: &Path) -> io::Result<Option<Self>> {
        Ok(if_accessible(fs::metadata(path))?.map(|file| Self::of(&file)))
    }

    pub fn is_same_file(self, other: Self) -> bool {
        self.id.is_some() && self.id == other.id
    }

    /// Whether one could be a copy of the other that kept its time.
    pub fn is_alike(self, other: Self) -> bool {
        (self.len, self.modified) == (other.len, other.modified)
    }
}

/// When the file at `path` or its inode last changed. Unlike its mtime, that cannot be set back.
#[cfg(unix)]
pub fn ctime(path: &Path) -> Option<u64> {
    use std::os::unix::fs::MetadataExt;

    let file = fs::metadata(path).ok()?;
    let nanos = file.ctime().checked_mul(1_000_000_000)?.checked_add(file.ctime_nsec())?;
    nanos.try_into().ok()
}

#[cfg(not(unix))]
pub fn ctime(_: &Path) -> Option<u64> {
    None
}
