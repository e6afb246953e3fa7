//! The shift on SIMD lanes, 64 bytes at a time, written once and compiled for every level.
//!
//! An alphabet is a [`Ring`] of consecutive bytes. A byte in it moves by `by`, or by `by - len` if it
//! wraps, and any other byte moves by 0. Two compares tell which, so each lane adds up its own distance,
//! with no branch, remainder or table. For the letters, with `len` 26 and `by` 3:
//!
//! ```text
//! byte                          a     W     x     Z     ,     {
//! with the case bit set         a     w     x     z     ,     {
//! index: minus `a`, wrapping    0    22    23    25   203    26
//! index < 26: add 3 - 26      -23   -23   -23   -23     0     0
//! index < 23: add 26           26    26     0     0     0     0
//! distance                      3     3   -23   -23     0     0
//! byte + distance               d     Z     a     C     ,     {
//! ```
//!
//! The case bit lets one ring serve both cases, and the distance is added to the original byte, which
//! keeps its case. A byte below the ring wraps to a large index, so one compare tests both ends. A compare
//! gives a mask, and an `and` and an add need no blend, which SSE2 lacks. Digits are a second ring.
//!
//! Where a byte may only look like a letter, every lane is shifted all the same, and a mask takes the
//! original back: for a UTF-16 unit whose high byte is not 0, and for the [second byte](trail_bytes) of
//! a double-byte character. The last bytes are padded to a block, so they take the same path.

use fearless_simd::{Level, dispatch, i8x64, mask8x64, prelude::*, u8x64, u16x32, u32x16};

use super::encoding::{Layout, Leads};
use super::shift::{Ring, Shift};
use super::utf8::{looks_like_utf8, whole_utf8};
use crate::pipeline::utf16::ByteOrder;
use crate::simd::{SimdLevel, load_block};
use crate::{Error, Result};

pub(super) const BLOCK: usize = 64;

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
            let message = format!("cannot shift {} bytes into {}", from.len(), to.len());
            return Err(Error::Argument(message));
        }
        shift(level, self, Layout::Bytes, from, to);
        Ok(())
    }
}

/// Shifts `from`, which starts with a whole character, into `to`, which is as long.
pub(super) fn shift(level: SimdLevel, shift: Shift, layout: Layout, from: &[u8], to: &mut [u8]) {
    // Without real vectors, a table is the fastest there is.
    if layout == Layout::Bytes && from.len() > 256 && level.vectors.is_none_or(Level::is_fallback) {
        let table: [u8; 256] = std::array::from_fn(|byte| shift.byte(byte as u8));
        to.iter_mut().zip(from).for_each(|(to, &byte)| *to = table[usize::from(byte)]);
        return;
    }
    let Some(level) = level.vectors else { return shift.reference(layout, from, to) };
    shift_vectors(level, shift, Mode::Layout(layout), Carry::default(), from, to);
}

/// Shifts single bytes, and returns whether they [look like UTF-8](looks_like_utf8), apart from a
/// character that is [cut](whole_utf8) at either end.
///
/// The shift waits for memory, so in the same pass that costs little.
pub(super) fn shift_utf8(level: SimdLevel, shift: Shift, from: &[u8], to: &mut [u8]) -> bool {
    let whole = whole_utf8(from);
    let Some(vectors) = level.vectors.filter(|vectors| !vectors.is_fallback()) else {
        self::shift(level, shift, Layout::Bytes, from, to);
        return to.is_ascii() || looks_like_utf8(&to[whole]);
    };
    let (from, cut) = from.split_at(whole.end);
    let (to, to_cut) = to.split_at_mut(whole.end);
    to_cut.copy_from_slice(cut);
    let carry = Carry { bits: (1 << whole.start) - 1, faults: 0 };
    let Carry { bits, faults } = shift_vectors(vectors, shift, Mode::Utf8, carry, from, to);
    bits | faults == 0
}

#[derive(Clone, Copy)]
enum Mode {
    Layout(Layout),
    Utf8,
}

/// What a block hands to the next.
#[derive(Clone, Copy, Default)]
struct Carry {
    /// The first bytes of the next block that belong to this one's last character.
    bits: u64,
    /// Not 0 once a byte has broken the form of UTF-8.
    faults: u64,
}

fn shift_vectors(
    level: Level,
    shift: Shift,
    mode: Mode,
    mut carry: Carry,
    from: &[u8],
    to: &mut [u8],
) -> Carry {
    let (from_blocks, from_tail) = from.as_chunks();
    let (to_blocks, to_tail) = to.as_chunks_mut();
    // One `dispatch!` serves both calls, since each compiles the kernel for every level.
    let mut run = |from: &[[u8; BLOCK]], to: &mut [[u8; BLOCK]]| {
        carry = dispatch!(level, simd => shift_blocks(simd, shift, mode, carry, from, to));
    };
    if !from_blocks.is_empty() {
        run(from_blocks, to_blocks);
    }
    if !from_tail.is_empty() {
        // The padding is not 0, which would make half a UTF-16 unit an ASCII character.
        let mut padded = [b' '; BLOCK];
        padded[..from_tail.len()].copy_from_slice(from_tail);
        let mut shifted = [[0; BLOCK]];
        run(&[padded], &mut shifted);
        to_tail.copy_from_slice(&shifted[0][..from_tail.len()]);
    }
    carry
}

#[inline(always)]
fn shift_blocks<S: Simd>(
    simd: S,
    shift: Shift,
    mode: Mode,
    mut carry: Carry,
    from: &[[u8; BLOCK]],
    to: &mut [[u8; BLOCK]],
) -> Carry {
    let shift = VectorShift::new(shift);
    match mode {
        Mode::Utf8 => {
            for (from, to) in from.iter().zip(to) {
                let bytes = load_block(simd, from);
                carry.faults |= utf8_faults(bytes, &mut carry.bits);
                shift.apply(bytes).store_array(to);
            }
        }
        Mode::Layout(Layout::Bytes) => {
            for (from, to) in from.iter().zip(to) {
                shift.apply(load_block(simd, from)).store_array(to);
            }
        }
        Mode::Layout(Layout::Utf16(order)) => {
            let high_byte = u16::from_ne_bytes(match order {
                ByteOrder::Little => [0, 0xff],
                ByteOrder::Big => [0xff, 0],
            });
            for (from, to) in from.iter().zip(to) {
                let units: u16x32<S> = load_block(simd, from).bitcast();
                let shifted: u16x32<S> = shift.apply(units.bitcast()).bitcast();
                let selected = (units & high_byte).simd_eq(0).select(shifted, units);
                selected.bitcast::<u8x64<S>>().store_array(to);
            }
        }
        Mode::Layout(Layout::DoubleByte(leads)) => {
            for (from, to) in from.iter().zip(to) {
                let bytes = load_block(simd, from);
                let trails =
                    mask8x64::from_bitmask(simd, trail_bytes(leads, bytes, &mut carry.bits));
                trails.select(bytes, shift.apply(bytes)).store_array(to);
            }
        }
    }
    carry
}

/// A bit for each continuation byte that no lead calls for, and each that one calls for in vain.
/// `carry` has those that the block before calls for.
#[inline(always)]
fn utf8_faults<S: Simd>(bytes: u8x64<S>, carry: &mut u64) -> u64 {
    let bytes = bytes.cast_signed();
    let high = bytes.simd_lt(0).to_bitmask();
    if high | *carry == 0 {
        return 0;
    }
    // The leads of characters that have at least two, three and four bytes.
    let two = high & bytes.simd_gt(0xbf_u8.cast_signed()).to_bitmask();
    let three = high & bytes.simd_gt(0xdf_u8.cast_signed()).to_bitmask();
    let four = high & bytes.simd_gt(0xef_u8.cast_signed()).to_bitmask();
    let called_for = two << 1 | three << 2 | four << 3 | *carry;
    *carry = two >> 63 | three >> 62 | four >> 61;
    called_for ^ (high & !two)
}

/// A bit for the second byte of each pair. `carry` is 1 if the block before ended with a lead.
///
/// In a run of bytes that may be leads, the first is one, and so is every other one after it.
#[inline(always)]
fn trail_bytes<S: Simd>(Leads(ranges): Leads, bytes: u8x64<S>, carry: &mut u64) -> u64 {
    const EVEN: u64 = 0x5555_5555_5555_5555;
    let [(first, last), (other_first, other_last)] = ranges;
    let in_range = (bytes - first).simd_le(last - first);
    let in_other_range = (bytes - other_first).simd_le(other_last - other_first);
    let runs = (in_range | in_other_range).to_bitmask() & !*carry;
    let even_starts = runs & !(runs << 1) & EVEN;
    // Adding its first bit to a run clears it.
    let odd_runs = runs & runs.wrapping_add(even_starts);
    let leads = runs & (odd_runs ^ EVEN);
    leads << 1 | std::mem::replace(carry, leads >> 63)
}

pub(super) fn shift_in_place(level: SimdLevel, shift: Shift, bytes: &mut [u8]) {
    let Some(level) = level.vectors else { return shift_each_byte(shift, bytes) };
    let (blocks, tail) = bytes.as_chunks_mut();
    let vector_shift = VectorShift::new(shift);
    dispatch!(level, simd => for block in blocks {
        vector_shift.apply(load_block(simd, block)).store_array(block);
    });
    shift_each_byte(shift, tail);
}

/// The compiler vectorises this loop, if the target has vectors, and unrolls it for an array.
#[inline(never)]
fn shift_each_byte(shift: Shift, bytes: &mut (impl AsMut<[u8]> + ?Sized)) {
    bytes.as_mut().iter_mut().for_each(|byte| *byte = shift.byte(*byte));
}

/// A shift as the constants that the lanes use, so that changing it costs no more than loading them.
#[derive(Clone, Copy)]
pub(super) struct VectorShift {
    alphabet: VectorRing,
    digits: Option<VectorRing>,
    scalar: Shift,
}

impl VectorShift {
    #[inline(always)]
    pub(super) fn new(scalar: Shift) -> Self {
        let digits = (scalar.digits.by != 0).then(|| VectorRing::new(scalar.digits));
        Self { alphabet: VectorRing::new(scalar.alphabet), digits, scalar }
    }

    #[inline(always)]
    pub(super) fn apply<S: Simd>(&self, mut bytes: u8x64<S>) -> u8x64<S> {
        // The portable level spells out each operation for each lane: far more code than a loop.
        if bytes.simd.level().is_fallback() {
            shift_each_byte(self.scalar, &mut *bytes);
            return bytes;
        }
        let shifted = bytes + self.alphabet.distance(bytes);
        match &self.digits {
            Some(digits) => shifted + digits.distance(bytes),
            None => shifted,
        }
    }
}

/// Each field is a byte four times over, which x86 broadcasts to a vector as it loads it.
///
/// Indices in the ring count from -128, because x86 has only signed byte compares before AVX-512.
#[derive(Clone, Copy)]
struct VectorRing {
    case_bit: u32,
    /// What turns a byte into its index.
    to_index: u32,
    /// The first index that wraps.
    wraps: u32,
    /// The first index outside the ring.
    end: u32,
    len: u32,
    /// The distance for a byte that wraps.
    back: u32,
}

impl VectorRing {
    #[inline(always)]
    fn new(Ring { first, len, case_bit, by }: Ring) -> Self {
        let repeat = |byte: u8| u32::from_ne_bytes([byte; 4]);
        Self {
            case_bit: repeat(case_bit),
            to_index: repeat(0x80_u8.wrapping_sub(first)),
            wraps: repeat((len - by) ^ 0x80),
            end: repeat(len ^ 0x80),
            len: repeat(len),
            back: repeat(by.wrapping_sub(len)),
        }
    }

    /// What to add to each byte: `by` in the ring, `by - len` where that wraps, and 0 outside.
    #[inline(always)]
    fn distance<S: Simd>(&self, bytes: u8x64<S>) -> u8x64<S> {
        let simd = bytes.simd;
        let index = (bytes.cast_signed() | splat(simd, self.case_bit)) + splat(simd, self.to_index);
        let before_wrap = index.simd_lt(splat(simd, self.wraps)).to_vector();
        let inside = index.simd_lt(splat(simd, self.end)).to_vector();
        ((before_wrap & splat(simd, self.len)) + (inside & splat(simd, self.back))).cast_unsigned()
    }
}

#[inline(always)]
fn splat<S: Simd>(simd: S, repeated: u32) -> i8x64<S> {
    u32x16::splat(simd, repeated).bitcast()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Looks `byte` up in whichever alphabet has it.
    fn by_search(alphabets: &[(Vec<u8>, i64)], byte: u8) -> u8 {
        for (alphabet, places) in alphabets {
            if let Some(index) = alphabet.iter().position(|&member| member == byte) {
                let moved = index as i128 + i128::from(*places);
                return alphabet[moved.rem_euclid(alphabet.len() as i128) as usize];
            }
        }
        byte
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
                let expected: Vec<_> =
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
