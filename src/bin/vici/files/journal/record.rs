//! Reads a journal, and plays its events through.

use std::collections::HashMap;

use super::format::{Event, Header, Role, VERSION, boot, looks_like_one};
use crate::files::stamp::{Id, Stamp};

/// What a file with a journal's name holds.
pub enum Content {
    Journal(Box<Record>),
    /// It is somebody's own file.
    Foreign,
    /// It is damaged, or from a later release.
    Unreadable,
}

impl Content {
    pub fn parse(bytes: &[u8]) -> Self {
        if !looks_like_one(bytes) {
            return Self::Foreign;
        }
        let mut lines = bytes.split(|&byte| byte == b'\n');
        match serde_json::from_slice::<Header>(lines.next().unwrap_or_default()) {
            Ok(header) if (1..=VERSION).contains(&header.vici_journal) => {
                let events = lines.map(|line| serde_json::from_slice(line).ok());
                Self::Journal(Box::new(Record::new(header, events)))
            }
            _ => Self::Unreadable,
        }
    }
}

/// A file before its shift or after it.
#[derive(Clone, Copy)]
pub struct Version {
    pub stamp: Stamp,
    pub is_result: bool,
}

/// A journal with its events played through.
pub struct Record {
    pub header: Header,
    /// What each name may hold: one version, or either of two while it was being replaced. With
    /// none, it is not known.
    pub names: HashMap<String, Vec<Version>>,
    ids: HashMap<Id, Version>,
    /// It tells of more than its list of originals.
    pub has_progress: bool,
    /// It shows no sign of having lost an event.
    pub is_whole: bool,
}

impl Record {
    /// An event that is `None` is damaged.
    fn new(mut header: Header, events: impl Iterator<Item = Option<Event>>) -> Self {
        let mut has_progress = !header.results.is_empty();
        let mut is_whole = header.boot.is_some() && header.boot == boot();
        let mut names = HashMap::<_, Vec<_>>::new();
        let original = |stamp| Version { stamp, is_result: false };
        let result = |stamp| Version { stamp, is_result: true };
        for (name, stamp) in header.files.drain(..) {
            names.entry(name).or_default().extend(stamp.map(original));
        }
        for (name, stamp) in header.results.drain(..) {
            names.entry(name).or_default().extend(stamp.map(result));
        }
        let makes_results = !header.is_undo;
        for event in events {
            has_progress = true;
            match event {
                None => is_whole = false,
                Some(Event::Added(name, stamp)) => {
                    names.insert(name, Vec::from_iter(stamp.map(original)));
                }
                Some(Event::Replacing { name, old, new }) => {
                    let old = Version { stamp: old, is_result: !makes_results };
                    let new = Version { stamp: new, is_result: makes_results };
                    names.insert(name, vec![old, new]);
                }
                Some(Event::Replaced(name)) => {
                    let versions = names.entry(name).or_default();
                    versions.retain(|version| version.is_result == makes_results);
                }
            }
        }
        // A new file may have got the inode of an old one, so the new ones go in last.
        let mut versions: Vec<Version> = names.values().flatten().copied().collect();
        versions.sort_by_key(|version| version.is_result == makes_results);
        let ids = versions.iter().filter_map(|&version| Some((version.stamp.id?, version)));
        Self { header, names, ids: ids.collect(), has_progress, is_whole }
    }

    /// Whether a result has the mtime of its original.
    pub fn keeps_times(&self) -> bool {
        matches!(&self.header.role, Role::Journal { key, .. } if key.keep_times)
    }

    /// The version that is the very file of `now`, whatever its name.
    pub fn identify(&self, now: Stamp) -> Option<Version> {
        let id = now.id?;
        let version = self.ids.get(&id)?;
        // With no time of birth, the inode alone could be a reused one.
        (id.born.is_some() || version.stamp.is_alike(now)).then_some(*version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = r#"{"vici_journal":1,"run":7,"role":{"marker":{"journal":{"Unix":[]}}},"boot":null,"own":{"inode":9,"born":1},"files":[]}"#;

    #[test]
    #[cfg(unix)]
    fn any_part_of_a_header_and_a_later_version_are_unreadable() {
        let is_unreadable = |bytes: &[u8]| matches!(Content::parse(bytes), Content::Unreadable);
        assert!(matches!(Content::parse(HEADER.as_bytes()), Content::Journal(_)));
        for len in 0..HEADER.len() {
            assert!(is_unreadable(&HEADER.as_bytes()[..len]), "{len}");
        }
        assert!(is_unreadable(&HEADER.as_bytes()[20..]));
        assert!(is_unreadable(&[0; 100]));
        assert!(is_unreadable(HEADER.replacen(":1,", ":3,", 1).as_bytes()));
        assert!(matches!(Content::parse(b"my diary"), Content::Foreign));
    }
}
