//! Cuts a store into chunks without reading it in order.
//!
//! Only the job knows where a chunk may end, and it must be asked in order. So workers first read
//! *blocks* of a fixed size side by side, each with the end of the block before. A chunk starts at
//! the last cut, which is nearly always in that overlap, and ends where the job cuts its block.
//!
//! ```text
//! blocks   |-------------|-------------|-------------|
//! read               [------------------]
//! chunks   |-----------|--------------|--------------|
//! ```

use std::ops::Range;

use super::lines::{self, WHOLE_LINE};
use super::{CACHE_LINE, Cut, Store};
use crate::{Error, Result};

/// The built-in jobs cut no further than this before the end of what they are shown.
const OVERLAP: u64 = (WHOLE_LINE + CACHE_LINE) as u64;
/// A job must find a cut within this many bytes, or within two chunks if that is more.
const LONGEST_UNIT: usize = 16 << 20;

/// Asks a job for its cuts, and checks them.
#[derive(Clone, Copy)]
pub(super) struct Cutter<'a> {
    pub(super) job: &'a (dyn Fn(&[u8]) -> Option<Cut> + Sync),
    pub(super) chunk_size: usize,
}

impl Cutter<'_> {
    /// Where the chunk that starts `bytes`, at `offset`, ends. `None` asks for more bytes.
    pub(super) fn cut(self, offset: u64, bytes: &[u8]) -> Result<Option<Cut>> {
        match (self.job)(bytes).filter(|cut| (1..=bytes.len()).contains(&cut.len())) {
            None if bytes.len() >= self.longest_unit() => {
                Err(Error::NoCut { offset, len: bytes.len() as u64 })
            }
            found => Ok(found),
        }
    }

    fn longest_unit(self) -> usize {
        LONGEST_UNIT.max(2 * self.chunk_size)
    }
}

/// A part of a store, and the memory that it is read into if it has to be.
#[derive(Default)]
pub(super) struct Block {
    range: Range<u64>,
    is_read: bool,
    buffer: Vec<u8>,
}

impl Block {
    /// Stands for the `size` bytes of `all` from `start` on, and for its overlap.
    pub(super) fn assign(&mut self, all: &Range<u64>, start: u64, size: u64) {
        let overlap = OVERLAP.min(size).min(start - all.start);
        self.range = start - overlap..all.end.min(start + size);
        self.is_read = false;
    }

    /// Reads the block. If that fails, the cut tries again and has the error in its place.
    pub(super) fn read(&mut self, store: &Store<'_>) {
        let bytes = store.read(self.range.clone(), &mut self.buffer);
        self.is_read = bytes.is_ok();
        // Most cuts look for the last line end. Its page faults belong in this parallel step.
        std::hint::black_box(lines::cut_any_length(bytes.unwrap_or_default()));
    }

    /// Finds the end of the chunk that starts at `start`, and reads more if it has to. The chunk is
    /// empty if an earlier one has taken all of this block. The end of the input, `end`, is a cut.
    pub(super) fn cut(
        &mut self,
        store: &Store<'_>,
        Range { start, end }: Range<u64>,
        cutter: Cutter<'_>,
    ) -> Result<Cut> {
        if self.range.end <= start {
            return Ok(Cut::Between(0));
        }
        let size = cutter.chunk_size as u64;
        if start < self.range.start || !self.is_read {
            self.read_again(store, start..self.range.end.min(start + 2 * size))?;
        }
        loop {
            let is_last = self.range.end == end;
            let bytes = self.bytes(store, start..self.range.end);
            if is_last {
                return Ok(Cut::Between(bytes.len()));
            }
            if let Some(found) = cutter.cut(start, bytes)? {
                return Ok(found);
            }
            let len = (2 * bytes.len()).clamp(cutter.chunk_size, cutter.longest_unit());
            self.read_again(store, start..end.min(start + len as u64))?;
        }
    }

    fn read_again(&mut self, store: &Store<'_>, range: Range<u64>) -> Result<()> {
        self.range = range;
        store.read(self.range.clone(), &mut self.buffer).map(drop)
    }

    /// The bytes of `range`, which lies in the block.
    pub(super) fn bytes<'s>(&'s mut self, store: &'s Store<'_>, range: Range<u64>) -> &'s [u8] {
        let bytes = store.reread(self.range.start..range.end, &mut self.buffer);
        &bytes[(range.start - self.range.start) as usize..]
    }
}
