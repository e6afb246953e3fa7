//! Input that can be read at any offset: bytes in memory, a mapped file, or a plain file.

use std::borrow::Cow;
use std::fmt;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

use super::stream::to_io_error;
use crate::pipeline::map::Map;
use crate::pipeline::{os, scratch};
use crate::{Error, Result};

/// An input that can be read at any offset. A job is shown one to [align](super::super::Job::align) a shard.
pub struct Store<'a>(pub(super) Backing<'a>);

pub(super) enum Backing<'a> {
    Memory(Cow<'a, [u8]>),
    File(FileRange),
}

/// The `len` bytes of `file` from `start` on.
pub(super) struct FileRange {
    file: Arc<File>,
    start: u64,
    len: u64,
    map: Option<Map>,
    /// The mtime, and a sample of the bytes, from when it was opened.
    modified: Option<SystemTime>,
    sample: Vec<u8>,
}

impl<'a> Store<'a> {
    pub(super) fn in_memory(bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self(Backing::Memory(bytes.into()))
    }

    /// `file` from `start` to the end that its `metadata` shows.
    pub(super) fn from_file(file: File, start: u64, metadata: &Metadata) -> Result<Self> {
        let len = metadata.len() - start;
        let modified = metadata.modified().ok();
        let file = Arc::new(file);
        let mut file = FileRange { file, start, len, map: None, modified, sample: Vec::new() };
        file.sample = file.take_sample()?;
        Ok(Self(Backing::File(file)))
    }

    /// The same bytes, not mapped.
    pub(super) fn duplicate(&self) -> Self {
        Self(match &self.0 {
            Backing::Memory(bytes) => Backing::Memory(bytes.clone()),
            Backing::File(range) => {
                let file = Arc::clone(&range.file);
                Backing::File(FileRange { file, map: None, sample: range.sample.clone(), ..*range })
            }
        })
    }

    /// The number of bytes.
    pub fn len(&self) -> u64 {
        match &self.0 {
            Backing::Memory(bytes) => bytes.len() as u64,
            Backing::File(file) => file.len,
        }
    }

    /// Whether there are no bytes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes in `range`, as far as the input goes. `buffer` holds them if they have to be read.
    ///
    /// # Errors
    ///
    /// [`Error::Read`], or [`Error::Changed`] if the file has shrunk.
    pub fn read<'s>(&'s self, range: Range<u64>, buffer: &'s mut Vec<u8>) -> Result<&'s [u8]> {
        let end = range.end.min(self.len());
        let range = range.start.min(end)..end;
        if let Backing::File(file @ FileRange { map: None, .. }) = &self.0 {
            file.read_at(range.start, scratch(buffer, (range.end - range.start) as usize))?;
        }
        Ok(self.reread(range, buffer))
    }

    /// The start of what the last [`read`](Self::read) with this `buffer` returned.
    pub(crate) fn reread<'s>(&'s self, range: Range<u64>, buffer: &'s mut Vec<u8>) -> &'s [u8] {
        let range = range.start as usize..range.end as usize;
        match self.bytes() {
            Some(bytes) => &bytes[range],
            None => scratch(buffer, range.end.wrapping_sub(range.start)),
        }
    }

    /// All of it, if it is in memory or mapped.
    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        match &self.0 {
            Backing::Memory(bytes) => Some(bytes),
            Backing::File(file) => file.map.as_ref().map(Map::bytes),
        }
    }

    /// Maps the file if the system allows it. If not, reads go on as they were.
    ///
    /// # Safety
    ///
    /// As for [`run_mapped`](crate::pipeline::run_mapped).
    #[expect(unsafe_code)]
    pub(crate) unsafe fn try_map(&mut self) {
        if let Backing::File(FileRange { file, start, len, map, .. }) = &mut self.0 {
            // SAFETY: the caller makes the same promise.
            *map = unsafe { Map::new(file, *start, *len, false) };
        }
    }

    /// Drops `range` from the resident set. It can still be read again.
    pub(crate) fn release(&self, range: Range<u64>) {
        if let Backing::File(FileRange { map: Some(map), .. }) = &self.0 {
            map.release(range.start as usize..range.end as usize);
        }
    }

    /// Fails if a map shows zeros in place of the file. It makes no system call.
    pub(crate) fn check_map(&self) -> Result<()> {
        match &self.0 {
            Backing::File(FileRange { map: Some(map), .. }) => map.check().map_err(Error::Read),
            _ => Ok(()),
        }
    }

    /// Fails if the file has been changed since it was opened, other than by appending to it.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        let Backing::File(file) = &self.0 else { return Ok(()) };
        let now = file.file.metadata().map_err(Error::Read)?;
        let end = file.start + file.len;
        let is_untouched = now.len() == end && now.modified().ok() == file.modified;
        // A file that has grown was appended to or rewritten, and only its bytes can tell which.
        if !(is_untouched || now.len() > end) || file.take_sample()? != file.sample {
            return Err(Error::Changed);
        }
        self.check_map()
    }
}

impl FileRange {
    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        match os::read_exact_at(&self.file, into, self.start + offset) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(Error::Changed),
            result => result.map_err(Error::Read),
        }
    }

    /// Pieces from both ends and evenly between: one for each 4 MiB, from 3 to 16, as each may be a seek.
    fn take_sample(&self) -> Result<Vec<u8>> {
        let piece = self.len.min(1024);
        let gaps = (self.len >> 22).clamp(2, 15);
        let mut sample = vec![0; (piece * (gaps + 1)) as usize];
        for (into, index) in sample.chunks_mut(piece.max(1) as usize).zip(0..) {
            self.read_at((self.len - piece) - (self.len - piece) / gaps * index, into)?;
        }
        Ok(sample)
    }
}

impl fmt::Debug for Store<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").field("len", &self.len()).finish_non_exhaustive()
    }
}

/// Reads a store from an offset to its end, for the decoders that need a stream.
pub(super) struct StoreReader<'a> {
    store: Arc<Store<'a>>,
    offset: u64,
    buffer: Vec<u8>,
    /// The read of the last bytes fails if the file has changed.
    checks_end: bool,
}

impl<'a> StoreReader<'a> {
    pub(super) fn new(store: Arc<Store<'a>>, offset: u64, checks_end: bool) -> Self {
        Self { store, offset, buffer: Vec::new(), checks_end }
    }
}

impl Read for StoreReader<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let range = self.offset..self.offset + into.len() as u64;
        // By way of an aligned buffer, which the system fills faster than it would `into`.
        let len = self.store.read(range, &mut self.buffer).map_err(to_io_error)?.read(into)?;
        self.offset += len as u64;
        if self.checks_end && len > 0 && self.offset == self.store.len() {
            self.store.check_unchanged().map_err(to_io_error)?;
        }
        Ok(len)
    }
}
