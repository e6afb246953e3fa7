//! The two stages of the fast path, for benches that time each alone. It may change in any release.

use super::Verdict;
use super::chunk::{Decided, Detail};
use crate::SimdLevel;

/// A batch as one chunk, so that every case is whole.
#[derive(Debug, Default)]
pub struct Stages(Decided);

impl Stages {
    /// Turns `text` into tokens.
    pub fn scan(&mut self, level: SimdLevel, text: &[u8]) {
        self.0.scan(level, text, 0);
    }

    /// Decides the cases of `text`, which was the last to be scanned.
    pub fn simulate(&mut self, level: SimdLevel, text: &[u8]) -> &[Verdict] {
        self.0.decide(level, text, Detail::Verdicts);
        &self.0.results.verdicts
    }
}
