//! Decides a case that is too large to keep in memory, with a cursor in each of its halves.
//!
//! The two actions of a round lie half the case apart. One cursor is the job itself, which checks every
//! line. In the player's half it only notes where each chunk's actions are. Once it is in the enemy's
//! half, a second cursor reads those chunks again, until someone falls.
//!
//! ```text
//! input     |N H  p0  |   p1   | p2 e0 |  e1  |  e2  |     p: the player's actions, e: the enemy's
//! spans                          [p0     ][p1    ][p2]     each has one chunk's text, and the enemy's
//!                                                          tokens for as many rounds
//! ```
//!
//! The link makes the spans, the second pass sums their losses, and the commit subtracts those in order.
//! Only the first span, and the one in which someone falls, are played in detail.

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::position::Position;
use super::rules::{Action, Outcome};
use super::scan::scan;
use super::simulate::long::{FightState, Rounds};
use super::tokens::{Piece, Tokens};
use crate::pipeline::{RELEASE_STEP, Store};
use crate::{Error, Result, SimdLevel};

/// What the link holds of a huge case.
pub(super) struct HugeCase {
    /// What both sides start with, until the first span has taken it.
    health: Option<u64>,
    /// The player's actions that have not come yet.
    missing: u64,
    /// Those that have, and are in no span yet.
    player: VecDeque<PlayerText>,
    /// The enemy's actions so far for the first of those, and their number.
    enemy: Vec<Piece>,
    enemy_len: usize,
    is_over: Arc<AtomicBool>,
}

/// Text that starts with `len` of the player's actions.
struct PlayerText {
    bytes: Range<u64>,
    len: usize,
    first: Action,
}

/// Consecutive rounds of a huge case.
pub(super) struct RoundSpan {
    /// What both sides start with, if these rounds are the first.
    health: Option<u64>,
    player: PlayerText,
    /// The player's action after them, unless they are the last.
    next: Option<Action>,
    enemy: Vec<Piece>,
    /// Someone has fallen in an earlier span. It only saves work, so any memory order will do.
    is_over: Arc<AtomicBool>,
    /// If the second pass has summed them.
    losses: Option<[i64; 2]>,
    /// For the last span, the case's index in its chunk's results.
    pub(super) result: Option<usize>,
}

/// Where a span is loaded.
#[derive(Default)]
pub(super) struct SpanBuffer {
    text: Vec<u8>,
    tokens: Tokens,
}

impl HugeCase {
    pub(super) fn new(rounds: u64, health: u64) -> Self {
        Self {
            health: Some(health),
            missing: rounds,
            player: VecDeque::new(),
            enemy: Vec::new(),
            enemy_len: 0,
            is_over: Arc::default(),
        }
    }

    /// Adds the next `actions`, which come first in `bytes`. The spans that they complete go to `spans`.
    pub(super) fn push(
        &mut self,
        bytes: Range<u64>,
        mut actions: Piece,
        spans: &mut Vec<RoundSpan>,
    ) {
        if self.missing > 0 {
            let player = actions.take(self.missing as usize);
            self.missing -= player.len() as u64;
            self.player.push_back(PlayerText { bytes, len: player.len(), first: player.first() });
        }
        while actions.len() > 0
            && let Some(player) = self.player.pop_front()
        {
            let enemy = actions.take(player.len - self.enemy_len);
            self.enemy_len += enemy.len();
            self.enemy.push(enemy);
            if self.enemy_len < player.len {
                self.player.push_front(player);
                return;
            }
            self.enemy_len = 0;
            spans.push(RoundSpan {
                health: self.health.take(),
                player,
                next: self.player.front().map(|next| next.first),
                enemy: mem::take(&mut self.enemy),
                is_over: Arc::clone(&self.is_over),
                losses: None,
                result: None,
            });
        }
    }
}

impl RoundSpan {
    /// Sums the losses, if they may be needed. If that fails, the commit tries again and gets the error.
    pub(super) fn sum(&mut self, store: &Store<'_>, level: SimdLevel, buffer: &mut SpanBuffer) {
        if self.health.is_none() && !self.is_over.load(Relaxed) {
            let rounds = self.load(store, level, buffer);
            self.losses = rounds.ok().map(|rounds| rounds.total_losses(level));
        }
    }

    /// Scans the player's actions again, and lays the enemy's after them.
    fn load<'b>(
        &self,
        store: &Store<'_>,
        level: SimdLevel,
        SpanBuffer { text, tokens }: &'b mut SpanBuffer,
    ) -> Result<Rounds<'b>> {
        let len = self.player.len;
        tokens.clear();
        scan(level, store.read(self.player.bytes.clone(), text)?, Position::default(), tokens);
        if tokens.len < len {
            return Err(Error::Changed);
        }
        tokens.len = len;
        if let Some(next) = self.next {
            tokens.push_action(next);
        }
        let enemy = tokens.len;
        self.enemy.iter().for_each(|piece| tokens.extend(piece));
        Ok(Rounds { tokens, player: 0, enemy, len, continues: self.next.is_some() })
    }
}

/// Plays the spans of a batch's huge cases, in order.
#[derive(Default)]
pub(super) struct Replay {
    fight: FightState,
    /// Text from here on may have been read again, and still be in memory. That of a bad case, which has no
    /// last span, goes with the next case's.
    resident: u64,
}

impl Replay {
    /// Plays the next span, and returns the outcome that the fight has if that span is its last.
    pub(super) fn play(
        &mut self,
        span: &RoundSpan,
        store: &Store<'_>,
        level: SimdLevel,
        buffer: &mut SpanBuffer,
    ) -> Result<Outcome> {
        if let Some(health) = span.health {
            let rounds = span.load(store, level, buffer)?;
            self.fight = FightState::new(health, rounds).play(level, rounds);
        } else if !self.fight.is_over()
            && !span.losses.is_some_and(|losses| self.fight.try_advance(span.player.len, losses))
        {
            self.fight = self.fight.play(level, span.load(store, level, buffer)?);
        }
        span.is_over.store(self.fight.is_over(), Relaxed);
        let end = span.player.bytes.end;
        if end - self.resident >= RELEASE_STEP || span.next.is_none() {
            store.release(self.resident..end);
            self.resident = end;
        }
        Ok(self.fight.outcome())
    }
}
