//! A worker's part: scan a chunk, and decide the cases that lie wholly inside it.

use std::iter;
use std::ops::Range;

use fearless_simd::Simd;

use super::line::Header;
use super::position::{Locator, Position};
use super::rules::{MAX_ROUNDS, Outcome, Verdict};
use super::scan::{Scanned, scan};
use super::simulate::{self, Heat, Rounds, at_level};
use super::tokens::Tokens;
use crate::SimdLevel;

/// How much is wanted of each case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Detail {
    Verdicts,
    Outcomes,
}

/// The results of consecutive cases.
#[derive(Debug, Default)]
pub(super) struct Results {
    pub(super) verdicts: Vec<Verdict>,
    /// One for each verdict, under [`Detail::Outcomes`].
    pub(super) outcomes: Vec<Outcome>,
}

impl Results {
    #[inline(always)]
    pub(super) fn extend(
        &mut self,
        outcomes: impl Iterator<Item = Outcome> + Clone,
        detail: Detail,
    ) {
        self.verdicts.extend(outcomes.clone().map(|outcome| outcome.verdict));
        if detail == Detail::Outcomes {
            self.outcomes.extend(outcomes);
        }
    }

    /// Plays the fights that are waiting in `heat`, and empties it.
    #[inline(always)]
    fn settle<S: Simd>(&mut self, simd: Option<S>, heat: &mut Heat, detail: Detail) {
        let Some(simd) = simd.filter(|_| !heat.is_empty()) else { return };
        let first = self.verdicts.len();
        self.extend(heat.play(simd).outcomes(), detail);
        for (lane, outcome) in heat.clear() {
            self.set(first + lane, outcome, detail);
        }
    }

    #[inline(always)]
    fn set(&mut self, index: usize, outcome: Outcome, detail: Detail) {
        self.verdicts[index] = outcome.verdict;
        if detail == Detail::Outcomes {
            self.outcomes[index] = outcome;
        }
    }

    /// Decides the whole cases that start `range` of `tokens`, and returns where they end.
    #[inline(always)]
    fn decide<S: Simd>(
        &mut self,
        simd: Option<S>,
        tokens: &Tokens,
        range: Range<usize>,
        detail: Detail,
    ) -> usize {
        let Range { start: mut at, end } = range;
        let mut heat = Heat::default();
        while at < end {
            if let Some(simd) = simd {
                at += heat.fill(simd, &tokens.words[at..end]);
            }
            if heat.is_full() {
                self.settle(simd, &mut heat, detail);
                continue;
            }
            let is_valid = |it: &Header| (1..=MAX_ROUNDS).contains(&it.rounds) && it.health > 0;
            let Some(header) = tokens.header(at).filter(is_valid) else { break };
            let rounds = header.rounds as usize;
            let actions = at + 2..at + 2 + 2 * rounds;
            if actions.end > end || tokens.next_header(actions.clone()) < actions.end {
                break;
            }
            let fight = Rounds::whole(tokens, actions.start, rounds);
            let outcome = simulate::decide(simd, header.health, fight);
            if heat.is_empty() {
                self.extend(iter::once(outcome), detail);
            } else {
                heat.keep_place(outcome);
            }
            at = actions.end;
        }
        self.settle(simd, &mut heat, detail);
        at
    }
}

/// A case that spans chunks, with all its actions.
#[derive(Debug, Default)]
pub(super) struct Joined {
    pub(super) header: Header,
    pub(super) actions: Tokens,
}

impl Joined {
    pub(super) fn decide(&self, level: SimdLevel) -> Outcome {
        let rounds = Rounds::whole(&self.actions, 0, self.header.rounds as usize);
        at_level!(level, simd => simulate::decide(simd, self.header.health, rounds))
    }
}

/// A case that the ledger has left for a worker to decide.
#[derive(Debug, Default)]
pub(super) struct Deferred {
    pub(super) case: Joined,
    /// Its place among the results, until it is decided.
    pub(super) index: Option<usize>,
}

/// A piece of a chunk. Only the ledger knows what to make of those that are not whole cases.
#[derive(Clone, Debug)]
pub(super) enum Part {
    /// Whole cases, as a range of the results.
    Cases(Range<usize>),
    /// Actions that are in no whole case, as a range of the tokens.
    Actions { start: Position, tokens: Range<usize> },
    /// Text up to the offset `end`: the header of a case that is not whole, or lines that the
    /// scanner refused.
    Lines { start: Position, end: usize },
}

/// The lines that one scan took, and then those that it refused.
#[derive(Debug)]
struct Stretch {
    start: Position,
    tokens: Range<usize>,
    /// The offset of a byte in the last header, if that is known.
    last_header: Option<usize>,
    /// Where the refused lines start.
    stop: Position,
    end: usize,
}

/// A chunk whose whole cases are decided. A sound one has the actions that end an earlier case,
/// whole cases, and then the header and first actions of a later one.
#[derive(Debug, Default)]
pub(super) struct Decided {
    pub(super) tokens: Tokens,
    stretches: Vec<Stretch>,
    pub(super) lines: u64,
    pub(super) parts: Vec<Part>,
    pub(super) results: Results,
    pub(super) deferred: Deferred,
}

impl Decided {
    /// Decides the case that the ledger has left, if there is one.
    pub(super) fn decide_deferred(&mut self, level: SimdLevel, detail: Detail) {
        if let Some(index) = self.deferred.index.take() {
            self.results.set(index, self.deferred.case.decide(level), detail);
        }
    }

    /// Replaces the tokens with those of `text` from `offset` on. It goes on after a bad line.
    pub(super) fn scan(&mut self, level: SimdLevel, text: &[u8], offset: usize) {
        self.tokens.clear();
        self.stretches.clear();
        let mut start = Position { offset, lines: 0 };
        while start.offset < text.len() {
            let first_token = self.tokens.len;
            let Scanned { lines, last_header, stopped_at } =
                scan(level, &text[start.offset..], &mut self.tokens);
            let stop = Position {
                offset: stopped_at.map_or(text.len(), |at| start.offset + at),
                lines: start.lines + lines,
            };
            let next = if stopped_at.is_some() { stop.next_line(text) } else { stop };
            let tokens = first_token..self.tokens.len;
            match self.stretches.last_mut() {
                Some(last) if tokens.is_empty() => last.end = next.offset,
                _ => {
                    let last_header =
                        last_header.filter(|_| stopped_at.is_none()).map(|at| start.offset + at);
                    let end = next.offset;
                    self.stretches.push(Stretch { start, tokens, last_header, stop, end });
                }
            }
            start = next;
        }
        self.lines = start.lines;
    }

    /// Splits the `text` that was scanned into parts, and decides its whole cases.
    pub(super) fn decide(&mut self, level: SimdLevel, text: &[u8], detail: Detail) {
        let Self { tokens, stretches, parts, results, .. } = self;
        parts.clear();
        results.verdicts.clear();
        results.outcomes.clear();
        for stretch in stretches {
            let text = &text[..stretch.stop.offset];
            let Range { start: mut at, end } = stretch.tokens;
            let mut locator = Locator::new(stretch.start, at);
            while at < end {
                let first = results.verdicts.len();
                at = at_level!(level, simd => results.decide(simd, tokens, at..end, detail));
                if first < results.verdicts.len() {
                    parts.push(Part::Cases(first..results.verdicts.len()));
                }
                if at == end {
                    break;
                }
                let has_header = tokens.is_header(at);
                let first_action = end.min(at + 2 * usize::from(has_header));
                let actions = first_action..tokens.next_header(first_action..end);
                let mut start = match stretch.last_header {
                    Some(offset) if has_header && actions.end == end => {
                        stretch.stop.back_to(text, offset)
                    }
                    _ => locator.find(level, text, at),
                };
                if has_header {
                    let next = start.next_line(text);
                    parts.push(Part::Lines { start, end: next.offset });
                    start = next;
                }
                at = actions.end;
                if !actions.is_empty() {
                    parts.push(Part::Actions { start, tokens: actions });
                }
            }
            if stretch.stop.offset < stretch.end {
                parts.push(Part::Lines { start: stretch.stop, end: stretch.end });
            }
        }
    }
}
