//! Seeded inputs to benchmark with. A seed gives the same bytes on any machine, on any number of
//! threads, and in every release.
//!
//! ```
//! use vici::{Input, Options, conquest::Batch, workload::Workload};
//!
//! let batch = Workload::Tiny.to_vec(100_000, 7)?;
//! let summary = Batch::new().run(Input::from_bytes(&batch), std::io::sink(), &Options::new())?;
//! assert!(summary.cases > 2000);
//! # Ok::<(), vici::Error>(())
//! ```

mod generators;
mod random;

use std::io::Write;
use std::ops::ControlFlow;

pub use random::Random;

use crate::conquest::MAX_ROUNDS;
use crate::pipeline::ordered::{self, Claim, Stage, Ticket};
use crate::pipeline::send;
use crate::{Error, Options, Result};

/// Each block has a generator of its own, so that threads do not change the bytes.
const BLOCK: u64 = 1 << 20;
/// The mean length of an action line with a damage from 0 to 1000, in thousandths of a byte.
const GIANT_LINE: u64 = 5892;
const GIANT_BLOCK_ACTIONS: u64 = 1 << 17;

/// A kind of generated input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Workload {
    /// Mixed-case prose.
    Text,
    /// Caesar cases within the judge's limits, with lengths spread evenly over the powers of two.
    CaesarCases,
    /// Fights with N and H in 1..1000 and d in 0..1000. They end early.
    Uniform,
    /// Fights with N and H in 500..1000 and d in 0..3. Most run to the end.
    Long,
    /// Fights with N in 1..8, H in 1..30 and d in 0..12.
    Tiny,
    /// One fight with d in 0..1000, which ends in its last third.
    Giant,
    /// Caesar cases of 1 to 8 words, with shifts from 1 to 25.
    ShortCaesarCases,
    /// Fights like [`Uniform`](Self::Uniform), with runs of spaces and tabs before, between and
    /// after the fields that differ from line to line.
    Untidy,
    /// Fights with N in 1..1000, H in 1..10^12 and d of 7 to 10 digits. Most run to the end.
    Wide,
}

impl Workload {
    /// Writes the workload, and returns its length. Text has exactly `size` bytes. Cases are whole,
    /// so they come to about `size`.
    ///
    /// # Errors
    ///
    /// If writing fails, or a giant fight would have too many rounds.
    pub fn write(
        self,
        size: u64,
        seed: u64,
        mut output: impl Write + Send,
        options: &Options,
    ) -> Result<u64> {
        // A giant fight is shared out by actions, and everything else by bytes.
        let (total, step) = match self {
            Self::Giant if size > 0 => (2 * giant_rounds(size)?, GIANT_BLOCK_ACTIONS),
            _ => (size, BLOCK),
        };
        let mut starts = (0..total).step_by(step as usize);
        let mut written = 0;
        let words: Vec<_> = generators::WORDS.split(' ').collect();
        let claim = |(start, _): &mut (u64, Vec<u8>)| {
            let Some(next) = starts.next() else { return Ok(Claim::End) };
            *start = next;
            Ok(Claim::task(total > step))
        };
        let work = |(start, block): &mut (u64, Vec<u8>), _: Ticket<'_>| {
            block.clear();
            if self == Self::Giant && *start == 0 {
                // A side loses 250 a round on average, so it lasts for five sixths of them.
                generators::header(block, total / 2, (total / 2 * 250 * 5 / 6).max(1));
            }
            let amount = step.min(total - *start) as usize;
            self.fill(block, amount, &words, &mut Random::new(seed, *start));
        };
        let commit = |(_, block): &mut (u64, Vec<u8>)| {
            written += block.len() as u64;
            send(&mut output, block).map(ControlFlow::<()>::Continue)
        };
        _ = ordered::run(options, claim, &[Stage::Parallel(&work)], commit)?;
        Ok(written)
    }

    /// The workload in memory.
    ///
    /// # Errors
    ///
    /// As for [`write`](Self::write), or if there is not that much memory.
    pub fn to_vec(self, size: usize, seed: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let reserved = bytes.try_reserve(size.saturating_add(size / 64));
        reserved.map_err(|error| Error::Write(error.into()))?;
        self.write(size as u64, seed, &mut bytes, &Options::new())?;
        Ok(bytes)
    }

    /// Appends `amount` bytes, or that many of a giant fight's actions.
    fn fill(self, block: &mut Vec<u8>, amount: usize, words: &[&str], random: &mut Random) {
        let mut last_case;
        loop {
            last_case = block.len();
            match self {
                Self::Text => return generators::prose(block, amount, words, random),
                Self::Giant => return generators::actions(block, amount as u64, 1000, random),
                Self::CaesarCases => generators::caesar_case(block, random),
                Self::ShortCaesarCases => generators::short_caesar_case(block, words, random),
                Self::Uniform => generators::fight(block, 1..=1000, 1..=1000, 1000, random),
                Self::Long => generators::fight(block, 500..=1000, 500..=1000, 3, random),
                Self::Tiny => generators::fight(block, 1..=8, 1..=30, 12, random),
                Self::Untidy => generators::untidy_fight(block, random),
                Self::Wide => generators::wide_fight(block, random),
            }
            if block.len() >= amount {
                break;
            }
        }
        // Cases are whole, so the block ends as near to `amount` as it can, with at least one.
        if last_case > 0 && amount - last_case < block.len() - amount {
            block.truncate(last_case);
        }
    }
}

fn giant_rounds(size: u64) -> Result<u64> {
    match (size.saturating_mul(1000) / GIANT_LINE / 2).max(1) {
        rounds @ ..=MAX_ROUNDS => Ok(rounds),
        _ => Err(Error::Argument("a fight has at most 10^8 rounds, which is about 1178M".into())),
    }
}
