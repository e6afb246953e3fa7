//! A buffer for a library that cannot be given the caller's.

use std::ops::Range;

use super::{State, Step};

pub(super) struct Staging {
    pub(super) bytes: Vec<u8>,
    pub(super) unwritten: Range<usize>,
    /// Where the library is, which counts once all is written.
    pub(super) state: State,
}

impl Staging {
    pub(super) fn new(len: usize) -> Self {
        Self { bytes: vec![0; len], unwritten: 0..0, state: State::Between }
    }

    /// Ends a step that has `read` this much.
    pub(super) fn write(&mut self, read: usize, output: &mut [u8]) -> Step {
        let written = self.unwritten.len().min(output.len());
        output[..written].copy_from_slice(&self.bytes[self.unwritten.start..][..written]);
        self.unwritten.start += written;
        let state = if self.unwritten.is_empty() { self.state.clone() } else { State::Writing };
        Step { read, written, state }
    }
}
