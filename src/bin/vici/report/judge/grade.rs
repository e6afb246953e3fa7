//! The report of `judge grade`.

use vici::escape;

use super::{Format, Printer, cells, counted, counterexample, warn_of_doubt};
use crate::judge::grade::{Report, Row};
use crate::judge::verdict::{Judged, Verdict, first_failure};
use crate::report::explain::{BAD, GOOD, Look};
use crate::status::{Failure, say};

/// With more cases than this, a mark of the strip stands for several.
const LONGEST_STRIP: usize = 60;
/// A spreadsheet cuts off a longer cell.
const LONGEST_CELL: usize = 32_000;

const HEADINGS: [&str; 7] =
    ["submission", "language", "verdict", "passed", "time", "CPU", "memory"];
const VERDICT_COLUMN: usize = 2;

type Column = (&'static str, fn(&Row) -> String);

const CSV_COLUMNS: [Column; 11] = [
    ("submission", |row| row.submission.clone()),
    ("language", |row| row.language.clone().unwrap_or_default()),
    ("verdict", |row| row.verdict.to_string()),
    ("passed", |row| row.passed.to_string()),
    ("total", |row| row.total.to_string()),
    ("expected", |row| row.expected.to_string()),
    ("seconds", |row| row.cost.seconds.map_or_else(String::new, |time| format!("{time:.3}"))),
    ("cpu_seconds", |row| {
        row.cost.cpu_seconds.map_or_else(String::new, |time| format!("{time:.3}"))
    }),
    ("peak_memory_bytes", |row| {
        row.cost.peak_memory.map_or_else(String::new, |peak| peak.bytes.to_string())
    }),
    ("detail", detail),
    ("minimal_case", |row| {
        let input = row.counterexample.as_ref().map_or(&[][..], |example| &example.input);
        escape::text(&input[..input.len().min(LONGEST_CELL / "\\u{1b}".len())])
    }),
];

pub fn write(out: &mut Printer, report: &Report) {
    report.doubts.iter().for_each(warn_of_doubt);
    match out.format {
        Format::Text => text(out, report),
        Format::Json => out.json(report),
        Format::Csv => {
            out.deliver(csv(report).map_err(Failure::new));
            report.set_faults.iter().for_each(say);
        }
    }
    report.errors.iter().for_each(say);
}

fn text(out: &mut Printer, report: &Report) {
    let rows = &report.submissions;
    table(out, rows);
    let notes: Vec<_> = rows.iter().filter_map(note).collect();
    if !notes.is_empty() {
        out.line(format_args!("\n{}", notes.join("\n")));
    }
    for row in rows {
        if let Some(example) = &row.counterexample {
            counterexample::write(out, &format!("{}: ", row.submission), example);
        }
    }
    out.line("");
    report.set_faults.iter().for_each(|fault| out.line(fault));
    let tally = cells::tally(&report.counts, report.set_faults.len());
    let surprises = match rows.iter().filter(|row| !row.as_expected).count() {
        0 => "all".into(),
        count => format!("{count} not"),
    };
    out.line(format_args!(
        "{}: {tally}; {surprises} as expected",
        counted(rows.len(), "submission")
    ));
}

fn table(out: &mut Printer, rows: &[Row]) {
    let (headings, body) = (HEADINGS.map(String::from), Vec::from_iter(rows.iter().map(columns)));
    let widths: [_; HEADINGS.len()] = std::array::from_fn(|at| {
        body.iter().chain([&headings]).map(|row| row[at].chars().count()).max().unwrap_or(0)
    });
    let align = |row: &[String; HEADINGS.len()]| -> Vec<_> {
        let padded = row.iter().zip(widths).enumerate().map(|(at, (cell, width))| {
            if at > VERDICT_COLUMN { format!("{cell:>width$}") } else { format!("{cell:width$}") }
        });
        padded.collect()
    };
    out.line(align(&headings).join("  ") + "  cases");
    let look = Look::of_stdout();
    for (row, columns) in rows.iter().zip(&body) {
        let mut cells = align(columns);
        cells[VERDICT_COLUMN] =
            look.paint(if row.as_expected { GOOD } else { BAD }, &cells[VERDICT_COLUMN]);
        cells.push(if row.cases.is_empty() { row.detail.clone() } else { strip(&row.cases) });
        out.line(cells.join("  "));
    }
}

fn columns(row: &Row) -> [String; HEADINGS.len()] {
    [
        row.submission.clone(),
        row.language.clone().unwrap_or_default(),
        row.verdict.to_string(),
        format!("{}/{}", row.passed, row.total),
        cells::seconds(row.cost.seconds),
        cells::seconds(row.cost.cpu_seconds),
        cells::memory(row.cost.peak_memory),
    ]
}

/// A dot for a case that passed, and else the first letter of its verdict.
fn strip(cases: &[Judged]) -> String {
    let marks = cases
        .chunks(cases.len().div_ceil(LONGEST_STRIP))
        .map(|cases| first_failure(cases).map_or(".", |case| &case.verdict.code()[..1]));
    marks.collect()
}

/// What the row of a submission has no room for.
fn note(row: &Row) -> Option<String> {
    let Row { submission, verdict, expected, .. } = row;
    let failure = (!row.cases.is_empty() && !row.detail.is_empty())
        .then(|| format!("{verdict} on {}", detail(row)));
    let surprise = (!row.as_expected && *expected != Verdict::Accepted)
        .then(|| format!("it is filed under {expected}"));
    let note = failure.into_iter().chain(surprise).reduce(|a, b| format!("{a}; {b}"))?;
    Some(format!("{submission}: {note}"))
}

fn detail(row: &Row) -> String {
    row.hint.as_ref().map_or(row.detail.clone(), |hint| format!("{}; hint: {hint}", row.detail))
}

fn csv(report: &Report) -> csv::Result<Vec<u8>> {
    // A spreadsheet takes such a cell for a formula, unless an apostrophe comes first.
    let as_text = |cell: String| {
        if cell.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
    };
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(CSV_COLUMNS.map(|(name, _)| name))?;
    for row in &report.submissions {
        table.write_record(CSV_COLUMNS.map(|(_, cell)| as_text(cell(row))))?;
    }
    table.into_inner().map_err(|error| error.into_error().into())
}
