//! Wrong programs, each of which the strong set must catch.

use super::*;

type Mutant<'a> = &'a dyn Fn(u8, &[u8]) -> Vec<u8>;

fn shift(n: u8, byte: u8) -> u8 {
    Shift::new(n.into()).byte(byte)
}

fn right(n: u8, text: &[u8]) -> Vec<u8> {
    text.iter().map(|&byte| shift(n, byte)).collect()
}

#[test]
fn the_strong_set_catches_every_mutant() {
    (0..5).for_each(check_seed);
}

fn check_seed(seed: u64) {
    let set = PROBLEM.strong_set(seed);
    let fails = |mutant: Mutant| {
        set.iter().any(|[input, answer]| {
            let (n, text) = parse(input).unwrap();
            PROBLEM.comparison.difference(answer, &mutant(n as u8, text)).is_some()
        })
    };
    assert!(!fails(&right));
    let by_text = |name: &str, mutant: Mutant| assert!(fails(mutant), "seed {seed} passes: {name}");
    let by_byte = |name: &str, mutant: &dyn Fn(u8, u8) -> u8| {
        by_text(name, &|n, text| text.iter().map(|&byte| mutant(n, byte)).collect());
    };

    by_byte("no wrap at z", &|n, b| if b.is_ascii_lowercase() { b + n } else { shift(n, b) });
    by_byte("no wrap at Z", &|n, b| if b.is_ascii_uppercase() { b + n } else { shift(n, b) });
    by_byte("wraps only if it leaves the letters", &|n, b| match b {
        b' ' => b,
        _ if (b + n).is_ascii_alphabetic() => b + n,
        _ => b + n - 26,
    });
    by_byte("a signed char overflows", &|n, b| if b + n > 127 { b + n } else { shift(n, b) });
    by_byte("loses the case", &|n, b| shift(n, b).to_ascii_lowercase());
    by_byte("shifts spaces", &|n, b| if b == b' ' { b + n } else { shift(n, b) });
    by_byte("takes n modulo 25", &|n, b| shift(n % 25, b));
    by_byte("reads one digit of n", &|n, b| shift(if n > 9 { n / 10 } else { n }, b));
    for (bad_n, &letter) in (1..=25).flat_map(|n| LETTERS.iter().map(move |letter| (n, letter))) {
        let name = format!("misses {} under {bad_n}", char::from(letter));
        by_byte(&name, &|n, b| if (n, b) == (bad_n, letter) { b } else { shift(n, b) });
    }

    by_text("trims the start", &|n, text| right(n, text.trim_ascii_start()));
    by_text("trims the end", &|n, text| right(n, text.trim_ascii_end()));
    by_text("drops one leading space", &|n, text| {
        right(n, text.strip_prefix(b" ").unwrap_or(text))
    });
    by_text("fails on spaces alone", &|n, text| {
        if text.trim_ascii().is_empty() { Vec::new() } else { right(n, text) }
    });
    by_text("squeezes spaces", &|n, text| {
        text.chunk_by(|a, b| [*a, *b] == *b"  ").map(|run| shift(n, run[0])).collect()
    });
    by_text("has a short buffer for words", &|n, text| {
        let words = text.split(|&b| b == b' ').map(|word| &word[..word.len().min(7999)]);
        right(n, &words.collect::<Vec<_>>().join(&b' '))
    });
    for max in [255, 1000, 4095, 7997, 7999] {
        by_text(&format!("reads {max} bytes"), &|n, text| right(n, &text[..text.len().min(max)]));
    }
}
