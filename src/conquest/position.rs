//! Finds the lines of a chunk's tokens, which do not record where they came from.
//!
//! The text may be a mapped file that has changed since its scan. A position is then wrong, but
//! still within the text.

use memchr::memrchr2;

use super::simulate::at_level;
use crate::SimdLevel;
use crate::pipeline::lines;

/// The start of a line in a chunk.
#[derive(Clone, Copy, Debug)]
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

    /// The earlier line that has the byte at `offset`.
    pub(super) fn back_to(self, text: &[u8], offset: usize) -> Self {
        let start = line_start(&text[..offset]);
        let between = lines::count(&text[start..self.offset]);
        Self { offset: start, lines: self.lines.saturating_sub(between) }
    }
}

/// Walks forward through lines that the scanner took. Each of their numbers is one token.
pub(super) struct Locator {
    position: Position,
    /// The first token from `position` on.
    token: usize,
}

impl Locator {
    pub(super) fn new(position: Position, token: usize) -> Self {
        Self { position, token }
    }

    /// The line that starts with `token`, which is no earlier than the last one found.
    pub(super) fn find(&mut self, level: SimdLevel, text: &[u8], token: usize) -> Position {
        let rest = &text[self.position.offset..];
        let last_digit = at_level!(level, _simd => end_of_number(rest, token - self.token));
        let passed = &rest[..line_start(&rest[..last_digit])];
        self.position.offset += passed.len();
        self.position.lines += lines::count(passed);
        self.token = token;
        self.position
    }
}

/// The offset of the last line of `text`, which may be empty.
fn line_start(text: &[u8]) -> usize {
    memrchr2(b'\n', b'\r', text).map_or(0, |end| end + 1)
}

/// The offset of the last digit of the number with this `index`, or else the end of `text`.
#[inline(always)]
fn end_of_number(text: &[u8], mut index: usize) -> usize {
    /// It has few enough numbers to count them in a byte, which the compiler does with vectors.
    const BLOCK: usize = 256;
    let ends_number = |(byte, next): (&u8, &u8)| byte.is_ascii_digit() & !next.is_ascii_digit();
    let mut start = 0;
    while let Some(block) = text[start..].first_chunk::<{ BLOCK + 1 }>() {
        let ends = block.iter().zip(&block[1..]).map(|pair| u8::from(ends_number(pair)));
        let Some(further) = index.checked_sub(ends.fold(0, u8::wrapping_add).into()) else { break };
        index = further;
        start += BLOCK;
    }
    let mut ends = (start + 1..text.len()).filter(|&at| ends_number((&text[at - 1], &text[at])));
    ends.nth(index).map_or(text.len(), |after| after - 1)
}
