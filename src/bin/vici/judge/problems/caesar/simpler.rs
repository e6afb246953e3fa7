//! The cases to try in place of one that a program gets wrong.

use std::ops::Range;

use super::{case, parse};
use crate::judge::problem::{Candidates, Weight};
use crate::judge::problems::{LARGE_PARTS, fewer_cases, lower, parts_to_drop};

/// Fewer cases, or else a shorter text, a smaller shift and plainer letters.
pub fn variants(input: &[u8]) -> Candidates<'_> {
    let Some((n, text)) = parse(input) else {
        return Box::new(fewer_cases(input.split_inclusive(|&byte| byte == b'\n')));
    };
    let single = b"azAZ ".map(|letter| case(1, &[letter]));
    // Half a character would make a program fail for a new reason.
    let is_utf8 = str::from_utf8(text).is_ok();
    let starts_a_character =
        move |&at: &usize| text.get(at).is_none_or(|byte| !is_utf8 || byte & 0xc0 != 0x80);
    let whole = move |part: Range<usize>| {
        let next = |at| (at..).find(starts_a_character).unwrap_or(at);
        next(part.start)..next(part.end)
    };
    let replaced = move |part: Range<usize>, with: &[u8]| {
        case(n, &[&text[..part.start], &with.repeat(part.len()), &text[part.end..]].concat())
    };
    let parts = move || parts_to_drop(text.len()).map(whole);
    let shorter = move |part| replaced(part, b"");
    let nearer = lower(n.unsigned_abs(), 1).map(move |places| n.signum() * places as i64);
    let plainer =
        std::iter::once(0..text.len()).chain(parts()).map(move |part| replaced(part, b"a"));
    Box::new(
        (single.into_iter())
            .chain(parts().take(LARGE_PARTS).map(shorter))
            .chain(nearer.map(move |n| case(n, text)))
            .chain(plainer)
            .chain(parts().skip(LARGE_PARTS).map(shorter)),
    )
}

/// The length, the shift, and the bytes other than `a`.
pub fn weight(input: &[u8]) -> Weight {
    let places = super::split(input).map_or(0, |(n, _)| n.unsigned_abs());
    let others = input.len() - memchr::memchr_iter(b'a', input).count();
    [input.len() as u128, places.into(), others as u128]
}
