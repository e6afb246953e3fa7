//! Turns text into [tokens](super::tokens), a block of lines at a time.
//!
//! A block is the whole lines among the next 64 bytes. So it starts with a line, and nothing is
//! carried from one block to the next.
//!
//! 1. [`grammar`] tests, on bit masks of the bytes' classes, that the lines are *regular*, and
//!    marks where their numbers are and what kind of token each is.
//! 2. [`narrow`] makes the tokens, all at once, if no number has over four digits. Otherwise
//!    [`wide`] does.
//!
//! Those three work the same example through. Lines that are mostly blanks lose their [`padding`]
//! first. Lines that are not regular go to the forgiving parser, which is also the scalar level.
//!
//! The text may be a mapped file that changes between the stages. The tokens are then wrong, but
//! their count and places come from stage 1 alone, so no index is.

mod classes;
mod grammar;
mod narrow;
mod padding;
#[cfg(test)]
mod tests;
mod wide;

use std::hint::select_unpredictable;

use fearless_simd::{Level, Simd, dispatch};

use super::line::{self, Line};
use super::tokens::Tokens;
use crate::simd::{SimdLevel, Slow, prefetch_ahead};
use grammar::Block;
use padding::{Squeezed, is_padded};

/// The most bytes of a block.
const BLOCK: usize = 64;
/// The bytes before a block that stage 2 may load.
const MARGIN: usize = wide::DIGITS;
/// A margin, a block, and the byte that tells whether a final CR is half of a CRLF.
type Window = [u8; MARGIN + BLOCK + 1];

/// What a scan saw besides the tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Scanned {
    pub(super) lines: u64,
    /// The offset of a byte in the last header. It means nothing if the scan has stopped.
    pub(super) last_header: Option<usize>,
    /// The offset of the line that stopped the scan, which is not blank, an action or a header.
    pub(super) stopped_at: Option<usize>,
}

/// Adds the tokens of `text`, which is whole lines, to `tokens`.
///
/// A header may have no health, or no rounds or too many: that is for the tokens' reader to find.
pub(super) fn scan(level: SimdLevel, text: &[u8], tokens: &mut Tokens) -> Scanned {
    let mut scanner = Scanner::new(text, tokens);
    // Without real vectors, the parser is the faster.
    let pays = |level: &Level| !level.is_fallback() && text.len() > size_of::<Window>();
    match level.vectors.filter(|level| cfg!(target_endian = "little") && pays(level)) {
        None => scanner.take_lines(text.len()),
        Some(level) => scanner.take_all(level),
    }
    scanner.scanned
}

struct Scanner<'a> {
    text: &'a [u8],
    /// The start of the next line.
    at: usize,
    tokens: &'a mut Tokens,
    scanned: Scanned,
}

impl<'a> Scanner<'a> {
    fn new(text: &'a [u8], tokens: &'a mut Tokens) -> Self {
        // A number and what ends it take two bytes or more.
        tokens.reserve(text.len() / 2 + 1);
        Self { text, at: 0, tokens, scanned: Scanned::default() }
    }

    /// Takes each stretch of the text in the fastest way that it allows.
    fn take_all(&mut self, level: Level) {
        self.take_lines(MARGIN);
        while self.at < self.text.len() && self.scanned.stopped_at.is_none() {
            if dispatch!(level, simd => is_padded(simd, self.text, self.at))
                && self.take_padded(level).is_some()
            {
                continue;
            }
            dispatch!(level, simd => self.take_blocks::<_, { narrow::DIGITS }>(simd));
            if dispatch!(level, simd => self.block::<_, { wide::DIGITS }>(simd, self.at)).is_some()
            {
                dispatch!(level, simd => self.take_blocks::<_, { wide::DIGITS }>(simd));
            } else {
                // Odd lines seldom come alone, and each try costs as much as parsing a few.
                self.take_lines(self.at + 4 * BLOCK);
            }
        }
    }

    /// Takes some lines by scanning a copy without their padding. `None` if no line is short enough.
    #[inline(never)]
    fn take_padded(&mut self, level: Level) -> Option<()> {
        let mut squeezed = Squeezed::new();
        let len = dispatch!(level, simd => squeezed.fill(simd, self.text, self.at))?;
        let mut copy = Scanner::new(squeezed.lines(), self.tokens);
        copy.take_all(level);
        let origin = |offset| self.at + squeezed.origin(offset);
        self.scanned = Scanned {
            lines: self.scanned.lines + copy.scanned.lines,
            last_header: copy.scanned.last_header.map(origin).or(self.scanned.last_header),
            stopped_at: copy.scanned.stopped_at.map(origin),
        };
        self.at += len;
        Some(())
    }

    /// Takes the lines that start before `end`, one at a time.
    #[inline(never)]
    fn take_lines(&mut self, end: usize) {
        while self.at < end.min(self.text.len()) {
            Slow::Line.note();
            let Some((line, rest)) = line::parse_first(&self.text[self.at..]) else {
                self.scanned.stopped_at = Some(self.at);
                return;
            };
            match line {
                Line::Blank => {}
                Line::Action(action) => self.tokens.push_action(action),
                Line::Header(header) => {
                    self.tokens.push_header(header);
                    self.scanned.last_header = Some(self.at);
                }
                Line::Count(_) => {
                    self.scanned.stopped_at = Some(self.at);
                    return;
                }
            }
            self.scanned.lines += 1;
            self.at = self.text.len() - rest.len();
        }
    }

    /// Takes blocks for as long as they are regular, with numbers of up to `DIGITS` digits. The
    /// wide decoder also stops after a block that did not need it.
    #[inline(always)]
    fn take_blocks<S: Simd, const DIGITS: usize>(&mut self, simd: S) {
        let (mut rest, mut lines, mut from_header) = (&self.text[self.at - MARGIN..], 0, 0);
        let (words, places) = match DIGITS {
            narrow::DIGITS => (self.tokens.room(), &mut [][..]),
            _ => self.tokens.wide_room(wide::PLACES),
        };
        let mut taken = 0;
        while let Some(window) = rest.first_chunk()
            && let Some(into) = words[taken..].first_chunk_mut()
            && let Some(block) = grammar::check::<S, DIGITS>(simd, window)
        {
            prefetch_ahead(window);
            if DIGITS == narrow::DIGITS {
                narrow::decode(simd, window, block, into);
            } else {
                wide::gather(window, block, into, &mut places[wide::PLACES * taken..]);
            }
            from_header = select_unpredictable(block.headers != 0, rest.len(), from_header);
            lines += block.lines;
            (rest, taken) = (&rest[block.len..], taken + block.numbers);
            if DIGITS == wide::DIGITS && !block.has_over::<{ narrow::DIGITS }>() {
                break;
            }
        }
        if DIGITS == wide::DIGITS {
            wide::decode(simd, &mut words[..taken], places);
        }
        self.tokens.len += taken;
        self.scanned.lines += lines;
        self.at = self.text.len() - rest.len() + MARGIN;
        // A second look at one block costs less than finding the last header of each.
        let start = self.text.len() - from_header + MARGIN;
        if let Some(block) = self.block::<S, DIGITS>(simd, start)
            && let Some(last) = block.headers.checked_ilog2()
        {
            self.scanned.last_header = Some(start + last as usize);
        }
    }

    /// The block at `start`, if it is regular, with numbers of up to `DIGITS` digits.
    #[inline(always)]
    fn block<S: Simd, const DIGITS: usize>(&self, simd: S, start: usize) -> Option<Block> {
        grammar::check::<S, DIGITS>(simd, self.text[start - MARGIN..].first_chunk()?)
    }
}
