//! Splits a text into words, and adds up what they cost under each language and key.

use std::collections::HashMap;

use super::language::{ACCENTED, Language, UNITS_PER_BIT};

/// A longer run of letters is scored in parts.
const LONGEST_WORD: usize = 64;
/// After this many words scored, or this many seen, more would not change the answer.
const MOST_SCORED: u64 = 20_000;
const MOST_SEEN: u64 = 2_000_000;
/// What a symbol costs in a word of no language: one of 27, or 4.75 bits.
const NOISE: u32 = 19 * UNITS_PER_BIT / 4;
/// What it costs to take a word for noise. This caps the harm of names, codes and base64.
const ODD_WORD: u32 = 10 * UNITS_PER_BIT;
const PREVIEW: usize = 200;

pub(super) struct Evidence {
    /// For each language in question, the cost of the text under each key.
    pub(super) costs: Vec<(Language, [u64; 26])>,
    /// The cost of the text if it is all noise.
    pub(super) noise: u64,
    /// The text from its first letter on.
    pub(super) preview: Vec<u8>,
    word: Vec<u8>,
    repeats: HashMap<Vec<u8>, u64>,
    scored: u64,
    seen: u64,
}

impl Evidence {
    pub(super) fn new(language: Option<Language>) -> Self {
        let in_question =
            Language::ALL.into_iter().filter(|&each| language.is_none_or(|only| only == each));
        let costs = in_question.map(|language| (language, [0; 26])).collect();
        Self {
            costs,
            noise: 0,
            preview: Vec::new(),
            word: Vec::new(),
            repeats: HashMap::new(),
            scored: 0,
            seen: 0,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.seen == 0
    }

    pub(super) fn is_full(&self) -> bool {
        self.scored >= MOST_SCORED || self.seen >= MOST_SEEN
    }

    /// Takes the next piece of a text in UTF-8 or Latin-1. A word counts once it has ended.
    pub(super) fn read(&mut self, text: &[u8]) {
        let start = if self.preview.is_empty() {
            text.iter().position(u8::is_ascii_alphabetic)
        } else {
            Some(0)
        };
        self.preview
            .extend(text[start.unwrap_or(text.len())..].iter().take(PREVIEW - self.preview.len()));
        if self.is_full() {
            return;
        }
        for &byte in text {
            match byte {
                b'a'..=b'z' | b'A'..=b'Z' => self.word.push(byte.to_ascii_lowercase() - b'a'),
                // The later bytes of a character in UTF-8.
                0x80..=0xbf => {}
                // These start Latin letters in UTF-8, or are letters in Latin-1. The three that are
                // left out start most of UTF-8's punctuation, and the BOM.
                0xc0..=0xff if !matches!(byte, 0xc2 | 0xe2 | 0xef) => self.word.push(ACCENTED),
                _ if self.word.is_empty() => {}
                _ => self.end_word(),
            }
            if self.word.len() == LONGEST_WORD {
                self.end_word();
            }
        }
    }

    fn end_word(&mut self) {
        if !self.is_full() && self.word.iter().any(|&symbol| symbol != ACCENTED) {
            self.seen += 1;
            let repeats =
                self.repeats.entry(self.word.clone()).and_modify(|count| *count += 1).or_insert(1);
            // A label that a table repeats in every row must not outvote the prose.
            if *repeats <= 3 || repeats.is_power_of_two() {
                self.score();
            }
        }
        self.word.clear();
    }

    fn score(&mut self) {
        let noise = NOISE * (self.word.len() as u32 + 1);
        self.scored += 1;
        self.noise += u64::from(noise);
        for (language, costs) in &mut self.costs {
            for (cost, key) in costs.iter_mut().zip(0..) {
                *cost += u64::from(language.cost(&self.word, key).min(noise + ODD_WORD));
            }
        }
    }
}
