//! Programmers lesson 12926, as one `n text` line.

#[cfg(test)]
mod mutants;

use std::iter::once;
use std::ops::Range;

use vici::caesar::{Cases, Shift};
use vici::workload::Random;

use super::{LARGE_PARTS, fewer_cases, lower, parts_to_drop};
use crate::judge::compare::{Comparison, lines};
use crate::judge::problem::{Explanation, Problem, Variants, Weight};
use crate::judge::set::decode;
use crate::judge::strict::StrictReader;

const MAX_SHIFT: i64 = 25;
const MAX_LEN: usize = 8000;
const LETTERS: &[u8; 52] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

pub const PROBLEM: Problem = Problem {
    name: "caesar",
    solve: |input, output, options| Cases::new().run(input, output, options).map(drop),
    // A token checker would take `e  F d` for `e F d`.
    comparison: Comparison::LINES,
    validate,
    samples: [
        include_str!("../../../../../../data/caesar/samples/1.in"),
        include_str!("../../../../../../data/caesar/samples/2.in"),
        include_str!("../../../../../../data/caesar/samples/3.in"),
    ],
    hard_cases,
    statement: include_str!("../../../../../../data/judge/caesar/statement.tex"),
    validator: include_str!("../../../../../../data/judge/caesar/validate.c"),
    solution: include_str!("../../../../../../data/judge/caesar/solution.c"),
    tidy,
    variants,
    weight,
    explain,
};

fn validate(input: &[u8]) -> Result<(), String> {
    let mut reader = StrictReader::new(input);
    reader.number("the shift", 1..=MAX_SHIFT.unsigned_abs())?;
    reader.space()?;
    let is_allowed = |&byte: &u8| byte == b' ' || byte.is_ascii_alphabetic();
    reader.text("a letter or a space", MAX_LEN, is_allowed)?;
    reader.line_end()?;
    reader.end()
}

fn hard_cases(seed: u64) -> Vec<Vec<u8>> {
    let mut random = Random::new(seed, 0);
    let mut letter = || LETTERS.get(random.range(0..=59) as usize).copied().unwrap_or(b' ');
    let mut words = |len: usize| -> Vec<u8> { (0..len).map(|_| letter()).collect() };
    // Every letter under every shift, so that no wrap and no case can hide.
    let mut cases: Vec<_> =
        (1..=MAX_SHIFT).map(|n| case(n, &[&LETTERS[..], &words(12), b"z"].concat())).collect();
    let edges = ["1 Z", "25 a", "25 A", "25 z", "25 Z", "1 y", "24 Bb", "13 zzZZzz"];
    let spaces =
        ["1  ", "25      ", "3  a", "3 Z ", "7    xY", "7 Xy   ", "9 a  b   c", "25   z  Z  "];
    cases.extend(edges.iter().chain(&spaces).map(|line| format!("{line}\n").into()));
    cases.extend([
        case(25, &[words(MAX_LEN - 1), b"z".into()].concat()),
        case(1, &[words(MAX_LEN - 2), b"Z".into()].concat()),
        case(24, &[b"  ", &words(MAX_LEN - 4)[..], b"  "].concat()),
        case(25, &[b'Z'; MAX_LEN]),
        case(2, &[b'z'; MAX_LEN]),
        case(12, &[b' '; MAX_LEN]),
        case(17, &b"y ".repeat(MAX_LEN / 2)),
    ]);
    for len in [64, 256, 1025, 4096] {
        cases.push(case(len as i64 % MAX_SHIFT + 1, &words(len)));
    }
    cases
}

/// Fewer cases, or else a shorter text, a smaller shift and plainer letters.
fn variants(input: &[u8]) -> Variants<'_> {
    let Some((n, text)) = parse(input) else {
        return Box::new(fewer_cases(input.split_inclusive(|&byte| byte == b'\n')));
    };
    // Half a character would make a program fail for a new reason.
    let utf8 = str::from_utf8(text).ok();
    let is_boundary = move |&index: &usize| utf8.is_none_or(|text| text.is_char_boundary(index));
    let boundary = move |index| (index..).find(is_boundary).unwrap_or(index);
    let parts =
        move || parts_to_drop(text.len()).map(move |part| boundary(part.start)..boundary(part.end));
    let replaced = move |part: Range<usize>, with: &[u8]| {
        case(n, &[&text[..part.start], &with.repeat(part.len()), &text[part.end..]].concat())
    };
    let single = b"azAZ ".iter().map(|&letter| case(1, &[letter]));
    let much_shorter = parts().take(LARGE_PARTS).map(move |part| replaced(part, b""));
    let nearer = lower(n.unsigned_abs(), 1).map(move |size| case(n.signum() * size as i64, text));
    let plainer = once(0..text.len()).chain(parts()).map(move |part| replaced(part, b"a"));
    let a_little_shorter = parts().skip(LARGE_PARTS).map(move |part| replaced(part, b""));
    Box::new(single.chain(much_shorter).chain(nearer).chain(plainer).chain(a_little_shorter))
}

/// The length, the shift, and the bytes other than `a`.
fn weight(input: &[u8]) -> Weight {
    let places = split(input).map_or(0, |(n, _)| n.unsigned_abs());
    let others = input.len() - memchr::memchr_iter(b'a', input).count();
    [input.len() as u128, places.into(), others as u128]
}

fn tidy(input: &[u8]) -> Option<Vec<u8>> {
    let mut tidy = Vec::new();
    for (n, text) in lines(&decode(input).ok()?).filter_map(split) {
        tidy.extend(case(n, text));
    }
    (tidy != input).then_some(tidy)
}

fn explain(input: &[u8]) -> Option<Explanation> {
    let (n, text) = parse(input)?;
    let mut moves = Vec::new();
    for &letter in LETTERS.iter().filter(|letter| text.contains(letter)) {
        let moved = Shift::new(n).byte(letter);
        let wraps = if moved < letter { " (wraps)" } else { "" };
        moves.push(format!("{} -> {}{wraps}", char::from(letter), char::from(moved)));
    }
    if text.contains(&b' ') {
        moves.push("every space stays".into());
    }
    Some(Explanation::Text(format!("With a shift of {n}: {}\n", moves.join(", "))))
}

fn case(n: i64, text: &[u8]) -> Vec<u8> {
    [format!("{n} ").as_bytes(), text, b"\n"].concat()
}

/// The shift and the text, if `input` is one line.
fn parse(input: &[u8]) -> Option<(i64, &[u8])> {
    split(input.strip_suffix(b"\n").filter(|line| memchr::memchr(b'\n', line).is_none())?)
}

/// The shift of a line, and what follows the one blank after it.
fn split(line: &[u8]) -> Option<(i64, &[u8])> {
    let is_in_number = |byte: &u8| byte.is_ascii_digit() || b"+-".contains(byte);
    let line = &line[line.iter().position(is_in_number)?..];
    let (number, rest) = line.split_at(line.iter().position(|byte| !is_in_number(byte))?);
    // The first byte of a no-break space tells how many it has.
    let blank = (rest[0].leading_ones() as usize).max(1);
    Some((str::from_utf8(number).ok()?.parse().ok()?, rest.get(blank..)?))
}
