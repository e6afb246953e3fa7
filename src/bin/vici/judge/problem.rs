//! All that the judge needs to know of a problem.

use std::time::Instant;

use vici::conquest::Fight;

use super::compare::Comparison;
use super::strict::Violation;

/// Inputs, from the most promising on. They are made lazily.
pub type Variants<'a> = Box<dyn Iterator<Item = Vec<u8>> + Send + 'a>;

/// How far an input is from simple, the most significant measure first.
pub type Weight = [u128; 3];

/// What a Kattis package has beside its cases.
pub struct Package {
    /// In LaTeX.
    pub statement: &'static str,
    /// In C, as is the solution.
    pub validator: &'static str,
    pub solution: &'static str,
}

/// How a right output comes about, for a person.
pub enum Explanation {
    Text(String),
    Fight(Fight),
}

pub trait Problem: Sync {
    /// What users call it.
    fn name(&self) -> &'static str;

    /// The right output. The input may be in any form that vici reads.
    fn solve(&self, input: &[u8]) -> vici::Result<Vec<u8>>;

    fn comparison(&self) -> Comparison;

    /// Checks that `input` is one case, exactly as the original judge would give it.
    fn validate(&self, input: &[u8]) -> Result<(), Violation>;

    /// The cases of the problem's statement.
    fn samples(&self) -> &'static [&'static str];

    /// Valid cases that, with the samples, are at most 60 and catch wrong programs.
    fn hard_cases(&self, seed: u64) -> Vec<Vec<u8>>;

    fn package(&self) -> Package;

    /// Rewrites an input that has an answer in the *tidy* form: single spaces, LF, and no BOM.
    /// `None` if it already has that form.
    fn tidy(&self, input: &[u8]) -> Option<Vec<u8>>;

    /// Tidy inputs that may be simpler than `input`, which must be tidy.
    fn variants<'a>(&self, input: &'a [u8]) -> Variants<'a>;

    /// `input` must be tidy.
    fn weight(&self, input: &[u8]) -> Weight;

    /// `None` unless `input` is one case.
    fn explain(&self, input: &[u8]) -> Option<Explanation>;

    /// The right output, or what is wrong with the input. An input with no case is wrong too.
    fn answer(&self, input: &[u8]) -> Result<Vec<u8>, String> {
        match self.solve(input) {
            Ok(answer) if answer.is_empty() => Err("the input holds no case".into()),
            result => result.map_err(|error| error.to_string()),
        }
    }

    /// The lighter variants that can be made by `deadline`. Any chain of them comes to an end.
    fn simpler<'a>(&'a self, input: &'a [u8], deadline: Instant) -> Variants<'a> {
        let weight = self.weight(input);
        let in_time = self.variants(input).take_while(move |_| Instant::now() < deadline);
        Box::new(in_time.filter(move |variant| self.weight(variant) < weight))
    }

    /// The samples, then the hard cases.
    fn strong_set(&self, seed: u64) -> Vec<Vec<u8>> {
        let samples = self.samples().iter().map(|sample| sample.as_bytes().to_vec());
        samples.chain(self.hard_cases(seed)).collect()
    }

    /// Where `actual` first departs from `expected`, if it does.
    fn difference(&self, expected: &[u8], actual: &[u8]) -> Option<String> {
        self.comparison().difference(expected, actual)
    }
}
