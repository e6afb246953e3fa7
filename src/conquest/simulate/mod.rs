//! Plays fights from [tokens](super::tokens), many rounds at a time.
//!
//! The rules come down to one: of two consecutive turns, the side that took the first is hurt if
//! both are attacks (by the second's damage) or both are dodges (by the first's), and nobody is hurt
//! otherwise. The player's first attack always hits, and the enemy's last dodge always fails. So
//! the losses of a round depend only on its neighbours, and rounds can be summed in
//! [`lanes`]. A short fight would leave most lanes idle, so those are played side by side, in a
//! [`heat`].

mod heat;
mod lanes;
#[cfg(test)]
mod tests;

use std::hint::select_unpredictable;

use fearless_simd::Simd;

use super::rules::Outcome;
use super::tokens::Tokens;
use crate::simd::Slow;
pub(super) use heat::Heat;
use lanes::BLOCK;

/// Consecutive rounds of one fight.
#[derive(Clone, Copy)]
pub(super) struct Rounds<'t> {
    pub(super) tokens: &'t Tokens,
    /// The index of the player's first action.
    pub(super) player: usize,
    /// The index of the enemy's first action.
    pub(super) enemy: usize,
    pub(super) len: usize,
    /// The fight goes on after these rounds, and the player's next action follows theirs.
    pub(super) goes_on: bool,
}

impl<'t> Rounds<'t> {
    /// A whole fight whose actions start at `first`.
    pub(super) fn whole(tokens: &'t Tokens, first: usize, len: usize) -> Self {
        Self { tokens, player: first, enemy: first + len, len, goes_on: false }
    }

    /// How many of these rounds are followed by another.
    fn followed(self) -> usize {
        self.len - usize::from(!self.goes_on)
    }

    /// The loss of the side that acts at `first`, when the other acts at `second` just after.
    #[inline(always)]
    fn loss(self, first: usize, second: usize) -> i64 {
        let dodges = self.tokens.is_dodge(first);
        let damage = self.tokens.value(select_unpredictable(dodges, first, second));
        select_unpredictable(dodges == self.tokens.is_dodge(second), damage as i64, 0)
    }

    /// The player's loss after its turn in `round`, and then the enemy's after its own.
    #[inline(always)]
    fn losses(self, round: usize) -> [i64; 2] {
        Slow::Round.note();
        let (player, enemy) = (self.player + round, self.enemy + round);
        // After the last round, the enemy's dodge fails and its attack brings no reply.
        let after_last =
            || if self.tokens.is_dodge(enemy) { self.tokens.value(enemy) as i64 } else { 0 };
        let to_enemy =
            if round < self.followed() { self.loss(enemy, player + 1) } else { after_last() };
        [self.loss(player, enemy), to_enemy]
    }

    /// The sums of [`losses`](Self::losses) over the block that starts with `round`, if the lanes
    /// can give them.
    #[inline(always)]
    fn block_losses<S: Simd>(self, simd: Option<S>, round: usize) -> Option<[i64; 2]> {
        let simd = simd.filter(|_| round + BLOCK <= self.followed())?;
        lanes::block_losses(simd, self.tokens, self.player + round, self.enemy + round)
    }

    /// The sums of [`losses`](Self::losses) over all rounds, up to `i64::MAX`.
    #[inline(always)]
    pub(super) fn total_losses<S: Simd>(self, simd: Option<S>) -> [i64; 2] {
        let add = |[a, b]: [i64; 2], [c, d]: [i64; 2]| [a.saturating_add(c), b.saturating_add(d)];
        let mut total = [0; 2];
        for start in (0..self.len).step_by(BLOCK) {
            total = match self.block_losses(simd, start) {
                Some(losses) => add(total, losses),
                None => (start..self.len.min(start + BLOCK))
                    .map(|round| self.losses(round))
                    .fold(total, add),
            };
        }
        total
    }
}

/// A fight in progress. It has taken the player's attack, if any, that opens the next round.
#[derive(Clone, Copy)]
pub(super) struct Duel {
    rounds_played: u64,
    player: i64,
    enemy: i64,
}

impl Duel {
    /// Starts a fight with its first `rounds`, which are still to be played.
    #[inline(always)]
    pub(super) fn open(health: u64, rounds: Rounds<'_>) -> Result<Self, Outcome> {
        let attack = rounds.tokens.value(rounds.player) as i64;
        let opening = select_unpredictable(rounds.tokens.is_dodge(rounds.player), 0, attack);
        let duel = Self { rounds_played: 0, player: health as i64, enemy: health as i64 - opening };
        if duel.enemy > 0 { Ok(duel) } else { Err(duel.outcome(1)) }
    }

    /// Passes over `rounds` rounds with these losses, if both sides survive them.
    #[inline(always)]
    pub(super) fn survives(&mut self, rounds: usize, [to_player, to_enemy]: [i64; 2]) -> bool {
        let both_live = to_player < self.player && to_enemy < self.enemy;
        if both_live {
            self.rounds_played += rounds as u64;
            self.player -= to_player;
            self.enemy -= to_enemy;
        }
        both_live
    }

    /// Plays `rounds`: by blocks, and turn by turn only in the block where someone falls.
    /// A fall is the `Err`, so that `?` ends the fight.
    #[inline(always)]
    pub(super) fn play<S: Simd>(
        &mut self,
        simd: Option<S>,
        rounds: Rounds<'_>,
    ) -> Result<(), Outcome> {
        for start in (0..rounds.len).step_by(BLOCK) {
            if let Some(losses) = rounds.block_losses(simd, start)
                && self.survives(BLOCK, losses)
            {
                continue;
            }
            for round in start..rounds.len.min(start + BLOCK) {
                let losses = rounds.losses(round);
                if !self.survives(1, losses) {
                    return Err(self.fall(losses, rounds.tokens.is_dodge(rounds.enemy + round)));
                }
            }
        }
        Ok(())
    }

    /// Ends the fight with a round whose losses are too much for one side.
    #[inline(always)]
    fn fall(mut self, [to_player, to_enemy]: [i64; 2], enemy_dodged: bool) -> Outcome {
        self.player -= to_player;
        if self.player <= 0 {
            return self.outcome(self.rounds_played + 1);
        }
        self.enemy -= to_enemy;
        // Unless it stumbled, the enemy fell to the attack that opens the next round.
        self.outcome(self.rounds_played + if enemy_dodged { 1 } else { 2 })
    }

    /// The outcome once every round has been played.
    pub(super) fn tie(self) -> Outcome {
        self.outcome(self.rounds_played)
    }

    fn outcome(self, round: u64) -> Outcome {
        Outcome::after(round, self.player, self.enemy)
    }
}

/// Plays a whole fight.
#[inline(always)]
pub(super) fn decide<S: Simd>(simd: Option<S>, health: u64, rounds: Rounds<'_>) -> Outcome {
    Slow::Fight.note();
    let mut duel = match Duel::open(health, rounds) {
        Ok(duel) => duel,
        Err(outcome) => return outcome,
    };
    match duel.play(simd, rounds) {
        Ok(()) => duel.tie(),
        Err(outcome) => outcome,
    }
}

/// Evaluates `$body` with `$simd` as the `Option<impl Simd>` of a [`SimdLevel`](crate::SimdLevel).
macro_rules! at_level {
    ($level:expr, $simd:ident => $body:expr) => {
        match $level.vectors {
            Some(level) => fearless_simd::dispatch!(level, simd => {
                let $simd = Some(simd);
                $body
            }),
            None => {
                let $simd = None::<fearless_simd::Fallback>;
                $body
            }
        }
    };
}
pub(super) use at_level;
