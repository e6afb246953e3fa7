//! Whether a piece of a text is UTF-8.

use std::ops::Range;

/// `bytes` must not be a mapped file's, which could change while they are validated.
pub(super) fn is_utf8(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::utf8_valid_up_to(bytes) == bytes.len()
}

/// Whether each lead byte has its number of continuation bytes, and there are no others. Unlike
/// UTF-8 itself, this allows overlong forms and surrogates. It is the kernel's reference.
pub(super) fn looks_like_utf8(text: &[u8]) -> bool {
    let mut called_for = 0;
    for &byte in text {
        called_for = match (called_for, is_continuation(byte)) {
            (0, false) => character_len(byte) - 1,
            (1.., true) => called_for - 1,
            _ => return false,
        };
    }
    called_for == 0
}

/// Whether the bytes on both sides of a cut at `offset` [look like UTF-8](looks_like_utf8). It judges
/// what [`whole_utf8`] leaves out there.
pub(super) fn is_utf8_around(text: &[u8], offset: usize) -> bool {
    let around = &text[offset.saturating_sub(4)..text.len().min(offset + 4)];
    looks_like_utf8(&around[whole_utf8(around)])
}

/// The part of `text` that is left without a character that is cut at its start, and one at its end.
pub(super) fn whole_utf8(text: &[u8]) -> Range<usize> {
    let start = text.iter().take(3).take_while(|&&byte| is_continuation(byte)).count();
    let mut last_three = (text.len().saturating_sub(3).max(start)..text.len()).rev();
    let last = last_three.find(|&index| !is_continuation(text[index]));
    start..last.filter(|&last| last + character_len(text[last]) > text.len()).unwrap_or(text.len())
}

pub(super) fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

fn character_len(first: u8) -> usize {
    first.leading_ones().clamp(1, 4) as usize
}
