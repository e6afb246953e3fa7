//! Splits a text into words, and adds up what they cost under each language and key.

use std::collections::HashMap;
use std::mem::take;

use super::language::{ACCENTED, EDGE, Language, UNITS_PER_BIT, symbol};

/// A longer run of letters is scored in parts.
const MAX_WORD_LEN: usize = 64;
/// Scoring is slow, so it stops after this many words.
const MAX_WORDS: u64 = 5000;
/// So many words in a row are prose if some key makes them this much cheaper than noise.
const PASSAGE_WORDS: u32 = 12;
const PROSE_MARGIN: u64 = 30 * UNITS_PER_BIT as u64;
/// What a symbol costs in a word of no language: one of 27, or 4.75 bits.
pub(super) const NOISE_COST: u32 = 19 * UNITS_PER_BIT / 4;
/// What it costs to take a word for noise. This caps the harm of a name or a code.
const ODD_WORD_COST: u32 = 10 * UNITS_PER_BIT;
const PREVIEW_LEN: usize = 200;

/// What `word` and its end cost if it is in no language.
pub(super) fn noise_cost(word: &[u8]) -> u32 {
    NOISE_COST * (word.len() as u32 + 1)
}

/// What they cost in a text in `language`, where a word may still be noise.
pub(super) fn capped_cost(word: &[u8], language: Language, key: u8) -> u32 {
    language.cost(word, key).min(noise_cost(word) + ODD_WORD_COST)
}

/// What some words cost.
#[derive(Clone, Default)]
pub(super) struct WordCosts {
    /// For each language in question, under each key.
    pub(super) by_key: Vec<(Language, [u64; 26])>,
    /// If they are all noise.
    pub(super) noise: u64,
    words: u32,
}

impl WordCosts {
    fn add_word(&mut self, word: &[u8]) {
        self.words += 1;
        self.noise += u64::from(noise_cost(word));
        for (language, costs) in &mut self.by_key {
            for (cost, key) in costs.iter_mut().zip(0..) {
                *cost += u64::from(capped_cost(word, *language, key));
            }
        }
    }

    /// Adds the costs of `other`, and leaves those at 0.
    fn append(&mut self, other: &mut Self) {
        self.words += take(&mut other.words);
        self.noise += take(&mut other.noise);
        for ((_, costs), (_, more)) in self.by_key.iter_mut().zip(&mut other.by_key) {
            costs.iter_mut().zip(more).for_each(|(cost, more)| *cost += take(more));
        }
    }

    fn is_prose(&self) -> bool {
        self.by_key.iter().flat_map(|(_, costs)| costs).any(|cost| cost + PROSE_MARGIN < self.noise)
    }
}

#[derive(Default)]
pub(super) struct Evidence {
    /// The text from its first letter on.
    pub(super) preview: Vec<u8>,
    word: Vec<u8>,
    /// The latest words, the finished passages that are prose, and the other finished passages.
    passage: WordCosts,
    prose: WordCosts,
    other: WordCosts,
    repeats: HashMap<Vec<u8>, u64>,
    words: u64,
}

impl Evidence {
    pub(super) fn new(languages: &[Language]) -> Self {
        let by_key = languages.iter().map(|&language| (language, [0; 26])).collect();
        let zero = WordCosts { by_key, noise: 0, words: 0 };
        Self { passage: zero.clone(), prose: zero.clone(), other: zero, ..Self::default() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.words == 0
    }

    pub(super) fn is_full(&self) -> bool {
        self.words >= MAX_WORDS
    }

    /// The costs of the prose, which base64 or hashes would drown. If there is none, of everything.
    pub(super) fn costs(&self) -> WordCosts {
        let has_prose = self.prose.words > 0 || self.passage.is_prose();
        let mut costs = if has_prose { self.prose.clone() } else { self.other.clone() };
        costs.append(&mut self.passage.clone());
        costs
    }

    /// Takes the next piece of a text in UTF-8 or Latin-1. A word counts once it has ended.
    pub(super) fn read(&mut self, text: &[u8]) {
        let is_at_start = self.preview.is_empty();
        let previewed = text.iter().skip_while(|byte| is_at_start && !byte.is_ascii_alphabetic());
        self.preview.extend(previewed.take(PREVIEW_LEN - self.preview.len()));
        for symbol in text.iter().filter_map(|&byte| symbol(byte)) {
            match symbol {
                EDGE if self.word.is_empty() => {}
                EDGE if self.is_full() => return,
                EDGE => self.end_word(),
                letter => self.word.push(letter),
            }
            if self.word.len() == MAX_WORD_LEN {
                self.end_word();
            }
        }
    }

    fn end_word(&mut self) {
        if !self.is_full() && self.word.iter().any(|&symbol| symbol != ACCENTED) {
            self.words += 1;
            let repeats = self.repeats.entry(self.word.clone()).or_default();
            *repeats += 1;
            // A label that a table repeats in every row must not outvote the prose.
            if *repeats <= 3 || repeats.is_power_of_two() {
                self.passage.add_word(&self.word);
            }
        }
        self.word.clear();
        if self.passage.words == PASSAGE_WORDS {
            let kind = if self.passage.is_prose() { &mut self.prose } else { &mut self.other };
            kind.append(&mut self.passage);
        }
    }
}
