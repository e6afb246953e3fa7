//! What a shift does to a byte. This is the reference for the SIMD kernel.

use std::str::FromStr;

use super::encoding::Layout;
use crate::{Error, Result};

/// A Caesar shift: which bytes move, and how far. Every other byte stays.
///
/// ```
/// use vici::caesar::Shift;
///
/// let mut text = *b"a B z";
/// Shift::new(4).apply(&mut text);
/// assert_eq!(&text, b"e F d");
/// Shift::new(4).inverse().apply(&mut text);
/// assert_eq!(&text, b"a B z");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Shift {
    pub(super) alphabet: Ring,
    pub(super) digits: Ring,
}

/// A run of consecutive bytes that rotates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Ring {
    pub(super) first: u8,
    pub(super) len: u8,
    /// A bit that is ignored, so that one ring serves both cases of the letters.
    pub(super) case_bit: u8,
    /// Less than `len`.
    pub(super) by: u8,
}

impl Ring {
    const LETTERS: Self = Self { first: b'a', len: 26, case_bit: 0x20, by: 0 };
    const PRINTABLE: Self = Self { first: b'!', len: 94, case_bit: 0, by: 0 };
    const DIGITS: Self = Self { first: b'0', len: 10, case_bit: 0, by: 0 };

    const fn by(self, places: i64) -> Self {
        Self { by: places.rem_euclid(self.len as i64) as u8, ..self }
    }

    const fn inverse(self) -> Self {
        self.by(-(self.by as i64))
    }

    fn rotate(self, byte: u8) -> u8 {
        let index = (byte | self.case_bit).wrapping_sub(self.first);
        let wrap = if index >= self.len - self.by { self.len } else { 0 };
        if index < self.len { byte + self.by - wrap } else { byte }
    }
}

impl Shift {
    /// Moves ASCII letters `places` forward, wraps after `z`, and keeps their case.
    pub const fn new(places: i64) -> Self {
        Self::with_digits(places, 0)
    }

    /// Moves letters by `places` and digits by `digits`. ROT18 is 13 and 5.
    pub const fn with_digits(places: i64, digits: i64) -> Self {
        Self { alphabet: Ring::LETTERS.by(places), digits: Ring::DIGITS.by(digits) }
    }

    /// Moves the bytes from `!` (33) to `~` (126) as one alphabet. ROT47 is 47.
    pub const fn printable(places: i64) -> Self {
        Self { alphabet: Ring::PRINTABLE.by(places), digits: Ring::DIGITS }
    }

    /// The shift that undoes this one.
    pub const fn inverse(self) -> Self {
        Self { alphabet: self.alphabet.inverse(), digits: self.digits.inverse() }
    }

    /// Shifts one byte.
    pub fn byte(self, byte: u8) -> u8 {
        self.digits.rotate(self.alphabet.rotate(byte))
    }

    /// Shifts `from`, which starts with a whole character, into `to`, one character at a time.
    pub(super) fn reference(self, layout: Layout, mut from: &[u8], mut to: &mut [u8]) {
        while !from.is_empty() {
            let (len, ascii_index) = layout.first_character(from);
            to[..len].iter_mut().zip(from).for_each(|(to, &from)| *to = from);
            if let Some(index) = ascii_index {
                to[index] = self.byte(from[index]);
            }
            from = &from[len..];
            to = &mut to[len..];
        }
    }
}

impl FromStr for Shift {
    type Err = Error;

    /// Takes the places that letters move, as [`parse_places`] does.
    fn from_str(text: &str) -> Result<Self> {
        let error = || Error::Argument("expected a whole number of up to 64 bits".into());
        parse_places(text.as_bytes()).map(Self::new).ok_or_else(error)
    }
}

/// Reads a shift: any signed or unsigned 64-bit integer. One past `i64::MAX` gives a smaller one that
/// moves every alphabet as far.
///
/// ```
/// assert_eq!(vici::caesar::parse_places(b"-3"), Some(-3));
/// assert_eq!(vici::caesar::parse_places(b"1.5"), None);
/// ```
pub fn parse_places(text: &[u8]) -> Option<i64> {
    /// A multiple of the length of every alphabet.
    const PERIOD: u64 = 26 * 94 * 10;
    let ([b'-' | b'+', digits @ ..] | digits) = text;
    // `str::parse` is not for bytes that may be a mapped file's: they could stop being UTF-8.
    let mut size: u64 = 0;
    for &digit in digits {
        size = size.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?.into())?;
    }
    match text {
        _ if digits.is_empty() => None,
        [b'-', ..] => 0_i64.checked_sub_unsigned(size),
        _ => Some(i64::try_from(size).unwrap_or((size % PERIOD) as i64)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shift_is_any_64_bit_integer() {
        assert_eq!(parse_places(b"-9223372036854775808"), Some(i64::MIN));
        let most = parse_places(b"18446744073709551615").unwrap();
        for len in [26, 94, 10] {
            assert_eq!(most % len, (u64::MAX % len as u64) as i64);
        }
        assert_eq!(parse_places(b"18446744073709551616"), None);
        assert_eq!(parse_places(b"1.5"), None);
    }
}
