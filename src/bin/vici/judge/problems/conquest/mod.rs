//! DMOJ dmopc19c5p2, "Charlie's Crazy Conquest".

mod hard;
#[cfg(test)]
mod mutants;
mod simpler;

use std::io::Write;

use vici::conquest::{Action, Batch, Fight, MAX_VALUE, for_each_fight};
use vici::{Input, Options};

use crate::judge::compare::Comparison;
use crate::judge::problem::{Candidates, Explanation, Package, Problem, Weight};
use crate::judge::strict::{Strict, Violation};

/// The judge's limit on rounds, health and damage alike.
const MOST: u64 = 1000;

pub struct Conquest;

impl Problem for Conquest {
    fn name(&self) -> &'static str {
        "conquest"
    }

    fn solve(&self, input: &[u8]) -> vici::Result<Vec<u8>> {
        let mut output = Vec::new();
        Batch::new()
            .run(Input::from_bytes(input), &mut output, &Options::new().threads(1))
            .map(|_| output)
    }

    fn comparison(&self) -> Comparison {
        Comparison::TOKENS
    }

    fn validate(&self, input: &[u8]) -> Result<(), Violation> {
        let mut reader = Strict::new(input);
        read_case(&mut reader, MOST)?;
        reader.end()
    }

    fn samples(&self) -> &'static [&'static str] {
        &[
            include_str!("../../../../../../data/conquest/samples/1.in"),
            include_str!("../../../../../../data/conquest/samples/2.in"),
            include_str!("../../../../../../data/conquest/samples/3.in"),
        ]
    }

    fn hard_cases(&self, seed: u64) -> Vec<Vec<u8>> {
        hard::fights(seed).iter().map(text).collect()
    }

    fn package(&self) -> Package {
        Package {
            statement: include_str!("../../../../../../data/judge/conquest/statement.tex"),
            validator: include_str!("../../../../../../data/judge/conquest/validate.c"),
            solution: include_str!("../../../../../../data/judge/conquest/solution.c"),
        }
    }

    fn variants<'a>(&self, input: &'a [u8]) -> Candidates<'a> {
        simpler::variants(input)
    }

    fn weight(&self, input: &[u8]) -> Weight {
        simpler::weight(input)
    }

    fn tidy(&self, input: &[u8]) -> Option<Vec<u8>> {
        let mut reader = Strict::new(input);
        while read_case(&mut reader, MAX_VALUE).is_ok() {
            if reader.is_at_end() {
                return None;
            }
        }
        let mut plain = Vec::new();
        let write = |fight: &Fight| write!(plain, "{fight}").map_err(vici::Error::Write);
        for_each_fight(Input::from_bytes(input), write).ok().map(|()| plain)
    }

    fn explain(&self, input: &[u8]) -> Option<Explanation> {
        let [fight] = fights(input).try_into().ok()?;
        Some(Explanation::Fight(fight))
    }
}

/// One case that is written plainly, with no number above `most`.
fn read_case(reader: &mut Strict<'_>, most: u64) -> Result<(), Violation> {
    let rounds = reader.number("the number of rounds", 1..=most)?;
    reader.space()?;
    reader.number("the health", 1..=most)?;
    reader.line_end()?;
    for _ in 0..2 * rounds {
        reader.one_of("an action, A or D", b"AD")?;
        reader.space()?;
        reader.number("the damage", 0..=most)?;
        reader.line_end()?;
    }
    Ok(())
}

/// The fights before the first fault, if there is one.
fn fights(input: &[u8]) -> Vec<Fight> {
    let mut fights = Vec::new();
    let _ = for_each_fight::<vici::Error>(Input::from_bytes(input), |fight| {
        fights.push(fight.clone());
        Ok(())
    });
    fights
}

fn text(fight: &Fight) -> Vec<u8> {
    fight.to_string().into_bytes()
}

/// A fight from its actions in the order of play. `None` if that is no fight.
fn from_turns(health: u64, turns: &[Action]) -> Option<Fight> {
    let side = |first| turns.iter().skip(first).step_by(2).copied().collect();
    Fight::new(health, side(0), side(1)).ok()
}

fn with_damage(action: Action, damage: u64) -> Action {
    match action {
        Action::Attack(_) => Action::Attack(damage),
        Action::Dodge(_) => Action::Dodge(damage),
    }
}
