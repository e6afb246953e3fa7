//! Prints the judge's results as text, JSON or CSV.

pub mod announcement;
mod csv;
mod excerpt;
pub mod feedback;
pub mod grade;
pub mod progress;
pub mod test;
pub mod verify;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;

use serde::Serialize;
use vici::escape;

use super::counted;
use super::json_line;
use crate::files::destination::{Sink, is_stdout};
use crate::judge::Fault;
use crate::judge::run::PeakMemory;
use crate::judge::set::Set;
use crate::judge::verdict::Verdict;
use crate::status::{Failure, Result, Status, log};

const MAX_COLUMN_WIDTH: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReportFormat {
    /// Lines, as the results come in.
    Text,
    /// One object, at the end.
    Json,
    /// One table, at the end.
    Csv { bom: bool },
}

/// The output of a check. If the pipe is closed, the check goes on, so that its exit status is right.
pub struct Printer {
    sink: Sink,
    format: ReportFormat,
    is_file: bool,
    result: Result<()>,
}

impl Printer {
    pub fn new(format: ReportFormat) -> Result<Self> {
        Self::to(None, format)
    }

    /// Writes to the file at `path`, which appears when it is finished, or to stdout.
    pub fn to(path: Option<&PathBuf>, format: ReportFormat) -> Result<Self> {
        let is_file = path.is_some_and(|path| !is_stdout(path));
        Ok(Self { sink: Sink::open(path)?, format, is_file, result: Ok(()) })
    }

    /// The check's own `status`, unless its report could not be written.
    pub fn finish(self, status: Status) -> Result {
        match self.result.and_then(|()| self.sink.finish()) {
            Ok(()) | Err(Failure::ClosedPipe) => Ok(status),
            Err(failure) => Err(failure),
        }
    }

    pub fn line(&mut self, line: impl Display) {
        if self.format == ReportFormat::Text {
            self.write(Ok(format!("{line}\n").into()));
        }
    }

    fn json(&mut self, report: &impl Serialize) {
        if self.format == ReportFormat::Json {
            self.write(json_line(report).map(String::into_bytes));
        }
    }

    fn write(&mut self, bytes: Result<Vec<u8>>) {
        if self.result.is_ok() {
            self.result = bytes.and_then(|bytes| self.sink.write(&bytes));
        }
    }
}

/// Warns if part of a set would go unchecked.
pub fn warn_of_unused_files(set: &Set) {
    if let Some(first) = set.skipped_files.first() {
        let files = counted(set.skipped_files.len(), "file");
        let first = escape::path(first);
        announcement::warn(
            &set.path,
            format_args!("skipped {files} that no case uses, such as {first}"),
        );
    }
}

fn warn_of_answer(fault: &Fault) {
    log(format_args!("{}: warning: {}; see `vici judge verify`", fault.name, fault.detail));
}

/// The width of a column with these cells. One that is far too long does not widen it.
fn column_width<'a>(cells: impl IntoIterator<Item = &'a String>) -> usize {
    let widths = cells.into_iter().map(|cell| cell.chars().count());
    widths.filter(|&width| width <= MAX_COLUMN_WIDTH).max().unwrap_or(0)
}

fn or_blank(value: Option<impl ToString>) -> String {
    value.map_or_else(String::new, |value| value.to_string())
}

fn format_seconds(seconds: Option<f64>, unit: &str) -> String {
    seconds.map_or_else(String::new, |seconds| format!("{seconds:.3}{unit}"))
}

fn format_memory(memory: Option<PeakMemory>) -> String {
    let Some(PeakMemory { bytes, is_upper_bound }) = memory else { return String::new() };
    format!("{}{:.1} MB", if is_upper_bound { "<" } else { "" }, bytes as f64 / 1e6)
}

/// Such as `46 AC, 14 WA`, and the faults of the set if it has any.
fn tally(counts: &BTreeMap<Verdict, usize>, set_faults: usize) -> String {
    let seen = counts.iter().filter(|&(_, &count)| count > 0);
    let mut parts: Vec<_> = seen.map(|(verdict, count)| format!("{count} {verdict}")).collect();
    if set_faults > 0 {
        parts.push(counted(set_faults, "fault") + " in the set");
    }
    parts.join(", ")
}
