//! Writes and counts the answers of a batch.

use std::io::Write;
use std::ops::AddAssign;

use super::rules::{Outcome, Verdict};
use crate::escape::{self, json_string};
use crate::pipeline::send;
use crate::{InputError, Result};

/// What is written for each case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A line with the verdict, such as `DEFEAT`.
    #[default]
    Verdicts,
    /// A line of JSON, such as
    /// `{"case":1,"verdict":"DEFEAT","round":2,"player_health":0,"enemy_health":50}`.
    Json,
    /// Nothing. The [`Summary`] still counts.
    Silent,
}

/// What a batch came to. Summaries add up with `+=`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The bytes taken in, after decompression and any conversion from UTF-16.
    pub bytes: u64,
    /// The cases, bad ones included.
    pub cases: u64,
    /// The cases that the player won.
    pub victories: u64,
    /// The cases that the player lost.
    pub defeats: u64,
    /// The cases that both sides survived.
    pub ties: u64,
    /// The bad cases that were passed over.
    pub errors: u64,
}

impl AddAssign for Summary {
    fn add_assign(&mut self, other: Self) {
        self.bytes += other.bytes;
        self.cases += other.cases;
        self.victories += other.victories;
        self.defeats += other.defeats;
        self.ties += other.ties;
        self.errors += other.errors;
    }
}

/// The answers that are formatted between two looks at the size of the buffer.
const GROUP: usize = 1024;
/// The buffer is written out at this size, even inside a chunk.
const FULL: usize = 256 << 10;

pub(super) struct Report<'a> {
    output: &'a mut (dyn Write + Send),
    format: Format,
    /// What starts each line.
    prefix: String,
    buffer: Vec<u8>,
    pub(super) summary: Summary,
}

impl<'a> Report<'a> {
    pub(super) fn new(
        output: &'a mut (dyn Write + Send),
        format: Format,
        name: Option<&[u8]>,
    ) -> Self {
        let prefix = match (format, name) {
            (Format::Json, None) => "{\"case\":".into(),
            (Format::Json, Some(name)) => {
                let name = str::from_utf8(name)
                    .map_or_else(|_| json_string(&escape::text(name)), json_string);
                format!("{{\"file\":{name},\"case\":")
            }
            (_, None) => String::new(),
            (_, Some(name)) => escape::text(name) + "\t",
        };
        Self { output, format, prefix, buffer: Vec::new(), summary: Summary::default() }
    }

    /// Reports the next cases. Only JSON needs their `outcomes`.
    pub(super) fn answer(&mut self, verdicts: &[Verdict], outcomes: &[Outcome]) -> Result<()> {
        for (group, verdicts) in verdicts.chunks(GROUP).enumerate() {
            match self.format {
                Format::Verdicts if self.prefix.is_empty() => self.push_bare(verdicts),
                Format::Verdicts => verdicts.iter().for_each(|verdict| self.push(verdict.as_str())),
                Format::Json => {
                    let outcomes = &outcomes[group * GROUP..][..verdicts.len()];
                    for (outcome, case) in outcomes.iter().zip(self.summary.cases + 1..) {
                        self.push_json(case, outcome);
                    }
                }
                Format::Silent => {}
            }
            // A group's count fits in 16 bits, which makes for wide vectors.
            let count =
                |wanted| u64::from(verdicts.iter().map(|&v| u16::from(v == wanted)).sum::<u16>());
            self.summary.cases += verdicts.len() as u64;
            self.summary.victories += count(Verdict::Victory);
            self.summary.defeats += count(Verdict::Defeat);
            self.summary.ties += count(Verdict::Tie);
            if self.buffer.len() >= FULL {
                self.flush()?;
            }
        }
        Ok(())
    }

    /// Reports `ERROR` in a bad case's place. An error that belongs to no case has no place.
    pub(super) fn error(&mut self, error: &InputError) {
        let Some(case) = error.case else { return };
        self.summary.cases += 1;
        self.summary.errors += 1;
        match self.format {
            Format::Verdicts => self.push("ERROR"),
            Format::Json => {
                let (line, cause) = (error.line, json_string(&error.cause));
                self.push(&format!(
                    "{case},\"verdict\":\"ERROR\",\"line\":{line},\"error\":{cause}}}"
                ));
            }
            Format::Silent => {}
        }
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        let sent = if self.buffer.is_empty() { Ok(()) } else { send(self.output, &self.buffer) };
        self.buffer.clear();
        sent
    }

    fn push(&mut self, line: &str) {
        self.buffer.extend_from_slice(self.prefix.as_bytes());
        self.buffer.extend_from_slice(line.as_bytes());
        self.buffer.push(b'\n');
    }

    /// Stores eight bytes for every verdict and advances by its length, so that nothing branches.
    fn push_bare(&mut self, verdicts: &[Verdict]) {
        const LINES: [([u8; 8], usize); 3] =
            [(*b"VICTORY\n", 8), (*b"DEFEAT\n ", 7), (*b"TIE\n    ", 4)];
        let mut len = self.buffer.len();
        self.buffer.resize(len + 8 * verdicts.len(), 0);
        let buffer = &mut self.buffer[..];
        for &verdict in verdicts {
            let (line, line_len) = LINES[verdict as usize];
            buffer[len..len + 8].copy_from_slice(&line);
            len += line_len;
        }
        self.buffer.truncate(len);
    }

    fn push_json(&mut self, case: u64, outcome: &Outcome) {
        let mut number = itoa::Buffer::new();
        let mut put = |text: &str| self.buffer.extend_from_slice(text.as_bytes());
        put(&self.prefix);
        put(number.format(case));
        put(",\"verdict\":\"");
        put(outcome.verdict.as_str());
        put("\",\"round\":");
        put(number.format(outcome.round));
        put(",\"player_health\":");
        put(number.format(outcome.player_health));
        put(",\"enemy_health\":");
        put(number.format(outcome.enemy_health));
        put("}\n");
    }
}
