//! Answers many cases with no call, and no branch on the length of a short line.
//!
//! 1. [`list_ends`] lists the line ends of a stretch of text, from masks of 64 bytes.
//! 2. [`CaseCursor::answer_short`] finds each line's shift in the [cache](super::prefixes), and
//!    shifts 64 bytes, whatever the line's length. The next answer overwrites the excess:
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

use super::parser::CaseParser;
use super::prefixes::{MAX_PREFIX, PrefixCache};
use crate::caesar::kernel::BLOCK;
use crate::simd::{line_ends, prefetch_ahead};

/// The bytes whose line ends are listed at a time.
const STRETCH: usize = 32 * BLOCK;
/// The line ends that are listed between two branches.
const GROUP: usize = 4;
/// The most bytes before the end of a line whose answer surely fits in a block.
const SHORT: usize = BLOCK - 1;
/// How far past its end a line may be read, and its answer written.
const EXCESS: usize = MAX_PREFIX + BLOCK;

/// How far a chunk has been answered.
#[derive(Clone, Copy, Default)]
pub(super) struct CaseCursor {
    pub(super) read: usize,
    /// Never more than `read`.
    pub(super) written: usize,
    pub(super) lines: u64,
    pub(super) blank_lines: u64,
}

/// Answers the lines of `text` from `cursor` on into `out`, which is as long. It leaves the last
/// few, and stops at one that is not a case.
#[inline(always)]
pub(super) fn answer<S: Simd>(
    simd: S,
    parser: &CaseParser<'_>,
    mut cursor: CaseCursor,
    text: &[u8],
    out: &mut [u8],
) -> CaseCursor {
    let Some(searched) = text.len().checked_sub(EXCESS) else { return cursor };
    let mut list = [0; STRETCH + GROUP];
    let mut cache = PrefixCache::new(parser);
    for start in (cursor.read..searched).step_by(STRETCH) {
        let mut ends = list_ends(simd, &text[..searched], start, &mut list);
        while let [end, rest @ ..] = cursor.answer_short(simd, &cache, text, ends, out) {
            if cursor.answer_any(simd, &mut cache, text, *end, out).is_err() {
                return cursor;
            }
            ends = rest;
        }
    }
    cursor
}

/// Stage 1: the offset of each line's last byte, in the whole blocks of the stretch at `start`.
#[inline(always)]
fn list_ends<'l, S: Simd>(
    simd: S,
    text: &[u8],
    start: usize,
    list: &'l mut [usize; STRETCH + GROUP],
) -> &'l [usize] {
    let mut rest = &text[start..text.len().min(start + STRETCH + 1)];
    let mut offset = start;
    let mut len = 0;
    while let Some(block) = rest.first_chunk() {
        prefetch_ahead(block);
        let mut bits = line_ends(simd, block);
        let mut group = len;
        len += bits.count_ones() as usize;
        // Most blocks have a group or less, so this loop ends where the CPU expects it to.
        loop {
            // The remainder changes nothing, and spares a bounds check.
            for end in &mut list[group % STRETCH..][..GROUP] {
                *end = offset + bits.trailing_zeros() as usize;
                bits &= bits.wrapping_sub(1);
            }
            group += GROUP;
            if bits == 0 {
                break;
            }
        }
        rest = &rest[BLOCK..];
        offset += BLOCK;
    }
    &list[..len]
}

impl CaseCursor {
    /// Stage 2: answers lines for as long as they are shorter than a block and their prefix is
    /// cached. Returns the rest of their `ends`.
    #[inline(always)]
    fn answer_short<'e, S: Simd>(
        &mut self,
        simd: S,
        cache: &PrefixCache<'_>,
        text: &[u8],
        ends: &'e [usize],
        out: &mut [u8],
    ) -> &'e [usize] {
        // Slices that shrink need fewer bounds checks than offsets do.
        let out_len = out.len();
        let mut rest = &text[self.read..];
        let mut spare = &mut out[self.written..];
        let mut left = ends.iter();
        while let Some(&end) = left.as_slice().first()
            && let before_end @ ..SHORT = end.wrapping_sub(text.len() - rest.len() + 1)
            && let Some(line) = rest.first_chunk::<EXCESS>()
            && let Some(answer) = spare.first_chunk_mut::<BLOCK>()
            && let Some((shift, prefix)) = cache.get(line)
            && let Some(len) =
                (before_end + usize::from(line[before_end] != b'\r')).checked_sub(prefix)
        {
            shift.apply(u8x64::from_slice(simd, &line[prefix..][..BLOCK])).store_slice(answer);
            answer[len] = b'\n';
            rest = &rest[before_end + 2..];
            spare = &mut spare[len + 1..];
            left.next();
        }
        self.read = text.len() - rest.len();
        self.written = out_len - spare.len();
        self.lines += (ends.len() - left.len()) as u64;
        left.as_slice()
    }

    /// Answers the next line, whose last byte is at `end`, whatever its length and its form.
    #[inline(always)]
    fn answer_any<S: Simd>(
        &mut self,
        simd: S,
        cache: &mut PrefixCache<'_>,
        text: &[u8],
        end: usize,
        out: &mut [u8],
    ) -> Result<(), String> {
        let line = &text[self.read..end];
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        let case = match cache.get(line) {
            Some((&shift, prefix)) => Some((shift, prefix)),
            None => cache.parse(line)?,
        };
        if let Some((shift, prefix)) = case {
            let len = line.len() - prefix;
            let from = &text[self.read + prefix..][..len.next_multiple_of(BLOCK)];
            let to = &mut out[self.written..];
            for (from, to) in from.as_chunks().0.iter().zip(to.as_chunks_mut().0) {
                shift.apply(u8x64::load_array_ref(simd, from)).store_array(to);
            }
            to[len] = b'\n';
            self.written += len + 1;
        } else {
            self.blank_lines += 1;
        }
        self.read = end + 1;
        self.lines += 1;
        Ok(())
    }
}
