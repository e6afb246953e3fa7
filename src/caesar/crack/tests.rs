//! Cracks texts whose key is known.

use super::*;
use crate::caesar::{Shift, Text};
use crate::testing::{ShortReads, file_input};
use crate::workload::{Random, Workload};
use crate::{Error, Input, Options, Result};

const PROSE: [(Language, &str); 4] = [
    (Language::English, "We crossed the river at dawn and waited for the others."),
    (Language::German, "Wir überquerten im Morgengrauen den Fluss und warteten auf die anderen."),
    (Language::French, "Nous avons traversé la rivière à l'aube et attendu les autres."),
    (Language::Spanish, "Cruzamos el río al amanecer y esperamos a los demás."),
];

fn encoded(text: impl Into<Vec<u8>>, key: u8) -> Vec<u8> {
    let mut text = text.into();
    Shift::new(key.into()).apply(&mut text);
    text
}

fn rank(text: &[u8]) -> Ranking {
    Crack::new().rank(Input::from_bytes(text)).unwrap()
}

#[test]
fn finds_every_key_and_the_language() {
    for (language, text) in PROSE {
        for key in 0..26 {
            let ranking = rank(&encoded(text, key));
            let best = ranking.best();
            assert_eq!((best.key, best.language, ranking.is_sure()), (key, language, true));
            assert_eq!(ranking.candidates().len(), 26);
            assert!(ranking.preview(best).starts_with(text.as_bytes()));
        }
    }
}

#[test]
fn a_plain_header_and_a_table_do_not_decide_a_large_text_and_leave_doubt() {
    let header = Workload::Text.to_vec(50_000, 1).unwrap();
    let table = "17,ms,0.25,NaN\n".repeat(100_000).into_bytes();
    let body = encoded(Workload::Text.to_vec(500_000, 2).unwrap(), 9);
    let text = [&header[..], &table, &body].concat();
    for input in [file_input(&text), Input::from_reader(ShortReads(&text, 1000))] {
        let ranking = Crack::new().rank(input).unwrap();
        let [first, second, third, ..] = ranking.candidates() else { panic!() };
        assert_eq!((first.key, second.key, third.confidence), (9, 0, 0.0));
        assert!((0.89..0.93).contains(&first.confidence), "{first:?}");
        assert!(ranking.is_mixed() && !ranking.is_sure());
    }
    let ranking = rank(&[table, body].concat());
    assert_eq!((ranking.best().key, ranking.is_sure()), (9, true));
}

#[test]
fn one_sentence_under_another_key_leaves_doubt_wherever_it_lies() {
    let mut random = Random::new(0, 0);
    let body = encoded(Workload::Text.to_vec(200_000, 1).unwrap(), 5);
    assert!(rank(&body).is_sure());
    for (_, sentence) in PROSE {
        let places = (0..10).map(|_| random.range(0..=body.len() as u64) as usize);
        for place in places.chain([0, body.len()]) {
            let other = encoded(format!(" {sentence} "), 6);
            let ranking = rank(&[&body[..place], &other, &body[place..]].concat());
            assert_eq!((ranking.best().key, ranking.is_mixed()), (5, true), "{sentence} {place}");
            assert!(!ranking.is_sure());
        }
        let two_lines = [encoded(PROSE[0].1, 1), b"\n".into(), encoded(sentence, 2)].concat();
        assert!(!rank(&two_lines).is_sure(), "{sentence}");
    }
}

#[test]
fn a_part_in_an_unknown_language_or_with_no_spaces_leaves_doubt_too() {
    let finnish = "Ylitimme joen aamunkoitteessa ja odotimme muita metsän reunassa. Kukaan ei puhunut \
        mitään, koska vihollisen vartijat kulkivat rannalla. Illalla sytytimme pienen nuotion kallion \
        suojaan, keitimme kahvia ja kuivasimme kastuneet vaatteemme.";
    let mut unspaced = Workload::Text.to_vec(500, 1).unwrap();
    unspaced.retain(u8::is_ascii_alphabetic);
    for header in [PROSE[0].1.repeat(2).into(), Workload::Text.to_vec(400_000, 2).unwrap()] {
        for body in [finnish.as_bytes(), &unspaced] {
            let with_key =
                |key| rank(&[&header[..], b"\n", &encoded(body.repeat(3), key)].concat());
            assert!(with_key(3).is_mixed() && with_key(0).is_sure(), "{}", header.len());
        }
    }
}

#[test]
fn a_sentence_among_numbers_is_found() {
    let numbers = b"1234567 ".repeat(100_001);
    let text = [&numbers[..], &encoded(PROSE[0].1, 20), &numbers, &numbers].concat();
    assert_eq!(rank(&text).best().key, 20);
}

#[test]
fn a_label_that_is_a_word_under_another_key_leaves_no_doubt() {
    // Under key 7, "jolly" reads as "cheer".
    let table = "17,jolly,0.25\n".repeat(10_000);
    let ranking = rank(format!("{table}{}{table}", PROSE[0].1).as_bytes());
    assert_eq!((ranking.best().key, ranking.is_sure()), (0, true));
}

#[test]
fn a_stream_is_whole_after_the_search() {
    for (digits, reads) in [(0, 1), (17 << 20, 1 << 20)] {
        let plain = "7".repeat(digits) + &PROSE[0].1.repeat(3);
        let text = encoded(plain.as_str(), 5);
        let mut input = Input::from_reader(ShortReads(&text, reads));
        let best = Crack::new().rank_and_keep(&mut input).unwrap().best();
        let mut decoded = Vec::new();
        Text::new(best.decoder()).run(input, &mut decoded, &Options::new()).unwrap();
        assert!(decoded == plain.as_bytes());
    }
}

#[test]
fn utf16_is_cracked_by_code_unit() {
    let text = String::from_utf8(encoded(format!("\u{feff}{}", PROSE[1].1), 11)).unwrap();
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let best = rank(&bytes).best();
    assert_eq!((best.key, best.language), (11, Language::German));
}

#[test]
fn noise_and_scraps_are_not_sure() {
    let mut random = Random::new(0, 0);
    let byte = |index| if index % 6 == 5 { b' ' } else { b'a' + random.range(0..=25) as u8 };
    let noise: Vec<u8> = (0..5000).map(byte).collect();
    assert!(!rank(&noise).is_sure());
    assert!(!rank(b"b").is_sure());
    let no_letters = Crack::new().rank(Input::from_bytes("12 é!".as_bytes()));
    assert!(matches!(no_letters, Err(Error::NoLetters)));
}

#[test]
fn a_crib_picks_between_keys_that_both_give_words() {
    let keys = |crib: &str| -> Result<Vec<u8>> {
        let ranking = Crack::new().crib(crib).rank(Input::from_reader(ShortReads(b"jolly", 2)))?;
        Ok(ranking.candidates().iter().map(|candidate| candidate.key).collect())
    };
    assert_eq!(keys("CHEER").unwrap(), [7]);
    assert_eq!(keys("jolly").unwrap(), [0]);
    assert!(matches!(keys("merry"), Err(Error::CribNotFound)));
    assert!(matches!(keys("42"), Err(Error::Argument(_))));
}

#[test]
fn base64_does_not_drown_the_prose_after_it() {
    let digits = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (seed, len) in [(1, 5000), (2, 1_000_000)] {
        let mut random = Random::new(seed, 0);
        let mut text: Vec<u8> = (0..len).map(|_| digits[random.range(0..=63) as usize]).collect();
        text.extend(encoded(Workload::Text.to_vec(600, seed).unwrap(), 7));
        let ranking = rank(&text);
        assert_eq!((ranking.best().key, ranking.is_sure()), (7, true));
    }
}

#[test]
fn a_crib_that_only_a_wrong_key_gives_leaves_doubt() {
    // Under key 3, "the" reads as "qeb".
    let ranking = Crack::new().crib("qeb").rank(Input::from_bytes(PROSE[0].1.as_bytes())).unwrap();
    assert_eq!((ranking.best().key, ranking.is_sure()), (3, false));
}
