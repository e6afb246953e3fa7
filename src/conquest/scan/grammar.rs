//! Stage 1: checks that a block's lines are regular, and marks their numbers.
//!
//! A *regular* line is two fields or none, with any ASCII blanks around and between them, and any
//! line end. The first field is a letter or a number, and the second is a number.
//!
//! Each class of byte becomes a mask, with a bit for each byte. One trick then does most of the
//! work: `a - b` borrows from each bit of `b` up to the next bit of `a`, and sets the bits between.
//! Here bit 0 is on the left, `_` is a blank and `$` is LF:
//!
//! ```text
//! text                             2_30$_A_7_$d_1234$A_
//! end                              ....1.....1......1..
//! digit                            1.11....1....1111...
//! letter                           ......1....1......1.
//! field   digit or letter          1.11..1.1..1.1111.1.
//! start   of a field               1.1...1.1..1.1....1.
//! first   (end - field) & field    1.....1....1......1.
//! later   start, but not first     ..1.....1....1......
//! span    later - first            11....11...11.....11
//! ```
//!
//! Each span runs from a line's first field up to its second. Without a second field it would reach
//! the line's end, and a third field would be left inside it. The block is the 18 bytes up to
//! the last end. Borrows only go up, so the unfinished line after that disturbs nothing.

use fearless_simd::{prelude::*, u8x16, u8x64};

use super::{BLOCK, MARGIN, Window};
use crate::conquest::tokens::VALUE;
use crate::simd::has_byte_shuffle;

/// The first byte of each pair. At most one number ends in a pair.
pub(super) const EVEN: u64 = 0x5555_5555_5555_5555;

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

/// The classes that each low nibble allows, and those that each high nibble does. The classes are
/// chosen so that a byte is in one if both its nibbles allow it.
const BY_NIBBLE: [[u8; 16]; 2] = {
    let mut tables = [[0; 16]; 2];
    let mut index = 0;
    while index < RANGES.len() {
        let (mut byte, last, classes) = RANGES[index];
        while byte <= last {
            tables[0][byte as usize % 16] |= classes;
            tables[1][byte as usize / 16] |= classes;
            byte += 1;
        }
        index += 1;
    }
    tables
};

/// Regular lines. The masks extend into the unfinished line after them, and the counts do not.
#[derive(Clone, Copy)]
pub(super) struct LineBlock {
    /// In bytes.
    pub(super) len: usize,
    pub(super) lines: u64,
    pub(super) numbers: usize,
    digits: u64,
    /// The last digit of each number.
    pub(super) last_digits: u64,
    /// For each pair of bytes, the top two bits of a token that ends there: header, then dodge.
    pub(super) tags: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BlockError {
    /// A line is not regular, or no line ends in the block.
    Irregular,
    TooManyDigits,
}

impl LineBlock {
    /// The top two bits of the token whose last digit is at `last`.
    #[inline(always)]
    pub(super) fn tag(self, last: u32) -> u16 {
        (self.tags.wrapping_shr(last & !1) << VALUE.count_ones()) as u16
    }

    /// Whether some number may have more digits than this.
    #[inline(always)]
    pub(super) fn may_exceed<const DIGITS: usize>(self) -> bool {
        excess_digits::<DIGITS>(self.digits) != 0
    }
}

/// The block in `window`, if its lines are regular and no number has over `DIGITS` digits. `end` has
/// its line ends, where the CR of a CRLF counts as a blank.
#[inline(always)]
pub(super) fn check<S: Simd, const DIGITS: usize>(
    simd: S,
    window: &Window,
    end: u64,
) -> Result<LineBlock, BlockError> {
    let classes = classify(u8x64::from_slice(simd, &window[MARGIN..][..BLOCK]));
    if end == 0 || classes.simd_eq(0).any_true() {
        return Err(BlockError::Irregular);
    }
    let digit = mask(classes, DIGIT);
    let letter = mask(classes, LETTER);
    let dodge = mask(classes, DODGE);
    // The two are disjoint. Adding them keeps the compiler from going back to the vectors.
    let field = digit + letter;
    let first = end.wrapping_sub(field) & field;
    let later = (field & !(field << 1)) ^ first;
    let span = later.wrapping_sub(first);

    let letter_is_not_first = letter & !first;
    let letter_touches_digit = letter & (digit >> 1);
    let second_field_is_missing = span & end;
    let third_field = span & later;
    let irregular =
        letter_is_not_first | letter_touches_digit | second_field_is_missing | third_field;

    let unfinished = end.leading_zeros();
    if (irregular | excess_digits::<DIGITS>(digit)) << unfinished != 0 {
        let is_regular = irregular << unfinished == 0;
        return Err(if is_regular { BlockError::TooManyDigits } else { BlockError::Irregular });
    }
    let last_digits = digit & !(digit >> 1);
    Ok(LineBlock {
        len: BLOCK - unfinished as usize,
        lines: end.count_ones().into(),
        numbers: (last_digits << unfinished).count_ones() as usize,
        digits: digit,
        last_digits,
        tags: tags(end, letter, dodge),
    })
}

/// The class bits of each byte.
#[inline(always)]
fn classify<S: Simd>(bytes: u8x64<S>) -> u8x64<S> {
    if has_byte_shuffle(bytes.simd) {
        let low = u8x64::block_splat(u8x16::load_array(bytes.simd, BY_NIBBLE[0]));
        let high = u8x64::block_splat(u8x16::load_array(bytes.simd, BY_NIBBLE[1]));
        let by_low = low.swizzle_dyn_within_blocks(bytes & 0x0f);
        return by_low & high.swizzle_dyn_within_blocks(bytes >> 4);
    }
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

/// The digits that come after the first `DIGITS` of their number, which is a power of two.
#[inline(always)]
fn excess_digits<const DIGITS: usize>(digit: u64) -> u64 {
    let full = (0..DIGITS.ilog2()).fold(digit, |run, step| run & (run << (1 << step)));
    full & (full << 1)
}

/// Spreads each letter over the rest of its line, and reads the result at the first byte of each
/// pair. A number that no letter reaches is a header's.
#[inline(always)]
fn tags(end: u64, letter: u64, dodge: u64) -> u64 {
    let in_action = end.wrapping_sub(letter) & !end & EVEN;
    let in_dodge = end.wrapping_sub(dodge) & EVEN;
    (in_action + 2 * in_dodge) ^ EVEN
}
