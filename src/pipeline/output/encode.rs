//! Compression, into bytes that are the same on any number of threads.

use std::io::{self, Write};
use std::panic::RefUnwindSafe;

use super::gzip::Gzip;
use crate::pipeline::Compression;

/// What an encoder emits depends on how its input is split, and our output may not. So it is given
/// blocks of this size.
const BLOCK: usize = 512 << 10;

/// Writes an end only when it is finished, so one that is dropped does not round off a partial output.
pub(super) struct Compressor {
    pub(super) format: Compression,
    pub(super) level: u32,
    pub(super) is_bgzf: bool,
    block: Vec<u8>,
    /// It starts with the first block, which shows whether the output is worth threads.
    encoder: Option<Encoder>,
    /// Part of the output may be missing, so nothing more is written.
    failed: bool,
}

enum Encoder {
    Gzip(Gzip),
    Library(Box<dyn Buffered>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Length {
    OneBlock,
    Longer,
}

impl Compressor {
    pub(super) fn new(format: Compression) -> Self {
        let level = format.default_level();
        Self { format, level, is_bgzf: false, block: Vec::new(), encoder: None, failed: false }
    }

    pub(super) fn thread_limit(&self) -> Option<usize> {
        match self.format {
            #[cfg(feature = "xz")]
            Compression::Xz => Some(xz_thread_limit(self.level)),
            _ => None,
        }
    }

    /// Takes some of `bytes`, and says how many.
    pub(super) fn write(&mut self, bytes: &[u8], to: &mut impl Write) -> io::Result<usize> {
        if self.block.len() == BLOCK && !bytes.is_empty() {
            let encoder = self.take_encoder(Length::Longer, to)?;
            self.failed = true;
            match self.encoder.insert(encoder) {
                Encoder::Gzip(gzip) => gzip.push(&mut self.block, to)?,
                Encoder::Library(encoder) => {
                    encoder.write_all(&self.block)?;
                    self.block.clear();
                    to.write_all(encoder.buffer())?;
                    encoder.buffer().clear();
                }
            }
            self.failed = false;
        }
        let len = bytes.len().min(BLOCK - self.block.len());
        self.block.extend_from_slice(&bytes[..len]);
        Ok(len)
    }

    pub(super) fn finish(mut self, to: &mut impl Write) -> io::Result<()> {
        match self.take_encoder(Length::OneBlock, to)? {
            Encoder::Gzip(gzip) => gzip.finish(self.block, to),
            Encoder::Library(mut encoder) => {
                encoder.write_all(&self.block)?;
                to.write_all(&encoder.finish()?)
            }
        }
    }

    fn take_encoder(&mut self, length: Length, to: &mut impl Write) -> io::Result<Encoder> {
        if self.failed {
            return Err(io::Error::other("an earlier write failed"));
        }
        if let Some(encoder) = self.encoder.take() {
            return Ok(encoder);
        }
        Ok(Encoder::Library(match (self.format, length) {
            (Compression::Gzip, _) => {
                return Gzip::start(self.level, self.is_bgzf, to).map(Encoder::Gzip);
            }
            (Compression::Bzip2, _) => Box::new(bzip2::write::BzEncoder::new(
                Vec::new(),
                bzip2::Compression::new(self.level),
            )),
            // Only the library can join the work of several threads into one frame.
            #[cfg(feature = "zstd")]
            (Compression::Zstd, _) => {
                let mut encoder = zstd::Encoder::new(Vec::new(), self.level.cast_signed())?;
                encoder.include_checksum(true)?;
                if length == Length::Longer {
                    encoder.multithread(crate::pipeline::pool::job_threads() as u32)?;
                }
                Box::new(encoder)
            }
            #[cfg(feature = "xz")]
            (Compression::Xz, _) => {
                use liblzma::stream::{Check, Stream};
                let threads = crate::pipeline::pool::job_threads().min(xz_thread_limit(self.level));
                let stream = match length {
                    Length::OneBlock => Stream::new_easy_encoder(self.level, Check::Crc64),
                    Length::Longer => threaded_xz(self.level, threads).encoder(),
                };
                Box::new(liblzma::write::XzEncoder::new_stream(Vec::new(), stream?))
            }
            #[allow(
                unreachable_patterns,
                reason = "which formats are left depends on the features"
            )]
            (format, _) => return Err(format.unsupported()),
        }))
    }
}

#[cfg(feature = "xz")]
fn threaded_xz(level: u32, threads: usize) -> liblzma::stream::MtStreamBuilder {
    let mut builder = liblzma::stream::MtStreamBuilder::new();
    builder.preset(level).check(liblzma::stream::Check::Crc64).threads(threads as u32);
    builder
}

/// The threads that fit in xz's share of the memory, and at least one.
#[cfg(feature = "xz")]
fn xz_thread_limit(level: u32) -> usize {
    let threads = crate::pipeline::memory::max_for_xz() / threaded_xz(level, 1).memusage().max(1);
    usize::try_from(threads).unwrap_or(usize::MAX).max(1)
}

/// A library's encoder that writes into memory.
trait Buffered: Write + Send + Sync + RefUnwindSafe {
    fn buffer(&mut self) -> &mut Vec<u8>;
    fn finish(self: Box<Self>) -> io::Result<Vec<u8>>;
}

macro_rules! buffered {
    ($encoder:ty) => {
        impl Buffered for $encoder {
            fn buffer(&mut self) -> &mut Vec<u8> {
                self.get_mut()
            }

            fn finish(self: Box<Self>) -> io::Result<Vec<u8>> {
                <$encoder>::finish(*self)
            }
        }
    };
}

buffered!(bzip2::write::BzEncoder<Vec<u8>>);
#[cfg(feature = "xz")]
buffered!(liblzma::write::XzEncoder<Vec<u8>>);
#[cfg(feature = "zstd")]
buffered!(zstd::Encoder<'static, Vec<u8>>);
