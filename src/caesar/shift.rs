//! What a shift does to a byte. This is the reference for the SIMD kernel.

use super::encoding::Layout;
use super::kernel;
use crate::{Error, Result, SimdLevel};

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
        let place = (byte | self.case_bit).wrapping_sub(self.first);
        let wrap = if place >= self.len - self.by { self.len } else { 0 };
        if place < self.len { byte + self.by - wrap } else { byte }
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

    /// Shifts `bytes` in place, on this thread, at the best SIMD level.
    pub fn apply(self, bytes: &mut [u8]) {
        kernel::shift_in_place(SimdLevel::best(), self, bytes);
    }

    /// Shifts `from` into `to`, on this thread, at the best SIMD level.
    ///
    /// ```
    /// let mut shifted = [0; 2];
    /// vici::caesar::Shift::new(1).apply_into(b"AB", &mut shifted)?;
    /// assert_eq!(&shifted, b"BC");
    /// # Ok::<(), vici::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Argument`] if the lengths differ.
    pub fn apply_into(self, from: &[u8], to: &mut [u8]) -> Result<()> {
        if from.len() != to.len() {
            return Err(Error::Argument(format!(
                "cannot shift {} bytes into {}",
                from.len(),
                to.len()
            )));
        }
        kernel::shift(SimdLevel::best(), self, Layout::Bytes, from, to);
        Ok(())
    }

    /// Shifts `from`, which starts with a whole character, into `to`, one character at a time.
    pub(super) fn reference(self, layout: Layout, mut from: &[u8], mut to: &mut [u8]) {
        while !from.is_empty() {
            let (len, ascii_at) = layout.first_character(from);
            to[..len].iter_mut().zip(from).for_each(|(to, &from)| *to = from);
            if let Some(at) = ascii_at {
                to[at] = self.byte(from[at]);
            }
            (from, to) = (&from[len..], &mut to[len..]);
        }
    }
}

/// Reads a shift: any signed or unsigned 64-bit integer, as one that moves every alphabet alike.
pub fn parse_places(text: &[u8]) -> Option<i64> {
    /// A multiple of the length of every alphabet.
    const PERIOD: u64 = 26 * 94 * 10;
    let text = str::from_utf8(text).ok()?;
    text.parse().or_else(|_| text.parse::<u64>().map(|places| (places % PERIOD) as i64)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Looks `byte` up in whichever alphabet has it.
    fn by_search(alphabets: &[(Vec<u8>, i64)], byte: u8) -> u8 {
        let moved = alphabets.iter().find_map(|(alphabet, places)| {
            let at = alphabet.iter().position(|&member| member == byte)? as i128;
            Some(alphabet[(at + i128::from(*places)).rem_euclid(alphabet.len() as i128) as usize])
        });
        moved.unwrap_or(byte)
    }

    #[test]
    fn every_byte_under_every_shift_at_every_level() {
        let all: Vec<u8> = (0..=255).collect();
        for n in (-100..=100).chain([i64::MIN, i64::MAX]) {
            let letters = vec![((b'a'..=b'z').collect(), n), ((b'A'..=b'Z').collect(), n)];
            let digits = [letters.clone(), vec![((b'0'..=b'9').collect(), n / 3)]].concat();
            let printable = vec![((33..=126).collect(), n)];
            for (shift, alphabets) in [
                (Shift::new(n), letters),
                (Shift::with_digits(n, n / 3), digits),
                (Shift::printable(n), printable),
            ] {
                let expected: Vec<u8> =
                    all.iter().map(|&byte| by_search(&alphabets, byte)).collect();
                for level in SimdLevel::available() {
                    let mut shifted = [0; 256];
                    kernel::shift(level, shift, Layout::Bytes, &all, &mut shifted);
                    assert_eq!(shifted[..], expected, "{shift:?} at {level}");
                    kernel::shift_in_place(level, shift.inverse(), &mut shifted);
                    assert_eq!(shifted[..], all, "undoing {shift:?} at {level}");
                }
            }
        }
    }

    #[test]
    fn a_shift_is_any_64_bit_integer() {
        assert_eq!(parse_places(b"-9223372036854775808"), Some(i64::MIN));
        let most = parse_places(b"18446744073709551615").unwrap();
        assert_eq!(
            [most % 26, most % 94, most % 10],
            [26, 94, 10].map(|len| (u64::MAX % len) as i64)
        );
        assert_eq!(parse_places(b"18446744073709551616"), None);
        assert_eq!(parse_places(b"1.5"), None);
    }

    #[test]
    fn unequal_lengths_are_an_error() {
        assert!(matches!(Shift::new(1).apply_into(b"ab", &mut [0; 3]), Err(Error::Argument(_))));
    }
}
