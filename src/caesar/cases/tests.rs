//! Holds the cases job and its bulk path to the scalar reference, and shows that the bulk path runs.

use std::sync::Mutex;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::caesar::tests::{reference, text};
use crate::caesar::{Cases, Encoding, Shift, baseline};
use crate::simd::{SimdLevel, SlowPath};
use crate::testing::{run_config, seeded};
use crate::workload::Workload;
use crate::{Input, Options};

/// What a number may mean: `-d`, `--digits` and `--alphabet`, and a mix that no flag gives.
const MEANINGS: [fn(i64) -> Shift; 5] = [
    Shift::new,
    |places| Shift::new(places).inverse(),
    |places| Shift::with_digits(places, 5),
    Shift::printable,
    |places| if places % 2 == 0 { Shift::printable(places) } else { Shift::with_digits(1, places) },
];

/// The output, and the count of cases or the error.
type Answers = (Vec<u8>, Result<u64, String>);

fn run(job: &Cases, input: Input<'_>, options: &Options) -> Answers {
    let mut output = Vec::new();
    let result = job.run(input, &mut output, options);
    (output, result.map(|summary| summary.cases).map_err(|error| error.to_string()))
}

fn job(meaning: fn(i64) -> Shift) -> Cases {
    Cases::new().shift_with(meaning).encoding(Encoding::Bytes)
}

fn on_one_thread(meaning: fn(i64) -> Shift, level: SimdLevel, text: &[u8]) -> Answers {
    run(&job(meaning), Input::from_bytes(text), &Options::new().threads(1).simd(level))
}

/// Cases with any line end, some longer than a line that is never cut, and their answers.
fn gbk_cases() -> impl Strategy<Value = (Vec<u8>, Vec<u8>)> {
    let end = select(&["\n", "\r\n", "\r", "\n\n", "\r\n \t\r\n"][..]);
    let case = (any::<i64>(), text(40), prop_oneof![9 => Just(1), 1 => 100..600_usize], end);
    prop::collection::vec(case, 0..12).prop_map(|cases| {
        let mut input = Vec::new();
        let mut expected = Vec::new();
        for (places, mut text, copies, end) in cases {
            text.retain(|byte| !b"\r\n".contains(byte));
            let text = text.repeat(copies);
            input.extend([format!("{places} ").as_bytes(), &text, end.as_bytes()].concat());
            expected.extend(reference(Shift::new(places), Encoding::Gbk, &text));
            expected.push(b'\n');
        }
        (input, expected)
    })
}

/// Valid cases in every form, with texts on both sides of a block and of a stretch.
fn cases() -> impl Strategy<Value = Vec<u8>> {
    let prefix = prop_oneof![
        12 => "-?[0-2]?[0-9][ \t]",
        4 => "[-+ 0-9]?[0-9]{1,2}[ \t]",
        1 => "[ \u{feff}]?[-+]?[0-9]{1,12}[ \u{a0}]",
    ];
    let byte = prop_oneof![4 => b' '..=b'~', 1 => any::<u8>()]
        .prop_map(|byte| if b"\r\n".contains(&byte) { b'z' } else { byte });
    let text = prop_oneof![
        20 => prop::collection::vec(byte.clone(), 0..12),
        10 => prop::collection::vec(byte.clone(), 55..135),
        1 => (prop::collection::vec(byte, 1..30), 100..300_usize).prop_map(|(text, n)| text.repeat(n)),
    ];
    let end = select(&["\n", "\n", "\r\n", "\r\n", "\r", "\r\r", "\n\n", "\n \t\r\n"][..]);
    let line = (prefix, text, end)
        .prop_map(|(prefix, text, end)| [prefix.into(), text, end.into()].concat());
    prop::collection::vec(line, 0..70).prop_map(|lines| lines.concat())
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn cases_come_out_the_same_however_they_run((input, expected) in gbk_cases(), config in run_config(), shards in 1..40_u64) {
        let job = Cases::new().encoding(Encoding::Gbk);
        for options in config.options() {
            let (output, result) = run(&job, config.input(&input), &options);
            prop_assert_eq!((&output, result.err()), (&expected, None));
        }
        let joined = config.shards(shards).flat_map(|options| run(&job, Input::from_bytes(&input), &options).0);
        prop_assert_eq!(joined.collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_bad_case_is_placed_after_the_answers_before_it((mut input, expected) in gbk_cases(), config in run_config()) {
        let line = crate::pipeline::lines::count(&input) + 1;
        let case = expected.iter().filter(|&&byte| byte == b'\n').count() + 1;
        input.extend(b"x y\n1 a\n");
        let options = config.options().last().unwrap();
        let (output, result) = run(&Cases::new().encoding(Encoding::Gbk), config.input(&input), &options);
        prop_assert_eq!(output, expected);
        let start = format!("line {line}, case {case}: expected a shift");
        prop_assert!(result.as_ref().unwrap_err().starts_with(&start), "{:?}", result);
    }

    #[test]
    fn every_level_gives_the_scalar_answers_and_first_error(
        mut text in cases(), meaning in select(&MEANINGS[..]), config in run_config(),
        damage in prop::option::of((any::<Index>(), select(&["\nx", "\n7", "\n-", "\r1x ", "\n--1 "][..]))),
    ) {
        if let Some((index, piece)) = damage {
            let offset = index.index(text.len() + 1);
            text.splice(offset..offset, piece.bytes());
        }
        let expected = on_one_thread(meaning, SimdLevel::SCALAR, &text);
        prop_assert!(damage.is_some() || expected.1.is_ok());
        let whole_chunks = SimdLevel::available().into_iter().map(|level| Options::new().threads(1).simd(level));
        for options in config.options().chain(whole_chunks) {
            prop_assert!(run(&job(meaning), config.input(&text), &options) == expected, "{:?}", options);
        }
    }
}

#[test]
fn every_start_of_a_line_is_read_as_the_parser_does() {
    const SYMBOLS: &[u8] = b"/09:-+ \t\r\na";
    for number in 0..SYMBOLS.len().pow(4) {
        let symbol = |place| SYMBOLS[number / SYMBOLS.len().pow(place) % SYMBOLS.len()];
        // It comes twice, and after prefixes that it might be taken for.
        let line: Vec<u8> = (0..4).map(symbol).chain(*b"1 Az\n").collect();
        let seen = b"0 \n9\t\n09 \n-9 \n 0 \n+09 \n999 \n";
        let text = [&seen[..], &line, &line, &b"1 Az\n".repeat(30)].concat();
        let answers = |level| on_one_thread(Shift::printable, level, &text);
        assert_eq!(
            answers(SimdLevel::best()),
            answers(SimdLevel::SCALAR),
            "{}",
            text.escape_ascii()
        );
    }
}

#[test]
fn the_shortest_lines_fill_a_stretch() {
    for text in ["\n".repeat(9000) + "1 a\n", "1 \n".repeat(3000)] {
        let answers = |level| on_one_thread(Shift::new, level, text.as_bytes());
        let expected = answers(SimdLevel::SCALAR);
        assert!(SimdLevel::available().into_iter().all(|level| answers(level) == expected));
    }
}

fn generated(workload: Workload) -> String {
    String::from_utf8(workload.to_vec(100_000, 1).unwrap()).unwrap()
}

#[test]
fn the_workloads_have_the_plain_solvers_answers() {
    for text in [Workload::CaesarCases, Workload::ShortCaesarCases].map(generated) {
        let mut expected = Vec::new();
        baseline::plain_cases(&text, &mut expected).unwrap();
        let answered = run(&job(Shift::new), Input::from_bytes(text.as_bytes()), &Options::new());
        assert!(answered == (expected, Ok(text.lines().count() as u64)));
    }
}

#[test]
fn the_fast_forms_stay_out_of_the_scalar_path() {
    let short = generated(Workload::ShortCaesarCases);
    let slow = |kind: SlowPath, meaning, level, text: &str| {
        kind.count(|| assert!(on_one_thread(meaning, level, text.as_bytes()).1.is_ok()))
    };
    // Up to 132 bytes at a chunk's end have no room for the excess, and a case takes 3 or more.
    let last_lines = 44;
    // The parser also reads each prefix once.
    let most = last_lines + 26;
    for level in SimdLevel::available().into_iter().filter(|level| level.vectors.is_some()) {
        for text in [
            generated(Workload::CaesarCases),
            short.clone(),
            short.replace('\n', "\r\n"),
            short.replace('\n', "\r"),
            short.replace(' ', "\t"),
            short.trim_end().replace('\n', "\n-"),
        ] {
            for meaning in MEANINGS {
                assert!(slow(SlowPath::Line, meaning, level, &text) <= most, "{level}");
            }
        }
        for blank in [' ', '\t'] {
            let all: String = (-60..=99).map(|places| format!("{places}{blank}a\n")).collect();
            assert!(slow(SlowPath::Line, Shift::new, level, &all.repeat(50)) <= 160 + last_lines);
        }
        // A longer shift needs the parser, and is still shifted in bulk.
        let large = short.trim_end().replace('\n', "\n100");
        assert_eq!(slow(SlowPath::Line, Shift::new, level, &large), short.lines().count());
        assert!(slow(SlowPath::Shift, Shift::new, level, &large) <= last_lines, "{level}");
    }
}

#[test]
fn a_number_is_asked_about_only_if_a_case_has_it_and_a_small_one_only_once() {
    static ASKED: Mutex<Vec<i64>> = Mutex::new(Vec::new());
    let meaning = |places| {
        ASKED.lock().unwrap().push(places);
        Shift::new(places)
    };
    let text = "7 a\n-99 b\n+7 c\n00 d\n".repeat(500) + "100 e\nx\n" + &"5 f\n".repeat(50);
    for level in SimdLevel::available() {
        let parallel = Options::new().threads(3).chunk_size(1000);
        let valid = &text.as_bytes()[..text.find('x').unwrap()];
        for (text, options) in [(valid, parallel), (text.as_bytes(), Options::new().threads(1))] {
            _ = run(&job(meaning), Input::from_bytes(text), &options.simd(level));
            let mut asked = std::mem::take(&mut *ASKED.lock().unwrap());
            asked.sort_unstable();
            assert_eq!(asked, [-99, 0, 7, 100], "{level}");
        }
    }
}
