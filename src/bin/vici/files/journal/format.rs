//! The stored format: where a journal lies, and its lines of JSON, a header and then the events.
//!
//! A folder's journal is `.vici-journal`. While that is taken, runs on other files of the folder keep
//! theirs in `.vici-journals/`. So finding them all takes two lookups a folder, however full it is.

use std::ffi::OsString;
use std::iter;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::shell::PortableCommand;
use crate::files::fingerprint::{FileId, Fingerprint};

pub const JOURNAL_FILE: &str = ".vici-journal";
pub const JOURNAL_FOLDER: &str = ".vici-journals";

/// What a journal of any version starts with. The version follows.
const MAGIC: &str = r#"{"vici_journal":"#;
/// Version 1 lacks the fields that have a default, and is read in the same way.
pub const VERSION: u32 = 2;

/// Files by their [`stored_name`].
pub type FileList = Vec<(String, Option<Fingerprint>)>;

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub vici_journal: u32,
    /// The same in a run's journal and in its markers.
    pub run: u64,
    pub role: JournalRole,
    /// The system's boot ID. A reboot can lose events.
    pub boot: Option<String>,
    /// Of the journal itself. It shows whether the folder has been copied since.
    #[serde(rename = "own")]
    pub file_id: Option<FileId>,
    /// The events turn results back into originals.
    #[serde(default)]
    pub is_undo: bool,
    /// The files that were originals when this try began.
    pub files: FileList,
    /// Those that earlier tries have shifted. One with no fingerprint may be shifted or not.
    #[serde(default)]
    pub results: FileList,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JournalRole {
    Journal {
        /// The shell line of the last try.
        command: String,
        portable: Option<Box<PortableCommand>>,
        key: RunKey,
    },
    /// It only claims its files, for the journal at this path from its base.
    Marker { journal: OsString },
}

/// What makes a command the same one.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub struct RunKey {
    pub action: String,
    pub roots: Vec<String>,
    /// The `--exclude` globs, and then the shard.
    pub selection: Vec<String>,
    #[serde(default)]
    pub keep_times: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JournalEvent {
    /// A later try found this original, and took it on. Only version 1 has it.
    Added(String, Option<Fingerprint>),
    /// It is written before the `new` file is renamed over the `old`.
    Replacing {
        name: String,
        old: Fingerprint,
        new: Fingerprint,
    },
    Replaced(String),
}

impl Header {
    pub fn new(run: u64, role: JournalRole) -> Self {
        Self {
            vici_journal: VERSION,
            run,
            role,
            boot: boot_id(),
            file_id: None,
            is_undo: false,
            files: Vec::new(),
            results: Vec::new(),
        }
    }
}

pub fn boot_id() -> Option<String> {
    std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok().map(|id| id.trim().into())
}

/// Whether `bytes` are a journal or what is left of one: any start of it, its later lines, or the
/// zeros that a power cut leaves.
pub fn looks_like_journal(bytes: &[u8]) -> bool {
    let has_magic =
        bytes.trim_ascii().iter().zip(MAGIC.bytes()).all(|(&byte, magic)| byte == magic);
    has_magic || bytes.starts_with(&[0]) || memchr::memmem::find(bytes, br#"{"inode":"#).is_some()
}

/// The folder that the names in the journal at `path` start from.
pub fn base_of(path: &Path) -> &Path {
    path.ancestors().nth(if path.ends_with(JOURNAL_FILE) { 1 } else { 2 }).unwrap_or(path)
}

pub fn stored_name(base: &Path, file: &Path) -> String {
    vici::escape::path(&relative(base, file))
}

/// The path from `base` to `file`, which stays the same when a folder above both is moved.
pub fn relative(base: &Path, file: &Path) -> PathBuf {
    for (ups, above) in base.ancestors().enumerate() {
        if let Ok(down) = file.strip_prefix(above) {
            return iter::repeat_n(Component::ParentDir, ups).chain(down.components()).collect();
        }
    }
    file.into()
}
