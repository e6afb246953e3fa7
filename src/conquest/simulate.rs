//! Plays fights from [tokens](super::tokens), many rounds at a time.
//!
//! The rules come down to one: of two consecutive turns, the side that took the first is hurt if
//! both are attacks (by the second's damage) or both are dodges (by the first's), and nobody is hurt
//! otherwise. The player's first attack always hits, and the enemy's last dodge always fails. So
//! the losses of a round depend only on its neighbours, and rounds can be summed in lanes.

use std::hint::select_unpredictable;

use fearless_simd::{i16x32, prelude::*, u16x8, u16x16, u16x32, u32x16};

use super::rules::{Outcome, Verdict};
use super::tokens::{DODGE, HEADER, Tokens, VALUE, WIDE};

/// The rounds in one vector.
const BLOCK: usize = 32;
/// The most rounds of a fight that [`short_verdict`] takes.
const SHORT: usize = 8;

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
        let (player, enemy) = (self.player + round, self.enemy + round);
        // After the last round, the enemy's dodge fails and its attack brings no reply.
        let after_last =
            || if self.tokens.is_dodge(enemy) { self.tokens.value(enemy) as i64 } else { 0 };
        let to_enemy =
            if round < self.followed() { self.loss(enemy, player + 1) } else { after_last() };
        [self.loss(player, enemy), to_enemy]
    }

    /// The sums of [`losses`](Self::losses) over one block, unless it holds a wide value.
    #[inline(always)]
    fn block_losses<S: Simd>(self, simd: S, round: usize) -> Option<[i64; 2]> {
        let words = &self.tokens.words;
        let player = u16x32::from_slice(simd, &words[self.player + round..][..BLOCK]);
        let next = u16x32::from_slice(simd, &words[self.player + round + 1..][..BLOCK]);
        let enemy = u16x32::from_slice(simd, &words[self.enemy + round..][..BLOCK]);
        let (to_player, to_enemy) = (lane_loss(player, enemy), lane_loss(enemy, next));
        let narrow = to_player.max(to_enemy).simd_ne(WIDE).all_true();
        narrow.then_some([sum(to_player), sum(to_enemy)])
    }

    /// The sums of [`losses`](Self::losses) over all rounds, up to `i64::MAX`.
    #[inline(always)]
    pub(super) fn total_losses<S: Simd>(self, simd: Option<S>) -> [i64; 2] {
        let add = |[a, b]: [i64; 2], [c, d]: [i64; 2]| [a.saturating_add(c), b.saturating_add(d)];
        let mut total = [0; 2];
        for start in (0..self.len).step_by(BLOCK) {
            total = match simd {
                Some(simd) if start + BLOCK <= self.followed() => self.block_losses(simd, start),
                _ => None,
            }
            .map_or_else(
                || {
                    (start..self.len.min(start + BLOCK))
                        .map(|round| self.losses(round))
                        .fold(total, add)
                },
                |losses| add(total, losses),
            );
        }
        total
    }
}

/// [`Rounds::loss`] in each lane.
#[inline(always)]
fn lane_loss<S: Simd, V: SimdInt<S, Element = u16>>(first: V, second: V) -> V {
    let damage = (first & DODGE).simd_eq(0).select(second, first) & VALUE;
    ((first ^ second) & DODGE).simd_eq(0).select(damage, V::splat(first.token(), 0))
}

#[inline(always)]
fn sum<S: Simd>(lanes: u16x32<S>) -> i64 {
    let pairs: u32x16<S> = lanes.bitcast::<i16x32<S>>().pairwise_dot_product(1).bitcast();
    pairs.reduce_sum().into()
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
            if let Some(simd) = simd
                && start + BLOCK <= rounds.followed()
                && let Some(losses) = rounds.block_losses(simd, start)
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
    let mut duel = match Duel::open(health, rounds) {
        Ok(duel) => duel,
        Err(outcome) => return outcome,
    };
    match duel.play(simd, rounds) {
        Ok(()) => duel.tie(),
        Err(outcome) => outcome,
    }
}

/// The verdict and the length of the case that starts `words`, with no branch on its actions.
///
/// `None` unless it is a valid case of up to [`SHORT`] rounds with no wide value. It reads past the
/// case, and the caller must see that the case ends within the tokens.
#[inline(always)]
pub(super) fn short_verdict<S: Simd>(simd: S, words: &[u16; 32]) -> Option<(Verdict, usize)> {
    /// A window of this is a mask of the lanes that hold a round.
    const LIVE: [u16; 2 * SHORT] = [!0, !0, !0, !0, !0, !0, !0, !0, 0, 0, 0, 0, 0, 0, 0, 0];
    const VERDICTS: [Verdict; 3] = [Verdict::Defeat, Verdict::Victory, Verdict::Tie];

    let (rounds, health) = (usize::from(words[0] & !DODGE ^ HEADER), words[1] & VALUE);
    if !(1..=SHORT).contains(&rounds) || !(1..WIDE).contains(&health) {
        return None;
    }
    let live = u16x8::from_slice(simd, &LIVE[SHORT - rounds..][..SHORT]);
    let player = u16x8::from_slice(simd, &words[2..][..SHORT]);
    let enemy = u16x8::from_slice(simd, &words[2 + rounds..][..SHORT]);
    // A lane past the last round holds a dodge that costs nothing, and makes the one before it fail.
    let (player, enemy) = (player & live | !live & DODGE, enemy & live | !live & DODGE);
    let next = player.slide::<1>(DODGE);
    let first = player.combine(enemy);
    if (first & !DODGE).simd_ge(WIDE).any_true() {
        return None;
    }

    // The low half has the player's losses so far, and the high half the enemy's.
    let zero = u16x16::splat(simd, 0);
    let mut lost = lane_loss(first, enemy.combine(next));
    lost = lost.saturating_add(zero.slide_within_blocks::<7>(lost));
    lost = lost.saturating_add(zero.slide_within_blocks::<6>(lost));
    lost = lost.saturating_add(zero.slide_within_blocks::<4>(lost));

    // With its dodge bit, a first action counts as negative.
    let enemy_health = health.saturating_sub(words[2].cast_signed().max(0).cast_unsigned());
    let fallen = lost.simd_ge(u16x8::splat(simd, health).combine(enemy_health)).to_bitmask();
    let (player_fallen, enemy_fallen) = (fallen & 0xff, fallen >> SHORT);
    // Losses only grow, so whoever fell in an earlier lane has the greater mask.
    let enemy_first = (enemy_fallen > player_fallen) | (enemy_health == 0);
    let verdict = usize::from(enemy_first) + 2 * usize::from(fallen == 0);
    Some((VERDICTS[verdict.min(2)], 2 + 2 * rounds))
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
