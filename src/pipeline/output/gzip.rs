//! One gzip member, from blocks that are deflated side by side.
//!
//! Each block has the end of the one before as its dictionary, and a sync flush ends it on a byte
//! boundary. So the blocks join into one deflate stream, and their checksums combine into one.
//! Separate members would be simpler, but many readers silently stop after the first. Only
//! [BGZF](bgzf) output uses them.

use std::io::{self, Write};
use std::mem;
use std::ops::Range;

use flate2::{Compress, Crc, FlushCompress, GzHeader};

use super::bgzf;
use super::blocks::BlockFormat;

/// How far back deflate can refer.
const WINDOW: usize = 32 << 10;

/// A member's header, with the mtime, the name and the comment of an `original` if there is one.
fn header(original: Option<&GzHeader>) -> Vec<u8> {
    const FLAGS: usize = 3;
    const MTIME: Range<usize> = 4..8;
    const HAS_NAME: u8 = 8;
    const HAS_COMMENT: u8 = 16;
    // Deflate, on an unknown OS.
    let mut header = vec![0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
    let Some(original) = original else { return header };
    header[MTIME].copy_from_slice(&original.mtime().to_le_bytes());
    for (flag, text) in [(HAS_NAME, original.filename()), (HAS_COMMENT, original.comment())] {
        if let Some(text) = text {
            header[FLAGS] |= flag;
            header.extend_from_slice(text);
            header.push(0);
        }
    }
    header
}

/// The member, or the members of BGZF.
pub(super) struct GzipFile {
    level: flate2::Compression,
    is_bgzf: bool,
    dictionary: Vec<u8>,
    /// The last block that was written, kept so that its buffers are reused.
    spare: DeflateBlock,
    /// The checksum of the blocks that have been written.
    crc: Crc,
}

#[derive(Default)]
pub(super) struct DeflateBlock {
    level: flate2::Compression,
    is_bgzf: bool,
    is_last: bool,
    dictionary: Vec<u8>,
    plain: Vec<u8>,
    deflated: Vec<u8>,
    /// The checksum of the plain bytes, once they are deflated.
    crc: Crc,
}

impl GzipFile {
    pub(super) fn start(
        level: u32,
        is_bgzf: bool,
        original: Option<&GzHeader>,
        to: &mut dyn Write,
    ) -> io::Result<Self> {
        if !is_bgzf {
            to.write_all(&header(original))?;
        }
        Ok(Self {
            level: flate2::Compression::new(level),
            is_bgzf,
            dictionary: Vec::new(),
            spare: DeflateBlock::default(),
            crc: Crc::new(),
        })
    }
}

impl BlockFormat for GzipFile {
    type Block = DeflateBlock;

    fn next_block(&mut self, plain: &mut Vec<u8>, is_last: bool) -> DeflateBlock {
        let Self { level, is_bgzf, .. } = *self;
        let mut block = DeflateBlock { level, is_bgzf, is_last, ..mem::take(&mut self.spare) };
        mem::swap(&mut block.dictionary, &mut self.dictionary);
        plain[plain.len().saturating_sub(WINDOW)..].clone_into(&mut self.dictionary);
        mem::swap(&mut block.plain, plain);
        plain.clear();
        plain.reserve(block.plain.len());
        // This is more than deflate's worst case of nine bits a byte, so one call is enough.
        block.deflated.clear();
        block.deflated.reserve_exact(block.plain.len() + block.plain.len() / 4 + 1024);
        block
    }

    fn compress(block: &mut DeflateBlock) -> io::Result<()> {
        block.deflated.clear();
        if block.is_bgzf {
            // Each member has its own checksum.
            return bgzf::compress(&block.plain, block.level, &mut block.deflated);
        }
        // The deflater is new: a reset one keeps state, so the output would depend on scheduling.
        let zlib_header = false;
        let mut deflater = Compress::new(block.level, zlib_header);
        if !block.dictionary.is_empty() {
            deflater.set_dictionary(&block.dictionary)?;
        }
        let flush = if block.is_last { FlushCompress::Finish } else { FlushCompress::Sync };
        deflater.compress_vec(&block.plain, &mut block.deflated, flush)?;
        let is_full = block.deflated.len() == block.deflated.capacity();
        if deflater.total_in() < block.plain.len() as u64 || is_full {
            return Err(io::Error::other("the gzip encoder ran out of room"));
        }
        block.crc.reset();
        block.crc.update(&block.plain);
        Ok(())
    }

    fn write(&mut self, block: DeflateBlock, to: &mut dyn Write) -> io::Result<()> {
        self.crc.combine(&block.crc);
        to.write_all(&block.deflated)?;
        self.spare = block;
        Ok(())
    }

    fn trailer(self) -> Vec<u8> {
        if self.is_bgzf {
            return bgzf::END.to_vec();
        }
        [self.crc.sum(), self.crc.amount()].map(u32::to_le_bytes).concat()
    }
}
