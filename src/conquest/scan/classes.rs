//! Sorts the bytes of a block into the classes of the [grammar](super::grammar).

use fearless_simd::{prelude::*, u8x16, u8x64};

use super::{BLOCK, MARGIN, Window};
use crate::simd::{has_byte_shuffle, line_ends};

/// A mask for each class of byte but the blanks.
pub(super) struct Classes {
    /// The last byte of each line. The CR of a CRLF counts as a blank.
    pub(super) end: u64,
    pub(super) digit: u64,
    pub(super) letter: u64,
    /// The letters that are `D` or `d`.
    pub(super) dodge: u64,
}

const DIGIT: u8 = 1 << 7;
const LETTER: u8 = 1 << 6;
const DODGE: u8 = 1 << 5;
const SPACE: u8 = 1 << 1;
/// Tab, LF, vertical tab, form feed and CR.
const CONTROL: u8 = 1 << 0;

/// Every byte that a regular line may have: the first and last of a range, and their classes.
const RANGES: [(u8, u8, u8); 7] = [
    (b'0', b'9', DIGIT),
    (b'A', b'A', LETTER),
    (b'a', b'a', LETTER),
    (b'D', b'D', LETTER | DODGE),
    (b'd', b'd', LETTER | DODGE),
    (b' ', b' ', SPACE),
    (b'\t', b'\r', CONTROL),
];

/// The classes that each low half of a byte allows, and those that each high half does. The classes
/// are chosen so that a byte is in one if both its halves allow it.
const BY_HALF: [[u8; 16]; 2] = {
    let ([mut low, mut high], mut index) = ([[0; 16]; 2], 0);
    while index < RANGES.len() {
        let (mut byte, last, classes) = RANGES[index];
        while byte <= last {
            low[byte as usize % 16] |= classes;
            high[byte as usize / 16] |= classes;
            byte += 1;
        }
        index += 1;
    }
    [low, high]
};

/// `None` if no line ends among the block's 64 bytes, or one of them is in no class.
#[inline(always)]
pub(super) fn classify<S: Simd>(simd: S, window: &Window) -> Option<Classes> {
    let end = line_ends(simd, window.last_chunk()?);
    let bytes = u8x64::from_slice(simd, &window[MARGIN..][..BLOCK]);
    let classes = if has_byte_shuffle(simd) { by_halves(bytes) } else { by_ranges(bytes) };
    if end == 0 || classes.simd_eq(0).any_true() {
        return None;
    }
    Some(Classes {
        end,
        digit: mask(classes, DIGIT),
        letter: mask(classes, LETTER),
        dodge: mask(classes, DODGE),
    })
}

#[inline(always)]
fn by_halves<S: Simd>(bytes: u8x64<S>) -> u8x64<S> {
    let low = u8x64::block_splat(u8x16::load_array(bytes.simd, BY_HALF[0]));
    let high = u8x64::block_splat(u8x16::load_array(bytes.simd, BY_HALF[1]));
    low.swizzle_dyn_within_blocks(bytes & 0x0f) & high.swizzle_dyn_within_blocks(bytes >> 4)
}

#[inline(always)]
fn by_ranges<S: Simd>(bytes: u8x64<S>) -> u8x64<S> {
    let mut all = u8x64::splat(bytes.simd, 0);
    for (first, last, classes) in RANGES {
        all |= (bytes - first).simd_le(last - first).to_vector().cast_unsigned() & classes;
    }
    all
}

#[inline(always)]
fn mask<S: Simd>(classes: u8x64<S>, class: u8) -> u64 {
    (classes & class).simd_eq(class).to_bitmask()
}
