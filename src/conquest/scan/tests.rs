//! Compares the scanner with the line parser, and shows that it does not leave its work to that.

use fearless_simd::{dispatch, prelude::*, u16x32};
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::conquest::chunk::{Product, Segment};
use crate::conquest::tokens::{DODGE, HEADER, SLACK};
use crate::pipeline::lines::{self, MAX_UNCUT_LINE};
use crate::testing::seeded;
use crate::workload::{Random, Workload};

/// The lines of `text` that are not blank, and the count of all. `None` if one is invalid.
fn scanned(level: SimdLevel, text: &[u8]) -> Option<(Vec<ParsedLine>, u64)> {
    let mut tokens = Tokens::default();
    let end = scan(level, text, Position::default(), &mut tokens);
    let mut lines = Vec::new();
    let mut indices = 0..tokens.len;
    while let Some(index) = indices.next() {
        if tokens.is_header(index) {
            assert!(tokens.is_header(indices.next().unwrap()));
            lines.push(ParsedLine::Header(tokens.header(index)?));
        } else {
            lines.push(ParsedLine::Action(tokens.action(index)));
        }
    }
    (end.offset == text.len()).then_some((lines, end.lines))
}

/// Runs stage 1 on `first_read`, and then the narrow or the wide stage 2 on `second_read`.
fn scan_block(
    level: Level,
    [first_read, second_read]: [&Window; 2],
    is_wide: bool,
    output: &mut [u16; SLACK],
) -> grammar::LineBlock {
    dispatch!(level, simd => {
        let end = line_ends_at(simd, first_read, MARGIN).unwrap();
        let block = grammar::check::<_, 4>(simd, first_read, end).unwrap();
        if is_wide {
            let mut slots = [0; wide::SLOTS * SLACK];
            wide::gather(second_read, block, output, &mut slots);
            wide::decode(simd, &mut output[..block.numbers], &mut slots);
        } else {
            narrow::decode(simd, second_read, block, output);
        }
        block
    })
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
    let limits = (select(&[1, 3, 20, 90][..]), select(&[1, 2, 4, 5, 10, 16, 18][..]));
    limits.prop_flat_map(|(blanks, digits): (usize, usize)| {
        let blank = |min| format!("( {{{min},{blanks}}}|[ \t\x0b\x0c]{{{min},{blanks}}})");
        let around = blank(0);
        let rounds = digits.min(8) - 1;
        let first = format!("([ADad]|[AD]|[AD]|[1-9][0-9]{{0,{rounds}}})");
        let second = format!("[0-9]{{0,{}}}[1-9]0?", digits.saturating_sub(2));
        let fields = format!("{first}{}{second}", blank(1));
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
        let expected: Vec<_> = (0..32).filter(|i| keep >> (2 * i) & 1 == 1).map(|i| lanes[i]).collect();
        for level in vector_levels().filter_map(|level| level.vectors) {
            let [mut compressed, mut shuffled] = [[0; SLACK]; 2];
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
    let mut tokens = [0; SLACK];
    let block = scan_block(Level::new(), [&window; 2], false, &mut tokens);
    assert_eq!((block.len, block.lines, block.numbers), (18, 3, 4));
    assert_eq!(tokens[..4], [HEADER | 2, HEADER | 30, 7, DODGE | 1234]);
}

#[test]
fn every_short_string_of_the_classes_is_judged_as_the_parser_does() {
    const SYMBOLS: &[u8] = b"Ad1 \n\r";
    let mut valid = 0;
    for number in 0..SYMBOLS.len().pow(6) {
        let symbol = |digit| SYMBOLS[number / SYMBOLS.len().pow(digit) % SYMBOLS.len()];
        let line: Vec<u8> = (0..6).map(symbol).chain(*b"\n").collect();
        valid += usize::from(assert_agrees(&amid_others(&line)));
    }
    assert!(valid > 1000, "{valid}");
}

#[test]
fn any_one_byte_at_any_offset_is_judged_as_the_parser_does() {
    let tidy = "12 3456\nA 7\nD 1000\r\n\nd 89\n1 1\na 123\n".repeat(4);
    let untidy = " 12\t 3456 \r\n\tA  7\rd 089\t\n \n";
    let wide = "3 1234567890123456\nD 16383\n";
    let padded = format!("{0:30}7{0:30}89\r\n", "").repeat(4);
    for (lines, len) in [(&*tidy, 140), (untidy, untidy.len()), (wide, wide.len()), (&padded, 70)] {
        for (offset, byte) in (0..len).flat_map(|offset| (0..=255).map(move |b| (offset, b))) {
            let mut text = [b"A 1\nA 1\nA 1\nA 1\n", lines.as_bytes(), &amid_others(b"")].concat();
            text[MARGIN + offset] = byte;
            assert_agrees(&text);
        }
    }
}

#[test]
fn the_limits_hold_at_every_offset() {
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
    for len in MAX_UNCUT_LINE - 3..MAX_UNCUT_LINE + 3 {
        for (before, end) in [(0, "\n"), (0, "\r\n"), (0, "\r"), (40, "\n"), (40, "\r\n")] {
            let padded = format!("A{:70}1\n", "").repeat(before);
            let text = format!("A 1\nA 1\nA 1\nA 1\n{padded}D{:>1$}{end}", 5, len - 1);
            let text = [text.as_bytes(), &amid_others(b"")].concat();
            assert_eq!(assert_agrees(&text), len <= MAX_UNCUT_LINE, "{len}");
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
    let parsed = |level, text: &str| {
        SlowPath::Line.count(|| assert!(scanned(level, text.as_bytes()).is_some()))
    };
    for level in vector_levels().filter(|level| level.name() != "portable") {
        for (form, text) in &forms {
            // Only the first and the last bytes have no window.
            assert!(parsed(level, text) <= (MARGIN + BLOCK) / 2, "{form} at {level}");
        }
        let lines = clean.lines().count();
        for width in [4, 8, 16, 40, 100] {
            let columns = clean.lines().filter_map(|line| line.split_once(' '));
            let table: String = columns.map(|(a, b)| format!("{a:width$} {b:>width$}\n")).collect();
            // Each stripped copy has its first and last bytes too.
            let max = (table.len() / MAX_UNCUT_LINE + 1) * 20;
            assert!(parsed(level, &table) <= max, "columns of {width} at {level}");
            assert!(width > 16 || max < lines / 4);
        }
        assert_eq!(parsed(level, &clean.replace(' ', "\u{a0}")), lines, "the counter works");
    }
}

#[test]
fn text_that_changes_between_two_reads_causes_no_panic() {
    let mut random = Random::new(5, 0);
    let text = Workload::Tiny.to_vec(3000, 2).unwrap();
    for level in vector_levels() {
        for cut in (500..1500).filter(|&cut| text[cut - 1] == b'\n') {
            let text = &text[..cut];
            let mut product = Product::default();
            let end = scan(level, text, Position::default(), &mut product.tokens);
            // Stage 2 sees other bytes than stage 1 did.
            let start = MARGIN + lines::split_first(&text[MARGIN..]).0.len() + 1;
            let window = text[start - MARGIN..].first_chunk().unwrap();
            let changed = std::array::from_fn(|_| random.range(0..=255) as u8);
            let output = product.tokens.packed[cut / 9..].first_chunk_mut().unwrap();
            scan_block(level.vectors.unwrap(), [window, &changed], cut % 2 == 1, output);
            // So does the search for the line of a header.
            product.results.reset(true);
            product.push_segments(level, &vec![b'\n'; cut], Position::default()..end, 0);
            for segment in product.segments {
                if let Segment::Partial { start, .. } = segment {
                    assert!(start.offset <= cut);
                }
            }
        }
    }
}
