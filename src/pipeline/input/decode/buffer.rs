//! Bytes that wait for a codec, or to be copied out of one.

use std::io::{self, Read};
use std::ops::Range;

pub(super) struct DecodeBuffer {
    pub(super) bytes: Vec<u8>,
    pub(super) unread: Range<usize>,
}

impl DecodeBuffer {
    pub(super) fn new(capacity: usize) -> Self {
        Self { bytes: vec![0; capacity], unread: 0..0 }
    }

    pub(super) fn peek(&self) -> &[u8] {
        &self.bytes[self.unread.clone()]
    }

    pub(super) fn read(&mut self, into: &mut [u8]) -> usize {
        let len = self.unread.len().min(into.len());
        into[..len].copy_from_slice(&self.peek()[..len]);
        self.unread.start += len;
        len
    }

    /// Adds what one read brings to the unread bytes, and returns how much that is.
    pub(super) fn refill(&mut self, reader: &mut dyn Read) -> io::Result<usize> {
        self.bytes.copy_within(self.unread.clone(), 0);
        self.unread = 0..self.unread.len();
        let len = reader.read(&mut self.bytes[self.unread.end..])?;
        self.unread.end += len;
        Ok(len)
    }
}
