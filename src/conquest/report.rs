//! Writes and counts the answers of a batch.

use std::io::Write;
use std::iter::Sum;
use std::ops::{AddAssign, ControlFlow};

use super::chunk::Detail;
use super::rules::{Outcome, Verdict};
use crate::escape::{self, json_string};
use crate::pipeline::send;
use crate::{InputError, Result};

/// What is written for each case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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

/// What a batch came to. Summaries add up with `+=` and [`Iterator::sum`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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

impl Summary {
    pub(super) fn count(&mut self, verdicts: &[Verdict]) {
        for verdicts in verdicts.chunks(GROUP) {
            // A group's count fits in 16 bits, which makes for wide vectors.
            let count =
                |wanted| u64::from(verdicts.iter().map(|&v| u16::from(v == wanted)).sum::<u16>());
            self.cases += verdicts.len() as u64;
            self.victories += count(Verdict::Victory);
            self.defeats += count(Verdict::Defeat);
            self.ties += count(Verdict::Tie);
        }
    }
}

impl Sum for Summary {
    fn sum<I: Iterator<Item = Self>>(summaries: I) -> Self {
        let mut total = Self::default();
        summaries.for_each(|summary| total += summary);
        total
    }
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

/// Where the answers of a batch go.
pub(super) trait Report: Send {
    fn detail(&self) -> Detail;

    /// Takes the next cases, which come after `before` others. There are `outcomes` only if the
    /// [`detail`](Self::detail) asks for them.
    fn answer(
        &mut self,
        before: u64,
        verdicts: &[Verdict],
        outcomes: &[Outcome],
    ) -> Result<ControlFlow<()>>;

    /// Takes the bad case with this number.
    fn error(&mut self, _case: u64, _error: &InputError) {}

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Answers as values.
pub(super) struct Visited<'a>(pub(super) &'a mut (dyn FnMut(&[Outcome]) -> ControlFlow<()> + Send));

impl Report for Visited<'_> {
    fn detail(&self) -> Detail {
        Detail::Outcomes
    }

    fn answer(&mut self, _: u64, _: &[Verdict], outcomes: &[Outcome]) -> Result<ControlFlow<()>> {
        Ok((self.0)(outcomes))
    }
}

/// Answers as text.
pub(super) struct Written<'a> {
    output: &'a mut (dyn Write + Send),
    format: Format,
    /// What starts each line.
    prefix: String,
    buffer: Vec<u8>,
}

impl Report for Written<'_> {
    fn detail(&self) -> Detail {
        if self.format == Format::Json { Detail::Outcomes } else { Detail::Verdicts }
    }

    fn answer(
        &mut self,
        before: u64,
        verdicts: &[Verdict],
        outcomes: &[Outcome],
    ) -> Result<ControlFlow<()>> {
        for (verdicts, first) in verdicts.chunks(GROUP).zip((0..).step_by(GROUP)) {
            match self.format {
                Format::Verdicts if self.prefix.is_empty() => self.push_bare(verdicts),
                Format::Verdicts => verdicts.iter().for_each(|verdict| self.push(verdict.as_str())),
                Format::Json => {
                    let outcomes = &outcomes[first..][..verdicts.len()];
                    for (outcome, case) in outcomes.iter().zip(before + first as u64 + 1..) {
                        self.push_json(case, outcome);
                    }
                }
                Format::Silent => {}
            }
            if self.buffer.len() >= FULL {
                self.flush()?;
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn error(&mut self, case: u64, error: &InputError) {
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

    fn flush(&mut self) -> Result<()> {
        let sent = if self.buffer.is_empty() { Ok(()) } else { send(self.output, &self.buffer) };
        self.buffer.clear();
        sent
    }
}

impl<'a> Written<'a> {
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
        Self { output, format, prefix, buffer: Vec::new() }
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
