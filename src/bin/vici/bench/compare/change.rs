//! The change in one row's speed, and how far noise could account for it.

use crate::bench::report::{self, Change, Row, Sample, Verdict};
use crate::bench::stats::Sorted;

/// Two readings of the gauge are the same pace if they are this near.
const SAME_PACE: f32 = 1.04;
/// How many samples of each run need a partner in the other: a fifth, within these bounds.
const FEWEST_PAIRED: usize = 5;
const ENOUGH_PAIRED: usize = 12;
/// Pairs grow with the square of the samples, and more than this many add nothing.
const MOST_SAMPLES: usize = 400;
/// Where a process's memory and code happen to lie moves its speed by this much, for its whole life.
const BETWEEN_PROCESSES: f64 = 0.03;
/// A loop may gain or lose this many times what the gauge does.
const SENSITIVITY: f64 = 2.5;
/// What is worth a word when no threshold is given, in percent.
const NOTABLE: f64 = 10.0;

/// Natural logarithms of the new speed over the old, so that gains and losses add alike.
#[derive(Clone, Copy)]
pub struct Estimate {
    pub centre: f64,
    /// How far the samples leave it open, downwards and upwards.
    scatter: (f64, f64),
    /// How much less, and how much more, it would be if the machine had stayed the same.
    doubt: (f64, f64),
    paired: bool,
}

impl Estimate {
    /// The median and the quartiles over every old and new sample that were taken at the same pace.
    ///
    /// A confidence interval would shrink with more samples, which the noise of a machine does not.
    pub fn paired(old: &Row, new: &Row) -> Option<Self> {
        let (old, new) = (thinned(&old.samples), thinned(&new.samples));
        let alike =
            |a: &Sample, b: &Sample| a.gauge.max(b.gauge) <= a.gauge.min(b.gauge) * SAME_PACE;
        let has_partners = |these: &[Sample], those: &[Sample]| {
            let partnered = these.iter().filter(|this| those.iter().any(|that| alike(this, that)));
            partnered.count() >= (these.len() / 5).clamp(FEWEST_PAIRED, ENOUGH_PAIRED)
        };
        if !has_partners(&old, &new) || !has_partners(&new, &old) {
            return None;
        }
        let pairs = old.iter().flat_map(|old| new.iter().map(move |new| (old, new)));
        let ratios: Sorted = pairs
            .filter(|(old, new)| alike(old, new))
            .map(|(old, new)| f64::from(new.gb_per_s / old.gb_per_s).ln())
            .collect();
        let centre = ratios.median();
        let scatter = (centre - ratios.quantile(0.25), ratios.quantile(0.75) - centre);
        Some(Self { centre, scatter, doubt: (0.0, 0.0), paired: true })
    }

    /// The ratio of the two figures, open by both spreads and by all that the machine has changed.
    pub fn unpaired(old: &Row, new: &Row) -> Self {
        let scatter = relative_spread(old).hypot(relative_spread(new));
        let centre = (new.gb_per_s / old.gb_per_s).ln();
        let mut estimate =
            Self { centre, scatter: (scatter, scatter), doubt: (0.0, 0.0), paired: false };
        estimate.allow_for(SENSITIVITY * drift(old, new).unwrap_or(0.0));
        estimate
    }

    /// Admits that up to this much of the change may be the machine's.
    pub fn allow_for(&mut self, drift: f64) {
        self.doubt = (self.doubt.0.max(drift), self.doubt.1.max(-drift));
    }

    pub fn verdict(self, threshold: Option<f64>) -> Verdict {
        let (Change { percent, low, high, .. }, threshold) =
            (self.into_change(None), threshold.unwrap_or(NOTABLE));
        match () {
            () if high < -threshold => Verdict::Slower,
            () if low > threshold => Verdict::Faster,
            () if percent < -threshold || low < -2.0 * threshold => Verdict::Unsure,
            () => Verdict::Same,
        }
    }

    pub fn into_change(self, verdict: Option<Verdict>) -> Change {
        Change {
            percent: percent(self.centre),
            low: percent(self.centre - self.scatter.0.hypot(BETWEEN_PROCESSES) - self.doubt.0),
            high: percent(self.centre + self.scatter.1.hypot(BETWEEN_PROCESSES) + self.doubt.1),
            paired: self.paired,
            verdict,
        }
    }
}

/// The logarithm of the new gauge over the old, if both rows have one.
pub fn drift(old: &Row, new: &Row) -> Option<f64> {
    let gauge = |row: &Row| {
        let readings: Sorted = row.samples.iter().map(|sample| sample.gauge.into()).collect();
        (!row.samples.is_empty()).then(|| readings.midmean())
    };
    Some((gauge(new)? / gauge(old)?).ln())
}

pub fn percent(logarithm: f64) -> f64 {
    logarithm.exp_m1() * 100.0
}

/// Half the distance between the quartiles, or the standard deviation if that is all that was kept.
fn relative_spread(row: &Row) -> f64 {
    let speeds = report::speeds(&row.samples);
    let half_range = (speeds.quantile(0.75) - speeds.quantile(0.25)) / 2.0;
    (if row.samples.is_empty() { row.spread } else { half_range } / row.gb_per_s).min(1.0)
}

fn thinned(samples: &[Sample]) -> Vec<Sample> {
    samples.iter().copied().step_by(samples.len().div_ceil(MOST_SAMPLES).max(1)).collect()
}
