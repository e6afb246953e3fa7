//! The shift on SIMD lanes, written once and compiled for every level.

use fearless_simd::{Level, dispatch, mask8x64, prelude::*, u8x64, u16x32, u32x16};

use super::encoding::{Layout, Leads};
use super::shift::{Ring, Shift};
use crate::pipeline::utf16::ByteOrder;
use crate::simd::{SimdLevel, prefetch_ahead};
use crate::{Error, Result};

pub(super) const BLOCK: usize = 64;

/// A shift as the bytes that the lanes use, so that changing it costs no more than loading them.
#[derive(Clone, Copy)]
pub(super) struct Steps {
    alphabet: RingSteps,
    digits: Option<RingSteps>,
}

/// Places in a ring count from -128, because x86 has only signed byte compares before AVX-512.
#[derive(Clone, Copy)]
struct RingSteps {
    case_bit: Repeated,
    /// What turns a byte into its place.
    to_place: Repeated,
    /// The first place that wraps.
    wraps: Repeated,
    /// The first place outside the ring.
    end: Repeated,
    len: Repeated,
    /// The distance for a byte that wraps.
    back: Repeated,
}

/// A byte four times over, which x86 spreads across a vector as it loads it.
#[derive(Clone, Copy)]
struct Repeated(u32);

impl Shift {
    /// Shifts `bytes` in place, on this thread, at the best SIMD level.
    pub fn apply(self, bytes: &mut [u8]) {
        shift_in_place(SimdLevel::best(), self, bytes);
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
        self.apply_into_at(SimdLevel::best(), from, to)
    }

    /// [`apply_into`](Self::apply_into) at a chosen level, to compare the levels.
    ///
    /// # Errors
    ///
    /// As for `apply_into`.
    pub fn apply_into_at(self, level: SimdLevel, from: &[u8], to: &mut [u8]) -> Result<()> {
        if from.len() != to.len() {
            return Err(Error::Argument(format!(
                "cannot shift {} bytes into {}",
                from.len(),
                to.len()
            )));
        }
        shift(level, self, Layout::Bytes, from, to);
        Ok(())
    }
}

/// Shifts `from`, which starts with a whole character, into `to`, which is as long.
pub(super) fn shift(level: SimdLevel, shift: Shift, layout: Layout, from: &[u8], to: &mut [u8]) {
    match level.vectors {
        // Without real vectors, a table is the fastest there is.
        level
            if layout == Layout::Bytes
                && from.len() > 256
                && level.is_none_or(Level::is_fallback) =>
        {
            let table: [u8; 256] = std::array::from_fn(|byte| shift.byte(byte as u8));
            to.iter_mut().zip(from).for_each(|(to, &byte)| *to = table[usize::from(byte)]);
        }
        None => shift.reference(layout, from, to),
        Some(level) => dispatch!(level, simd => shift_text(simd, shift, layout, from, to)),
    }
}

pub(super) fn shift_in_place(level: SimdLevel, shift: Shift, bytes: &mut [u8]) {
    let mut rest = bytes;
    if let Some(level) = level.vectors {
        let steps = Steps::new(shift);
        let blocks;
        (blocks, rest) = rest.as_chunks_mut::<BLOCK>();
        dispatch!(level, simd => for block in blocks {
            prefetch_ahead(block);
            steps.apply(u8x64::load_array_ref(simd, block)).store_array(block);
        });
    }
    rest.iter_mut().for_each(|byte| *byte = shift.byte(*byte));
}

#[inline(always)]
fn shift_text<S: Simd>(simd: S, shift: Shift, layout: Layout, from: &[u8], to: &mut [u8]) {
    let steps = Steps::new(shift);
    match layout {
        Layout::Bytes => map_blocks(
            simd,
            from,
            to,
            #[inline(always)]
            |bytes| steps.apply(bytes),
        ),
        Layout::Utf16(order) => {
            let high_byte = u16::from_ne_bytes(match order {
                ByteOrder::Little => [0, 0xff],
                ByteOrder::Big => [0xff, 0],
            });
            map_blocks(
                simd,
                from,
                to,
                #[inline(always)]
                |bytes| {
                    let units: u16x32<S> = bytes.bitcast();
                    let shifted: u16x32<S> = steps.apply(bytes).bitcast();
                    (units & high_byte).simd_eq(0).select(shifted, units).bitcast()
                },
            );
            // Half a unit at the very end is no character, whatever the padding made of it.
            let whole = layout.whole_len(from);
            to[whole..].copy_from_slice(&from[whole..]);
        }
        Layout::DoubleByte(leads) => {
            let mut open = 0;
            map_blocks(
                simd,
                from,
                to,
                #[inline(always)]
                |bytes| {
                    let trails = trail_bytes(lead_candidates(leads, bytes), &mut open);
                    mask8x64::from_bitmask(simd, trails).select(bytes, steps.apply(bytes))
                },
            );
        }
    }
}

/// Passes each block through `map`. The last one is padded, so that it takes the same path.
#[inline(always)]
fn map_blocks<S: Simd>(
    simd: S,
    from: &[u8],
    to: &mut [u8],
    mut map: impl FnMut(u8x64<S>) -> u8x64<S>,
) {
    let (from_blocks, from_rest) = from.as_chunks::<BLOCK>();
    let (to_blocks, to_rest) = to.as_chunks_mut::<BLOCK>();
    for (from, to) in from_blocks.iter().zip(to_blocks) {
        prefetch_ahead(from);
        map(u8x64::load_array_ref(simd, from)).store_array(to);
    }
    if !from_rest.is_empty() {
        let mut padded = [0; BLOCK];
        padded[..from_rest.len()].copy_from_slice(from_rest);
        to_rest
            .copy_from_slice(&map(u8x64::load_array(simd, padded)).as_slice()[..from_rest.len()]);
    }
}

impl Steps {
    #[inline(always)]
    pub(super) fn new(Shift { alphabet, digits }: Shift) -> Self {
        Self {
            alphabet: RingSteps::new(alphabet),
            digits: (digits.by != 0).then(|| RingSteps::new(digits)),
        }
    }

    #[inline(always)]
    pub(super) fn apply<S: Simd>(&self, bytes: u8x64<S>) -> u8x64<S> {
        let shifted = bytes + self.alphabet.distance(bytes);
        match &self.digits {
            Some(digits) => shifted + digits.distance(bytes),
            None => shifted,
        }
    }
}

impl RingSteps {
    #[inline(always)]
    fn new(Ring { first, len, case_bit, by }: Ring) -> Self {
        Self {
            case_bit: Repeated::new(case_bit),
            to_place: Repeated::new(0x80_u8.wrapping_sub(first)),
            wraps: Repeated::new((len - by) ^ 0x80),
            end: Repeated::new(len ^ 0x80),
            len: Repeated::new(len),
            back: Repeated::new(by.wrapping_sub(len)),
        }
    }

    /// What to add to each byte: `by` in the ring, `by - len` where that wraps, and 0 outside.
    #[inline(always)]
    fn distance<S: Simd>(&self, bytes: u8x64<S>) -> u8x64<S> {
        let simd = bytes.simd;
        let place = ((bytes | self.case_bit.lanes(simd)) + self.to_place.lanes(simd)).cast_signed();
        let short_of_wrap =
            place.simd_lt(self.wraps.lanes(simd).cast_signed()).to_vector().cast_unsigned();
        let inside = place.simd_lt(self.end.lanes(simd).cast_signed()).to_vector().cast_unsigned();
        (short_of_wrap & self.len.lanes(simd)) + (inside & self.back.lanes(simd))
    }
}

impl Repeated {
    #[inline(always)]
    fn new(byte: u8) -> Self {
        Self(u32::from_ne_bytes([byte; 4]))
    }

    #[inline(always)]
    fn lanes<S: Simd>(self, simd: S) -> u8x64<S> {
        u32x16::splat(simd, self.0).bitcast()
    }
}

#[inline(always)]
fn lead_candidates<S: Simd>(leads: Leads, bytes: u8x64<S>) -> u64 {
    let [(first, last), (other_first, other_last)] = leads.0;
    ((bytes - first).simd_le(last - first)
        | (bytes - other_first).simd_le(other_last - other_first))
    .to_bitmask()
}

/// The second bytes of a block's pairs. `open` is 1 if the block before ended with a lead.
///
/// In a run of candidates the first is a lead, and so is every other one after it.
#[inline(always)]
fn trail_bytes(candidates: u64, open: &mut u64) -> u64 {
    const EVEN: u64 = 0x5555_5555_5555_5555;
    let runs = candidates & !*open;
    let even_starts = runs & !(runs << 1) & EVEN;
    // Adding its first bit to a run clears it.
    let odd_runs = runs & runs.wrapping_add(even_starts);
    let leads = runs & (odd_runs ^ EVEN);
    leads << 1 | std::mem::replace(open, leads >> 63)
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
                    super::shift(level, shift, Layout::Bytes, &all, &mut shifted);
                    assert_eq!(shifted[..], expected, "{shift:?} at {level}");
                    shift_in_place(level, shift.inverse(), &mut shifted);
                    assert_eq!(shifted[..], all, "undoing {shift:?} at {level}");
                }
            }
        }
    }

    #[test]
    fn unequal_lengths_are_an_error() {
        assert!(matches!(Shift::new(1).apply_into(b"ab", &mut [0; 3]), Err(Error::Argument(_))));
    }
}
