//! Works out, from a journal and the files that are there now, which of them are shifted.

use std::collections::HashSet;
use std::path::Path;

use vici::escape;

use super::format::{FileList, stored_name};
use super::record::Version;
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
    pub earlier: EarlierTry,
    /// In the order of the files.
    pub states: Vec<FileState>,
    /// The escaped paths of the files that were not found, and whether each may be shifted.
    pub missing: Vec<(String, bool)>,
    /// The lists for the journal of this try.
    pub(super) originals: FileList,
    pub(super) results: FileList,
}

impl Recovery {
    pub fn new(earlier: EarlierTry, files: &[ListedFile<'_>]) -> Self {
        let record = &earlier.record;
        let names: Vec<_> = files.iter().map(|file| stored_name(record.base(), file.0)).collect();
        let versions = match_versions(&earlier, &names, files);
        let found: HashSet<_> = versions.iter().flatten().map(|it| it.fingerprint).collect();
        let mut gone = record.names.clone();
        gone.retain(|_, listed| !listed.iter().any(|it| found.contains(&it.fingerprint)));
        // Then its text may have gone into an original that has been edited or replaced.
        let has_result_gone = gone.values().any(|listed| may_be_result(listed));
        // Else a new file under an old name may be a result whose event is lost.
        let is_all_known = record.is_complete && !has_result_gone;

        let [mut originals, mut results] = [FileList::new(), FileList::new()];
        let mut states = Vec::new();
        for ((&(path, now), name), version) in files.iter().zip(names).zip(versions) {
            let state = match version {
                Some(Version { is_result: false, fingerprint }) => {
                    let is_edited =
                        now.is_some_and(|it| it.id == fingerprint.id && it != fingerprint);
                    if is_edited && has_result_gone {
                        FileState::InDoubt
                    } else {
                        FileState::Original
                    }
                }
                Some(result) if has_changed(&earlier, &name, path, now, result) => {
                    FileState::InDoubt
                }
                Some(_) => FileState::Shifted,
                None if gone.remove(&name).is_none() => FileState::Unlisted,
                None if is_all_known => FileState::Original,
                None => FileState::InDoubt,
            };
            match state {
                FileState::Original => originals.push((name, now)),
                FileState::Shifted => results.push((name, now)),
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
        Self { earlier, states, missing, originals, results }
    }
}

fn may_be_result(listed: &[Version]) -> bool {
    !matches!(listed, [Version { is_result: false, .. }])
}

/// The version in the journal that each file is, or is a copy of.
fn match_versions(
    earlier: &EarlierTry,
    names: &[String],
    files: &[ListedFile<'_>],
) -> Vec<Option<Version>> {
    let record = &earlier.record;
    let mut versions: Vec<_> = files.iter().map(|&(_, now)| record.identify(now)).collect();
    let own = record.fingerprint.id;
    let is_copy =
        (own.is_none() || own != record.header.own) && versions.iter().all(Option::is_none);
    let mut taken = HashSet::new();
    for ((version, name), &(_, now)) in versions.iter_mut().zip(names).zip(files) {
        if let Some(listed) = record.names.get(name) {
            *version = version.or_else(|| copied_version(earlier, listed, now?, is_copy));
            taken.extend(version.map(|version| version.fingerprint));
        }
    }
    // A new name is the run's if the file has moved there, and not if it is one more hard link.
    for (version, name) in versions.iter_mut().zip(names) {
        if !record.names.contains_key(name) {
            *version = version.filter(|version| taken.insert(version.fingerprint));
        }
    }
    versions
}

/// The version `listed` under its name that a file with another inode is a copy of.
fn copied_version(
    EarlierTry { record, command, .. }: &EarlierTry,
    listed: &[Version],
    now: Fingerprint,
    is_copied_folder: bool,
) -> Option<Version> {
    // No lost event can have replaced a version that the try has made.
    let is_final = |it: &Version| record.is_complete || it.is_result != record.header.is_undo;
    let mut alike = listed.to_vec();
    alike.retain(|version| version.fingerprint.same_len_and_mtime(now));
    match (&alike[..], listed) {
        ([only], _) if !command.keep_times && (is_copied_folder || is_final(only)) => Some(*only),
        (_, [only]) if is_copied_folder && is_final(only) => {
            (only.fingerprint.len == now.len).then_some(*only)
        }
        _ => None,
    }
}

/// Whether a `result` has been written to. If the run keeps times, only its ctime may show that.
fn has_changed(
    EarlierTry { record, command, .. }: &EarlierTry,
    name: &str,
    path: &Path,
    now: Option<Fingerprint>,
    result: Version,
) -> bool {
    let Some(now) = now.filter(|now| now.id.is_some() && now.id == result.fingerprint.id) else {
        return false;
    };
    // The rename of a file that was being replaced is later than the journal's last line.
    let is_settled = record.names.get(name).is_none_or(|listed| listed.len() < 2);
    let is_touched = command.keep_times && is_settled && ctime(path) > record.fingerprint.modified;
    now != result.fingerprint || is_touched
}
