//! Turns costs into ranked keys with probabilities.

use super::crib::Crib;
use super::evidence::Evidence;
use super::language::{Language, UNITS_PER_BIT};
use crate::caesar::Shift;

const SURE: f64 = 0.999;
/// Trigrams take their letters to be more independent than they are, so their odds are toned down.
const TEMPERATURE: f64 = 1.5;
/// The odds before the text is seen, beside a key in English.
const OTHER_LANGUAGE: f64 = 0.25;
const NO_LANGUAGE: f64 = 0.25;
/// What a crib that is not in the text takes off a key's odds, in bits. The crib may be mistaken.
const WITHOUT_CRIB: f64 = 20.0;

/// The possible keys of a text, from the likeliest down. There is at least one.
#[derive(Clone, Debug)]
pub struct Ranking {
    candidates: Vec<Candidate>,
    preview: Vec<u8>,
    /// The best key's confidence if there were no crib, where there is one.
    without_crib: Option<f64>,
}

/// One possible key.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// The shift that encoded the text, from 0 to 25.
    pub key: u8,
    /// The language that the text most resembles with this key.
    pub language: Language,
    /// The estimated probability of this key. Text in no known language is low for every key.
    pub confidence: f64,
}

impl Ranking {
    /// `None` if there are no words, or no key that gives the crib.
    pub(super) fn new(evidence: &Evidence, crib: Option<&Crib>) -> Option<Self> {
        // Everything is in bits until the end: the odds of a long text are too small for a float.
        let bits = |cost: u64, prior: f64| {
            prior.log2() - cost as f64 / f64::from(UNITS_PER_BIT) / TEMPERATURE
        };
        let costs = evidence.costs();
        let prior = |language| {
            if language == Language::English || costs.by_key.len() == 1 {
                1.0
            } else {
                OTHER_LANGUAGE
            }
        };
        let mut total = bits(costs.noise, NO_LANGUAGE) - crib.map_or(0.0, |_| WITHOUT_CRIB);
        let mut candidates = Vec::new();
        for key in (0..26).filter(|_| !evidence.is_empty()) {
            let odds = costs.by_key.iter().map(|&(language, costs)| {
                (language, bits(costs[usize::from(key)], prior(language)))
            });
            let (language, _) = odds.clone().max_by(|a, b| a.1.total_cmp(&b.1))?;
            let odds = odds.map(|(_, bits)| bits).reduce(add_bits)?;
            let fits = crib.is_none_or(|crib| crib.is_in(key));
            total = add_bits(total, if fits { odds } else { odds - WITHOUT_CRIB });
            candidates.extend(fits.then_some(Candidate { key, language, confidence: odds }));
        }
        candidates.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        candidates
            .iter_mut()
            .for_each(|candidate| candidate.confidence = (candidate.confidence - total).exp2());
        let best = candidates.first()?.key;
        let unaided =
            crib.and_then(|_| Self::new(evidence, None)).map(|ranking| ranking.candidates);
        let without_crib =
            unaided.and_then(|all| Some(all.iter().find(|it| it.key == best)?.confidence));
        Some(Self { candidates, preview: evidence.preview.clone(), without_crib })
    }

    /// The likeliest key.
    pub fn best(&self) -> Candidate {
        self.candidates[0]
    }

    /// Whether the best key has a confidence of 99.9% or more.
    pub fn is_sure(&self) -> bool {
        self.best().confidence >= SURE
    }

    /// Whether only the crib supports the best key: without it, that key is more likely wrong than
    /// right. The crib may then lie in a part that was never shifted, such as a flag's prefix.
    pub fn rests_on_crib(&self) -> bool {
        self.without_crib.is_some_and(|confidence| confidence < 0.5)
    }

    /// All 26 keys, or those that give the crib.
    pub fn candidates(&self) -> &[Candidate] {
        &self.candidates
    }

    /// Up to 200 bytes from near the text's first letter, as `candidate` decodes them.
    pub fn preview(&self, candidate: Candidate) -> Vec<u8> {
        self.preview.iter().map(|&byte| candidate.decoder().byte(byte)).collect()
    }
}

impl Candidate {
    /// The shift that decodes the text, if this key is right.
    pub fn decoder(self) -> Shift {
        Shift::new(self.key.into()).inverse()
    }
}

/// The logarithm of the sum of two numbers, from their logarithms.
fn add_bits(a: f64, b: f64) -> f64 {
    a.max(b) + (1.0 + (-(a - b).abs()).exp2()).log2()
}
