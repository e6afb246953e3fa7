//! One bzip2 stream, from blocks that are compressed side by side.
//!
//! The library makes a whole stream of each block. Its header and its end are cut off, and the rest is
//! shifted to the bit where the block before ended.

use std::io::{self, Write};
use std::mem;

use bzip2::write::BzEncoder;

use super::blocks::BlockFormat;
use crate::pipeline::bzip2_format::{self as format, CHECKSUM_BITS, HEADER_LEN, MARK_BITS, Mark};

/// The plain bytes of a block: a little less than it holds, as a run of four bytes is coded in five.
pub(super) fn block_len(level: u32) -> usize {
    level as usize * 99_900
}

pub(super) struct Bzip2Stream {
    level: u32,
    /// The checksum of the blocks that have been written.
    checksum: u32,
    /// The last bits of those, which make no whole byte, in the low `tail_len` bits.
    tail: u8,
    tail_len: usize,
    shifted: Vec<u8>,
}

pub(super) struct Bzip2Block {
    level: u32,
    plain: Vec<u8>,
    stream: Vec<u8>,
    /// It has so many runs of four that the library has made two blocks of it.
    is_split: bool,
}

impl Bzip2Stream {
    pub(super) fn start(level: u32, to: &mut dyn Write) -> io::Result<Self> {
        to.write_all(&format::header(level as u8))?;
        Ok(Self { level, checksum: 0, tail: 0, tail_len: 0, shifted: Vec::new() })
    }
}

impl BlockFormat for Bzip2Stream {
    type Block = Bzip2Block;

    fn next_block(&mut self, plain: &mut Vec<u8>, _: bool) -> Bzip2Block {
        let plain = mem::replace(plain, Vec::with_capacity(plain.len()));
        Bzip2Block { level: self.level, plain, stream: Vec::new(), is_split: false }
    }

    fn compress(block: &mut Bzip2Block) -> io::Result<()> {
        let mut encoder = BzEncoder::new(Vec::new(), bzip2::Compression::new(block.level));
        encoder.write_all(&block.plain)?;
        // It writes nothing before the end, unless a block is full.
        block.is_split = encoder.total_out() > 0;
        block.stream = encoder.finish()?;
        Ok(())
    }

    fn write(&mut self, block: Bzip2Block, to: &mut dyn Write) -> io::Result<()> {
        let Bzip2Block { plain, mut stream, is_split, .. } = block;
        let blocks = u32::from(!plain.is_empty()) + u32::from(is_split);
        let (end, checksum) = find_end(&stream).ok_or(io::ErrorKind::InvalidData)?;
        self.checksum = format::combine_checksums(self.checksum, checksum, blocks);
        // The tail takes the place of the header's last bits.
        stream[HEADER_LEN - 1] = self.tail;
        let start = 8 * HEADER_LEN - self.tail_len;
        format::copy_bits(&stream, start, (end - start) / 8, &mut self.shifted);
        self.tail_len = (end - start) % 8;
        self.tail = format::read_bits(&stream, end - 8, 8).unwrap_or_default() as u8;
        to.write_all(&self.shifted)
    }

    fn trailer(self) -> Vec<u8> {
        let mut bits = u128::from(self.tail);
        bits = bits << MARK_BITS | Mark::End as u128;
        bits = bits << CHECKSUM_BITS | u128::from(self.checksum);
        let len = self.tail_len + MARK_BITS + CHECKSUM_BITS;
        let at_top = bits << (u128::BITS as usize - len);
        at_top.to_be_bytes()[..len.div_ceil(8)].to_vec()
    }
}

/// The bit at which the last block of a whole `stream` ends, and the stream's checksum.
fn find_end(stream: &[u8]) -> Option<(usize, u32)> {
    const MAX_PADDING: usize = 7;
    let earliest = (8 * stream.len()).checked_sub(MARK_BITS + CHECKSUM_BITS + MAX_PADDING)?;
    let (end, _) = format::marks(stream, earliest).next()?;
    let checksum = format::read_bits(stream, end + MARK_BITS, CHECKSUM_BITS)?;
    Some((end, checksum as u32))
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use proptest::prelude::*;

    use super::*;
    use crate::pipeline::output::blocks::BlockEncoder;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(40))]

        /// With about 81 runs of four, a block is just full.
        #[test]
        fn the_blocks_make_one_stream_however_full_they_are(
            blocks in prop::collection::vec((prop_oneof![0..3_usize, 78..86_usize, 86..20_000_usize], any::<u64>()), 0..4),
            last_len in 0..50_usize,
        ) {
            let mut file = Vec::new();
            let mut encoder = BlockEncoder::new(Bzip2Stream::start(1, &mut file).unwrap());
            let mut text = Vec::new();
            for (runs, seed) in blocks {
                let mut plain = b"....,,,,".repeat(runs.div_ceil(2));
                plain.truncate(4 * runs);
                plain.extend(crate::workload::Workload::Text.to_vec(block_len(1) - 4 * runs, seed).unwrap());
                text.extend(&plain);
                encoder.push(&mut plain, &mut file).unwrap();
            }
            text.resize(text.len() + last_len, b'z');
            let trailer = encoder.finish(vec![b'z'; last_len], &mut file).unwrap();
            file.extend(trailer);
            // This reader stops after the first stream.
            let mut reader = bzip2::bufread::BzDecoder::new(&file[..]);
            let mut decoded = Vec::new();
            reader.read_to_end(&mut decoded).unwrap();
            prop_assert!(decoded == text && reader.into_inner().is_empty());
        }
    }
}
