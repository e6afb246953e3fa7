//! Parses a journal, and replays its events.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::format::{Event, Header, Role, VERSION, base_of, stored_name};
use crate::files::fingerprint::{FileId, Fingerprint};

/// A file before its shift or after it.
#[derive(Clone, Copy)]
pub struct Version {
    pub fingerprint: Fingerprint,
    pub is_result: bool,
}

/// A journal or a marker that was read from disk.
pub struct Record {
    pub path: PathBuf,
    /// Of the journal, as it was read.
    pub fingerprint: Fingerprint,
    pub header: Header,
    /// What each name may hold: one version, or either of two while it was being replaced. With
    /// none, it is not known.
    pub names: HashMap<String, Vec<Version>>,
    ids: HashMap<FileId, Version>,
    /// The try has ended, and no event is missing.
    pub is_complete: bool,
}

impl Record {
    /// `None` if the header is damaged, or from a later release.
    pub fn parse(path: &Path, fingerprint: Fingerprint, bytes: &[u8]) -> Option<Self> {
        let mut lines = bytes.split(|&byte| byte == b'\n');
        let mut header: Header = serde_json::from_slice(lines.next()?).ok()?;
        if !(1..=VERSION).contains(&header.vici_journal) {
            return None;
        }
        if let Role::OldRun(old) = &header.role {
            header.role = Role::Run(old.migrate()?);
        }
        let version = |is_result| move |fingerprint| Version { fingerprint, is_result };
        let mut names = HashMap::<_, Vec<_>>::new();
        for (list, is_result) in [(&mut header.files, false), (&mut header.results, true)] {
            for (name, fingerprint) in list.drain(..) {
                names.entry(name).or_default().extend(fingerprint.map(version(is_result)));
            }
        }
        let is_new = |version: &Version| version.is_result != header.is_undo;
        let mut is_complete = false;
        let mut made = Vec::new();
        for (event, count) in lines.filter_map(|line| serde_json::from_slice(line).ok()).zip(0..) {
            match event {
                Event::Added(name, now) => {
                    names.insert(name, Vec::from_iter(now.map(version(false))));
                }
                Event::Replacing { name, old, new } => {
                    let versions = [version(header.is_undo)(old), version(!header.is_undo)(new)];
                    names.insert(name, versions.into());
                    made.push(versions[1]);
                }
                Event::Replaced(name) => names.entry(name).or_default().retain(is_new),
                Event::Ended(events) => is_complete = events == count,
            }
        }
        // A new file may have got the inode of an earlier one, so the new ones go in last.
        let all = names.values().flatten().chain(&made);
        let ids = all.filter_map(|&version| Some((version.fingerprint.id?, version))).collect();
        if is_complete {
            // Each rename that succeeded has its second event.
            let pending = names.values_mut().filter(|versions| versions.len() > 1);
            pending.for_each(|versions| versions.retain(|version| !is_new(version)));
        }
        Some(Self { path: path.into(), fingerprint, header, names, ids, is_complete })
    }

    pub fn base(&self) -> &Path {
        base_of(&self.path)
    }

    pub fn lists(&self, path: &Path) -> bool {
        self.names.contains_key(&stored_name(self.base(), path))
    }

    /// The version that has the same inode as `now`, whatever its name.
    pub fn identify(&self, now: Option<Fingerprint>) -> Option<Version> {
        let now = now?;
        let version = self.ids.get(&now.id?)?;
        // With no birth time, the inode alone could be a reused one.
        (now.id?.born.is_some() || version.fingerprint.same_len_and_mtime(now)).then_some(*version)
    }
}
