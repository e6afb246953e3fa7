//! The report of `judge grade`.

use vici::escape;

use super::{Format, Printer, cells, counted, counterexample, rules, warn_of_doubt};
use crate::judge::grade::submissions::Found;
use crate::judge::grade::{Report, Row};
use crate::judge::set::Set;
use crate::judge::verdict::{Judged, first_failure};
use crate::report::explain::{BAD, GOOD, Look};
use crate::status::{Failure, say};

/// With more cases than this, a mark of the strip stands for several.
const LONGEST_STRIP: usize = 60;
/// A spreadsheet cuts off a longer cell.
const LONGEST_CELL: usize = 32_000;

type Column = (&'static str, fn(&Row) -> String);

const COLUMNS: [Column; 8] = [
    ("submission", |row| row.submission.clone()),
    ("language", |row| row.language.clone().unwrap_or_default()),
    ("verdict", |row| row.verdict.to_string()),
    ("passed", |row| format!("{}/{}", row.passed, row.total)),
    ("points", |row| {
        row.points
            .zip(row.max_points)
            .map_or_else(String::new, |(points, max)| format!("{points}/{max}"))
    }),
    ("time", |row| cells::seconds(row.usage.seconds)),
    ("CPU", |row| cells::seconds(row.usage.cpu_seconds)),
    ("memory", |row| cells::memory(row.usage.peak_memory)),
];
const VERDICT_COLUMN: usize = 2;

const CSV_COLUMNS: [Column; 13] = [
    ("submission", |row| row.submission.clone()),
    ("language", |row| row.language.clone().unwrap_or_default()),
    ("verdict", |row| row.verdict.to_string()),
    ("passed", |row| row.passed.to_string()),
    ("total", |row| row.total.to_string()),
    ("expected", |row| row.expected.to_string()),
    ("seconds", |row| row.usage.seconds.map_or_else(String::new, |time| format!("{time:.3}"))),
    ("cpu_seconds", |row| {
        row.usage.cpu_seconds.map_or_else(String::new, |time| format!("{time:.3}"))
    }),
    ("peak_memory_bytes", |row| {
        row.usage.peak_memory.map_or_else(String::new, |peak| peak.bytes.to_string())
    }),
    ("detail", detail),
    ("minimal_case", |row| {
        let input = row.counterexample.as_ref().map_or(&[][..], |example| &example.input);
        escape::text(&input[..input.len().min(LONGEST_CELL / "\\u{1b}".len())])
    }),
    ("points", |row| cells::points(row.points)),
    ("max_points", |row| cells::points(row.max_points)),
];

pub fn warn_of_search(set: &Set, found: &Found) {
    rules::warn_of_unmet(set, &found.unfollowed);
    for path in &found.left_out {
        say(format_args!("{}: warning: it is taken for no submission", escape::path(path)));
    }
}

pub fn write(out: &mut Printer, report: &Report) {
    report.doubts.iter().for_each(warn_of_doubt);
    match out.format {
        Format::Text => text(out, report),
        Format::Json => out.json(report),
        Format::Csv { bom } => {
            out.deliver(csv(report, bom).map_err(Failure::new));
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
            out.line(counterexample::text(&format!("{}: ", row.submission), example));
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
    let mut columns = COLUMNS.to_vec();
    if rows.iter().all(|row| row.max_points.is_none()) {
        columns.retain(|&(heading, _)| heading != "points");
    }
    let headings: Vec<String> = columns.iter().map(|(heading, _)| heading.to_string()).collect();
    let cells = |row| columns.iter().map(|(_, cell)| cell(row)).collect();
    let body: Vec<Vec<String>> = rows.iter().map(cells).collect();
    let width = |at: usize| body.iter().chain([&headings]).map(|row| row[at].chars().count()).max();
    let widths: Vec<usize> = (0..columns.len()).filter_map(width).collect();
    let align = |row: &[String]| -> Vec<_> {
        let padded =
            row.iter().zip(widths.iter().copied()).enumerate().map(|(at, (cell, width))| {
                if at > VERDICT_COLUMN {
                    format!("{cell:>width$}")
                } else {
                    format!("{cell:width$}")
                }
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

/// A dot for a case that passed, and else the first letter of its verdict.
fn strip(cases: &[Judged]) -> String {
    let marks = cases
        .chunks(cases.len().div_ceil(LONGEST_STRIP))
        .map(|cases| first_failure(cases).map_or(".", |case| &case.verdict.code()[..1]));
    marks.collect()
}

/// What the row of a submission has no room for.
fn note(row: &Row) -> Option<String> {
    let mut parts = Vec::new();
    if let Some(at) = row.decisive_case {
        parts.push(format!("{} on {}", row.cases[at].verdict, detail(row)));
    }
    if let (Some(entry), 0) = (&row.entry, row.passed) {
        parts.push(format!("{entry} was taken for the program"));
    }
    if !row.as_expected && row.expected != "AC" {
        let mut surprise = format!("it is filed under {}", row.expected);
        if let Some(Judged { name, verdict, .. }) = row.forbidden_case.map(|at| &row.cases[at]) {
            surprise += &format!(", which does not permit the {verdict} on {name}");
        }
        parts.push(surprise);
    }
    (!parts.is_empty()).then(|| format!("{}: {}", row.submission, parts.join("; ")))
}

fn detail(row: &Row) -> String {
    row.hint.as_ref().map_or(row.detail.clone(), |hint| format!("{}; hint: {hint}", row.detail))
}

fn csv(report: &Report, bom: bool) -> csv::Result<Vec<u8>> {
    // A spreadsheet takes such a cell for a formula, unless an apostrophe comes first.
    let as_text = |cell: String| {
        if cell.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
    };
    let mut table = csv::Writer::from_writer(Vec::from(if bom { "\u{feff}" } else { "" }));
    table.write_record(CSV_COLUMNS.map(|(name, _)| name))?;
    for row in &report.submissions {
        table.write_record(CSV_COLUMNS.map(|(_, cell)| as_text(cell(row))))?;
    }
    table.into_inner().map_err(|error| error.into_error().into())
}
