//! The quick pass over a text, which keeps a *run* for each key.
//!
//! A run adds up how much cheaper the text is than noise, and never falls below 0. So prose makes its
//! key's run climb. A trigram's cost is that of its mean probability in the languages.

use std::sync::LazyLock;

use fearless_simd::{dispatch, prelude::*, u8x32};

use super::evidence::NOISE_COST;
use super::language::{EDGE, Language, SYMBOLS, UNITS_PER_BIT, symbol};
use crate::SimdLevel;

/// A run counts in units this many times as large as those of a cost, so that it fits in a byte.
pub(super) const COARSENESS: u32 = 2;
const CREDIT: u8 = (NOISE_COST / COARSENESS) as u8;

/// A lane for each key, and six spare ones.
type Lanes = [u8; 32];

/// A row that lay across two cache lines would load several times as slowly.
#[repr(align(32))]
struct Row(Lanes);

/// The coarse cost of each trigram under each key.
static TRIGRAMS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let trigram =
        |index: usize| [index / SYMBOLS / SYMBOLS, index / SYMBOLS % SYMBOLS, index % SYMBOLS];
    let trigrams = || (0..SYMBOLS.pow(3)).map(|index| trigram(index).map(|symbol| symbol as u8));
    let costs: Vec<u8> = trigrams().map(mean_cost).collect();
    let lanes = |mut trigram: [u8; 3]| {
        let mut lanes = [u8::MAX; 32];
        for lane in &mut lanes[..26] {
            *lane = costs[index(trigram)];
            // The next key takes each letter one further back.
            trigram = trigram.map(|symbol| match symbol {
                0 => 25,
                1..EDGE => symbol - 1,
                other => other,
            });
        }
        Row(lanes)
    };
    trigrams().map(lanes).collect()
});

fn mean_cost(trigram: [u8; 3]) -> u8 {
    let trigram = match trigram {
        // What lies between two words counts for no key.
        [_, EDGE, EDGE] => return CREDIT,
        [_, EDGE, third] => [EDGE, EDGE, third],
        _ => trigram,
    };
    let units = UNITS_PER_BIT as f32;
    let probability =
        |language: Language| (-f32::from(language.table()[index(trigram)]) / units).exp2();
    let mean = Language::ALL.map(probability).iter().sum::<f32>() / Language::ALL.len() as f32;
    (-mean.log2() * units / COARSENESS as f32).round() as u8
}

#[inline(always)]
fn index([first, second, third]: [u8; 3]) -> usize {
    (usize::from(first) * SYMBOLS + usize::from(second)) * SYMBOLS + usize::from(third)
}

pub(super) struct Runs {
    lanes: Lanes,
    /// The last two symbols.
    context: [u8; 2],
}

impl Runs {
    pub(super) fn new() -> Self {
        Self { lanes: [0; 32], context: [EDGE; 2] }
    }

    /// Takes the next bytes of a text, and returns the highest that each run gets in them.
    pub(super) fn read(&mut self, level: SimdLevel, text: &[u8]) -> Lanes {
        match level.vectors {
            Some(level) => dispatch!(level, simd => self.read_vectors(simd, text)),
            None => self.read_scalar(text),
        }
    }

    /// The reference.
    fn read_scalar(&mut self, text: &[u8]) -> Lanes {
        let mut peaks = [0; 32];
        for third in text.iter().filter_map(|&byte| symbol(byte)) {
            let [first, second] = self.context;
            let costs = &TRIGRAMS[index([first, second, third])].0;
            for ((run, peak), &cost) in self.lanes.iter_mut().zip(&mut peaks).zip(costs) {
                *run = run.saturating_add(CREDIT).saturating_sub(cost);
                *peak = (*peak).max(*run);
            }
            self.context = [second, third];
        }
        peaks
    }

    #[inline(always)]
    fn read_vectors<S: Simd>(&mut self, simd: S, text: &[u8]) -> Lanes {
        let trigrams = &TRIGRAMS[..];
        let credit = u8x32::splat(simd, CREDIT);
        let mut runs = u8x32::load_array_ref(simd, &self.lanes);
        let mut peaks = u8x32::splat(simd, 0);
        let [mut first, mut second] = self.context;
        for &byte in text {
            let Some(third) = symbol(byte) else { continue };
            let costs = u8x32::load_array_ref(simd, &trigrams[index([first, second, third])].0);
            runs = runs.saturating_add(credit).saturating_sub(costs);
            peaks = peaks.max(runs);
            [first, second] = [second, third];
        }
        *self = Self { lanes: runs.into(), context: [first, second] };
        peaks.into()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;
    use crate::workload::Workload;

    proptest! {
        #![proptest_config(seeded(50))]

        #[test]
        fn every_level_gives_the_scalar_peaks(
            noise in prop::collection::vec(any::<u8>(), 0..300), seed: u64, piece in 1..100_usize,
        ) {
            let text = [&noise[..], &Workload::Text.to_vec(300, seed).unwrap(), &noise].concat();
            let peaks = |level| {
                let mut runs = Runs::new();
                text.chunks(piece).map(|piece| runs.read(level, piece)).collect::<Vec<_>>()
            };
            let expected = peaks(SimdLevel::SCALAR);
            prop_assert!(expected.iter().any(|peaks| peaks[0] > 200));
            for level in SimdLevel::available() {
                prop_assert_eq!(&peaks(level), &expected, "{}", level);
            }
        }
    }
}
