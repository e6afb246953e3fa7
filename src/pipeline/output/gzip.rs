//! One gzip member, from blocks that are deflated side by side.
//!
//! Each block has the end of the one before as its dictionary, and a sync flush ends it on a byte
//! boundary. So the blocks join into one deflate stream, and their checksums combine into one.
//! Separate members would be simpler, but many readers silently stop after the first. Only
//! [BGZF](bgzf) output uses them.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::mem;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use flate2::{Compress, Crc, FlushCompress, GzHeader};

use super::bgzf;
use crate::pipeline::{lock, pool};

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

pub(super) struct GzipEncoder {
    level: flate2::Compression,
    is_bgzf: bool,
    dictionary: Vec<u8>,
    pending: VecDeque<Arc<PendingBlock>>,
    /// The last block that was written, kept so that its buffers are reused.
    spare: DeflateBlock,
    /// The checksum of the blocks that have been written.
    crc: Crc,
}

impl GzipEncoder {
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
            pending: VecDeque::new(),
            spare: DeflateBlock::default(),
            crc: Crc::new(),
        })
    }

    /// Takes the bytes of `plain` as the next block, and leaves it empty.
    ///
    /// The oldest blocks are written until the pool has room for it. If it has none at all, this thread
    /// deflates the block itself.
    pub(super) fn push(&mut self, plain: &mut Vec<u8>, to: &mut dyn Write) -> io::Result<()> {
        let limit = pool::spawn_limit();
        while self.pending.len() >= limit && self.write_oldest(to)? {}
        let block = self.next_block(plain);
        if limit == 0 {
            return self.write(block, to);
        }
        self.pending.push_back(PendingBlock::spawn(block));
        Ok(())
    }

    /// Writes the pending blocks, and returns the rest of the output: the `last` block and the trailer.
    pub(super) fn finish(mut self, mut last: Vec<u8>, to: &mut dyn Write) -> io::Result<Vec<u8>> {
        let mut block = DeflateBlock { is_last: true, ..self.next_block(&mut last) };
        while self.write_oldest(to)? {}
        self.crc.combine(&block.finish()?);
        if self.is_bgzf {
            block.deflated.extend(bgzf::END);
        } else {
            let trailer = [self.crc.sum(), self.crc.amount()].map(u32::to_le_bytes);
            block.deflated.extend(trailer.as_flattened());
        }
        Ok(block.deflated)
    }

    fn next_block(&mut self, plain: &mut Vec<u8>) -> DeflateBlock {
        let mut block =
            DeflateBlock { level: self.level, is_bgzf: self.is_bgzf, ..mem::take(&mut self.spare) };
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

    /// Returns false if no block is pending.
    fn write_oldest(&mut self, to: &mut dyn Write) -> io::Result<bool> {
        let Some(oldest) = self.pending.pop_front() else { return Ok(false) };
        // While another thread has the oldest block, this one deflates later ones.
        let mut later = self.pending.iter();
        while !oldest.deflate_unless_busy()
            && let Some(block) = later.next()
        {
            block.deflate_unless_busy();
        }
        if let Some(block) = lock(&oldest.block).take() {
            self.write(block, to)?;
        }
        Ok(true)
    }

    fn write(&mut self, mut block: DeflateBlock, to: &mut dyn Write) -> io::Result<()> {
        self.crc.combine(&block.finish()?);
        to.write_all(&block.deflated)?;
        self.spare = block;
        Ok(())
    }
}

/// A block that is not yet written. Whichever thread comes to it first deflates it.
struct PendingBlock {
    block: Mutex<Option<DeflateBlock>>,
}

impl PendingBlock {
    fn spawn(block: DeflateBlock) -> Arc<Self> {
        let pending = Arc::new(Self { block: Mutex::new(Some(block)) });
        let in_pool = Arc::clone(&pending);
        rayon::spawn_fifo(move || _ = in_pool.deflate_unless_busy());
        pending
    }

    /// Returns false if another thread has the block.
    fn deflate_unless_busy(&self) -> bool {
        let Ok(mut block) = self.block.try_lock() else { return false };
        if let Some(block @ DeflateBlock { crc: None, .. }) = &mut *block {
            // If this fails, the writer tries again and reports the error.
            block.crc = block.deflate().ok();
        }
        true
    }
}

#[derive(Default)]
struct DeflateBlock {
    level: flate2::Compression,
    is_bgzf: bool,
    is_last: bool,
    dictionary: Vec<u8>,
    plain: Vec<u8>,
    deflated: Vec<u8>,
    /// The checksum of the plain bytes, once they are deflated.
    crc: Option<Crc>,
}

impl DeflateBlock {
    /// Deflates the block, unless another thread has, and takes its checksum.
    fn finish(&mut self) -> io::Result<Crc> {
        self.crc.take().map_or_else(|| self.deflate(), Ok)
    }

    fn deflate(&mut self) -> io::Result<Crc> {
        self.deflated.clear();
        if self.is_bgzf {
            // Each member has its own checksum.
            bgzf::compress(&self.plain, self.level, &mut self.deflated)?;
            return Ok(Crc::new());
        }
        // The deflater is new: a reset one keeps state, so the output would depend on scheduling.
        let zlib_header = false;
        let mut deflater = Compress::new(self.level, zlib_header);
        if !self.dictionary.is_empty() {
            deflater.set_dictionary(&self.dictionary)?;
        }
        let flush = if self.is_last { FlushCompress::Finish } else { FlushCompress::Sync };
        deflater.compress_vec(&self.plain, &mut self.deflated, flush)?;
        let is_full = self.deflated.len() == self.deflated.capacity();
        if deflater.total_in() < self.plain.len() as u64 || is_full {
            return Err(io::Error::other("the gzip encoder ran out of room"));
        }
        let mut crc = Crc::new();
        crc.update(&self.plain);
        Ok(crc)
    }
}
