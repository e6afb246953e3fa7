//! What the judge found, as text or JSON.

mod cells;
mod counterexample;
mod excerpt;
pub mod feedback;
pub mod grade;
pub mod meter;
pub mod rules;
pub mod test;
pub mod validate;
pub mod verify;

use std::fmt::Display;

use serde::Serialize;
use vici::escape;

use super::json_line;
use super::plural::counted;
use crate::files::destination::Sink;
use crate::judge::Fault;
use crate::judge::set::Set;
use crate::status::{Failure, Result, Status, say};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// Lines, as the results come in.
    Text,
    /// One object, at the end.
    Json,
    /// One table, at the end.
    Csv { bom: bool },
}

/// Standard output for a check. If the reader leaves, the check goes on for the sake of its status.
pub struct Printer {
    sink: Sink,
    format: Format,
    result: Result<()>,
}

impl Printer {
    pub fn new(format: Format) -> Result<Self> {
        Ok(Self { sink: Sink::open(None, &[])?, format, result: Ok(()) })
    }

    /// The check's own `status`, unless its report could not be written.
    pub fn finish(self, status: Status) -> Result {
        match self.result {
            Ok(()) | Err(Failure::ClosedPipe) => Ok(status),
            Err(failure) => Err(failure),
        }
    }

    pub fn line(&mut self, line: impl Display) {
        if self.format == Format::Text {
            self.deliver(Ok(format!("{line}\n").into()));
        }
    }

    fn json(&mut self, report: &impl Serialize) {
        if self.format == Format::Json {
            self.deliver(json_line(report).map(String::into_bytes));
        }
    }

    fn deliver(&mut self, bytes: Result<Vec<u8>>) {
        if self.result.is_ok() {
            self.result = bytes.and_then(|bytes| self.sink.write(&bytes));
        }
    }
}

/// Warns if part of a set would go unchecked.
pub fn warn_of_unused_files(set: &Set) {
    if let Some(first) = set.passed_over.first() {
        let (name, files) = (escape::path(&set.path), counted(set.passed_over.len(), "file"));
        say(format_args!("{name}: warning: skipped {files} that no case uses, such as {first}"));
    }
}

fn warn_of_doubt(doubt: &Fault) {
    say(format_args!("{}: warning: {}; see `vici judge verify`", doubt.name, doubt.detail));
}
