//! Answers many cases with no call, and no branch on the length of a short line.
//!
//! 1. [`list_ends`] lists the line ends of a stretch of text, from masks of 64 bytes.
//! 2. [`Done::answer`] reads each line's shift, and shifts whole blocks of 64 bytes, whatever the
//!    length of the line. The next answer overwrites the excess:
//!
//! ```text
//! cases          1 AB$4 a B z$...     $ is LF
//! first answer   BC$4 b C a$...       64 bytes, shifted by 1
//! second answer  BC$e F d$...         64 more, from the end of the first
//! ```
//!
//! The text may be a mapped file that changes between the stages. An answer is then wrong, but
//! never longer than the line that stage 1 found.

use std::hint::select_unpredictable;

use fearless_simd::{prelude::*, u8x64};

use super::case;
use super::shifts::Shifts;
use crate::caesar::kernel::{BLOCK, Steps};
use crate::simd::{line_ends, prefetch_ahead};

/// The bytes whose line ends are listed at a time.
const STRETCH: usize = 32 * BLOCK;
/// The line ends that are listed between two branches.
const GROUP: usize = 4;
/// The most bytes of a [`short_shift`].
const PREFIX: usize = 4;
/// How far past its end a line may be read, and its answer written.
const EXCESS: usize = PREFIX + BLOCK;

/// The lines that have been answered.
#[derive(Default)]
pub(super) struct Done {
    pub(super) read: usize,
    pub(super) written: usize,
    pub(super) lines: u64,
    pub(super) blank_lines: u64,
}

/// Answers the lines of `text` into `out`, which is at least as long. It leaves the last few, and
/// stops at one that is not a case.
#[inline(always)]
pub(super) fn answer<S: Simd>(simd: S, shifts: &Shifts<'_>, text: &[u8], out: &mut [u8]) -> Done {
    let mut done = Done::default();
    let mut ends = [0; STRETCH + GROUP];
    let searched = &text[..text.len().saturating_sub(EXCESS)];
    for start in (0..searched.len()).step_by(STRETCH) {
        for &end in list_ends(simd, &searched[start..], &mut ends) {
            if done.answer(simd, shifts, text, start + usize::from(end), out).is_none() {
                return done;
            }
        }
    }
    done
}

/// Stage 1: the offset of each line's last byte, in the whole blocks of the first stretch of `text`.
#[inline(always)]
fn list_ends<'e, S: Simd>(simd: S, text: &[u8], ends: &'e mut [u16; STRETCH + GROUP]) -> &'e [u16] {
    let (mut start, mut len) = (0, 0);
    while start < STRETCH
        && let Some(block) = text[start..].first_chunk()
    {
        prefetch_ahead(block);
        let mut bits = line_ends(simd, block);
        let mut group = len;
        len += bits.count_ones() as usize;
        // Most blocks have a group or less, so this loop ends where the CPU expects it to.
        loop {
            for end in &mut ends[group..][..GROUP] {
                *end = start as u16 + bits.trailing_zeros() as u16;
                bits &= bits.wrapping_sub(1);
            }
            group += GROUP;
            if bits == 0 {
                break;
            }
        }
        start += BLOCK;
    }
    &ends[..len]
}

impl Done {
    /// Stage 2: answers the next line, whose last byte is at `end`. `None` if it is not a case.
    #[inline(always)]
    fn answer<S: Simd>(
        &mut self,
        simd: S,
        shifts: &Shifts<'_>,
        text: &[u8],
        end: usize,
        out: &mut [u8],
    ) -> Option<()> {
        let (line, out) = (&text[self.read..], &mut out[self.written..]);
        let line_len = end - self.read;
        if let Some((places, prefix)) = short_shift(*line.first_chunk()?) {
            let is_crlf = text[end.saturating_sub(1)] == b'\r';
            let len = line_len.saturating_sub(prefix + usize::from(is_crlf));
            self.written += shift_line(simd, &shifts.kept(places)?.1, &line[prefix..], len, out);
        } else if let Some((steps, prefix, len)) = any_case(shifts, &line[..line_len]).ok()? {
            self.written += shift_line(simd, &steps, &line[prefix..], len, out);
        } else {
            self.blank_lines += 1;
        }
        (self.read, self.lines) = (end + 1, self.lines + 1);
        Some(())
    }
}

/// A shift of one or two digits, which may be negative, and its length with the space or tab after it.
#[inline(always)]
fn short_shift(prefix: [u8; PREFIX]) -> Option<(i64, usize)> {
    let unsigned = |bytes: [u8; 3]| {
        let (first, second) = (bytes[0].wrapping_sub(b'0'), bytes[1].wrapping_sub(b'0'));
        let has_two = second < 10;
        let size =
            select_unpredictable(has_two, i64::from(first) * 10 + i64::from(second), first.into());
        let after = select_unpredictable(has_two, bytes[2], bytes[1]);
        (first < 10 && matches!(after, b' ' | b'\t')).then_some((size, 2 + usize::from(has_two)))
    };
    match prefix {
        [b'-', digits @ ..] => unsigned(digits).map(|(size, len)| (-size, len + 1)),
        [digits @ .., _] => unsigned(digits),
    }
}

/// The steps of any other case, and the start and the length of its text. `None` if it is blank.
#[inline(never)]
fn any_case(shifts: &Shifts<'_>, line: &[u8]) -> Result<Option<(Steps, usize, usize)>, String> {
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    let case = case::parse(line)?;
    Ok(case.map(|(places, text)| {
        (Steps::new(shifts.get(places)), line.len() - text.len(), text.len())
    }))
}

/// Shifts the first `len` bytes of `from` and adds LF. Returns the length of that answer.
#[inline(always)]
fn shift_line<S: Simd>(simd: S, steps: &Steps, from: &[u8], len: usize, to: &mut [u8]) -> usize {
    let whole = len / BLOCK * BLOCK + BLOCK;
    let (from, to) = (&from[..whole], &mut to[..whole]);
    for (from, to) in from.as_chunks().0.iter().zip(to.as_chunks_mut().0) {
        steps.apply(u8x64::load_array_ref(simd, from)).store_array(to);
    }
    to[len] = b'\n';
    len + 1
}
