//! Parsed numbers, packed into 16 bits each.
//!
//! An action is one token, and a header is two. The low 14 bits hold the value, or [`WIDE`] if it
//! does not fit, and then a second array has it.

use std::collections::TryReserveError;
use std::ops::Range;

use super::line::Header;
use super::rules::{Action, MAX_VALUE};

/// It means nothing in a header.
pub(super) const DODGE: u16 = 1 << 15;
pub(super) const HEADER: u16 = 1 << 14;
pub(super) const VALUE: u16 = HEADER - 1;
pub(super) const WIDE: u16 = VALUE;
/// How far past the last token a vector may be loaded or stored.
pub(super) const SLACK: usize = 64;

/// A run of tokens that keeps its memory from one use to the next.
#[derive(Debug, Default)]
pub(super) struct Tokens {
    /// The tokens, and then at least [`SLACK`] words that mean nothing.
    pub(super) words: Vec<u16>,
    pub(super) len: usize,
    /// The values of wide tokens, at the same index, up to the last of them at least. The rest of
    /// it means nothing.
    wide: Vec<u64>,
}

impl Tokens {
    pub(super) fn clear(&mut self) {
        self.len = 0;
    }

    /// Makes room for the tokens of a bounded piece of text.
    pub(super) fn reserve(&mut self, more: usize) {
        if self.words.len() < self.len + more + SLACK {
            self.words.resize(self.len + more + SLACK, 0);
        }
    }

    /// Makes sure that `more` tokens can be added to a run whose length only the input bounds.
    pub(super) fn try_reserve(&mut self, more: usize, wide: bool) -> Result<(), TryReserveError> {
        let len = self.len + more;
        self.words.try_reserve((len + SLACK).saturating_sub(self.words.len()))?;
        if wide {
            self.wide.try_reserve(len.saturating_sub(self.wide.len()))?;
        }
        self.reserve(more);
        Ok(())
    }

    /// Adds an action, for which room has been reserved.
    #[inline]
    pub(super) fn push_action(&mut self, action: Action) {
        self.push(if matches!(action, Action::Dodge(_)) { DODGE } else { 0 }, action.damage());
    }

    pub(super) fn push_header(&mut self, header: Header) {
        self.push(HEADER, header.rounds);
        self.push(HEADER, header.health);
    }

    #[inline]
    fn push(&mut self, tag: u16, value: u64) {
        self.words[self.len] = tag | value.min(WIDE.into()) as u16;
        if value >= WIDE.into() {
            grown(&mut self.wide, self.len..self.len + 1)[0] = value;
        }
        self.len += 1;
    }

    /// The reserved words after the last token.
    #[inline(always)]
    pub(super) fn room(&mut self) -> &mut [u16] {
        &mut self.words[self.len..]
    }

    /// The first of the reserved words, and the wide values from there on, with `places` for each.
    #[inline(always)]
    pub(super) fn wide_room(&mut self, places: usize) -> (&mut [u16], &mut [u64]) {
        // No more than this, so that a few wide values take little memory, and stay in the cache.
        const MOST: usize = 768;
        let (start, len) = (self.len, MOST.min(self.words.len() - self.len));
        (&mut self.words[start..][..len], grown(&mut self.wide, start..start + places * len))
    }

    /// Adds `range` of `other`.
    pub(super) fn try_extend(
        &mut self,
        other: &Self,
        range: Range<usize>,
    ) -> Result<(), TryReserveError> {
        let words = &other.words[range.clone()];
        let wide = other.wide.get(range.start..range.end.min(other.wide.len())).unwrap_or_default();
        // Unlike `any`, this has no early exit, and so becomes vector code.
        let any_wide =
            words[..wide.len()].iter().fold(0, |most, word| most.max(word & VALUE)) == WIDE;
        self.try_reserve(range.len(), any_wide)?;
        if any_wide {
            grown(&mut self.wide, self.len..self.len + wide.len()).copy_from_slice(wide);
        }
        self.words[self.len..][..range.len()].copy_from_slice(words);
        self.len += range.len();
        Ok(())
    }

    /// Keeps only the first `len` tokens.
    pub(super) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[inline(always)]
    pub(super) fn value(&self, index: usize) -> u64 {
        match self.words[index] & VALUE {
            // Text that changed during the scan can leave a wide token without its value.
            WIDE => self.wide.get(index).map_or(0, |&value| value.min(MAX_VALUE)),
            value => value.into(),
        }
    }

    /// The places for the wide values of `LEN` tokens, unless they end after the last such value.
    #[inline(always)]
    pub(super) fn wide_values<const LEN: usize>(&self, first: usize) -> Option<&[u64; LEN]> {
        self.wide.get(first..)?.first_chunk()
    }

    #[inline(always)]
    pub(super) fn is_dodge(&self, index: usize) -> bool {
        self.words[index] & DODGE != 0
    }

    #[inline(always)]
    pub(super) fn is_header(&self, index: usize) -> bool {
        self.words[index] & HEADER != 0
    }

    /// The header whose first token is at `index`.
    #[inline(always)]
    pub(super) fn header(&self, index: usize) -> Option<Header> {
        let is_header = index + 1 < self.len && self.is_header(index);
        is_header.then(|| Header { rounds: self.value(index), health: self.value(index + 1) })
    }

    /// The index of the first header in `range`, or its end.
    #[inline(always)]
    pub(super) fn next_header(&self, range: Range<usize>) -> usize {
        // A search that may stop at any word does not vectorise, so test whole blocks first.
        let words = &self.words[range.clone()];
        let (blocks, rest) = words.as_chunks::<64>();
        let mut clear = 0;
        while clear < blocks.len() && !has_header(&blocks[clear]) {
            clear += 1;
        }
        if clear == blocks.len() && !has_header(rest) {
            return range.end;
        }
        (range.start + 64 * clear..range.end).find(|&at| self.is_header(at)).unwrap_or(range.end)
    }
}

/// `range` of `values`, which grows to have it.
#[inline(always)]
fn grown(values: &mut Vec<u64>, range: Range<usize>) -> &mut [u64] {
    if values.len() < range.end {
        values.resize(range.end, 0);
    }
    &mut values[range]
}

#[inline(always)]
fn has_header(words: &[u16]) -> bool {
    words.iter().fold(0, |all, word| all | word) & HEADER != 0
}
