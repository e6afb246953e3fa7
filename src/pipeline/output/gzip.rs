//! One gzip member, from blocks that are deflated side by side.
//!
//! Each block has the end of the one before as its dictionary, and ends on a byte with a sync flush.
//! So the blocks join into one deflate stream, and their checksums combine into one. Separate members
//! would be simpler, but many readers stop without a word after the first.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::mem;

use flate2::{Compress, Crc, FlushCompress};

use crate::pipeline::crew::{self, Chore};

/// How far back deflate can refer.
const WINDOW: usize = 32 << 10;
/// Deflate, with no name, no time and no word of the system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

/// A block's compressed bytes, and the checksum of its plain ones.
type Deflated = io::Result<(Vec<u8>, Crc)>;

pub(super) struct Gzip {
    level: flate2::Compression,
    dictionary: Vec<u8>,
    pending: VecDeque<Chore<Deflated>>,
    /// Of the blocks that have been written.
    crc: Crc,
}

impl Gzip {
    pub(super) fn start(level: u32, to: &mut impl Write) -> io::Result<Self> {
        to.write_all(&HEADER)?;
        let level = flate2::Compression::new(level);
        Ok(Self { level, dictionary: Vec::new(), pending: VecDeque::new(), crc: Crc::new() })
    }

    pub(super) fn push(&mut self, block: Vec<u8>, to: &mut impl Write) -> io::Result<()> {
        let end = block[block.len().saturating_sub(WINDOW)..].to_vec();
        let (level, dictionary) = (self.level, mem::replace(&mut self.dictionary, end));
        let task = move || deflate(level, &dictionary, &block, FlushCompress::Sync);
        self.pending.push_back(Chore::post(task));
        // Enough that no thread runs out while this one deflates.
        self.write_all_but(3 * (crew::size() - 1), to)
    }

    pub(super) fn finish(mut self, last: &[u8], to: &mut impl Write) -> io::Result<()> {
        let (mut bytes, crc) = deflate(self.level, &self.dictionary, last, FlushCompress::Finish)?;
        self.write_all_but(0, to)?;
        self.crc.combine(&crc);
        bytes.extend([self.crc.sum(), self.crc.amount()].map(u32::to_le_bytes).as_flattened());
        to.write_all(&bytes)
    }

    fn write_all_but(&mut self, left: usize, to: &mut impl Write) -> io::Result<()> {
        while self.pending.len() > left {
            let oldest = self.pending.pop_front().and_then(Chore::join);
            let (bytes, crc) =
                oldest.ok_or_else(|| io::Error::other("the gzip encoder failed"))??;
            self.crc.combine(&crc);
            to.write_all(&bytes)?;
        }
        Ok(())
    }
}

fn deflate(
    level: flate2::Compression,
    dictionary: &[u8],
    block: &[u8],
    flush: FlushCompress,
) -> Deflated {
    let mut deflater = Compress::new(level, false);
    if !dictionary.is_empty() {
        deflater.set_dictionary(dictionary)?;
    }
    // Deflate spends at most nine bits on a byte, so one call takes the whole block.
    let mut bytes = Vec::with_capacity(block.len() + block.len() / 4 + 1024);
    deflater.compress_vec(block, &mut bytes, flush)?;
    if deflater.total_in() < block.len() as u64 || bytes.len() == bytes.capacity() {
        return Err(io::Error::other("the gzip encoder ran out of room"));
    }
    let mut crc = Crc::new();
    crc.update(block);
    Ok((bytes, crc))
}
