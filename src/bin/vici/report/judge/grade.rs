//! The report of `judge grade`.

use super::csv::{self, Column};
use super::excerpt::counterexample;
use super::{Printer, ReportFormat, column_width, counted, format_memory, format_seconds};
use super::{or_blank, tally, warn_of_answer};
use crate::judge::grade::baseline::{Change, Mark};
use crate::judge::grade::{Report, Row};
use crate::judge::verdict::{CaseResult, first_failure};
use crate::report::explain::{BAD, GOOD, Look};
use crate::status::{Failure, Status, log};

/// With more cases than this, a mark of the strip stands for several.
const MAX_STRIP: usize = 60;
/// This many of the cases that everyone fails are named.
const MAX_NAMED_CASES: usize = 5;

const TEXT_COLUMNS: [Column; 8] = [
    ("submission", |row| row.submission.clone()),
    ("language", |row| or_blank(row.language.as_ref())),
    ("verdict", |row| row.verdict.to_string()),
    ("passed", |row| format!("{}/{}", row.passed, row.total)),
    ("points", |row| or_blank(row.describe_points("/"))),
    ("time", |row| format_seconds(row.usage.seconds, " s")),
    ("CPU", |row| format_seconds(row.usage.cpu_seconds, " s")),
    ("memory", |row| format_memory(row.usage.peak_memory)),
];

pub fn write(out: &mut Printer, report: &Report) {
    report.warnings.iter().for_each(warn_of_answer);
    match out.format {
        ReportFormat::Text => text(out, report),
        ReportFormat::Json => out.json(report),
        ReportFormat::Csv { bom } => {
            out.write(csv::table(report, bom).map_err(Failure::new));
            report.set_faults.iter().for_each(log);
        }
    }
    if out.is_file || matches!(out.format, ReportFormat::Csv { .. }) {
        remarks(report).iter().for_each(log);
    }
    report.errors.iter().for_each(log);
}

/// Prints the rows that an interrupted run has finished. They go to stdout, as they are not the marks.
pub fn write_unfinished(format: ReportFormat, report: &mut Report) {
    report.summarize();
    let printed = Printer::new(format).and_then(|mut out| {
        write(&mut out, report);
        out.finish(Status::Done)
    });
    if let Err(failure) = printed {
        failure.report();
    }
    log(format_args!("interrupted, with {} not graded", counted(report.unfinished, "submission")));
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
    remarks(report).iter().for_each(|remark| out.line(remark));
    report.set_faults.iter().for_each(|fault| out.line(fault));
    let count = counted(rows.len(), "submission");
    let tally = tally(&report.counts, report.set_faults.len());
    match rows.iter().filter(|row| !row.as_expected).count() {
        _ if report.unfinished > 0 => out.line(format_args!("{count} so far: {tally}")),
        0 => out.line(format_args!("{count}: {tally}; all as expected")),
        wrong => out.line(format_args!("{count}: {tally}; {wrong} not as expected")),
    }
}

fn table(out: &mut Printer, rows: &[Row]) {
    let look = if out.is_file { Look::PLAIN } else { Look::for_stdout() };
    let mut header = String::new();
    let mut lines = vec![String::new(); rows.len()];
    for (heading, cell) in TEXT_COLUMNS {
        if heading == "points" && rows.iter().all(|row| row.max_points.or(row.points).is_none()) {
            continue;
        }
        let cells: Vec<String> = rows.iter().map(cell).collect();
        let width = column_width(&cells).max(heading.len());
        let pad = |text: &str| match heading {
            "submission" | "language" | "verdict" => format!("{text:width$}"),
            _ => format!("{text:>width$}"),
        };
        header += &(pad(heading) + "  ");
        for ((line, row), cell) in lines.iter_mut().zip(rows).zip(&cells) {
            let mut text = pad(cell);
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
        parts.push(format!("{verdict} on {}", row.detail_with_hint()));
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
        } else if row.cases.iter().any(|case| case.is_within_margin) {
            part += ", and is not too slow by the package's safety margin";
        }
        parts.push(part);
    }
    (!parts.is_empty()).then(|| format!("{}: {}", row.submission, parts.join("; ")))
}

/// What concerns the class as a whole.
fn remarks(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    if !report.failed_by_all.is_empty() {
        let (named, rest) =
            report.failed_by_all.split_at(MAX_NAMED_CASES.min(report.failed_by_all.len()));
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        let names = named.join(", ");
        lines.push(format!("every submission that ran fails {names}{more}; check the set"));
    }
    if let Some(changes) = &report.changes {
        lines.push(format!("{} since the baseline", counted(changes.len(), "change")));
        for Change { submission, before, after } in changes {
            lines.push(format!("{submission}: {} -> {}", describe(before), describe(after)));
        }
    }
    lines
}

fn describe(mark: &Option<Mark>) -> String {
    match mark {
        None => "absent".into(),
        Some(Mark { verdict, points: None }) => verdict.clone(),
        Some(Mark { verdict, points: Some(points) }) => format!("{verdict} ({points})"),
    }
}
