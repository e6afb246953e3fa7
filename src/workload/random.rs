//! The random numbers behind the workloads.

use std::ops::RangeInclusive;

/// SplitMix64. It is spelled out here because a seed must give the same bytes in every release.
///
/// ```
/// let mut random = vici::workload::Random::new(7, 0);
/// assert!((1..=6).contains(&random.range(1..=6)));
/// ```
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    /// One of many independent generators that a seed gives.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self(Self(Self(seed).next() ^ stream).next())
    }

    /// A number in `range`. An empty range gives its start.
    pub fn range(&mut self, range: RangeInclusive<u64>) -> u64 {
        let len = u128::from(range.end().saturating_sub(*range.start())) + 1;
        range.start() + ((u128::from(self.next()) * len) >> 64) as u64
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }
}
