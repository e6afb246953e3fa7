//! Plays short fights side by side, a fight in each lane, with no branch on an action.

use fearless_simd::{i16x16, prelude::*, u16x8, u16x16};

use super::lanes::loss;
use crate::conquest::rules::{Outcome, Verdict};
use crate::conquest::tokens::{DODGE, HEADER, VALUE, WIDE};

/// The fights of one heat.
const LANES: usize = 16;
/// The most rounds of a short fight.
const SHORT: usize = 8;
/// The most tokens of a short fight.
const TOKENS: usize = 2 + 2 * SHORT;

/// Consecutive fights that wait to be played together.
#[derive(Default)]
pub(in crate::conquest) struct Heat {
    len: usize,
    rounds: [u16; LANES],
    health: [u16; LANES],
    /// Each fight's actions, and then tokens that mean nothing.
    player: [[u16; SHORT]; LANES],
    enemy: [[u16; SHORT]; LANES],
    /// The outcomes of fights that are not short, each with the lane that keeps its place.
    others: [Option<(usize, Outcome)>; LANES],
    others_len: usize,
}

/// How the fights of a heat ended.
pub(in crate::conquest) struct Played {
    len: usize,
    verdict: [i16; LANES],
    round: [i16; LANES],
    player_health: [i16; LANES],
    enemy_health: [i16; LANES],
}

impl Heat {
    #[inline(always)]
    pub(in crate::conquest) fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub(in crate::conquest) fn is_full(&self) -> bool {
        self.len == LANES
    }

    /// Takes in the short fights that start `tokens`, and returns the number of their tokens.
    #[inline(always)]
    pub(in crate::conquest) fn fill<S: Simd>(&mut self, simd: S, tokens: &[u16]) -> usize {
        let (mut rest, mut lane) = (tokens, self.len);
        while lane < LANES
            && let Some(words) = rest.first_chunk()
            && let Some(rounds) = short_rounds(simd, words)
        {
            (self.rounds[lane], self.health[lane]) = (rounds as u16, words[1] & VALUE);
            self.player[lane].copy_from_slice(&words[2..][..SHORT]);
            self.enemy[lane].copy_from_slice(&words[2 + rounds..][..SHORT]);
            (rest, lane) = (&rest[2 + 2 * rounds..], lane + 1);
        }
        self.len = lane;
        tokens.len() - rest.len()
    }

    /// Gives the next lane to a fight that has been played elsewhere, so that the short ones around
    /// it can share a heat. [`clear`](Self::clear) hands its outcome back.
    #[inline(always)]
    pub(in crate::conquest) fn keep_place(&mut self, outcome: Outcome) {
        self.others[self.others_len] = Some((self.len, outcome));
        self.others_len += 1;
        self.len += 1;
    }

    /// Empties the heat, and gives the lanes that only kept a place, with their outcomes.
    #[inline(always)]
    pub(in crate::conquest) fn clear(&mut self) -> impl Iterator<Item = (usize, Outcome)> {
        self.len = 0;
        self.others[..std::mem::take(&mut self.others_len)].iter().flatten().copied()
    }

    /// Plays every round in every lane. A lane takes no losses once its fight has ended.
    #[inline(always)]
    pub(in crate::conquest) fn play<S: Simd>(&self, simd: S) -> Played {
        let (player, enemy) = (by_round(simd, &self.player), by_round(simd, &self.enemy));
        let rounds = u16x16::load_array_ref(simd, &self.rounds).cast_signed();
        let lanes = |value| i16x16::splat(simd, value);

        // With its dodge bit, a token is negative.
        let opening = player[0].cast_signed().max(0);
        let mut player_health = u16x16::load_array_ref(simd, &self.health).cast_signed();
        let mut enemy_health = player_health - opening;
        let (mut round, mut playing) = (lanes(1), enemy_health.simd_gt(0));
        for index in 0..SHORT {
            player_health -=
                playing.select(loss(player[index], enemy[index]).cast_signed(), lanes(0));
            playing &= player_health.simd_gt(0);

            // The end of a fight makes the enemy's dodge fail, as a dodge of the player's would.
            let goes_on = rounds.simd_gt(index as i16 + 1);
            let next = player[(index + 1) % SHORT] | !goes_on.to_vector().cast_unsigned();
            enemy_health -= playing.select(loss(enemy[index], next).cast_signed(), lanes(0));
            // An enemy that falls to an attack falls in the next round.
            let attacked = playing & next.cast_signed().simd_ge(0);
            playing &= enemy_health.simd_gt(0) & goes_on;
            // A true lane is -1.
            round -= (playing | attacked).to_vector();
        }

        let unbeaten = enemy_health
            .simd_gt(0)
            .select(lanes(Verdict::Tie as i16), lanes(Verdict::Victory as i16));
        let verdict = player_health.simd_gt(0).select(unbeaten, lanes(Verdict::Defeat as i16));
        Played {
            len: self.len,
            verdict: verdict.to_array(),
            round: round.to_array(),
            player_health: player_health.to_array(),
            enemy_health: enemy_health.to_array(),
        }
    }
}

impl Played {
    /// One outcome for each lane in use.
    #[inline(always)]
    pub(in crate::conquest) fn outcomes(&self) -> impl Iterator<Item = Outcome> + Clone {
        (0..self.len.min(LANES)).map(|lane| Outcome {
            verdict: match self.verdict[lane] {
                code if code == Verdict::Victory as i16 => Verdict::Victory,
                code if code == Verdict::Defeat as i16 => Verdict::Defeat,
                _ => Verdict::Tie,
            },
            round: self.round[lane].cast_unsigned().into(),
            player_health: self.player_health[lane].into(),
            enemy_health: self.enemy_health[lane].into(),
        })
    }
}

/// The rounds of the case that starts `words`, if it is valid and short, and has no wide value.
#[inline(always)]
fn short_rounds<S: Simd>(simd: S, words: &[u16; TOKENS]) -> Option<usize> {
    /// A window of this keeps a case's actions, without their dodge bits.
    const ACTIONS: [[u16; 2 * SHORT]; 2] = [[!DODGE; 2 * SHORT], [0; 2 * SHORT]];

    let (rounds, health) = (usize::from(words[0] & !DODGE ^ HEADER), words[1] & VALUE);
    if !(1..=SHORT).contains(&rounds) || !(1..WIDE).contains(&health) {
        return None;
    }
    let actions = u16x16::from_slice(simd, &words[2..])
        & u16x16::from_slice(simd, &ACTIONS.as_flattened()[2 * (SHORT - rounds)..][..2 * SHORT]);
    // A header among them is greater still than a wide value.
    (!actions.cast_signed().simd_gt(WIDE.cast_signed() - 1).any_true()).then_some(rounds)
}

/// Turns a row for each fight into a vector for each round.
#[inline(always)]
fn by_round<S: Simd>(simd: S, fights: &[[u16; SHORT]; LANES]) -> [u16x16<S>; SHORT] {
    let (low, high) = (transpose(simd, &fights[..SHORT]), transpose(simd, &fights[SHORT..]));
    let mut rounds = [u16x16::splat(simd, 0); SHORT];
    for (index, round) in rounds.iter_mut().enumerate() {
        *round = low[index].combine(high[index]);
    }
    rounds
}

/// Three perfect shuffles of a square of eight rows turn its rows into columns.
#[inline(always)]
fn transpose<S: Simd>(simd: S, square: &[[u16; SHORT]]) -> [u16x8<S>; SHORT] {
    let mut rows = [u16x8::splat(simd, 0); SHORT];
    for (row, words) in rows.iter_mut().zip(square) {
        *row = u16x8::load_array_ref(simd, words);
    }
    for _ in 0..SHORT.ilog2() {
        let before = rows;
        for index in 0..SHORT / 2 {
            (rows[2 * index], rows[2 * index + 1]) =
                before[index].interleave(before[SHORT / 2 + index]);
        }
    }
    rows
}
