//! Finds a text's key, and decodes it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use vici::Input;
use vici::caesar::crack::Crack;
use vici::caesar::{Encoding, Text};

use super::shift::{end_text, warn_of_encoding};
use crate::files::inputs::Entry;
use crate::files::job::{Job, Run, Say, Writes};
use crate::report::crack::{finding, list};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    PlainText,
    Key,
    AllKeys,
}

pub struct Cracker {
    pub crack: Crack,
    pub encoding: Option<Encoding>,
    pub wanted: Wanted,
    /// The bytes that have been decoded.
    pub decoded: AtomicU64,
}

impl Job for Cracker {
    fn writes(&self) -> Writes {
        if self.wanted == Wanted::PlainText { Writes::AsMuch } else { Writes::Answers }
    }

    fn warn(&self, entry: &Entry, input: &mut Input<'_>, say: Say<'_>) -> vici::Result<()> {
        warn_of_encoding(self.encoding, entry, input, say)
    }

    fn run(&self, mut run: Run<'_>) -> vici::Result<()> {
        let encoding = self.encoding.unwrap_or_default();
        let crack =
            self.crack.clone().encoding(encoding).all_matches(self.wanted == Wanted::AllKeys);
        let text = match self.wanted {
            Wanted::PlainText => {
                let ranking = crack.rank_and_keep(&mut run.input)?;
                (run.say)(finding(&ranking));
                let job = Text::new(ranking.best().decoder()).encoding(encoding);
                let summary = job.run(run.input, &mut run.output, run.options)?;
                self.decoded.store(summary.bytes, Relaxed);
                return end_text(run.entry, run.output);
            }
            Wanted::Key => {
                let ranking = crack.rank(run.input)?;
                if !ranking.is_sure() || ranking.rests_on_crib() {
                    (run.say)(finding(&ranking));
                }
                format!("{}\n", ranking.best().key)
            }
            Wanted::AllKeys => list(&crack.rank(run.input)?),
        };
        run.output.write_all(text.as_bytes()).map_err(vici::Error::Write)
    }
}
