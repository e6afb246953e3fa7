//! Cuts an input into chunks, where the job says.
//!
//! Only the job knows where a chunk may end, and it must be asked in order. A stream is cut as it is
//! read. A store need not be read in order: workers first read *blocks* of a fixed size side by side,
//! each with the end of the block before. A chunk starts at the last cut, which is nearly always in
//! that overlap, and ends where the job cuts its block.
//!
//! ```text
//! blocks   |-------------|-------------|-------------|
//! read               [------------------]
//! chunks   |-----------|--------------|--------------|
//! ```

use std::ops::Range;

use super::input::Stream;
use super::lines::{self, MAX_UNCUT_LINE};
use super::{CACHE_LINE, Chunk, Cut, Store};
use crate::{Error, Result};

/// The built-in jobs cut no further than this before the end of what they are shown.
const OVERLAP: u64 = (MAX_UNCUT_LINE + CACHE_LINE) as u64;
/// A job must find a cut within this many bytes, or within two chunks if that is more.
const MAX_UNIT: usize = 16 << 20;

/// Holds one chunk after another.
#[derive(Default)]
pub(super) struct ChunkBuffer {
    /// Where the chunk lies in the input. If this is empty, there is no chunk.
    pub(super) range: Range<u64>,
    continues: bool,
    /// Unused for a store that is in memory or mapped.
    bytes: Vec<u8>,
    /// For a stream: where the chunk starts in `bytes`.
    start: usize,
    /// For a store: the block, which contains the chunk.
    block: Range<u64>,
    is_block_read: bool,
}

impl ChunkBuffer {
    /// Chooses the block of `size` bytes from `start` on, with its overlap, as far as it is in `all`.
    pub(super) fn set_block(&mut self, all: &Range<u64>, start: u64, size: u64) {
        let overlap = OVERLAP.min(size).min(start - all.start);
        self.block = start - overlap..all.end.min(start + size);
    }

    /// Reads the block. If that fails, the cut tries again, and reports the error in order.
    pub(super) fn read_block(&mut self, store: &Store<'_>) {
        let bytes = store.read(self.block.clone(), &mut self.bytes);
        self.is_block_read = bytes.is_ok();
        // Most cuts look for the last line end. Its page faults belong in this parallel step.
        std::hint::black_box(lines::cut_any_length(bytes.unwrap_or_default()));
    }

    fn replace_block(&mut self, store: &Store<'_>, block: Range<u64>) -> Result<()> {
        self.block = block;
        store.read(self.block.clone(), &mut self.bytes).map(drop)
    }

    /// The bytes of `range`, which lies in the block.
    fn block_bytes<'s>(&'s mut self, store: &'s Store<'_>, range: Range<u64>) -> &'s [u8] {
        let bytes = store.reread(self.block.start..range.end, &mut self.bytes);
        &bytes[(range.start - self.block.start) as usize..]
    }

    /// The chunk, which is of `store` or else of a stream.
    pub(super) fn chunk<'s>(&'s mut self, store: Option<&'s Store<'_>>) -> Option<Chunk<'s>> {
        let Range { start: offset, end } = self.range;
        let continues = self.continues;
        let bytes = match store {
            _ if offset == end => return None,
            Some(store) => self.block_bytes(store, offset..end),
            None => &self.bytes[self.start..][..(end - offset) as usize],
        };
        Some(Chunk { bytes, offset, continues })
    }
}

/// Asks a job for its cuts in order, and checks them.
pub(super) struct Chunker<'a> {
    pub(super) job_cut: &'a (dyn Fn(&[u8]) -> Option<Cut> + Sync),
    pub(super) chunk_size: usize,
    /// Where the next chunk starts.
    pub(super) offset: u64,
    /// Whether that is inside a unit.
    pub(super) continues: bool,
}

impl Chunker<'_> {
    /// Puts the next chunk of `stream` in `buffer`, or none at the end. It takes what one read
    /// brings, and waits for more only if the job finds no cut in that.
    pub(super) fn cut_stream(
        &mut self,
        stream: &mut Stream<'_>,
        buffer: &mut ChunkBuffer,
    ) -> Result<()> {
        let size = self.chunk_size;
        let bytes = &mut buffer.bytes;
        let mut len = stream.buffered.len();
        if bytes.len() < CACHE_LINE + len + size {
            *bytes = vec![0; CACHE_LINE + len + size + size / 8];
        }
        // The read starts a cache line. On some CPUs the system copies far slower to anywhere else.
        let start = (bytes.as_ptr().addr() + len).wrapping_neg() % CACHE_LINE;
        bytes[start..][..len].copy_from_slice(&stream.buffered);
        let cut = loop {
            if len > 0
                && let Some(cut) = self.find_cut(&bytes[start..][..len])?
            {
                break cut;
            }
            if bytes.len() < start + len + size {
                bytes.resize(start + len + size, 0);
            }
            match stream.read_more(&mut bytes[start + len..][..size])? {
                0 => break Cut::Between(len),
                read => len += read,
            }
        };
        bytes[start..][cut.len()..len].clone_into(&mut stream.buffered);
        buffer.start = start;
        self.advance(buffer, cut);
        Ok(())
    }

    /// Finds the next chunk in the block of `buffer`, and reads more if it has to. There is none if
    /// an earlier chunk has taken all of this block. The end of the input, `end`, is a cut.
    pub(super) fn cut_block(
        &mut self,
        store: &Store<'_>,
        end: u64,
        buffer: &mut ChunkBuffer,
    ) -> Result<()> {
        let start = self.offset;
        buffer.range = start..start;
        if buffer.block.end <= start {
            return Ok(());
        }
        if start < buffer.block.start || !buffer.is_block_read {
            let block_end = buffer.block.end.min(start + 2 * self.chunk_size as u64);
            buffer.replace_block(store, start..block_end)?;
        }
        let cut = loop {
            let block_end = buffer.block.end;
            let bytes = buffer.block_bytes(store, start..block_end);
            if block_end == end {
                break Cut::Between(bytes.len());
            }
            if let Some(cut) = self.find_cut(bytes)? {
                break cut;
            }
            let len = (2 * bytes.len()).clamp(self.chunk_size, self.max_unit());
            buffer.replace_block(store, start..end.min(start + len as u64))?;
        };
        self.advance(buffer, cut);
        Ok(())
    }

    /// Where the next chunk, which starts `bytes`, ends. `None` asks for more bytes.
    fn find_cut(&self, bytes: &[u8]) -> Result<Option<Cut>> {
        let cut = (self.job_cut)(bytes).filter(|cut| (1..=bytes.len()).contains(&cut.len()));
        if cut.is_none() && bytes.len() >= self.max_unit() {
            return Err(Error::NoCut { offset: self.offset, len: bytes.len() as u64 });
        }
        Ok(cut)
    }

    fn max_unit(&self) -> usize {
        MAX_UNIT.max(2 * self.chunk_size)
    }

    fn advance(&mut self, buffer: &mut ChunkBuffer, cut: Cut) {
        buffer.range = self.offset..self.offset + cut.len() as u64;
        buffer.continues = self.continues;
        self.offset = buffer.range.end;
        self.continues = matches!(cut, Cut::Inside(_));
    }
}
