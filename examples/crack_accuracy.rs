//! Measures how often `crack` is right on snippets of a prose file.
//!
//! `cargo run --release --example crack_accuracy -- LANGUAGE FILE`
//!
//! A snippet starts at a random word, and is the shortest run of whole words with enough letters.

use std::io::{self, Write};
use std::{env, fs};

use vici::Input;
use vici::caesar::Shift;
use vici::caesar::crack::{Crack, Language};
use vici::workload::Random;

const TRIALS: u32 = 20_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<String> = env::args().skip(1).collect();
    let [language, path] = &args[..] else {
        return Err("usage: crack_accuracy LANGUAGE FILE".into());
    };
    let language: Language = language.parse()?;
    let prose = String::from_utf8_lossy(&fs::read(path)?).into_owned();
    let words: Vec<&str> = prose.split_whitespace().filter(|word| letters(word) > 0).collect();
    if words.is_empty() {
        return Err("the file has no words".into());
    }

    let mut out = io::stdout();
    writeln!(out, "letters\tlanguage given\tdetected\tsure\tright when sure")?;
    for length in [5, 10, 20] {
        let mut random = Random::new(0, length as u64);
        let mut given = 0;
        let mut detected = 0;
        let mut sure = 0;
        let mut sure_and_right = 0;
        for _ in 0..TRIALS {
            let mut snippet = String::new();
            let mut at = random.range(0..=words.len() as u64 - 1) as usize;
            while letters(&snippet) < length {
                snippet.extend([words[at % words.len()], " "]);
                at += 1;
            }
            let key = random.range(0..=25) as u8;
            let mut text = snippet.into_bytes();
            Shift::new(key.into()).apply(&mut text);

            given += u32::from(
                Crack::new().language(language).rank(Input::from_bytes(&text))?.best().key == key,
            );
            let ranking = Crack::new().rank(Input::from_bytes(&text))?;
            let right = ranking.best().key == key;
            detected += u32::from(right);
            sure += u32::from(ranking.is_sure());
            sure_and_right += u32::from(ranking.is_sure() && right);
        }
        let share = |part: u32, whole: u32| {
            format!("{:.2}%", 100.0 * f64::from(part) / f64::from(whole.max(1)))
        };
        let shares = [(given, TRIALS), (detected, TRIALS), (sure, TRIALS), (sure_and_right, sure)];
        writeln!(out, "{length}\t{}", shares.map(|(part, whole)| share(part, whole)).join("\t"))?;
    }
    Ok(())
}

fn letters(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_alphabetic).count()
}
