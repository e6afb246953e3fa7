//! Compares numbers within a tolerance.

use std::{fmt, iter};

/// Judges differ at the very edge of a tolerance, and over NaN, so each has its own arithmetic.
///
/// `Decimal` is `--tolerance`: absolute or relative, on the numbers as they are written. The others
/// work on doubles. A bound of Kattis's that is not set is 0.
#[derive(Clone, Copy, PartialEq)]
pub enum Tolerance {
    Decimal(f64),
    Kattis { absolute: f64, relative: f64 },
    DmojAbsolute(f64),
    DmojRelative(f64),
    DmojEither(f64),
}

impl Tolerance {
    /// Whether the token `actual` is near `expected`. `None` if they are to be compared as text.
    pub fn accepts(self, expected: &[u8], actual: &[u8]) -> Option<bool> {
        // Only DMOJ can reject the answer's own token, as it does a NaN.
        if expected == actual && matches!(self, Self::Decimal(_) | Self::Kattis { .. }) {
            return Some(true);
        }
        let expected = str::from_utf8(expected).ok()?;
        let actual = str::from_utf8(actual).ok()?;
        let a: f64 = expected.parse().ok()?;
        let b: f64 = actual.parse().ok()?;
        let error = (a - b).abs();
        let are_finite = a.is_finite() && b.is_finite();
        match self {
            Self::Decimal(tolerance) if are_finite => {
                let bound = tolerance * a.abs().max(1.0);
                // Doubles decide, unless their rounding could matter.
                let rounding = 4.0 * f64::EPSILON * a.abs().max(b.abs()).max(bound);
                if (error - bound).abs() > rounding + f64::MIN_POSITIVE {
                    return Some(error < bound);
                }
                Some(Decimal::parse(expected)?.is_within(&Decimal::parse(actual)?, bound))
            }
            // With a digit, it is a number that is too large for a double.
            Self::Decimal(_) if [expected, actual].concat().contains(char::is_numeric) => None,
            Self::Decimal(_) => Some(a == b || (a.is_nan() && b.is_nan())),
            Self::Kattis { absolute, relative } => {
                are_finite.then(|| error <= absolute || error <= relative * a.abs())
            }
            Self::DmojAbsolute(epsilon) => Some(error <= epsilon),
            Self::DmojRelative(epsilon) => {
                let [low, high] = [1.0 - epsilon, 1.0 + epsilon].map(|factor| a * factor);
                Some((low..=high).contains(&b) || (high..=low).contains(&b))
            }
            Self::DmojEither(epsilon) => {
                Some(error <= epsilon || (a.abs() >= epsilon && (1.0 - b / a).abs() <= epsilon))
            }
        }
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (absolute, relative) = match *self {
            Self::Kattis { absolute, relative } => (absolute, relative),
            Self::DmojAbsolute(epsilon) => (epsilon, 0.0),
            Self::DmojRelative(epsilon) => (0.0, epsilon),
            Self::DmojEither(epsilon) | Self::Decimal(epsilon) => (epsilon, epsilon),
        };
        if relative == 0.0 {
            write!(f, "absolute tolerance {absolute:e}")
        } else if absolute == 0.0 {
            write!(f, "relative tolerance {relative:e}")
        } else {
            write!(f, "absolute tolerance {absolute:e} or relative {relative:e}")
        }
    }
}

/// A number as it is written: `sign` times 0.`digits` times 10 to the `exponent`.
#[derive(PartialEq)]
struct Decimal {
    sign: i128,
    /// With no zero at either end.
    digits: Vec<u8>,
    exponent: i64,
}

impl Decimal {
    /// The difference of two numbers with this many digits fits an `i128`.
    const PRECISION: usize = 36;

    /// `text` has the form of a finite double.
    fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let fraction = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let digits = mantissa.bytes().filter(u8::is_ascii_digit).map(|digit| digit - b'0');
        let mut digits: Vec<u8> = digits.skip_while(|&digit| digit == 0).collect();
        let Some(last) = digits.iter().rposition(|&digit| digit != 0) else {
            return Some(Self { sign: 0, digits, exponent: i32::MIN.into() });
        };
        let exponent = i64::from(exponent.parse::<i32>().ok()?);
        let exponent = exponent + digits.len() as i64 - fraction as i64;
        digits.truncate(last + 1);
        Some(Self { sign: if text.starts_with('-') { -1 } else { 1 }, digits, exponent })
    }

    fn is_within(&self, other: &Self, bound: f64) -> bool {
        if bound == 0.0 {
            return self == other;
        }
        let exponent = self.exponent.max(other.exponent);
        let units = (self.in_units(exponent) - other.in_units(exponent)).abs();
        let error = format!("{units}e{}", exponent - Self::PRECISION as i64);
        // An error of just the bound is within it, however the bound was rounded.
        error.parse().is_ok_and(|error: f64| error <= bound * (1.0 + 2.0 * f64::EPSILON))
    }

    /// The number in units of 10 to the `exponent - PRECISION`, truncated.
    fn in_units(&self, exponent: i64) -> i128 {
        let zeros = iter::repeat_n(&0, (exponent - self.exponent) as usize);
        let digits = zeros.chain(&self.digits).chain(iter::repeat(&0)).take(Self::PRECISION);
        self.sign * digits.fold(0, |units, &digit| 10 * units + i128::from(digit))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn accepts(tolerance: f64, expected: &str, actual: &str) -> bool {
        let verdict = Tolerance::Decimal(tolerance).accepts(expected.as_bytes(), actual.as_bytes());
        verdict.unwrap_or(expected == actual)
    }

    #[test]
    fn numbers_are_taken_as_they_are_written() {
        for (tolerance, expected, actual, is_near) in [
            (0.0, "9007199254740993", "9007199254740992", false),
            (0.0, "9007199254740993", "+9.007199254740993000e15", true),
            (0.0, "0.1", "0.10000000000000000001", false),
            (0.0, "1", "1.0000000000000002", false),
            (0.0, "0", "-0.00e7", true),
            (0.0, "0", "1e-400", false),
            (1e-18, "1", "0.999999999999999999", true),
            (1e-18, "1", "0.999999999999999998", false),
            (1e-6, "1e400", "1e401", false),
            (1e-6, "inf", "1e401", false),
            (1e-6, "NaN", "nan", true),
            (1e-6, "NaN", "-nan", true),
            (1e-6, "INF", "Infinity", true),
            (1e-6, "INF", "-inf", false),
            (1e-6, "NaN", "inf", false),
        ] {
            assert_eq!(
                accepts(tolerance, expected, actual),
                is_near,
                "{tolerance} {expected} {actual}"
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_edge_of_a_tolerance_is_within_it(
            billionths in -1_000_000_000..=1_000_000_000_i64,
            bound in 0..1000_i64,
            sign in prop::sample::select(vec![-1, 1]),
        ) {
            let tolerance = format!("{bound}e-9").parse().unwrap();
            let expected = format!("{billionths}e-9");
            let edge = i128::from(billionths + sign * bound) * 1_000_000_000_000;
            let past = edge + i128::from(sign);
            let accepts = |digits| accepts(tolerance, &expected, &format!("{digits}e-21"));
            prop_assert!(accepts(edge));
            prop_assert!(!accepts(past));
        }
    }
}
