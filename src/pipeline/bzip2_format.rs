//! The framing of a bzip2 stream, which vici splits and joins. The `bzip2` crate codes the blocks.
//!
//! ```text
//! stream   "BZh" level | block | block | ... | end mark, the stream's checksum, zeros up to a whole byte
//! block    block mark, the block's checksum, the coded text
//! ```
//!
//! A block needs nothing of its stream but the level. It is of any number of bits, and does not state
//! it, so the next is found by its mark. Bits are counted from the top of each byte.

pub(super) const HEADER_LEN: usize = 4;
pub(super) const MARK_BITS: usize = 48;
pub(super) const CHECKSUM_BITS: usize = 32;

/// A stream's first bytes. A block holds up to `level` times 100,000 bytes, after its runs are coded.
pub(super) fn header(level: u8) -> [u8; HEADER_LEN] {
    [b'B', b'Z', b'h', b'0' + level]
}

/// The checksum of a stream, from that of its first blocks and that of `later_blocks` more.
pub(super) fn combine_checksums(first: u32, later: u32, later_blocks: u32) -> u32 {
    first.rotate_left(later_blocks) ^ later
}

/// What follows a header or a block. The same bits can also occur inside a block, but no two marks
/// start less than a byte apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub(super) enum Mark {
    Block = 0x3141_5926_5359,
    End = 0x1772_4538_5090,
}

impl Mark {
    const ALL: [Self; 2] = [Self::Block, Self::End];

    /// The mark that starts at `bit`, if any.
    pub(super) fn at(bytes: &[u8], bit: usize) -> Option<Self> {
        let bits = read_bits(bytes, bit, MARK_BITS)?;
        Self::ALL.into_iter().find(|&mark| mark as u64 == bits)
    }
}

/// A mark fills the two bytes after its first. For each of those, and each value that it may have, this
/// has the bits of the first byte at which a mark could start.
static POSSIBLE_STARTS: [[u8; 256]; 2] = {
    let mut table = [[0; 256]; 2];
    let mut index = 0;
    while index < 8 * Mark::ALL.len() {
        let start = index % 8;
        let bytes = ((Mark::ALL[index / 8] as u64) << (64 - MARK_BITS - start)).to_be_bytes();
        table[0][bytes[1] as usize] |= 1 << start;
        table[1][bytes[2] as usize] |= 1 << start;
        index += 1;
    }
    table
};

/// Each whole mark in `bytes` from the bit `from` on, with its first bit.
pub(super) fn marks(bytes: &[u8], from: usize) -> impl Iterator<Item = (usize, Mark)> {
    let may_start = |window: &[u8]| {
        POSSIBLE_STARTS[0][usize::from(window[1])] & POSSIBLE_STARTS[1][usize::from(window[2])] != 0
    };
    let windows = bytes.windows(3).enumerate().skip(from / 8);
    let candidates = windows.filter(move |(_, window)| may_start(window));
    let bits = candidates.flat_map(move |(offset, _)| from.max(8 * offset)..8 * (offset + 1));
    bits.filter_map(|bit| Some((bit, Mark::at(bytes, bit)?)))
}

/// The number in the `len` bits from `bit` on, if `bytes` has them all. `len` is at most 56.
pub(super) fn read_bits(bytes: &[u8], bit: usize, len: usize) -> Option<u64> {
    let end = bit + len;
    let covering = bytes.get(bit / 8..end.div_ceil(8))?;
    let number = covering.iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
    let excess = end.next_multiple_of(8) - end;
    Some(number >> excess & ((1 << len) - 1))
}

/// Replaces `into` with the `len` bytes that start at `bit`, all of which `bytes` has.
pub(super) fn copy_bits(bytes: &[u8], bit: usize, len: usize, into: &mut Vec<u8>) {
    let bytes = &bytes[bit / 8..];
    into.clear();
    match bit % 8 {
        0 => into.extend_from_slice(&bytes[..len]),
        shift => {
            let pairs = bytes[..len].iter().zip(&bytes[1..=len]);
            into.extend(pairs.map(|(high, low)| high << shift | low >> (8 - shift)));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn no_two_marks_start_less_than_a_byte_apart() {
        for (first, second) in Mark::ALL.into_iter().flat_map(|a| Mark::ALL.map(|b| (a, b))) {
            // A decoder may have checked only the first 40 bits of one of them.
            for distance in 1..8 {
                let shared = |mark: Mark, start: usize| (mark as u64) << (16 + start) >> 32;
                assert_ne!(shared(first, distance), shared(second, 0));
            }
        }
    }

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn the_search_finds_what_a_look_at_every_bit_does(
            mut bits in prop::collection::vec(any::<bool>(), 0..300),
            planted in prop::collection::vec((any::<prop::sample::Index>(), 0..2_usize), 0..4),
            from in 0..100_usize,
        ) {
            let bits_of = |mark: Mark| (0..MARK_BITS).rev().map(move |bit| mark as u64 >> bit & 1 == 1);
            for (index, kind) in planted {
                let start = index.index(bits.len() + 1);
                bits.splice(start..start, bits_of(Mark::ALL[kind]));
            }
            bits.truncate(bits.len() / 8 * 8);
            let pack = |byte: &[bool]| byte.iter().fold(0, |sum, &bit| sum << 1 | u8::from(bit));
            let bytes: Vec<u8> = bits.chunks(8).map(pack).collect();
            let mut expected = Vec::new();
            for (start, window) in bits.windows(MARK_BITS).enumerate().skip(from) {
                let is_here = |mark: &Mark| bits_of(*mark).eq(window.iter().copied());
                expected.extend(Mark::ALL.into_iter().find(is_here).map(|mark| (start, mark)));
            }
            prop_assert_eq!(marks(&bytes, from).collect::<Vec<_>>(), expected);
        }
    }
}
