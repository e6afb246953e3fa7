//! What `Encoding::Auto` takes and refuses must not depend on how a job runs.

use encoding_rs::{BIG5, EUC_JP, EUC_KR, GBK, SHIFT_JIS, UTF_8, WINDOWS_1251, WINDOWS_1252};
use proptest::prelude::*;

use crate::caesar::tests::{reference, run_into};
use crate::caesar::{Cases, Encoding, Shift, Text};
use crate::testing::{RunConfig, ShortReads, run_config, seeded};
use crate::{Error, Input, Options, Result};

const JAPANESE: &str = "テストのデータをサーバーに送りました。 abc\n";
const KOREAN: &str = "오늘은 날씨가 맑아서 강가를 따라 오래 걸었습니다abc\n";
const SHIFT: Shift = Shift::new(13);

fn encode(encoding: &'static encoding_rs::Encoding, text: &str) -> Vec<u8> {
    let (bytes, _, has_errors) = encoding.encode(text);
    assert!(!has_errors);
    bytes.into()
}

/// Texts that a shift of single bytes would garble, with the name that each needs.
fn double_byte() -> Vec<(Vec<u8>, &'static str)> {
    vec![
        (encode(SHIFT_JIS, JAPANESE), "shift-jis"),
        (encode(BIG5, "我們今天早上沿著河邊走了很久，天氣非常好。\n"), "big5"),
        (encode(GBK, "我们今天早上沿着河边走了很久，天气非常好，他说这是小說。\n"), "gbk"),
        // Only its last line has a syllable that EUC-KR lacks.
        (encode(EUC_KR, &(KOREAN.repeat(40) + "똠방각하\n")), "cp949"),
    ]
}

fn other_texts() -> Vec<Vec<u8>> {
    vec![
        encode(UTF_8, &(JAPANESE.repeat(5) + &"日本語a😀é".repeat(500))),
        encode(WINDOWS_1252, "Der Bär läuft über die Straße.\nIt’s a “naïve” café\n"),
        encode(WINDOWS_1251, "Мы перешли реку на рассвете и ждали остальных у XYZ.\n"),
        encode(EUC_JP, JAPANESE),
        encode(EUC_KR, &(KOREAN.repeat(40) + &KOREAN.trim_end().repeat(100))),
    ]
}

/// Lines of UTF-8, which push what follows into any place of a chunk.
fn preamble() -> impl Strategy<Value = Vec<u8>> {
    "([ -~é語]{0,60}\n){0,20}".prop_map(String::into_bytes)
}

fn run(input: Input<'_>, options: &Options) -> (Vec<u8>, Result<()>) {
    let mut output = Vec::new();
    let result = Text::new(SHIFT).run(input, &mut output, options);
    (output, result.map(drop))
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn double_byte_text_is_refused_before_any_of_it_is_garbled(
        preamble in preamble(), (text, name) in prop::sample::select(double_byte()),
        config in run_config(), shards in 1..20_u64,
    ) {
        let right = reference(SHIFT, name.parse().unwrap(), &text);
        let right = [reference(SHIFT, Encoding::Bytes, &preamble), right].concat();
        let text = [preamble, text].concat();
        let garbled = reference(SHIFT, Encoding::Bytes, &text);
        let first = right.iter().zip(&garbled).position(|(a, b)| a != b).unwrap() as u64;
        for options in config.options() {
            let (output, result) = run(config.input(&text), &options);
            let Err(Error::DoubleByte { encoding, offset }) = result else { panic!("{result:?}") };
            prop_assert_eq!((encoding, offset), (name, first));
            prop_assert!(right.starts_with(&output));
        }
        let mut start = 0;
        for options in config.shards(shards) {
            let mut whole = Vec::new();
            Text::new(SHIFT).encoding(Encoding::Bytes).run(Input::from_bytes(&text), &mut whole, &options).unwrap();
            let is_right = right[start..].starts_with(&whole);
            prop_assert_eq!(run(Input::from_bytes(&text), &options).1.is_ok(), is_right, "{:?}", options);
            start += whole.len();
        }
    }

    #[test]
    fn other_text_is_shifted_byte_by_byte(
        preamble in preamble(), text in prop::sample::select(other_texts()),
        config in run_config(), shards in 1..20_u64,
    ) {
        let text = [preamble, text].concat();
        let expected = reference(SHIFT, Encoding::Bytes, &text);
        for options in config.options() {
            let (output, result) = run(config.input(&text), &options);
            prop_assert!(result.is_ok() && output == expected, "{:?}", result);
        }
        let parts: Vec<_> = config.shards(shards).map(|options| run(Input::from_bytes(&text), &options).0).collect();
        if str::from_utf8(&text).is_ok() {
            prop_assert!(parts.iter().all(|part| str::from_utf8(part).is_ok()));
        }
        prop_assert_eq!(parts.concat(), expected);
    }

    #[test]
    fn chunks_that_go_to_their_places_get_the_verdict_of_those_in_order(
        preamble in preamble(), copies in prop_oneof![Just(1), 100..400_usize],
        text in prop::sample::select([double_byte().into_iter().map(|it| it.0).collect(), other_texts()].concat()),
        threads in 2..=5_usize, chunk_size in prop_oneof![1..16_usize, 16..400_usize], shards in 1..4_u64,
    ) {
        let text = [preamble.repeat(copies), text, preamble].concat();
        for options in (RunConfig { threads, chunk_size, reads: None }).shards(shards) {
            let (ordered, expected) = run(Input::from_bytes(&text), &options);
            let (placed, result) = run_into(&Text::new(SHIFT), Input::from_bytes(&text), &options);
            prop_assert_eq!(format!("{result:?}"), format!("{expected:?}"));
            prop_assert!(ordered.starts_with(&placed) && (result.is_err() || placed == ordered));
        }
    }

    #[test]
    fn cases_are_refused_only_if_their_own_shift_moves_a_trail_byte(
        padding in prop_oneof![Just(0), 4000..9000_usize], config in run_config(),
    ) {
        let options = config.options().last().unwrap();
        for (places, is_refused) in [(1, true), (26, false)] {
            let cases = format!("1 a\n{places} {}{JAPANESE}", "a ".repeat(padding));
            let cases = encode(SHIFT_JIS, &cases);
            // A cut inside a long line may leave only a scrap of it to go by.
            let cases = [&cases[..], &encode(SHIFT_JIS, &format!("{places} {JAPANESE}"))].concat();
            let result = Cases::new().run(config.input(&cases), Vec::new(), &options);
            prop_assert_eq!(matches!(result, Err(Error::DoubleByte { .. })), is_refused, "{:?}", result);
        }
    }
}

#[test]
fn a_nul_counts_in_the_first_8_kib_however_they_come() {
    for (bom, unit, nul) in [(&b""[..], &b"a"[..], &b"\0"[..]), (b"\xff\xfe", b"a\0", b"\0\0")] {
        for (offset, is_text) in [(2, false), (8190, false), (8192, true)] {
            let text = [bom, &unit.repeat((offset - bom.len()) / unit.len()), nul].concat();
            for input in [Input::from_bytes(&text), Input::from_reader(ShortReads(&text, 3))] {
                match run(input, &Options::new()).1 {
                    Err(Error::NotText { offset: at }) => assert!(!is_text && at == offset as u64),
                    result => assert!(is_text && result.is_ok(), "{offset}: {result:?}"),
                }
            }
            let last_shard = Options::new().shard("9/9".parse().unwrap());
            assert_eq!(run(Input::from_bytes(&text), &last_shard).1.is_ok(), is_text);
        }
    }
}

#[test]
fn a_line_that_passed_before_the_guess_was_settled_still_fails_the_job() {
    let first = encode(SHIFT_JIS, "山田\n");
    assert!(run(Input::from_bytes(&first), &Options::new()).1.is_ok());
    let text = [first, encode(SHIFT_JIS, &"これはにほんごのぶんしょうです\n".repeat(20))].concat();
    for input in [Input::from_bytes(&text), Input::from_reader(ShortReads(&text, 5))] {
        let (_, result) = run(input, &Options::new());
        assert!(matches!(result, Err(Error::DoubleByte { offset: 1, .. })), "{result:?}");
    }
}

#[test]
fn a_long_chunk_may_end_anywhere_in_a_line() {
    let padding = "a\n".repeat(2500).into_bytes();
    // Its first byte could start a character of UTF-8, and its second is a letter.
    let first = encode(SHIFT_JIS, &format!("饌{JAPANESE}"));
    let texts = double_byte().into_iter().map(|(text, _)| text).chain([first]);
    for text in texts.chain(other_texts()) {
        let text = [&padding[..], &text].concat();
        let verdict =
            |options| run(Input::from_bytes(&text), &options).1.map_err(|it| it.to_string());
        let expected = verdict(Options::new());
        for size in padding.len()..padding.len() + 40 {
            assert_eq!(verdict(Options::new().chunk_size(size)), expected, "{size}");
        }
    }
}

#[test]
fn a_lone_byte_that_is_not_utf8_is_seen_wherever_a_placed_chunk_ends() {
    use crate::caesar::utf8::{is_utf8_around, looks_like_utf8, whole_utf8};

    let valid = "aé語😀a😀語éa".as_bytes();
    let edits = (4..valid.len() - 4).flat_map(|at| [b'a', 0x83, 0xe9, 0xf0].map(|byte| (at, byte)));
    let edited = edits.map(|(at, byte)| [&valid[..at], &[byte], &valid[at..]].concat());
    for text in edited.chain([valid.to_vec()]) {
        for cut in 1..text.len() {
            let (first, second) = text.split_at(cut);
            let are_both_utf8 =
                [first, second].iter().all(|it| looks_like_utf8(&it[whole_utf8(it)]));
            let passes = are_both_utf8 && is_utf8_around(&text, cut);
            assert_eq!(passes, looks_like_utf8(&text), "{text:x?} at {cut}");
        }
    }
}
