//! Holds the kernel and both jobs to the scalar reference.

use proptest::prelude::*;

use super::encoding::Layout;
use super::*;
use crate::testing::{file_input, seeded, way};
use crate::workload::Workload;
use crate::{Error, Input, Options, SimdLevel};

const ENCODINGS: [Encoding; 5] =
    [Encoding::Bytes, Encoding::Utf16Le, Encoding::Utf16Be, Encoding::Gbk, Encoding::ShiftJis];

fn shift() -> impl Strategy<Value = Shift> {
    prop_oneof![
        any::<i64>().prop_map(Shift::new),
        any::<i64>().prop_map(Shift::printable),
        any::<(i64, i64)>().prop_map(|(letters, digits)| Shift::with_digits(letters, digits)),
    ]
}

/// Letters, zeros, runs of lead bytes, and anything else.
fn text(most: usize) -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![b'A'..=b'z', Just(0), 0x81..0xa0_u8, 0x81..0xa0_u8, any::<u8>()];
    prop::collection::vec(byte, 0..most)
}

fn reference(shift: Shift, layout: Layout, text: &[u8]) -> Vec<u8> {
    let mut shifted = vec![0; text.len()];
    shift.reference(layout, text, &mut shifted);
    shifted
}

fn answers(cases: &Cases, input: Input<'_>, options: &Options) -> (Vec<u8>, Option<String>) {
    let mut output = Vec::new();
    let error = cases.run(input, &mut output, options).err().map(|error| error.to_string());
    (output, error)
}

/// Cases with any line end, some longer than a line that is never cut, and their answers.
fn cases() -> impl Strategy<Value = (Vec<u8>, Vec<u8>)> {
    let end = prop::sample::select(&["\n", "\r\n", "\r", "\n\n", "\r\n \t\r\n"][..]);
    let case = (any::<i64>(), text(40), prop_oneof![9 => Just(1), 1 => 100..600_usize], end);
    prop::collection::vec(case, 0..12).prop_map(|cases| {
        let (mut input, mut expected) = (Vec::new(), Vec::new());
        for (places, mut text, copies, end) in cases {
            text.retain(|byte| !b"\r\n".contains(byte));
            let text = text.repeat(copies);
            input.extend([format!("{places} ").as_bytes(), &text, end.as_bytes()].concat());
            expected.extend(reference(Shift::new(places), Encoding::Gbk.layout().unwrap(), &text));
            expected.push(b'\n');
        }
        (input, expected)
    })
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_kernel_matches_the_reference_at_any_length_and_alignment(
        shift in shift(), text in text(400), skip in 0..64_usize, misalign in 0..64_usize,
    ) {
        let text = &text[skip.min(text.len())..];
        for level in SimdLevel::available() {
            for layout in ENCODINGS.into_iter().filter_map(Encoding::layout) {
                let mut shifted = vec![0; misalign + text.len()];
                kernel::shift(level, shift, layout, text, &mut shifted[misalign..]);
                prop_assert_eq!(&shifted[misalign..], reference(shift, layout, text), "{} {:?}", level, layout);
            }
            let mut shifted = text.to_vec();
            kernel::shift_in_place(level, shift, &mut shifted);
            prop_assert_eq!(shifted, reference(shift, Layout::Bytes, text), "in place at {}", level);
        }
    }

    #[test]
    fn a_text_comes_out_the_same_however_it_runs(
        shift in shift(), text in text(700), encoding in prop::sample::select(&ENCODINGS[..]),
        way in way(), shards in 1..40_u64,
    ) {
        let (job, expected) = (Text::new(shift).encoding(encoding), reference(shift, encoding.layout().unwrap(), &text));
        for options in way.options() {
            let mut shifted = Vec::new();
            job.run(way.input(&text), &mut shifted, &options).unwrap();
            prop_assert_eq!(&shifted, &expected, "{:?}", options);
        }
        let mut joined = Vec::new();
        for options in way.shards(shards) {
            job.run(Input::from_bytes(&text), &mut joined, &options).unwrap();
        }
        prop_assert_eq!(joined, expected);
    }

    #[test]
    fn cases_come_out_the_same_however_they_run((input, expected) in cases(), way in way(), shards in 1..40_u64) {
        let job = Cases::new().encoding(Encoding::Gbk);
        for options in way.options() {
            prop_assert_eq!(answers(&job, way.input(&input), &options), (expected.clone(), None));
        }
        let joined = way.shards(shards).flat_map(|options| answers(&job, Input::from_bytes(&input), &options).0);
        prop_assert_eq!(joined.collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_bad_case_is_placed_after_the_answers_before_it((mut input, expected) in cases(), way in way()) {
        let line = crate::pipeline::lines::count(&input) + 1;
        let case = expected.iter().filter(|&&byte| byte == b'\n').count() + 1;
        input.extend(b"x y\n1 a\n");
        let options = way.options().last().unwrap();
        let (output, error) = answers(&Cases::new().encoding(Encoding::Gbk), way.input(&input), &options);
        prop_assert_eq!(output, expected);
        let place = format!("line {line}, case {case}: expected a shift");
        prop_assert!(error.as_ref().unwrap().starts_with(&place), "{:?}", error);
    }
}

#[test]
fn the_samples() {
    let (output, error) =
        answers(&Cases::new(), Input::from_bytes(b"1 AB\n1 z\n4 a B z"), &Options::new());
    assert_eq!((&output[..], error), (&b"BC\na\ne F d\n"[..], None));
}

#[test]
fn characters_that_only_hold_a_letter_byte_stay() {
    let shifted = |encoding, text: &[u8]| {
        let mut output = Vec::new();
        let job = Text::new(Shift::new(13)).encoding(encoding);
        job.run(Input::from_reader(text), &mut output, &Options::new().chunk_size(1)).unwrap();
        output
    };
    // U+3042 has the byte of `B`, and the second byte of each pair is `e` or `c`.
    assert_eq!(shifted(Encoding::Auto, b"\xff\xfeB0B\0"), b"\xff\xfeB0O\0");
    assert_eq!(shifted(Encoding::Auto, b"\xfe\xff0B\0B"), b"\xfe\xff0B\0O");
    assert_eq!(shifted(Encoding::Bytes, b"\xff\xfeB0B\0"), b"\xff\xfeO0O\0");
    assert_eq!(shifted(Encoding::ShiftJis, b"\x83ee\xb1e"), b"\x83er\xb1r");
    assert_eq!(shifted(Encoding::Cp949, b"\x8cc\xb0\xa1c"), b"\x8cc\xb0\xa1p");
}

#[test]
fn a_shard_finds_its_first_character_behind_a_long_run_of_lead_bytes() {
    let text = [&b"a"[..], &[0x81; 20_001], b"aa"].concat();
    let (job, mut joined) = (Text::new(Shift::new(1)).encoding(Encoding::Gbk), Vec::new());
    for index in 1..=7 {
        let options = Options::new().shard(crate::Shard::new(index, 7).unwrap());
        job.run(Input::from_bytes(&text), &mut joined, &options).unwrap();
    }
    assert_eq!(joined, [&b"b"[..], &[0x81; 20_001], b"ab"].concat());
}

#[test]
fn a_file_gives_the_same_mapped_or_read() {
    let text = Workload::Text.to_vec(1_500_001, 1).unwrap();
    for mmap in [true, false] {
        let mut shifted = Vec::new();
        let options = Options::new().mmap(mmap).threads(3);
        Text::new(Shift::new(7)).run(file_input(&text), &mut shifted, &options).unwrap();
        assert!(shifted == reference(Shift::new(7), Layout::Bytes, &text));
    }
}

#[test]
fn a_file_that_shrinks_is_an_error() {
    // Within the last page a map shows zeros and raises no signal.
    for mmap in [true, false] {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len((1 << 20) + 100).unwrap();
        let input = Input::open(file.path()).unwrap();
        file.as_file().set_len((1 << 20) + 50).unwrap();
        let result =
            Text::new(Shift::new(1)).run(input, std::io::sink(), &Options::new().mmap(mmap));
        assert!(matches!(result, Err(Error::Changed)), "{result:?}");
    }
}
