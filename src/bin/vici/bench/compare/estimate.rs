//! Estimates the change in one row's speed, and how much of it noise could account for.

use crate::bench::report::{Row, Sample, SpeedChange, Trend};
use crate::bench::stats::Sorted;

/// Two samples are a pair if their calibration speeds are within this ratio.
const PAIR_RATIO: f32 = 1.04;
/// How many samples of each run must be in a pair: a fifth, within these bounds.
const MIN_PAIRED: usize = 5;
const ENOUGH_PAIRED: usize = 12;
/// Pairs grow with the square of the samples, and more than this many add nothing.
const MAX_SAMPLES: usize = 400;
/// The memory layout of a process changes its speed by this much, for its whole life.
const LAYOUT_NOISE: f64 = 0.03;
/// A loop may gain or lose this many times as much as the calibration loop.
const SENSITIVITY: f64 = 2.5;

/// All figures are natural logarithms of the new speed over the old, so that gains and losses add.
#[derive(Clone, Copy, Default)]
pub struct Estimate {
    pub centre: f64,
    /// How far the samples scatter below and above the centre.
    below: f64,
    above: f64,
    /// The largest gain, and the largest loss, that may be due to the machine.
    machine_gain: f64,
    machine_loss: f64,
    paired: bool,
}

impl Estimate {
    /// The median and the quartiles over all pairs of samples. A confidence interval would shrink
    /// with more samples, which the noise of a machine does not.
    ///
    /// With too few pairs, it is the ratio of the two speeds, widened by spreads and drift.
    pub fn new(old: &Row, new: &Row) -> Self {
        if let Some(ratios) = paired_ratios(&thinned(old), &thinned(new)) {
            let centre = ratios.median();
            let below = centre - ratios.quantile(0.25);
            let above = ratios.quantile(0.75) - centre;
            return Self { centre, below, above, paired: true, ..Self::default() };
        }
        let centre = (new.gb_per_s / old.gb_per_s).ln();
        let scatter = relative_spread(old).hypot(relative_spread(new));
        let mut estimate = Self { centre, below: scatter, above: scatter, ..Self::default() };
        estimate.allow_for(SENSITIVITY * drift(old, new).unwrap_or(0.0));
        estimate
    }

    /// Widens the range, because up to this much of the change may be due to the machine.
    pub fn allow_for(&mut self, drift: f64) {
        self.machine_gain = self.machine_gain.max(drift);
        self.machine_loss = self.machine_loss.max(-drift);
    }

    /// The change in percent. It has a trend if there is a `threshold`.
    pub fn to_change(self, threshold: Option<f64>) -> SpeedChange {
        let percent = to_percent(self.centre);
        let low = to_percent(self.centre - self.below.hypot(LAYOUT_NOISE) - self.machine_gain);
        let high = to_percent(self.centre + self.above.hypot(LAYOUT_NOISE) + self.machine_loss);
        let trend = match threshold {
            None => None,
            Some(limit) if high < -limit => Some(Trend::Slower),
            Some(limit) if low > limit => Some(Trend::Faster),
            Some(limit) if percent < -limit || low < -2.0 * limit => Some(Trend::Unsure),
            Some(_) => Some(Trend::Same),
        };
        SpeedChange { percent, low, high, paired: self.paired, trend }
    }
}

/// The logarithm of the new calibration speed over the old, if both rows have samples.
pub fn drift(old: &Row, new: &Row) -> Option<f64> {
    if old.samples.is_empty() || new.samples.is_empty() {
        return None;
    }
    let calibration = |row: &Row| {
        Sorted::from_iter(row.samples.iter().map(|sample| sample.calibration.into())).midmean()
    };
    Some((calibration(new) / calibration(old)).ln())
}

pub fn to_percent(logarithm: f64) -> f64 {
    logarithm.exp_m1() * 100.0
}

/// The logarithm of the new speed over the old for every pair, or `None` if there are too few.
fn paired_ratios(old: &[Sample], new: &[Sample]) -> Option<Sorted> {
    let is_pair = |a: &Sample, b: &Sample| {
        a.calibration.max(b.calibration) <= a.calibration.min(b.calibration) * PAIR_RATIO
    };
    let has_enough = |samples: &[Sample], others: &[Sample]| {
        let paired = samples.iter().filter(|a| others.iter().any(|b| is_pair(a, b)));
        paired.count() >= (samples.len() / 5).clamp(MIN_PAIRED, ENOUGH_PAIRED)
    };
    if !has_enough(old, new) || !has_enough(new, old) {
        return None;
    }
    let pairs = old.iter().flat_map(|a| new.iter().map(move |b| (a, b)));
    let pairs = pairs.filter(|(a, b)| is_pair(a, b));
    Some(pairs.map(|(old, new)| f64::from(new.gb_per_s / old.gb_per_s).ln()).collect())
}

/// Half the interquartile range, or without samples the standard deviation, over the speed.
fn relative_spread(row: &Row) -> f64 {
    let speeds = row.speeds();
    let half_range = (speeds.quantile(0.75) - speeds.quantile(0.25)) / 2.0;
    let spread = if row.samples.is_empty() { row.spread } else { half_range };
    (spread / row.gb_per_s).min(1.0)
}

fn thinned(row: &Row) -> Vec<Sample> {
    row.samples.iter().copied().step_by(row.samples.len().div_ceil(MAX_SAMPLES).max(1)).collect()
}
