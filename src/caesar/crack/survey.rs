//! Finds every key under which some part of a text is prose.
//!
//! A [quick pass](super::runs) shows where that may be so, and the words there are scored exactly. Prose
//! in an unknown language, or with no spaces, is no cheaper than noise under its key. But it is far
//! cheaper there than under any other key, so the words that are left over are tried for that.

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
/// How much of each key's prose is kept, and of what is left over.
const SAMPLE_LEN: usize = 4096;
/// The words that are left over have a key if it leads by this much, and by a bit for each letter.
/// Polish leads by 1.6 bits a letter, DNA by 0.7, and hashes by 0.3.
const LEAD: u32 = 64 * UNITS_PER_BIT;

/// The prose of a text, by its key.
#[derive(Default)]
pub(super) struct Survey([Prose; 26]);

#[derive(Default)]
struct Prose {
    blocks: u64,
    sample: Vec<u8>,
}

impl Prose {
    fn add(&mut self, blocks: u64, text: &[u8]) {
        self.blocks += blocks;
        if self.sample.len() < SAMPLE_LEN && !text.is_empty() {
            self.sample.extend_from_slice(text);
            self.sample.push(b' ');
        }
    }
}

impl Survey {
    /// Surveys a text in UTF-8 or Latin-1.
    pub(super) fn new(level: SimdLevel, text: &[u8], languages: &[Language]) -> Self {
        let mut survey = Self::default();
        let mut left_over = Prose::default();
        let mut runs = Runs::new();
        let mut trusted_until = [0; 26];
        for (number, block) in text.chunks(BLOCK).enumerate() {
            let peaks = runs.read(level, block);
            // A run may have begun in the block before.
            let window = &text[number.saturating_sub(1) * BLOCK..number * BLOCK + block.len()];
            let mut is_prose = false;
            for key in (0..26).filter(|&key| u32::from(peaks[key]) >= HIGH_RUN) {
                let is_trusted = number < trusted_until[key];
                if is_trusted || has_prose(window, languages, key as u8) {
                    is_prose = true;
                    survey.0[key].add(1, window);
                    if !is_trusted && survey.0[key].sample.len() >= SAMPLE_LEN {
                        trusted_until[key] = number + TRUSTED_BLOCKS;
                    }
                }
            }
            // In a short text, prose and the rest may share every block.
            if (!is_prose || number < 4) && block.iter().any(u8::is_ascii_alphabetic) {
                left_over.add((!is_prose).into(), block);
            }
        }
        let known = survey.leader().map(|(key, _)| key);
        if let Some(key) = leading_key(&left_over.sample, languages, known) {
            survey.0[usize::from(key)].add(left_over.blocks.max(1), &left_over.sample);
        }
        survey
    }

    /// Adds the survey of the text that follows.
    pub(super) fn append(&mut self, next: &Self) {
        for (prose, more) in self.0.iter_mut().zip(&next.0) {
            prose.add(more.blocks, &more.sample);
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

// These vectors never grow. In glibc that takes the lock of an arena, which may be another thread's.
fn symbols(text: &[u8]) -> Vec<u8> {
    let mut symbols = Vec::with_capacity(text.len());
    symbols.extend(text.iter().filter_map(|&byte| symbol(byte)));
    symbols
}

fn words(symbols: &[u8]) -> Vec<&[u8]> {
    let mut words = Vec::with_capacity(symbols.len().div_ceil(2));
    words.extend(symbols.split(|&symbol| symbol == EDGE).filter(|word| !word.is_empty()));
    words
}

fn has_prose(text: &[u8], languages: &[Language], key: u8) -> bool {
    let symbols = symbols(text);
    let words = words(&symbols);
    let mut run_words = Vec::with_capacity(words.len());
    languages.iter().any(|&language| {
        let mut run: u32 = 0;
        run_words.clear();
        for &word in &words {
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
    })
}

/// The key with a clear [lead](LEAD) on those words of `text` that the `known` key does not explain.
fn leading_key(text: &[u8], languages: &[Language], known: Option<u8>) -> Option<u8> {
    let symbols = symbols(text);
    let mut words = words(&symbols);
    words.sort_unstable();
    words.dedup();
    if let Some(key) = known {
        words.retain(|word| languages.iter().all(|it| it.cost(word, key) >= noise_cost(word)));
    }
    let cost = |language: &Language, key| words.iter().map(|word| language.cost(word, key)).sum();
    let lowest =
        |key| languages.iter().map(|language| cost(language, key)).fold(u32::MAX, u32::min);
    let mut costs: Vec<_> = (0..26).map(|key| (lowest(key), key)).collect();
    costs.sort_unstable();
    let [(first, key), (second, _), ..] = costs[..] else { return None };
    let letters: usize = words.iter().map(|word| word.len()).sum();
    (second - first >= LEAD + letters as u32 * UNITS_PER_BIT).then_some(key)
}
