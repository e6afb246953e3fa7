//! A cache of parsed *prefixes*. A case's prefix is its shift and the blank after that.
//!
//! A file has few different prefixes. The [parser](super::parser) reads each once, and after that one
//! multiplication finds it in a table. So the fast path has no grammar of its own to get wrong.

use super::parser::CaseParser;
use crate::caesar::{Shift, kernel::VectorShift};

/// The most bytes of a prefix that is cached.
pub(super) const MAX_PREFIX: usize = 4;
/// Found by search, so that no two prefixes from -60 to 99 with the same blank share a slot.
const MULTIPLIER: u32 = 0x2701_1376;
/// No line has this key, since it goes on after a byte that is no digit.
const EMPTY_KEY: u32 = 1 << 16;

/// The prefixes that one worker has seen in one chunk.
pub(super) struct PrefixCache<'a> {
    parser: &'a CaseParser<'a>,
    slots: [PrefixSlot; 256],
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct PrefixSlot {
    key: u32,
    shift: VectorShift,
}

impl<'a> PrefixCache<'a> {
    #[inline(always)]
    pub(super) fn new(parser: &'a CaseParser<'a>) -> Self {
        let empty = PrefixSlot { key: EMPTY_KEY, shift: VectorShift::new(Shift::new(0)) };
        Self { parser, slots: [empty; _] }
    }

    /// The shift of the case that starts `text`, and the length of its prefix, if that is cached.
    #[inline(always)]
    pub(super) fn get(&self, text: &[u8]) -> Option<(&VectorShift, usize)> {
        let (key, len) = key(*text.first_chunk()?)?;
        let slot = &self.slots[slot_index(key)];
        (slot.key == key).then_some((&slot.shift, len))
    }

    /// The same by [`CaseParser::parse`], for any `line`. A short prefix is cached.
    #[inline(never)]
    pub(super) fn parse(&mut self, line: &[u8]) -> Result<Option<(VectorShift, usize)>, String> {
        let Some((shift, text)) = self.parser.parse(line)? else { return Ok(None) };
        let shift = VectorShift::new(shift);
        let len = line.len() - text.len();
        // The line may be shorter than the bytes that a key is cut from.
        let start = std::array::from_fn(|index| line.get(index).copied().unwrap_or_default());
        if let Some((key, _)) = key(start).filter(|&(_, key_len)| key_len == len) {
            self.slots[slot_index(key)] = PrefixSlot { key, shift };
        }
        Ok(Some((shift, len)))
    }
}

/// What may be a prefix, and its length: a line's `start`, up to the first later byte that cannot
/// be a digit.
#[inline(always)]
fn key(start: [u8; MAX_PREFIX]) -> Option<(u32, usize)> {
    let start = u32::from_le_bytes(start);
    // A digit has bit 4, and a space or a tab does not. Mark the top of each byte without it.
    let others = (!start & 0x1010_1000) << 3;
    let key = start & (others ^ others.checked_sub(1)?);
    Some((key, others.trailing_zeros() as usize / 8 + 1))
}

#[inline(always)]
fn slot_index(key: u32) -> usize {
    (key.wrapping_mul(MULTIPLIER) >> 24) as usize
}
