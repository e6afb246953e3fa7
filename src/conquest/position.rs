//! Finds the lines of a chunk's tokens, which do not record where they came from.
//!
//! The text may be a mapped file that has changed since its scan. A position is then wrong, but
//! still within the text.

use fearless_simd::{Level, dispatch};
use memchr::memrchr2;

use crate::SimdLevel;
use crate::pipeline::lines;

/// The start of a line in a chunk.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Position {
    pub(super) offset: usize,
    /// The number of the chunk's lines before it.
    pub(super) lines: u64,
}

impl Position {
    pub(super) fn next_line(self, text: &[u8]) -> Self {
        let (_, rest) = lines::split_first(&text[self.offset..]);
        Self { offset: text.len() - rest.len(), lines: self.lines + 1 }
    }

    /// The line that starts `tokens` tokens earlier. Each number of a scanned line is one token.
    pub(super) fn rewind(self, level: SimdLevel, text: &[u8], tokens: usize) -> Self {
        let text = &text[..self.offset];
        let level = level.vectors.unwrap_or(Level::fallback());
        let digit = dispatch!(level, _simd => rfind_number(text, tokens - 1));
        let offset = memrchr2(b'\n', b'\r', &text[..digit]).map_or(0, |end| end + 1);
        Self { offset, lines: self.lines.saturating_sub(lines::count(&text[offset..])) }
    }
}

/// The offset of the number that has `skip` numbers after it, or else 0.
#[inline(always)]
fn rfind_number(mut text: &[u8], mut skip: usize) -> usize {
    /// It has few enough numbers to count them in a byte, which the compiler vectorises.
    const BLOCK: usize = 256;
    let is_start = |before: u8, byte: u8| !before.is_ascii_digit() & byte.is_ascii_digit();
    while let Some(block) = text.last_chunk::<{ BLOCK + 1 }>() {
        let starts = block.iter().zip(&block[1..]).map(|(&a, &b)| u8::from(is_start(a, b)));
        let count = usize::from(starts.fold(0, u8::wrapping_add));
        if count > skip {
            break;
        }
        skip -= count;
        text = &text[..text.len() - BLOCK];
    }
    let starts = (1..text.len()).filter(|&offset| is_start(text[offset - 1], text[offset]));
    starts.rev().nth(skip).unwrap_or(0)
}
