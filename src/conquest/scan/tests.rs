//! Holds the scanner to the line parser, and shows that it does not leave its work to that.

use fearless_simd::{prelude::*, u16x32};
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::conquest::MAX_ROUNDS;
use crate::conquest::chunk::{Decided, Detail, Part};
use crate::conquest::tokens::{HEADER, SLACK};
use crate::pipeline::lines::{self, WHOLE_LINE};
use crate::testing::seeded;
use crate::workload::{Random, Workload};

/// The lines that `tokens` stand for, unless a header is one that the parser refuses.
fn lines_of(tokens: &Tokens) -> Option<Vec<Line>> {
    use crate::conquest::Action::{Attack, Dodge};
    let (mut lines, mut at) = (Vec::new(), 0);
    while at < tokens.len {
        if let Some(header) = tokens.header(at) {
            assert_ne!(tokens.words[at + 1] & HEADER, 0);
            let is_valid = (1..=MAX_ROUNDS).contains(&header.rounds) && header.health > 0;
            lines.push(is_valid.then_some(Line::Header(header))?);
            at += 2;
        } else {
            let action = if tokens.is_dodge(at) { Dodge } else { Attack };
            lines.push(Line::Action(action(tokens.value(at))));
            at += 1;
        }
    }
    Some(lines)
}

/// The lines of `text` that are not blank, the count of all, and what follows the last header.
fn scanned(level: SimdLevel, text: &[u8]) -> Option<(Vec<Line>, u64, Option<usize>)> {
    let mut tokens = Tokens::default();
    let Scanned { lines, last_header, stopped_at } = scan(level, text, &mut tokens);
    let after_header = last_header.map(|offset| lines::split_first(&text[offset..]).1.len());
    Some((lines_of(&tokens).filter(|_| stopped_at.is_none())?, lines, after_header))
}

/// Returns whether the text is valid.
fn assert_agrees(text: &[u8]) -> bool {
    let expected = scanned(SimdLevel::SCALAR, text);
    for level in vector_levels() {
        assert!(scanned(level, text) == expected, "{level}: {}", text.escape_ascii());
    }
    expected.is_some()
}

fn vector_levels() -> impl Iterator<Item = SimdLevel> {
    SimdLevel::available().into_iter().filter(|level| level.vectors.is_some())
}

/// `lines` between enough others that blocks take them.
fn amid_others(lines: &[u8]) -> Vec<u8> {
    [&b"A 10\n".repeat(5), lines, &b"D 200\n".repeat(22)].concat()
}

/// Valid lines, whose blanks and numbers are up to a length that the whole text shares.
fn valid_lines() -> impl Strategy<Value = String> {
    let most = (select(&[1, 3, 20, 90][..]), select(&[1, 2, 4, 5, 10, 16, 18][..]));
    most.prop_flat_map(|(blanks, digits): (usize, usize)| {
        let blank = |least| format!("( {{{least},{blanks}}}|[ \t\x0b\x0c]{{{least},{blanks}}})");
        let (around, between) = (blank(0), blank(1));
        let rounds = digits.min(8) - 1;
        let first = format!("([ADad]|[AD]|[AD]|[1-9][0-9]{{0,{rounds}}})");
        let second = format!("[0-9]{{0,{}}}[1-9]0?", digits.saturating_sub(2));
        let fields = format!("{first}{between}{second}");
        let line = format!("{around}({fields}|{fields}|{fields}|){around}(\n|\n|\r\n|\r)");
        proptest::string::string_regex(&format!("({line}){{0,150}}")).unwrap()
    })
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_spacing_and_any_width_give_the_parsers_tokens(text in valid_lines()) {
        prop_assert!(assert_agrees(text.as_bytes()));
    }

    #[test]
    fn both_ways_to_pack_keep_the_same_lanes(lanes: [u16; 32], keep: u64) {
        let keep = keep & grammar::EVEN;
        let expected: Vec<_> = (0..32).filter(|at| keep >> (2 * at) & 1 == 1).map(|at| lanes[at]).collect();
        for level in vector_levels().filter_map(|level| level.vectors) {
            let (mut compressed, mut shuffled) = ([0; SLACK], [0; SLACK]);
            dispatch!(level, simd => {
                narrow::compress(u16x32::load_array(simd, lanes), keep, &mut compressed);
                narrow::shuffle(u16x32::load_array(simd, lanes), keep, &mut shuffled);
            });
            prop_assert_eq!(&compressed[..expected.len()], &expected);
            prop_assert_eq!(&shuffled[..expected.len()], &expected);
        }
    }
}

#[test]
fn the_example_in_the_comments() {
    let mut window: Window = [b' '; _];
    window[MARGIN - 1..][..21].copy_from_slice(b"\n2 30\n A\t7 \nd 1234\nA ");
    let mut words = [0; SLACK];
    let block = dispatch!(Level::new(), simd => {
        let block = grammar::check::<_, 4>(simd, &window).unwrap();
        narrow::decode(simd, &window, block, &mut words);
        block
    });
    assert_eq!((block.len, block.lines, block.numbers, block.headers), (18, 3, 4, 1));
    assert_eq!(words[..4], [HEADER | 2, HEADER | 30, 7, crate::conquest::tokens::DODGE | 1234]);
}

#[test]
fn every_short_string_of_the_classes_is_judged_as_the_parser_does() {
    const SYMBOLS: &[u8] = b"Ad1 \n\r";
    let mut valid = 0;
    for number in 0..SYMBOLS.len().pow(6) {
        let symbol = |place| SYMBOLS[number / SYMBOLS.len().pow(place) % SYMBOLS.len()];
        let line: Vec<u8> = (0..6).map(symbol).chain(*b"\n").collect();
        valid += usize::from(assert_agrees(&amid_others(&line)));
    }
    assert!(valid > 1000, "{valid}");
}

#[test]
fn any_one_byte_in_untidy_wide_or_padded_lines_is_judged_as_the_parser_does() {
    let padded = format!("{0:30}7{0:30}89\r\n", "").repeat(4);
    for lines in [" 12\t 3456 \r\n\tA  7\rd 089\t\n \n", "3 1234567890123456\nD 16383\n", &padded] {
        for (at, byte) in (0..lines.len().min(70)).flat_map(|at| (0..=255).map(move |b| (at, b))) {
            let mut text = [b"A 1\nA 1\nA 1\nA 1\n", lines.as_bytes(), &amid_others(b"")].concat();
            text[MARGIN + at] = byte;
            assert_agrees(&text);
        }
    }
}

#[test]
fn the_limits_hold_in_every_place() {
    for shift in 0..=BLOCK {
        let valid =
            |line: &str| assert_agrees(&amid_others(("\n".repeat(shift) + line).as_bytes()));
        assert!(valid("A 9999999999999999\nA 1000000000000000000\n100000000 1\n"));
        assert!(!valid("A 1000000000000000001\n"));
        assert!(!valid("100000001 1\n"));
        assert!(!valid("1 00000\n"));
    }
}

#[test]
fn padding_does_not_hide_a_line_that_is_too_long() {
    for len in WHOLE_LINE - 3..WHOLE_LINE + 3 {
        for (before, end) in [(0, "\n"), (0, "\r\n"), (0, "\r"), (40, "\n"), (40, "\r\n")] {
            let padded = format!("A{:70}1\n", "").repeat(before);
            let text = format!("A 1\nA 1\nA 1\nA 1\n{padded}D{:>1$}{end}", 5, len - 1);
            let text = [text.as_bytes(), &amid_others(b"")].concat();
            assert_eq!(assert_agrees(&text), len <= WHOLE_LINE, "{len}");
        }
    }
}

#[test]
#[cfg(target_endian = "little")]
fn the_fast_forms_stay_out_of_the_line_parser() {
    use Workload::{Giant, Long, Tiny, Uniform, Untidy, Wide};
    let generated = |shape: Workload| String::from_utf8(shape.to_vec(60_000, 1).unwrap()).unwrap();
    let shapes = [Uniform, Long, Tiny, Giant, Untidy, Wide];
    let mut forms = Vec::from(shapes.map(|shape| (format!("{shape:?}"), generated(shape))));
    let clean = generated(Uniform);
    for (from, to) in [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", "\n\n"),
        ("\n", " \n"),
        ("\n", "\t \r\n"),
        ("\n", "\n  "),
        ("\n", "\x0c\n \x0b\n"),
        (" ", "\t"),
        (" ", "   "),
        ("A", "a"),
        ("D", "d"),
        (" ", " 0"),
        (" ", " 123456"),
        (" ", "\t123456789012"),
        ("A 99", "A 1234599"),
    ] {
        forms.push((format!("{from:?} as {to:?}"), clean.replace(from, to)));
    }
    let parsed =
        |level, text: &str| Slow::Line.count(|| assert!(scanned(level, text.as_bytes()).is_some()));
    for level in vector_levels().filter(|level| level.name() != "portable") {
        for (form, text) in &forms {
            // Only the first and the last bytes have no window.
            assert!(parsed(level, text) <= (MARGIN + BLOCK) / 2, "{form} at {level}");
        }
        let lines = clean.lines().count();
        for width in [4, 8, 16, 40, 100] {
            let columns = clean.lines().filter_map(|line| line.split_once(' '));
            let table: String = columns.map(|(a, b)| format!("{a:width$} {b:>width$}\n")).collect();
            // Each squeezed copy has its first and last bytes too.
            let most = (table.len() / WHOLE_LINE + 1) * 20;
            assert!(parsed(level, &table) <= most, "columns of {width} at {level}");
            assert!(width > 16 || most < lines / 4);
        }
        assert_eq!(parsed(level, &clean.replace(' ', "\u{a0}")), lines, "the count is a true one");
    }
}

#[test]
fn text_that_changes_between_two_reads_causes_no_panic() {
    let mut random = Random::new(5, 0);
    let text = Workload::Tiny.to_vec(3000, 2).unwrap();
    let mut noise = |len| (0..len).map(|_| random.range(0..=255) as u8).collect::<Vec<_>>();
    for level in vector_levels() {
        for cut in (500..1500).filter(|&cut| text[cut - 1] == b'\n') {
            let (text, mut decided) = (&text[..cut], Decided::default());
            decided.scan(level, text, 0);
            // Stage 2 sees other bytes than stage 1 did.
            let start = MARGIN + lines::split_first(&text[MARGIN..]).0.len() + 1;
            let (window, changed) = (text[start - MARGIN..].first_chunk().unwrap(), noise(99));
            let words = decided.tokens.words[cut / 9..].first_chunk_mut().unwrap();
            dispatch!(level.vectors.unwrap(), simd => {
                let block = grammar::check::<_, 4>(simd, window).unwrap();
                if cut % 2 == 0 {
                    narrow::decode(simd, changed.first_chunk().unwrap(), block, words);
                } else {
                    let mut places = [0; wide::PLACES * SLACK];
                    wide::gather(changed.first_chunk().unwrap(), block, words, &mut places);
                    wide::decode(simd, &mut words[..block.numbers], &mut places);
                }
            });
            // So does the search for the end of the last header.
            decided.decide(level, &vec![b'\n'; cut], Detail::Outcomes);
            for part in decided.parts {
                if let Part::Lines { start, end } = part {
                    assert!(start.offset <= end && end <= cut);
                }
            }
        }
    }
}
