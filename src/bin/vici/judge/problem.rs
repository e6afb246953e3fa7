//! All that the judge needs to know of a problem.

use super::strict::Violation;
use crate::report::explain::Look;

/// Inputs, from the most promising on. They are made only as they are needed.
pub type Candidates = Box<dyn Iterator<Item = Vec<u8>> + Send>;

pub trait Problem: Sync {
    /// What users call it.
    fn name(&self) -> &'static str;

    /// The right output. The input may be in any form that vici reads.
    fn solve(&self, input: &[u8]) -> vici::Result<Vec<u8>>;

    /// What is compared of an output: its tokens, or its lines.
    fn parts<'a>(&self, output: &'a [u8]) -> Vec<&'a [u8]>;

    /// Whether `parts` keeps spaces. Other judges must be told so.
    fn spaces_matter(&self) -> bool;

    /// Checks that `input` is one case, exactly as the original judge would give it.
    fn validate(&self, input: &[u8]) -> Result<(), Violation>;

    /// The cases of the problem's statement.
    fn samples(&self) -> &'static [&'static str];

    /// Valid cases that, with the samples, are at most 60 and catch wrong programs.
    fn hard_cases(&self, seed: u64) -> Vec<Vec<u8>>;

    /// Simpler inputs to try in place of `input`. Any chain of them comes to an end.
    fn simpler(&self, input: &[u8]) -> Candidates;

    /// How the right output comes about, for a person.
    fn explain(&self, input: &[u8], look: Look) -> String;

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
        let (expected, actual) = (self.parts(expected), self.parts(actual));
        let at =
            (0..expected.len().max(actual.len())).find(|&at| expected.get(at) != actual.get(at))?;
        let (right, wrong) = (expected.get(at).copied(), actual.get(at).copied());
        // Of a long line, show the part that differs.
        let same = right
            .into_iter()
            .flatten()
            .zip(wrong.into_iter().flatten())
            .take_while(|(a, b)| a == b)
            .count();
        let skip = if same > 30 { same - 10 } else { 0 };
        let show = |part: Option<&[u8]>| {
            part.map_or("nothing".into(), |part| vici::escape::quote(&part[skip..]))
        };
        let answer = if expected.len() > 1 || at > 0 {
            format!("answer {}: ", at + 1)
        } else {
            String::new()
        };
        let column = if skip > 0 { format!("from column {}: ", skip + 1) } else { String::new() };
        Some(format!("{answer}{column}expected {}, found {}", show(right), show(wrong)))
    }
}
