//! All that the judge needs to know of a problem.

use vici::conquest::Fight;

use super::compare::Comparison;
use super::strict::Violation;

/// Inputs, from the most promising on. They are made only as they are needed.
pub type Candidates = Box<dyn Iterator<Item = Vec<u8>> + Send>;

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

    /// Simpler inputs to try in place of `input`. Any chain of them comes to an end.
    fn simpler(&self, input: &[u8]) -> Candidates;

    /// `None` unless `input` is one case.
    fn explain(&self, input: &[u8]) -> Option<Explanation>;

    /// The right output, or what is wrong with the input. An input with no case is wrong too.
    fn answer(&self, input: &[u8]) -> Result<Vec<u8>, String> {
        match self.solve(input) {
            Ok(answer) if answer.is_empty() => Err("the input holds no case".into()),
            result => result.map_err(|error| error.to_string()),
        }
    }

    /// The samples, then the hard cases.
    fn strong_set(&self, seed: u64) -> Vec<Vec<u8>> {
        self.samples()
            .iter()
            .map(|sample| sample.as_bytes().to_vec())
            .chain(self.hard_cases(seed))
            .collect()
    }

    /// Where `actual` first departs from `expected`, if it does.
    fn difference(&self, expected: &[u8], actual: &[u8]) -> Option<String> {
        self.comparison().difference(expected, actual)
    }
}
