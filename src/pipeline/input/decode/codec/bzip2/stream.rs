//! What the blocks of a bzip2 stream share: its level, and a checksum over all of them.
//!
//! A speculation starts inside a stream, so it guesses the level and knows only the later blocks. If it
//! reaches the stream's end, it keeps the check for when the reader comes with the earlier ones.

use crate::pipeline::bzip2_format::combine_checksums;

/// Consecutive blocks of one stream.
#[derive(Clone, Copy, Default)]
struct Blocks {
    level: u8,
    /// It wraps, as the rotation that it stands for does.
    count: u32,
    checksum: u32,
}

#[derive(Default)]
pub(crate) struct StreamState {
    /// Those of the current stream, as far as they have been seen.
    blocks: Blocks,
    /// The start of the current stream has not been seen.
    is_partial: bool,
    /// The last blocks of a partial stream that has ended, and the checksum that it states.
    unchecked: Option<(Blocks, u32)>,
}

impl StreamState {
    pub(crate) fn level(&self) -> u8 {
        self.blocks.level
    }

    pub(super) fn start(&mut self, level: u8, is_partial: bool) {
        self.blocks = Blocks { level, ..Blocks::default() };
        self.is_partial = is_partial;
    }

    pub(super) fn add_block(&mut self, checksum: u32) {
        self.blocks.count = self.blocks.count.wrapping_add(1);
        self.blocks.checksum = combine_checksums(self.blocks.checksum, checksum, 1);
    }

    /// Returns false if the `stated` checksum is known to be wrong.
    pub(super) fn end(&mut self, stated: u32) -> bool {
        if self.is_partial {
            self.unchecked = Some((self.blocks, stated));
        }
        self.is_partial || self.blocks.checksum == stated
    }

    /// Adds the blocks `before` a speculation's. Returns false if it would not have decoded as it has,
    /// had it known them.
    pub(crate) fn follow(&mut self, before: &Self) -> bool {
        let (later, stated) = match self.unchecked.take() {
            Some((blocks, stated)) => (blocks, Some(stated)),
            None => (self.blocks, None),
        };
        let checksum = combine_checksums(before.blocks.checksum, later.checksum, later.count);
        if stated.is_none() {
            self.blocks.checksum = checksum;
            self.is_partial = false;
        }
        later.level == before.level() && stated.is_none_or(|stated| stated == checksum)
    }
}
