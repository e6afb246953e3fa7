//! Programmers lesson 12926, as one `n text` line.

#[cfg(test)]
mod mutants;
mod simpler;

use vici::caesar::{Cases, Shift};
use vici::workload::Random;
use vici::{Input, Options};

use crate::judge::compare::{Comparison, lines};
use crate::judge::problem::{Candidates, Explanation, Package, Problem, Weight};
use crate::judge::set::decode;
use crate::judge::strict::{Strict, Violation};

const MOST_SHIFT: i64 = 25;
const LONGEST: usize = 8000;
const LETTERS: &[u8; 52] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

pub struct Caesar;

impl Problem for Caesar {
    fn name(&self) -> &'static str {
        "caesar"
    }

    fn solve(&self, input: &[u8]) -> vici::Result<Vec<u8>> {
        let mut output = Vec::new();
        Cases::new()
            .run(Input::from_bytes(input), &mut output, &Options::new().threads(1))
            .map(|_| output)
    }

    /// Lines, because a token checker would take `e  F d` for `e F d`.
    fn comparison(&self) -> Comparison {
        Comparison::LINES
    }

    fn validate(&self, input: &[u8]) -> Result<(), Violation> {
        let mut reader = Strict::new(input);
        reader.number("the shift", 1..=MOST_SHIFT.unsigned_abs())?;
        reader.space()?;
        reader.text("a letter or a space", LONGEST, |&byte| {
            byte == b' ' || byte.is_ascii_alphabetic()
        })?;
        reader.line_end()?;
        reader.end()
    }

    fn samples(&self) -> &'static [&'static str] {
        &[
            include_str!("../../../../../../data/caesar/samples/1.in"),
            include_str!("../../../../../../data/caesar/samples/2.in"),
            include_str!("../../../../../../data/caesar/samples/3.in"),
        ]
    }

    fn hard_cases(&self, seed: u64) -> Vec<Vec<u8>> {
        let mut random = Random::new(seed, 0);
        let mut words = |len: usize| -> Vec<u8> {
            (0..len)
                .map(|_| LETTERS.get(random.range(0..=59) as usize).copied().unwrap_or(b' '))
                .collect()
        };
        // Every letter under every shift, so that no wrap and no case can hide.
        let mut cases: Vec<_> =
            (1..=MOST_SHIFT).map(|n| case(n, &[&LETTERS[..], &words(12), b"z"].concat())).collect();
        let edges = [
            (1, "Z"),
            (25, "a"),
            (25, "A"),
            (25, "z"),
            (25, "Z"),
            (1, "y"),
            (24, "Bb"),
            (13, "zzZZzz"),
        ];
        let spaces = [
            (1, " "),
            (25, "     "),
            (3, " a"),
            (3, "Z "),
            (7, "   xY"),
            (7, "Xy   "),
            (9, "a  b   c"),
            (25, "  z  Z  "),
        ];
        cases.extend(edges.into_iter().chain(spaces).map(|(n, text)| case(n, text.as_bytes())));
        cases.extend([
            case(25, &[words(LONGEST - 1), b"z".into()].concat()),
            case(1, &[words(LONGEST - 2), b"Z".into()].concat()),
            case(24, &[b"  ", &words(LONGEST - 4)[..], b"  "].concat()),
            case(25, &[b'Z'; LONGEST]),
            case(2, &[b'z'; LONGEST]),
            case(12, &[b' '; LONGEST]),
            case(17, &b"y ".repeat(LONGEST / 2)),
        ]);
        cases.extend(
            [64, 256, 1025, 4096].map(|len| case(len as i64 % MOST_SHIFT + 1, &words(len))),
        );
        cases
    }

    fn package(&self) -> Package {
        Package {
            statement: include_str!("../../../../../../data/judge/caesar/statement.tex"),
            validator: include_str!("../../../../../../data/judge/caesar/validate.c"),
            solution: include_str!("../../../../../../data/judge/caesar/solution.c"),
        }
    }

    fn variants<'a>(&self, input: &'a [u8]) -> Candidates<'a> {
        simpler::variants(input)
    }

    fn weight(&self, input: &[u8]) -> Weight {
        simpler::weight(input)
    }

    fn tidy(&self, input: &[u8]) -> Option<Vec<u8>> {
        let mut plain = Vec::new();
        lines(&decode(input).ok()?)
            .filter_map(split)
            .for_each(|(n, text)| plain.extend(case(n, text)));
        (plain != input).then_some(plain)
    }

    fn explain(&self, input: &[u8]) -> Option<Explanation> {
        let (n, text) = parse(input)?;
        let shift = Shift::new(n);
        let moves = LETTERS.iter().filter(|letter| text.contains(letter)).map(|&letter| {
            let moved = shift.byte(letter);
            format!(
                "{} -> {}{}",
                char::from(letter),
                char::from(moved),
                if moved < letter { " (wraps)" } else { "" }
            )
        });
        let spaces = text.contains(&b' ').then(|| "every space stays".into());
        let moves: Vec<_> = moves.chain(spaces).collect();
        Some(Explanation::Text(format!("With a shift of {n}: {}\n", moves.join(", "))))
    }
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
