//! What a run will read and write, with the checks that keep an output from harming an input.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use vici::escape;

use super::destination::is_stdout;
use super::inputs::{Entry, EntryKind, Inputs, is_internal, regular_file, some_names};
use super::request::{OutputSize, Request, Target};
use super::resolve::Resolver;
use crate::status::{Failure, Result, log};

pub const NOT_A_FILE: &str = "only a regular file can be changed in place";

const AMONG_THE_INPUTS: &str =
    "the output is among the inputs; leave it out with --exclude, or write elsewhere";

#[derive(Default)]
pub struct Plan {
    pub request: Request,
    pub entries: Vec<Entry>,
    /// Several paths or a folder were given, however many files that makes.
    pub is_list: bool,
    /// The run shifts back what an earlier one has done.
    pub is_undo: bool,
    /// The request's paths, resolved if each input gets an output of its own.
    pub(super) roots: Vec<PathBuf>,
    pub(super) temporaries: Vec<PathBuf>,
}

impl Plan {
    /// Checks, before anything is written, that no result would land on another or on an input.
    pub fn new(mut request: Request) -> Result<Self> {
        if !matches!(request.target, Target::Shared(None)) {
            crate::signals::watch();
        }
        let Inputs { mut entries, folders, mut links, excluded, temporaries } =
            Inputs::find(&request);
        let is_shared = matches!(request.target, Target::Shared(_));
        // A list from `find` includes the leftovers of the run that it is to finish.
        let is_leftover = |path: &mut PathBuf| !is_shared && is_internal(path) && path.exists();
        for path in request.paths.extract_if(.., is_leftover) {
            log(format_args!("{}: skipped, as it belongs to a run of vici", escape::path(&path)));
            entries.retain(|entry| entry.path != path);
        }
        if entries.is_empty() && folders.is_empty() && !excluded.is_empty() {
            let names = some_names(excluded.iter().map(PathBuf::as_path));
            log(format_args!("--exclude leaves out every path: {names}"));
        }
        let is_list = request.paths.len() > 1 || !folders.is_empty() || !excluded.is_empty();
        let mut plan = Self { request, entries, is_list, temporaries, ..Self::default() };
        let resolver = &mut Resolver::default();
        plan.check_keep_times()?;
        plan.check_shard(&folders, resolver)?;
        match &plan.request.target {
            Target::Shared(None) => {}
            Target::Shared(Some(output)) => {
                mark_replaced(&mut plan.entries, output, plan.request.output_size, resolver)?;
            }
            _ if plan.entries.iter().any(|entry| entry.kind == EntryKind::Stdin) => {
                let message = "--in-place and --out-dir need named files, not standard input";
                return Err(Failure::new(message));
            }
            Target::Folder(folder) => {
                links = check_mirror(&mut plan.entries, folder, resolver)?;
                if plan.replaced().next().is_some() {
                    return Self::new(Request { target: Target::InPlace, ..plan.request });
                }
            }
            Target::InPlace => plan.entries = mark_in_place(plan.entries, resolver)?,
        }
        plan.apply_shard()?;
        if !is_shared {
            let roots = plan.request.paths.iter().map(|path| resolver.resolve(path));
            plan.roots = roots.collect::<Result<_>>()?;
            plan.check_levels()?;
            plan.name_links(links, resolver)?;
        }
        Ok(plan)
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

    /// Names each of the `links` that leads outside all the paths that were given.
    fn name_links(&self, mut links: Vec<PathBuf>, resolver: &mut Resolver) -> Result<()> {
        let roots: HashSet<_> = self.roots.iter().map(PathBuf::as_path).collect();
        links.sort();
        for link in links {
            let real = resolver.resolve(&link)?;
            if !real.ancestors().any(|above| roots.contains(above)) {
                let [link, real] = [link, real].map(|path| escape::path(&path));
                log(format_args!(
                    "{link}: left out, as this link leads out of the folder, to {real}"
                ));
            }
        }
        Ok(())
    }

    /// A level that one file's format lacks must not be found out when the others are done.
    fn check_levels(&self) -> Result<()> {
        let Some(level @ (0 | 10..)) = self.request.level else { return Ok(()) };
        for entry in self.entries.iter().filter(|entry| entry.kind == EntryKind::File) {
            let Ok(mut input) = entry.open_for(&self.request) else { continue };
            if let Some(format) = input.compression()
                && !format.levels().contains(&level)
                && !entry.leave_out(&self.request, &mut input)?
            {
                return Err(entry.failure(&format!("--level: {format} has no level {level}")));
            }
        }
        Ok(())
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

/// Marks the input that `-o` names. Only a lone file's whole text may replace it.
fn mark_replaced(
    entries: &mut [Entry],
    output: &Path,
    size: OutputSize,
    resolver: &mut Resolver,
) -> Result<()> {
    if is_stdout(output) {
        return Ok(());
    }
    let Some(old) = regular_file(output)? else { return Ok(()) };
    let files = entries.iter().filter(|entry| entry.kind == EntryKind::File).count();
    for entry in entries {
        if !entry.is_same_file(&old)? {
            continue;
        }
        if entry.is_found || files > usize::from(entry.kind == EntryKind::File) {
            return Err(Failure::with_path(output, AMONG_THE_INPUTS));
        }
        if size != OutputSize::SameAsInput {
            let reason = "this is the input, whose text would be lost; give -o another file";
            return Err(Failure::with_path(output, reason));
        }
        entry.replaced = Some(resolver.resolve(output)?);
        break;
    }
    Ok(())
}

/// A file that is named twice, or through a symlink too, is still shifted once.
pub(super) fn mark_in_place(entries: Vec<Entry>, resolver: &mut Resolver) -> Result<Vec<Entry>> {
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

/// Marks the inputs if they are their own outputs, which all or none must be. A folder's link that is
/// its own output is taken out, and returned.
fn check_mirror(
    entries: &mut Vec<Entry>,
    folder: &Path,
    resolver: &mut Resolver,
) -> Result<Vec<PathBuf>> {
    let usable: Vec<_> =
        entries.iter_mut().filter(|entry| !matches!(entry.kind, EntryKind::Unusable(_))).collect();
    let real_paths = usable.iter().map(|entry| resolver.resolve(&entry.path));
    let real_paths = real_paths.collect::<Result<Vec<_>>>()?;
    let inputs: HashSet<_> = real_paths.iter().collect();
    let real_folder = resolver.resolve(folder)?;
    let mut outputs = HashMap::<_, &Entry>::new();
    let mut links = HashSet::new();
    let mut is_in_place = None;
    for (entry, input) in usable.into_iter().zip(&real_paths) {
        let target = entry.mirror_path(folder);
        let output = resolver.resolve(&target)?;
        let name = || escape::path(&target);
        if let Some(walked) = entry.walked_folders().last()
            && output != *input
            && input.starts_with(&real_folder)
            && !resolver.resolve(walked)?.starts_with(&real_folder)
        {
            return Err(Failure::with_path(folder, AMONG_THE_INPUTS));
        }
        if output == *input && entry.is_found && is_link(&entry.path)? {
            links.insert(entry.path.clone());
            continue;
        }
        if *is_in_place.get_or_insert(output == *input) != (output == *input) {
            let reason = "this would replace some inputs and copy others; give --in-place to those, in a run of their own";
            return Err(Failure::with_path(folder, reason));
        }
        if output == *input && entry.kind == EntryKind::File {
            entry.replaced = Some(output.clone());
        } else if output != *input && inputs.contains(&output) {
            let reason = format!("its result would replace another input, {}", name());
            return Err(entry.failure(&reason));
        }
        if let Some(other) = outputs.insert(output, entry) {
            let both = format!("{} and {}", other.name(), entry.name());
            return Err(Failure::Message(format!("{both} would both be written to {}", name())));
        }
    }
    entries.retain(|entry| !links.contains(&entry.path));
    Ok(Vec::from_iter(links))
}

fn is_link(path: &Path) -> Result<bool> {
    let found = path.symlink_metadata().map_err(|error| Failure::reading(path, error))?;
    Ok(found.is_symlink())
}
