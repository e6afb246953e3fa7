//! The report of `judge grade`, as a table for a spreadsheet.

use vici::escape;

use super::{format_seconds, or_blank};
use crate::judge::grade::{Report, Row};

/// A spreadsheet cuts off a cell with more characters.
const MAX_CELL: usize = 32_000;

/// A heading, and the cell of each row.
pub type Column = (&'static str, fn(&Row) -> String);

const COLUMNS: [Column; 13] = [
    ("submission", |row| row.submission.clone()),
    ("language", |row| or_blank(row.language.as_ref())),
    ("verdict", |row| row.verdict.to_string()),
    ("passed", |row| row.passed.to_string()),
    ("total", |row| row.total.to_string()),
    ("expected", |row| row.expected.to_string()),
    ("seconds", |row| format_seconds(row.usage.seconds, "")),
    ("cpu_seconds", |row| format_seconds(row.usage.cpu_seconds, "")),
    ("peak_memory_bytes", |row| or_blank(row.usage.peak_memory.map(|peak| peak.bytes))),
    ("detail", Row::detail_with_hint),
    ("minimal_case", |row| {
        let input = row.counterexample.as_ref().map_or(&[][..], |example| &example.input);
        escape::text(&input[..input.len().min(MAX_CELL / "\\u{1b}".len())])
    }),
    ("points", |row| or_blank(row.points)),
    ("max_points", |row| or_blank(row.max_points)),
];

pub fn table(report: &Report, bom: bool) -> csv::Result<Vec<u8>> {
    let mut table = csv::Writer::from_writer(Vec::from(if bom { "\u{feff}" } else { "" }));
    table.write_record(COLUMNS.map(|(name, _)| name))?;
    for row in &report.submissions {
        table.write_record(COLUMNS.map(|(_, cell)| as_text(&cell(row))))?;
    }
    table.into_inner().map_err(|error| error.into_error().into())
}

/// A spreadsheet takes a cell for a formula by how it starts, unless an apostrophe comes first. In many
/// languages, it starts a new cell at each semicolon.
fn as_text(cell: &str) -> String {
    let cell: String = cell.chars().take(MAX_CELL).collect();
    let mut text = String::new();
    for part in cell.split_inclusive(';') {
        let start = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        if start.starts_with(['=', '+', '-', '@']) {
            text.push('\'');
        }
        text.push_str(part);
    }
    text
}
