//! Fights whose verdict one point of damage would change.
//!
//! A verdict has only three values, so a random fight hides most mistakes. In these, each side ends
//! at exactly 1, 0 or -1, and the actions that should do nothing carry damage too. One point too many
//! or too few, anywhere, changes the verdict of one of them.

use std::ops::RangeInclusive;

use vici::conquest::Action::{self, Attack, Dodge};
use vici::conquest::{Effect, Fight, Side, Turn};
use vici::workload::Random;

use super::{LIMIT, from_turns};

const KINDS: [fn(u64) -> Action; 2] = [Attack, Dodge];

/// The turn that a fight is built around.
struct Scenario {
    rounds: usize,
    health: u64,
    turn: usize,
    blow: fn(u64) -> Action,
    /// The health that the blow leaves its victim.
    left: i64,
    /// The damage of the actions that do nothing.
    decoys: RangeInclusive<u64>,
    /// The kinds of the first four and the last four actions, a bit each, where the blow leaves a
    /// choice. Programs have special cases there, so these are not left to the seed.
    ends: usize,
}

pub fn generate(seed: u64) -> Vec<Vec<u8>> {
    let mut random = Random::new(seed, 0);
    let mut scenarios = Vec::new();
    // There are four ways to end a fight: how, and who acts.
    for (blow, side) in KINDS.into_iter().flat_map(|kind| [(kind, 0), (kind, 1)]) {
        for left in [1, 0, -1] {
            let short = random.range(3..=6) as usize;
            let middle = random.range(300..=700) as usize;
            let small = random.range(2..=LIMIT - 1);
            let large = LIMIT - u64::from(left < 0);
            // In the middle, decoys look like the actions that count, and a blow may go far past 0.
            let overkill = if left < 0 { -(random.range(500..=900) as i64) } else { left };
            for (rounds, round, health, left, decoys) in [
                (short, 0, small, left, small..=LIMIT),
                (middle + 40, middle, middle as u64, overkill, 1..=3),
                (large as usize, large as usize - 1, large, left, large..=LIMIT),
            ] {
                let turn = 2 * round + side;
                let ends = scenarios.len() * 23;
                scenarios.push(Scenario { rounds, health, turn, blow, left, decoys, ends });
            }
        }
    }
    let built = scenarios.iter().map(|scenario| build(scenario, &mut random));

    let all = |action, health| (health, vec![action; 2 * LIMIT as usize]);
    let fixed = [
        // One round, at each limit.
        (1, vec![Attack(1), Attack(1)]),
        (1, vec![Attack(0), Attack(1)]),
        (1, vec![Dodge(LIMIT), Dodge(LIMIT)]),
        (1, vec![Dodge(0), Dodge(1)]),
        (1, vec![Dodge(LIMIT), Attack(LIMIT)]),
        (LIMIT, vec![Attack(LIMIT - 1), Dodge(1)]),
        (LIMIT, vec![Attack(LIMIT - 1), Attack(LIMIT)]),
        // An action of no damage still decides what its neighbour does.
        (1, vec![Dodge(LIMIT), Attack(0), Attack(0), Dodge(0), Dodge(LIMIT), Attack(0)]),
        (1, vec![Dodge(0), Attack(LIMIT), Dodge(0), Attack(LIMIT)]),
        (1, vec![Attack(0), Dodge(0), Attack(LIMIT), Dodge(0)]),
        (1, vec![Attack(0), Dodge(LIMIT), Attack(0), Attack(0)]),
        // The first and the last action are not neighbours, and nor are two that a turn parts.
        (2, vec![Attack(1), Dodge(LIMIT), Attack(LIMIT), Dodge(1)]),
        (2, vec![Attack(1), Attack(0), Dodge(0), Dodge(1)]),
        (LIMIT, vec![Dodge(0), Attack(LIMIT), Attack(0), Dodge(LIMIT - 1)]),
        (1, vec![Attack(0), Dodge(0), Dodge(LIMIT), Attack(LIMIT)]),
        (1, vec![Dodge(LIMIT), Attack(LIMIT), Dodge(1), Dodge(0)]),
        (1, vec![Dodge(0), Dodge(1), Dodge(0), Attack(0)]),
        // Every round, at each limit.
        all(Attack(1), LIMIT),
        all(Dodge(1), LIMIT),
        all(Attack(LIMIT), 1),
        all(Attack(0), 1),
    ];
    let fixed = fixed.iter().map(|(health, turns)| from_turns(*health, turns));
    fixed.chain(built).map(|fight| fight.to_string().into()).collect()
}

fn build(scenario: &Scenario, random: &mut Random) -> Fight {
    let &Scenario { rounds, health, turn, blow, left, ref decoys, ends } = scenario;
    let last = 2 * rounds - 1;
    let mut kinds: Vec<_> = (0..=last).map(|_| KINDS[random.range(0..=1) as usize]).collect();
    for (bit, index) in (0..4).chain(last - 3..=last).enumerate() {
        kinds[index] = KINDS[ends >> bit & 1];
    }
    // Among its own kind the blow lands, and so does a reply in the very next turn.
    kinds[turn.saturating_sub(1)..=last.min(turn + 2)].fill(blow);

    // With no damage yet, every turn is played, and shows whom it hurts.
    let harmless: Vec<_> = kinds.iter().map(|kind| kind(0)).collect();
    let victims: Vec<_> = from_turns(1, &harmless).turns().map(victim).collect();
    let first_damage = |(index, &victim): (usize, &Option<Side>)| match victim {
        // Some are 0, for the programs that overlook such an action.
        None if random.range(0..=3) == 0 => 0,
        None => random.range(decoys.clone()),
        // A program that plays on past the end sees the winner fall.
        Some(_) if index > turn && left <= 0 && victim != victims[turn] => LIMIT,
        Some(_) => 0,
    };
    let mut damages: Vec<_> = victims.iter().enumerate().map(first_damage).collect();
    // Up to the blow, each side loses all its health but 1, and some to each hit if it can.
    for side in [Side::Player, Side::Enemy] {
        let hits: Vec<_> = (0..=turn).filter(|&index| victims[index] == Some(side)).collect();
        for point in (0..health - 1).filter(|_| !hits.is_empty()) {
            let count = hits.len() as u64;
            let hit = if point < count { point } else { random.range(0..=count - 1) };
            damages[hits[hit as usize]] += 1;
        }
    }
    damages[turn] += (1 - left).cast_unsigned();
    let turns: Vec<_> = kinds.iter().zip(damages).map(|(kind, damage)| kind(damage)).collect();
    from_turns(health, &turns)
}

fn victim(turn: Turn) -> Option<Side> {
    match (turn.effect, turn.side) {
        (Effect::Hit, Side::Enemy) | (Effect::Stumbled, Side::Player) => Some(Side::Player),
        (Effect::Hit, Side::Player) | (Effect::Stumbled, Side::Enemy) => Some(Side::Enemy),
        (Effect::Missed | Effect::Dodged, _) => None,
    }
}
