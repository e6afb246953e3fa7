//! Where a job's bytes go.

mod bgzf;
mod blocks;
mod bzip2;
mod encode;
mod gzip;
mod region;
mod staged;
mod temporary;
mod writer;
#[cfg(feature = "zstd")]
mod zstd;

use std::fmt;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};

use encode::Compressor;
pub(crate) use region::{Fill, Region};
use staged::{CreateMode, StagedFile};
pub use temporary::abandon_outputs;
use writer::FileWriter;

use super::{Compression, Input, Options, os};
use crate::{Error, Result};

/// A file that appears whole or not at all, or standard output.
///
/// Nothing reaches a file's name before [`finish`](Self::finish). If the output is dropped or the
/// process is killed, the old file stays. It is compressed if its [name](Compression::of_name) says so,
/// on the threads of the job that writes it. Symbolic links are followed. A device or FIFO is written
/// through, and never replaced.
///
/// ```
/// use vici::{Input, Options, Output, caesar::{Shift, Text}};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("notes.txt");
/// std::fs::write(&path, "a B z")?;
/// let mut output = Output::replace(&path)?;
/// Text::new(Shift::new(4)).run(Input::open(&path)?, &mut output, &Options::new())?;
/// output.finish()?;
/// assert_eq!(std::fs::read(&path)?, b"e F d");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "a file appears only when its output is finished"]
pub struct Output {
    writer: FileWriter,
    compressor: Option<Compressor>,
    staged: Option<StagedFile>,
}

impl Output {
    /// Standard output, from its current offset, with no buffer. It may be non-blocking.
    ///
    /// # Errors
    ///
    /// [`Error::Write`].
    pub fn stdout() -> Result<Self> {
        // It is written in order even if it is a file: that has its name already, so a failure would
        // leave holes in it. Nor is its space reserved, though that would save a quarter of the time.
        // Only truncating gives the space back, which loses what another program is writing there.
        // A pipe is not fed with `vmsplice`: a reader that splices the pages on would see them reused.
        let file = os::duplicate(&io::stdout()).map_err(Error::Write)?;
        os::enlarge_pipe(&file);
        Ok(Self::new(file, None))
    }

    /// A new file, or the successor of an old one. That keeps the old one's mode and, on Linux, its
    /// ACL. It also keeps its owner and its other extended attributes, where the system allows that.
    ///
    /// # Errors
    ///
    /// [`Error::Write`], also if the old file is read-only.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::open(path.as_ref(), CreateMode::Create).map_err(Error::Write)
    }

    /// A new file that never replaces another, even one that appears meanwhile.
    ///
    /// # Errors
    ///
    /// [`Error::Write`], here or from `finish`, if the name is taken.
    pub fn create_new(path: impl AsRef<Path>) -> Result<Self> {
        if path.as_ref().symlink_metadata().is_ok() {
            return Err(Error::Write(ErrorKind::AlreadyExists.into()));
        }
        Self::open(path.as_ref(), CreateMode::CreateNew).map_err(Error::Write)
    }

    /// The successor of a file that may be the only copy.
    ///
    /// Beyond [`create`](Self::create), `finish` syncs the new file before it replaces the old, and
    /// fails if the owner or an extended attribute cannot be kept, or the old file has been modified or
    /// replaced meanwhile. So call this before reading the old file.
    ///
    /// # Errors
    ///
    /// As for `create`.
    pub fn replace(path: impl AsRef<Path>) -> Result<Self> {
        Self::open(path.as_ref(), CreateMode::Replace).map_err(Error::Write)
    }

    fn open(path: &Path, mode: CreateMode) -> io::Result<Self> {
        let mut old = os::if_found(path.symlink_metadata())?;
        let is_symlink = old.as_ref().is_some_and(fs::Metadata::is_symlink);
        if is_symlink {
            old = os::if_found(fs::metadata(path))?;
        }
        let output = match follow_symlinks(path, is_symlink)? {
            Some(target) if old.as_ref().is_none_or(fs::Metadata::is_file) => {
                let mut staged = StagedFile::new(target, old, mode)?;
                Self::new(staged.create()?, Some(staged))
            }
            _ => {
                // The file behind a descriptor such as /dev/stdout is not ours to overwrite.
                let append = old.is_some_and(|old| old.is_file());
                let file = File::options().write(true).append(append).open(path)?;
                os::enlarge_pipe(&file);
                Self::new(file, None)
            }
        };
        Ok(output.compression(Compression::of_name(path)).bgzf(bgzf::is_named(path)))
    }

    fn new(file: File, staged: Option<StagedFile>) -> Self {
        Self { writer: FileWriter::new(file), compressor: None, staged }
    }

    /// Writes this format, or plain bytes, whatever the name says. Call it before writing.
    pub fn compression(self, format: Option<Compression>) -> Self {
        let can_rewrite = self.staged.is_some();
        Self { compressor: format.map(|format| Compressor::new(format, can_rewrite)), ..self }
    }

    /// Writes the format of `input`, whatever the name says. BGZF stays BGZF, and a gzip file's stored
    /// name, mtime and comment carry over. Call it before writing.
    ///
    /// ```
    /// use vici::{Compression, Input, Output};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let [first, second] = ["log.gz", "log.1"].map(|name| folder.path().join(name));
    /// Output::create(&first)?.finish()?;
    /// Output::create(&second)?.format_of(&Input::open(&first)?)?.finish()?;
    /// assert_eq!(Input::open(&second)?.compression(), Some(Compression::Gzip));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Read`], or [`Error::Write`] if `input` has a skippable zstd frame, which would be lost.
    pub fn format_of(self, input: &Input<'_>) -> Result<Self> {
        if let Some(offset) = input.skippable_frame()? {
            let cause = format!(
                "the input's skippable zstd frame at byte {offset} would be lost; to drop it, convert the file alone to a new one"
            );
            return Err(Error::Write(io::Error::new(ErrorKind::InvalidData, cause)));
        }
        let mut output = self.compression(input.compression()).bgzf(input.is_bgzf());
        if let Some(compressor) = &mut output.compressor {
            compressor.gzip_header = input.gzip_header()?;
        }
        Ok(output)
    }

    /// Compresses at this level. Call it after [`compression`](Self::compression), and before writing.
    ///
    /// # Errors
    ///
    /// [`Error::Argument`] if the output is plain or has been written to, or `level` is none of its
    /// format's [`levels`](Compression::levels).
    pub fn level(mut self, level: u32) -> Result<Self> {
        let Some(compressor) = &mut self.compressor else {
            let message = "a level is for compressed output, and this is plain";
            return Err(Error::Argument(message.into()));
        };
        if compressor.has_begun() {
            return Err(Error::Argument("a level must be set before writing".into()));
        }
        let format = compressor.format;
        let (min, max) = format.levels().into_inner();
        if !(min..=max).contains(&level) {
            return Err(Error::Argument(format!("a {format} level is from {min} to {max}")));
        }
        compressor.level = level;
        Ok(self)
    }

    /// Whether gzip output is [BGZF](crate::Input::is_bgzf), and not one member. Other output is as it
    /// was. Call it after [`compression`](Self::compression), and before writing.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("calls.vcf.gz");
    /// vici::Output::create(&path)?.bgzf(true).finish()?;
    /// assert!(vici::Input::open(&path)?.is_bgzf());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn bgzf(mut self, is_bgzf: bool) -> Self {
        if let Some(compressor) = &mut self.compressor {
            compressor.is_bgzf = is_bgzf;
        }
        self
    }

    /// The most threads that the output is compressed on, if memory limits them. That is so for xz,
    /// which takes no more than a quarter of the memory, unless one thread needs more.
    ///
    /// A program that writes several such outputs at once should keep all their threads within it.
    ///
    /// ```
    /// assert_eq!(vici::Output::stdout()?.thread_limit(), None);
    /// # Ok::<(), vici::Error>(())
    /// ```
    pub fn thread_limit(&self) -> Option<usize> {
        self.compressor.as_ref()?.thread_limit()
    }

    /// The file that is being written, to ask what it is. Until it is finished, a new file is not
    /// the one that its name leads to.
    pub fn file(&self) -> &File {
        &self.writer.file
    }

    /// Whether `path` is named as an output's temporary file, which a walk of a folder should pass
    /// over. One that a killed process left is removed when its target is next replaced.
    pub fn is_temporary(path: impl AsRef<Path>) -> bool {
        path.as_ref().file_name().is_some_and(temporary::is_temporary)
    }

    /// Removes `path` if it is a [temporary](Self::is_temporary) file whose writer is gone.
    pub fn remove_if_abandoned(path: impl AsRef<Path>) {
        if Self::is_temporary(&path) {
            temporary::remove_if_abandoned(path.as_ref());
        }
    }

    /// Removes the temporary file that a killed process left while it [replaced](Self::replace) `path`.
    pub fn clean_up_after_replace(path: impl AsRef<Path>) {
        temporary::remove_if_abandoned(&temporary::name_for(path.as_ref(), 0));
    }

    /// Says that `bytes` more will be written. Reserving their disk space makes the writes faster.
    /// What is not used is given back.
    ///
    /// Standard output gets no space: to give it back would cut off what other programs write there.
    pub fn reserve(&mut self, bytes: u64) {
        if self.compressor.is_none() && self.staged.is_some() {
            self.writer.unreserved = bytes;
        }
    }

    /// The next `len` bytes, to be written in any order. Only a plain, staged file allows that.
    pub(crate) fn region(&mut self, len: usize, options: &Options) -> Result<Option<Region<'_>>> {
        let (Some(staged), None) = (&self.staged, &self.compressor) else { return Ok(None) };
        let will_sync = staged.mode == CreateMode::Replace;
        Region::new(&self.writer.file, len, will_sync, options).map_err(Error::Write)
    }

    /// Takes from a new file the rights that group and others lack on `source`, which it is made from.
    ///
    /// # Errors
    ///
    /// [`Error::Write`].
    pub fn keep_as_private_as(&self, source: &fs::Metadata) -> Result<()> {
        match &self.staged {
            Some(staged) if staged.old.is_none() => {
                os::limit_access(&self.writer.file, source).map_err(Error::Write)
            }
            _ => Ok(()),
        }
    }

    /// Writes the end of compressed output, so that the [`file`](Self::file) is as it will be named.
    /// [`finish`](Self::finish) does this too. Write nothing more after it.
    ///
    /// # Errors
    ///
    /// [`Error::Write`].
    pub fn complete(mut self) -> Result<Self> {
        self.writer.end_reservation().map_err(Error::Write)?;
        if let Some(compressor) = self.compressor.take() {
            let start = compressor.finish(&mut self.writer).map_err(Error::Write)?;
            if !start.is_empty() {
                self.writer.file.rewind().map_err(Error::Write)?;
                self.writer.file.write_all(&start).map_err(Error::Write)?;
            }
        }
        Ok(self)
    }

    /// Completes the output, and gives a file its name.
    ///
    /// # Errors
    ///
    /// [`Error::Write`]. The old file is then still in place.
    pub fn finish(self) -> Result<()> {
        self.finish_if(|| Ok(()))
    }

    /// Like [`finish`](Self::finish), but replaces an old file only if `check` succeeds. That is called
    /// just before the rename, when the slow steps are over.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("notes.txt");
    /// std::fs::write(&path, "old")?;
    /// let output = vici::Output::replace(&path)?;
    /// assert!(output.finish_if(|| Err(std::io::Error::other("in use"))).is_err());
    /// assert_eq!(std::fs::read(&path)?, b"old");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Write`], also with the error of `check`. The old file is then still in place.
    pub fn finish_if(self, check: impl FnOnce() -> io::Result<()>) -> Result<()> {
        let Self { writer: FileWriter { file, .. }, staged, .. } = self.complete()?;
        let finished = match staged {
            Some(staged) => staged.publish(file, check),
            None => os::close(file),
        };
        finished.map_err(Error::Write)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.compressor {
            Some(compressor) => compressor.write(bytes, &mut self.writer),
            None => self.writer.write(bytes),
        }
    }

    /// Does nothing: plain output has no buffer, and compressed output is complete at `finish`.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Output").finish_non_exhaustive()
    }
}

/// The name that `path` leads to, which need not exist. `None` if it leads to an open descriptor.
/// `is_symlink` says whether `path` itself is one, which saves a system call.
fn follow_symlinks(path: &Path, mut is_symlink: bool) -> io::Result<Option<PathBuf>> {
    const MAX_SYMLINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MAX_SYMLINKS {
        if os::names_descriptor(&path, is_symlink) {
            return Ok(None);
        }
        if !is_symlink {
            return Ok(Some(path));
        }
        let link = fs::read_link(&path)?;
        path.pop();
        path.push(link);
        is_symlink = os::if_found(path.symlink_metadata())?.is_some_and(|found| found.is_symlink());
    }
    Err(io::Error::other("too many levels of symbolic links"))
}
