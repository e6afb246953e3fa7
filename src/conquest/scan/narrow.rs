//! Stage 2 for numbers of up to four digits: makes all of a block's tokens at once.
//!
//! A lane stands for a pair of bytes. Each lane computes the token that would end in its pair, and
//! then those that do are moved to the front. For the example of [stage 1](super::grammar):
//!
//! ```text
//! pair                        2_   30   $_   A_   7_   $d   _1   23   4$
//! a number ends here          yes  yes            yes                 yes
//! lower: its last two bytes   $2   30             _7                  34
//! upper: the two before       ??   2_             _A                  12
//! are both one number?        no   no             no                  yes
//! value                       2    30             7                   1234
//! tag                         H    H              A                   D
//! ```

use fearless_simd::{mask8x64, prelude::*, u8x16, u8x64, u16x32, u64x8};

use super::grammar::{EVEN, LineBlock};
use super::{BLOCK, MARGIN, Window};
use crate::conquest::tokens::{SLACK, VALUE};
use crate::simd::has_byte_shuffle;

/// The most digits of a number.
pub(super) const DIGITS: usize = 4;
/// A lane is above this if its second byte is a digit, or a letter, which no digit touches.
const BLANK: i16 = ((b'0' as i16) << 8) - 1;

/// Stores the block's tokens at the start of `output`, and garbage after them.
#[inline(always)]
pub(super) fn decode<S: Simd>(
    simd: S,
    window: &Window,
    block: LineBlock,
    output: &mut [u16; SLACK],
) {
    let values = values(simd, window, block);
    if !has_byte_shuffle(simd) {
        return pick(values.as_array(), block, output);
    }
    let tokens = values | tags(simd, block);
    let keep = (block.last_digits | block.last_digits >> 1) & EVEN;
    if const { S::u16s::LEN == 32 } {
        compress(tokens, keep, output)
    } else {
        shuffle(tokens, keep, output)
    }
}

/// Tags and stores the numbers one at a time, which beats emulating a shuffle.
#[inline(always)]
fn pick(values: &[u16; 32], block: LineBlock, output: &mut [u16; SLACK]) {
    let mut remaining = block.last_digits;
    for token in &mut output[..block.numbers] {
        let last = remaining.trailing_zeros();
        *token = block.tag(last) | values[last as usize / 2];
        remaining &= remaining - 1;
    }
}

/// The value of the number that ends in each lane.
#[inline(always)]
fn values<S: Simd>(simd: S, window: &Window, block: LineBlock) -> u16x32<S> {
    let here = pairs::<S, 0>(simd, window);
    let ends_late = here.cast_signed().simd_gt(BLANK);
    let lower = ends_late.select(here, pairs::<S, 1>(simd, window));
    if !block.may_exceed::<2>() {
        return two_digits(lower);
    }
    let upper = ends_late.select(pairs::<S, 2>(simd, window), pairs::<S, 3>(simd, window));
    // They are one number if the two bytes where they meet are digits.
    let joined = (lower << 8).cast_signed().min(upper.cast_signed()).simd_gt(BLANK);
    two_digits(upper & joined.to_vector().cast_unsigned()) * 100 + two_digits(lower)
}

/// The block's bytes in pairs, as seen `BACK` bytes earlier. The first of a pair is the low byte.
#[inline(always)]
fn pairs<S: Simd, const BACK: usize>(simd: S, window: &Window) -> u16x32<S> {
    u8x64::from_slice(simd, &window[MARGIN - BACK..][..BLOCK]).bitcast()
}

/// The number that a pair of digits makes. A blank or a line end counts as 0.
#[inline(always)]
fn two_digits<S: Simd>(pairs: u16x32<S>) -> u16x32<S> {
    let digits: u16x32<S> = pairs.bitcast::<u8x64<S>>().saturating_sub(b'0').bitcast();
    (digits * (10 << 8 | 1)) >> 8
}

/// Moves each lane's two bits of the block's tags to the top of that lane.
#[inline(always)]
fn tags<S: Simd>(simd: S, block: LineBlock) -> u16x32<S> {
    // Eight lanes get the same quarter of the tags, and each multiplies its own bits to the top.
    let quarter = u8x64::from_fn(simd, |byte| (byte / 16 * 2 + byte % 2) as u8);
    let to_top = u16x32::from_fn(simd, |lane| 1 << (14 - lane % 8 * 2));
    let quarters = u64x8::splat(simd, block.tags).swizzle_dyn_within_blocks(quarter);
    (quarters.bitcast::<u16x32<S>>() * to_top) & !VALUE
}

/// Stores the lanes whose first byte has a bit in `keep`. It is one instruction in AVX-512.
#[inline(always)]
pub(super) fn compress<S: Simd>(tokens: u16x32<S>, keep: u64, output: &mut [u16; SLACK]) {
    let bytes = mask8x64::from_bitmask(tokens.simd, keep | keep << 1);
    let kept: u16x32<S> = tokens.bitcast::<u8x64<S>>().compress(bytes).bitcast();
    kept.store_slice(&mut output[..32]);
}

/// Does the same as [`compress`], eight lanes at a time, with shuffles from a table.
#[inline(always)]
pub(super) fn shuffle<S: Simd>(tokens: u16x32<S>, keep: u64, output: &mut [u16; SLACK]) {
    let (low, high) = tokens.split();
    let (a, b) = low.split();
    let (c, d) = high.split();
    // Fold each quarter's last four lanes into the gaps between its first four, to index the
    // table. The index is doubled, because an x86 address can be scaled by 8 but not by 16.
    let doubled = (keep << 1 | keep >> 6) & 0x01fe_01fe_01fe_01fe;
    let mut len = 0;
    for (quarter, lanes) in [a, b, c, d].into_iter().enumerate() {
        let index = usize::from((doubled >> (16 * quarter)) as u16);
        let order = u8x16::from_slice(tokens.simd, &ORDERS.as_flattened()[8 * index..][..16]);
        lanes.swizzle_dyn_within_blocks(order).store_slice(&mut output[len..][..8]);
        len += index.count_ones() as usize;
    }
}

/// For each set of eight lanes, the byte shuffle that moves those lanes to the front. The bits of
/// an index stand for lanes 0, 4, 1, 5, 2, 6, 3 and 7.
static ORDERS: [[u8; 16]; 256] = {
    let mut table = [[0; 16]; 256];
    let mut index = 0;
    while index < 256 {
        let mut lane = 0;
        let mut len = 0;
        while lane < 8 {
            if index >> (lane % 4 * 2 + lane / 4) & 1 == 1 {
                table[index][len] = 2 * lane;
                table[index][len + 1] = 2 * lane + 1;
                len += 2;
            }
            lane += 1;
        }
        index += 1;
    }
    table
};
