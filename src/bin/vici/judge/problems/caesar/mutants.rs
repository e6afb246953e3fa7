//! Wrong programs, each of which the strong set must catch.

use super::*;

type Program = Box<dyn Fn(i64, &[u8]) -> Vec<u8>>;

fn right(n: i64, text: &[u8]) -> Vec<u8> {
    text.iter().map(|&byte| Shift::new(n).byte(byte)).collect()
}

fn by_byte(change: impl Fn(u8, u8) -> u8 + 'static) -> Program {
    Box::new(move |n, text| text.iter().map(|&byte| change(n as u8, byte)).collect())
}

fn mutants() -> Vec<(String, Program)> {
    let shift = |n: u8, byte| Shift::new(n.into()).byte(byte);
    let named: Vec<(&str, Program)> = vec![
        (
            "no wrap at z",
            by_byte(move |n, b| if b.is_ascii_lowercase() { b + n } else { shift(n, b) }),
        ),
        (
            "no wrap at Z",
            by_byte(move |n, b| if b.is_ascii_uppercase() { b + n } else { shift(n, b) }),
        ),
        (
            "wraps only if it leaves the letters",
            by_byte(|n, b| {
                if b == b' ' {
                    b
                } else if (b + n).is_ascii_alphabetic() {
                    b + n
                } else {
                    b + n - 26
                }
            }),
        ),
        (
            "a signed char overflows",
            by_byte(move |n, b| if b + n > 127 { b + n } else { shift(n, b) }),
        ),
        ("loses the case", by_byte(move |n, b| shift(n, b).to_ascii_lowercase())),
        ("shifts spaces", by_byte(move |n, b| if b == b' ' { b + n } else { shift(n, b) })),
        ("takes n modulo 25", by_byte(move |n, b| shift(n % 25, b))),
        ("reads one digit of n", by_byte(move |n, b| shift(if n > 9 { n / 10 } else { n }, b))),
        ("trims the start", Box::new(|n, text| right(n, text.trim_ascii_start()))),
        ("trims the end", Box::new(|n, text| right(n, text.trim_ascii_end()))),
        (
            "drops one leading space",
            Box::new(|n, text| right(n, text.strip_prefix(b" ").unwrap_or(text))),
        ),
        (
            "fails on spaces alone",
            Box::new(
                |n, text| if text.trim_ascii().is_empty() { Vec::new() } else { right(n, text) },
            ),
        ),
        (
            "squeezes spaces",
            Box::new(|n, text| {
                right(
                    n,
                    &text.chunk_by(|a, b| [*a, *b] == *b"  ").map(|run| run[0]).collect::<Vec<_>>(),
                )
            }),
        ),
        (
            "has a short buffer for words",
            Box::new(|n, text| {
                right(
                    n,
                    &text
                        .split(|&b| b == b' ')
                        .map(|word| &word[..word.len().min(7999)])
                        .collect::<Vec<_>>()
                        .join(&b' '),
                )
            }),
        ),
    ];
    let mut mutants: Vec<_> =
        named.into_iter().map(|(name, program)| (name.to_owned(), program)).collect();
    for most in [255, 1000, 4095, 7997, 7999] {
        mutants.push((
            format!("reads {most} characters"),
            Box::new(move |n, text| right(n, &text[..text.len().min(most)])),
        ));
    }
    for (bad_n, &letter) in (1..=25).flat_map(|n| LETTERS.iter().map(move |letter| (n, letter))) {
        let program = by_byte(move |n, b| if (n, b) == (bad_n, letter) { b } else { shift(n, b) });
        mutants.push((format!("misses {} under {bad_n}", char::from(letter)), program));
    }
    mutants
}

#[test]
fn the_strong_set_catches_every_mutant() {
    let mutants = mutants();
    for seed in 0..5 {
        let set = Caesar.strong_set(seed);
        let fails = |program: &Program| {
            set.iter().any(|input| {
                let (n, text) = parse(input).unwrap();
                Caesar.difference(&Caesar.solve(input).unwrap(), &program(n, text)).is_some()
            })
        };
        assert!(!fails(&(Box::new(right) as Program)));
        mutants.iter().for_each(|(name, program)| {
            assert!(fails(program), "seed {seed} passes one that {name}")
        });
    }
}
