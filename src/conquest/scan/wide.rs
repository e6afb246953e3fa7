//! Stage 2 for numbers of up to sixteen digits.
//!
//! [`gather`] lays out, for each number of a block, the 16 bytes that end with it. After many blocks,
//! [`decode`] turns those into values, eight numbers at a time, by joining neighbours until one is
//! left. For the last number in the example of [stage 1](super::grammar):
//!
//! ```text
//! bytes                   _ 3 0 $ _ A _ 7 _ $ d _ 1 2 3 4
//! up to the last blank    x x x x x x x x x x x x . . . .
//! digits                  0 0 0 0 0 0 0 0 0 0 0 0 1 2 3 4
//! twos                      0   0   0   0   0   0  12  34
//! fours                         0       0       0    1234
//! eights                                0            1234
//! ```

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::{i16x32, i32x16, prelude::*, u8x64, u16x32, u64x8};

use super::grammar::LineBlock;
use super::{MARGIN, Window};
use crate::conquest::tokens::{SLACK, WIDE};

/// The most digits of a number. That is too few to pass the limit on health and damage.
pub(super) const DIGITS: usize = 16;
/// The slots of the wide array that a number's bytes fill until it is decoded.
pub(super) const SLOTS: usize = DIGITS / size_of::<u64>();
/// The numbers that are decoded together.
const GROUP: usize = 8;

/// Stores the tags of the block's tokens at the start of `packed`, and the bytes of their numbers at
/// the start of `slots`.
#[inline(always)]
pub(super) fn gather(
    window: &Window,
    block: LineBlock,
    packed: &mut [u16; SLACK],
    slots: &mut [u64],
) {
    let numbers: &mut [[u8; DIGITS]] = cast_slice_mut(&mut slots[..SLOTS * SLACK]);
    let mut remaining = block.last_digits;
    // Going by twos makes the loop's end easier to predict. An extra number is ignored.
    for pair in 0..block.numbers.min(SLACK).div_ceil(2) {
        for index in [2 * pair, 2 * pair + 1] {
            let last = remaining.trailing_zeros();
            let start = MARGIN + last as usize + 1 - DIGITS;
            numbers[index].copy_from_slice(&window[start..][..DIGITS]);
            packed[index] = block.tag(last);
            remaining &= remaining.wrapping_sub(1);
        }
    }
}

/// Completes the tokens that were gathered, and leaves their values at the start of `slots`.
#[inline(always)]
pub(super) fn decode<S: Simd>(simd: S, packed: &mut [u16], slots: &mut [u64]) {
    for first in (0..packed.len()).step_by(GROUP) {
        let (low, high) = cast_slice(&slots[SLOTS * first..][..SLOTS * GROUP]).split_at(64);
        let low = fours(trailing_digits(u8x64::from_slice(simd, low)));
        let high = fours(trailing_digits(u8x64::from_slice(simd, high)));
        let eights: u64x8<S> = join(low.saturating_narrow(high), 10_000).bitcast();
        let values = (eights & 0xffff_ffff) * 100_000_000 + (eights >> 32);
        values.store_slice(&mut slots[first..][..GROUP]);
    }
    for (token, &mut value) in packed.iter_mut().zip(slots) {
        *token |= value.min(WIDE.into()) as u16;
    }
}

/// In each 16 bytes, the values of the digits after the last blank or line end, and zeros before.
#[inline(always)]
fn trailing_digits<S: Simd>(bytes: u8x64<S>) -> u8x64<S> {
    let mut others = bytes.cast_signed().simd_lt(b'0'.cast_signed()).to_vector();
    others |= others.slide_within_blocks::<1>(0);
    others |= others.slide_within_blocks::<2>(0);
    others |= others.slide_within_blocks::<4>(0);
    others |= others.slide_within_blocks::<8>(0);
    bytes & 0x0f & !others.cast_unsigned()
}

#[inline(always)]
fn fours<S: Simd>(digits: u8x64<S>) -> i32x16<S> {
    let twos = (digits.bitcast::<u16x32<S>>() * (10 << 8 | 1)) >> 8;
    join(twos.cast_signed(), 100)
}

/// Each pair of lanes as one number, in which the first is worth `base` times the second.
#[inline(always)]
fn join<S: Simd>(lanes: i16x32<S>, base: i16) -> i32x16<S> {
    lanes.pairwise_dot_product(i16x32::from_fn(lanes.simd, |lane| [base, 1][lane % 2]))
}
