//! Decides a case that is too large to hold, by reading it a second time.
//!
//! The two actions of a round lie half the case apart. The first pass checks every line and notes
//! where each chunk's actions start. Here each worker reads both halves of a span of rounds and sums
//! its losses, and only the span in which someone falls is played in detail.

use std::ops::{ControlFlow, Range};

use super::line::Header;
use super::rules::Outcome;
use super::scan::scan;
use super::simulate::{Duel, Rounds, at_level};
use super::tokens::Tokens;
use crate::pipeline::Store;
use crate::pipeline::ordered::{self, Claim, Stage};
use crate::{Error, Options, Result};

/// The pieces at the edges of a span are read twice, so a span takes in many.
const PIECES_PER_SPAN: usize = 12;

/// Where to find the actions of one case.
#[derive(Default)]
pub(super) struct Index {
    pieces: Vec<Piece>,
}

/// Text that starts with actions of the case. It may go on past the case.
struct Piece {
    bytes: Range<u64>,
    actions: Range<u64>,
}

#[derive(Default)]
struct Span {
    rounds: Range<u64>,
    buffer: Vec<u8>,
    tokens: Tokens,
    /// Where the player's and the enemy's actions start among the tokens.
    starts: [usize; 2],
    losses: [i64; 2],
    error: Option<Error>,
}

impl Index {
    pub(super) fn clear(&mut self) {
        self.pieces.clear();
    }

    /// Notes that the next `count` actions come first in `bytes`, which ends where a chunk does.
    pub(super) fn add(&mut self, bytes: Range<u64>, count: u64) {
        match self.pieces.last_mut() {
            _ if count == 0 => {}
            Some(last) if last.bytes.end == bytes.end => last.actions.end += count,
            last => {
                let first = last.map_or(0, |last| last.actions.end);
                self.pieces.push(Piece { bytes, actions: first..first + count });
            }
        }
    }

    /// Plays the case, all of whose actions have been added.
    pub(super) fn replay(
        &self,
        store: &Store<'_>,
        header: Header,
        options: &Options,
    ) -> Result<Outcome> {
        // The player's pieces set the spans. Each but the last needs the action after it too.
        let ends = self.pieces.iter().skip(PIECES_PER_SPAN - 1).step_by(PIECES_PER_SPAN);
        let ends = ends.map(|piece| piece.actions.end - 1).take_while(|&end| end < header.rounds);
        let mut ends = ends.chain([header.rounds]);
        let (mut next, mut duel) = (0, None);
        let load = |span: &mut Span| span.error = self.load(store, header, options, span).err();
        let fall = ordered::run::<_, _, Error>(
            options,
            |span: &mut Span| {
                let Some(end) = ends.next() else { return Ok(Claim::End) };
                span.rounds = std::mem::replace(&mut next, end)..end;
                Ok(Claim::Large)
            },
            &[Stage::Parallel(&load)],
            |span| {
                span.error.take().map_or(Ok(()), Err)?;
                Ok(span.play(&mut duel, header, options))
            },
        )?;
        fall.break_value().or(duel.map(Duel::tie)).ok_or(Error::Changed)
    }

    fn load(
        &self,
        store: &Store<'_>,
        header: Header,
        options: &Options,
        span: &mut Span,
    ) -> Result<()> {
        let Range { start, end } = span.rounds;
        let halves =
            [start..header.rounds.min(end + 1), header.rounds + start..header.rounds + end];
        span.tokens.clear();
        for (side, actions) in halves.into_iter().enumerate() {
            let first = self.pieces.partition_point(|piece| piece.actions.end <= actions.start);
            let last = self.pieces.partition_point(|piece| piece.actions.end < actions.end);
            span.starts[side] =
                span.tokens.len + (actions.start - self.pieces[first].actions.start) as usize;
            for piece in &self.pieces[first..=last] {
                let len = span.tokens.len + (piece.actions.end - piece.actions.start) as usize;
                scan(
                    options.simd,
                    store.read(piece.bytes.clone(), &mut span.buffer)?,
                    &mut span.tokens,
                );
                if span.tokens.len < len {
                    return Err(Error::Changed);
                }
                span.tokens.truncate(len);
            }
            store.release(self.pieces[first].bytes.start..self.pieces[last].bytes.end);
        }
        let rounds = span.as_rounds(header);
        span.losses = at_level!(options.simd, simd => rounds.total_losses(simd));
        Ok(())
    }
}

impl Span {
    /// Plays these rounds of `duel`, which they open if it is `None`. A fall breaks.
    fn play(
        &self,
        duel: &mut Option<Duel>,
        header: Header,
        options: &Options,
    ) -> ControlFlow<Outcome> {
        let rounds = self.as_rounds(header);
        let duel = match duel {
            Some(duel) => duel,
            None => duel.insert(flow(Duel::open(header.health, rounds))?),
        };
        if duel.survives(rounds.len, self.losses) {
            return ControlFlow::Continue(());
        }
        flow(at_level!(options.simd, simd => duel.play(simd, rounds)))
    }

    fn as_rounds(&self, header: Header) -> Rounds<'_> {
        let [player, enemy] = self.starts;
        let len = (self.rounds.end - self.rounds.start) as usize;
        Rounds {
            tokens: &self.tokens,
            player,
            enemy,
            len,
            goes_on: self.rounds.end < header.rounds,
        }
    }
}

fn flow<T>(result: Result<T, Outcome>) -> ControlFlow<Outcome, T> {
    result.map_or_else(ControlFlow::Break, ControlFlow::Continue)
}
