//! Holds the heats and the lane sums to the rules, and shows that they really run.

use proptest::prelude::*;
use proptest::sample::select;

use super::lanes::BLOCK;
use crate::conquest::Action::{Attack, Dodge};
use crate::conquest::chunk::{Decided, Detail, Part};
use crate::conquest::{Fight, MAX_VALUE};
use crate::simd::{SimdLevel, Slow};
use crate::testing::seeded;
use crate::workload::Workload;

fn decided(level: SimdLevel, text: &[u8], detail: Detail) -> Decided {
    let mut decided = Decided::default();
    decided.scan(level, text, 0);
    decided.decide(level, text, detail);
    assert!(decided.parts.iter().all(|part| matches!(part, Part::Cases(_))));
    decided
}

/// A fight whose damages are near one of the `scales`, and whose health lasts for up to all of it.
fn fight(
    rounds: impl Strategy<Value = usize>,
    scales: &'static [u64],
) -> impl Strategy<Value = Fight> {
    (rounds, select(scales)).prop_flat_map(|(rounds, scale)| {
        let damage = prop_oneof![4 => 0..=scale, 1 => Just(scale), 1 => 0..=scale.min(9)];
        let action = (select(&[Attack, Dodge][..]), damage).prop_map(|(kind, damage)| kind(damage));
        let side = prop::collection::vec(action, rounds);
        let most = (scale / 3).saturating_mul(rounds as u64).clamp(2, MAX_VALUE);
        (prop_oneof![1..=most, 1..=scale], side.clone(), side)
            .prop_map(|(health, player, enemy)| Fight::new(health, player, enemy).unwrap())
    })
}

fn assert_follow_the_rules(fights: &[Fight]) {
    let text: String = fights.iter().map(Fight::to_string).collect();
    let outcomes: Vec<_> = fights.iter().map(Fight::decide).collect();
    let verdicts: Vec<_> = outcomes.iter().map(|outcome| outcome.verdict).collect();
    for level in SimdLevel::available() {
        let results = |detail| decided(level, text.as_bytes(), detail).results;
        let detailed = results(Detail::Outcomes);
        assert_eq!((&detailed.outcomes, &detailed.verdicts), (&outcomes, &verdicts), "{level}");
        assert_eq!(results(Detail::Verdicts).verdicts, verdicts, "{level}");
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn short_fights_among_others_keep_their_order_and_outcomes(
        fights in prop::collection::vec(fight(1..=10_usize, &[2, 12, 5000, 16_382, 16_384]), 0..80),
    ) {
        assert_follow_the_rules(&fights);
    }

    #[test]
    fn long_fights_of_any_width_have_the_rules_outcomes(
        fights in prop::collection::vec(
            fight(30..200_usize, &[9, 16_382, 16_400, 1 << 33, 1 << 53, 1 << 58, MAX_VALUE]), 1..4,
        ),
    ) {
        assert_follow_the_rules(&fights);
    }
}

/// The steps of a kind that deciding `text` takes, at each level with vectors and for each detail.
fn slow_steps(kind: Slow, text: &[u8]) -> impl Iterator<Item = usize> {
    let levels = SimdLevel::available().into_iter().filter(|level| level.vectors.is_some());
    levels.flat_map(move |level| {
        [Detail::Verdicts, Detail::Outcomes]
            .map(|detail| kind.count(|| drop(decided(level, text, detail))))
    })
}

#[test]
fn short_fights_are_played_in_heats_with_or_without_their_outcomes() {
    let tiny = Workload::Tiny.to_vec(50_000, 1).unwrap();
    let long = Workload::Long.to_vec(1, 1).unwrap();
    // The last few tokens are too few to load a fight from.
    for fights in slow_steps(Slow::Fight, &[&tiny[..], &long, &tiny].concat()) {
        assert!((1..=5).contains(&fights), "{fights}");
    }
}

#[test]
fn only_the_last_block_of_a_fight_is_played_round_by_round() {
    for workload in [Workload::Long, Workload::Giant, Workload::Wide] {
        let text = workload.to_vec(100_000, 1).unwrap();
        let outcomes = decided(SimdLevel::SCALAR, &text, Detail::Outcomes).results.outcomes;
        let most = BLOCK * outcomes.len();
        assert!(outcomes.iter().map(|outcome| outcome.round).sum::<u64>() > 8 * most as u64);
        for rounds in slow_steps(Slow::Round, &text) {
            assert!((1..=most).contains(&rounds), "{workload:?}: {rounds}");
        }
    }
}
