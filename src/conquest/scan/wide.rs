//! Stage 2 for numbers of up to sixteen digits: makes a block's tokens one at a time.
//!
//! A number is one vector, whose digits are joined in pairs until two halves are left. For the last
//! number in the example of [stage 1](super::grammar):
//!
//! ```text
//! the 16 bytes that end with it   _ 3 0 $ _ A _ 7 _ $ d _ 1 2 3 4
//! its own digits                  0 0 0 0 0 0 0 0 0 0 0 0 1 2 3 4
//! twos                              0   0   0   0   0   0  12  34
//! fours                                 0       0       0    1234
//! eights                                        0            1234
//! ```

use fearless_simd::{prelude::*, u8x16, u16x8, u64x2};

use super::grammar::Block;
use super::{BLOCK, MARGIN, Window};
use crate::conquest::tokens::{SLACK, VALUE, WIDE};

/// The most digits of a number. That is too few to pass the limit on health and damage.
pub(super) const DIGITS: usize = 16;

/// Stores the block's tokens at the start of `words`, and their values at the start of `values`.
#[inline(always)]
pub(super) fn decode<S: Simd>(
    simd: S,
    window: &Window,
    block: Block,
    words: &mut [u16; SLACK],
    values: &mut [u64],
) {
    let (mut firsts, mut lasts) = (block.digits & !(block.digits << 1), block.last_digits);
    for (word, value) in words[..block.numbers].iter_mut().zip(values) {
        // The remainders change nothing, and spare the checks of bounds.
        let last = lasts.trailing_zeros() as usize % BLOCK;
        let len = (last - firsts.trailing_zeros() as usize) % DIGITS + 1;
        let bytes = u8x16::from_slice(simd, &window[MARGIN + last + 1 - DIGITS..][..DIGITS]);
        *value = number(bytes, len);
        let tag = ((block.tags >> (last & !1)) << VALUE.count_ones()) as u16;
        *word = tag | (*value).min(WIDE.into()) as u16;
        (firsts, lasts) = (firsts & firsts.wrapping_sub(1), lasts & lasts.wrapping_sub(1));
    }
}

/// The number that the last `len` bytes spell.
#[inline(always)]
fn number<S: Simd>(bytes: u8x16<S>, len: usize) -> u64 {
    /// A window of this keeps the values of the last digits.
    const LAST: [[u8; DIGITS]; 2] = [[0; DIGITS], [0x0f; DIGITS]];

    let digits = bytes & u8x16::from_slice(bytes.simd, &LAST.as_flattened()[len..][..DIGITS]);
    let twos = ((digits.bitcast::<u16x8<S>>() * (10 << 8 | 1)) >> 8).cast_signed();
    let fours = twos.pairwise_dot_product([100, 1, 100, 1, 100, 1, 100, 1]);
    let fours = fours.saturating_narrow(fours);
    let eights = fours.pairwise_dot_product([10_000, 1, 10_000, 1, 0, 0, 0, 0]);
    let halves = eights.bitcast::<u64x2<S>>()[0];
    (halves & 0xffff_ffff) * 100_000_000 + (halves >> 32)
}
