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

/// A writer that compresses, or does not.
pub(super) enum Encoder<W: Write> {
    Plain(W),
    Gzip(Box<flate2::write::GzEncoder<W>>),
    #[cfg(feature = "zstd")]
    Zstd(zstd::Encoder<'static, W>),
}

impl<W: Write> Encoder<W> {
    pub(super) fn new(writer: W, compression: Option<Compression>) -> io::Result<Self> {
        match compression {
            None => Ok(Self::Plain(writer)),
            Some(Compression::Gzip) => {
                let level = flate2::Compression::default();
                Ok(Self::Gzip(Box::new(flate2::write::GzEncoder::new(writer, level))))
            }
            #[cfg(feature = "zstd")]
            Some(Compression::Zstd) => {
                let mut encoder = zstd::Encoder::new(writer, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                Ok(Self::Zstd(encoder))
            }
            #[cfg(not(feature = "zstd"))]
            Some(Compression::Zstd) => Err(no_zstd()),
        }
    }

    pub(super) fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Plain(writer) => writer,
            Self::Gzip(encoder) => encoder,
            #[cfg(feature = "zstd")]
            Self::Zstd(encoder) => encoder,
        }
    }

    pub(super) fn finish(self) -> io::Result<W> {
        match self {
            Self::Plain(writer) => Ok(writer),
            Self::Gzip(encoder) => encoder.finish(),
            #[cfg(feature = "zstd")]
            Self::Zstd(encoder) => encoder.finish(),
        }
    }
}
