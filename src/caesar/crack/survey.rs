//! Finds every key under which some part of a text is prose.
//!
//! A [quick pass](super::runs) shows where that may be so, and the words there are scored exactly.

use super::evidence::{capped_cost, noise_cost};
use super::language::{EDGE, Language, UNITS_PER_BIT, symbol};
use super::runs::{COARSENESS, Runs};
use crate::SimdLevel;

/// The quick pass reports on this many bytes at a time.
pub(super) const BLOCK: usize = 256;
/// A run this high is prose. It takes about eight words.
const PROSE_RUN: u32 = 48 * UNITS_PER_BIT;
/// The quick pass knows no one language well, so two thirds of that are worth a closer look.
const HIGH_RUN: u32 = PROSE_RUN * 2 / 3 / COARSENESS;
/// Once a key has its sample, exact scores vouch for this many blocks after their own.
const TRUSTED_BLOCKS: usize = 32;
/// How much of each key's prose is kept.
const SAMPLE_LEN: usize = 4096;

/// The prose of a text, by its key.
#[derive(Default)]
pub(super) struct Survey([Prose; 26]);

#[derive(Default)]
struct Prose {
    blocks: u64,
    sample: Vec<u8>,
}

impl Survey {
    /// Surveys a text in UTF-8 or Latin-1.
    pub(super) fn new(level: SimdLevel, text: &[u8], languages: &[Language]) -> Self {
        let mut survey = Self::default();
        let mut runs = Runs::new();
        let mut trusted_until = [0; 26];
        let mut symbols = Vec::new();
        let mut unproven = Vec::new();
        for (number, block) in text.chunks(BLOCK).enumerate() {
            let peaks = runs.read(level, block);
            // A run may have begun in the block before.
            let window = &text[number.saturating_sub(1) * BLOCK..number * BLOCK + block.len()];
            for key in (0..26).filter(|&key| u32::from(peaks[key]) >= HIGH_RUN) {
                match number < trusted_until[key] {
                    true => survey.0[key].blocks += 1,
                    false => unproven.push(key),
                }
            }
            if unproven.is_empty() {
                continue;
            }
            symbols.clear();
            symbols.extend(window.iter().filter_map(|&byte| symbol(byte)));
            let words = symbols.split(|&symbol| symbol == EDGE).filter(|word| !word.is_empty());
            let words: Vec<_> = words.collect();
            for key in unproven.drain(..) {
                if !languages.iter().any(|&language| has_prose(&words, language, key as u8)) {
                    continue;
                }
                let prose = &mut survey.0[key];
                prose.blocks += 1;
                if prose.sample.len() < SAMPLE_LEN {
                    prose.sample.extend_from_slice(window);
                    prose.sample.push(b' ');
                } else {
                    trusted_until[key] = number + TRUSTED_BLOCKS;
                }
            }
        }
        survey
    }

    /// Adds the survey of the text that follows.
    pub(super) fn append(&mut self, next: &Self) {
        for (prose, more) in self.0.iter_mut().zip(&next.0) {
            prose.blocks += more.blocks;
            if prose.sample.len() < SAMPLE_LEN {
                prose.sample.extend_from_slice(&more.sample);
            }
        }
    }

    /// How much prose each key has.
    pub(super) fn amounts(&self) -> [u64; 26] {
        self.0.each_ref().map(|prose| prose.blocks)
    }

    /// The key that has the most prose, and the first of that prose.
    pub(super) fn leader(&self) -> Option<(u8, &[u8])> {
        let (prose, key) = self.0.iter().zip(0..).max_by_key(|(prose, _)| prose.blocks)?;
        (prose.blocks > 0).then_some((key, &prose.sample))
    }
}

fn has_prose(words: &[&[u8]], language: Language, key: u8) -> bool {
    let mut run: u32 = 0;
    let mut run_words = Vec::new();
    for &word in words {
        // A label that a table repeats can look like a word under any key, so it counts once.
        if run_words.contains(&word) {
            continue;
        }
        run = (run + noise_cost(word)).saturating_sub(capped_cost(word, language, key));
        match run {
            0 => run_words.clear(),
            PROSE_RUN.. => return true,
            _ => run_words.push(word),
        }
    }
    false
}
