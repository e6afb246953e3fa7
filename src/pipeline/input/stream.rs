//! Input that can be read only once, from its start.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::pipeline::{CACHE_LINE, Cut, os};
use crate::{Error, Result};

/// The most that one step of a [look](super::Input::look) shows.
pub(super) const LOOK: usize = 256 << 10;

pub(super) type Reader<'a> = Box<dyn Read + Send + 'a>;

/// What a job shares with the innermost reader of its input, beneath any decoder.
#[derive(Default)]
pub(in crate::pipeline) struct Watch {
    /// The job has failed: stop waiting for more input.
    pub(in crate::pipeline) cancelled: AtomicBool,
    pub(super) progress: OnceLock<Box<dyn Fn(u64) + Send + Sync>>,
}

impl Watch {
    pub(in crate::pipeline) fn advance(&self, bytes: u64) {
        if let Some(progress) = self.progress.get() {
            progress(bytes);
        }
    }
}

/// A reader that reports its progress.
pub(super) struct Counted<R>(pub(super) R, pub(super) Arc<Watch>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.0.read(into).inspect(|&len| self.1.advance(len as u64))
    }
}

/// A pipe or device. It may be non-blocking, and it may stay silent long after the job has failed.
pub(super) struct Live(pub(super) File, pub(super) Arc<Watch>);

impl Read for Live {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while !self.1.cancelled.load(Ordering::Relaxed) {
            if os::wait_readable(&self.0, Duration::from_millis(50))? {
                match self.0.read(into) {
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                    result => return result,
                }
            }
        }
        Err(io::Error::other("the job has stopped"))
    }
}

/// What becomes of the part of a stream that a [look](super::Input::look) has shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Seen {
    Consumed,
    /// It can be read again: from memory at first, then from a temporary file.
    Kept,
}

/// Where the bytes of a stream come from, beneath any decoder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::pipeline) enum Flow {
    /// A file or memory: a read never waits for long.
    Stored,
    /// A compressed file, whose decoder shares its work if the job has a pool.
    Parts,
    /// Another program, which may be waiting for our answer before it sends more.
    Live,
}

pub(in crate::pipeline) struct Stream<'a> {
    reader: Reader<'a>,
    /// Bytes that were read but not yet handed out.
    held: Vec<u8>,
    ended: bool,
    /// Why this input has no shards.
    pub(in crate::pipeline) kind: &'static str,
    pub(in crate::pipeline) flow: Flow,
}

impl<'a> Stream<'a> {
    pub(super) fn new(reader: Reader<'a>, kind: &'static str, flow: Flow) -> Self {
        Self { reader, held: Vec::new(), ended: false, kind, flow }
    }

    pub(super) fn into_reader(self) -> Reader<'a> {
        let held = io::Cursor::new(self.held);
        if self.ended { Box::new(held) } else { Box::new(held.chain(self.reader)) }
    }

    /// The next bytes, without consuming them: at least `least` unless the stream ends, and as many
    /// up to `most` as the reads bring.
    pub(super) fn peek(&mut self, least: usize, most: usize) -> Result<&[u8]> {
        while self.held.len() < least.min(most) && !self.ended {
            let mut more = vec![0; most - self.held.len()];
            let len = self.read(&mut more)?;
            self.held.extend_from_slice(&more[..len]);
        }
        Ok(&self.held)
    }

    /// Shows `visit` what each read brings until it breaks or the stream ends.
    pub(super) fn look(
        &mut self,
        seen: Seen,
        mut visit: impl FnMut(&[u8]) -> ControlFlow<()>,
    ) -> Result<()> {
        const KEPT_IN_MEMORY: usize = 16 << 20;
        let mut kept = tempfile::spooled_tempfile(KEPT_IN_MEMORY);
        let mut block = std::mem::take(&mut self.held);
        loop {
            if seen == Seen::Kept {
                let held = |error| {
                    Error::Read(io::Error::other(format!(
                        "cannot hold the stream in a temporary file: {error}"
                    )))
                };
                kept.write_all(&block).map_err(held)?;
            }
            if visit(&block).is_break() || self.ended {
                break;
            }
            block.resize(LOOK, 0);
            let len = self.read(&mut block)?;
            block.truncate(len);
        }
        kept.rewind().map_err(Error::Read)?;
        let rest = std::mem::replace(&mut self.reader, Box::new(io::empty()));
        self.reader = if std::mem::take(&mut self.ended) {
            Box::new(kept)
        } else {
            Box::new(kept.chain(rest))
        };
        Ok(())
    }

    /// Puts the next chunk in `buffer`, and says where it starts and where it was cut. It takes what
    /// one read brings, and waits for more only if `cut` finds no place in that. Empty at the end.
    pub(in crate::pipeline) fn next_chunk(
        &mut self,
        buffer: &mut Vec<u8>,
        size: usize,
        cut: impl Fn(&[u8]) -> Result<Option<Cut>>,
    ) -> Result<(usize, Cut)> {
        let mut len = self.held.len();
        if buffer.len() < CACHE_LINE + len + size {
            *buffer = vec![0; CACHE_LINE + len + size + size / 8];
        }
        // The read starts a cache line. On some CPUs the system copies far slower to anywhere else.
        let start = (buffer.as_ptr().addr() + len).wrapping_neg() % CACHE_LINE;
        buffer[start..][..len].copy_from_slice(&self.held);
        let found = loop {
            if self.ended {
                break Cut::Between(len);
            }
            if len > 0
                && let Some(found) = cut(&buffer[start..][..len])?
            {
                break found;
            }
            if buffer.len() < start + len + size {
                buffer.resize(start + len + size, 0);
            }
            len += self.read(&mut buffer[start + len..][..size])?;
        };
        self.held.clear();
        self.held.extend_from_slice(&buffer[start..][found.len()..len]);
        Ok((start, found))
    }

    fn read(&mut self, into: &mut [u8]) -> Result<usize> {
        loop {
            match self.reader.read(into) {
                Ok(len) => {
                    self.ended = len == 0;
                    return Ok(len);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(read_error(error)),
            }
        }
    }
}

/// A store beneath a reader passes its own error through, inside an I/O error.
pub(super) fn to_io_error(error: Error) -> io::Error {
    match error {
        Error::Read(error) => error,
        other => io::Error::other(other),
    }
}

/// Undoes [`to_io_error`].
pub(super) fn read_error(error: io::Error) -> Error {
    error.downcast().unwrap_or_else(Error::Read)
}
