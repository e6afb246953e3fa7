//! Works out, from a journal and the files that are there now, which of them are shifted.

use std::collections::HashSet;

use vici::escape;

use super::format::{FileList, stored_name};
use super::record::{Record, Version};
use super::search::{EarlierTry, ListedFile};
use crate::files::fingerprint::{Fingerprint, ctime};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileState {
    Original,
    Shifted,
    /// It has changed, and nothing shows whether it is shifted.
    InDoubt,
    /// It is no file of the run.
    Unlisted,
}

/// How a run goes on from an earlier try.
pub struct Recovery {
    pub(super) earlier: Record,
    pub is_undo: bool,
    /// In the order of the files.
    pub states: Vec<FileState>,
    /// The escaped paths of the files that were not found, and whether each may be shifted.
    pub missing: Vec<(String, bool)>,
    /// The lists for the journal of this try.
    pub(super) originals: FileList,
    pub(super) results: FileList,
}

impl Recovery {
    /// `files` are all that the run's paths lead to.
    pub fn new(earlier: EarlierTry, files: &[ListedFile<'_>], keep_times: bool) -> Self {
        let EarlierTry { record, is_undo, .. } = earlier;
        let names: Vec<_> = files.iter().map(|file| stored_name(record.base(), file.0)).collect();
        let mut versions: Vec<_> = files.iter().map(|file| record.identify(file.1)).collect();
        let own = record.fingerprint.id;
        let is_copy =
            (own.is_none() || own != record.header.own) && versions.iter().all(Option::is_none);
        for ((version, name), file) in versions.iter_mut().zip(&names).zip(files) {
            *version =
                version.or_else(|| copied_version(&record, name, file.1?, is_copy, keep_times));
        }
        let found: HashSet<_> = versions.iter().flatten().map(|it| it.fingerprint).collect();
        let mut gone = record.names.clone();
        gone.retain(|_, listed| !listed.iter().any(|it| found.contains(&it.fingerprint)));
        let may_be_result =
            |listed: &[Version]| !matches!(listed, [Version { is_result: false, .. }]);
        // A changed original may have been made from a result that has gone, as by logrotate.
        let is_edited = |file: &ListedFile<'_>, version: Version| {
            let then = version.fingerprint;
            file.1.is_some_and(|now| now.id.is_some() && now.id == then.id && now != then)
        };
        let mut pairs = files.iter().zip(&versions);
        let has_lost_result = gone.values().any(|listed| may_be_result(listed))
            || pairs.any(|(file, it)| it.is_some_and(|it| it.is_result && is_edited(file, it)));
        let changed = if has_lost_result { FileState::InDoubt } else { FileState::Original };

        let [mut originals, mut results] = [FileList::new(), FileList::new()];
        let mut states = Vec::new();
        for ((file, name), version) in files.iter().zip(names).zip(versions) {
            // If the run keeps times, only its ctime shows that a backup has overwritten a result.
            let is_touched = |version: Version| {
                let is_settled = record.names.get(&name).is_none_or(|listed| listed.len() < 2);
                let is_same = file.1 == Some(version.fingerprint);
                keep_times && is_same && is_settled && ctime(file.0) > record.fingerprint.modified
            };
            let state = match version {
                Some(it) if it.is_result && (is_edited(file, it) || is_touched(it)) => {
                    FileState::InDoubt
                }
                Some(it) if it.is_result => FileState::Shifted,
                Some(it) if is_edited(file, it) => changed,
                Some(_) => FileState::Original,
                None => match gone.remove(&name) {
                    // Unless the journal is complete, the event that replaced it may be lost.
                    Some(_) if record.is_complete => changed,
                    Some(_) => FileState::InDoubt,
                    None => FileState::Unlisted,
                },
            };
            match state {
                FileState::Original => originals.push((name, file.1)),
                FileState::Shifted => results.push((name, file.1)),
                FileState::InDoubt => results.push((name, None)),
                FileState::Unlisted => {}
            }
            states.push(state);
        }
        // A file that has gone may come back, so it stays listed.
        let mut missing = Vec::new();
        for (name, listed) in gone {
            missing.push((escape::path(&record.base().join("")) + &name, may_be_result(&listed)));
            if listed.is_empty() {
                results.push((name.clone(), None));
            }
            for Version { fingerprint, is_result } in listed {
                let list = if is_result { &mut results } else { &mut originals };
                list.push((name.clone(), Some(fingerprint)));
            }
        }
        missing.sort();
        Self { earlier: record, is_undo, states, missing, originals, results }
    }
}

/// The version under `name` that a file with another inode is a copy of.
fn copied_version(
    record: &Record,
    name: &str,
    now: Fingerprint,
    is_copied_folder: bool,
    keep_times: bool,
) -> Option<Version> {
    let listed = record.names.get(name)?;
    // No lost event can have replaced a version that the try has made.
    let is_final = |it: &Version| record.is_complete || it.is_result != record.header.is_undo;
    let mut alike = listed.clone();
    alike.retain(|version| version.fingerprint.same_len_and_mtime(now));
    match (&alike[..], &listed[..]) {
        ([only], _) if !keep_times && (is_copied_folder || is_final(only)) => Some(*only),
        (_, [only]) if is_copied_folder && is_final(only) => {
            (only.fingerprint.len == now.len).then_some(*only)
        }
        _ => None,
    }
}
