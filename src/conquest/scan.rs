//! Turns text into [tokens](super::tokens), a block of lines at a time.
//!
//! A line is *regular* if it is empty, or is a letter or a number, one space and a number, where a
//! number has at most four digits, and if it ends with LF or CRLF. Each rule of that grammar looks
//! only a few bytes back, so a block is judged from its own bytes and a short margin, with no state.
//!
//! 1. [`check`] tests the grammar on bit masks of the bytes' classes, and finds a run of such lines.
//! 2. [`decode`] computes, in every lane, the token that would end there, and [`pack`] keeps those
//!    that do.
//!
//! Other lines go to the forgiving parser, which is also the scalar level.

use std::hint::select_unpredictable;

use fearless_simd::{dispatch, i8x64, mask16x32, prelude::*, u8x16, u8x64, u16x32};

use super::line::{self, Line};
use super::tokens::{DODGE, HEADER, SLACK, Tokens};
use crate::simd::{SimdLevel, prefetch_ahead};

/// The bytes before a block that its rules look at.
const MARGIN: usize = 8;
/// The bytes that one check covers. With their margin they fill a 64-bit mask.
const CHECKED: usize = 64 - MARGIN;
/// A run is at most this long, so that stage 2 finds it in the first-level cache.
const RUN: usize = 64 * CHECKED;
/// A margin, and then one whole vector.
type Window = [u8; MARGIN + 64];

/// What a scan saw besides the tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Scanned {
    pub(super) lines: u64,
    /// The offset of a byte in the last header.
    pub(super) last_header: Option<usize>,
    /// The scan stopped at a line that is not blank, an action or a header.
    pub(super) stopped: bool,
}

/// Adds the tokens of `text`, which is whole lines, to `tokens`.
///
/// A header may have 0 for its rounds or its health: that is for the reader of the tokens to find.
pub(super) fn scan(level: SimdLevel, text: &[u8], tokens: &mut Tokens) -> Scanned {
    // A number and what ends it take two bytes or more.
    tokens.reserve(text.len() / 2 + 1);
    let mut scanner = Scanner { text, at: 0, tokens, scanned: Scanned::default() };
    match level.vectors.filter(|_| cfg!(target_endian = "little")) {
        None => scanner.take_lines(text.len()),
        Some(level) => {
            scanner.take_lines(MARGIN);
            while scanner.at < text.len() && !scanner.scanned.stopped {
                dispatch!(level, simd => while scanner.take_run(simd) {});
                scanner.take_lines(scanner.at + 2 * CHECKED);
            }
        }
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

impl Scanner<'_> {
    /// Takes the lines that start before `end`, one at a time.
    #[inline(never)]
    fn take_lines(&mut self, end: usize) {
        while self.at < end.min(self.text.len()) {
            let Some((line, rest)) = line::parse_first(&self.text[self.at..]) else {
                self.scanned.stopped = true;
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
                    self.scanned.stopped = true;
                    return;
                }
            }
            self.scanned.lines += 1;
            self.at = self.text.len() - rest.len();
        }
    }

    /// Takes a run of regular lines, and says whether more may follow.
    #[inline(always)]
    fn take_run<S: Simd>(&mut self, simd: S) -> bool {
        let start = self.at;
        // The last bytes of the text are left out, so that stage 2 has a whole window at any byte.
        let end = (start + RUN).min(self.text.len().saturating_sub(64));
        let run = self.text.get(start - MARGIN..end).unwrap_or_default();
        let (mut rest, mut lines, mut header_from_end) = (run, 0, 0);
        while let Some(block) = rest.first_chunk()
            && let Some(marks) = check(simd, block)
        {
            prefetch_ahead(block);
            lines += u64::from(marks.line_ends.count_ones());
            header_from_end = select_unpredictable(marks.headers != 0, rest.len(), header_from_end);
            rest = &rest[CHECKED..];
        }
        let checked = start + run.len() - rest.len();
        let header_block = run.len() - header_from_end;
        if let Some(block) = run[header_block..].first_chunk()
            && let Some(marks) = check(simd, block)
        {
            // If that line is unfinished, whatever takes it next will note it again.
            self.scanned.last_header = Some(start + header_block + marks.headers.ilog2() as usize);
        }
        let whole_lines = self.text[start..checked].iter().rposition(|&byte| byte == b'\n');
        self.at = whole_lines.map_or(start, |last| start + last + 1);
        self.scanned.lines += lines;

        let vectors = (self.at - start).div_ceil(64);
        let mut text = self.text.get(start - MARGIN..start + 64 * vectors).unwrap_or_default();
        let (mut words, mut last) = (&mut self.tokens.words[self.tokens.len..], 0);
        let room = words.len();
        while let Some(window) = text.first_chunk()
            && let Some(into) = words.first_chunk_mut()
        {
            let (tokens, ends) = decode(simd, window);
            last = pack(simd, tokens, ends, into);
            (text, words) = (&text[64..], &mut words[last.count_ones() as usize..]);
        }
        // The last vector reached past the run. Give back the tokens of those lanes. A lane that is
        // half inside has the run's final LF first, and no number can end just after that.
        let lanes_past = (start + 64 * vectors - self.at) / 2;
        self.tokens.len +=
            room - words.len() - (u64::from(last) >> (32 - lanes_past)).count_ones() as usize;
        checked == start + RUN
    }
}

/// Places in a block, one bit a byte.
struct Marks {
    line_ends: u64,
    /// The space in each header.
    headers: u64,
}

/// Stage 1: checks that the bytes after the margin continue regular lines.
#[inline(always)]
fn check<S: Simd>(simd: S, block: &[u8; 64]) -> Option<Marks> {
    let bytes = u8x64::load_array_ref(simd, block);
    let lower = bytes | 0x20;
    let letter = (lower ^ b'a').min(lower ^ b'd').simd_eq(0).to_bitmask();
    let digit = (bytes - (b'0' ^ 0x80)).cast_signed().simd_lt(i8::MIN + 10).to_bitmask();
    let space = bytes.simd_eq(b' ').to_bitmask();
    let cr = bytes.simd_eq(b'\r').to_bitmask();
    let lf = bytes.simd_eq(b'\n').to_bitmask();

    let line_start = lf << 1;
    // Adding its first bit to a run of digits carries into the byte after the run.
    let after_rounds = digit.wrapping_add(digit & line_start) & !digit;
    let two_digits = digit & digit << 1;
    // The classes are disjoint. Adding them keeps the work off the scarce mask units of AVX-512.
    let faults = !(letter + digit + space + cr + lf)
        | letter & !line_start
        | space ^ (letter << 1 | after_rounds)
        | space << 1 & !digit
        | cr << 1 & !lf
        | two_digits & two_digits << 2 & digit << 4;
    (faults >> MARGIN == 0)
        .then_some(Marks { line_ends: lf >> MARGIN, headers: after_rounds >> MARGIN })
}

/// Stage 2: for each pair of bytes, the token that ends in it, and whether one does.
///
/// In regular text only digits have bit 4, only letters have bit 6, and of those only `D` has bit 2.
#[inline(always)]
fn decode<S: Simd>(simd: S, window: &Window) -> (u16x32<S>, mask16x32<S>) {
    const LOW_DIGIT: u16 = 0x0010;
    const HIGH_DIGIT: u16 = 0x1000;
    let zero = u16x32::splat(simd, 0);

    // A number ends at a pair's first byte, or else at its second if the first is a digit.
    // Line up the six bytes before that end, in pairs, with the earlier byte low.
    let here = pairs::<S, 0>(simd, window);
    let late = has(here, LOW_DIGIT);
    let near = late.select(pairs::<S, 1>(simd, window), pairs::<S, 2>(simd, window));
    let middle = late.select(pairs::<S, 3>(simd, window), pairs::<S, 4>(simd, window));
    let far = late.select(pairs::<S, 5>(simd, window), pairs::<S, 6>(simd, window));
    let end = late.select(here, here << 8);
    let ends = has(near & !end, HIGH_DIGIT);

    // The upper two digits count only if every byte between them and the end is a digit.
    let upper = (has(near, LOW_DIGIT) & has(middle, HIGH_DIGIT)).select(middle, zero);
    let value = two_digits(upper) * 100 + two_digits(near);

    // An action's letter is the greatest of those bytes, and goes to the high byte, where its bit 6
    // is the lane's HEADER bit. A header's first number may see the letter of the line before, but
    // it alone ends at a space, which has bit 5.
    let greatest = greater_bytes(middle, far);
    let letter = greater_bytes(greatest, greatest << 8);
    (value | letter << 5 & DODGE | (!letter | end << 1) & HEADER, ends)
}

/// Bytes outside ASCII, which may end the line before, count as negative.
#[inline(always)]
fn greater_bytes<S: Simd>(a: u16x32<S>, b: u16x32<S>) -> u16x32<S> {
    a.bitcast::<i8x64<S>>().max(b.bitcast::<i8x64<S>>()).bitcast()
}

/// The block's bytes in pairs, as seen `BACK` bytes earlier.
#[inline(always)]
fn pairs<S: Simd, const BACK: usize>(simd: S, window: &Window) -> u16x32<S> {
    u8x64::from_slice(simd, &window[MARGIN - BACK..][..64]).bitcast()
}

#[inline(always)]
fn has<S: Simd>(lanes: u16x32<S>, bits: u16) -> mask16x32<S> {
    (lanes & bits).simd_ne(0)
}

/// The number that a pair of digits spells. A space or a line end counts as 0.
#[inline(always)]
fn two_digits<S: Simd>(pairs: u16x32<S>) -> u16x32<S> {
    let digits: u16x32<S> = pairs.bitcast::<u8x64<S>>().saturating_sub(b'0').bitcast();
    (digits * (10 << 8 | 1)) >> 8
}

/// Stores the tokens of the lanes in `ends`, and returns those lanes as bits.
#[inline(always)]
fn pack<S: Simd>(simd: S, tokens: u16x32<S>, ends: mask16x32<S>, into: &mut [u16; SLACK]) -> u32 {
    let bits = ends.to_bitmask() as u32;
    if S::u16s::LEN == 32 {
        tokens.compress(ends).store_slice(&mut into[..32]);
    } else {
        let (low, high) = tokens.split();
        let ((a, b), (c, d)) = (low.split(), high.split());
        let mut len = 0;
        for (quarter, keep) in [a, b, c, d].into_iter().zip(bits.to_le_bytes()) {
            let order = u8x16::load_array_ref(simd, &PACK_ORDER[usize::from(keep)]);
            quarter.swizzle_dyn_within_blocks(order).store_slice(&mut into[len..][..8]);
            len += keep.count_ones() as usize;
        }
    }
    bits
}

/// For each mask of eight lanes, the byte shuffle that moves those lanes to the front.
static PACK_ORDER: [[u8; 16]; 256] = {
    let mut table = [[0; 16]; 256];
    let mut mask = 0;
    while mask < 256 {
        let (mut left, mut place) = (mask as u8, 0);
        while left != 0 {
            table[mask][place] = 2 * left.trailing_zeros() as u8;
            table[mask][place + 1] = table[mask][place] + 1;
            (left, place) = (left & (left - 1), place + 2);
        }
        mask += 1;
    }
    table
};
