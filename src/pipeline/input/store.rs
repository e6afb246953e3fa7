//! Input that can be read at any offset: bytes in memory, a mapped file, or a plain file.

use std::borrow::Cow;
use std::fmt;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

use super::map::Map;
use super::stream::to_io_error;
use crate::pipeline::{os, scratch};
use crate::{Error, Result};

/// An input that can be read at any offset. A job is shown one to [align](super::super::Job::align) a shard.
pub struct Store<'a>(Kind<'a>);

enum Kind<'a> {
    Memory(Cow<'a, [u8]>),
    File(OpenFile),
}

/// The `len` bytes of `file` from `start` on.
struct OpenFile {
    file: File,
    start: u64,
    len: u64,
    map: Option<Map>,
    /// These two are from when it was opened.
    modified: Option<SystemTime>,
    sample: Vec<u8>,
}

impl<'a> Store<'a> {
    pub(super) fn in_memory(bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self(Kind::Memory(bytes.into()))
    }

    /// `file` from `start` to the end that its `metadata` shows.
    pub(super) fn of_file(file: File, start: u64, metadata: &Metadata) -> Result<Self> {
        let (len, modified) = (metadata.len() - start, metadata.modified().ok());
        let mut file = OpenFile { file, start, len, map: None, modified, sample: Vec::new() };
        file.sample = file.take_sample()?;
        Ok(Self(Kind::File(file)))
    }

    /// A file as a store that any thread can keep. Bytes in memory come back as the error.
    pub(super) fn into_file(self) -> Result<Store<'static>, Self> {
        match self.0 {
            Kind::File(file) => Ok(Store(Kind::File(file))),
            Kind::Memory(_) => Err(self),
        }
    }

    /// The number of bytes.
    pub fn len(&self) -> u64 {
        match &self.0 {
            Kind::Memory(bytes) => bytes.len() as u64,
            Kind::File(file) => file.len,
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
        if let Kind::File(file @ OpenFile { map: None, .. }) = &self.0 {
            file.read_at(range.start, scratch(buffer, (range.end - range.start) as usize))?;
        }
        Ok(self.reread(range, buffer))
    }

    /// The start of what the last [`read`](Self::read) with this `buffer` returned.
    pub(in crate::pipeline) fn reread<'s>(
        &'s self,
        range: Range<u64>,
        buffer: &'s mut Vec<u8>,
    ) -> &'s [u8] {
        let (start, end) = (range.start as usize, range.end as usize);
        match &self.0 {
            Kind::Memory(bytes) => &bytes[start..end],
            Kind::File(OpenFile { map: Some(map), .. }) => &map[start..end],
            Kind::File(OpenFile { map: None, .. }) => scratch(buffer, end.wrapping_sub(start)),
        }
    }

    /// Maps the file if the system allows it. If not, reads go on as they were.
    ///
    /// # Safety
    ///
    /// As for [`run_mapped`](crate::pipeline::run_mapped).
    #[expect(unsafe_code)]
    pub(in crate::pipeline) unsafe fn try_map(&mut self) {
        if let Kind::File(OpenFile { file, start, len, map, .. }) = &mut self.0 {
            // SAFETY: the caller makes the same promise.
            *map = unsafe { Map::new(file, *start, *len) };
        }
    }

    /// Drops `range` from the resident set. It can still be read again.
    pub(crate) fn release(&self, range: Range<u64>) {
        if let Kind::File(OpenFile { map: Some(map), .. }) = &self.0 {
            map.release(range.start as usize..range.end as usize);
        }
    }

    /// Fails if a map shows zeros in place of the file. It makes no system call.
    pub(in crate::pipeline) fn check_map(&self) -> Result<()> {
        match &self.0 {
            #[cfg(unix)]
            Kind::File(OpenFile { map: Some(map), .. }) if map.is_lost() => {
                Err(Error::Read(rustix::io::Errno::IO.into()))
            }
            _ => Ok(()),
        }
    }

    /// Fails if the file has been changed since it was opened, other than by appending to it.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        let Kind::File(file) = &self.0 else { return Ok(()) };
        let (now, end) = (file.file.metadata().map_err(Error::Read)?, file.start + file.len);
        let is_untouched = now.len() == end && now.modified().ok() == file.modified;
        // A file that has grown was appended to or rewritten, and only its bytes can tell which.
        if !(is_untouched || now.len() > end) || file.take_sample()? != file.sample {
            return Err(Error::Changed);
        }
        self.check_map()
    }
}

impl OpenFile {
    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        os::read_exact_at(&self.file, into, self.start + offset).map_err(|error| {
            match error.kind() {
                io::ErrorKind::UnexpectedEof => Error::Changed,
                _ => Error::Read(error),
            }
        })
    }

    /// Pieces from both ends and evenly between: one for each 4 MiB, from 3 to 16, as each may be a seek.
    fn take_sample(&self) -> Result<Vec<u8>> {
        let (piece, gaps) = (self.len.min(1024), (self.len >> 22).clamp(2, 15));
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
    at: u64,
    buffer: Vec<u8>,
}

impl<'a> StoreReader<'a> {
    pub(super) fn new(store: Arc<Store<'a>>, at: u64) -> Self {
        Self { store, at, buffer: Vec::new() }
    }

    fn read_next(&mut self, into: &mut [u8]) -> Result<usize> {
        // By way of an aligned buffer, which the system fills faster than it would `into`.
        let bytes = self.store.read(self.at..self.at + into.len() as u64, &mut self.buffer)?;
        let len = bytes.len();
        into[..len].copy_from_slice(bytes);
        self.at += len as u64;
        if len > 0 && self.at == self.store.len() {
            self.store.check_unchanged()?;
        }
        Ok(len)
    }
}

impl Read for StoreReader<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.read_next(into).map_err(to_io_error)
    }
}
