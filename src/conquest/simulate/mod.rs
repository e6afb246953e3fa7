//! Decides fights from [tokens](super::tokens), many rounds at a time.
//!
//! The rules come down to one: of two consecutive turns, the side that took the first is hurt if
//! both are attacks (by the second's damage) or both are dodges (by the first's), and nobody is hurt
//! otherwise. The player's first attack always hits, and the enemy's last dodge always fails. So
//! the losses of a round depend only on its neighbours, and a [`long`] fight has a round in each
//! lane. A [`short`] fight would leave most lanes idle, so those get a lane each.

pub(super) mod long;
mod short;
#[cfg(test)]
mod tests;

use std::iter;
use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::rules::{Outcome, Verdict};
use super::tokens::{DODGE, Tokens, VALUE};
use crate::simd::{SimdLevel, SlowPath};
use long::{FightState, Rounds};
use short::ShortFights;

/// The results of consecutive cases.
#[derive(Debug, Default)]
pub(super) struct CaseResults {
    pub(super) verdicts: Vec<Verdict>,
    /// One for each verdict if `has_outcomes`, and otherwise empty.
    pub(super) outcomes: Vec<Outcome>,
    has_outcomes: bool,
}

impl CaseResults {
    pub(super) fn reset(&mut self, has_outcomes: bool) {
        self.verdicts.clear();
        self.outcomes.clear();
        self.has_outcomes = has_outcomes;
    }

    #[inline(always)]
    pub(super) fn extend(&mut self, outcomes: impl Iterator<Item = Outcome> + Clone) {
        self.verdicts.extend(outcomes.clone().map(|outcome| outcome.verdict));
        if self.has_outcomes {
            self.outcomes.extend(outcomes);
        }
    }

    #[inline]
    fn truncate(&mut self, len: usize) {
        self.verdicts.truncate(len);
        self.outcomes.truncate(len);
    }

    #[inline]
    pub(super) fn set(&mut self, index: usize, outcome: Outcome) {
        self.verdicts[index] = outcome.verdict;
        if self.has_outcomes {
            self.outcomes[index] = outcome;
        }
    }

    /// Decides the whole cases from the token at `start` on, and returns where they end.
    pub(super) fn decide(&mut self, level: SimdLevel, tokens: &Tokens, start: usize) -> usize {
        dispatch!(level.vectors.unwrap_or(Level::fallback()), simd => {
            self.decide_with(level.vectors.and(Some(simd)), tokens, start)
        })
    }

    /// `simd` is `None` at the scalar level.
    #[inline(always)]
    fn decide_with<S: Simd>(&mut self, simd: Option<S>, tokens: &Tokens, mut next: usize) -> usize {
        let mut queue = ShortFights::default();
        loop {
            if let Some(simd) = simd {
                next += queue.fill(simd, &tokens.packed[next..tokens.len]);
            }
            if !queue.is_full()
                && let Some((health, actions)) = whole_case(tokens, next)
            {
                SlowPath::Fight.record();
                next = actions.end;
                let rounds = Rounds::whole(tokens, actions);
                let outcome = FightState::new(health, rounds).play_with(simd, rounds).outcome();
                if queue.is_empty() {
                    self.extend(iter::once(outcome));
                } else {
                    queue.push_decided(outcome);
                }
            } else if let Some(simd) = simd
                && !queue.is_empty()
            {
                queue.flush(simd, self);
            } else {
                return next;
            }
        }
    }
}

/// The health and the actions of the case at `index`, if it is valid and has all its actions.
#[inline(always)]
fn whole_case(tokens: &Tokens, index: usize) -> Option<(u64, Range<usize>)> {
    let header = tokens.header(index)?;
    let actions = index + 2..index + 2 + 2 * header.rounds as usize;
    let is_whole = actions.end <= tokens.len && tokens.find_header(actions.clone()).is_none();
    is_whole.then_some((header.health, actions))
}

/// In each lane, the loss of the side that acts `first`, when the other acts `second` just after.
#[inline(always)]
fn lane_loss<S: Simd, V: SimdInt<S, Element = u16>>(first: V, second: V) -> V {
    let damage = (first & DODGE).simd_eq(0).select(second, first) & VALUE;
    ((first ^ second) & DODGE).simd_eq(0).select(damage, V::splat(first.token(), 0))
}
