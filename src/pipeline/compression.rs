//! Compression, chosen by a file's name.

use std::io::{self, BufReader, Write};
use std::path::Path;

use super::stream::Reader;

#[derive(Clone, Copy)]
pub(super) enum Compression {
    Gzip,
    Zstd,
}

impl Compression {
    pub(super) fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        let known = [("gz", Self::Gzip), ("zst", Self::Zstd)];
        known
            .into_iter()
            .find(|(name, _)| extension.eq_ignore_ascii_case(name))
            .map(|(_, kind)| kind)
    }

    /// Decodes every member or frame. Damage, a cut-off end and trailing junk are errors.
    pub(super) fn decoder(self, reader: Reader<'_>) -> io::Result<Reader<'_>> {
        let reader = BufReader::with_capacity(128 << 10, reader);
        match self {
            Self::Gzip => Ok(Box::new(flate2::bufread::MultiGzDecoder::new(reader))),
            #[cfg(feature = "zstd")]
            Self::Zstd => Ok(Box::new(zstd::Decoder::with_buffer(reader)?)),
            #[cfg(not(feature = "zstd"))]
            Self::Zstd => Err(no_zstd()),
        }
    }
}

#[cfg(not(feature = "zstd"))]
fn no_zstd() -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "this build of vici lacks the zstd feature")
}

/// Compresses into memory, so that one that is dropped does not round off a partial output.
pub(super) struct Compressor {
    encoder: Encoder,
    /// What an encoder emits depends on how its input is split, and our output may not. So it gets
    /// whole blocks, and this is the start of the next.
    block: Vec<u8>,
}

enum Encoder {
    Gzip(Box<flate2::write::GzEncoder<Vec<u8>>>),
    #[cfg(feature = "zstd")]
    Zstd(zstd::Encoder<'static, Vec<u8>>),
}

impl Compressor {
    const BLOCK: usize = 128 << 10;

    pub(super) fn new(compression: Compression) -> io::Result<Self> {
        let encoder = match compression {
            Compression::Gzip => Encoder::Gzip(Box::new(flate2::write::GzEncoder::new(
                Vec::new(),
                flate2::Compression::default(),
            ))),
            #[cfg(feature = "zstd")]
            Compression::Zstd => {
                let mut encoder = zstd::Encoder::new(Vec::new(), zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                Encoder::Zstd(encoder)
            }
            #[cfg(not(feature = "zstd"))]
            Compression::Zstd => return Err(no_zstd()),
        };
        Ok(Self { encoder, block: Vec::new() })
    }

    /// Takes some of `bytes`, and says how many.
    pub(super) fn write(&mut self, bytes: &[u8], to: &mut impl Write) -> io::Result<usize> {
        if self.block.len() == Self::BLOCK {
            self.pass_block(to)?;
        }
        let len = bytes.len().min(Self::BLOCK - self.block.len());
        self.block.extend_from_slice(&bytes[..len]);
        Ok(len)
    }

    pub(super) fn finish(mut self, to: &mut impl Write) -> io::Result<()> {
        self.pass_block(to)?;
        to.write_all(&match self.encoder {
            Encoder::Gzip(encoder) => encoder.finish()?,
            #[cfg(feature = "zstd")]
            Encoder::Zstd(encoder) => encoder.finish()?,
        })
    }

    fn pass_block(&mut self, to: &mut impl Write) -> io::Result<()> {
        let compressed = match &mut self.encoder {
            Encoder::Gzip(encoder) => encoder.write_all(&self.block).map(|()| encoder.get_mut())?,
            #[cfg(feature = "zstd")]
            Encoder::Zstd(encoder) => encoder.write_all(&self.block).map(|()| encoder.get_mut())?,
        };
        self.block.clear();
        to.write_all(compressed).map(|()| compressed.clear())
    }
}
