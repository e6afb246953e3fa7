//! Answers many cases with no call, and no branch on the length of a short line.
//!
//! 1. [`list_ends`] lists the line ends of a stretch of text, from masks of 64 bytes.
//! 2. [`Done::take_short`] finds each line's shift among the [prefixes](super::prefixes) that have
//!    been seen, and shifts 64 bytes, whatever the line's length. The next answer overwrites
//!    the excess:
//!
//! ```text
//! cases          1 AB$4 a B z$...     $ is LF
//! first answer   BC$4 b C a$...       64 bytes, shifted by 1
//! second answer  BC$e F d$...         64 more, from the end of the first
//! ```
//!
//! The text may be a mapped file that changes between the stages. An answer is then wrong, but
//! never longer than the line that stage 1 found.

use fearless_simd::{prelude::*, u8x64};

use super::prefixes::{PREFIX, Prefixes};
use super::shifts::Shifts;
use crate::caesar::kernel::BLOCK;
use crate::simd::{line_ends, prefetch_ahead};

/// The bytes whose line ends are listed at a time.
const STRETCH: usize = 32 * BLOCK;
/// The line ends that are listed between two branches.
const GROUP: usize = 4;
/// The most bytes before the end of a line whose answer surely fits in a block.
const SHORT: usize = BLOCK - 1;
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
    let Some(searched) = text.len().checked_sub(EXCESS) else { return done };
    let (mut list, mut seen) = ([0; STRETCH + GROUP], Prefixes::new(shifts));
    for start in (0..searched).step_by(STRETCH) {
        let mut ends = list_ends(simd, &text[..searched], start, &mut list);
        while let [end, rest @ ..] = done.take_short(simd, &seen, text, ends, out) {
            if done.take_any(simd, &mut seen, text, *end, out).is_err() {
                return done;
            }
            ends = rest;
        }
    }
    done
}

/// Stage 1: the offset of each line's last byte, in the whole blocks of the stretch at `start`.
#[inline(always)]
fn list_ends<'l, S: Simd>(
    simd: S,
    text: &[u8],
    start: usize,
    list: &'l mut [usize; STRETCH + GROUP],
) -> &'l [usize] {
    let (mut rest, mut at, mut len) = (&text[start..text.len().min(start + STRETCH + 1)], start, 0);
    while let Some(block) = rest.first_chunk() {
        prefetch_ahead(block);
        let mut bits = line_ends(simd, block);
        let mut group = len;
        len += bits.count_ones() as usize;
        // Most blocks have a group or less, so this loop ends where the CPU expects it to.
        loop {
            // The remainder changes nothing, and spares the check of bounds.
            for end in &mut list[group % STRETCH..][..GROUP] {
                *end = at + bits.trailing_zeros() as usize;
                bits &= bits.wrapping_sub(1);
            }
            group += GROUP;
            if bits == 0 {
                break;
            }
        }
        (rest, at) = (&rest[BLOCK..], at + BLOCK);
    }
    &list[..len]
}

impl Done {
    /// Stage 2: answers lines for as long as they are shorter than a block and their prefix has
    /// been seen. Returns the rest of their `ends`.
    #[inline(always)]
    fn take_short<'e, S: Simd>(
        &mut self,
        simd: S,
        seen: &Prefixes<'_>,
        text: &[u8],
        ends: &'e [usize],
        out: &mut [u8],
    ) -> &'e [usize] {
        let (mut read, mut written, mut left) = (self.read, self.written, ends.iter());
        while let Some(&end) = left.as_slice().first()
            && let before_end @ ..SHORT = end.wrapping_sub(read + 1)
            && let Some(line) = text.get(read..read + EXCESS)
            && let Some(answer) = out.get_mut(written..written + BLOCK)
            && let Some((steps, prefix)) = seen.get(line)
            && let Some(len) =
                (before_end + usize::from(line[before_end] != b'\r')).checked_sub(prefix)
        {
            steps.apply(u8x64::from_slice(simd, &line[prefix..][..BLOCK])).store_slice(answer);
            answer[len] = b'\n';
            (read, written) = (end + 1, written + len + 1);
            left.next();
        }
        (self.read, self.written) = (read, written);
        self.lines += (ends.len() - left.len()) as u64;
        left.as_slice()
    }

    /// Answers the next line, whose last byte is at `end`, whatever its length and its form.
    #[inline(always)]
    fn take_any<S: Simd>(
        &mut self,
        simd: S,
        seen: &mut Prefixes<'_>,
        text: &[u8],
        end: usize,
        out: &mut [u8],
    ) -> Result<(), String> {
        let line = &text[self.read..end];
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        if let Some((steps, prefix)) = seen.get_or_parse(line)? {
            let len = line.len() - prefix;
            let whole = len.next_multiple_of(BLOCK);
            let (from, to) = (&text[self.read + prefix..][..whole], &mut out[self.written..]);
            for (from, to) in from.as_chunks().0.iter().zip(to.as_chunks_mut().0) {
                steps.apply(u8x64::load_array_ref(simd, from)).store_array(to);
            }
            to[len] = b'\n';
            self.written += len + 1;
        } else {
            self.blank_lines += 1;
        }
        (self.read, self.lines) = (end + 1, self.lines + 1);
        Ok(())
    }
}
