//! Parses a journal, and replays its events.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::format::{Header, JournalEvent, JournalRole, VERSION, base_of, boot_id};
use crate::files::fingerprint::{FileId, Fingerprint};

/// A file before its shift or after it.
#[derive(Clone, Copy)]
pub struct FileVersion {
    pub fingerprint: Fingerprint,
    pub is_result: bool,
}

/// A journal or a marker that was read from disk.
pub struct Record {
    pub path: PathBuf,
    pub header: Header,
    /// What each name may hold: one version, or either of two while it was being replaced. With
    /// none, it is not known.
    pub names: HashMap<String, Vec<FileVersion>>,
    ids: HashMap<FileId, FileVersion>,
    /// It has more than its list of originals.
    pub has_progress: bool,
    /// It shows no sign of having lost an event.
    pub is_intact: bool,
}

impl Record {
    /// `None` if the header is damaged, or from a later release.
    pub fn parse(path: &Path, bytes: &[u8]) -> Option<Self> {
        let mut lines = bytes.split(|&byte| byte == b'\n');
        let mut header: Header = serde_json::from_slice(lines.next()?).ok()?;
        if !(1..=VERSION).contains(&header.vici_journal) {
            return None;
        }
        let mut has_progress = !header.results.is_empty();
        let mut is_intact = header.boot.is_some() && header.boot == boot_id();
        let mut names = HashMap::<_, Vec<_>>::new();
        let original = |fingerprint| FileVersion { fingerprint, is_result: false };
        let result = |fingerprint| FileVersion { fingerprint, is_result: true };
        for (name, fingerprint) in header.files.drain(..) {
            names.entry(name).or_default().extend(fingerprint.map(original));
        }
        for (name, fingerprint) in header.results.drain(..) {
            names.entry(name).or_default().extend(fingerprint.map(result));
        }
        let is_new = |version: &FileVersion| version.is_result != header.is_undo;
        for line in lines {
            has_progress = true;
            match serde_json::from_slice(line) {
                Ok(JournalEvent::Added(name, fingerprint)) => {
                    names.insert(name, Vec::from_iter(fingerprint.map(original)));
                }
                Ok(JournalEvent::Replacing { name, old, new }) => {
                    let old = FileVersion { fingerprint: old, is_result: header.is_undo };
                    let new = FileVersion { fingerprint: new, is_result: !header.is_undo };
                    names.insert(name, vec![old, new]);
                }
                Ok(JournalEvent::Replaced(name)) => names.entry(name).or_default().retain(is_new),
                Err(_) => is_intact = false,
            }
        }
        // A new file may have got the inode of an old one, so the new ones go in last.
        let mut versions: Vec<_> = names.values().flatten().copied().collect();
        versions.sort_by_key(is_new);
        let ids = versions.iter().filter_map(|&version| Some((version.fingerprint.id?, version)));
        Some(Self { path: path.into(), header, names, ids: ids.collect(), has_progress, is_intact })
    }

    pub fn base(&self) -> &Path {
        base_of(&self.path)
    }

    pub fn is_marker(&self) -> bool {
        matches!(self.header.role, JournalRole::Marker { .. })
    }

    /// Whether a result has the mtime of its original.
    pub fn keeps_times(&self) -> bool {
        matches!(&self.header.role, JournalRole::Journal { key, .. } if key.keep_times)
    }

    /// The version that has the same inode as `now`, whatever its name.
    pub fn identify(&self, now: Option<Fingerprint>) -> Option<FileVersion> {
        let now = now?;
        let version = self.ids.get(&now.id?)?;
        // With no birth time, the inode alone could be a reused one.
        (now.id?.born.is_some() || version.fingerprint.same_len_and_mtime(now)).then_some(*version)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::super::format::looks_like_journal;
    use super::*;

    const HEADER: &str = r#"{"vici_journal":1,"run":7,"role":{"marker":{"journal":{"Unix":[]}}},"boot":null,"own":{"inode":9,"born":1},"files":[]}"#;

    #[test]
    fn any_part_of_a_header_and_a_later_version_are_unreadable() {
        let parses = |bytes: &[u8]| Record::parse(Path::new(""), bytes).is_some();
        let is_unreadable = |bytes: &[u8]| looks_like_journal(bytes) && !parses(bytes);
        assert!(looks_like_journal(HEADER.as_bytes()) && parses(HEADER.as_bytes()));
        for len in 0..HEADER.len() {
            assert!(is_unreadable(&HEADER.as_bytes()[..len]), "{len}");
        }
        assert!(is_unreadable(&HEADER.as_bytes()[20..]));
        assert!(is_unreadable(&[0; 100]));
        assert!(is_unreadable(HEADER.replacen(":1,", ":3,", 1).as_bytes()));
        assert!(!looks_like_journal(b"my diary"));
    }
}
