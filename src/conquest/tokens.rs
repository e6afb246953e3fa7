//! Parsed numbers, packed into 16 bits each.
//!
//! An action is one token, and a header is two. The low 14 bits hold the value, or [`WIDE`] if it
//! does not fit, and then a second array has it.

use std::collections::TryReserveError;
use std::ops::Range;
use std::sync::Arc;

use super::line::CaseHeader;
use super::rules::{Action, MAX_ROUNDS, MAX_VALUE};

/// This bit is undefined in a header.
pub(super) const DODGE: u16 = 1 << 15;
pub(super) const HEADER: u16 = 1 << 14;
pub(super) const VALUE: u16 = HEADER - 1;
pub(super) const WIDE: u16 = VALUE;
/// How far past the last token a vector may be loaded or stored.
pub(super) const SLACK: usize = 64;

/// A reusable buffer of tokens.
#[derive(Debug, Default)]
pub(crate) struct Tokens {
    /// The tokens, and then at least [`SLACK`] elements of garbage.
    pub(super) packed: Vec<u16>,
    pub(super) len: usize,
    /// The values of wide tokens, at the same index. The other elements are garbage.
    pub(super) wide: Vec<u64>,
    /// No token from here on is wide, and `wide` is at least this long.
    wide_end: usize,
}

/// Consecutive actions of a case that spans chunks. They pass from one chunk's task to another's
/// without a copy.
#[derive(Clone)]
pub(super) struct Piece {
    tokens: Arc<Tokens>,
    range: Range<usize>,
}

impl Piece {
    pub(super) fn len(&self) -> usize {
        self.range.len()
    }

    /// The first action, of a piece that has one.
    pub(super) fn first(&self) -> Action {
        self.tokens.action(self.range.start)
    }

    /// Splits off the first `len` actions, or all if there are fewer.
    pub(super) fn take(&mut self, len: usize) -> Self {
        let start = self.range.start;
        self.range.start += len.min(self.len());
        Self { tokens: Arc::clone(&self.tokens), range: start..self.range.start }
    }

    /// The wide array from the piece's start on, as far as both go.
    fn wide(&self) -> &[u64] {
        self.tokens.wide_in(self.range.clone())
    }
}

impl Tokens {
    pub(super) fn clear(&mut self) {
        self.len = 0;
        self.wide_end = 0;
    }

    /// Makes room for the tokens of a bounded piece of text.
    pub(super) fn reserve(&mut self, additional: usize) {
        grow(&mut self.packed, self.len..self.len + additional + SLACK);
    }

    /// Appends an action, for which room has been reserved.
    #[inline]
    pub(super) fn push_action(&mut self, action: Action) {
        self.push(if matches!(action, Action::Dodge(_)) { DODGE } else { 0 }, action.damage());
    }

    pub(super) fn push_header(&mut self, header: CaseHeader) {
        self.push(HEADER, header.rounds);
        self.push(HEADER, header.health);
    }

    #[inline]
    fn push(&mut self, tag: u16, value: u64) {
        self.packed[self.len] = tag | value.min(WIDE.into()) as u16;
        if value >= WIDE.into() {
            grow(&mut self.wide, self.len..self.len + 1)[0] = value;
            self.wide_end = self.len + 1;
        }
        self.len += 1;
    }

    /// The start of the reserved room in both arrays, with `slots` wide values for each token.
    #[inline(always)]
    pub(super) fn wide_spare(&mut self, slots: usize) -> (&mut [u16], &mut [u64]) {
        // With this limit, a few wide values take little memory, and stay in the cache.
        const MAX_LEN: usize = 768;
        let len = MAX_LEN.min(self.packed.len() - self.len);
        self.wide_end = self.len + len;
        let wide = grow(&mut self.wide, self.len..self.len + slots * len);
        (&mut self.packed[self.len..][..len], wide)
    }

    /// A copy of the actions in `range`. No vector is loaded from it, so it has no slack.
    pub(super) fn piece(&self, range: Range<usize>) -> Piece {
        let packed = self.packed[range.clone()].to_vec();
        let wide = self.wide_in(range.clone());
        // Unlike `any`, this has no early exit, so it is vectorised.
        let max = packed[..wide.len()].iter().fold(0, |max, token| max.max(token & VALUE));
        let wide = if max == WIDE { wide.to_vec() } else { Vec::new() };
        Piece {
            tokens: Arc::new(Self { packed, len: range.len(), wide_end: wide.len(), wide }),
            range: 0..range.len(),
        }
    }

    fn wide_in(&self, range: Range<usize>) -> &[u64] {
        self.wide.get(range.start..range.end.min(self.wide_end)).unwrap_or_default()
    }

    pub(super) fn extend(&mut self, piece: &Piece) {
        let wide = piece.wide();
        if !wide.is_empty() {
            grow(&mut self.wide, self.len..self.len + wide.len()).copy_from_slice(wide);
            self.wide_end = self.len + wide.len();
        }
        self.reserve(piece.len());
        let packed = &piece.tokens.packed[piece.range.clone()];
        self.packed[self.len..][..packed.len()].copy_from_slice(packed);
        self.len += packed.len();
    }

    /// [`extend`](Self::extend), where only the input bounds the total, so the allocation may fail.
    pub(super) fn try_extend(&mut self, piece: &Piece) -> Result<(), TryReserveError> {
        let end = self.len + piece.len();
        if !piece.wide().is_empty() {
            self.wide.try_reserve(end.saturating_sub(self.wide.len()))?;
        }
        self.packed.try_reserve((end + SLACK).saturating_sub(self.packed.len()))?;
        self.extend(piece);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn value(&self, index: usize) -> u64 {
        match self.packed[index] & VALUE {
            // Text that changed during the scan can leave a wide token without its value.
            WIDE => self.wide.get(index).map_or(0, |&value| value.min(MAX_VALUE)),
            value => value.into(),
        }
    }

    pub(super) fn action(&self, index: usize) -> Action {
        let damage = self.value(index);
        if self.is_dodge(index) { Action::Dodge(damage) } else { Action::Attack(damage) }
    }

    #[inline(always)]
    pub(super) fn is_dodge(&self, index: usize) -> bool {
        self.packed[index] & DODGE != 0
    }

    #[inline(always)]
    pub(super) fn is_header(&self, index: usize) -> bool {
        self.packed[index] & HEADER != 0
    }

    /// The header whose first token is at `index`, if there is one and it is valid.
    #[inline(always)]
    pub(super) fn header(&self, index: usize) -> Option<CaseHeader> {
        if index + 1 >= self.len || !self.is_header(index) {
            return None;
        }
        let header = CaseHeader { rounds: self.value(index), health: self.value(index + 1) };
        ((1..=MAX_ROUNDS).contains(&header.rounds) && header.health > 0).then_some(header)
    }

    /// The index of the first header in `range`.
    #[inline(always)]
    pub(super) fn find_header(&self, range: Range<usize>) -> Option<usize> {
        // A search that may stop at any token does not vectorise, so test whole blocks first.
        let (blocks, rest) = self.packed[range.clone()].as_chunks::<64>();
        let mut skipped = 0;
        while skipped < blocks.len() && !has_header(&blocks[skipped]) {
            skipped += 1;
        }
        if skipped == blocks.len() && !has_header(rest) {
            return None;
        }
        (range.start + 64 * skipped..range.end).find(|&index| self.is_header(index))
    }
}

/// Returns `range` of `values`, which grows to contain it.
#[inline(always)]
fn grow<T: Copy + Default>(values: &mut Vec<T>, range: Range<usize>) -> &mut [T] {
    if values.len() < range.end {
        values.resize(range.end, T::default());
    }
    &mut values[range]
}

#[inline(always)]
fn has_header(packed: &[u16]) -> bool {
    packed.iter().fold(0, |all, token| all | token) & HEADER != 0
}
