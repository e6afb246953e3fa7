//! The lenient parser of one line, and the error messages for an invalid one.

use super::rules::{Action, MAX_ROUNDS, MAX_VALUE};
use crate::Compression;
use crate::escape::quote;
use crate::pipeline::lines::{MAX_UNCUT_LINE, blank_len, skip_blanks};

/// A well-formed line. The caller checks that it is in the right place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ParsedLine {
    Blank,
    Action(Action),
    Header(CaseHeader),
    /// A lone number: the number of cases, on a batch's first line.
    Count(u64),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct CaseHeader {
    pub(super) rounds: u64,
    pub(super) health: u64,
}

/// Parses one line, given without its line ending.
pub(super) fn parse(line: &[u8]) -> Option<ParsedLine> {
    parse_first(line).map(|(parsed, _)| parsed)
}

/// Parses the first line of `text`, and also returns the text after its line ending.
///
/// Any blanks may surround the fields, and letters have any case.
#[inline(always)]
pub(super) fn parse_first(text: &[u8]) -> Option<(ParsedLine, &[u8])> {
    let (parsed, rest) = match skip_blanks(text) {
        // One arm takes both A and D, because a branch between them is unpredictable. `| 0x20` makes
        // a letter lower case.
        [letter @ b'A'..=b'z', rest @ ..] => {
            let attacks = letter | 0x20 == b'a';
            let dodges = letter | 0x20 == b'd';
            let (damage, rest) = next_number(rest).filter(|_| attacks != dodges)?;
            let action = if attacks { Action::Attack(damage) } else { Action::Dodge(damage) };
            (ParsedLine::Action(action), rest)
        }
        rest if after_line_end(rest).is_some() => (ParsedLine::Blank, rest),
        start => match number(start)? {
            (count, rest) if after_line_end(skip_blanks(rest)).is_some() => {
                (ParsedLine::Count(count), rest)
            }
            (rounds @ 1..=MAX_ROUNDS, rest) => {
                let (health, rest) = next_number(rest).filter(|&(health, _)| health > 0)?;
                (ParsedLine::Header(CaseHeader { rounds, health }), rest)
            }
            _ => return None,
        },
    };
    let end = skip_blanks(rest);
    let rest = after_line_end(end)?;
    (text.len() - end.len() <= MAX_UNCUT_LINE).then_some((parsed, rest))
}

#[inline(always)]
fn after_line_end(text: &[u8]) -> Option<&[u8]> {
    match text {
        [b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] | [b'\r', rest @ ..] => Some(rest),
        [] => Some(text),
        _ => None,
    }
}

pub(super) fn is_header(line: &[u8]) -> bool {
    matches!(parse(line), Some(ParsedLine::Header(_)))
}

/// The number after one or more blanks.
#[inline(always)]
fn next_number(text: &[u8]) -> Option<(u64, &[u8])> {
    let field = skip_blanks(text);
    if field.len() < text.len() { number(field) } else { None }
}

/// The number up to [`MAX_VALUE`] that starts `text`, and what follows it.
#[inline(always)]
fn number(text: &[u8]) -> Option<(u64, &[u8])> {
    let digits = text.strip_prefix(b"+").unwrap_or(text);
    let mut value = 0;
    let mut rest = digits;
    while let [digit @ b'0'..=b'9', ref after @ ..] = *rest {
        value = value * 10 + u64::from(digit - b'0');
        rest = after;
        if value > MAX_VALUE {
            return None;
        }
    }
    (rest.len() < digits.len()).then_some((value, rest))
}

/// Whether a line that is not valid was meant as a header.
pub(super) fn resembles_header(line: &[u8]) -> bool {
    matches!(skip_blanks(&line[..line.len().min(MAX_UNCUT_LINE)]), [b'0'..=b'9' | b'+' | b'-', ..])
}

/// What is wrong with `line` where an action belongs.
#[cold]
pub(super) fn action_error(line: &[u8]) -> String {
    let is_letter = |field: &[u8]| matches!(field, [b'A' | b'a' | b'D' | b'd']);
    let hint = match fields(line)[..] {
        [[b'A' | b'a' | b'D' | b'd', b'0'..=b'9', ..], ..] => {
            "a space must follow the letter".into()
        }
        [first, ..] if !is_letter(first) => format!("{} is not A or D", quote(first)),
        [_, damage] => number_error("damage", damage, 0, MAX_VALUE).unwrap_or_default(),
        [_, joined, health] if [joined, health].iter().all(|field| is_digits(field)) => {
            "that is three fields; was a file joined to the next without its final newline?".into()
        }
        [_] => "the damage is missing".into(),
        ref more => format!("that is {} fields", more.len()),
    };
    describe("an action (A or D, then the damage)", line, &hint)
}

/// What is wrong with `line` where a header belongs.
#[cold]
pub(super) fn header_error(line: &[u8]) -> String {
    let hint = match (parse(line), &fields(line)[..]) {
        (Some(ParsedLine::Action(_)), _) => {
            "that is an action, and no case is waiting for one".into()
        }
        (Some(ParsedLine::Count(_)), _) => {
            "only the first line of a batch may be a case count".into()
        }
        (_, [rounds, health]) if resembles_header(line) => {
            number_error("the number of rounds", rounds, 1, MAX_ROUNDS)
                .or_else(|| number_error("health", health, 1, MAX_VALUE))
                .unwrap_or_default()
        }
        (_, [_, _, _, ..]) if resembles_header(line) => "a header stands alone on its line".into(),
        _ => String::new(),
    };
    describe("a header (rounds, then health)", line, &hint)
}

fn describe(expected: &str, line: &[u8], hint: &str) -> String {
    // An overlong line may have been cut anywhere, so only its length is reported.
    let hint = match line {
        _ if line.len() > MAX_UNCUT_LINE => &format!("a line is at most {MAX_UNCUT_LINE} bytes"),
        _ if Compression::of_content(line).is_some() => "that is compressed data inside the text",
        _ if line.contains(&0) => "that is binary data, or text in more than one encoding",
        _ => hint,
    };
    let separator = if hint.is_empty() { "" } else { ": " };
    format!("expected {expected}, found {}{separator}{hint}", quote(line))
}

/// What is wrong with `field` as a number from `min` to `max`, which is a power of ten.
fn number_error(name: &str, field: &[u8], min: u64, max: u64) -> Option<String> {
    let rule = match number(field) {
        Some((value, [])) if value < min => format!("is at least {min}"),
        Some((value, [])) if value <= max => return None,
        _ if is_digits(field) => format!("is at most 10^{}", max.ilog10()),
        _ if field.strip_prefix(b"-").is_some_and(is_digits) => "cannot be negative".into(),
        _ => "is a whole number, in digits only".into(),
    };
    Some(format!("{name} {rule}"))
}

fn is_digits(field: &[u8]) -> bool {
    !field.is_empty() && field.iter().all(u8::is_ascii_digit)
}

fn fields(line: &[u8]) -> Vec<&[u8]> {
    let mut fields = Vec::new();
    let mut rest = skip_blanks(&line[..line.len().min(MAX_UNCUT_LINE)]);
    while !rest.is_empty() {
        let len = (1..rest.len()).find(|&end| blank_len(&rest[end..]) > 0).unwrap_or(rest.len());
        fields.push(&rest[..len]);
        rest = skip_blanks(&rest[len..]);
    }
    fields
}
