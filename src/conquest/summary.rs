//! The totals of a batch.

use std::iter::Sum;
use std::ops::AddAssign;

use super::rules::Verdict;

/// What a batch came to. Summaries add up with `+=` and [`Iterator::sum`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Summary {
    /// The bytes taken in, after decompression and any conversion from UTF-16.
    pub bytes: u64,
    /// The cases, bad ones included.
    pub cases: u64,
    /// The cases that the player won.
    pub victories: u64,
    /// The cases that the player lost.
    pub defeats: u64,
    /// The cases that both sides survived.
    pub ties: u64,
    /// The bad cases that were passed over.
    pub errors: u64,
}

impl Summary {
    pub(super) fn count(&mut self, verdicts: &[Verdict]) {
        for verdicts in verdicts.chunks(u16::MAX.into()) {
            // A group's count fits in 16 bits, which makes for wide vectors.
            let count =
                |wanted| u64::from(verdicts.iter().map(|&v| u16::from(v == wanted)).sum::<u16>());
            self.cases += verdicts.len() as u64;
            self.victories += count(Verdict::Victory);
            self.defeats += count(Verdict::Defeat);
            self.ties += count(Verdict::Tie);
        }
    }
}

impl Sum for Summary {
    fn sum<I: Iterator<Item = Self>>(summaries: I) -> Self {
        let mut total = Self::default();
        summaries.for_each(|summary| total += summary);
        total
    }
}

impl AddAssign for Summary {
    fn add_assign(&mut self, other: Self) {
        self.bytes += other.bytes;
        self.cases += other.cases;
        self.victories += other.victories;
        self.defeats += other.defeats;
        self.ties += other.ties;
        self.errors += other.errors;
    }
}
