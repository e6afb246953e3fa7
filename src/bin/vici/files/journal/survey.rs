//! What the journals on disk mean for a run that is about to start.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::iter;
use std::path::{Component, Path, PathBuf};

use vici::escape;

use super::command::{self, Portable};
use super::format::{Key, Role};
use super::shelf::{self, Found};
use super::standing::{self, Assessment, Present};
use crate::files::places::Places;
use crate::files::stamp::Stamp;
use crate::status::{Failure, Result};

/// What is done to each file.
#[derive(Default)]
pub struct Action {
    /// It is stored, so it must mean the same in every release.
    pub effect: String,
    /// The effect that undoes it.
    pub inverse: String,
    pub has_decode_flag: bool,
    /// The arguments that ask for it, without any path.
    pub flags: Vec<String>,
}

/// What a run is to do. Every path is a real place.
pub struct Assignment<'a> {
    pub action: &'a Action,
    /// The paths that were given, and what else picks the files from them.
    pub roots: &'a [PathBuf],
    pub selection: &'a [String],
    /// Some path was typed with a link or `..` in it, so it may come to lead elsewhere.
    pub has_indirect_path: bool,
    pub out_dir: Option<&'a Path>,
    pub keep_times: bool,
    pub files: Vec<&'a Path>,
}

pub struct Survey {
    /// The journal and the markers of an earlier try of the same run, in either direction.
    pub earlier: Option<Found>,
    pub markers: Vec<PathBuf>,
    /// The journals of runs that began together with it, and were killed before they could give way.
    pub rivals: Vec<Found>,
    /// What runs left that were killed before they had begun.
    pub litter: Vec<PathBuf>,
}

impl<'a> Assignment<'a> {
    /// Fails if another run claims any of the files, which have these `stamps`. The run with the
    /// number `own` is this one.
    pub(super) fn survey(&self, own: Option<u64>, stamps: &[Option<Stamp>]) -> Result<Survey> {
        let (mut found, litter) = self.find_journals()?;
        // Of runs that began together, at most one has done anything, and that one counts. If none
        // has, every command must pick the same one.
        found.sort_by_cached_key(|it| (!it.record.has_progress, it.path.clone()));
        let is_earlier = |found: &Found| own.is_none() && self.reverses(found).is_some();
        let earlier = found.iter().position(is_earlier).map(|at| found.remove(at));
        let run = own.or(earlier.as_ref().map(|earlier| earlier.record.header.run));
        let (ours, mut others): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|found| Some(found.record.header.run) == run);
        let sorted = if others.is_empty() { Vec::new() } else { self.sorted() };
        let mut rivals = HashSet::new();
        for other in &others {
            let Some(file) = self.first_claimed(other, &sorted, stamps) else { continue };
            let is_its_journal = |found: &&Found| {
                found.record.header.run == other.record.header.run && journal_of(found).is_none()
            };
            let journal = others.iter().find(is_its_journal).unwrap_or(other);
            let is_idle = !journal.record.has_progress && !shelf::is_live(&journal.path);
            if earlier.is_none() || !is_idle || journal_of(journal).is_some() {
                return Err(refusal(file, journal));
            }
            rivals.insert(journal.path.clone());
        }
        others.retain(|other| rivals.contains(&other.path));
        let markers = ours.into_iter().map(|marker| marker.path).collect();
        Ok(Survey { earlier, markers, rivals: others, litter })
    }

    /// The journals and markers that may speak of the files, and the litter among them.
    fn find_journals(&self) -> Result<(Vec<Found>, Vec<PathBuf>)> {
        self.files.iter().try_for_each(|file| shelf::refuse_compressed(file))?;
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
        Ok((found, litter))
    }

    /// The first file that `other` lists, by its name or, if it has been moved, as a file.
    fn first_claimed(
        &self,
        other: &Found,
        sorted: &[&'a Path],
        stamps: &[Option<Stamp>],
    ) -> Option<&'a Path> {
        let is_listed = |file: &&&Path| other.record.names.contains_key(&name(&other.home, file));
        if let Some(file) = below(sorted, &other.home).iter().find(is_listed) {
            return Some(file);
        }
        let is_known =
            |stamp: &Option<Stamp>| stamp.and_then(|it| other.record.identify(it)).is_some();
        let moved = self.files[stamps.iter().position(is_known)?];
        // A live run frees and takes inodes while we look.
        (!shelf::is_live(&other.path)).then_some(moved)
    }

    /// Whether this command goes the other way than the one in `found`. `None` if that is another run.
    pub(super) fn reverses(&self, found: &Found) -> Option<bool> {
        let Role::Journal { key, command, .. } = &found.record.header.role else { return None };
        let is_same = *key == self.key(&found.home, &self.action.effect);
        let is_opposite = *key == self.key(&found.home, &self.action.inverse);
        match (is_same, is_opposite) {
            (true, true) => Some(command::decodes(command) != self.action.has_decode_flag),
            (true, false) => Some(false),
            (false, true) => Some(true),
            (false, false) => None,
        }
    }

    fn key(&self, home: &Path, effect: &str) -> Key {
        let mut roots: Vec<_> = self.roots.iter().map(|root| name(home, root)).collect();
        roots.sort();
        roots.dedup();
        Key {
            action: effect.into(),
            roots,
            selection: self.selection.into(),
            keep_times: self.keep_times,
        }
    }

    /// What a journal in `home` says of this run.
    pub(super) fn role(&self, home: &Path) -> Role {
        let from_home = |path: &Path| Path::new(".").join(relative(home, path)).into_os_string();
        let mut arguments: Vec<_> = self.action.flags.iter().map(OsString::from).collect();
        match self.out_dir {
            Some(folder) => arguments.extend(["--out-dir".into(), from_home(folder)]),
            None => arguments.push("--in-place".into()),
        }
        arguments.extend(self.roots.iter().map(|root| from_home(root)));
        let portable = Portable::new(home, arguments);
        let command = if self.has_indirect_path { portable.line(home) } else { command::line() };
        let key = self.key(home, &self.action.effect);
        Role::Journal { command, portable: Some(Box::new(portable)), key }
    }

    pub(super) fn stamps(&self) -> Result<Vec<Option<Stamp>>> {
        self.files.iter().map(|file| stamp(file)).collect()
    }

    /// Where each file stands by `journal`.
    pub(super) fn assess(&self, journal: &Found) -> Result<Assessment> {
        let files = self.files.iter().zip(self.stamps()?);
        let files =
            files.map(|(path, stamp)| Present { path, name: name(&journal.home, path), stamp });
        standing::assess(&journal.record, &files.collect::<Vec<_>>(), stamp(&journal.path)?)
    }

    /// The files, with those of a folder together.
    pub(super) fn sorted(&self) -> Vec<&'a Path> {
        let mut sorted = self.files.clone();
        sorted.sort();
        sorted
    }
}

fn stamp(path: &Path) -> Result<Option<Stamp>> {
    Stamp::at(path).map_err(|error| shelf::failure(path, vici::Error::Read(error)))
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

/// Why `file` is refused. `journal` is a marker if the journal itself has gone.
fn refusal(file: &Path, journal: &Found) -> Failure {
    let file = escape::path(file);
    let give_up = escape::path(&journal.path);
    let Role::Journal { command, portable, .. } = &journal.record.header.role else {
        return Failure::new(format_args!(
            "{file}: an in-place run on it was cut short, and its journal has gone or moved. That run may have shifted some of the files here: check which, delete {give_up}, and name only the others"
        ));
    };
    let moved = portable.as_ref().and_then(|it| it.line_if_moved(&journal.home));
    // Anyone may have written the journal.
    let command = escape::json(moved.as_ref().unwrap_or(command));
    if shelf::is_live(&journal.path) {
        return Failure::new(format_args!(
            "{file}: another in-place run is at work on it: {command}"
        ));
    }
    let (what, reverse) = match journal.record.header.is_undo {
        false => ("an in-place run on it", "undo it"),
        true => ("the undo of an in-place run on it", "finish the run that it was to undo"),
    };
    Failure::new(format_args!(
        "{file}: {what} was cut short, and may have done only some of its files. Finish that first, which takes care of this file too:\n  {command}\n\
         or give it up by deleting {give_up}\n\
         or {reverse}:\n  {}",
        command::opposite(&command)
    ))
}
