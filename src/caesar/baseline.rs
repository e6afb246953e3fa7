//! The shifts that vici is measured against: what a good programmer writes first.
//!
//! Each shift moves the letters of `from` forward by `places`, into as much of `to` as both have.
//!
//! ```
//! let mut shifted = [0; 5];
//! vici::caesar::baseline::table(4, b"a B z", &mut shifted);
//! assert_eq!(&shifted, b"e F d");
//! ```

use std::io::{self, BufWriter, Write};

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

use crate::simd::load_block;

const LOWER: &[u8; 26] = b"abcdefghijklmnopqrstuvwxyz";
const UPPER: &[u8; 26] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// Shifts by character-code arithmetic. The compiler vectorises this loop.
#[inline(never)]
pub fn arithmetic(places: u8, from: &[u8], to: &mut [u8]) {
    let places = places % 26;
    for (to, &byte) in to.iter_mut().zip(from) {
        *to = match byte {
            b'a'..=b'z' => (byte - b'a' + places) % 26 + b'a',
            b'A'..=b'Z' => (byte - b'A' + places) % 26 + b'A',
            _ => byte,
        };
    }
}

/// Shifts by searching the alphabet for each letter.
#[inline(never)]
pub fn search(places: u8, from: &[u8], to: &mut [u8]) {
    for (to, &byte) in to.iter_mut().zip(from) {
        let alphabet = if byte.is_ascii_uppercase() { UPPER } else { LOWER };
        let found = alphabet.iter().position(|&letter| letter == byte);
        *to = found.map_or(byte, |index| alphabet[(index + usize::from(places)) % 26]);
    }
}

/// Shifts by a lookup in the alphabet written twice, which needs no remainder.
#[inline(never)]
pub fn doubled(places: u8, from: &[u8], to: &mut [u8]) {
    let places = places % 26;
    let [lower, upper] = [[*LOWER; 2], [*UPPER; 2]];
    for (to, &byte) in to.iter_mut().zip(from) {
        *to = match byte {
            b'a'..=b'z' => lower.as_flattened()[usize::from(byte - b'a' + places)],
            b'A'..=b'Z' => upper.as_flattened()[usize::from(byte - b'A' + places)],
            _ => byte,
        };
    }
}

/// Shifts through a table of all 256 bytes, as `tr` does.
#[inline(never)]
pub fn table(places: u8, from: &[u8], to: &mut [u8]) {
    let mut table = [0; 256];
    arithmetic(places, &std::array::from_fn::<u8, 256, _>(|byte| byte as u8), &mut table);
    for (to, &byte) in to.iter_mut().zip(from) {
        *to = table[usize::from(byte)];
    }
}

/// Answers Caesar cases on one thread: split each line, parse, [`arithmetic`], buffered output.
///
/// ```
/// let mut answers = Vec::new();
/// vici::caesar::baseline::plain_cases("1 AB\n-22 a B z\n", &mut answers)?;
/// assert_eq!(answers, b"BC\ne F d\n");
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// # Errors
///
/// If a line is neither empty nor a case, or the output fails.
pub fn plain_cases(input: &str, output: impl Write) -> io::Result<()> {
    let malformed = || io::Error::from(io::ErrorKind::InvalidData);
    let mut output = BufWriter::new(output);
    let mut answer = Vec::new();
    for line in input.lines().filter(|line| !line.is_empty()) {
        let (places, text) = line.split_once(' ').ok_or_else(malformed)?;
        let places: i64 = places.parse().map_err(|_| malformed())?;
        answer.resize(text.len(), 0);
        arithmetic(places.rem_euclid(26) as u8, text.as_bytes(), &mut answer);
        answer.push(b'\n');
        output.write_all(&answer)?;
    }
    output.flush()
}

/// Reads every byte with the widest vectors, and writes none: the limit that memory sets any job.
/// Returns the bits that are set in some byte.
#[inline(never)]
pub fn read_only(bytes: &[u8]) -> u8 {
    let (blocks, rest) = bytes.as_chunks();
    let lanes = dispatch!(Level::new(), simd => {
        let mut all = u8x64::splat(simd, 0);
        for block in blocks {
            all |= load_block(simd, block);
        }
        all.to_array()
    });
    lanes.iter().chain(rest).fold(0, |all, byte| all | byte)
}
