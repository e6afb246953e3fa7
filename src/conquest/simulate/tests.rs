//! Compares both vector simulators with the rules, and shows that they really run.

use proptest::prelude::*;

use super::long::BLOCK;
use super::*;
use crate::conquest::position::Position;
use crate::conquest::scan::scan;
use crate::conquest::tests::fight;
use crate::conquest::{Fight, MAX_VALUE};
use crate::testing::seeded;
use crate::workload::Workload;

fn decide(level: SimdLevel, text: &[u8], has_outcomes: bool) -> CaseResults {
    let mut tokens = Tokens::default();
    assert_eq!(scan(level, text, Position::default(), &mut tokens).offset, text.len());
    let mut results = CaseResults { has_outcomes, ..CaseResults::default() };
    assert_eq!(results.decide(level, &tokens, 0), tokens.len);
    results
}

fn assert_follow_the_rules(fights: &[Fight]) {
    let text: String = fights.iter().map(Fight::to_string).collect();
    let outcomes: Vec<_> = fights.iter().map(Fight::decide).collect();
    let verdicts: Vec<_> = outcomes.iter().map(|outcome| outcome.verdict).collect();
    for level in SimdLevel::available() {
        let detailed = decide(level, text.as_bytes(), true);
        assert_eq!((&detailed.outcomes, &detailed.verdicts), (&outcomes, &verdicts), "{level}");
        assert_eq!(decide(level, text.as_bytes(), false).verdicts, verdicts, "{level}");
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

/// The steps of a kind that deciding `text` takes, at each vector level, with and without outcomes.
fn slow_steps(kind: SlowPath, text: &[u8]) -> impl Iterator<Item = usize> {
    let levels = SimdLevel::available().into_iter().filter(|level| level.vectors.is_some());
    levels.flat_map(move |level| {
        [false, true].map(|has_outcomes| kind.count(|| drop(decide(level, text, has_outcomes))))
    })
}

#[test]
fn short_fights_are_played_side_by_side_with_or_without_their_outcomes() {
    let tiny = Workload::Tiny.to_vec(50_000, 1).unwrap();
    let long = Workload::Long.to_vec(1, 1).unwrap();
    // The last few tokens are too few to load a fight from.
    for fights in slow_steps(SlowPath::Fight, &[&tiny[..], &long, &tiny].concat()) {
        assert!((1..=5).contains(&fights), "{fights}");
    }
}

#[test]
fn only_the_last_block_of_a_fight_is_played_round_by_round() {
    for workload in [Workload::Long, Workload::Giant, Workload::Wide] {
        let text = workload.to_vec(100_000, 1).unwrap();
        let outcomes = decide(SimdLevel::SCALAR, &text, true).outcomes;
        let max = BLOCK * outcomes.len();
        assert!(outcomes.iter().map(|outcome| outcome.round).sum::<u64>() > 8 * max as u64);
        for rounds in slow_steps(SlowPath::Round, &text) {
            assert!((1..=max).contains(&rounds), "{workload:?}: {rounds}");
        }
    }
}
