//! Programmers lesson 12926, as one `n text` line.

#[cfg(test)]
mod mutants;

use vici::caesar::{Cases, Shift};
use vici::workload::Random;
use vici::{Input, Options};

use super::{LARGE_PARTS, lower, parts_to_drop, without};
use crate::judge::compare::{Comparison, lines};
use crate::judge::problem::{Candidates, Explanation, Problem};
use crate::judge::strict::{Strict, Violation};

const MOST_SHIFT: u64 = 25;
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
        Comparison::Lines
    }

    fn validate(&self, input: &[u8]) -> Result<(), Violation> {
        let mut reader = Strict::new(input);
        reader.number("the shift", 1..=MOST_SHIFT)?;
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
            [64, 256, 1025, 4096].map(|len| case(len as u64 % MOST_SHIFT + 1, &words(len))),
        );
        cases
    }

    fn simpler(&self, input: &[u8]) -> Candidates {
        let Some((n, text)) = parse(input).filter(|_| self.validate(input).is_ok()) else {
            // Each line of a batch, if that is a valid case.
            let lines: Vec<_> = lines(input).map(|line| [line, b"\n"].concat()).collect();
            return Box::new(lines.into_iter().filter(|line| Self.validate(line).is_ok()));
        };
        let single = b"azAZ ".map(|letter| (1, vec![letter]));
        let (for_parts, for_shifts, for_letters) = (text.to_vec(), text.to_vec(), text.to_vec());
        let shorter = move |part| (n, without(&for_parts, &part));
        let much_shorter = parts_to_drop(text.len()).take(LARGE_PARTS).map(shorter.clone());
        let a_little_shorter = parts_to_drop(text.len()).skip(LARGE_PARTS).map(shorter);
        let nearer = lower(n, 1).map(move |n| (n, for_shifts.clone()));
        let plainer =
            std::iter::once(0..text.len()).chain(parts_to_drop(text.len())).map(move |part| {
                let mut text = for_letters.clone();
                text[part].fill(b'a');
                (n, text)
            });
        let weight = |n: u64, text: &[u8]| {
            (text.len(), n, text.iter().filter(|&&byte| byte != b'a').count())
        };
        let now = weight(n, text);
        let all = single
            .into_iter()
            .chain(much_shorter)
            .chain(nearer)
            .chain(plainer)
            .chain(a_little_shorter);
        Box::new(
            all.filter(move |(n, text)| weight(*n, text) < now).map(|(n, text)| case(n, &text)),
        )
    }

    fn explain(&self, input: &[u8]) -> Option<Explanation> {
        let (n, text) = parse(input)?;
        let shift = Shift::new((n % 26) as i64);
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

fn case(n: u64, text: &[u8]) -> Vec<u8> {
    [format!("{n} ").as_bytes(), text, b"\n"].concat()
}

/// The shift and the text, if `input` is one plain case.
fn parse(input: &[u8]) -> Option<(u64, &[u8])> {
    let line = input.strip_suffix(b"\n").filter(|line| !line.contains(&b'\n'))?;
    let space = line.iter().position(|&byte| byte == b' ')?;
    Some((str::from_utf8(&line[..space]).ok()?.parse().ok()?, &line[space + 1..]))
}
