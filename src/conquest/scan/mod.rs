//! Turns text into [tokens](super::tokens), a block of lines at a time.
//!
//! A block is the whole lines among the next 64 bytes. So it starts with a line, and no state is
//! carried from one block to the next.
//!
//! 1. [`grammar`] tests, on bit masks of the bytes' classes, that the lines are *regular*, and
//!    marks where their numbers are and what kind of token each is.
//! 2. [`narrow`] makes the tokens, all at once, if no number has over four digits. Otherwise
//!    [`wide`] does.
//!
//! Those three work the same example through. Lines that are mostly blanks lose their [`padding`]
//! first. Lines that are not regular go to the line parser, which is also the scalar level.
//!
//! The text may be a mapped file that changes between the stages. The tokens are then wrong, but
//! their count and positions come from stage 1 alone, so every index stays in bounds.

#![cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(unused))]

mod grammar;
mod narrow;
mod padding;
#[cfg(test)]
mod tests;
mod wide;

use fearless_simd::{Level, Simd};

use super::line::{self, ParsedLine};
use super::position::Position;
use super::tokens::Tokens;
use crate::simd::{SimdLevel, SlowPath, line_ends, prefetch_ahead};
use grammar::BlockError;

/// The most bytes of a block.
const BLOCK: usize = 64;
/// The bytes before a block that stage 2 may load.
const MARGIN: usize = wide::DIGITS;
/// A margin, a block, and the byte that shows whether a final CR is half of a CRLF.
type Window = [u8; MARGIN + BLOCK + 1];

/// Compiles `$kernel` as a function of its own, with the CPU features of `$simd`.
macro_rules! vectorize {
    ($simd:expr, $kernel:expr) => {
        $simd.vectorize(
            #[inline(always)]
            || $kernel,
        )
    };
}

/// Appends the tokens of the lines of `text` from `start` on. Returns the end of the text, or the
/// first line that is not blank, an action or a header.
///
/// A header may have no health, or no rounds or too many: the tokens' reader must check that.
pub(super) fn scan(
    level: SimdLevel,
    text: &[u8],
    start: Position,
    tokens: &mut Tokens,
) -> Position {
    let mut scanner = Scanner::new(text, start, tokens);
    let has_blocks = text.len() - start.offset > size_of::<Window>();
    // The parser beats emulated vectors, so the kernels are not compiled for the portable level,
    // as they would be by `dispatch!`.
    match level.vectors.filter(|_| has_blocks && cfg!(target_endian = "little")) {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Some(Level::Sse2(simd)) => scanner.scan_all(simd),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Some(Level::Sse4_2(simd)) => scanner.scan_all(simd),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Some(Level::Avx2(simd)) => scanner.scan_all(simd),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Some(Level::Avx512(simd)) => scanner.scan_all(simd),
        #[cfg(target_arch = "aarch64")]
        Some(Level::Neon(simd)) => scanner.scan_all(simd),
        _ => scanner.parse_lines(text.len()),
    }
    scanner.next
}

struct Scanner<'a> {
    /// It is truncated at the first invalid line, which ends the scan.
    text: &'a [u8],
    /// The next line.
    next: Position,
    tokens: &'a mut Tokens,
}

impl<'a> Scanner<'a> {
    fn new(text: &'a [u8], start: Position, tokens: &'a mut Tokens) -> Self {
        // A number and its delimiter take two bytes or more.
        tokens.reserve((text.len() - start.offset) / 2 + 1);
        Self { text, next: start, tokens }
    }

    /// Scans each part of the text in the fastest way that it allows.
    #[inline(never)]
    fn scan_all<S: Simd>(&mut self, simd: S) {
        self.parse_lines(MARGIN);
        while self.next.offset < self.text.len() {
            let is_padded = vectorize!(simd, padding::is_padded(simd, self.text, self.next.offset));
            if is_padded && self.scan_padded(simd) {
                continue;
            }
            let error = vectorize!(simd, self.scan_blocks::<S, { narrow::DIGITS }>(simd));
            let narrow_end = self.next.offset;
            if error == Some(BlockError::TooManyDigits) {
                vectorize!(simd, self.scan_blocks::<S, { wide::DIGITS }>(simd));
            }
            if self.next.offset == narrow_end {
                // Irregular lines seldom come alone, and each try costs as much as parsing a few.
                self.parse_lines(4 * BLOCK);
            }
        }
    }

    /// Scans a copy of some lines without their padding. False if no line is short enough.
    #[inline(never)]
    fn scan_padded<S: Simd>(&mut self, simd: S) -> bool {
        let mut buffer = [0; _];
        let copy = vectorize!(simd, padding::strip(simd, self.text, self.next.offset, &mut buffer));
        let Some((copy, original_len)) = copy else { return false };
        let mut scanner = Scanner::new(copy, Position::default(), self.tokens);
        scanner.scan_all(simd);
        if scanner.next.offset == copy.len() {
            self.next.offset += original_len;
            self.next.lines += scanner.next.lines;
        } else {
            // Find the invalid line in the original.
            for _ in 0..scanner.next.lines {
                self.next = self.next.next_line(self.text);
            }
            self.text = &self.text[..self.next.offset];
        }
        true
    }

    /// Parses the lines that start in the next `len` bytes, one at a time.
    #[inline(never)]
    fn parse_lines(&mut self, len: usize) {
        let end = self.text.len().min(self.next.offset + len);
        while self.next.offset < end {
            SlowPath::Line.record();
            let Some((line, rest)) = line::parse_first(&self.text[self.next.offset..]) else {
                break;
            };
            match line {
                ParsedLine::Blank => {}
                ParsedLine::Action(action) => self.tokens.push_action(action),
                ParsedLine::Header(header) => self.tokens.push_header(header),
                ParsedLine::Count(_) => break,
            }
            self.next.lines += 1;
            self.next.offset = self.text.len() - rest.len();
        }
        if self.next.offset < end {
            self.text = &self.text[..self.next.offset];
        }
    }

    /// Scans blocks for as long as they are regular, with numbers of up to `DIGITS` digits. The
    /// wide decoder also stops after a block that did not need it.
    #[inline(always)]
    fn scan_blocks<S: Simd, const DIGITS: usize>(&mut self, simd: S) -> Option<BlockError> {
        let (packed, slots) = match DIGITS {
            narrow::DIGITS => (&mut self.tokens.packed[self.tokens.len..], &mut [][..]),
            _ => self.tokens.wide_spare(wide::SLOTS),
        };
        let mut rest = &self.text[self.next.offset - MARGIN..];
        let mut lines = 0;
        let room = packed.len();
        let mut spare = &mut *packed;
        let mut ends = line_ends_at(simd, rest, MARGIN);
        let error = loop {
            let count = room - spare.len();
            let Some(window) = rest.first_chunk() else { break None };
            let Some(output) = spare.first_chunk_mut() else { break None };
            let Some(end) = ends else { break None };
            let block = match grammar::check::<S, DIGITS>(simd, window, end) {
                Ok(block) => block,
                Err(error) => break Some(error),
            };
            prefetch_ahead(window);
            // With `const`, each instance compiles only its own decoder.
            if const { DIGITS == narrow::DIGITS } {
                narrow::decode(simd, window, block, output);
            } else {
                wide::gather(window, block, output, &mut slots[wide::SLOTS * count..]);
            }
            // The unfinished line has no end, so the next block's all lie past this window. Taking them
            // from there spares the CPU a wait for one load after another.
            ends = line_ends_at(simd, rest, MARGIN + BLOCK).map(|ends| ends << (BLOCK - block.len));
            rest = &rest[block.len..];
            lines += block.lines;
            spare = &mut spare[block.numbers..];
            if DIGITS == wide::DIGITS && !block.may_exceed::<{ narrow::DIGITS }>() {
                break None;
            }
        };
        let count = room - spare.len();
        if const { DIGITS == wide::DIGITS } {
            wide::decode(simd, &mut packed[..count], slots);
        }
        self.tokens.len += count;
        self.next.lines += lines;
        self.next.offset = self.text.len() - rest.len() + MARGIN;
        error
    }
}

/// The line ends among the 64 bytes of `text` from `start` on, if it has those and one more.
#[inline(always)]
fn line_ends_at<S: Simd>(simd: S, text: &[u8], start: usize) -> Option<u64> {
    Some(line_ends(simd, text.get(start..)?.first_chunk()?))
}
