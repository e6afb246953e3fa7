//! A shift as a reader and as a writer.

use std::io::{self, Read, Write};

use super::Shift;

/// The most that one write shifts, so that the buffer stays in cache.
const MAX_WRITE: usize = 64 << 10;

/// Shifts what another reader gives. Every byte stands alone, as for [`Shift::apply`].
///
/// ```
/// let reader = vici::caesar::Shift::new(4).reader("a B z".as_bytes());
/// assert_eq!(std::io::read_to_string(reader)?, "e F d");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ShiftReader<R> {
    shift: Shift,
    inner: R,
}

/// Shifts what it passes to another writer, and holds nothing back. Every byte stands alone.
///
/// ```
/// use std::io::Write;
///
/// let mut writer = vici::caesar::Shift::new(4).writer(Vec::new());
/// write!(writer, "a B z")?;
/// assert_eq!(writer.into_inner(), b"e F d");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ShiftWriter<W> {
    shift: Shift,
    inner: W,
    buffer: Vec<u8>,
}

impl Shift {
    /// A reader of what `inner` gives, shifted.
    pub fn reader<R: Read>(self, inner: R) -> ShiftReader<R> {
        ShiftReader { shift: self, inner }
    }

    /// A writer that shifts its bytes on their way to `inner`.
    pub fn writer<W: Write>(self, inner: W) -> ShiftWriter<W> {
        ShiftWriter { shift: self, inner, buffer: Vec::new() }
    }
}

impl<R> ShiftReader<R> {
    /// The underlying reader.
    pub fn get_ref(&self) -> &R {
        &self.inner
    }

    /// The underlying reader.
    pub fn into_inner(self) -> R {
        self.inner
    }
}

impl<W> ShiftWriter<W> {
    /// The underlying writer.
    pub fn get_ref(&self) -> &W {
        &self.inner
    }

    /// The underlying writer.
    pub fn into_inner(self) -> W {
        self.inner
    }
}

impl<R: Read> Read for ShiftReader<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let len = self.inner.read(into)?;
        self.shift.apply(&mut into[..len]);
        Ok(len)
    }
}

impl<W: Write> Write for ShiftWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.buffer.clear();
        self.buffer.extend_from_slice(&bytes[..bytes.len().min(MAX_WRITE)]);
        self.shift.apply(&mut self.buffer);
        self.inner.write(&self.buffer)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
