//! Where results go, and the checks that keep an output from harming an input.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Component, Path, PathBuf};

use vici::escape;
use vici::{Output, Shard};

use super::identity::{FileId, hard_links};
use super::inputs::{Entry, Kind};
use crate::status::{Failure, Result, say};

pub enum Destination<'a> {
    One(&'a mut Sink),
    Each(&'a PerFile),
}

impl Destination<'_> {
    /// Writes results that were held back. Only a shared output has any.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        match self {
            Self::One(sink) => sink.write(bytes),
            Self::Each(_) => Ok(()),
        }
    }
}

/// One output that all the results go to: `-o`, or standard output.
pub struct Sink {
    pub output: Output,
    pub name: String,
    pub is_terminal: bool,
    /// It is one of the inputs, and will replace that.
    replaces_input: bool,
    /// The file that standard output is redirected to.
    pub redirected_to: Option<FileId>,
}

impl Sink {
    pub fn open(path: Option<&PathBuf>, inputs: &[Entry]) -> Result<Self> {
        let is_stdout = |path: &Path| {
            ["-", "/dev/stdout", "/dev/fd/1"].iter().any(|name| path == Path::new(name))
        };
        let Some(path) = path.filter(|path| !is_stdout(path)) else {
            let name = String::from("standard output");
            let output = Output::stdout().map_err(|error| Failure::of(&name, error))?;
            let (is_terminal, redirected_to) = (io::stdout().is_terminal(), FileId::of_stdout());
            return Ok(Self { output, name, is_terminal, replaces_input: false, redirected_to });
        };
        let id = FileId::of(path);
        let replaces_input = id.is_some() && inputs.iter().any(|input| input.id() == id);
        let output = open_file(path, replaces_input, &mut |warning| say(warning))?;
        // A device such as /dev/tty may well be the terminal.
        let is_terminal = id.is_none() && path.exists() && path != Path::new("/dev/null");
        Ok(Self {
            output,
            name: escape::path(path),
            is_terminal,
            replaces_input,
            redirected_to: None,
        })
    }

    /// Refuses to replace an input with a share of the results.
    pub fn check_shard(&self, shard: Option<Shard>) -> Result<()> {
        if self.replaces_input && shard.is_some() {
            return Err(Failure::new(format!("{}: a shard cannot replace an input", self.name)));
        }
        Ok(())
    }

    /// Writes all of a short result.
    pub fn print(path: Option<&PathBuf>, bytes: &[u8]) -> Result<()> {
        let mut sink = Self::open(path, &[])?;
        sink.write(bytes)?;
        sink.finish()
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.output
            .write_all(bytes)
            .map_err(|error| Failure::of(&self.name, vici::Error::Write(error)))
    }

    pub fn finish(self) -> Result<()> {
        self.output.finish().map_err(|error| Failure::of(&self.name, error))
    }
}

/// An output of its own for each input.
pub enum PerFile {
    InPlace,
    Folder(PathBuf),
}

impl PerFile {
    /// Sees, before anything is written, that no result would land on another or on an input.
    pub fn plan(&self, entries: &mut Vec<Entry>) -> Result<()> {
        if entries.iter().any(|entry| entry.kind == Kind::Stdin) {
            return Err(Failure::new(
                "--in-place and --out-dir need named files, not standard input",
            ));
        }
        let Self::Folder(folder) = self else {
            // A file that is named twice, or through a link too, is still shifted once.
            let mut seen = HashSet::new();
            entries.retain(|entry| seen.insert(real(&entry.path)));
            return Ok(());
        };
        let usable = || entries.iter().filter(|entry| !matches!(entry.kind, Kind::Unusable(_)));
        let inputs: HashSet<_> = usable().map(|entry| real(&entry.path)).collect();
        let mut taken = HashMap::new();
        for entry in usable() {
            let target = entry.path_in(folder);
            let place = real(&target);
            if inputs.contains(&place) && place != real(&entry.path) {
                return Err(entry.failure(&format!(
                    "its result would replace another input, {}",
                    escape::path(&target)
                )));
            }
            if let Some(other) = taken.insert(place, entry) {
                let (first, second) = (other.name(), entry.name());
                return Err(Failure::new(format!(
                    "{first} and {second} would both be written to {}",
                    escape::path(&target)
                )));
            }
        }
        Ok(())
    }

    /// The output for `entry`, and its name.
    pub fn open(&self, entry: &Entry, warn: &mut dyn FnMut(String)) -> Result<(Output, String)> {
        let Self::Folder(folder) = self else {
            return Ok((open_file(&entry.path, true, warn)?, entry.name()));
        };
        let target = entry.path_in(folder);
        let parent = target.parent().unwrap_or(folder);
        fs::create_dir_all(parent)
            .map_err(|error| Failure::of(&escape::path(parent), vici::Error::Write(error)))?;
        let is_input = FileId::of(&target).is_some_and(|id| entry.id() == Some(id));
        let (output, name) = (open_file(&target, is_input, warn)?, escape::path(&target));
        fs::metadata(&entry.path)
            .map_or(Ok(()), |source| output.keep_as_private_as(&source))
            .map_err(|error| Failure::of(&name, error))?;
        Ok((output, name))
    }
}

fn open_file(path: &Path, is_input: bool, warn: &mut dyn FnMut(String)) -> Result<Output> {
    let output = if is_input { Output::replace(path) } else { Output::create(path) };
    if is_input && output.is_ok() && hard_links(path) > 1 {
        warn(format!(
            "{}: warning: this splits a hard link; the file's other names keep the old content",
            escape::path(path)
        ));
    }
    output.map_err(|error| Failure::of(&escape::path(path), error))
}

/// Refuses a shard that would write into a folder it reads. Shards share out a folder by counting
/// its files, so each would change what the others count.
pub fn check_shard_of_folders(
    paths: &[PathBuf],
    writes_to: Option<&PathBuf>,
    in_place: bool,
) -> Result<()> {
    let is_written = |folder: &Path| {
        in_place || writes_to.is_some_and(|target| real(target).starts_with(real(folder)))
    };
    match paths.iter().find(|path| path.is_dir() && is_written(path)) {
        Some(folder) => Err(Failure::new(format!(
            "{}: a shard cannot write into a folder that shards are reading",
            escape::path(folder)
        ))),
        None => Ok(()),
    }
}

/// The place that `path` leads to, or will once its folders are made.
fn real(path: &Path) -> PathBuf {
    // Few enough that a loop of links, which doubles the work at each step, ends soon.
    const MOST_LINKS: usize = 8;
    fn resolve(path: &Path, links: usize) -> PathBuf {
        if let Ok(real) = path.canonicalize() {
            return real;
        }
        // `.` has nothing above it to try. It gets here if the working folder has been removed.
        let last = path.components().next_back().filter(|&last| last != Component::CurDir);
        let Some((folder, last)) = path.parent().zip(last) else {
            return path.to_owned();
        };
        let mut place =
            resolve(if folder == Path::new("") { Path::new(".") } else { folder }, links);
        if last == Component::ParentDir {
            place.pop();
            return place;
        }
        match fs::read_link(place.join(last)) {
            Ok(link) if links > 0 => resolve(&place.join(link), links - 1),
            _ => place.join(last),
        }
    }
    resolve(path, MOST_LINKS)
}
