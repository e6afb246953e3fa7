//! What a run will read and write, with the checks that keep an output from harming an input.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use vici::{Output, escape};

use super::destination::is_stdout;
use super::inputs::{Entry, EntryKind, Inputs, is_internal, regular_file};
use super::journal::{self, FileState, Invocation, Journal, Recovery};
use super::request::{Request, Target, Walk};
use super::resolve::Resolver;
use crate::status::{Failure, Result, log};

pub const NOT_A_FILE: &str = "only a regular file can be changed in place";

#[derive(Default)]
pub struct Plan {
    pub request: Request,
    pub entries: Vec<Entry>,
    /// Several paths or a folder were given, however many files that makes.
    pub is_list: bool,
    /// The request's paths and its `--out-dir`, resolved if the run needs a journal.
    roots: Vec<PathBuf>,
    out_dir: Option<PathBuf>,
    temporaries: Vec<PathBuf>,
}

impl Plan {
    /// Checks, before anything is written, that no result would land on another or on an input.
    pub fn new(mut request: Request) -> Result<Self> {
        let Inputs { mut entries, folders, repositories, temporaries } = Inputs::find(&request);
        let is_shared = matches!(request.target, Target::Shared(_));
        // A list from `find` includes the leftovers of the run that it is to finish.
        let is_leftover = |path: &mut PathBuf| !is_shared && is_internal(path) && path.exists();
        for path in request.paths.extract_if(.., is_leftover) {
            log(format_args!("{}: skipped, as it belongs to a run of vici", escape::path(&path)));
            entries.retain(|entry| entry.path != path);
        }
        let is_list = request.paths.len() > 1 || !folders.is_empty();
        let mut plan = Self { request, entries, is_list, temporaries, ..Self::default() };
        let resolver = &mut Resolver::default();
        plan.check_keep_times()?;
        plan.check_shard(&folders, resolver)?;
        match &plan.request.target {
            Target::Shared(None) => {}
            Target::Shared(Some(output)) => mark_replaced(&mut plan.entries, output, resolver)?,
            _ if plan.entries.iter().any(|entry| entry.kind == EntryKind::Stdin) => {
                let message = "--in-place and --out-dir need named files, not standard input";
                return Err(Failure::new(message));
            }
            Target::Folder(folder) => check_mirror(&mut plan.entries, folder, resolver)?,
            Target::InPlace => plan.entries = mark_in_place(plan.entries, resolver)?,
        }
        plan.apply_shard()?;
        if is_shared {
            // One output is replaced in one step, so it needs no journal. It must respect others'.
            journal::preview(&plan.invocation())?;
        } else if plan.needs_journal() {
            for path in &plan.request.paths {
                plan.roots.push(resolver.resolve(path)?);
            }
            if let Target::Folder(folder) = &plan.request.target {
                plan.out_dir = Some(resolver.resolve(folder)?);
            }
        }
        // A level that one file's format lacks must not be found out when the others are done.
        if !is_shared && let Some(level @ (0 | 10..)) = plan.request.level {
            check_level(&plan.entries, level)?;
        }
        for folder in repositories.iter().filter(|_| plan.request.walk == Walk::AllFiles) {
            let name = escape::path(folder.file_name().unwrap_or_default().as_ref());
            log(format_args!(
                "{}: warning: this version-control folder is taken too; --exclude {name} leaves it out",
                escape::path(folder)
            ));
        }
        Ok(plan)
    }

    /// Starts the journal of the files that the run replaces, or resumes that of the same run.
    pub fn begin(&mut self) -> Result<Option<Journal>> {
        if !self.needs_journal() {
            return Ok(None);
        }
        let claim = journal::claim(&self.invocation())?;
        self.resume(claim.recovery);
        for entry in &mut self.entries {
            let folder = entry.replaced.as_deref().and_then(Path::parent);
            if let Some(error) = folder.and_then(|folder| claim.unwritable.get(folder)) {
                entry.refuse(&format!(
                    "cannot write: no journal can be kept in its folder: {error}"
                ));
            }
        }
        self.warn_of_symlinks();
        self.temporaries.iter().for_each(Output::remove_if_abandoned);
        Ok(claim.journal)
    }

    /// Does to the plan what [`begin`](Self::begin) would, and writes nothing.
    pub fn preview(&mut self) -> Result<()> {
        if self.needs_journal() {
            self.resume(journal::preview(&self.invocation())?);
            self.warn_of_symlinks();
        }
        Ok(())
    }

    /// The canonical paths of the inputs that their results replace.
    pub fn replaced(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().filter_map(|entry| entry.replaced.as_deref())
    }

    /// How much of an input of `size` bytes the run takes. Only a lone input is sharded by bytes.
    pub fn shard_len(&self, size: u64) -> u64 {
        let Some(shard) = self.request.shard.filter(|_| !self.is_list) else { return size };
        let range = shard.range(size);
        range.end - range.start
    }

    fn needs_journal(&self) -> bool {
        !matches!(self.request.target, Target::Shared(_)) && self.replaced().next().is_some()
    }

    fn invocation(&self) -> Invocation<'_> {
        Invocation {
            request: &self.request,
            roots: &self.roots,
            out_dir: self.out_dir.as_deref(),
            files: self.replaced().collect(),
        }
    }

    /// Keeps only what is still to do after an earlier try of this run, if there was one.
    fn resume(&mut self, recovery: Option<Recovery>) {
        let Some(Recovery { states, lost, is_undo, .. }) = recovery else { return };
        let is_done = |state: &&_| matches!(state, FileState::Shifted | FileState::ChangedSince);
        let done = states.iter().filter(is_done).count();
        let verb = if is_undo { "undoing" } else { "finishing" };
        let total = states.len();
        log(format_args!("{verb} a run that was cut short: it had done {done} of {total} files"));
        let mut states = states.into_iter();
        self.entries.retain_mut(|entry| match entry.replaced.as_ref().and_then(|_| states.next()) {
            // An output that replaces no input has nothing to undo.
            None => !is_undo || matches!(entry.kind, EntryKind::Unusable(_)),
            Some(FileState::Original) => !is_undo,
            Some(FileState::Shifted) => is_undo,
            Some(FileState::ChangedSince) if is_undo => {
                entry.refuse("it was shifted, and has been written to since, so it was left alone; check which part of it is shifted");
                true
            }
            Some(FileState::ChangedSince) => {
                log(entry.warning("it was shifted, and what was written to it since is not"));
                false
            }
            Some(FileState::Unknown) => {
                entry.refuse("it was replaced after the run began, or is new, and may be shifted already, so it was left alone; check whether its text is shifted");
                true
            }
        });
        for name in lost {
            if is_undo {
                let reason = "it was shifted, and was not found, so it is not restored";
                let failure = Failure::Message(format!("{name}: {reason}"));
                self.entries.push(Entry::unusable(Path::new(""), failure));
            } else {
                log(format_args!("{name}: warning: it was shifted, and was not found"));
            }
        }
    }

    /// Warns of each file that lies outside all the paths that were given.
    fn warn_of_symlinks(&self) {
        let roots: HashSet<_> = self.roots.iter().map(PathBuf::as_path).collect();
        for entry in self.entries.iter().filter(|entry| entry.kind == EntryKind::File) {
            if let Some(real) = &entry.replaced
                && !real.ancestors().any(|above| roots.contains(above))
            {
                let text = "this link leads out of the folder, so the file that is rewritten is";
                log(entry.warning(&format!("{text} {}", escape::path(real))));
            }
        }
    }

    /// A shared output has an input's mtime to keep only if it is a file, made from one file.
    fn check_keep_times(&self) -> Result<()> {
        let Target::Shared(output) = &self.request.target else { return Ok(()) };
        let is_file = output.as_ref().is_some_and(|output| !is_stdout(output));
        let is_named = |entry: &Entry| !matches!(entry.kind, EntryKind::Stdin | EntryKind::Text(_));
        let is_one_to_one = is_file && !self.is_list && self.entries.iter().all(is_named);
        if self.request.keep_times && !is_one_to_one {
            let needs = "--in-place, --out-dir, or -o FILE with one named input";
            return Err(Failure::Message(format!("--keep-times needs {needs}")));
        }
        Ok(())
    }

    /// Shards split a folder by counting its files, so none may change what the others count.
    fn check_shard(&self, folders: &[PathBuf], resolver: &mut Resolver) -> Result<()> {
        for folder in folders.iter().filter(|_| self.request.shard.is_some()) {
            let is_written = match &self.request.target {
                Target::Shared(None) => false,
                Target::Shared(Some(output)) if is_stdout(output) => false,
                Target::Shared(Some(output)) | Target::Folder(output) => {
                    resolver.resolve(output)?.starts_with(resolver.resolve(folder)?)
                }
                Target::InPlace => true,
            };
            if is_written {
                let reason = "a shard cannot write into a folder that shards are reading";
                return Err(Failure::with_path(folder, reason));
            }
        }
        Ok(())
    }

    /// Keeps a shard's files of a list, or has the job take its bytes of a lone input.
    fn apply_shard(&mut self) -> Result<()> {
        let Some(shard) = self.request.shard else { return Ok(()) };
        match &self.request.target {
            Target::Shared(Some(output)) if self.replaced().next().is_some() => {
                return Err(Failure::with_path(output, "a shard cannot replace an input"));
            }
            _ if self.is_list => {
                let range = shard.range(self.entries.len() as u64);
                self.entries.truncate(range.end as usize);
                self.entries.drain(..range.start as usize);
            }
            Target::Shared(_) => self.request.options = self.request.options.clone().shard(shard),
            Target::Folder(_) | Target::InPlace => {
                let message = "a shard of one file needs an output of its own, such as -o PART";
                return Err(Failure::new(message));
            }
        }
        Ok(())
    }
}

fn check_level(entries: &[Entry], level: u32) -> Result<()> {
    for entry in entries.iter().filter(|entry| entry.kind == EntryKind::File) {
        let format = entry.open().ok().and_then(|input| input.compression());
        if let Some(format) = format.filter(|format| !format.levels().contains(&level)) {
            return Err(entry.failure(&format!("--level: {format} has no level {level}")));
        }
    }
    Ok(())
}

/// Marks the input that `-o` names, if there is one.
fn mark_replaced(entries: &mut [Entry], output: &Path, resolver: &mut Resolver) -> Result<()> {
    if is_stdout(output) {
        return Ok(());
    }
    let Some(old) = regular_file(output)? else { return Ok(()) };
    for entry in entries {
        if entry.is_same_file(&old)? {
            entry.replaced = Some(resolver.resolve(output)?);
            break;
        }
    }
    Ok(())
}

/// A file that is named twice, or through a symlink too, is still shifted once.
fn mark_in_place(entries: Vec<Entry>, resolver: &mut Resolver) -> Result<Vec<Entry>> {
    let mut seen = HashSet::new();
    let mut unique = Vec::with_capacity(entries.len());
    for mut entry in entries {
        let real = resolver.resolve(&entry.path)?;
        if entry.kind == EntryKind::File {
            entry.replaced = Some(real.clone());
        } else {
            entry.kind =
                EntryKind::Unusable(entry.check().err().unwrap_or(entry.failure(NOT_A_FILE)));
        }
        if seen.insert(real) {
            unique.push(entry);
        }
    }
    Ok(unique)
}

fn check_mirror(entries: &mut [Entry], folder: &Path, resolver: &mut Resolver) -> Result<()> {
    let usable: Vec<_> =
        entries.iter_mut().filter(|entry| !matches!(entry.kind, EntryKind::Unusable(_))).collect();
    let real_paths = usable.iter().map(|entry| resolver.resolve(&entry.path));
    let real_paths = real_paths.collect::<Result<Vec<_>>>()?;
    let inputs: HashSet<_> = real_paths.iter().collect();
    let mut outputs = HashMap::<_, &Entry>::new();
    for (entry, input) in usable.into_iter().zip(&real_paths) {
        let target = entry.mirror_path(folder);
        let output = resolver.resolve(&target)?;
        let name = || escape::path(&target);
        if output != *input && inputs.contains(&output) {
            let reason = format!("its result would replace another input, {}", name());
            return Err(entry.failure(&reason));
        }
        if output == *input && entry.kind == EntryKind::File {
            entry.replaced = Some(output.clone());
        }
        if let Some(other) = outputs.insert(output, entry) {
            let both = format!("{} and {}", other.name(), entry.name());
            return Err(Failure::Message(format!("{both} would both be written to {}", name())));
        }
    }
    Ok(())
}
