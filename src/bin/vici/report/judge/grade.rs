//! The report of `judge grade`.

use vici::escape;

use super::excerpt::counterexample;
use super::{
    Printer, ReportFormat, counted, format_memory, format_seconds, rules, tally, warn_of_answer,
};
use crate::judge::grade::submissions::Discovered;
use crate::judge::grade::{Report, Row};
use crate::judge::set::Set;
use crate::judge::verdict::{CaseResult, first_failure};
use crate::report::explain::{BAD, GOOD, Look};
use crate::status::{Failure, log};

/// With more cases than this, a mark of the strip stands for several.
const MAX_STRIP: usize = 60;
/// A spreadsheet cuts off a longer cell.
const MAX_CELL: usize = 32_000;

/// A heading, and the cell of each row.
type Column = (&'static str, fn(&Row) -> String);

const TEXT_COLUMNS: [Column; 8] = [
    ("submission", |row| row.submission.clone()),
    ("language", |row| or_blank(row.language.as_ref())),
    ("verdict", |row| row.verdict.to_string()),
    ("passed", |row| format!("{}/{}", row.passed, row.total)),
    ("points", |row| or_blank(row.points.zip(row.max_points).map(|(x, max)| format!("{x}/{max}")))),
    ("time", |row| format_seconds(row.usage.seconds, " s")),
    ("CPU", |row| format_seconds(row.usage.cpu_seconds, " s")),
    ("memory", |row| format_memory(row.usage.peak_memory)),
];

const CSV_COLUMNS: [Column; 13] = [
    ("submission", |row| row.submission.clone()),
    ("language", |row| or_blank(row.language.as_ref())),
    ("verdict", |row| row.verdict.to_string()),
    ("passed", |row| row.passed.to_string()),
    ("total", |row| row.total.to_string()),
    ("expected", |row| row.expected.to_string()),
    ("seconds", |row| format_seconds(row.usage.seconds, "")),
    ("cpu_seconds", |row| format_seconds(row.usage.cpu_seconds, "")),
    ("peak_memory_bytes", |row| or_blank(row.usage.peak_memory.map(|peak| peak.bytes))),
    ("detail", detail),
    ("minimal_case", |row| {
        let input = row.counterexample.as_ref().map_or(&[][..], |example| &example.input);
        escape::text(&input[..input.len().min(MAX_CELL / "\\u{1b}".len())])
    }),
    ("points", |row| or_blank(row.points)),
    ("max_points", |row| or_blank(row.max_points)),
];

pub fn warn_of_ignored(set: &Set, found: &Discovered) {
    rules::warn_of_unmet(set, &found.unmet);
    for path in &found.ignored {
        log(format_args!("{}: warning: it is taken for no submission", escape::path(path)));
    }
}

pub fn write(out: &mut Printer, report: &Report) {
    report.warnings.iter().for_each(warn_of_answer);
    match out.format {
        ReportFormat::Text => text(out, report),
        ReportFormat::Json => out.json(report),
        ReportFormat::Csv { bom } => {
            out.write(csv(report, bom).map_err(Failure::new));
            report.set_faults.iter().for_each(log);
        }
    }
    report.errors.iter().for_each(log);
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
            out.line(counterexample(&format!("{}: ", row.submission), example));
        }
    }
    out.line("");
    report.set_faults.iter().for_each(|fault| out.line(fault));
    let count = counted(rows.len(), "submission");
    let tally = tally(&report.counts, report.set_faults.len());
    match rows.iter().filter(|row| !row.as_expected).count() {
        0 => out.line(format_args!("{count}: {tally}; all as expected")),
        wrong => out.line(format_args!("{count}: {tally}; {wrong} not as expected")),
    }
}

fn table(out: &mut Printer, rows: &[Row]) {
    let look = Look::for_stdout();
    let mut header = String::new();
    let mut lines = vec![String::new(); rows.len()];
    for (heading, cell) in TEXT_COLUMNS {
        if heading == "points" && rows.iter().all(|row| row.max_points.is_none()) {
            continue;
        }
        let width =
            rows.iter().map(|row| cell(row).chars().count()).fold(heading.len(), usize::max);
        let pad = |text: &str| match heading {
            "submission" | "language" | "verdict" => format!("{text:width$}"),
            _ => format!("{text:>width$}"),
        };
        header += &(pad(heading) + "  ");
        for (line, row) in lines.iter_mut().zip(rows) {
            let mut text = pad(&cell(row));
            if heading == "verdict" {
                text = look.paint(if row.as_expected { GOOD } else { BAD }, &text);
            }
            *line += &(text + "  ");
        }
    }
    out.line(header + "cases");
    for (line, row) in lines.into_iter().zip(rows) {
        out.line(line + &if row.cases.is_empty() { row.detail.clone() } else { strip(&row.cases) });
    }
}

/// A dot for a case that passed, and otherwise the first letter of its verdict.
fn strip(cases: &[CaseResult]) -> String {
    let groups = cases.chunks(cases.len().div_ceil(MAX_STRIP));
    groups.map(|cases| first_failure(cases).map_or(".", |case| &case.verdict.code()[..1])).collect()
}

/// What the row of a submission has no room for.
fn note(row: &Row) -> Option<String> {
    let mut parts = Vec::new();
    if let Some(verdict) = row.case_verdict {
        parts.push(format!("{verdict} on {}", detail(row)));
    }
    if row.passed == 0
        && let Some(entry) = &row.entry
    {
        parts.push(format!("{entry} was taken for the program"));
    }
    if !row.as_expected && row.expected != "AC" {
        let mut part = format!("it is filed under {}", row.expected);
        if let Some(case) = row.forbidden_case.map(|index| &row.cases[index]) {
            part += &format!(", which does not permit the {} on {}", case.verdict, case.name);
        }
        parts.push(part);
    }
    (!parts.is_empty()).then(|| format!("{}: {}", row.submission, parts.join("; ")))
}

fn detail(row: &Row) -> String {
    row.hint.as_ref().map_or(row.detail.clone(), |hint| format!("{}; hint: {hint}", row.detail))
}

fn or_blank(value: Option<impl ToString>) -> String {
    value.map_or_else(String::new, |value| value.to_string())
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
