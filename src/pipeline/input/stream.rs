//! Input that can be read only once, from its start.

use std::fs::File;
use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::pipeline::os;
use crate::{Error, Result};

/// The most that [`Input::peek`](super::Input::peek) returns.
pub(super) const MAX_PEEK: usize = 16 << 10;

pub(super) type BoxedReader<'a> = Box<dyn Read + Send + 'a>;

/// What a job shares with the innermost reader of its input, beneath any decoder.
#[derive(Default)]
pub(crate) struct Monitor {
    /// The job has failed: stop waiting for more input.
    pub(crate) is_cancelled: AtomicBool,
    pub(super) on_progress: OnceLock<Box<dyn Fn(u64) + Send + Sync>>,
}

impl Monitor {
    pub(crate) fn advance(&self, bytes: u64) {
        if let Some(on_progress) = self.on_progress.get() {
            on_progress(bytes);
        }
    }
}

/// A reader that reports its progress.
pub(super) struct ProgressReader<R>(pub(super) R, pub(super) Arc<Monitor>);

impl<R: Read> Read for ProgressReader<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.0.read(into).inspect(|&len| self.1.advance(len as u64))
    }
}

/// A pipe or device. It may be non-blocking, and it may stay silent long after the job has failed.
pub(super) struct PipeReader(pub(super) File, pub(super) Arc<Monitor>);

impl Read for PipeReader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let Self(pipe, monitor) = self;
        while !monitor.is_cancelled.load(Ordering::Relaxed) {
            if os::wait_readable(pipe, Duration::from_millis(50))? {
                match pipe.read(into) {
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                    result => return result,
                }
            }
        }
        Err(io::Error::other("the job has stopped"))
    }
}

/// Where the bytes of a stream come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StreamKind {
    /// A decoder of a file or of memory, so a read never waits for long.
    Decoder,
    /// The same, but the decoder shares its work if the job has a pool.
    ParallelDecoder,
    /// Another program, perhaps through a decoder. It may wait for our answer before it sends more.
    Pipe,
}

pub(crate) struct Stream<'a> {
    pub(super) reader: BoxedReader<'a>,
    /// Bytes that were read but not yet consumed.
    pub(crate) buffered: Vec<u8>,
    pub(crate) kind: StreamKind,
    /// Why this input has no shards.
    pub(crate) unsplittable: &'static str,
}

impl Stream<'_> {
    /// The next bytes, without consuming them: at least `min_len` unless the stream ends, and as many
    /// up to [`MAX_PEEK`] as the reads bring.
    pub(super) fn peek(&mut self, min_len: usize) -> Result<&[u8]> {
        while self.buffered.len() < min_len.min(MAX_PEEK) {
            let mut more = vec![0; MAX_PEEK - self.buffered.len()];
            match self.read_more(&mut more)? {
                0 => break,
                len => self.buffered.extend_from_slice(&more[..len]),
            }
        }
        Ok(&self.buffered)
    }

    /// Reads what follows the `buffered` bytes. `into` is not empty.
    pub(crate) fn read_more(&mut self, into: &mut [u8]) -> Result<usize> {
        loop {
            match self.reader.read(into) {
                Ok(0) => {
                    // A terminal would wait for more if it were read again after its end.
                    self.reader = Box::new(io::empty());
                    return Ok(0);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result.map_err(from_io_error),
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
pub(super) fn from_io_error(error: io::Error) -> Error {
    error.downcast().unwrap_or_else(Error::Read)
}
