//! The outputs that results go to: one for all, or one for each input.

use std::fs;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use vici::{Compression, Output, escape};

use super::inputs::{Entry, regular_file};
use super::stamp::Stamp;
use crate::status::{Failure, Result, say};

/// One output that all the results go to: `-o`, or standard output.
pub struct Sink {
    pub output: Output,
    pub name: String,
    pub is_terminal: bool,
    /// The regular file that it writes straight into, as after `>>`.
    pub written_through: Option<Handle>,
}

impl Sink {
    /// It will replace whichever of `inputs` it names.
    pub fn open(path: Option<&PathBuf>, inputs: &[Entry]) -> Result<Self> {
        let Some(path) = path.filter(|path| !is_stdout(path)) else {
            let name = String::from("standard output");
            let output = Output::stdout().map_err(|error| Failure::of(&name, error))?;
            let written_through = handle(&output);
            return Ok(Self {
                is_terminal: output.file().is_terminal(),
                output,
                name,
                written_through,
            });
        };
        Self::open_file(path, inputs, &mut say)
    }

    fn open_file(path: &Path, inputs: &[Entry], warn: &mut dyn FnMut(String)) -> Result<Self> {
        let (name, old) = (escape::path(path), regular_file(path));
        // One folder can be mounted in two places, so a path alone does not always tell.
        let is_same_file = || matches!((inputs, &old), ([input], Some(old)) if input.is(old));
        let is_input = inputs.iter().any(|input| input.replaced.is_some()) || is_same_file();
        let output = if is_input { Output::replace(path) } else { Output::create(path) };
        let output = output.map_err(|error| Failure::of(&name, error))?;
        // A name such as /dev/fd/3 stands for an open file, and is not replaced.
        let written_through = old.filter(|old| handle(&output).as_ref() == Some(old));
        if let (true, None, Ok(old)) = (is_input, &written_through, fs::metadata(path)) {
            warn_of_hard_links(&name, &old, warn);
        }
        Ok(Self { is_terminal: output.file().is_terminal(), output, name, written_through })
    }

    /// The successor of `entry`, which lies at `place` and was `read` in that state.
    pub fn replace(
        entry: &Entry,
        place: &Path,
        read: Stamp,
        warn: &mut dyn FnMut(String),
    ) -> Result<Self> {
        let output = Output::replace(place).map_err(|error| entry.failed(error))?;
        let now = as_it_was_read(entry, place, read)?;
        let name = entry.name();
        warn_of_hard_links(&name, &now, warn);
        Ok(Self { output, name, is_terminal: false, written_through: None })
    }

    /// The file for `entry` in a mirror of its tree. It is no more readable than `entry`.
    pub fn open_in(folder: &Path, entry: &Entry, warn: &mut dyn FnMut(String)) -> Result<Self> {
        let target = entry.path_in(folder);
        let parent = target.parent().unwrap_or(folder);
        fs::create_dir_all(parent)
            .map_err(|error| Failure::of(&escape::path(parent), vici::Error::Write(error)))?;
        let sink = Self::open_file(&target, std::slice::from_ref(entry), warn)?;
        let limited = fs::metadata(&entry.path)
            .map_or(Ok(()), |source| sink.output.keep_as_private_as(&source));
        limited.map_err(|error| Failure::of(&sink.name, error))?;
        Ok(sink)
    }

    /// Writes this format, whatever the name says.
    pub fn compression(self, format: Option<Compression>) -> Self {
        Self { output: self.output.compression(format), ..self }
    }

    /// Compresses at this level, if one was given.
    pub fn level(self, level: Option<u32>) -> Result<Self> {
        let output = level.into_iter().try_fold(self.output, Output::level);
        let output = output
            .map_err(|error| Failure::new(format_args!("{}: --level: {error}", self.name)))?;
        Ok(Self { output, ..self })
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

/// Fails if the file has changed since it was `read`. An output watches it only once it is open.
pub fn as_it_was_read(entry: &Entry, place: &Path, read: Stamp) -> Result<fs::Metadata> {
    let now = fs::metadata(place).map_err(|error| entry.failed(vici::Error::Read(error)))?;
    if Stamp::of(&now) != read {
        return Err(
            entry.failure("another program changed the file meanwhile, so it was left alone")
        );
    }
    Ok(now)
}

pub fn is_stdout(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1"].iter().any(|name| path == Path::new(name))
}

/// The file that `output` writes to, if it is a regular one.
fn handle(output: &Output) -> Option<Handle> {
    let is_regular = output.file().metadata().is_ok_and(|file| file.is_file());
    is_regular.then(|| output.file().try_clone().and_then(Handle::from_file).ok())?
}

fn warn_of_hard_links(name: &str, old: &fs::Metadata, warn: &mut dyn FnMut(String)) {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::nlink(old) > 1 {
        warn(format!(
            "{name}: warning: this splits a hard link; the file's other names keep the old content"
        ));
    }
    #[cfg(not(unix))]
    let _ = (name, old, warn);
}
