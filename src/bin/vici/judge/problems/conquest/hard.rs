//! Fights on a knife's edge.
//!
//! A verdict has only three values, so a random fight hides most mistakes. In these, each side ends
//! at exactly 1, 0 or -1, and the actions that should do nothing carry damage too. One point too many
//! or too few, anywhere, changes the verdict of one of them.

use std::ops::RangeInclusive;

use vici::conquest::Action::{self, Attack, Dodge};
use vici::conquest::{Effect, Fight, Side};
use vici::workload::Random;

use super::{MOST, from_turns, with_damage};

/// The four ways to end a fight: who acts, and how.
const BLOWS: [(usize, Action); 4] = [(0, Attack(0)), (1, Attack(0)), (0, Dodge(0)), (1, Dodge(0))];

/// The turn that a fight is built around.
struct Plan {
    rounds: usize,
    health: u64,
    turn: usize,
    blow: Action,
    /// The health that the blow leaves its victim.
    left: i64,
    /// The damage of the actions that do nothing.
    decoys: RangeInclusive<u64>,
    /// The kinds of the first four and the last four actions, a bit each, where the blow leaves a
    /// choice. Programs have special cases there, so these are not left to the seed.
    ends: usize,
}

pub fn fights(seed: u64) -> Vec<Fight> {
    let mut random = Random::new(seed, 0);
    let mut plans = Vec::new();
    for (side, blow) in BLOWS {
        for left in [1, 0, -1] {
            let (short, middle) = (random.range(3..=6) as usize, random.range(300..=700) as usize);
            let longest = MOST as usize - usize::from(left < 0);
            let (small, large) = (random.range(2..=MOST - 1), MOST - u64::from(left < 0));
            // In the middle, decoys look like the actions that count, and a blow may go far past 0.
            let overkill = if left < 0 { -(random.range(500..=900) as i64) } else { left };
            for (rounds, round, health, left, decoys) in [
                (short, 0, small, left, small..=MOST),
                (middle + 40, middle, middle as u64, overkill, 1..=3),
                (longest, longest - 1, large, left, large..=MOST),
            ] {
                let (turn, ends) = (2 * round + side, plans.len() * 23);
                plans.push(Plan { rounds, health, turn, blow, left, decoys, ends });
            }
        }
    }
    let plans = plans.iter().filter_map(|plan| build(plan, &mut random));

    let all = |action, health| (health, vec![action; 2 * MOST as usize]);
    let fixed = [
        // One round, at each limit.
        (1, vec![Attack(1), Attack(1)]),
        (1, vec![Attack(0), Attack(1)]),
        (1, vec![Dodge(MOST), Dodge(MOST)]),
        (1, vec![Dodge(0), Dodge(1)]),
        (1, vec![Dodge(MOST), Attack(MOST)]),
        (MOST, vec![Attack(MOST - 1), Dodge(1)]),
        (MOST, vec![Attack(MOST - 1), Attack(MOST)]),
        // An action of no damage still decides what its neighbour does.
        (1, vec![Dodge(MOST), Attack(0), Attack(0), Dodge(0), Dodge(MOST), Attack(0)]),
        (1, vec![Dodge(0), Attack(MOST), Dodge(0), Attack(MOST)]),
        (1, vec![Attack(0), Dodge(0), Attack(MOST), Dodge(0)]),
        (1, vec![Attack(0), Dodge(MOST), Attack(0), Attack(0)]),
        // The first and the last action are not neighbours, and nor are two that a turn parts.
        (2, vec![Attack(1), Dodge(MOST), Attack(MOST), Dodge(1)]),
        (2, vec![Attack(1), Attack(0), Dodge(0), Dodge(1)]),
        (MOST, vec![Dodge(0), Attack(MOST), Attack(0), Dodge(MOST - 1)]),
        (1, vec![Attack(0), Dodge(0), Dodge(MOST), Attack(MOST)]),
        (1, vec![Dodge(MOST), Attack(MOST), Dodge(1), Dodge(0)]),
        (1, vec![Dodge(0), Dodge(1), Dodge(0), Attack(0)]),
        // Every round, at each limit.
        all(Attack(1), MOST),
        all(Dodge(1), MOST),
        all(Attack(MOST), 1),
        all(Attack(0), 1),
    ];
    fixed.iter().filter_map(|(health, turns)| from_turns(*health, turns)).chain(plans).collect()
}

fn build(plan: &Plan, random: &mut Random) -> Option<Fight> {
    let last = 2 * plan.rounds - 1;
    let mut turns: Vec<_> =
        (0..=last).map(|_| [Attack(0), Dodge(0)][random.range(0..=1) as usize]).collect();
    for (bit, at) in (0..4).chain(last - 3..=last).enumerate() {
        turns[at] = [Attack(0), Dodge(0)][plan.ends >> bit & 1];
    }
    // Among its own kind the blow lands, and so does a reply in the very next turn.
    turns[plan.turn.saturating_sub(1)..=last.min(plan.turn + 2)].fill(plan.blow);

    // With no damage yet, every turn is played, and shows whom it hurts.
    let victims: Vec<Option<bool>> = from_turns(1, &turns)?
        .turns()
        .map(|turn| match turn.effect {
            Effect::Hit => Some(turn.side == Side::Enemy),
            Effect::Stumbled => Some(turn.side == Side::Player),
            Effect::Missed | Effect::Dodged => None,
        })
        .collect();
    let struck = victims[plan.turn];
    for (at, &victim) in victims.iter().enumerate() {
        let damage = match victim {
            // Some are 0, for the programs that overlook such an action.
            None if random.range(0..=3) == 0 => 0,
            None => random.range(plan.decoys.clone()),
            // A program that plays on past the end sees the winner fall.
            Some(_) if plan.left <= 0 && victim != struck => MOST,
            Some(_) => 0,
        };
        turns[at] = with_damage(turns[at], damage);
    }
    for victim in [Some(true), Some(false)] {
        let hurts: Vec<_> = (0..=plan.turn).filter(|&at| victims[at] == victim).collect();
        let mut shares = share_out(plan.health - 1, hurts.len(), random);
        if let Some(blow) = shares.last_mut().filter(|_| victim == struck) {
            *blow += (1 - plan.left).cast_unsigned();
        }
        hurts
            .into_iter()
            .zip(shares)
            .for_each(|(at, damage)| turns[at] = with_damage(turns[at], damage));
    }
    from_turns(plan.health, &turns)
}

/// `count` numbers that add up to `total`, none of them 0 if that can be helped.
fn share_out(total: u64, count: usize, random: &mut Random) -> Vec<u64> {
    let mut shares = vec![0; count];
    for point in (0..total as usize).filter(|_| count > 0) {
        shares[if point < count { point } else { random.range(0..=count as u64 - 1) as usize }] +=
            1;
    }
    shares
}
