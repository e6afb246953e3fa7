//! Relates a run that is about to start to the journals on disk: which is its own, and which refuse it.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use vici::{Compression, escape};

use super::command::Command;
use super::format::{JOURNAL_FILE, Role};
use super::record::Record;
use super::storage;
use crate::files::fingerprint::Fingerprint;
use crate::files::request::Request;
use crate::files::resolve::Resolver;
use crate::status::{Failure, Result};

/// A canonical path, and what was there.
pub type ListedFile<'a> = (&'a Path, Option<Fingerprint>);

/// A request, with its canonical paths and the files that it replaces.
pub struct Run<'a> {
    pub request: &'a Request,
    pub roots: &'a [PathBuf],
    pub files: Vec<ListedFile<'a>>,
}

/// A try of the same run, in either direction, that has not ended.
pub struct EarlierTry {
    pub record: Record,
    pub(super) markers: Vec<PathBuf>,
    pub command: Command,
    /// This run undoes the first.
    pub is_undo: bool,
}

impl Run<'_> {
    /// Fails if another run claims any of the files. `own` is this run's ID, once it has a journal.
    pub fn find(&self, own: Option<u64>) -> Result<Option<EarlierTry>> {
        let (journals, mut markers) = self.read_all()?;
        let mut earlier = None;
        for record in journals.into_values() {
            let its_markers = markers.extract_if(.., |it| it.header.run == record.header.run);
            let markers: Vec<_> = its_markers.map(|marker| marker.path).collect();
            let Role::Run(command) = record.header.role.clone() else { continue };
            if Some(record.header.run) == own {
                continue;
            }
            let is_live = storage::is_live(&record.path);
            let reverses = Command::new(self.request, self.roots, record.base()).reverses(&command);
            if let (Some(reverses), false, None, None) = (reverses, is_live, own, &earlier) {
                let is_undo = record.header.is_undo != reverses;
                earlier = Some(EarlierTry { record, markers, command, is_undo });
                continue;
            }
            // A file that has moved is known by its inode, but a live run frees and takes inodes.
            let is_claimed = |&&(path, now): &&ListedFile<'_>| {
                record.lists(path) || (!is_live && record.identify(now).is_some())
            };
            let Some(&(path, _)) = self.files.iter().find(is_claimed) else { continue };
            if is_live {
                return Err(Failure::with_path(path, "another in-place run is at work on it"));
            }
            let advice = command.advice(&record.path, &markers, record.header.is_undo);
            let reason = format!("an in-place run on it was cut short. {advice}");
            return Err(Failure::with_path(path, reason));
        }
        for marker in markers {
            // Its run may have just ended.
            if Fingerprint::read(&marker.path)? == Some(marker.fingerprint) {
                let reason = format!(
                    "an in-place run was cut short here, and its journal has gone or moved. Move it back, or accept the files as they stand by deleting {}",
                    escape::path(&marker.path)
                );
                return Err(Failure::with_path(marker.base(), reason));
            }
        }
        Ok(earlier)
    }

    /// Fails if another run has begun on the files since they were listed, even if it has ended too.
    pub(super) fn check_unclaimed(&self, own: u64) -> Result<()> {
        self.find(Some(own))?;
        for &(path, then) in &self.files {
            if Fingerprint::read(path)?.map(|now| now.id) != then.map(|then| then.id) {
                let reason = "another program or run has just replaced it";
                return Err(Failure::with_path(path, reason));
            }
        }
        Ok(())
    }

    /// The journals that may list any of the files, by their paths, and the markers above the files.
    fn read_all(&self) -> Result<(BTreeMap<PathBuf, Record>, Vec<Record>)> {
        // As after `gzip -r`.
        let is_compressed_journal = |path: &&Path| {
            path.file_stem() == Some(JOURNAL_FILE.as_ref()) && Compression::of_name(path).is_some()
        };
        let files = self.files.iter().map(|&(path, _)| path);
        if let Some(path) = files.clone().find(is_compressed_journal) {
            let reason = "this journal of an in-place run has been compressed. Decompress it and the files beside it, and then finish or undo that run";
            return Err(Failure::with_path(path, reason));
        }
        let mut visited = HashSet::new();
        let (mut journals, mut markers) = (BTreeMap::new(), Vec::new());
        for start in files.filter_map(Path::parent).chain(self.roots.iter().map(PathBuf::as_path)) {
            for folder in
                start.ancestors().take_while(|&up| up != Path::new("") && visited.insert(up))
            {
                for record in storage::read_all(folder)? {
                    let Role::Marker { journal } = &record.header.role else {
                        journals.insert(record.path.clone(), record);
                        continue;
                    };
                    let path = Resolver::default().resolve(&record.base().join(journal))?;
                    if journals.get(&path).is_none_or(|it| it.header.run != record.header.run) {
                        journals.extend(storage::read(&path)?.map(|journal| (path, journal)));
                    }
                    markers.push(record);
                }
            }
        }
        Ok((journals, markers))
    }
}
