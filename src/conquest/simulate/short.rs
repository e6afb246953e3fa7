//! Plays short fights side by side, a fight in each lane, with no branch on an action.

use fearless_simd::{i16x16, prelude::*, u16x8, u16x16};

use super::{CaseResults, lane_loss};
use crate::conquest::rules::{Outcome, Verdict};
use crate::conquest::tokens::{DODGE, HEADER, VALUE, WIDE};

/// The fights that are played together.
const LANES: usize = 16;
/// The most rounds of a short fight.
const SHORT: usize = 8;

/// A queue of consecutive fights, a lane each.
#[derive(Default)]
pub(super) struct ShortFights {
    len: usize,
    rounds: [u16; LANES],
    health: [u16; LANES],
    /// Each fight's actions, and then garbage.
    player: [[u16; SHORT]; LANES],
    enemy: [[u16; SHORT]; LANES],
    /// The lane and the outcome of each fight that is not short.
    decided: [Option<(usize, Outcome)>; LANES],
    decided_len: usize,
}

impl ShortFights {
    pub(super) fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(super) fn is_full(&self) -> bool {
        self.len == LANES
    }

    /// Queues the short fights that start `tokens`, and returns the number of their tokens.
    #[inline(always)]
    pub(super) fn fill<S: Simd>(&mut self, simd: S, tokens: &[u16]) -> usize {
        let mut rest = tokens;
        let mut lane = self.len;
        while lane < LANES
            && let Some(case) = rest.first_chunk()
            && let Some(rounds) = short_rounds(simd, case)
        {
            self.rounds[lane] = rounds as u16;
            self.health[lane] = case[1] & VALUE;
            self.player[lane].copy_from_slice(&case[2..][..SHORT]);
            self.enemy[lane].copy_from_slice(&case[2 + rounds..][..SHORT]);
            rest = &rest[2 + 2 * rounds..];
            lane += 1;
        }
        self.len = lane;
        tokens.len() - rest.len()
    }

    /// Gives the next lane to a fight that is already decided, so that the short ones around it can
    /// still be played together.
    #[inline]
    pub(super) fn push_decided(&mut self, outcome: Outcome) {
        self.decided[self.decided_len] = Some((self.len, outcome));
        self.decided_len += 1;
        self.len += 1;
    }

    /// Plays the fights, moves their outcomes to `results`, and leaves the queue empty.
    #[inline(always)]
    pub(super) fn flush<S: Simd>(&mut self, simd: S, results: &mut CaseResults) {
        let [verdict, round, player_health, enemy_health] = self.play(simd);
        let first = results.verdicts.len();
        // Unused lanes are added too and then dropped, because only a fixed count is vectorised.
        results.extend((0..LANES).map(|lane| Outcome {
            verdict: match verdict[lane] {
                code if code == Verdict::Victory as i16 => Verdict::Victory,
                code if code == Verdict::Defeat as i16 => Verdict::Defeat,
                _ => Verdict::Tie,
            },
            round: round[lane].cast_unsigned().into(),
            player_health: player_health[lane].into(),
            enemy_health: enemy_health[lane].into(),
        }));
        results.truncate(first + self.len);
        for &(lane, outcome) in self.decided[..self.decided_len].iter().flatten() {
            results.set(first + lane, outcome);
        }
        self.len = 0;
        self.decided_len = 0;
    }

    /// Plays every round in every lane, and returns the fields of the outcomes. A lane takes no
    /// losses once its fight has ended.
    #[inline(always)]
    fn play<S: Simd>(&self, simd: S) -> [[i16; LANES]; 4] {
        let player = by_round(simd, &self.player);
        let enemy = by_round(simd, &self.enemy);
        let rounds = u16x16::load_array_ref(simd, &self.rounds).cast_signed();
        let splat = |value| i16x16::splat(simd, value);

        // With its dodge bit, a token is negative.
        let opening = player[0].cast_signed().max(0);
        let mut player_health = u16x16::load_array_ref(simd, &self.health).cast_signed();
        let mut enemy_health = player_health - opening;
        let mut round = splat(1);
        let mut playing = enemy_health.simd_gt(0);
        // These go on falling after the end, so that no subtraction has to wait for a comparison.
        let mut player_left = player_health;
        let mut enemy_left = enemy_health;
        for index in 0..SHORT {
            player_left -= lane_loss(player[index], enemy[index]).cast_signed();
            player_health = playing.select(player_left, player_health);
            playing &= player_left.simd_gt(0);

            // The end of a fight makes the enemy's dodge fail, as a dodge of the player's would.
            let continues = rounds.simd_gt(index as i16 + 1);
            let next = player[(index + 1) % SHORT] | !continues.to_vector().cast_unsigned();
            enemy_left -= lane_loss(enemy[index], next).cast_signed();
            enemy_health = playing.select(enemy_left, enemy_health);
            // An enemy that falls to an attack falls in the next round.
            let attacked = playing & next.cast_signed().simd_ge(0);
            playing &= enemy_left.simd_gt(0) & continues;
            // A true lane is -1.
            round -= (playing | attacked).to_vector();
        }

        let mut verdict = splat(Verdict::Tie as i16);
        verdict = enemy_health.simd_gt(0).select(verdict, splat(Verdict::Victory as i16));
        verdict = player_health.simd_gt(0).select(verdict, splat(Verdict::Defeat as i16));
        [verdict.to_array(), round.to_array(), player_health.to_array(), enemy_health.to_array()]
    }
}

/// The rounds of the case that starts `case`, if it is valid and short, and has no wide value.
#[inline(always)]
fn short_rounds<S: Simd>(simd: S, case: &[u16; 2 + 2 * SHORT]) -> Option<usize> {
    /// A sliding window over this masks a case's actions, without their dodge bits.
    const MASKS: [[u16; 2 * SHORT]; 2] = [[!DODGE; 2 * SHORT], [0; 2 * SHORT]];

    let rounds = usize::from(case[0] & !DODGE ^ HEADER);
    if !(1..=SHORT).contains(&rounds) || !(1..WIDE).contains(&(case[1] & VALUE)) {
        return None;
    }
    let mask = &MASKS.as_flattened()[2 * (SHORT - rounds)..][..2 * SHORT];
    let actions = u16x16::from_slice(simd, &case[2..]) & u16x16::from_slice(simd, mask);
    // A header among them is greater still than a wide value.
    (!actions.cast_signed().simd_gt(WIDE.cast_signed() - 1).any_true()).then_some(rounds)
}

/// Turns a row for each fight into a vector for each round.
#[inline(always)]
fn by_round<S: Simd>(simd: S, fights: &[[u16; SHORT]; LANES]) -> [u16x16<S>; SHORT] {
    let low = transpose(simd, &fights[..SHORT]);
    let high = transpose(simd, &fights[SHORT..]);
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
    for (row, tokens) in rows.iter_mut().zip(square) {
        *row = u16x8::load_array_ref(simd, tokens);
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
