//! A worker's part: scan a chunk, and decide the cases that lie wholly inside it.

use std::iter;
use std::ops::Range;

use fearless_simd::Simd;

use super::line::Header;
use super::rules::{MAX_ROUNDS, Outcome, Verdict};
use super::scan::{Scanned, scan};
use super::simulate::{self, Heat, Rounds, at_level};
use super::tokens::Tokens;
use crate::SimdLevel;
use crate::pipeline::lines;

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
    fn extend(&mut self, outcomes: impl Iterator<Item = Outcome> + Clone, detail: Detail) {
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
            self.verdicts[first + lane] = outcome.verdict;
            if detail == Detail::Outcomes {
                self.outcomes[first + lane] = outcome;
            }
        }
    }
}

/// A chunk: the end of an earlier case, then whole cases, then the start of a later one.
#[derive(Debug, Default)]
pub(super) struct Decided {
    pub(super) tokens: Tokens,
    pub(super) scanned: Scanned,
    /// The number of actions before the first header.
    pub(super) head: usize,
    pub(super) results: Results,
    pub(super) tail: Option<Tail>,
}

/// A case that goes on in the next chunk.
#[derive(Debug)]
pub(super) struct Tail {
    pub(super) header: Header,
    /// The tokens of its actions so far.
    pub(super) actions: Range<usize>,
    /// The offset of the line after its header.
    pub(super) offset: usize,
    /// The number of lines from there on.
    pub(super) lines: u64,
}

impl Decided {
    /// Replaces the tokens with those of `text`.
    pub(super) fn scan(&mut self, level: SimdLevel, text: &[u8]) {
        self.tokens.clear();
        self.scanned = scan(level, text, &mut self.tokens);
    }

    /// Decides the whole cases among the tokens of `text`, or marks the chunk as faulty.
    pub(super) fn decide(&mut self, level: SimdLevel, text: &[u8], detail: Detail) {
        self.results.verdicts.clear();
        self.results.outcomes.clear();
        self.tail = None;
        if !self.is_faulty() {
            self.scanned.stopped =
                at_level!(level, simd => self.walk(simd, text, detail)).is_none();
        }
    }

    /// Something is wrong with the chunk, and nothing else here counts. A scalar rerun says what.
    pub(super) fn is_faulty(&self) -> bool {
        self.scanned.stopped
    }

    /// Goes from header to header. `None` if a case has too few or too many actions.
    #[inline(always)]
    fn walk<S: Simd>(&mut self, simd: Option<S>, text: &[u8], detail: Detail) -> Option<()> {
        let (tokens, results) = (&self.tokens, &mut self.results);
        let Some(last_header) = self.scanned.last_header else {
            self.head = tokens.len;
            return Some(());
        };
        self.head = tokens.next_header(0..tokens.len);
        let (mut at, mut heat) = (self.head, Heat::default());
        loop {
            if let Some(simd) = simd {
                at += heat.fill(simd, &tokens.words[at..tokens.len]);
            }
            if heat.is_full() {
                results.settle(simd, &mut heat, detail);
                continue;
            }
            if at == tokens.len {
                break;
            }
            let header = tokens
                .header(at)
                .filter(|h| (1..=MAX_ROUNDS).contains(&h.rounds) && h.health > 0)?;
            let (first, rounds) = (at + 2, header.rounds as usize);
            at = tokens.len.min(first + 2 * rounds);
            if tokens.next_header(first..at) < at {
                return None;
            }
            if at < first + 2 * rounds {
                let (_, after) = lines::split_first(&text[last_header..]);
                // The text may have changed since the scan counted its lines.
                let lines = lines::count(after).min(self.scanned.lines);
                let offset = text.len() - after.len();
                self.tail = Some(Tail { header, actions: first..at, offset, lines });
                break;
            }
            let outcome =
                simulate::decide(simd, header.health, Rounds::whole(tokens, first, rounds));
            if heat.is_empty() {
                results.extend(iter::once(outcome), detail);
            } else {
                heat.keep_place(outcome);
            }
        }
        results.settle(simd, &mut heat, detail);
        Some(())
    }
}
