//! The LZMA and xz entries of a zip, read with the liblzma that vici has anyway. For them, the `zip`
//! crate would build a second implementation.

use std::io::{self, Read};

use flate2::CrcReader;
use liblzma::read::XzDecoder;
use liblzma::stream::Stream;
use zip::CompressionMethod;
use zip::read::ZipFile;

/// A dictionary is touched only as far as it is filled, and an entry's size is limited.
const NO_MEMORY_LIMIT: u64 = u64::MAX;

pub const METHODS: [CompressionMethod; 2] = [CompressionMethod::LZMA, CompressionMethod::XZ];

/// Has `copy` read all of a `raw` entry unpacked, and then verifies its checksum.
pub fn unpack(
    mut raw: ZipFile<'_, impl Read>,
    copy: impl FnOnce(&mut dyn Read) -> io::Result<()>,
) -> io::Result<()> {
    let checksum = raw.crc32();
    let mut header = Vec::new();
    let stream = if raw.compression() == CompressionMethod::XZ {
        Stream::new_stream_decoder(NO_MEMORY_LIMIT, 0)?
    } else {
        // The entry starts with a version, a length and the properties. A `.lzma` file starts with
        // the properties and the size.
        let mut start = [0; 9];
        raw.read_exact(&mut start)?;
        header.extend(&start[4..]);
        header.extend(raw.size().to_le_bytes());
        Stream::new_lzma_decoder(NO_MEMORY_LIMIT)?
    };
    let mut unpacked = CrcReader::new(XzDecoder::new_stream(header.as_slice().chain(raw), stream));
    copy(&mut unpacked)?;
    if unpacked.crc().sum() != checksum {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "its checksum is wrong"));
    }
    Ok(())
}
