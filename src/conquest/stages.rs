//! The two stages of the fast path, for benches that time each alone. It may change in any release.

use super::position::Position;
use super::simulate::CaseResults;
use super::tokens::Tokens;
use super::{Verdict, scan};
use crate::SimdLevel;

/// A valid batch with no leading count, as one chunk, so that every case is whole.
#[derive(Debug, Default)]
pub struct Stages {
    tokens: Tokens,
    results: CaseResults,
}

impl Stages {
    /// Turns `text` into tokens.
    pub fn scan(&mut self, level: SimdLevel, text: &[u8]) {
        self.tokens.clear();
        scan::scan(level, text, Position::default(), &mut self.tokens);
    }

    /// Decides the cases of the last text that was scanned.
    pub fn simulate(&mut self, level: SimdLevel) -> &[Verdict] {
        self.results.reset(false);
        self.results.decide(level, &self.tokens, 0);
        &self.results.verdicts
    }
}
