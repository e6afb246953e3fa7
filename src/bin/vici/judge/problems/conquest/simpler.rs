//! The fights to try in place of one that a program gets wrong.

use std::ops::Range;
use std::sync::Arc;

use vici::conquest::Action::{self, Attack, Dodge};
use vici::conquest::{Fight, MAX_VALUE};

use super::{MOST, from_turns, with_damage};
use crate::judge::problems::{LARGE_PARTS, lower, parts_to_drop, without};

/// A health, and actions in the order of play.
type Sketch = (u64, Vec<Action>);

/// Fights with fewer rounds, or else smaller numbers.
pub fn than(fight: Fight) -> impl Iterator<Item = Fight> + Send {
    let (health, rounds, now) = (fight.health(), fight.player().len(), weight(&fight));
    let turns: Arc<[Action]> =
        fight.player().iter().zip(fight.enemy()).flat_map(|(&a, &b)| [a, b]).collect();

    // A fight on a knife's edge stops failing when any round is dropped, so the smallest fights of
    // all come first: most mistakes show in one of them.
    let tiny = tiny(1, 2).chain(tiny(2, 1));
    let shorter = {
        let turns = Arc::clone(&turns);
        move |part: Range<usize>| refit(health, without(&turns, &(2 * part.start..2 * part.end)))
    };
    let much_shorter = parts_to_drop(rounds).take(LARGE_PARTS).flat_map(shorter.clone());
    let a_little_shorter = parts_to_drop(rounds).skip(LARGE_PARTS).flat_map(shorter);
    let sketches =
        tiny.chain(much_shorter).chain(smaller_numbers(health, turns)).chain(a_little_shorter);
    sketches
        .filter_map(|(health, turns)| from_turns(health, &turns))
        .filter(move |fight| weight(fight) < now)
}

fn weight(fight: &Fight) -> (usize, u128) {
    let damages =
        fight.player().iter().chain(fight.enemy()).map(|action| u128::from(action.damage()));
    (fight.player().len(), u128::from(fight.health()) + damages.sum::<u128>())
}

/// Every fight of so many rounds, with a health of 1 and damage up to `most`, the lightest first.
fn tiny(rounds: u32, most: u64) -> impl Iterator<Item = Sketch> + Send {
    let actions: Vec<_> = (0..=most).flat_map(|damage| [Attack(damage), Dodge(damage)]).collect();
    let sketch = |number: usize| {
        (0..2 * rounds)
            .map(|turn| actions[number / actions.len().pow(turn) % actions.len()])
            .collect()
    };
    let mut all: Vec<Vec<Action>> = (0..actions.len().pow(2 * rounds)).map(sketch).collect();
    all.sort_by_key(|turns| turns.iter().map(|action| action.damage()).sum::<u64>());
    all.into_iter().map(|turns| (1, turns))
}

/// `turns` with the same health, and with each health that puts a side back on the edge.
fn refit(health: u64, turns: Vec<Action>) -> impl Iterator<Item = Sketch> + Send {
    let end = from_turns(MAX_VALUE, &turns).map(|fight| fight.decide());
    let losses = end
        .into_iter()
        .flat_map(|end| [end.player_health, end.enemy_health])
        .map(|left| left.abs_diff(MAX_VALUE as i64));
    let edges =
        losses.flat_map(|loss| [loss, loss + 1]).filter(move |&edge| edge <= health.max(MOST));
    std::iter::once(health).chain(edges).map(move |health| (health, turns.clone()))
}

fn smaller_numbers(health: u64, turns: Arc<[Action]>) -> impl Iterator<Item = Sketch> + Send {
    let len = turns.len();
    let damages: Vec<u64> = turns.iter().map(|action| action.damage()).collect();
    let changed = move |part: Range<usize>, change: &dyn Fn(u64) -> u64| {
        let mut turns = turns.to_vec();
        turns[part]
            .iter_mut()
            .for_each(|action| *action = with_damage(*action, change(action.damage())));
        turns
    };
    let (for_parts, for_turns) = (changed.clone(), changed.clone());
    let scaled = [
        (1, changed(0..len, &|damage| damage.min(1))),
        (health / 2, changed(0..len, &|damage| damage / 2)),
    ];
    let same = changed(0..len, &|damage| damage);
    let weaker = lower(health, 1).map(move |health| (health, same.clone()));
    let harmless = std::iter::once(0..len)
        .chain(parts_to_drop(len))
        .flat_map(move |part| refit(health, for_parts(part, &|_| 0)));
    let lighter = damages
        .into_iter()
        .enumerate()
        .flat_map(|(at, damage)| lower(damage, 0).map(move |less| (at, less)));
    let lighter =
        lighter.flat_map(move |(at, less)| refit(health, for_turns(at..at + 1, &|_| less)));
    scaled.into_iter().chain(weaker).chain(harmless).chain(lighter)
}
