//! What the journals on disk mean for a run that is about to start.

use std::collections::{BTreeSet, HashSet};
use std::iter;
use std::path::{Component, Path, PathBuf};

use vici::escape;

use super::format::{Key, Role};
use super::record::{Record, Standing};
use super::shelf::{self, Found};
use crate::files::places::Places;
use crate::files::stamp::Stamp;
use crate::status::{Failure, Result};

/// What a run is to do. Every path is a real place.
pub struct Assignment<'a> {
    /// What is done to a file. It is stored, so it must mean the same in every release.
    pub action: &'a str,
    /// The paths that were given, and what else picks the files from them.
    pub roots: &'a [PathBuf],
    pub selection: &'a [String],
    pub files: Vec<&'a Path>,
}

pub struct Survey {
    /// The journal and the markers of an earlier try of the same run.
    pub earlier: Option<Found>,
    pub markers: Vec<PathBuf>,
    /// What runs left that were killed before they had begun.
    pub litter: Vec<PathBuf>,
}

impl<'a> Assignment<'a> {
    /// Fails if another run claims any of the files. The run with the number `own` is this one.
    pub(super) fn survey(&self, own: Option<u64>) -> Result<Survey> {
        let folders = self.files.iter().filter_map(|file| file.parent());
        let named = self
            .roots
            .iter()
            .filter_map(|root| if root.is_dir() { Some(&**root) } else { root.parent() });
        let (mut found, mut litter) = shelf::find(folders.chain(named))?;
        // A marker's journal may lie where the run has no file any more.
        let homes: BTreeSet<_> = found
            .iter()
            .filter_map(journal_of)
            .map(|path| shelf::home_of(&path).to_owned())
            .collect();
        let (more, more_litter) = shelf::find(homes.iter().map(PathBuf::as_path))?;
        litter.extend(more_litter);
        let seen: HashSet<_> = found.iter().map(|found| found.path.clone()).collect();
        found.extend(more.into_iter().filter(|found| !seen.contains(&found.path)));
        let is_same = |found: &Found| matches!(&found.record.header.role, Role::Journal { key, .. } if *key == self.key(&found.home));
        let earlier = own
            .is_none()
            .then(|| found.iter().position(is_same))
            .flatten()
            .map(|at| found.remove(at));
        let run = own.or(earlier.as_ref().map(|earlier| earlier.record.header.run));
        let (ours, others): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|found| Some(found.record.header.run) == run);
        let sorted = if others.is_empty() { Vec::new() } else { self.sorted() };
        for other in &others {
            let mut files = below(&sorted, &other.home).iter();
            if let Some(file) = files.find(|file| other.record.lists(&name(&other.home, file))) {
                return Err(refusal(file, other, &others));
            }
        }
        Ok(Survey {
            earlier,
            markers: ours.into_iter().map(|marker| marker.path).collect(),
            litter,
        })
    }

    pub(super) fn key(&self, home: &Path) -> Key {
        let mut roots: Vec<_> = self.roots.iter().map(|root| name(home, root)).collect();
        roots.sort();
        roots.dedup();
        Key { action: self.action.into(), roots, selection: self.selection.into() }
    }

    /// Where each file stands by `record`, which is the journal at `path` in `home`.
    pub(super) fn standings(
        &self,
        home: &Path,
        path: &Path,
        record: &Record,
    ) -> Result<Vec<Standing>> {
        let stamp =
            |path| Stamp::at(path).map_err(|error| shelf::failure(path, vici::Error::Read(error)));
        let files = self.files.iter().map(|file| Ok((name(home, file), stamp(file)?)));
        Ok(record
            .standings(&files.collect::<Result<Vec<_>>>()?, stamp(path)?.and_then(|own| own.id)))
    }

    /// The files, with those of a folder together.
    pub(super) fn sorted(&self) -> Vec<&'a Path> {
        let mut sorted = self.files.clone();
        sorted.sort();
        sorted
    }
}

/// What a journal in `home` calls `file`.
pub(super) fn name(home: &Path, file: &Path) -> String {
    escape::path(&relative(home, file))
}

/// The way from `home` to `file`, which stays the same when a folder above both is moved.
pub(super) fn relative(home: &Path, file: &Path) -> PathBuf {
    let mut ways = home
        .ancestors()
        .enumerate()
        .filter_map(|(ups, above)| Some((ups, file.strip_prefix(above).ok()?)));
    ways.next().map_or_else(
        || file.into(),
        |(ups, down)| iter::repeat_n(Component::ParentDir, ups).chain(down.components()).collect(),
    )
}

/// Where a marker says that its journal is.
fn journal_of(found: &Found) -> Option<PathBuf> {
    let Role::Marker { journal } = &found.record.header.role else { return None };
    Some(Places::default().of(&found.home.join(journal)))
}

/// Those of the `sorted` files that lie below `home`.
pub(super) fn below<'a, 'p>(sorted: &'a [&'p Path], home: &Path) -> &'a [&'p Path] {
    let from = &sorted[sorted.partition_point(|&file| file < home)..];
    &from[..from.partition_point(|file| file.starts_with(home))]
}

/// `claimant` is one of `all`, and so is its journal if it is a marker, unless that has gone.
fn refusal(file: &Path, claimant: &Found, all: &[Found]) -> Failure {
    let mut of_its_run =
        all.iter().filter(|found| found.record.header.run == claimant.record.header.run);
    let journal = of_its_run.find_map(|found| match &found.record.header.role {
        // Anyone may have written the journal.
        Role::Journal { command, .. } => Some((&found.path, Some(escape::json(command)))),
        Role::Marker { .. } => None,
    });
    let (journal, command) = journal.unwrap_or((&claimant.path, None));
    let (file, give_up) = (escape::path(file), escape::path(journal));
    Failure::new(match command {
        Some(command) if shelf::is_live(journal) => {
            format!("{file}: another in-place run is at work on it: {command}")
        }
        Some(command) => format!(
            "{file}: an in-place run on it was cut short, and may have done only some of its files. Finish that first:\n  {command}\nor give it up by deleting {give_up}"
        ),
        None => format!(
            "{file}: an in-place run on it was cut short, and its journal has gone; to go on, delete {give_up}"
        ),
    })
}
