//! One interface to the four decompression libraries.

mod bzip2;
mod gzip;
#[cfg(feature = "xz")]
mod xz;
#[cfg(feature = "zstd")]
mod zstd;

use std::io;

use super::buffer::DecodeBuffer;
use crate::pipeline::Compression;

/// Decodes one part after another, and checks each one's checksum.
///
/// The bytes that it writes before an error do not depend on the sizes of the buffers that it is
/// given. That is why a damaged file gives the same bytes on any number of threads.
pub(super) trait Codec: Send {
    /// Reads no further than the end of the part. `output` is not empty.
    fn decode(&mut self, input: &[u8], output: &mut [u8]) -> CodecStep;

    /// The stream that its parts are the blocks of.
    fn bzip2_stream(&mut self) -> Option<&mut bzip2::StreamState> {
        None
    }
}

/// What one call of a codec did.
pub(super) struct CodecStep {
    pub(super) read: usize,
    pub(super) written: usize,
    pub(super) state: PartState,
}

#[derive(Clone, PartialEq)]
pub(super) enum PartState {
    /// Before a member, frame or stream, or after one.
    Between,
    /// Inside a bzip2 stream, at the byte in which a block starts.
    BeforeBlock,
    /// In a part, and in need of more input.
    Reading,
    /// The decoder has found that the unread bytes are too few for its codec to go on.
    Stuck,
    /// In a part, and perhaps with more to write for the input that it has had.
    Writing,
    /// The input has ended, after a whole part.
    Ended,
    Failed(DecodeError),
}

/// Why decoding cannot go on.
#[derive(Clone, PartialEq)]
pub(super) enum DecodeError {
    Damaged(String),
    CutOff,
    NoEndMarker,
    #[cfg_attr(not(feature = "xz"), expect(dead_code))]
    UnknownCheck,
    Junk,
    #[cfg_attr(not(any(feature = "xz", feature = "zstd")), expect(dead_code))]
    LargeWindow,
    NoMemory,
}

/// What a codec may use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CodecMode {
    /// A zstd window or an xz dictionary of up to 8 MiB, so that each thread can have two codecs.
    SmallWindow,
    /// One of up to 128 MiB.
    AnyWindow,
    /// As `AnyWindow`, but the blocks of the first xz stream go to this many of liblzma's threads.
    Threads(usize),
    /// It starts at a block, in a bzip2 stream of this level.
    InStream(u8),
}

#[cfg(any(feature = "xz", feature = "zstd"))]
impl CodecMode {
    /// The largest window, as a power of two.
    fn window_log(self) -> u32 {
        if self == Self::SmallWindow { 23 } else { 27 }
    }
}

pub(super) fn new(format: Compression, mode: CodecMode) -> io::Result<Box<dyn Codec>> {
    Ok(match format {
        Compression::Gzip => Box::new(gzip::GzipCodec::new()),
        Compression::Bzip2 => Box::new(bzip2::Bzip2Codec::new(match mode {
            CodecMode::InStream(level) => Some(level),
            _ => None,
        })),
        #[cfg(feature = "zstd")]
        Compression::Zstd => Box::new(zstd::new(mode)?),
        #[cfg(feature = "xz")]
        Compression::Xz => Box::new(xz::new(mode)?),
        #[allow(unreachable_patterns, reason = "which formats are left depends on the features")]
        _ => return Err(format.unsupported()),
    })
}

impl PartState {
    /// In a part, after a call that has read or written `bytes` in all.
    fn after(bytes: usize) -> Self {
        if bytes > 0 { Self::Writing } else { Self::Reading }
    }
}
