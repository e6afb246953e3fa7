//! Turns costs into ranked keys with probabilities.

use super::crib::Crib;
use super::evidence::Evidence;
use super::language::{Language, UNITS_PER_BIT};
use crate::caesar::Shift;

const SURE: f64 = 0.999;
/// The most that a key gets if part of the text has another, however small that part is.
const MIXED: f64 = 0.99;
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
    rests_on_crib: bool,
    is_mixed: bool,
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
    /// `None` if no key gives the crib.
    pub(super) fn new(evidence: &Evidence, crib: Option<&Crib>) -> Option<Self> {
        let costs = evidence.costs();
        let other_prior = if costs.by_key.len() == 1 { 1.0 } else { OTHER_LANGUAGE };
        // Odds are in bits until the end: those of a long text are too small for a float.
        let mut total_without_crib = log_odds(costs.noise, NO_LANGUAGE);
        let mut total = total_without_crib - crib.map_or(0.0, |_| WITHOUT_CRIB);
        let mut candidates = Vec::new();
        for key in 0..26 {
            let by_language = costs.by_key.iter().map(|&(language, costs)| {
                let prior = if language == Language::English { 1.0 } else { other_prior };
                (language, log_odds(costs[usize::from(key)], prior))
            });
            let (language, _) = by_language.clone().max_by(|a, b| a.1.total_cmp(&b.1))?;
            let odds = by_language.map(|(_, odds)| odds).reduce(log_sum)?;
            total_without_crib = log_sum(total_without_crib, odds);
            if crib.is_none_or(|crib| crib.is_found(key)) {
                total = log_sum(total, odds);
                candidates.push(Candidate { key, language, confidence: odds });
            } else {
                total = log_sum(total, odds - WITHOUT_CRIB);
            }
        }
        candidates.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        let best_without_crib = (candidates.first()?.confidence - total_without_crib).exp2();
        for candidate in &mut candidates {
            candidate.confidence = (candidate.confidence - total).exp2();
        }
        let rests_on_crib = crib.is_some() && best_without_crib < 0.5;
        Some(Self { candidates, preview: evidence.preview.clone(), rests_on_crib, is_mixed: false })
    }

    /// Takes in how much `prose` the whole text has under each key. If any is under another key than
    /// the best, each key's confidence becomes its share.
    pub(super) fn weigh(mut self, prose: [u64; 26]) -> Self {
        let amount = |candidate: Candidate| prose[usize::from(candidate.key)];
        let total: u64 = prose.iter().sum();
        if amount(self.best()) < total {
            self.is_mixed = prose.iter().filter(|&&amount| amount > 0).count() > 1;
            for candidate in &mut self.candidates {
                candidate.confidence = (amount(*candidate) as f64 / total as f64).min(MIXED);
            }
            self.candidates.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        }
        self
    }

    /// The likeliest key.
    pub fn best(&self) -> Candidate {
        self.candidates[0]
    }

    /// Whether the best key has a confidence of 99.9% or more.
    pub fn is_sure(&self) -> bool {
        self.best().confidence >= SURE
    }

    /// Whether parts of the text have different keys, as under a header that was never shifted. A key's
    /// confidence is then its share of the prose, and the ranking is not [sure](Self::is_sure).
    pub fn is_mixed(&self) -> bool {
        self.is_mixed
    }

    /// Whether only the crib supports the best key: without it, that key is more likely wrong than
    /// right. The crib may then lie in a part that was never shifted, such as a flag's prefix.
    pub fn rests_on_crib(&self) -> bool {
        self.rests_on_crib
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

/// The odds of a text that has this cost, in bits.
fn log_odds(cost: u64, prior: f64) -> f64 {
    prior.log2() - cost as f64 / f64::from(UNITS_PER_BIT) / TEMPERATURE
}

/// The logarithm of the sum of two numbers, from their logarithms.
fn log_sum(a: f64, b: f64) -> f64 {
    a.max(b) + (1.0 + (-(a - b).abs()).exp2()).log2()
}
