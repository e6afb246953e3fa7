//! The outputs that results go to: one for all, or one for each input.

use std::fs::Metadata;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use same_file::Handle;
use vici::{Error, Input, Output, escape};

use super::fingerprint::Fingerprint;
use super::inputs::{Entry, regular_file};
use super::processor::Logger;
use super::writers;
use crate::signals;
use crate::status::{Failure, Result, log};

/// Writers are looked for just before the rename. From this size on they are also looked for at the
/// start, which may save the work.
const WORTH_AN_EARLY_CHECK: u64 = 1 << 20;

/// The extensions of the archives and compressed formats that vici does not write.
const UNWRITTEN_FORMATS: [&str; 16] = [
    "7z", "br", "lz", "lz4", "lzma", "lzo", "rar", "snappy", "sz", "tbz", "tbz2", "tgz", "txz",
    "tzst", "z", "zip",
];

/// An output with its name for messages.
pub struct Sink {
    pub output: Output,
    pub name: String,
    mode: SinkMode,
    /// The mtime that a staged file is to have.
    mtime: Option<SystemTime>,
}

enum SinkMode {
    /// It writes straight into a device, a pipe or, as after `>>`, this regular file.
    Direct(Option<Handle>),
    /// It is a new file, which takes its name when it is finished.
    Staged,
    /// It is staged, and replaces the input at this path.
    Replacing(PathBuf),
}

impl Sink {
    /// `-o`, or stdout, in the format that its name promises.
    pub fn open(path: Option<&PathBuf>) -> Result<Self> {
        let extension = path.and_then(|path| path.extension()).unwrap_or_default();
        if let Some(path) = path
            && let Some(format) =
                UNWRITTEN_FORMATS.iter().find(|it| extension.eq_ignore_ascii_case(it))
        {
            let reason = format!("vici writes no .{format} files; name it .gz, .zst, .xz or .bz2");
            return Err(Failure::with_path(path, reason));
        }
        Self::open_as(path, &[])
    }

    /// The same, for a caller that sets the format. It will replace whichever of `inputs` it names.
    pub fn open_as(path: Option<&PathBuf>, inputs: &[Entry]) -> Result<Self> {
        if let Some(path) = path.filter(|path| !is_stdout(path)) {
            signals::watch();
            return Self::open_file(path, inputs, &mut log);
        }
        let name = "standard output";
        let output = Output::stdout().map_err(|error| Failure::named(name, error))?;
        let file = handle(&output).map_err(|error| write_failure(name, error))?;
        Ok(Self { output, name: name.into(), mode: SinkMode::Direct(file), mtime: None })
    }

    fn open_file(path: &Path, inputs: &[Entry], log: Logger<'_>) -> Result<Self> {
        let name = escape::path(path);
        let old = regular_file(path)?;
        let is_input = match (inputs, &old) {
            _ if inputs.iter().any(|input| input.replaced.is_some()) => true,
            // One folder can be mounted in two places, so comparing paths is not enough.
            ([input], Some(old)) => input.is_same_file(old)?,
            _ => false,
        };
        let output = if is_input { Output::replace(path) } else { Output::create(path) };
        let output = output.map_err(|error| Failure::named(&name, error))?;
        let new = handle(&output).map_err(|error| write_failure(&name, error))?;
        // A name such as /dev/fd/3 stands for an open file, and is not replaced.
        let mode = if new.is_none() || new == old {
            SinkMode::Direct(new)
        } else if is_input {
            check_replaceable(&name, path, None, log)?;
            SinkMode::Replacing(path.to_owned())
        } else {
            SinkMode::Staged
        };
        Ok(Self { output, name, mode, mtime: None })
    }

    /// The file that replaces `entry` at `path`. The entry had the metadata `read` when it was opened.
    pub fn replace(entry: &Entry, path: &Path, read: &Metadata, log: Logger<'_>) -> Result<Self> {
        let output = Output::replace(path).map_err(|error| entry.failed(error))?;
        let name = entry.name();
        check_replaceable(&name, path, Some(read), log)?;
        Ok(Self { output, name, mode: SinkMode::Replacing(path.to_owned()), mtime: None })
    }

    /// The file at `target` for `entry`. A new one is as private as `entry` was `read`.
    pub fn mirror(entry: &Entry, target: &Path, read: &Metadata, log: Logger<'_>) -> Result<Self> {
        let sink = Self::open_file(target, std::slice::from_ref(entry), log)?;
        sink.output.keep_as_private_as(read).map_err(|error| Failure::named(&sink.name, error))?;
        // One that replaces an old file gets that file's rights later.
        #[cfg(unix)]
        if sink.is_staged() && super::mirror::has_acl(&entry.path) {
            let owner_only = std::os::unix::fs::PermissionsExt::from_mode(0o600);
            let hidden = sink.output.file().set_permissions(owner_only);
            hidden.map_err(|error| Failure::writing(target, error))?;
        }
        Ok(sink)
    }

    /// Writes the format that `input` has.
    pub fn format_of(self, input: &Input<'_>) -> Result<Self> {
        let output =
            self.output.format_of(input).map_err(|error| Failure::named(&self.name, error))?;
        Ok(Self { output, ..self })
    }

    /// Whether nothing appears until it is finished.
    pub fn is_staged(&self) -> bool {
        !matches!(self.mode, SinkMode::Direct(_))
    }

    /// The regular file that it writes straight into. Only the first call gets it.
    pub fn take_direct_file(&mut self) -> Option<Handle> {
        if let SinkMode::Direct(file) = &mut self.mode { file.take() } else { None }
    }

    /// Has a staged file end with the mtime of its input.
    pub fn keep_mtime(&mut self, input: &Metadata) -> io::Result<()> {
        if self.is_staged() {
            self.mtime = Some(input.modified()?);
        }
        Ok(())
    }

    pub fn is_terminal(&self) -> bool {
        self.output.file().is_terminal()
    }

    /// Compresses at this level, if one was given.
    pub fn level(self, level: Option<u32>) -> Result<Self> {
        let Some(level) = level else { return Ok(self) };
        let failed = |error| Failure::Message(format!("{}: --level: {error}", self.name));
        Ok(Self { output: self.output.level(level).map_err(failed)?, ..self })
    }

    /// Writes all of a short result.
    pub fn print(path: Option<&PathBuf>, bytes: &[u8]) -> Result<()> {
        let mut sink = Self::open(path)?;
        sink.write(bytes)?;
        sink.finish()
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.output.write_all(bytes).map_err(|error| write_failure(&self.name, error))
    }

    pub fn finish(self) -> Result<()> {
        let name = self.name.clone();
        self.complete().and_then(Self::publish).map_err(|error| Failure::named(&name, error))
    }

    /// The first half of [`finish`](Self::finish): the file is then as it will be named.
    pub fn complete(self) -> vici::Result<Self> {
        let output = self.output.complete()?;
        if let Some(time) = self.mtime {
            output.file().set_modified(time).map_err(Error::Write)?;
        }
        Ok(Self { output, ..self })
    }

    /// The second half, which gives the file its name.
    pub fn publish(self) -> vici::Result<()> {
        // The clean-up after a signal may itself write to stdout.
        if self.is_staged() {
            signals::end_if_received();
        }
        self.output.finish_if(|| match &self.mode {
            SinkMode::Replacing(path) => writers::refuse_if_open(path),
            _ => Ok(()),
        })
    }
}

/// Fails if replacing the input at `path` would lose what a program writes, and warns if it would split
/// a hard link. If the input is open already, `read` is its metadata from then: an [`Output`] notices
/// only the changes after it was itself opened.
pub fn check_replaceable(
    name: &str,
    path: &Path,
    read: Option<&Metadata>,
    log: Logger<'_>,
) -> Result<()> {
    let now = path.metadata().map_err(|error| Failure::named(name, Error::Read(error)))?;
    if read.is_some_and(|read| Fingerprint::new(read) != Fingerprint::new(&now)) {
        let reason = "another program changed the file meanwhile, so it was left alone";
        return Err(Failure::Message(format!("{name}: {reason}")));
    }
    if read.is_none() || now.len() >= WORTH_AN_EARLY_CHECK {
        writers::refuse_if_open(path).map_err(|error| write_failure(name, error))?;
    }
    #[cfg(unix)]
    let has_other_names = std::os::unix::fs::MetadataExt::nlink(&now) > 1;
    #[cfg(not(unix))]
    let has_other_names = false;
    if has_other_names {
        let warning = "this splits a hard link; the file's other names keep the old content";
        log(format!("{name}: warning: {warning}"));
    }
    Ok(())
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

fn write_failure(name: &str, error: io::Error) -> Failure {
    Failure::named(name, Error::Write(error))
}
