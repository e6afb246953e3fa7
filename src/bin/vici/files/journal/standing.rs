//! Tells, from a journal and the files that are there now, which of them are shifted.
//!
//! A file is an original or a result if it is the very file that the journal lists as one. Any other
//! is taken for new only if nothing suggests that it was made from a result.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use vici::{Error, Input, escape};

use super::format::List;
use super::record::{Record, Version};
use crate::files::stamp::{self, Id, Stamp};
use crate::status::{Failure, Result, is_transient};

/// Where a file stands when a run is taken up again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Original,
    Shifted,
    /// It was shifted, and another program has written to it.
    ChangedSince,
    /// Nothing shows whether it is shifted.
    Unknown,
}

/// One of a run's files, as it is now.
pub struct Present<'a> {
    pub path: &'a Path,
    /// What the journal calls it.
    pub name: String,
    pub stamp: Option<Stamp>,
}

#[derive(Default)]
pub struct Assessment {
    /// In the order of the files.
    pub standings: Vec<Standing>,
    /// The lists for the journal of the next try.
    pub originals: List,
    pub results: List,
    /// The names of the results that were not found, in order.
    pub lost: Vec<String>,
    /// Some file may be a result though it does not stand as one, or a result is not as it was made.
    pub has_doubts: bool,
}

/// `own` is the journal's file today.
pub fn assess(record: &Record, files: &[Present<'_>], own: Option<Stamp>) -> Result<Assessment> {
    let versions = recognise(record, files, own.and_then(|own| own.id));
    let found: HashSet<_> = versions.iter().flatten().map(|version| version.stamp).collect();
    let mut missing: Vec<_> = record.names.iter().collect();
    missing.retain(|(_, listed)| !listed.iter().any(|version| found.contains(&version.stamp)));

    let missing_lens: HashSet<_> =
        missing.iter().flat_map(|(_, listed)| *listed).map(|version| version.stamp.len).collect();

    let mut standings = Vec::with_capacity(files.len());
    for (file, version) in files.iter().zip(&versions) {
        standings.push(match (file.stamp, version) {
            // Whoever opens a file that is gone will say so.
            (None, _) => Some(Standing::Original),
            (Some(_), Some(version)) if may_be_restored(record, file, version, own) => {
                Some(Standing::Unknown)
            }
            (Some(now), Some(version)) => standing_of_listed(now, version),
            // The journal may have lost whole lines, and a result has its original's length.
            (Some(now), None) if missing_lens.contains(&now.len) => Some(Standing::Unknown),
            (Some(_), None) => standing_by_name(record, file)?,
        });
    }
    // If a result has gone or changed, any new file may be made from it, as by gzip or logrotate.
    let is_disturbed = missing.iter().any(|(_, listed)| may_hold_result(record, listed))
        || standings.contains(&Some(Standing::ChangedSince))
        || standings.contains(&Some(Standing::Unknown));
    let mut starts_of_results = HashSet::new();
    if standings.contains(&None) {
        let results =
            files.iter().zip(&versions).filter(|(_, it)| it.is_some_and(|it| it.is_result));
        for (file, _) in results {
            starts_of_results.extend(Start::of(file.path)?.hash);
        }
    }
    let starts_like_a_result = |file: &Present<'_>| {
        Start::of(file.path).map(|it| it.hash.is_some_and(|hash| starts_of_results.contains(&hash)))
    };

    let mut assessment = Assessment::default();
    for ((file, version), standing) in files.iter().zip(versions).zip(standings) {
        let standing = match standing {
            Some(standing) => standing,
            None if is_disturbed || starts_like_a_result(file)? => Standing::Unknown,
            None => Standing::Original,
        };
        assessment.add(file, standing, version);
    }
    // A file that has gone may come back.
    let taken: HashSet<_> = files.iter().map(|file| &file.name).collect();
    for (name, listed) in missing.into_iter().filter(|(name, _)| !taken.contains(name)) {
        assessment.keep(name, listed);
    }
    assessment.lost.sort();
    assessment.has_doubts = is_disturbed || assessment.standings.contains(&Standing::Unknown);
    Ok(assessment)
}

impl Assessment {
    fn add(&mut self, file: &Present<'_>, standing: Standing, version: Option<Version>) {
        let name = file.name.clone();
        match standing {
            Standing::Original => self.originals.push((name, file.stamp)),
            Standing::Shifted => self.results.push((name, file.stamp)),
            Standing::ChangedSince => self.results.push((name, version.map(|it| it.stamp))),
            Standing::Unknown => self.results.push((name, None)),
        }
        self.standings.push(standing);
    }

    fn keep(&mut self, name: &str, listed: &[Version]) {
        if listed.is_empty() {
            self.results.push((name.into(), None));
        }
        for version in listed {
            let list = if version.is_result { &mut self.results } else { &mut self.originals };
            list.push((name.into(), Some(version.stamp)));
        }
        if listed.iter().any(|version| version.is_result) {
            self.lost.push(name.into());
        }
    }
}

/// The version in the journal that each file is, or is a copy of.
fn recognise(record: &Record, files: &[Present<'_>], own: Option<Id>) -> Vec<Option<Version>> {
    let mut versions: Vec<_> = files.iter().map(|file| record.identify(file.stamp?)).collect();
    let is_new_journal = own.is_none() || own != record.header.own;
    let is_copied_folder = is_new_journal && versions.iter().all(Option::is_none);
    for (file, version) in files.iter().zip(&mut versions) {
        *version = version.or_else(|| copied_version(record, file, is_copied_folder));
    }
    versions
}

/// The version under the name of `file` that it is a copy of.
fn copied_version(record: &Record, file: &Present<'_>, is_copied_folder: bool) -> Option<Version> {
    let now = file.stamp?;
    let listed = record.names.get(&file.name)?;
    // No lost event can have replaced a version that the run has made.
    let is_final = |version: &Version| version.is_result != record.header.is_undo;
    let alike: Vec<_> = listed.iter().filter(|version| version.stamp.is_alike(now)).collect();
    match (&alike[..], &listed[..]) {
        ([only], _) if !record.keeps_times() && (is_copied_folder || is_final(only)) => {
            Some(**only)
        }
        (_, [only]) if is_copied_folder && only.stamp.len == now.len => {
            let is_current = is_final(only) || (record.is_whole && record.has_progress);
            is_current.then_some(*only)
        }
        _ => None,
    }
}

/// Whether a result may have been overwritten with its original, as from a backup. If the run keeps
/// times, all that shows this is a ctime later than the last line of the journal, whose file is `own`.
fn may_be_restored(
    record: &Record,
    file: &Present<'_>,
    version: &Version,
    own: Option<Stamp>,
) -> bool {
    // No line follows the rename of a file that was being replaced.
    let was_being_replaced = record.names.get(&file.name).is_some_and(|listed| listed.len() > 1);
    record.keeps_times()
        && version.is_result
        && file.stamp == Some(version.stamp)
        && !was_being_replaced
        && stamp::ctime(file.path) > own.and_then(|own| own.modified)
}

/// `None` for an edited original, whose content has to tell.
fn standing_of_listed(now: Stamp, version: &Version) -> Option<Standing> {
    let is_edited = version.stamp.is_same_file(now) && !version.stamp.is_alike(now);
    match (version.is_result, is_edited) {
        (true, true) => Some(Standing::ChangedSince),
        (true, false) => Some(Standing::Shifted),
        (false, true) => None,
        (false, false) => Some(Standing::Original),
    }
}

/// For a file that is no version in the journal. `None` if its content has to tell.
fn standing_by_name(record: &Record, file: &Present<'_>) -> Result<Option<Standing>> {
    let Some(listed) = record.names.get(&file.name) else { return Ok(None) };
    // A compressed result may have any length.
    let may_be_result = may_hold_result(record, listed) || Start::of(file.path)?.is_compressed;
    Ok(may_be_result.then_some(Standing::Unknown))
}

/// Whether a result may have had the name that has these versions `listed`.
fn may_hold_result(record: &Record, listed: &[Version]) -> bool {
    !record.is_whole || listed.is_empty() || listed.iter().any(|version| version.is_result)
}

/// How a file's text starts, which a copy has in common with it, compressed or not.
#[derive(Default)]
struct Start {
    /// Of all up to the end of the first line that has a letter. An empty file has none.
    hash: Option<u64>,
    is_compressed: bool,
}

impl Start {
    const MOST_BYTES: usize = 4096;

    fn of(path: &Path) -> Result<Self> {
        let is_setback = |error: &Error| matches!(error, Error::Read(cause) if is_transient(cause));
        let start = match Input::open(path).and_then(Input::decompress).and_then(Self::read) {
            // `--raw` leaves files that only begin like compressed ones.
            Err(error) if !is_setback(&error) => Input::open(path).and_then(Self::read),
            start => start,
        };
        match start {
            Err(error) if is_setback(&error) => Err(Failure::of(&escape::path(path), error)),
            // A file that cannot be read is not shifted either.
            start => Ok(start.unwrap_or_default()),
        }
    }

    fn read(mut input: Input<'_>) -> vici::Result<Self> {
        let mut bytes = input.peek(Self::MOST_BYTES)?;
        bytes.truncate(Self::MOST_BYTES);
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
    use super::super::record::Content;
    use super::*;

    /// Version 1, as it is on disk. The boot is no system's, and the last line was cut short.
    const STORED: &str = r#"{"vici_journal":1,"run":7,"role":{"journal":{"command":"vici caesar 1 -i .","key":{"action":"a","roots":[""],"selection":[]}}},"boot":"gone","own":{"inode":9,"born":1},"files":[["done",null],["flying",null],["waiting",{"id":{"inode":3,"born":1},"len":5,"modified":1}]]}
{"replacing":{"name":"done","old":{"id":{"inode":1,"born":1},"len":5,"modified":1},"new":{"id":{"inode":11,"born":2},"len":5,"modified":2}}}
{"replaced":"done"}
{"added":["late",{"id":{"inode":4,"born":1},"len":5,"modified":1}]}
{"replacing":{"name":"flying","old":{"id":{"inode":2,"born":1},"len":5,"modified":1},"new":{"id":{"inode":12,"born":2},"len":5,"modified":2}}}
{"replaced":"fly"#;

    fn stamp(inode: u64, time: u64) -> Stamp {
        Stamp { id: Some(Id { inode, born: Some(time) }), len: 5, modified: Some(time) }
    }

    #[test]
    fn a_stored_journal_tells_where_each_file_stands() {
        let Content::Journal(record) = Content::parse(STORED.as_bytes()) else { panic!() };
        let folder = tempfile::tempdir().unwrap();
        let (same, copied) = (0, 100);
        for (name, now, moved_by, standing) in [
            ("done", stamp(11, 2), same, Standing::Shifted),
            ("done", stamp(50, 9), same, Standing::Unknown),
            ("done", stamp(50, 9), copied, Standing::Shifted),
            ("done", Stamp { len: 9, ..stamp(50, 9) }, copied, Standing::Unknown),
            ("done", Stamp { len: 9, ..stamp(11, 2) }, same, Standing::ChangedSince),
            ("a copy of done", stamp(50, 2), same, Standing::Unknown),
            ("done.renamed", stamp(11, 2), same, Standing::Shifted),
            ("reuses the inode", stamp(11, 9), same, Standing::Original),
            ("flying", stamp(2, 1), same, Standing::Original),
            ("flying", stamp(12, 2), same, Standing::Shifted),
            ("flying", stamp(50, 1), copied, Standing::Original),
            ("flying", stamp(50, 2), copied, Standing::Shifted),
            ("flying", stamp(50, 9), same, Standing::Unknown),
            ("waiting", stamp(3, 1), same, Standing::Original),
            ("waiting", stamp(50, 9), same, Standing::Unknown),
            ("late", stamp(50, 9), copied, Standing::Unknown),
        ] {
            let intact = [("done", 11, 2), ("flying", 2, 1), ("waiting", 3, 1), ("late", 4, 1)]
                .map(|(name, inode, time)| (name, stamp(inode + moved_by, time)));
            let mut stamps = vec![(name, now)];
            stamps.extend(intact.into_iter().filter(|file| file.0 != name));
            let paths: Vec<_> = stamps.iter().map(|file| folder.path().join(file.0)).collect();
            let mut files = Vec::new();
            for (&(name, stamp), path) in stamps.iter().zip(&paths) {
                std::fs::write(path, name.trim_start_matches("a copy of ")).unwrap();
                files.push(Present { path, name: name.into(), stamp: Some(stamp) });
            }
            let assessment = assess(&record, &files, Some(stamp(9 + moved_by, 1))).unwrap();
            assert_eq!(assessment.standings[0], standing, "{name} {now:?}");
        }
        assert!(record.names.contains_key("late") && !record.names.contains_key("fly"));
    }
}
