//! DMOJ dmopc19c5p2, "Charlie's Crazy Conquest".

mod hard;
#[cfg(test)]
mod mutants;
mod simpler;

use vici::conquest::{Action, Batch, Fight, for_each_fight};
use vici::{Input, Options};

use crate::judge::compare::Comparison;
use crate::judge::problem::{Candidates, Explanation, Problem};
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
        Comparison::Tokens
    }

    fn validate(&self, input: &[u8]) -> Result<(), Violation> {
        let mut reader = Strict::new(input);
        let rounds = reader.number("the number of rounds", 1..=MOST)?;
        reader.space()?;
        reader.number("the health", 1..=MOST)?;
        reader.line_end()?;
        for _ in 0..2 * rounds {
            reader.one_of("an action, A or D", b"AD")?;
            reader.space()?;
            reader.number("the damage", 0..=MOST)?;
            reader.line_end()?;
        }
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

    fn simpler(&self, input: &[u8]) -> Candidates {
        let mut fights = fights(input);
        // Fights of a batch, or of a file in another form, are first tried alone and written plainly.
        match fights.pop_if(|last| text(last) == input) {
            Some(only) => Box::new(simpler::than(only).map(|fight| text(&fight))),
            None => Box::new(fights.into_iter().map(|fight| text(&fight))),
        }
    }

    fn explain(&self, input: &[u8]) -> Option<Explanation> {
        let [fight] = fights(input).try_into().ok()?;
        Some(Explanation::Fight(fight))
    }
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
