//! DMOJ dmopc19c5p2, "Charlie's Crazy Conquest".

mod hard_cases;
#[cfg(test)]
mod mutants;
mod variants;

use std::io::Write;

use vici::Input;
use vici::conquest::{Action, Batch, Fight, MAX_VALUE, for_each_fight};

use crate::judge::compare::Comparison;
use crate::judge::problem::{Explanation, Problem};
use crate::judge::strict::StrictReader;

/// The judge's limit on rounds, health and damage alike.
const LIMIT: u64 = 1000;

pub const PROBLEM: Problem = Problem {
    name: "conquest",
    solve: |input, output, options| Batch::new().run(input, output, options).map(drop),
    comparison: Comparison::TOKENS,
    validate,
    samples: [
        include_str!("../../../../../../data/conquest/samples/1.in"),
        include_str!("../../../../../../data/conquest/samples/2.in"),
        include_str!("../../../../../../data/conquest/samples/3.in"),
    ],
    hard_cases: hard_cases::generate,
    statement: include_str!("../../../../../../data/judge/conquest/statement.tex"),
    validator: include_str!("../../../../../../data/judge/conquest/validate.c"),
    solution: include_str!("../../../../../../data/judge/conquest/solution.c"),
    tidy,
    variants: variants::variants,
    weight: variants::weight,
    explain,
};

fn validate(input: &[u8]) -> Result<(), String> {
    let mut reader = StrictReader::new(input);
    read_case(&mut reader, LIMIT)?;
    reader.end()
}

fn tidy(input: &[u8]) -> Option<Vec<u8>> {
    let mut reader = StrictReader::new(input);
    while read_case(&mut reader, MAX_VALUE).is_ok() {
        if reader.rest.is_empty() {
            return None;
        }
    }
    let mut tidy = Vec::new();
    let write = |fight: &Fight| write!(tidy, "{fight}").map_err(vici::Error::Write);
    for_each_fight(Input::from_bytes(input), write).ok()?;
    Some(tidy)
}

fn explain(input: &[u8]) -> Option<Explanation> {
    let [fight] = fights(input).try_into().ok()?;
    Some(Explanation::Fight(fight))
}

/// One tidy case, with no number above `max`.
fn read_case(reader: &mut StrictReader<'_>, max: u64) -> Result<(), String> {
    let rounds = reader.number("the number of rounds", 1..=max)?;
    reader.space()?;
    reader.number("the health", 1..=max)?;
    reader.line_end()?;
    for _ in 0..2 * rounds {
        reader.one_of("an action, A or D", b"AD")?;
        reader.space()?;
        reader.number("the damage", 0..=max)?;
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

/// A fight from its actions in the order of play.
fn from_turns(health: u64, turns: &[Action]) -> Fight {
    let side = |first| turns.iter().skip(first).step_by(2).copied().collect();
    Fight::new(health, side(0), side(1)).expect("the judge's own fights are within the limits")
}
