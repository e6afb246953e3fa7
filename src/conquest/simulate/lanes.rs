//! Sums the losses of a block of rounds, a round in each lane.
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
//! Two attacks cost the second's damage, two dodges the first's, and a mixed pair nothing. If both
//! sides have more health than their sums, nobody falls in the block, and the order did not matter.

use std::hint::select_unpredictable;

use fearless_simd::{prelude::*, u16x32};

use crate::conquest::tokens::{DODGE, Tokens, VALUE, WIDE};

/// The rounds in one vector.
pub(super) const BLOCK: usize = 32;

/// The player's and the enemy's losses over the block whose actions start at these tokens, and
/// which the player's next action follows. `None` if a sum might not fit.
#[inline(always)]
pub(super) fn block_losses<S: Simd>(
    simd: S,
    tokens: &Tokens,
    player: usize,
    enemy: usize,
) -> Option<[i64; 2]> {
    let lanes = |first: usize| u16x32::from_slice(simd, &tokens.words[first..][..BLOCK]);
    let to_player = loss(lanes(player), lanes(enemy));
    let to_enemy = loss(lanes(enemy), lanes(player + 1));
    if to_player.max(to_enemy).simd_eq(WIDE).any_true() {
        let to_player = wide_sum(tokens, to_player, player, enemy)?;
        return Some([to_player, wide_sum(tokens, to_enemy, enemy, player + 1)?]);
    }
    Some([sum(to_player), sum(to_enemy)])
}

/// In each lane, the loss of the side that acts `first`, when the other acts `second` just after.
#[inline(always)]
pub(super) fn loss<S: Simd, V: SimdInt<S, Element = u16>>(first: V, second: V) -> V {
    let damage = (first & DODGE).simd_eq(0).select(second, first) & VALUE;
    ((first ^ second) & DODGE).simd_eq(0).select(damage, V::splat(first.token(), 0))
}

#[inline(always)]
fn sum<S: Simd>(losses: u16x32<S>) -> i64 {
    losses.cast_signed().pairwise_dot_product(1).reduce_sum().into()
}

/// The sum of the `losses` between the tokens from `first` on and those from `second` on, with each
/// wide one looked up. The compiler vectorises it.
#[inline(always)]
fn wide_sum<S: Simd>(
    tokens: &Tokens,
    losses: u16x32<S>,
    first: usize,
    second: usize,
) -> Option<i64> {
    let words = &tokens.words[first..][..BLOCK];
    let firsts = tokens.wide_values::<BLOCK>(first)?;
    let seconds = tokens.wide_values::<BLOCK>(second)?;
    let (mut sum, mut all_bits) = (0_u64, 0);
    for lane in 0..BLOCK {
        let wide = select_unpredictable(words[lane] & DODGE != 0, firsts[lane], seconds[lane]);
        let loss = select_unpredictable(losses[lane] == WIDE, wide, losses[lane].into());
        (sum, all_bits) = (sum.wrapping_add(loss), all_bits | loss);
    }
    (all_bits <= i64::MAX as u64 / BLOCK as u64).then_some(sum as i64)
}
