//! A journal's content: a line of JSON for its header, and then one for each event.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::files::stamp::{Id, Stamp};

/// What a journal of any version starts with. The version follows.
pub const MAGIC: &str = r#"{"vici_journal":"#;
pub const VERSION: u32 = 1;

/// Names are escaped paths from the journal's folder.
#[derive(Serialize, Deserialize)]
pub struct Header {
    pub vici_journal: u32,
    /// The same in a run's journal and in its markers.
    pub run: u64,
    pub role: Role,
    /// Which start of the system this was. Only a restart can lose an event.
    pub boot: Option<String>,
    /// The journal's own file, which tells whether the folder has been copied since.
    pub own: Option<Id>,
    pub files: Vec<(String, Option<Stamp>)>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The shell line that finishes the run, and what makes a command the same one.
    Journal { command: String, key: Key },
    /// It only claims its files, for the journal at this path from its folder.
    Marker { journal: OsString },
}

#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub struct Key {
    pub action: String,
    pub roots: Vec<String>,
    pub selection: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// A later try found this file, and took it on.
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
    pub fn new(run: u64, role: Role, files: Vec<(String, Option<Stamp>)>) -> Self {
        Self { vici_journal: VERSION, run, role, boot: boot(), own: None, files }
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

pub fn starts_like_one(bytes: &[u8]) -> bool {
    bytes.iter().zip(MAGIC.bytes()).all(|(&byte, magic)| byte == magic)
}
