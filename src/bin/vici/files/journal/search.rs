//! Relates a run that is about to start to the journals on disk: which is its own, and which refuse it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use vici::{Compression, escape};

use super::command::Command;
use super::format::{JOURNAL_FILE, Role, base_of, relative, stored_name};
use super::record::Record;
use super::storage;
use crate::files::fingerprint::Fingerprint;
use crate::files::request::Request;
use crate::files::resolve::Resolver;
use crate::status::{Failure, Result};

/// A canonical path, and what was there.
pub type ListedFile<'a> = (&'a Path, Option<Fingerprint>);

/// A marker, and the path of its journal.
type Marker = (Record, PathBuf);

/// A request, with its canonical paths and `--out-dir`, and the files that it replaces.
pub struct Run<'a> {
    pub request: &'a Request,
    pub roots: &'a [PathBuf],
    pub out_dir: Option<&'a Path>,
    pub files: Vec<ListedFile<'a>>,
}

#[derive(Default)]
pub struct Found {
    pub earlier: Option<EarlierTry>,
    /// Those of that try.
    pub markers: Vec<PathBuf>,
    /// The markers whose journal a person has deleted.
    stale: Vec<Record>,
}

/// A try of the same run, in either direction, that has not ended.
pub struct EarlierTry {
    pub(super) record: Record,
    pub(super) is_undo: bool,
    /// It took any file for text.
    pub binary: bool,
}

impl Run<'_> {
    /// Fails if another run claims any of the files. `own` is this run's ID, once it has a journal.
    pub fn find(&self, own: Option<u64>) -> Result<Found> {
        let (journals, markers) = self.read_all()?;
        let mut found = Found::default();
        let ids: HashSet<_> = journals.iter().map(|journal| journal.header.run).collect();
        for record in journals.into_iter().filter(|record| Some(record.header.run) != own) {
            let Role::Run(stored) = &record.header.role else { continue };
            let is_live = storage::is_live(&record.path);
            let reverses = self.command(record.base()).reverses(stored);
            if let (Some(reverses), false, None, None) = (reverses, is_live, own, &found.earlier) {
                let is_undo = record.header.is_undo != reverses;
                found.earlier = Some(EarlierTry { is_undo, binary: stored.cipher.binary, record });
                continue;
            }
            // A file that has moved is known by its inode, but a live run frees and takes inodes.
            let claimed = self.files.iter().find(|&&(path, now)| {
                record.names.contains_key(&stored_name(record.base(), path))
                    || (!is_live && record.identify(now).is_some())
            });
            let Some(&(path, _)) = claimed else { continue };
            let advice = stored.advice(&record.path, record.header.is_undo);
            return Err(Failure::with_path(
                path,
                match is_live {
                    true => "another in-place run is at work on it".into(),
                    false => format!("an in-place run on it was cut short. {advice}"),
                },
            ));
        }
        let earlier = found.earlier.as_ref().map(|earlier| earlier.record.header.run);
        for (marker, journal) in markers {
            if Some(marker.header.run) == earlier {
                found.markers.push(marker.path);
            } else if !ids.contains(&marker.header.run) && base_of(&journal).is_dir() {
                found.stale.push(marker);
            } else if !ids.contains(&marker.header.run) {
                return Err(Failure::with_path(
                    &marker.path,
                    format_args!(
                        "an in-place run was cut short here, and its journal is no longer in {}. Move the folders back, or delete this marker to accept the files as they stand",
                        escape::path(base_of(&journal))
                    ),
                ));
            }
        }
        Ok(found)
    }

    /// Fails if another run has begun on the files since they were listed, even if it has ended too.
    pub(super) fn check_unclaimed(&self, own: u64) -> Result<()> {
        self.find(Some(own))?;
        for &(path, then) in &self.files {
            if Fingerprint::read(path)?.map(|now| now.id) != then.map(|then| then.id) {
                return Err(Failure::with_path(
                    path,
                    "another program or run has just replaced it",
                ));
            }
        }
        Ok(())
    }

    /// The journals that may list any of the files, and the markers above those.
    fn read_all(&self) -> Result<(Vec<Record>, Vec<Marker>)> {
        let mut folders: Vec<_> = self.roots.to_vec();
        for &(path, _) in &self.files {
            // As after `gzip -r`.
            if path.file_stem() == Some(JOURNAL_FILE.as_ref())
                && Compression::of_name(path).is_some()
            {
                let reason = "this journal of an in-place run has been compressed. Decompress it and the files beside it, and then finish or undo that run";
                return Err(Failure::with_path(path, reason));
            }
            folders.extend(path.parent().map(Path::to_owned));
        }
        let mut visited = HashSet::new();
        let (mut journals, mut markers) = (Vec::new(), Vec::new());
        while let Some(folder) = folders.pop() {
            if !visited.insert(folder.clone()) {
                continue;
            }
            folders.extend(folder.parent().filter(|up| *up != Path::new("")).map(Path::to_owned));
            for record in storage::read_all(&folder)? {
                let Role::Marker { journal } = &record.header.role else {
                    journals.push(record);
                    continue;
                };
                let journal = Resolver::default().resolve(&record.base().join(journal))?;
                // A run that has only just begun may have written it since that folder was read.
                if !journals.iter().any(|known| known.header.run == record.header.run) {
                    journals.extend(storage::read(&journal)?);
                }
                markers.push((record, journal));
            }
        }
        journals.sort_by(|a, b| a.path.cmp(&b.path));
        journals.dedup_by(|a, b| a.path == b.path && a.header.run == b.header.run);
        Ok((journals, markers))
    }

    /// What a journal in `base` stores of the request.
    pub(super) fn command(&self, base: &Path) -> Command {
        let Request { cipher, raw, keep_times, shard, excludes, .. } = self.request;
        Command {
            cipher: cipher.clone(),
            raw: *raw,
            keep_times: *keep_times,
            shard: shard.map(|shard| shard.to_string()),
            excludes: excludes.globs.clone(),
            paths: self.roots.iter().map(|root| relative(base, root).into()).collect(),
            out_dir: self.out_dir.map(|folder| relative(base, folder).into()),
        }
    }
}

impl Found {
    pub fn remove_stale_markers(&self) {
        for marker in &self.stale {
            if let Ok(_lock) = storage::take_over(marker) {
                let _ = storage::remove(&marker.path);
            }
        }
    }
}
