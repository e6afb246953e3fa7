//! Plays one fight of any length: by blocks of rounds, with a round in each lane.
//!
//! Three loads line up each action with the one that follows it. For a block of four rounds:
//!
//! ```text
//! player        A 50   D 10   A 20   D 4
//! enemy         A 30   D 7    D 5    A 9
//! next          D 10   A 20   D 4    A 6     the player's tokens again, from one further on
//!
//! to player       30     10      0     0     = 40, from the player's action and the enemy's
//! to enemy         0      0      5     6     = 11, from the enemy's action and the next
//! ```
//!
//! If both sides have more health than their sums, nobody falls in the block, and the order does not
//! matter. Only the block in which someone falls is played round by round.

use std::hint::select_unpredictable;
use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u16x32};

use super::lane_loss;
use crate::conquest::rules::Outcome;
use crate::conquest::tokens::{DODGE, Tokens, WIDE};
use crate::simd::{SimdLevel, SlowPath};

/// The rounds in one vector.
pub(super) const BLOCK: usize = 32;

/// Consecutive rounds of one fight.
#[derive(Clone, Copy)]
pub(crate) struct Rounds<'t> {
    pub(crate) tokens: &'t Tokens,
    /// The index of the player's first action.
    pub(crate) player: usize,
    /// The index of the enemy's first action.
    pub(crate) enemy: usize,
    pub(crate) len: usize,
    /// The fight continues after these rounds, and the player's next action follows theirs.
    pub(crate) continues: bool,
}

impl<'t> Rounds<'t> {
    pub(super) fn whole(tokens: &'t Tokens, actions: Range<usize>) -> Self {
        let len = actions.len() / 2;
        Self { tokens, player: actions.start, enemy: actions.start + len, len, continues: false }
    }

    /// The player's and the enemy's losses over all rounds, or `i64::MAX` if either sum reaches it.
    pub(crate) fn total_losses(self, level: SimdLevel) -> [i64; 2] {
        let start = FightState { round: 0, player: i64::MAX, enemy: i64::MAX };
        let end = start.play(level, self);
        if end.is_over() { [i64::MAX; 2] } else { [i64::MAX - end.player, i64::MAX - end.enemy] }
    }

    /// How many of these rounds are followed by another.
    fn followed(self) -> usize {
        self.len - usize::from(!self.continues)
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
        SlowPath::Round.record();
        let player = self.player + round;
        let enemy = self.enemy + round;
        let to_enemy = if round < self.followed() {
            self.loss(enemy, player + 1)
        } else if self.tokens.is_dodge(enemy) {
            self.tokens.value(enemy) as i64
        } else {
            0
        };
        [self.loss(player, enemy), to_enemy]
    }

    /// The sums of [`losses`](Self::losses) over the block that starts with `round`. `None` if the
    /// block has the fight's last round, or a sum might overflow.
    #[inline(always)]
    fn block_losses<S: Simd>(self, simd: S, round: usize) -> Option<[i64; 2]> {
        if round + BLOCK > self.followed() {
            return None;
        }
        let player = self.player + round;
        let enemy = self.enemy + round;
        let load = |first: usize| u16x32::from_slice(simd, &self.tokens.packed[first..][..BLOCK]);
        let to_player = lane_loss(load(player), load(enemy));
        let to_enemy = lane_loss(load(enemy), load(player + 1));
        if to_player.max(to_enemy).simd_eq(WIDE).any_true() {
            let to_player = self.wide_sum(to_player, player, enemy)?;
            return Some([to_player, self.wide_sum(to_enemy, enemy, player + 1)?]);
        }
        Some([sum(to_player), sum(to_enemy)])
    }

    /// The sum of the `losses` between the tokens from `first` on and those from `second` on, with
    /// each wide one looked up. The compiler vectorises it.
    #[inline(always)]
    fn wide_sum<S: Simd>(self, losses: u16x32<S>, first: usize, second: usize) -> Option<i64> {
        let packed = &self.tokens.packed[first..][..BLOCK];
        let firsts = self.tokens.wide.get(first..)?.first_chunk::<BLOCK>()?;
        let seconds = self.tokens.wide.get(second..)?.first_chunk::<BLOCK>()?;
        let mut sum = 0_u64;
        let mut all_bits = 0;
        for lane in 0..BLOCK {
            let wide = select_unpredictable(packed[lane] & DODGE != 0, firsts[lane], seconds[lane]);
            let loss = select_unpredictable(losses[lane] == WIDE, wide, losses[lane].into());
            sum = sum.wrapping_add(loss);
            all_bits |= loss;
        }
        (all_bits <= i64::MAX as u64 / BLOCK as u64).then_some(sum as i64)
    }
}

#[inline(always)]
fn sum<S: Simd>(losses: u16x32<S>) -> i64 {
    losses.cast_signed().pairwise_dot_product(1).reduce_sum().into()
}

/// The health of both sides, after the player's attack, if any, that opens the next round.
#[derive(Clone, Copy, Default)]
pub(crate) struct FightState {
    /// The rounds played, or the round in which a side fell.
    round: u64,
    player: i64,
    enemy: i64,
}

impl FightState {
    /// Starts the fight that opens with `rounds`, which are still to be played.
    #[inline(always)]
    pub(crate) fn new(health: u64, rounds: Rounds<'_>) -> Self {
        let attack = rounds.tokens.value(rounds.player) as i64;
        let opening = select_unpredictable(rounds.tokens.is_dodge(rounds.player), 0, attack);
        Self { round: 0, player: health as i64, enemy: health as i64 - opening }
    }

    pub(crate) fn is_over(self) -> bool {
        self.player <= 0 || self.enemy <= 0
    }

    /// Applies the losses of this many `rounds`, if both sides survive them.
    #[inline(always)]
    pub(crate) fn try_advance(&mut self, rounds: usize, [to_player, to_enemy]: [i64; 2]) -> bool {
        let both_survive = to_player < self.player && to_enemy < self.enemy;
        if both_survive {
            self.round += rounds as u64;
            self.player -= to_player;
            self.enemy -= to_enemy;
        }
        both_survive
    }

    /// Plays `rounds`, up to the turn in which a side falls. Its callers share one compiled copy.
    #[inline(never)]
    pub(crate) fn play(self, level: SimdLevel, rounds: Rounds<'_>) -> Self {
        dispatch!(level.vectors.unwrap_or(Level::fallback()), simd => {
            self.play_with(level.vectors.and(Some(simd)), rounds)
        })
    }

    /// [`play`](Self::play), inlined. `simd` is `None` at the scalar level.
    #[inline(always)]
    pub(super) fn play_with<S: Simd>(mut self, simd: Option<S>, rounds: Rounds<'_>) -> Self {
        if self.enemy <= 0 {
            // It fell to the opening attack.
            return Self { round: 1, ..self };
        }
        for start in (0..rounds.len).step_by(BLOCK) {
            if let Some(simd) = simd
                && let Some(losses) = rounds.block_losses(simd, start)
                && self.try_advance(BLOCK, losses)
            {
                continue;
            }
            for round in start..rounds.len.min(start + BLOCK) {
                let losses = rounds.losses(round);
                if !self.try_advance(1, losses) {
                    return self.finish(losses, rounds.tokens.is_dodge(rounds.enemy + round));
                }
            }
        }
        self
    }

    /// Plays the round whose losses are too much for one side.
    #[inline(always)]
    fn finish(mut self, [to_player, to_enemy]: [i64; 2], enemy_dodged: bool) -> Self {
        self.round += 1;
        self.player -= to_player;
        if self.player > 0 {
            self.enemy -= to_enemy;
            // Unless its dodge failed, the enemy fell to the attack that opens the next round.
            self.round += u64::from(!enemy_dodged);
        }
        self
    }

    /// The outcome if the fight ends here.
    pub(crate) fn outcome(self) -> Outcome {
        Outcome::new(self.round, self.player, self.enemy)
    }
}

/// Decides the fight that has exactly these `actions`.
pub(crate) fn decide(level: SimdLevel, health: u64, actions: &Tokens) -> Outcome {
    let rounds = Rounds::whole(actions, 0..actions.len);
    FightState::new(health, rounds).play(level, rounds).outcome()
}
