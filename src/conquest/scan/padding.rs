//! Squeezes the padding out of lines that are mostly blanks, such as those of a wide table.
//!
//! A block would hold one such line, or none. *Padding* is a space or a tab that follows another,
//! and a line means the same without it.

use fearless_simd::{mask8x64, prelude::*, u8x64};
use memchr::memrchr2;

use super::BLOCK;
use crate::pipeline::lines::WHOLE_LINE;
use crate::simd::prefetch_ahead;

/// The most text that is squeezed at a time. No line in it can have been too long.
const STRETCH: usize = WHOLE_LINE;

/// Whole lines, without their padding.
pub(super) struct Squeezed {
    bytes: [u8; STRETCH + BLOCK],
    len: usize,
    /// The bytes that were kept of each block.
    kept: [u64; STRETCH / BLOCK],
}

impl Squeezed {
    pub(super) fn new() -> Self {
        Self { bytes: [0; _], len: 0, kept: [0; _] }
    }

    /// Replaces the lines with some of those in `text` from `start` on, and returns the length
    /// that they had. `start` is at least 1.
    #[inline(always)]
    pub(super) fn fill<S: Simd>(&mut self, simd: S, text: &[u8], start: usize) -> Option<usize> {
        let len = whole_lines(text.get(start..text.len().checked_sub(BLOCK)?)?)?;
        self.len = 0;
        for (offset, kept) in (0..len).step_by(BLOCK).zip(&mut self.kept) {
            let window = text[start + offset - 1..].first_chunk()?;
            prefetch_ahead(window);
            let keep = !padding(simd, window);
            let bytes = u8x64::from_slice(simd, &window[1..]);
            bytes.compress(keep).store_slice(&mut self.bytes[self.len..][..BLOCK]);
            *kept = keep.to_bitmask() & (u64::MAX >> (offset + BLOCK).saturating_sub(len));
            self.len += kept.count_ones() as usize;
        }
        Some(len)
    }

    pub(super) fn lines(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    /// The offset that the byte at `offset` had before the squeeze.
    pub(super) fn origin(&self, mut offset: usize) -> usize {
        let mut block = 0;
        while let Some(further) = offset.checked_sub(self.kept[block].count_ones() as usize) {
            (offset, block) = (further, block + 1);
        }
        let from_there = (0..offset).fold(self.kept[block], |bits, _| bits & (bits - 1));
        block * BLOCK + from_there.trailing_zeros() as usize
    }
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

/// The length of the whole lines in the first stretch of `text`, if there is one.
fn whole_lines(text: &[u8]) -> Option<usize> {
    // The last byte is left for the LF of a CRLF.
    let end = memrchr2(b'\n', b'\r', &text[..text.len().min(STRETCH).checked_sub(1)?])?;
    Some(end + 1 + usize::from(text[end..].starts_with(b"\r\n")))
}
