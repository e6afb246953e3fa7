//! The stored format: where a journal lies, and its lines of JSON, a header and then the events.
//!
//! A folder's journal is `.vici-journal`. While that is taken, runs on other files of the folder keep
//! theirs in `.vici-journals/`. So finding them all takes two lookups a folder, however full it is.

use std::ffi::OsString;
use std::iter;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::command::Command;
use super::migrate::OldCommand;
use crate::files::fingerprint::{FileId, Fingerprint};

pub const JOURNAL_FILE: &str = ".vici-journal";
pub const JOURNAL_FOLDER: &str = ".vici-journals";

/// What a journal of any version starts with. The version follows.
const MAGIC: &str = r#"{"vici_journal":"#;
pub const VERSION: u32 = 3;

/// Files by their [`stored_name`].
pub type FileList = Vec<(String, Option<Fingerprint>)>;

/// Version 1 lacks the fields that have a default.
#[derive(Serialize, Deserialize)]
pub struct Header {
    pub vici_journal: u32,
    /// The same in a run's journal and in its markers.
    pub run: u64,
    pub role: Role,
    /// The journal's own ID. It shows whether the folder has been copied since.
    pub own: Option<FileId>,
    /// The events turn results back into originals.
    #[serde(default)]
    pub is_undo: bool,
    /// The files that were originals when this try began.
    pub files: FileList,
    /// Those that earlier tries have shifted. One with no fingerprint may be shifted or not.
    #[serde(default)]
    pub results: FileList,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The journal, with the command of the last try.
    #[serde(rename = "request")]
    Run(Command),
    /// The same in versions 1 and 2.
    #[serde(rename = "journal", skip_serializing)]
    OldRun(OldCommand),
    /// The journal is at this path from the marker's base.
    Marker { journal: OsString },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// A later try found this original, and took it on. Only version 1 has it.
    Added(String, Option<Fingerprint>),
    /// It is written before the `new` file is renamed over the `old`.
    Replacing {
        name: String,
        old: Fingerprint,
        new: Fingerprint,
    },
    Replaced(String),
    /// The try has ended, after this many events.
    Ended(u64),
}

impl Header {
    pub fn new(run: u64, role: Role) -> Self {
        let [files, results] = Default::default();
        Self { vici_journal: VERSION, run, role, own: None, is_undo: false, files, results }
    }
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
