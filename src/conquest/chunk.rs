//! A worker's part: scan a chunk, and decide the cases that lie wholly inside it.

use std::ops::Range;

use fearless_simd::Simd;

use super::line::Header;
use super::rules::{MAX_ROUNDS, Outcome, Verdict};
use super::scan::{Scanned, scan};
use super::simulate::{self, Rounds, at_level};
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
        let mut at = self.head;
        loop {
            if let Some(simd) = simd.filter(|_| detail == Detail::Verdicts) {
                while let Some(words) =
                    tokens.words[..tokens.len].get(at..).and_then(<[u16]>::first_chunk)
                    && let Some((verdict, len)) = simulate::short_verdict(simd, words)
                {
                    results.verdicts.push(verdict);
                    at += len;
                }
            }
            if at == tokens.len {
                return Some(());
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
                let (offset, lines) = (text.len() - after.len(), lines::count(after));
                self.tail = Some(Tail { header, actions: first..at, offset, lines });
                return Some(());
            }
            let outcome =
                simulate::decide(simd, header.health, Rounds::whole(tokens, first, rounds));
            results.verdicts.push(outcome.verdict);
            if detail == Detail::Outcomes {
                results.outcomes.push(outcome);
            }
        }
    }
}
