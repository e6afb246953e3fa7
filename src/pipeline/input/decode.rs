//! Decompression.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::GzDecoder;

use super::stream::Reader;
use crate::pipeline::Compression;

/// Decodes every member, frame or stream. Damage, a cut-off end and trailing junk are errors.
pub(super) fn decoder(format: Compression, reader: Reader<'_>) -> io::Result<Reader<'_>> {
    let reader = BufReader::with_capacity(128 << 10, reader);
    Ok(match format {
        Compression::Gzip => Box::new(Members(Some(GzDecoder::new(reader)))),
        Compression::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(reader)),
        // The library's own limit on a window is 128 MiB.
        #[cfg(feature = "zstd")]
        Compression::Zstd => Box::new(zstd::Decoder::with_buffer(reader)?),
        #[cfg(feature = "xz")]
        Compression::Xz => {
            use liblzma::stream::{CONCATENATED, Stream};
            /// A dictionary of 128 MiB, and the decoder itself.
            const MEMORY: u64 = 129 << 20;
            let stream = Stream::new_stream_decoder(MEMORY, CONCATENATED)?;
            Box::new(Limited(liblzma::bufread::XzDecoder::new_stream(reader, stream)))
        }
        #[allow(unreachable_patterns, reason = "which formats are left depends on the features")]
        _ => return Err(format.left_out()),
    })
}

/// The members of a gzip file. Zeros after the last are padding, as a tape or `dd` leaves it.
struct Members<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let len = member.read(into)?;
            if len > 0 || into.is_empty() {
                return Ok(len);
            }
            let rest = member.get_mut();
            if rest.fill_buf()?.first().is_some_and(|&next| next != 0) {
                self.0 = self.0.take().map(|done| GzDecoder::new(done.into_inner()));
            } else if let Some(junk) = rest.bytes().find(|byte| !matches!(byte, Ok(0))) {
                junk?;
                return Err(io::Error::new(io::ErrorKind::InvalidData, "junk after the gzip data"));
            } else {
                self.0 = None;
            }
        }
        Ok(0)
    }
}

/// Words liblzma's refusal, which does not say what the limit is.
#[cfg(feature = "xz")]
struct Limited<R>(R);

#[cfg(feature = "xz")]
impl<R: Read> Read for Limited<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.0.read(into).map_err(|error| {
            match error.get_ref().and_then(|inner| inner.downcast_ref()) {
                Some(liblzma::stream::Error::MemLimit) => io::Error::other(
                    "its xz dictionary is over the limit of 128 MiB; pipe `xz -dc` in instead",
                ),
                _ => error,
            }
        })
    }
}
