//! All that the judge needs to know of a problem.

use std::time::Instant;

use vici::conquest::Fight;
use vici::{Input, Options};

use super::compare::Comparison;

/// Inputs, from the most promising on. They are made lazily.
pub type Variants<'a> = Box<dyn Iterator<Item = Vec<u8>> + Send + 'a>;

/// How far an input is from simple, the most significant measure first.
pub type Weight = [u128; 3];

/// How a right output comes about, for a person.
pub enum Explanation {
    Text(String),
    Fight(Fight),
}

pub struct Problem {
    /// What users call it.
    pub name: &'static str,
    /// Writes the right output. The input may be in any form that vici reads.
    pub solve: fn(Input<'_>, &mut Vec<u8>, &Options) -> vici::Result<()>,
    pub comparison: Comparison,
    /// Checks that an input is one case, exactly as the original judge would give it. An error is the
    /// [strict reader](super::strict)'s.
    pub validate: fn(&[u8]) -> Result<(), String>,
    /// The cases of the problem's statement.
    pub samples: [&'static str; 3],
    /// For a seed, valid cases that, with the samples, are at most 60 and catch wrong programs.
    pub hard_cases: fn(u64) -> Vec<Vec<u8>>,
    /// For a Kattis pack: a statement in LaTeX, and an input validator and a solution in C.
    pub statement: &'static str,
    pub validator: &'static str,
    pub solution: &'static str,
    /// Rewrites an input that has an answer in the *tidy* form: single spaces, LF, and no BOM.
    /// `None` if it already has that form.
    pub tidy: fn(&[u8]) -> Option<Vec<u8>>,
    /// Tidy inputs that may be simpler than this tidy one.
    pub variants: fn(&[u8]) -> Variants<'_>,
    /// Of a tidy input.
    pub weight: fn(&[u8]) -> Weight,
    /// `None` unless the input is one case.
    pub explain: fn(&[u8]) -> Option<Explanation>,
}

impl Problem {
    /// The right output, or what is wrong with the input. An input with no case is wrong too.
    pub fn answer(&self, input: &[u8]) -> Result<Vec<u8>, String> {
        let mut answer = Vec::new();
        let solved =
            (self.solve)(Input::from_bytes(input), &mut answer, &Options::new().threads(1));
        solved.map_err(|error| error.to_string())?;
        if answer.is_empty() { Err("the input holds no case".into()) } else { Ok(answer) }
    }

    /// The lighter variants that can be made by `deadline`. Any chain of them comes to an end.
    pub fn simpler<'a>(&'a self, input: &'a [u8], deadline: Instant) -> Variants<'a> {
        let weight = (self.weight)(input);
        let in_time = (self.variants)(input).take_while(move |_| Instant::now() < deadline);
        Box::new(in_time.filter(move |variant| (self.weight)(variant) < weight))
    }

    /// The samples, then the hard cases, each as its input and its answer.
    pub fn strong_set(&self, seed: u64) -> Vec<[Vec<u8>; 2]> {
        let mut cases = Vec::new();
        for input in self.samples.map(Vec::from).into_iter().chain((self.hard_cases)(seed)) {
            let answer = self.answer(&input).expect("the strong set is valid");
            cases.push([input, answer]);
        }
        cases
    }
}
