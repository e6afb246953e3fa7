//! A journal's content: a line of JSON for its header, and then one for each event.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::command::Portable;
use crate::files::stamp::{Id, Stamp};

/// What a journal of any version starts with. The version follows.
const MAGIC: &str = r#"{"vici_journal":"#;
/// Version 1 lacks the fields that have a default, and is read in the same way.
pub const VERSION: u32 = 2;

/// Files by name, which is an escaped path from the journal's folder.
pub type List = Vec<(String, Option<Stamp>)>;

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub vici_journal: u32,
    /// The same in a run's journal and in its markers.
    pub run: u64,
    pub role: Role,
    /// Which start of the system this was. A restart can lose events.
    pub boot: Option<String>,
    /// The journal's own file, which tells whether the folder has been copied since.
    pub own: Option<Id>,
    /// The events turn results back into originals.
    #[serde(default)]
    pub is_undo: bool,
    /// The files that were originals when this try began.
    pub files: List,
    /// Those that earlier tries have shifted. One with no stamp may be shifted or not.
    #[serde(default)]
    pub results: List,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Journal {
        /// The shell line of the last try.
        command: String,
        portable: Option<Box<Portable>>,
        key: Key,
    },
    /// It only claims its files, for the journal at this path from its folder.
    Marker { journal: OsString },
}

/// What makes a command the same one.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub struct Key {
    pub action: String,
    pub roots: Vec<String>,
    pub selection: Vec<String>,
    #[serde(default)]
    pub keep_times: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// A later try found this original, and took it on. Only version 1 has it.
    Added(String, Option<Stamp>),
    /// It is written before the `new` file takes the place of the `old`.
    Replacing {
        name: String,
        old: Stamp,
        new: Stamp,
    },
    Replaced(String),
}

impl Header {
    pub fn new(run: u64, role: Role, files: List) -> Self {
        Self {
            vici_journal: VERSION,
            run,
            role,
            boot: boot(),
            own: None,
            is_undo: false,
            files,
            results: List::new(),
        }
    }
}

pub fn boot() -> Option<String> {
    std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok().map(|id| id.trim().into())
}

impl Event {
    /// The line end comes first, so that a line which a full disk cut short spoils no other.
    pub fn to_line(&self) -> serde_json::Result<Vec<u8>> {
        let mut line = vec![b'\n'];
        serde_json::to_writer(&mut line, self).map(|()| line)
    }
}

/// Whether `bytes` are a journal or what is left of one: any start of it, its later lines, or the
/// zeros that a power cut leaves.
pub fn looks_like_one(bytes: &[u8]) -> bool {
    let starts_like_one =
        bytes.trim_ascii().iter().zip(MAGIC.bytes()).all(|(&byte, magic)| byte == magic);
    let has_stamp = || memchr::memmem::find(bytes, br#"{"inode":"#).is_some();
    starts_like_one || bytes.starts_with(&[0]) || has_stamp()
}
