//! Statistics of samples, mostly ones that outliers do not affect.

/// Numbers in ascending order. If there are none, the quantiles and the midmean are NaN.
pub struct Sorted(Vec<f64>);

impl FromIterator<f64> for Sorted {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut values = Vec::from_iter(values);
        values.sort_unstable_by(f64::total_cmp);
        Self(values)
    }
}

impl Sorted {
    /// The value that this `fraction` of the others lie below.
    pub fn quantile(&self, fraction: f64) -> f64 {
        let Some(last) = self.0.len().checked_sub(1) else { return f64::NAN };
        let rank = fraction * last as f64;
        let below = self.0[rank.floor() as usize];
        let above = self.0[rank.ceil() as usize];
        below + (above - below) * rank.fract()
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// The mean of the middle half. On a machine that flips between two speeds, it moves smoothly
    /// with the time spent at each, where medians would land on different sides for different rows.
    pub fn midmean(&self) -> f64 {
        let quarter = self.0.len() / 4;
        mean(&self.0[quarter..self.0.len() - quarter])
    }

    pub fn standard_deviation(&self) -> f64 {
        let mean = mean(&self.0);
        let squares: f64 = self.0.iter().map(|value| (value - mean).powi(2)).sum();
        (squares / (self.0.len().max(2) - 1) as f64).sqrt()
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

#[cfg(test)]
mod tests {
    use super::Sorted;

    #[test]
    fn the_middle_ignores_the_ends() {
        let values = Sorted::from_iter([900.0, 2.0, 4.0, 0.0, 3.0, 7.0, 1.0, 8.0]);
        assert_eq!((values.median(), values.midmean()), (3.5, 4.0));
        assert_eq!((values.quantile(0.0), values.quantile(0.25)), (0.0, 1.75));
        assert_eq!(Sorted::from_iter([1.0, 3.0, 5.0]).standard_deviation(), 2.0);
    }
}
