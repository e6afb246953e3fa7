//! The fights to try in place of one that a program gets wrong.
//!
//! They are made from text to text, since a `Fight` takes four times the memory.

use std::iter::{from_fn, once};
use std::ops::{ControlFlow, Range};

use vici::conquest::Action::{Attack, Dodge};
use vici::conquest::{Batch, MAX_VALUE, Outcome};
use vici::{Input, Options};

use super::{LIMIT, from_turns};
use crate::judge::problem::{Variants, Weight};
use crate::judge::problems::{LARGE_PARTS, fewer_cases, lower, parts_to_drop};

/// Fewer cases, or else fewer rounds and smaller numbers.
pub fn variants(input: &[u8]) -> Variants<'_> {
    let mut rest = input;
    let cases = from_fn(move || rest.split_off(..FightText::first(rest)?.text.len()));
    let Some(fight) = FightText::first(input).filter(|fight| fight.text.len() == input.len())
    else {
        return Box::new(fewer_cases(cases));
    };
    // A close fight stops failing when any round is dropped, so the smallest fights of all come
    // first: most mistakes show in one of them.
    let tiny = tiny(1, 2).chain(tiny(2, 1));
    let shorter = move |part| fight.refitted(Edit::Drop(part));
    let much_shorter = parts_to_drop(fight.rounds).take(LARGE_PARTS).flat_map(shorter);
    let a_little_shorter = parts_to_drop(fight.rounds).skip(LARGE_PARTS).flat_map(shorter);
    Box::new(tiny.chain(much_shorter).chain(smaller_numbers(fight)).chain(a_little_shorter))
}

/// The lines, and the healths and damages added up.
pub fn weight(input: &[u8]) -> Weight {
    let add = |[count, sum, _]: Weight, line| [count + 1, sum + u128::from(last_number(line)), 0];
    lines(input).fold([0; 3], add)
}

/// Every fight of so many rounds, with a health of 1 and damage up to `max`, the lightest first.
fn tiny(rounds: u32, max: u64) -> impl Iterator<Item = Vec<u8>> + Send {
    let actions: Vec<_> = (0..=max).flat_map(|damage| [Attack(damage), Dodge(damage)]).collect();
    let mut all = vec![Vec::new()];
    for _ in 0..2 * rounds {
        let ending_with = |action| all.iter().map(move |turns| [&turns[..], &[action]].concat());
        all = actions.iter().copied().flat_map(ending_with).collect();
    }
    all.sort_by_key(|turns| turns.iter().map(|action| action.damage()).sum::<u64>());
    all.into_iter().map(|turns| from_turns(1, &turns).to_string().into())
}

fn smaller_numbers(fight: FightText<'_>) -> impl Iterator<Item = Vec<u8>> + Send {
    let turns = 2 * fight.rounds;
    let scaled = [
        (1, Edit::Scale(|damage| damage.min(1))),
        ((fight.health / 2).max(1), Edit::Scale(|damage| damage / 2)),
    ];
    let weaker = lower(fight.health, 1).map(|health| (health, Edit::Scale(|damage| damage)));
    let harmless = once(0..turns).chain(parts_to_drop(turns)).map(|part| Edit::Set(part, 0));
    let in_play = fight.actions().zip(fight.actions().skip(fight.rounds)).flat_map(<[_; 2]>::from);
    let lighter = in_play.enumerate().flat_map(|(turn, action)| {
        lower(last_number(action), 0).map(move |less| Edit::Set(turn..turn + 1, less))
    });
    let with_new_health =
        scaled.into_iter().chain(weaker).map(move |(health, edit)| fight.edited(health, &edit));
    with_new_health.chain(harmless.chain(lighter).flat_map(move |edit| fight.refitted(edit)))
}

enum Edit {
    /// Leaves out these rounds.
    Drop(Range<usize>),
    /// Gives these turns this damage.
    Set(Range<usize>, u64),
    /// Changes every damage.
    Scale(fn(u64) -> u64),
}

/// The text of a tidy fight.
#[derive(Clone, Copy)]
struct FightText<'a> {
    text: &'a [u8],
    rounds: usize,
    health: u64,
}

impl<'a> FightText<'a> {
    fn first(batch: &'a [u8]) -> Option<Self> {
        let header = lines(batch).next()?;
        let rounds = number(header) as usize;
        let len = lines(batch).take(1 + 2 * rounds).map(<[u8]>::len).sum();
        Some(Self { text: &batch[..len], rounds, health: last_number(header) })
    }

    /// The player's lines, then the enemy's.
    fn actions(self) -> impl Iterator<Item = &'a [u8]> + Send {
        lines(self.text).skip(1)
    }

    fn edited(self, health: u64, edit: &Edit) -> Vec<u8> {
        let dropped = if let Edit::Drop(rounds) = edit { rounds.len() } else { 0 };
        let mut text = format!("{} {health}\n", self.rounds - dropped).into_bytes();
        let order = (0..2).flat_map(|side| (0..self.rounds).map(move |round| (round, side)));
        for ((round, side), line) in order.zip(self.actions()) {
            let damage = match edit {
                Edit::Drop(rounds) if rounds.contains(&round) => continue,
                Edit::Set(turns, damage) if turns.contains(&(2 * round + side)) => *damage,
                Edit::Scale(scale) => scale(last_number(line)),
                Edit::Drop(_) | Edit::Set(..) => {
                    text.extend(line);
                    continue;
                }
            };
            text.extend(&line[.."A ".len()]);
            text.extend(itoa::Buffer::new().format(damage).as_bytes());
            text.push(b'\n');
        }
        text
    }

    /// The edited fight with the same health, and with each that leaves a side at 0 or 1.
    fn refitted(self, edit: Edit) -> impl Iterator<Item = Vec<u8>> + Send {
        let losses = losses(&self.edited(MAX_VALUE, &edit));
        let edges = losses.into_iter().flatten().flat_map(|loss| [loss, loss + 1]);
        let edges = edges.filter(move |edge| (1..=self.health.max(LIMIT)).contains(edge));
        once(self.health).chain(edges).map(move |health| self.edited(health, &edit))
    }
}

/// What each side loses in a fight that starts at the greatest health.
fn losses(fight: &[u8]) -> Option<[u64; 2]> {
    let mut end = None;
    let record = |outcomes: &[Outcome]| {
        end = outcomes.first().copied().or(end);
        ControlFlow::Continue(())
    };
    Batch::outcomes(Input::from_bytes(fight), &Options::new().threads(1), record).ok()?;
    end.map(|end| [end.player_health, end.enemy_health].map(|left| left.abs_diff(MAX_VALUE as i64)))
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> + Send {
    text.split_inclusive(|&byte| byte == b'\n')
}

/// The number that `text` starts with.
fn number(text: &[u8]) -> u64 {
    let digits = text.iter().take_while(|byte| byte.is_ascii_digit());
    digits.fold(0, |number, digit| 10 * number + u64::from(digit - b'0'))
}

/// A header's health, or an action's damage.
fn last_number(line: &[u8]) -> u64 {
    line.iter().position(|&byte| byte == b' ').map_or(0, |space| number(&line[space + 1..]))
}
