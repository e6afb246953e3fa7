//! Relates a run that is about to start to the journals on disk: which is its own, and which refuse it.

use std::collections::HashSet;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use vici::{Compression, escape};

use super::format::{JOURNAL_FILE, JournalRole, RunKey, base_of, relative, stored_name};
use super::record::Record;
use super::recovery::{self, CurrentFile, Recovery};
use super::shell::{self, PortableCommand};
use super::storage::{self, JournalSearch};
use crate::files::fingerprint::Fingerprint;
use crate::files::request::Request;
use crate::files::resolve::Resolver;
use crate::status::{Failure, Result};

/// A request, with the canonical forms of its paths, its `--out-dir` and the files that it replaces.
pub struct Invocation<'a> {
    pub request: &'a Request,
    pub roots: &'a [PathBuf],
    pub out_dir: Option<&'a Path>,
    pub files: Vec<&'a Path>,
}

pub struct RelatedJournals {
    /// The journal and the markers of an earlier try of the same run, in either direction.
    pub earlier: Option<Record>,
    pub markers: Vec<PathBuf>,
    /// The journals of runs that began together with it, and were killed before they could give way.
    pub competing: Vec<Record>,
    pub leftovers: Vec<PathBuf>,
}

impl<'a> Invocation<'a> {
    /// Fails if another run claims any of the files, which have these `fingerprints`. `own_run` is
    /// given once this run has a journal.
    pub(super) fn find_related(
        &self,
        own_run: Option<u64>,
        fingerprints: &[Option<Fingerprint>],
    ) -> Result<RelatedJournals> {
        let JournalSearch { mut records, leftovers, .. } = self.search()?;
        // Of runs that began together, at most one has done anything, and that one counts. If none
        // has, every command must pick the same one.
        records.sort_by_cached_key(|record| (!record.has_progress, record.path.clone()));
        let is_earlier = |record: &mut Record| own_run.is_none() && self.reverses(record).is_some();
        let earlier = records.extract_if(.., is_earlier).next();
        let run = own_run.or(earlier.as_ref().map(|earlier| earlier.header.run));
        let ours = records.extract_if(.., |record| Some(record.header.run) == run);
        let markers = ours.map(|marker| marker.path).collect();
        let sorted = if records.is_empty() { Vec::new() } else { self.sorted_files() };
        let mut competing = HashSet::new();
        for other in &records {
            let Some(file) = self.first_claimed(other, &sorted, fingerprints) else { continue };
            let mut of_its_run =
                records.iter().filter(|record| record.header.run == other.header.run);
            let journal = of_its_run.find(|record| !record.is_marker()).unwrap_or(other);
            let is_idle = !journal.has_progress && !storage::is_live(&journal.path);
            if earlier.is_none() || !is_idle || journal.is_marker() {
                return Err(refusal(file, journal));
            }
            competing.insert(journal.path.clone());
        }
        records.retain(|record| competing.contains(&record.path));
        Ok(RelatedJournals { earlier, markers, competing: records, leftovers })
    }

    /// Finds the journals and markers that may list any of the files.
    fn search(&self) -> Result<JournalSearch> {
        // As after `gzip -r`.
        let is_compressed_journal = |file: &&&Path| {
            file.file_stem() == Some(JOURNAL_FILE.as_ref()) && Compression::of_name(file).is_some()
        };
        if let Some(file) = self.files.iter().find(is_compressed_journal) {
            let reason = "this journal of an in-place run has been compressed. That run may have shifted some of the files beside it: decompress them and the journal, and then finish or undo it";
            return Err(Failure::with_path(file, reason));
        }
        let mut search = JournalSearch::default();
        self.files.iter().try_for_each(|file| search.visit_parent(file))?;
        for root in self.roots {
            if root.is_dir() { search.visit(root) } else { search.visit_parent(root) }?;
        }
        // A marker's journal may lie where the run has no file any more.
        let mut journals = Vec::new();
        for record in &search.records {
            if let JournalRole::Marker { journal } = &record.header.role {
                journals.push(Resolver::default().resolve(&record.base().join(journal))?);
            }
        }
        journals.iter().try_for_each(|journal| search.visit(base_of(journal)))?;
        Ok(search)
    }

    /// The first file that `other` lists, by its name or, if it has been moved, by its inode.
    fn first_claimed(
        &self,
        other: &Record,
        sorted: &[&'a Path],
        fingerprints: &[Option<Fingerprint>],
    ) -> Option<&'a Path> {
        let base = other.base();
        let is_listed = |file: &&&Path| other.names.contains_key(&stored_name(base, file));
        if let Some(file) = files_below(sorted, base).iter().find(is_listed) {
            return Some(file);
        }
        let moved = fingerprints.iter().position(|&now| other.identify(now).is_some())?;
        // A live run frees and takes inodes while we look.
        if storage::is_live(&other.path) { None } else { Some(self.files[moved]) }
    }

    /// Whether this command goes the other way than the one in `journal`. `None` if that is another run.
    fn reverses(&self, journal: &Record) -> Option<bool> {
        let JournalRole::Journal { key, command, .. } = &journal.header.role else { return None };
        let transform = &self.request.transform;
        let is_same = *key == self.key(journal.base(), &transform.effect);
        let is_opposite = *key == self.key(journal.base(), &transform.inverse);
        let has_decode = transform.flags.iter().any(|flag| flag == "--decode");
        match (is_same, is_opposite) {
            (true, true) => Some(shell::has_decode(command) != has_decode),
            (false, false) => None,
            _ => Some(is_opposite),
        }
    }

    fn key(&self, base: &Path, effect: &str) -> RunKey {
        let mut roots: Vec<_> = self.roots.iter().map(|root| stored_name(base, root)).collect();
        roots.sort();
        roots.dedup();
        let mut selection = self.request.excludes.globs.clone();
        selection.extend(self.request.shard.map(|shard| format!("shard {shard}")));
        RunKey { action: effect.into(), roots, selection, keep_times: self.request.keep_times }
    }

    /// What a journal in `base` stores of this command.
    pub(super) fn role(&self, base: &Path) -> JournalRole {
        let Request { paths, transform, .. } = self.request;
        let from_base = |path: &Path| Path::new(".").join(relative(base, path)).into_os_string();
        let mut arguments: Vec<_> = transform.flags.iter().map(OsString::from).collect();
        match self.out_dir {
            Some(folder) => arguments.extend(["--out-dir".into(), from_base(folder)]),
            None => arguments.push("--in-place".into()),
        }
        arguments.extend(self.roots.iter().map(|root| from_base(root)));
        let portable = PortableCommand::new(base, arguments);
        // A path that was typed with a symlink or `..` in it may come to lead elsewhere.
        let here = env::current_dir().unwrap_or_default();
        let is_direct = paths.iter().zip(self.roots).all(|(path, root)| here.join(path) == *root);
        let command = if is_direct { shell::typed_line() } else { portable.line(base) };
        let key = self.key(base, &transform.effect);
        JournalRole::Journal { command, portable: Some(Box::new(portable)), key }
    }

    pub fn fingerprints(&self) -> Result<Vec<Option<Fingerprint>>> {
        self.files.iter().map(|file| Fingerprint::read(file)).collect()
    }

    /// How this run goes on from the `earlier` try.
    pub(super) fn recover(&self, earlier: &Record) -> Result<Recovery> {
        let mut files = Vec::new();
        for &path in &self.files {
            let name = stored_name(earlier.base(), path);
            files.push(CurrentFile { path, name, fingerprint: Fingerprint::read(path)? });
        }
        let is_undo = earlier.header.is_undo != (self.reverses(earlier) == Some(true));
        let recovery = recovery::assess(earlier, &files, Fingerprint::read(&earlier.path)?)?;
        Ok(Recovery { is_undo, ..recovery })
    }

    pub fn sorted_files(&self) -> Vec<&'a Path> {
        let mut sorted = self.files.clone();
        sorted.sort();
        sorted
    }
}

pub fn files_below<'a, 'p>(sorted: &'a [&'p Path], base: &Path) -> &'a [&'p Path] {
    let from = &sorted[sorted.partition_point(|&file| file < base)..];
    &from[..from.partition_point(|file| file.starts_with(base))]
}

/// Why `file` is refused. `journal` is a marker if the journal itself has gone.
fn refusal(file: &Path, journal: &Record) -> Failure {
    let path = escape::path(&journal.path);
    let JournalRole::Journal { command, portable, .. } = &journal.header.role else {
        let reason = format!(
            "an in-place run on it was cut short, and its journal has gone or moved. That run may have shifted some of the files here: check which, delete {path}, and name only the others"
        );
        return Failure::with_path(file, reason);
    };
    let base = journal.base();
    // Anyone may have written the journal, so the command is escaped.
    let command = match portable {
        Some(portable) if portable.has_moved(base) => escape::json(&portable.line(base)),
        _ => escape::json(command),
    };
    if storage::is_live(&journal.path) {
        let reason = format!("another in-place run is at work on it: {command}");
        return Failure::with_path(file, reason);
    }
    let (what, reverse) = match journal.header.is_undo {
        false => ("an in-place run on it", "undo it"),
        true => ("the undo of an in-place run on it", "finish the run that it was to undo"),
    };
    let reason = format!(
        "{what} was cut short, and may have done only some of its files. Finish that first, which takes care of this file too:\n  {command}\n\
         or give it up by deleting {path}\n\
         or {reverse}:\n  {}",
        shell::toggle_decode(&command)
    );
    Failure::with_path(file, reason)
}
