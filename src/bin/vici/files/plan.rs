//! What a run will read and write, with the checks that keep an output from harming an input.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use vici::{Output, Shard, escape};

use super::destination::is_stdout;
use super::inputs::{Entry, Inputs, Kind, Wanted, is_vicis_own, regular_file};
use super::journal::{self, Action, Assignment, Begun, Journal, Resumed, Standing};
use super::places::Places;
use super::request::{How, Request, Target};
use crate::status::{Failure, Result, say};

pub struct Plan {
    pub entries: Vec<Entry>,
    /// Several paths or a folder were given, however many files that makes.
    pub is_list: bool,
    /// The share of a lone input, which goes by bytes. A list's share has been taken already.
    pub shard: Option<Shard>,
    pub how: How,
    /// The real places of the paths that were given.
    roots: Vec<PathBuf>,
    /// One of those paths has a link or `..` in it.
    has_indirect_path: bool,
    out_dir: Option<PathBuf>,
    /// What else picks the files.
    selection: Vec<String>,
    temporaries: Vec<PathBuf>,
}

impl Plan {
    /// Sees, before anything is written, that no result would land on another or on an input.
    pub fn new(request: Request) -> Result<Self> {
        let Request { mut paths, text, wanted, excludes, shard, how } = request;
        let Inputs { mut entries, folders, repositories, temporaries } = match text {
            Some(text) => Inputs::of_text(text),
            None => Inputs::find(&paths, wanted, &excludes),
        };
        if !matches!(how.target, Target::Shared(_)) {
            // A list from `find` takes in what the run that it is to finish has left.
            for own in paths.extract_if(.., |path| is_vicis_own(path) && path.exists()) {
                say(format_args!(
                    "{}: skipped, as it belongs to a run of vici",
                    escape::path(&own)
                ));
                entries.retain(|entry| entry.path != own);
            }
        }
        let is_list = paths.len() > 1 || !folders.is_empty();
        let selection =
            excludes.globs.iter().cloned().chain(shard.map(|it| format!("shard {it}"))).collect();
        let mut plan = Self {
            entries,
            is_list,
            shard,
            how,
            roots: Vec::new(),
            has_indirect_path: false,
            out_dir: None,
            selection,
            temporaries,
        };
        let places = &mut Places::default();
        plan.check_keep_times()?;
        plan.check_shard(&folders, places)?;
        match &plan.how.target {
            Target::Shared(None) => {}
            Target::Shared(Some(output)) => mark_replaced(&mut plan.entries, output, places)?,
            _ if plan.entries.iter().any(|entry| entry.kind == Kind::Stdin) => {
                return Err(Failure::new(
                    "--in-place and --out-dir need named files, not standard input",
                ));
            }
            Target::Folder(folder) => check_mirror(&mut plan.entries, folder, places)?,
            Target::InPlace => keep_each_once(&mut plan.entries, places),
        }
        plan.take_share()?;
        if let Target::Shared(_) = plan.how.target {
            // One output is replaced in one step, so it needs no journal. It must respect others'.
            journal::refuse_claimed(plan.replaced())?;
        }
        if plan.needs_journal() {
            plan.roots = paths.iter().map(|path| places.of(path)).collect();
            let here = std::env::current_dir().unwrap_or_default();
            plan.has_indirect_path =
                paths.iter().zip(&plan.roots).any(|(path, root)| here.join(path) != *root);
            if let Target::Folder(folder) = &plan.how.target {
                plan.out_dir = Some(places.of(folder));
            }
        }
        places.failure.take().map_or(Ok(()), Err)?;
        plan.check_level()?;
        for folder in repositories.iter().filter(|_| wanted == Wanted::All) {
            let name = escape::path(folder.file_name().unwrap_or_default().as_ref());
            say(format_args!(
                "{}: warning: this version-control folder is taken too; --exclude {name} leaves it out",
                escape::path(folder)
            ));
        }
        Ok(plan)
    }

    /// Starts the journal of the files that the run replaces, or takes up that of the same run.
    pub fn begin(&mut self, action: &Action) -> Result<Option<Journal>> {
        if !self.needs_journal() {
            return Ok(None);
        }
        let Begun { journal, resumed, uncovered } = Journal::begin(&self.assignment(action))?;
        self.leave_out(resumed);
        for entry in &mut self.entries {
            if let Some(why) =
                entry.replaced.as_ref().and_then(|place| uncovered.get(place.parent()?))
            {
                entry.refuse(&format!("cannot write: no journal can be kept in its folder: {why}"));
            }
        }
        self.warn_of_links();
        self.temporaries.iter().for_each(Output::remove_if_abandoned);
        Ok(journal)
    }

    /// Does to the plan what [`begin`](Self::begin) would, and writes nothing.
    pub fn rehearse(&mut self, action: &Action) -> Result<()> {
        if self.needs_journal() {
            let resumed = journal::consult(&self.assignment(action))?;
            self.leave_out(resumed);
            self.warn_of_links();
        }
        Ok(())
    }

    fn needs_journal(&self) -> bool {
        !matches!(self.how.target, Target::Shared(_))
            && self.entries.iter().any(|entry| entry.replaced.is_some())
    }

    fn replaced(&self) -> Vec<&Path> {
        self.entries.iter().filter_map(|entry| entry.replaced.as_deref()).collect()
    }

    fn assignment<'a>(&'a self, action: &'a Action) -> Assignment<'a> {
        Assignment {
            action,
            selection: &self.selection,
            roots: &self.roots,
            has_indirect_path: self.has_indirect_path,
            out_dir: self.out_dir.as_deref(),
            keep_times: self.how.keep_times,
            files: self.replaced(),
        }
    }

    /// Leaves in the plan only what is still to do after an earlier try of this run.
    fn leave_out(&mut self, resumed: Option<Resumed>) {
        let Some(Resumed { standings, lost, is_undo }) = resumed else { return };
        let is_done =
            |standing: &&Standing| matches!(standing, Standing::Shifted | Standing::ChangedSince);
        say(format_args!(
            "{} a run that was cut short: it had done {} of {} files",
            if is_undo { "undoing" } else { "finishing" },
            standings.iter().filter(is_done).count(),
            standings.len()
        ));
        let mut standings = standings.into_iter();
        self.entries.retain_mut(|entry| {
            match entry.replaced.as_ref().and_then(|_| standings.next()) {
                // An output that replaces no input has nothing to undo.
                None => !is_undo || matches!(entry.kind, Kind::Unusable(_)),
                Some(Standing::Original) => !is_undo,
                Some(Standing::Shifted) => is_undo,
                Some(Standing::ChangedSince) if is_undo => {
                    entry.refuse("it was shifted, and has been written to since, so it was left alone; check which part of it is shifted");
                    true
                }
                Some(Standing::ChangedSince) => {
                    say(format_args!("{}: warning: it was shifted, and what was written to it since is not", entry.name()));
                    false
                }
                Some(Standing::Unknown) => {
                    entry.refuse("it was replaced after the run began, or is new, and may be shifted already, so it was left alone; check whether its text is shifted");
                    true
                }
            }
        });
        for name in lost {
            if is_undo {
                let why =
                    format!("{name}: it was shifted, and was not found, so it is not restored");
                self.entries.push(Entry::of_failure(Failure::new(why)));
            } else {
                say(format_args!("{name}: warning: it was shifted, and was not found"));
            }
        }
    }

    /// Warns of each file that lies outside all the paths that were given.
    fn warn_of_links(&self) {
        let roots: HashSet<_> = self.roots.iter().map(PathBuf::as_path).collect();
        for entry in self.entries.iter().filter(|entry| entry.kind == Kind::File) {
            if let Some(place) = &entry.replaced
                && !place.ancestors().any(|above| roots.contains(above))
            {
                say(format_args!(
                    "{}: warning: this link leads out of the folder, so the file that is rewritten is {}",
                    entry.name(),
                    escape::path(place)
                ));
            }
        }
    }

    /// A shared output has an input's time to keep only if it is a file, made from one file.
    fn check_keep_times(&self) -> Result<()> {
        let Target::Shared(output) = &self.how.target else { return Ok(()) };
        let is_file = output.as_ref().is_some_and(|output| !is_stdout(output));
        let is_named = |entry: &Entry| !matches!(entry.kind, Kind::Stdin | Kind::Text(_));
        if !self.how.keep_times || (is_file && !self.is_list && self.entries.iter().all(is_named)) {
            return Ok(());
        }
        Err(Failure::new(
            "--keep-times needs --in-place, --out-dir, or -o FILE with one named input",
        ))
    }

    /// Shards share out a folder by counting its files, so none may change what the others count.
    fn check_shard(&self, folders: &[PathBuf], places: &mut Places) -> Result<()> {
        let is_written = |folder: &&PathBuf| match &self.how.target {
            Target::Shared(None) => false,
            Target::Shared(Some(output)) | Target::Folder(output) => {
                places.of(output).starts_with(places.of(folder))
            }
            Target::InPlace => true,
        };
        match self.shard.and_then(|_| folders.iter().find(is_written)) {
            Some(folder) => Err(Failure::new(format_args!(
                "{}: a shard cannot write into a folder that shards are reading",
                escape::path(folder)
            ))),
            None => Ok(()),
        }
    }

    /// A level that one file's format lacks must not be found out when the others are done.
    fn check_level(&self) -> Result<()> {
        let is_shared = matches!(self.how.target, Target::Shared(_));
        let Some(level) = self.how.level.filter(|level| !is_shared && !(1..=9).contains(level))
        else {
            return Ok(());
        };
        self.entries.iter().filter(|entry| entry.kind == Kind::File).try_for_each(|entry| {
            match entry.open().ok().and_then(|input| input.compression()) {
                Some(format) if !format.levels().contains(&level) => {
                    Err(entry.failure(&format!("--level: {format} has no level {level}")))
                }
                _ => Ok(()),
            }
        })
    }

    fn take_share(&mut self) -> Result<()> {
        let Some(shard) = self.shard else { return Ok(()) };
        match &self.how.target {
            Target::Shared(Some(output)) if !self.replaced().is_empty() => Err(Failure::new(
                format_args!("{}: a shard cannot replace an input", escape::path(output)),
            )),
            _ if self.is_list => {
                let share = shard.range(self.entries.len() as u64);
                self.entries.truncate(share.end as usize);
                self.entries.drain(..share.start as usize);
                self.shard = None;
                Ok(())
            }
            Target::Shared(_) => Ok(()),
            Target::Folder(_) | Target::InPlace => {
                Err(Failure::new("a shard of one file needs an output of its own, such as -o PART"))
            }
        }
    }
}

fn mark_replaced(entries: &mut [Entry], output: &Path, places: &mut Places) -> Result<()> {
    if is_stdout(output) {
        return Ok(());
    }
    let Some(old) = regular_file(output)? else { return Ok(()) };
    for entry in entries {
        if entry.is(&old)? {
            entry.replaced = Some(places.of(output));
            break;
        }
    }
    Ok(())
}

/// A file that is named twice, or through a link too, is still shifted once.
fn keep_each_once(entries: &mut Vec<Entry>, places: &mut Places) {
    let mut seen = HashSet::new();
    entries.retain_mut(|entry| {
        let place = places.of(&entry.path);
        match entry.kind {
            Kind::File => entry.replaced = Some(place.clone()),
            _ => match entry.check() {
                Ok(()) => entry.refuse("only a regular file can be changed in place"),
                Err(failure) => entry.kind = Kind::Unusable(failure),
            },
        }
        seen.insert(place)
    });
}

fn check_mirror(entries: &mut [Entry], folder: &Path, places: &mut Places) -> Result<()> {
    let usable = entries.iter_mut().filter(|entry| !matches!(entry.kind, Kind::Unusable(_)));
    let (sources, usable): (Vec<_>, Vec<_>) =
        usable.map(|entry| (places.of(&entry.path), entry)).unzip();
    let (inputs, mut taken) = (sources.iter().collect::<HashSet<_>>(), HashMap::<_, &Entry>::new());
    for (source, entry) in sources.iter().zip(usable) {
        let target = entry.path_in(folder);
        let (place, name) = (places.of(&target), || escape::path(&target));
        if place == *source {
            entry.replaced = (entry.kind == Kind::File).then(|| place.clone());
        } else if inputs.contains(&place) {
            return Err(
                entry.failure(&format!("its result would replace another input, {}", name()))
            );
        }
        if let Some(other) = taken.insert(place, entry) {
            let (first, second) = (other.name(), entry.name());
            return Err(Failure::new(format!(
                "{first} and {second} would both be written to {}",
                name()
            )));
        }
    }
    Ok(())
}
