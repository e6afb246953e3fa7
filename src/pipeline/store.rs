//! Input that can be read at any offset: bytes in memory, a mapped file, or a plain file.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;

use memmap2::Mmap;

use super::{os, scratch};
use crate::{Error, Result};

pub(crate) enum Store<'a> {
    Memory(Cow<'a, [u8]>),
    /// The `len` bytes of `file` from `start` on.
    File {
        file: File,
        start: u64,
        len: u64,
        map: Option<Mmap>,
    },
}

impl Store<'_> {
    pub(crate) fn len(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::File { len, .. } => *len,
        }
    }

    /// Maps the file if the system allows it. If not, reads go on as they were.
    pub(super) fn try_map(&mut self) {
        if let Self::File { file, start, len, map: map @ None } = self {
            *map = os::map(file, *start, *len);
        }
    }

    /// The bytes in `range`, up to the end of the input. Only an unmapped file uses `buffer`.
    pub(crate) fn read<'s>(
        &'s self,
        range: Range<u64>,
        buffer: &'s mut Vec<u8>,
    ) -> Result<&'s [u8]> {
        let range = range.start.min(self.len())..range.end.min(self.len());
        if let Self::File { file, start, map: None, .. } = self {
            let bytes = scratch(buffer, (range.end - range.start) as usize);
            os::read_exact_at(file, bytes, start + range.start).map_err(|error| {
                match error.kind() {
                    io::ErrorKind::UnexpectedEof => Error::Changed,
                    _ => Error::Read(error),
                }
            })?;
        }
        Ok(self.reread(range, buffer))
    }

    /// The start of what the last [`read`](Self::read) with this `buffer` returned.
    pub(super) fn reread<'s>(&'s self, range: Range<u64>, buffer: &'s mut Vec<u8>) -> &'s [u8] {
        let (start, end) = (range.start as usize, range.end as usize);
        match self {
            Self::Memory(bytes) => &bytes[start..end],
            Self::File { map: Some(map), .. } => &map[start..end],
            Self::File { map: None, .. } => scratch(buffer, end.wrapping_sub(start)),
        }
    }

    /// Drops `range` from the resident set. It can still be read again.
    pub(crate) fn release(&self, range: Range<u64>) {
        if let Self::File { map: Some(map), .. } = self {
            os::release(map, range.start as usize..range.end as usize);
        }
    }

    /// Fails if the file has shrunk. A map shows zeros, not a fault, in the rest of the last page.
    pub(super) fn check_len(&self) -> Result<()> {
        match self {
            Self::File { file, start, len, .. }
                if file.metadata().map_err(Error::Read)?.len() < start + len =>
            {
                Err(Error::Changed)
            }
            _ => Ok(()),
        }
    }
}

/// Reads a store from start to end, for the decoders that need a stream.
pub(super) struct StoreReader<'a> {
    store: Store<'a>,
    at: u64,
    buffer: Vec<u8>,
}

impl<'a> StoreReader<'a> {
    pub(super) fn new(store: Store<'a>) -> Self {
        Self { store, at: 0, buffer: Vec::new() }
    }
}

impl Read for StoreReader<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let range = self.at..self.at + into.len() as u64;
        let bytes = self.store.read(range, &mut self.buffer).map_err(|error| match error {
            Error::Read(error) => error,
            other => io::Error::other(other),
        })?;
        into[..bytes.len()].copy_from_slice(bytes);
        self.at += bytes.len() as u64;
        Ok(bytes.len())
    }
}
