//! Compression, into bytes that are the same on any number of threads.

use std::io::{self, Write};

use flate2::GzHeader;
#[cfg(feature = "xz")]
use liblzma::stream::{Check, MtStreamBuilder, Stream};

use super::blocks::BlockEncoder;
use super::bzip2::{self, Bzip2Stream};
use super::gzip::GzipFile;
#[cfg(feature = "zstd")]
use super::zstd::ZstdEncoder;
use crate::pipeline::Compression;

/// Writes a trailer only when it is finished, so a partial output never looks whole.
pub(super) struct Compressor {
    pub(super) format: Compression,
    pub(super) level: u32,
    pub(super) is_bgzf: bool,
    /// Of the gzip file that the output is made from.
    pub(super) gzip_header: Option<GzHeader>,
    /// The first bytes can be replaced at the end.
    #[cfg_attr(not(feature = "zstd"), expect(dead_code))]
    can_rewrite: bool,
    block: Vec<u8>,
    /// It starts with the first block, which shows whether the output is worth threads.
    encoder: Option<Encoder>,
    /// With this and no `encoder`, part of the output may be missing, so nothing more is written.
    has_started: bool,
}

/// Those of zstd and xz write into memory.
enum Encoder {
    Gzip(BlockEncoder<GzipFile>),
    Bzip2(BlockEncoder<Bzip2Stream>),
    #[cfg(feature = "zstd")]
    Zstd(ZstdEncoder),
    #[cfg(feature = "xz")]
    Xz(liblzma::write::XzEncoder<Vec<u8>>),
}

impl Compressor {
    pub(super) fn new(format: Compression, can_rewrite: bool) -> Self {
        Self {
            format,
            level: format.default_level(),
            is_bgzf: false,
            gzip_header: None,
            can_rewrite,
            block: Vec::new(),
            encoder: None,
            has_started: false,
        }
    }

    /// For xz, the threads that fit in its share of the memory, and at least one.
    pub(super) fn thread_limit(&self) -> Option<usize> {
        #[cfg(feature = "xz")]
        if self.format == Compression::Xz {
            let per_thread = threaded_xz(self.level, 1).memusage().max(1);
            let threads = crate::pipeline::memory::max_for_xz() / per_thread;
            return Some(usize::try_from(threads).unwrap_or(usize::MAX).max(1));
        }
        None
    }

    /// Whether it has taken any bytes.
    pub(super) fn has_begun(&self) -> bool {
        !self.block.is_empty() || self.has_started
    }

    /// What an encoder emits depends on how its input is split, and our output may not. So it is given
    /// blocks of this size.
    fn block_len(&self) -> usize {
        if self.format == Compression::Bzip2 { bzip2::block_len(self.level) } else { 512 << 10 }
    }

    /// Takes some of `bytes`, and returns how many.
    pub(super) fn write(&mut self, bytes: &[u8], to: &mut dyn Write) -> io::Result<usize> {
        if self.block.len() == self.block_len() && !bytes.is_empty() {
            let mut encoder = self.take_encoder(true, to)?;
            encoder.push(&mut self.block, to)?;
            self.encoder = Some(encoder);
        }
        let len = bytes.len().min(self.block_len() - self.block.len());
        self.block.extend_from_slice(&bytes[..len]);
        Ok(len)
    }

    /// Writes the rest, and returns any bytes that are to replace the first.
    pub(super) fn finish(mut self, to: &mut dyn Write) -> io::Result<Vec<u8>> {
        let rest = match self.take_encoder(false, to)? {
            Encoder::Gzip(gzip) => gzip.finish(self.block, to),
            Encoder::Bzip2(bzip2) => bzip2.finish(self.block, to),
            #[cfg(feature = "zstd")]
            Encoder::Zstd(zstd) => return zstd.finish(&self.block, to),
            #[cfg(feature = "xz")]
            Encoder::Xz(mut xz) => xz.write_all(&self.block).and_then(|()| xz.finish()),
        };
        to.write_all(&rest?)?;
        Ok(Vec::new())
    }

    /// The caller puts it back unless it fails.
    fn take_encoder(&mut self, more_follows: bool, to: &mut dyn Write) -> io::Result<Encoder> {
        if !self.has_started {
            self.has_started = true;
            return self.start(more_follows, to);
        }
        self.encoder.take().ok_or_else(|| io::Error::other("an earlier write failed"))
    }

    /// zstd and xz get their library's threads if `more_follows` the first block.
    #[cfg_attr(not(any(feature = "xz", feature = "zstd")), expect(unused_variables))]
    fn start(&self, more_follows: bool, to: &mut dyn Write) -> io::Result<Encoder> {
        let level = self.level;
        Ok(match self.format {
            Compression::Gzip => {
                let original = self.gzip_header.as_ref();
                let file = GzipFile::start(level, self.is_bgzf, original, to)?;
                Encoder::Gzip(BlockEncoder::new(file))
            }
            Compression::Bzip2 => Encoder::Bzip2(BlockEncoder::new(Bzip2Stream::start(level, to)?)),
            #[cfg(feature = "zstd")]
            Compression::Zstd if more_follows => {
                let threads = crate::pipeline::pool::job_threads();
                Encoder::Zstd(ZstdEncoder::with_threads(level, threads, self.can_rewrite, to)?)
            }
            #[cfg(feature = "zstd")]
            Compression::Zstd => Encoder::Zstd(ZstdEncoder::with_size(level, self.block.len())?),
            #[cfg(feature = "xz")]
            Compression::Xz => {
                let limit = self.thread_limit().unwrap_or(1);
                let stream = if more_follows {
                    threaded_xz(level, crate::pipeline::pool::job_threads().min(limit)).encoder()
                } else {
                    Stream::new_easy_encoder(level, Check::Crc64)
                };
                Encoder::Xz(liblzma::write::XzEncoder::new_stream(Vec::new(), stream?))
            }
            #[allow(unreachable_patterns, reason = "the features decide which formats are left")]
            format => return Err(format.unsupported()),
        })
    }
}

impl Encoder {
    /// Encodes `block` and leaves it empty, and writes whatever is ready.
    fn push(&mut self, block: &mut Vec<u8>, to: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Gzip(gzip) => gzip.push(block, to),
            Self::Bzip2(bzip2) => bzip2.push(block, to),
            #[cfg(feature = "zstd")]
            Self::Zstd(zstd) => drain(zstd.push(block)?, to),
            #[cfg(feature = "xz")]
            Self::Xz(xz) => xz.write_all(block).and_then(|()| drain(xz.get_mut(), to)),
        }?;
        block.clear();
        Ok(())
    }
}

/// Writes what a library has `encoded` so far.
#[cfg(any(feature = "xz", feature = "zstd"))]
fn drain(encoded: &mut Vec<u8>, to: &mut dyn Write) -> io::Result<()> {
    to.write_all(encoded)?;
    encoded.clear();
    Ok(())
}

/// Only the library can join the blocks of several threads into one stream.
#[cfg(feature = "xz")]
fn threaded_xz(level: u32, threads: usize) -> MtStreamBuilder {
    let mut builder = MtStreamBuilder::new();
    builder.preset(level).check(Check::Crc64).threads(threads as u32);
    builder
}
