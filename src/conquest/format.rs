//! Formats the answers of a chunk.
//!
//! Each piece of a line is copied with padding to a fixed width, and the next piece overwrites the
//! padding. So nothing branches on a verdict or a small number.

use std::ops::Range;

use super::rules::{Outcome, Verdict};
use super::sequence::BatchFault;
use super::simulate::CaseResults;
use super::summary::Summary;
use crate::InputError;
use crate::escape::{self, json_string};

/// What is written for each case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// A line with the verdict, such as `DEFEAT`.
    #[default]
    Verdicts,
    /// A line of JSON, such as
    /// `{"case":1,"verdict":"DEFEAT","round":2,"player_health":0,"enemy_health":50}`.
    Json,
    /// Nothing. The [`Summary`] still counts.
    Silent,
}

/// What a chunk adds to the output.
pub(super) enum BatchAnswer {
    /// A range of the chunk's results, and the number in the batch of the first of them.
    Cases { first: u64, results: Range<usize> },
    /// A fault that the batch continues past, and the offset in the chunk of the line that showed
    /// it. Its message is not put in the text, which it could make too large. The formatter sets
    /// `insert_at` to the place in the text where it belongs.
    Fault { fault: BatchFault, offset: usize, insert_at: usize },
}

/// The prefix of a line is copied in pieces of this size.
const PIECE: usize = 32;
/// The room that the rest of a line needs: four numbers of 20 digits, the keys, and padding.
const REST_OF_LINE: usize = 4 * 20 + 64 + PIECE;
/// Lines are written 100 at a time, so that their case numbers share all but the last two digits.
const GROUP: usize = 100;

/// Bytes of a fixed width, of which the first `len` count.
struct Padded<const WIDTH: usize> {
    bytes: [u8; WIDTH],
    len: u8,
}

impl<const WIDTH: usize> Padded<WIDTH> {
    const fn new(text: &[u8]) -> Self {
        let mut bytes = [0; WIDTH];
        bytes.split_at_mut(text.len()).0.copy_from_slice(text);
        Self { bytes, len: text.len() as u8 }
    }
}

/// Indexed by `Verdict as usize`, as [`JSON_VERDICTS`] is.
const VERDICTS: [Padded<8>; 3] =
    [Padded::new(b"VICTORY\n"), Padded::new(b"DEFEAT\n"), Padded::new(b"TIE\n")];
const JSON_VERDICTS: [Padded<32>; 3] = [
    Padded::new(br#","verdict":"VICTORY","round":"#),
    Padded::new(br#","verdict":"DEFEAT","round":"#),
    Padded::new(br#","verdict":"TIE","round":"#),
];

/// Within the judge's limits, no round or health is further from 0 than this.
const SMALL: usize = 1000;
/// The numbers from `-SMALL` to `SMALL`, each in up to 7 bytes and then its length.
static NUMBERS: [[u8; 8]; 2 * SMALL + 1] = {
    let mut numbers = [[0; 8]; 2 * SMALL + 1];
    let mut index = 0;
    while index < numbers.len() {
        let mut rest = index.abs_diff(SMALL);
        let sign = (index < SMALL) as usize;
        let mut len = sign + if rest == 0 { 1 } else { rest.ilog10() as usize + 1 };
        numbers[index] = [b'-', 0, 0, 0, 0, 0, 0, len as u8];
        while len > sign {
            len -= 1;
            numbers[index][len] = b'0' + (rest % 10) as u8;
            rest /= 10;
        }
        index += 1;
    }
    numbers
};

/// A reusable buffer for the text of a chunk's answers.
#[derive(Default)]
pub(super) struct AnswerText {
    /// The text, and then garbage.
    buffer: Vec<u8>,
    len: usize,
    /// What starts each line of a group, padded to whole pieces.
    prefix: Vec<u8>,
    pub(super) summary: Summary,
}

impl AnswerText {
    pub(super) fn bytes(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    /// Adds a line for each of `items`, which starts with the two parts of `prefix`.
    #[inline(always)]
    fn push_lines<T>(
        &mut self,
        prefix: [&str; 2],
        items: impl ExactSizeIterator<Item = T>,
        put_rest: impl Fn(&mut TextCursor<'_>, T),
    ) {
        self.prefix.clear();
        prefix.iter().for_each(|part| self.prefix.extend_from_slice(part.as_bytes()));
        let prefix_len = self.prefix.len();
        self.prefix.resize(prefix_len.next_multiple_of(PIECE), 0);
        let (pieces, _) = self.prefix.as_chunks::<PIECE>();
        let room = self.len + items.len() * (prefix_len + REST_OF_LINE);
        if self.buffer.len() < room {
            self.buffer.resize(room, 0);
        }
        let mut cursor = TextCursor { buffer: &mut self.buffer, len: self.len };
        for item in items {
            let line = cursor.len;
            pieces.iter().for_each(|piece| cursor.put(piece, PIECE));
            cursor.len = line + prefix_len;
            put_rest(&mut cursor, item);
        }
        self.len = cursor.len;
    }
}

/// Writes into a buffer that is known to be large enough.
struct TextCursor<'a> {
    buffer: &'a mut [u8],
    len: usize,
}

impl TextCursor<'_> {
    /// Stores all of `bytes`, and keeps the first `len`.
    #[inline(always)]
    fn put<const WIDTH: usize>(&mut self, bytes: &[u8; WIDTH], len: usize) {
        self.buffer[self.len..self.len + WIDTH].copy_from_slice(bytes);
        self.len += len;
    }

    #[inline(always)]
    fn put_all<const WIDTH: usize>(&mut self, bytes: &[u8; WIDTH]) {
        self.put(bytes, WIDTH);
    }

    #[inline(always)]
    fn put_padded<const WIDTH: usize>(&mut self, padded: &Padded<WIDTH>) {
        self.put(&padded.bytes, padded.len.into());
    }

    #[inline(always)]
    fn put_number(&mut self, number: i64) {
        let index = usize::try_from(number.wrapping_add(SMALL as i64)).ok();
        match index.and_then(|index| NUMBERS.get(index)) {
            Some(small) => self.put(small, small[7].into()),
            None => self.len += put_large(&mut self.buffer[self.len..], number),
        }
    }
}

/// Writes `number`, and returns its length.
#[inline(never)]
fn put_large(buffer: &mut [u8], number: i64) -> usize {
    let mut digits = itoa::Buffer::new();
    let digits = digits.format(number).as_bytes();
    buffer[..digits.len()].copy_from_slice(digits);
    digits.len()
}

/// Formats the answers of one batch.
pub(super) struct Formatter {
    format: Format,
    /// What starts each line.
    prefix: String,
}

impl Formatter {
    pub(super) fn new(format: Format, name: Option<&[u8]>) -> Self {
        let prefix = match (format, name) {
            (Format::Json, None) => "{\"case\":".into(),
            (Format::Json, Some(name)) => {
                let name = str::from_utf8(name)
                    .map_or_else(|_| json_string(&escape::text(name)), json_string);
                format!("{{\"file\":{name},\"case\":")
            }
            (Format::Verdicts, Some(name)) => escape::text(name) + "\t",
            (Format::Verdicts, None) | (Format::Silent, _) => String::new(),
        };
        Self { format, prefix }
    }

    /// Every line repeats the file's name, so a long name needs smaller chunks to bound their text.
    pub(super) fn chunk_size(&self, usual: usize) -> usize {
        const SHORT_PREFIX: usize = 128;
        usual / self.prefix.len().div_ceil(SHORT_PREFIX).max(1)
    }

    /// Replaces `text` with that of `answers`, and records in each fault where it belongs.
    pub(super) fn format(
        &self,
        answers: &mut [BatchAnswer],
        results: &CaseResults,
        text: &mut AnswerText,
    ) {
        text.len = 0;
        text.summary = Summary::default();
        for answer in answers {
            match answer {
                BatchAnswer::Cases { first, results: range } => {
                    let verdicts = &results.verdicts[range.clone()];
                    text.summary.count(verdicts);
                    match self.format {
                        Format::Verdicts => self.push_verdicts(verdicts, text),
                        Format::Json => {
                            self.push_json(*first, &results.outcomes[range.clone()], text);
                        }
                        Format::Silent => {}
                    }
                }
                BatchAnswer::Fault { insert_at, .. } => *insert_at = text.len,
            }
        }
    }

    fn push_verdicts(&self, verdicts: &[Verdict], text: &mut AnswerText) {
        for group in verdicts.chunks(GROUP) {
            text.push_lines([&self.prefix, ""], group.iter(), |line, &verdict| {
                line.put_padded(&VERDICTS[verdict as usize]);
            });
        }
    }

    fn push_json(&self, mut case: u64, mut outcomes: &[Outcome], text: &mut AnswerText) {
        let mut digits = itoa::Buffer::new();
        while !outcomes.is_empty() {
            let hundreds = case / GROUP as u64;
            let start = (case % GROUP as u64) as u8;
            let (group, rest) = outcomes.split_at(outcomes.len().min(GROUP - usize::from(start)));
            let leading_digits = if hundreds > 0 { digits.format(hundreds) } else { "" };
            let prefix = [&self.prefix, leading_digits];
            let numbered = group.iter().zip(start..GROUP as u8);
            text.push_lines(prefix, numbered, |line, (outcome, last_two)| {
                // Cases 1 to 9 have no tens digit.
                line.put(&[b'0' + last_two / 10], usize::from(hundreds > 0 || last_two >= 10));
                line.put_all(&[b'0' + last_two % 10]);
                line.put_padded(&JSON_VERDICTS[outcome.verdict as usize]);
                line.put_number(outcome.round.cast_signed());
                line.put_all(br#","player_health":"#);
                line.put_number(outcome.player_health);
                line.put_all(br#","enemy_health":"#);
                line.put_number(outcome.enemy_health);
                line.put_all(b"}\n");
            });
            case += group.len() as u64;
            outcomes = rest;
        }
    }

    /// The output line for the bad case with this number.
    pub(super) fn error_line(&self, case: u64, error: &InputError) -> String {
        let prefix = &self.prefix;
        match self.format {
            Format::Verdicts => format!("{prefix}ERROR\n"),
            Format::Json => {
                let line = error.line;
                let cause = json_string(&error.cause);
                format!(
                    "{prefix}{case},\"verdict\":\"ERROR\",\"line\":{line},\"error\":{cause}}}\n"
                )
            }
            Format::Silent => String::new(),
        }
    }
}
