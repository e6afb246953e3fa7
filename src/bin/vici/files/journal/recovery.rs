//! Works out, from a journal and the files that are there now, which of them are shifted.
//!
//! A file is an original or a result if the journal lists its inode as one. Any other is taken for new
//! only if nothing suggests that it was made from a result.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use vici::{Error, Input, escape};

use super::format::FileList;
use super::record::{FileVersion, Record};
use crate::files::fingerprint::{Fingerprint, ctime};
use crate::status::{Failure, Result, is_transient};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileState {
    Original,
    Shifted,
    /// It was shifted, and another program has written to it.
    ChangedSince,
    /// Nothing shows whether it is shifted.
    Unknown,
}

pub struct CurrentFile<'a> {
    pub path: &'a Path,
    /// What the journal calls it.
    pub name: String,
    pub fingerprint: Option<Fingerprint>,
}

/// How a run goes on from an earlier try that was cut short.
#[derive(Default)]
pub struct Recovery {
    pub is_undo: bool,
    /// In the order of the files.
    pub states: Vec<FileState>,
    /// The lists for the journal of the next try.
    pub originals: FileList,
    pub results: FileList,
    /// The escaped paths of the results that were not found, in order.
    pub lost: Vec<String>,
    /// Some file may be a result though it is not known as one, or a result is not as it was made.
    pub has_doubts: bool,
}

/// `journal` is the present fingerprint of the journal itself.
pub fn assess(
    record: &Record,
    files: &[CurrentFile<'_>],
    journal: Option<Fingerprint>,
) -> Result<Recovery> {
    let versions = match_versions(record, files, journal);
    let found: HashSet<_> = versions.iter().flatten().map(|version| version.fingerprint).collect();
    let mut missing: Vec<_> = record.names.iter().collect();
    missing
        .retain(|(_, listed)| !listed.iter().any(|version| found.contains(&version.fingerprint)));
    let missing_versions = missing.iter().flat_map(|(_, listed)| *listed);
    let missing_lens: HashSet<_> = missing_versions.map(|gone| gone.fingerprint.len).collect();

    // `None` is for a new file or an edited original, whose content has to decide.
    let mut states = Vec::with_capacity(files.len());
    for (file, &version) in files.iter().zip(&versions) {
        states.push(match (file.fingerprint, version) {
            // A file that is gone is reported when it is opened.
            (None, _) => Some(FileState::Original),
            (Some(_), Some(version)) if may_be_restored(record, file, version, journal) => {
                Some(FileState::Unknown)
            }
            (Some(now), Some(version)) => state_of_listed(now, version),
            // The journal may have lost whole lines, and a result has its original's length.
            (Some(now), None) if missing_lens.contains(&now.len) => Some(FileState::Unknown),
            (Some(_), None) if name_may_hold_result(record, file)? => Some(FileState::Unknown),
            (Some(_), None) => None,
        });
    }
    // If a result has gone or changed, any new file may be made from it, as by gzip or logrotate.
    let is_disturbed = missing.iter().any(|(_, listed)| may_include_result(record, listed))
        || states.contains(&Some(FileState::ChangedSince))
        || states.contains(&Some(FileState::Unknown));
    let mut result_starts = HashSet::new();
    if states.contains(&None) {
        for (file, version) in files.iter().zip(&versions) {
            if version.is_some_and(|version| version.is_result) {
                result_starts.extend(TextStart::read(file.path)?.hash);
            }
        }
    }
    let starts_like_result = |path| -> Result<bool> {
        Ok(TextStart::read(path)?.hash.is_some_and(|hash| result_starts.contains(&hash)))
    };

    let mut recovery = Recovery::default();
    for ((file, version), state) in files.iter().zip(versions).zip(states) {
        let state = match state {
            Some(state) => state,
            None if is_disturbed || starts_like_result(file.path)? => FileState::Unknown,
            None => FileState::Original,
        };
        let fingerprint = match state {
            FileState::Original | FileState::Shifted => file.fingerprint,
            FileState::ChangedSince => version.map(|version| version.fingerprint),
            FileState::Unknown => None,
        };
        recovery.list(&file.name, fingerprint, state != FileState::Original);
        recovery.states.push(state);
    }
    // A file that has gone may come back, so it stays listed.
    let present: HashSet<_> = files.iter().map(|file| &file.name).collect();
    for (name, listed) in missing.into_iter().filter(|(name, _)| !present.contains(name)) {
        if listed.is_empty() {
            recovery.list(name, None, true);
        }
        for version in listed {
            recovery.list(name, Some(version.fingerprint), version.is_result);
        }
        if listed.iter().any(|version| version.is_result) {
            recovery.lost.push(escape::path(&record.base().join("")) + name);
        }
    }
    recovery.lost.sort();
    recovery.has_doubts = is_disturbed || recovery.states.contains(&FileState::Unknown);
    Ok(recovery)
}

impl Recovery {
    fn list(&mut self, name: &str, fingerprint: Option<Fingerprint>, may_be_result: bool) {
        let list = if may_be_result { &mut self.results } else { &mut self.originals };
        list.push((name.into(), fingerprint));
    }
}

/// The version in the journal that each file is, or is a copy of.
fn match_versions(
    record: &Record,
    files: &[CurrentFile<'_>],
    journal: Option<Fingerprint>,
) -> Vec<Option<FileVersion>> {
    let mut versions: Vec<_> = files.iter().map(|file| record.identify(file.fingerprint)).collect();
    let journal_id = journal.and_then(|journal| journal.id);
    let is_copied_journal = journal_id.is_none() || journal_id != record.header.file_id;
    let is_copied_folder = is_copied_journal && versions.iter().all(Option::is_none);
    for (file, version) in files.iter().zip(&mut versions) {
        *version = version.or_else(|| copied_version(record, file, is_copied_folder));
    }
    versions
}

/// The version under the name of `file` that it is a copy of.
fn copied_version(
    record: &Record,
    file: &CurrentFile<'_>,
    is_copied_folder: bool,
) -> Option<FileVersion> {
    let now = file.fingerprint?;
    let listed = record.names.get(&file.name)?;
    // No lost event can have replaced a version that the run has made.
    let is_final = |version: &FileVersion| version.is_result != record.header.is_undo;
    let mut alike = listed.clone();
    alike.retain(|version| version.fingerprint.same_len_and_mtime(now));
    match (&alike[..], &listed[..]) {
        ([only], _) if !record.keeps_times() && (is_copied_folder || is_final(only)) => Some(*only),
        (_, [only]) if is_copied_folder && only.fingerprint.len == now.len => {
            let is_current = is_final(only) || (record.is_intact && record.has_progress);
            is_current.then_some(*only)
        }
        _ => None,
    }
}

/// Whether a result may have been overwritten with its original, as from a backup. If the run keeps
/// times, all that shows this is a ctime later than the `journal`'s last line.
fn may_be_restored(
    record: &Record,
    file: &CurrentFile<'_>,
    version: FileVersion,
    journal: Option<Fingerprint>,
) -> bool {
    // No line follows the rename of a file that was being replaced.
    let was_being_replaced = record.names.get(&file.name).is_some_and(|listed| listed.len() > 1);
    record.keeps_times()
        && version.is_result
        && file.fingerprint == Some(version.fingerprint)
        && !was_being_replaced
        && ctime(file.path) > journal.and_then(|journal| journal.modified)
}

fn state_of_listed(now: Fingerprint, version: FileVersion) -> Option<FileState> {
    let then = version.fingerprint;
    let is_edited = now.id.is_some() && now.id == then.id && !now.same_len_and_mtime(then);
    match (version.is_result, is_edited) {
        (true, true) => Some(FileState::ChangedSince),
        (true, false) => Some(FileState::Shifted),
        (false, true) => None,
        (false, false) => Some(FileState::Original),
    }
}

/// For a file that is no version in the journal, but may have the name of one.
fn name_may_hold_result(record: &Record, file: &CurrentFile<'_>) -> Result<bool> {
    let Some(listed) = record.names.get(&file.name) else { return Ok(false) };
    // A compressed result may have any length.
    Ok(may_include_result(record, listed) || TextStart::read(file.path)?.is_compressed)
}

/// Whether a result may have had the name that has these versions `listed`.
fn may_include_result(record: &Record, listed: &[FileVersion]) -> bool {
    !record.is_intact || listed.is_empty() || listed.iter().any(|version| version.is_result)
}

/// How a file's text starts, which a copy has in common with it, compressed or not.
#[derive(Default)]
struct TextStart {
    /// Of all up to the end of the first line that has a letter. An empty file has none.
    hash: Option<u64>,
    is_compressed: bool,
}

impl TextStart {
    const MAX_LEN: usize = 4096;

    fn read(path: &Path) -> Result<Self> {
        let is_system_fault =
            |error: &Error| matches!(error, Error::Read(cause) if is_transient(cause));
        let start = match Input::open(path).and_then(Input::decompress).and_then(Self::new) {
            // `--raw` leaves files that only begin like compressed ones.
            Err(error) if !is_system_fault(&error) => Input::open(path).and_then(Self::new),
            start => start,
        };
        match start {
            Err(error) if is_system_fault(&error) => {
                Err(Failure::named(&escape::path(path), error))
            }
            // A file that cannot be read is not shifted either.
            start => Ok(start.unwrap_or_default()),
        }
    }

    fn new(mut input: Input<'_>) -> vici::Result<Self> {
        let mut bytes = input.peek(Self::MAX_LEN)?;
        bytes.truncate(Self::MAX_LEN);
        let mut hasher = DefaultHasher::new();
        for line in bytes.split(|&byte| byte == b'\n') {
            line.hash(&mut hasher);
            if line.iter().any(u8::is_ascii_alphabetic) {
                break;
            }
        }
        let hash = (!bytes.is_empty()).then(|| hasher.finish());
        Ok(Self { hash, is_compressed: input.compression().is_some() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::fingerprint::FileId;

    /// Version 1, as it is on disk. The boot is no system's, and the last line was cut short.
    const STORED: &str = r#"{"vici_journal":1,"run":7,"role":{"journal":{"command":"vici caesar 1 -i .","key":{"action":"a","roots":[""],"selection":[]}}},"boot":"gone","own":{"inode":9,"born":1},"files":[["done",null],["flying",null],["waiting",{"id":{"inode":3,"born":1},"len":5,"modified":1}]]}
{"replacing":{"name":"done","old":{"id":{"inode":1,"born":1},"len":5,"modified":1},"new":{"id":{"inode":11,"born":2},"len":5,"modified":2}}}
{"replaced":"done"}
{"added":["late",{"id":{"inode":4,"born":1},"len":5,"modified":1}]}
{"replacing":{"name":"flying","old":{"id":{"inode":2,"born":1},"len":5,"modified":1},"new":{"id":{"inode":12,"born":2},"len":5,"modified":2}}}
{"replaced":"fly"#;

    fn file(inode: u64, time: u64) -> Fingerprint {
        Fingerprint { id: Some(FileId { inode, born: Some(time) }), len: 5, modified: Some(time) }
    }

    #[test]
    fn a_stored_journal_gives_the_state_of_each_file() {
        let record = Record::parse(Path::new(""), STORED.as_bytes()).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let same = 0;
        let copied = 100;
        for (name, now, moved_by, state) in [
            ("done", file(11, 2), same, FileState::Shifted),
            ("done", file(50, 9), same, FileState::Unknown),
            ("done", file(50, 9), copied, FileState::Shifted),
            ("done", Fingerprint { len: 9, ..file(50, 9) }, copied, FileState::Unknown),
            ("done", Fingerprint { len: 9, ..file(11, 2) }, same, FileState::ChangedSince),
            ("a copy of done", file(50, 2), same, FileState::Unknown),
            ("done.renamed", file(11, 2), same, FileState::Shifted),
            ("reuses the inode", file(11, 9), same, FileState::Original),
            ("flying", file(2, 1), same, FileState::Original),
            ("flying", file(12, 2), same, FileState::Shifted),
            ("flying", file(50, 1), copied, FileState::Original),
            ("flying", file(50, 2), copied, FileState::Shifted),
            ("flying", file(50, 9), same, FileState::Unknown),
            ("waiting", file(3, 1), same, FileState::Original),
            ("waiting", file(50, 9), same, FileState::Unknown),
            ("late", file(50, 9), copied, FileState::Unknown),
        ] {
            let intact = [("done", 11, 2), ("flying", 2, 1), ("waiting", 3, 1), ("late", 4, 1)]
                .map(|(name, inode, time)| (name, file(inode + moved_by, time)));
            let mut listed = vec![(name, now)];
            listed.extend(intact.into_iter().filter(|other| other.0 != name));
            let paths: Vec<_> = listed.iter().map(|(name, _)| folder.path().join(name)).collect();
            let mut files = Vec::new();
            for (&(name, now), path) in listed.iter().zip(&paths) {
                std::fs::write(path, name.trim_start_matches("a copy of ")).unwrap();
                files.push(CurrentFile { path, name: name.into(), fingerprint: Some(now) });
            }
            let recovery = assess(&record, &files, Some(file(9 + moved_by, 1))).unwrap();
            assert_eq!(recovery.states[0], state, "{name} {now:?}");
        }
        assert!(record.names.contains_key("late") && !record.names.contains_key("fly"));
    }
}
