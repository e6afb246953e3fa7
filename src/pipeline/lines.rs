//! Lines, for the jobs that read them. A line ends with LF, CRLF or a lone CR.

use std::ops::Range;

use memchr::{memchr_iter, memchr2, memrchr2};

use super::{Cut, Store};
use crate::Result;

/// A line of up to this many bytes, without its end, is never cut.
pub(crate) const MAX_UNCUT_LINE: usize = 4096;
/// How much of a store is read at a time when looking for a line.
const SEARCH_WINDOW: u64 = 64 << 10;

/// Cuts after the last whole line. It is a [`Job::cut`](super::Job::cut).
pub fn cut(bytes: &[u8]) -> Option<Cut> {
    memrchr2(b'\n', b'\r', without_final_cr(bytes)).map(|end| Cut::Between(end + 1))
}

/// [`cut`], or else inside a last line that is longer than [`MAX_UNCUT_LINE`].
pub(crate) fn cut_any_length(bytes: &[u8]) -> Option<Cut> {
    let len = without_final_cr(bytes).len();
    // Three bytes are spare, for a job that moves the cut back to a character's start.
    let Some(start) = len.checked_sub(MAX_UNCUT_LINE + 4) else { return cut(bytes) };
    match cut(&bytes[start..]) {
        Some(found) => Some(Cut::Between(start + found.len())),
        None => Some(Cut::Inside(len)),
    }
}

/// A final CR may be the first half of a CRLF.
fn without_final_cr(bytes: &[u8]) -> &[u8] {
    bytes.strip_suffix(b"\r").unwrap_or(bytes)
}

/// The first line of `text` without its end, and the text after that end.
#[inline]
pub(crate) fn split_first(text: &[u8]) -> (&[u8], &[u8]) {
    match memchr2(b'\n', b'\r', text) {
        Some(end) if text[end..].starts_with(b"\r\n") => (&text[..end], &text[end + 2..]),
        Some(end) => (&text[..end], &text[end + 1..]),
        None => (text, &[]),
    }
}

/// Each line of `text`: its offset in `text`, and its bytes without the LF, CRLF or CR.
pub fn split(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut rest = text;
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let offset = text.len() - rest.len();
        let line;
        (line, rest) = split_first(rest);
        Some((offset, line))
    })
}

/// The number of lines that [`split`] gives.
pub(crate) fn count(text: &[u8]) -> u64 {
    if memchr::memchr(b'\r', text).is_none() {
        let unfinished = text.last().is_some_and(|&last| last != b'\n');
        return memchr_iter(b'\n', text).count() as u64 + u64::from(unfinished);
    }
    let ends = |(&byte, &next): (&u8, &u8)| (byte == b'\n') | ((byte == b'\r') & (next != b'\n'));
    text.iter().zip(&text[1..]).filter(|&pair| ends(pair)).count() as u64 + 1
}

/// The offset of the first line that starts in `range` and satisfies `predicate`.
fn find(
    store: &Store<'_>,
    range: Range<u64>,
    predicate: impl Fn(&[u8]) -> bool,
) -> Result<Option<u64>> {
    // The byte before the range tells whether a line starts with it.
    let mut position = range.start.saturating_sub(1);
    let mut inside_line = range.start > 0;
    let mut buffer = Vec::new();
    while position < range.end {
        let (text, ends_inside) = read_window(store, position..store.len(), &mut buffer)?;
        let mut lines = split(text).skip(usize::from(inside_line));
        if let Some((offset, _)) = lines.find(|(_, line)| predicate(line)) {
            return Ok(Some(position + offset as u64).filter(|&found| found < range.end));
        }
        position += text.len() as u64;
        inside_line = ends_inside;
    }
    Ok(None)
}

/// The units that start in `range`, where a unit runs from one `opens` line to the next.
/// What comes before the first such line is a unit too. With `|_| true`, each line is a unit.
///
/// It is a [`Job::align`](super::Job::align). `opens` sees at least a line's first 4096 bytes.
///
/// # Errors
///
/// If `store` cannot be read.
pub fn align(
    store: &Store<'_>,
    range: Range<u64>,
    opens: impl Fn(&[u8]) -> bool,
) -> Result<Range<u64>> {
    let range = range.start..range.end.min(store.len());
    let start = match range.start {
        0 if !range.is_empty() => Some(0),
        _ => find(store, range.clone(), &opens)?,
    };
    let Some(start) = start else { return Ok(0..0) };
    Ok(start..find(store, range.end..store.len(), &opens)?.unwrap_or(store.len()))
}

/// The number of lines before `end`, which is the start of one.
pub(crate) fn count_before(store: &Store<'_>, end: u64) -> Result<u64> {
    let mut position = 0;
    let mut lines = 0;
    let mut buffer = Vec::new();
    while position < end {
        let (text, ends_inside) = read_window(store, position..end, &mut buffer)?;
        lines += count(text) - u64::from(ends_inside);
        let next = position + text.len() as u64;
        store.release(position..next);
        position = next;
    }
    Ok(lines)
}

/// The first lines of `range`, and whether the last of them goes on.
fn read_window<'s>(
    store: &'s Store<'_>,
    range: Range<u64>,
    buffer: &'s mut Vec<u8>,
) -> Result<(&'s [u8], bool)> {
    let end = range.end.min(range.start + SEARCH_WINDOW);
    let text = store.read(range.start..end, buffer)?;
    Ok(match cut_any_length(text).filter(|_| end < range.end) {
        Some(Cut::Between(len)) => (&text[..len], false),
        Some(Cut::Inside(len)) => (&text[..len], true),
        None => (text, false),
    })
}

/// The length of the blank that starts `text`, or 0: any Unicode space, a BOM, a Latin-1 no-break
/// space, or the Ctrl-Z that `copy` leaves at the end of a file.
#[inline]
pub(crate) fn blank_len(text: &[u8]) -> usize {
    match text {
        [b' ' | b'\t' | 0x0b | 0x0c | 0x1a | 0xa0, ..] => 1,
        [0xc2, 0xa0, ..] => 2,
        [0xe2, 0x80, 0x80..=0x8b | 0xaf, ..]
        | [0xe2, 0x81, 0x9f | 0xa0, ..]
        | [0xe3, 0x80, 0x80, ..]
        | [0xef, 0xbb, 0xbf, ..] => 3,
        _ => 0,
    }
}

/// `text` without the blanks that start it.
#[inline(always)]
pub(crate) fn skip_blanks(mut text: &[u8]) -> &[u8] {
    loop {
        text = match text {
            [b'!'..=b'~' | b'\n', ..] => return text,
            [b' ', rest @ ..] => rest,
            _ => match blank_len(text) {
                0 => return text,
                len => &text[len..],
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_line_end_ends_one_line() {
        let text = b"a\nb\r\nc\r\rd";
        let lines: Vec<_> = split(text).collect();
        assert_eq!(lines, [(0, &b"a"[..]), (2, b"b"), (5, b"c"), (7, b""), (8, b"d")]);
        for end in 0..=text.len() {
            assert_eq!(count(&text[..end]), split(&text[..end]).count() as u64, "{end}");
        }
    }

    #[test]
    fn a_cut_never_parts_a_crlf() {
        assert_eq!(cut(b"a\r\nb\r"), Some(Cut::Between(3)));
        assert_eq!(cut(b"a\r"), None);
        let long = [&[b'x'; 5000][..], b"\r"].concat();
        assert_eq!(cut_any_length(&long), Some(Cut::Inside(5000)));
    }
}
