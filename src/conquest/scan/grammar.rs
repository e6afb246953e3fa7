//! Stage 1: checks that a block's lines are regular, and marks their numbers.
//!
//! A *regular* line is two fields or none, with any ASCII blanks around and between them, and any
//! line end. The first field is a letter or a number, and the second is a number.
//!
//! Each [class](super::classes) of byte becomes a mask, with a bit for each byte. One trick then does most of the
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
//! the line's end, and a third field would be left standing in it. The block is the 18 bytes up to
//! the last end. Borrows only go up, so the unfinished line after that disturbs nothing.

use fearless_simd::Simd;

use super::classes::{Classes, classify};
use super::{BLOCK, Window};
use crate::conquest::tokens::VALUE;

/// The first byte of each pair. At most one number ends in a pair.
pub(super) const EVEN: u64 = 0x5555_5555_5555_5555;

/// Regular lines. Its masks go on into the unfinished line after them, and its counts do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Block {
    /// The bytes of the lines.
    pub(super) len: usize,
    pub(super) lines: u64,
    pub(super) numbers: usize,
    pub(super) digits: u64,
    /// The last digit of each number.
    pub(super) last_digits: u64,
    /// The first digit of each header.
    pub(super) headers: u64,
    /// For each pair of bytes, the top two bits of a token that ends there: header, then dodge.
    pub(super) tags: u64,
}

impl Block {
    /// The top two bits of the token whose last digit is at `last`.
    #[inline(always)]
    pub(super) fn tag(self, last: u32) -> u16 {
        (self.tags.wrapping_shr(last & !1) << VALUE.count_ones()) as u16
    }

    /// Whether some number may have more digits than this.
    #[inline(always)]
    pub(super) fn has_over<const DIGITS: usize>(self) -> bool {
        excess_digits::<DIGITS>(self.digits) != 0
    }
}

/// The block in `window`, if its lines are regular and no number has over `DIGITS` digits.
#[inline(always)]
pub(super) fn check<S: Simd, const DIGITS: usize>(simd: S, window: &Window) -> Option<Block> {
    let Classes { end, digit, letter, dodge } = classify(simd, window)?;
    // The two are disjoint. Adding them keeps the compiler from going back to the vectors.
    let field = digit + letter;
    let first = end.wrapping_sub(field) & field;
    let later = (field & !(field << 1)) ^ first;
    let span = later.wrapping_sub(first);

    let letter_is_not_first = letter & !first;
    let letter_touches_digit = letter & (digit >> 1);
    let second_field_is_missing = span & end;
    let third_field = span & later;
    let number_is_too_long = excess_digits::<DIGITS>(digit);
    let faults = letter_is_not_first
        | letter_touches_digit
        | second_field_is_missing
        | third_field
        | number_is_too_long;

    let unfinished = end.leading_zeros();
    let last_digits = digit & !(digit >> 1);
    (faults << unfinished == 0).then_some(Block {
        len: BLOCK - unfinished as usize,
        lines: end.count_ones().into(),
        numbers: (last_digits << unfinished).count_ones() as usize,
        digits: digit,
        last_digits,
        headers: first & digit,
        tags: tags(end, letter, dodge),
    })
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
