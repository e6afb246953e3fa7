//! The outputs that results go to: one for all, or one for each input.

use std::fs::{self, Metadata};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use same_file::Handle;
use vici::{Compression, Error, Output, escape};

use super::inputs::{Entry, regular_file};
use super::stamp::Stamp;
use super::writers;
use crate::status::{Failure, Result, say};

/// Writers are looked for just before the rename. From this size on they are also looked for at the
/// start, which may save the work.
const WORTH_AN_EARLY_CHECK: u64 = 1 << 20;

/// One output that all the results go to: `-o`, or standard output.
pub struct Sink {
    pub output: Output,
    pub name: String,
    /// The regular file that it writes straight into, as after `>>`.
    pub written_through: Option<Handle>,
    /// It is a file of our own making, which takes its name when it is finished.
    is_staged: bool,
    /// The input that it takes the place of.
    replaced: Option<PathBuf>,
    /// The modification time that it is to have.
    modified: Option<SystemTime>,
}

impl Sink {
    /// It will replace whichever of `inputs` it names.
    pub fn open(path: Option<&PathBuf>, inputs: &[Entry]) -> Result<Self> {
        if let Some(path) = path.filter(|path| !is_stdout(path)) {
            return Self::open_file(path, inputs, &mut say);
        }
        let name = "standard output";
        let output = Output::stdout().map_err(|error| Failure::of(name, error))?;
        let written_through = handle(&output).map_err(|error| write_failure(name, error))?;
        Ok(Self { written_through, ..Self::new(output, name.into()) })
    }

    fn new(output: Output, name: String) -> Self {
        Self {
            output,
            name,
            written_through: None,
            is_staged: false,
            replaced: None,
            modified: None,
        }
    }

    fn open_file(path: &Path, inputs: &[Entry], warn: &mut dyn FnMut(String)) -> Result<Self> {
        let name = escape::path(path);
        let old = regular_file(path)?;
        let is_input = match (inputs, &old) {
            _ if inputs.iter().any(|input| input.replaced.is_some()) => true,
            // One folder can be mounted in two places, so a path alone does not always tell.
            ([input], Some(old)) => input.is(old)?,
            _ => false,
        };
        let output = if is_input { Output::replace(path) } else { Output::create(path) };
        let mut sink = Self::new(output.map_err(|error| Failure::of(&name, error))?, name);
        let new = handle(&sink.output).map_err(|error| write_failure(&sink.name, error))?;
        // A name such as /dev/fd/3 stands for an open file, and is not replaced.
        sink.is_staged = new.is_some() && new != old;
        if !sink.is_staged {
            sink.written_through = new;
        } else if is_input {
            check_replaceable(&sink.name, path, warn)?;
            sink.replaced = Some(path.to_owned());
        }
        Ok(sink)
    }

    /// The successor of `entry`, which lies at `place` and was `read` in that state.
    pub fn replace(
        entry: &Entry,
        place: &Path,
        read: &Metadata,
        warn: &mut dyn FnMut(String),
    ) -> Result<Self> {
        let output = Output::replace(place).map_err(|error| entry.failed(error))?;
        let name = entry.name();
        let now = fs::metadata(place).map_err(|error| entry.failed(Error::Read(error)))?;
        // An output watches the old file only once it is open.
        if Stamp::of(&now) != Stamp::of(read) {
            let why = "another program changed the file meanwhile, so it was left alone";
            return Err(entry.failure(why));
        }
        if now.len() >= WORTH_AN_EARLY_CHECK {
            writers::check_none(place).map_err(|error| write_failure(&name, error))?;
        }
        warn_of_hard_links(&name, &now, warn);
        Ok(Self { is_staged: true, replaced: Some(place.to_owned()), ..Self::new(output, name) })
    }

    /// The file for `entry` in a mirror of its tree. A new one is as private as `entry` was `read`.
    pub fn open_in(
        folder: &Path,
        entry: &Entry,
        read: &Metadata,
        warn: &mut dyn FnMut(String),
    ) -> Result<Self> {
        let target = entry.path_in(folder);
        let parent = target.parent().unwrap_or(folder);
        fs::create_dir_all(parent).map_err(|error| write_failure(&escape::path(parent), error))?;
        let sink = Self::open_file(&target, std::slice::from_ref(entry), warn)?;
        sink.output.keep_as_private_as(read).map_err(|error| Failure::of(&sink.name, error))?;
        #[cfg(target_os = "linux")]
        if sink.is_staged {
            let hidden = hide_if_acl(&entry.path, &sink.output);
            hidden.map_err(|error| write_failure(&sink.name, error))?;
        }
        Ok(sink)
    }

    /// Has a file of our own making end with the modification time of its input.
    pub fn keep_time_of(&mut self, input: &Metadata) -> io::Result<()> {
        if self.is_staged {
            self.modified = Some(input.modified()?);
        }
        Ok(())
    }

    pub fn is_terminal(&self) -> bool {
        self.output.file().is_terminal()
    }

    /// Writes this format, whatever the name says.
    pub fn compression(self, format: Option<Compression>) -> Self {
        Self { output: self.output.compression(format), ..self }
    }

    /// Whether gzip is written as BGZF.
    pub fn bgzf(self, is_bgzf: bool) -> Self {
        Self { output: self.output.bgzf(is_bgzf), ..self }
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
        self.output.write_all(bytes).map_err(|error| write_failure(&self.name, error))
    }

    pub fn finish(self) -> Result<()> {
        let name = self.name.clone();
        self.complete().and_then(Self::publish).map_err(|error| Failure::of(&name, error))
    }

    /// The first half of [`finish`](Self::finish): the file is then as it will be named.
    pub fn complete(self) -> vici::Result<Self> {
        let output = self.output.complete()?;
        if let Some(time) = self.modified {
            output.file().set_modified(time).map_err(Error::Write)?;
        }
        Ok(Self { output, ..self })
    }

    /// The second half, which gives the file its name.
    pub fn publish(self) -> vici::Result<()> {
        self.output.finish_if(|| self.replaced.as_deref().map_or(Ok(()), writers::check_none))
    }
}

/// Fails if replacing the input at `path` would lose what a program writes, and warns if it would part
/// the file from its other names.
pub fn check_replaceable(name: &str, path: &Path, warn: &mut dyn FnMut(String)) -> Result<()> {
    writers::check_none(path).map_err(|error| write_failure(name, error))?;
    let old = fs::metadata(path).map_err(|error| Failure::of(name, Error::Read(error)))?;
    warn_of_hard_links(name, &old, warn);
    Ok(())
}

fn warn_of_hard_links(name: &str, old: &Metadata, warn: &mut dyn FnMut(String)) {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::nlink(old) > 1 {
        warn(format!(
            "{name}: warning: this splits a hard link; the file's other names keep the old content"
        ));
    }
    #[cfg(not(unix))]
    let _ = (name, old, warn);
}

pub fn is_stdout(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1"].iter().any(|name| path == Path::new(name))
}

/// The file that `output` writes to, if it is a regular one.
fn handle(output: &Output) -> io::Result<Option<Handle>> {
    match output.file().metadata() {
        Ok(found) if found.is_file() => Handle::from_file(output.file().try_clone()?).map(Some),
        // Windows has no metadata for a console or the null device.
        Err(error) if cfg!(unix) => Err(error),
        _ => Ok(None),
    }
}

/// The mode of an input that has an ACL does not tell who may read it, so only its owner may read
/// `output`. One that replaces an old file gets that file's rights later.
#[cfg(target_os = "linux")]
fn hide_if_acl(input: &Path, output: &Output) -> io::Result<()> {
    use rustix::fs::{Mode, fchmod, getxattr};
    use rustix::io::Errno;

    // An ACL that is too long for the buffer is one too.
    match getxattr(input, "system.posix_acl_access", &mut [0_u8; 1]) {
        Err(Errno::NODATA | Errno::NOTSUP) => Ok(()),
        _ => Ok(fchmod(output.file(), Mode::RUSR | Mode::WUSR)?),
    }
}

fn write_failure(name: &str, error: io::Error) -> Failure {
    Failure::of(name, Error::Write(error))
}
