//! Decides a case that is too large to keep in memory, by reading it a second time.
//!
//! The two actions of a round lie half the case apart. The first read checks every line and indexes
//! where each chunk's actions start. Here each worker reads both halves of a span of rounds and sums
//! its losses, and only the span in which someone falls is played in detail.

use std::ops::{ControlFlow, Range};

use super::line::CaseHeader;
use super::position::Position;
use super::rules::Outcome;
use super::scan::scan;
use super::simulate::long::{FightState, Rounds};
use super::tokens::Tokens;
use crate::pipeline::Store;
use crate::pipeline::ordered::{self, Claim, Stage, Ticket};
use crate::{Error, Options, Result, SimdLevel};

/// The chunks at the edges of a span are read twice, so a span has many.
const CHUNKS_PER_SPAN: usize = 12;

/// Where the actions of one case are in the input, with an entry for each chunk.
#[derive(Default)]
pub(super) struct CaseIndex(Vec<IndexEntry>);

/// Text that starts with these actions of the case. It may extend past the case.
struct IndexEntry {
    bytes: Range<u64>,
    actions: Range<u64>,
}

/// The task of loading some rounds.
#[derive(Default)]
struct RoundSpan {
    rounds: Range<u64>,
    buffer: Vec<u8>,
    tokens: Tokens,
    /// The indices of the player's and the enemy's first actions in `tokens`.
    starts: [usize; 2],
    losses: [i64; 2],
    error: Option<Error>,
}

impl CaseIndex {
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// Records that the next `count` actions come first in `bytes`.
    pub(super) fn push(&mut self, bytes: Range<u64>, count: u64) {
        let first = self.0.last().map_or(0, |last| last.actions.end);
        self.0.push(IndexEntry { bytes, actions: first..first + count });
    }

    /// Plays the case, all of whose actions are in the index.
    pub(super) fn replay(
        &self,
        store: &Store<'_>,
        header: CaseHeader,
        options: &Options,
    ) -> Result<Outcome> {
        // The player's chunks set the spans. Each but the last needs the action after it too.
        let last_chunks = self.0.iter().skip(CHUNKS_PER_SPAN - 1).step_by(CHUNKS_PER_SPAN);
        let ends = last_chunks.map(|entry| entry.actions.end - 1);
        let mut ends = ends.take_while(|&end| end < header.rounds).chain([header.rounds]);
        let mut start = 0;
        let claim = |span: &mut RoundSpan| {
            let Some(end) = ends.next() else { return Ok(Claim::End) };
            span.rounds = start..end;
            start = end;
            Ok(Claim::Large)
        };
        let load = |span: &mut RoundSpan, _: Ticket<'_>| {
            span.error = self.load(store, header, options.simd, span).err();
        };
        let mut state = None;
        let play = |span: &mut RoundSpan| {
            if let Some(error) = span.error.take() {
                return Err(error);
            }
            let rounds = span.as_rounds(header);
            let state = state.get_or_insert_with(|| FightState::new(header.health, rounds));
            if !state.try_advance(rounds.len, span.losses) {
                *state = state.play(options.simd, rounds);
            }
            Ok(if state.is_over() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        };
        _ = ordered::run(options, claim, &[Stage::Parallel(&load)], play)?;
        state.map(FightState::outcome).ok_or(Error::Changed)
    }

    /// Scans the actions of both sides in `span`, and sums their losses.
    fn load(
        &self,
        store: &Store<'_>,
        header: CaseHeader,
        level: SimdLevel,
        span: &mut RoundSpan,
    ) -> Result<()> {
        let Range { start, end } = span.rounds;
        let player = start..header.rounds.min(end + 1);
        let enemy = header.rounds + start..header.rounds + end;
        span.tokens.clear();
        for (side, actions) in [player, enemy].into_iter().enumerate() {
            let first = self.0.partition_point(|entry| entry.actions.end <= actions.start);
            let last = self.0.partition_point(|entry| entry.actions.end < actions.end);
            let skipped = (actions.start - self.0[first].actions.start) as usize;
            span.starts[side] = span.tokens.len + skipped;
            for entry in &self.0[first..=last] {
                let len = span.tokens.len + (entry.actions.end - entry.actions.start) as usize;
                let text = store.read(entry.bytes.clone(), &mut span.buffer)?;
                scan(level, text, Position::default(), &mut span.tokens);
                if span.tokens.len < len {
                    return Err(Error::Changed);
                }
                span.tokens.len = len;
            }
            store.release(self.0[first].bytes.start..self.0[last].bytes.end);
        }
        span.losses = span.as_rounds(header).total_losses(level);
        Ok(())
    }
}

impl RoundSpan {
    fn as_rounds(&self, header: CaseHeader) -> Rounds<'_> {
        let [player, enemy] = self.starts;
        let len = (self.rounds.end - self.rounds.start) as usize;
        let continues = self.rounds.end < header.rounds;
        Rounds { tokens: &self.tokens, player, enemy, len, continues }
    }
}
