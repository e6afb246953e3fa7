//! Strips the padding from lines that are mostly blanks, such as those of a wide table.
//!
//! A block would hold one such line, or none. *Padding* is a space or a tab that follows another,
//! and a line means the same without it.

use fearless_simd::{mask8x64, prelude::*, u8x64};
use memchr::memrchr2;

use super::BLOCK;
use crate::pipeline::lines::MAX_UNCUT_LINE;
use crate::simd::prefetch_ahead;

/// Copies some whole lines of `text` from `start` on, without their padding. Returns the copy, and
/// the length of the original. `start` is at least 1.
#[inline(always)]
pub(super) fn strip<'b, S: Simd>(
    simd: S,
    text: &[u8],
    start: usize,
    buffer: &'b mut [u8; MAX_UNCUT_LINE + BLOCK],
) -> Option<(&'b [u8], usize)> {
    // Within this limit, no line can be too long. The last byte is left for the LF of a CRLF.
    let limit = text.len().checked_sub(start + BLOCK)?.min(MAX_UNCUT_LINE).checked_sub(1)?;
    let last = memrchr2(b'\n', b'\r', &text[start..][..limit])?;
    let original_len = last + 1 + usize::from(text[start + last..].starts_with(b"\r\n"));
    let mut len = 0;
    for offset in (0..original_len).step_by(BLOCK) {
        let window = text[start + offset - 1..].first_chunk()?;
        prefetch_ahead(window);
        let keep = !padding(simd, window);
        let bytes = u8x64::from_slice(simd, &window[1..]);
        bytes.compress(keep).store_slice(&mut buffer[len..][..BLOCK]);
        let in_lines = u64::MAX >> (offset + BLOCK).saturating_sub(original_len);
        len += (keep.to_bitmask() & in_lines).count_ones() as usize;
    }
    Some((&buffer[..len], original_len))
}

/// Whether most of the 64 bytes of `text` from `start` on are padding. `start` is at least 1.
#[inline(always)]
pub(super) fn is_padded<S: Simd>(simd: S, text: &[u8], start: usize) -> bool {
    let Some(window) = text[start - 1..].first_chunk() else { return false };
    padding(simd, window).to_bitmask().count_ones() > 40
}

/// Which bytes after the first are padding.
#[inline(always)]
fn padding<S: Simd>(simd: S, window: &[u8; 1 + BLOCK]) -> mask8x64<S> {
    let before = u8x64::from_slice(simd, &window[..BLOCK]);
    let here = u8x64::from_slice(simd, &window[1..]);
    (before.simd_eq(b' ') | before.simd_eq(b'\t')) & (here.simd_eq(b' ') | here.simd_eq(b'\t'))
}
