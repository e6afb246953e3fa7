//! What a compressed file holds beside its text.

use flate2::GzHeader;
use flate2::bufread::GzDecoder;

use super::Store;
use crate::Result;

/// How much of a gzip member shows whether it is BGZF.
pub(super) const BGZF_HEAD: usize = 14;

/// Whether a gzip member has an extra field that starts with the member's size.
pub(super) fn is_bgzf(member: &[u8]) -> bool {
    matches!(member, [0x1f, 0x8b, 8, 4, _, _, _, _, _, _, _, _, b'B', b'C', ..])
}

/// The header of the first member, unless it is damaged.
pub(super) fn gzip_header(file: &Store<'_>) -> Result<Option<GzHeader>> {
    // An extra field, a name and a comment, each at its longest.
    const MAX_LEN: u64 = 4 << 16;
    let mut buffer = Vec::new();
    Ok(GzDecoder::new(file.read(0..MAX_LEN, &mut buffer)?).header().cloned())
}

/// The offset of a zstd file's first skippable frame, other than those in which `pzstd` gives the next
/// frame's size. It reads only headers, and leaves any damage to the decoder.
pub(super) fn zstd_skippable_frame(file: &Store<'_>) -> Result<Option<u64>> {
    const SKIPPABLE_HEADER: u64 = 8;
    let mut offset = 0;
    while let Some(magic) = number(file, offset, 4)? {
        if magic >> 4 == 0x184_d2a5 {
            let is_one_number = number(file, offset + 4, 4)? == Some(4);
            let content = number(file, offset + SKIPPABLE_HEADER, 4)?;
            let next = offset + SKIPPABLE_HEADER + 4;
            match zstd_frame_len(file, next)? {
                Some(len) if is_one_number && content == Some(len) => offset = next + len,
                _ => return Ok(Some(offset)),
            }
        } else if let Some(len) = zstd_frame_len(file, offset)? {
            offset += len;
        } else {
            break;
        }
    }
    Ok(None)
}

/// The length of the frame of text at `start`, if there is one (RFC 8878, section 3.1.1).
fn zstd_frame_len(file: &Store<'_>, start: u64) -> Result<Option<u64>> {
    const MAGIC: u64 = 0xfd2f_b528;
    const RUN_LENGTH_BLOCK: u64 = 1;
    let (Some(MAGIC), Some(flags)) = (number(file, start, 4)?, number(file, start + 4, 1)?) else {
        return Ok(None);
    };
    let is_single_segment = flags >> 5 & 1;
    let window_len = 1 - is_single_segment;
    let dictionary_len = [0, 1, 2, 4][flags as usize & 3];
    let size_len = [is_single_segment, 2, 4, 8][flags as usize >> 6];
    let checksum_len = 4 * (flags >> 2 & 1);
    let mut len = 5 + window_len + dictionary_len + size_len;
    while let Some(block) = number(file, start + len, 3)? {
        len += 3 + if block >> 1 & 3 == RUN_LENGTH_BLOCK { 1 } else { block >> 3 };
        let is_last = block & 1 == 1;
        if is_last {
            return Ok(Some(len + checksum_len));
        }
    }
    Ok(None)
}

/// The little-endian number of `len` bytes at `offset`, unless the file ends first.
fn number(file: &Store<'_>, offset: u64, len: u64) -> Result<Option<u64>> {
    let mut buffer = Vec::new();
    let bytes = file.read(offset..offset + len, &mut buffer)?;
    let value = bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte));
    Ok((bytes.len() as u64 == len).then_some(value))
}
