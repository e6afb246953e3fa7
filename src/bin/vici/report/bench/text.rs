//! The benchmark's text: the tables, the comparison, the warnings and `--list`.

use vici::escape;

use super::format;
use crate::bench::legend::RowKind;
use crate::bench::report::{
    Difference, Report, Row, RunComparison, SpeedChange, Table, Trend, UnmatchedRows,
};
use crate::bench::selection::TableSpec;
use crate::report::plural::counted;

/// The width of the bar for a share of 100%, in characters.
const BAR_WIDTH: f64 = 20.0;
/// The least change in the machine's speed that is mentioned, in percent.
const NOTABLE_DRIFT: f64 = 5.0;

pub fn report(report: &Report) -> String {
    let Report { simd, memory_gb_per_s: memory, memory_spread: spread, .. } = report;
    let threads = counted(report.threads, "thread");
    let mut lines = vec![
        format!("SIMD {simd}, {threads}. Memory is read at {memory:.1} ± {spread:.1} GB/s."),
        format::hardware(report),
        format::software(report),
    ];
    for table in &report.tables {
        lines.extend(table_lines(table, report.comparison.is_some()));
    }
    if let Some(comparison) = &report.comparison {
        lines.extend(comparison_lines(report, comparison));
    }
    lines.iter().map(|line| escape::text(line.as_bytes()) + "\n").collect()
}

fn table_lines(table: &Table, is_compared: bool) -> Vec<String> {
    let last_heading = match table.limit_gb_per_s {
        _ if is_compared => "share  change in speed".into(),
        Some(speed) => format!("share of {speed:.1} GB/s, the best of {}", table.limit),
        None => format!("share of {}", table.limit),
    };
    let mut lines = vec![
        String::new(),
        format!("{}; speed-up over {}", format::title(table), table.baseline),
        format!("  {:12} {:>7} {:9} {:>8}  {last_heading}", "", "GB/s", "", "speed-up"),
    ];
    lines.extend(table.rows.iter().map(|row| row_line(row, is_compared)));
    lines
}

fn row_line(row: &Row, is_compared: bool) -> String {
    let Row { name, gb_per_s, .. } = row;
    let spread = format!("{:.2}{}", row.spread, if row.is_noisy() { "~" } else { "" });
    let speed_up = format::speed_up(row.speed_up);
    let share = row.share_of_limit * 100.0;
    let last = match row.change {
        Some(SpeedChange { percent, low, high, .. }) => {
            let [percent, low, high] = [percent, low, high].map(format::signed);
            format!("  {:20} {}", format!("{percent}% ({low} to {high})"), format::trend(row))
        }
        None if is_compared => "  not in the baseline".into(),
        None => bar(row.share_of_limit),
    };
    let last = last.trim_end();
    format!("  {name:12} {gb_per_s:7.2} ± {spread:7} {speed_up:>8}  {share:3.0}% {last}")
}

fn bar(share: f64) -> String {
    let eighths = (share.min(1.25) * BAR_WIDTH * 8.0).round().max(1.0) as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

/// How the two runs differ, what was not compared, and the outcome.
fn comparison_lines(report: &Report, comparison: &RunComparison) -> Vec<String> {
    let mut lines = vec![String::new()];
    for Difference { what, baseline, here } in &comparison.differences {
        lines.push(format!("Differs from the baseline: {what} was {baseline}, and is {here}."));
    }
    let only_in = |run: &str, UnmatchedRows { job, workload, bytes, rows }: &UnmatchedRows| {
        format!(
            "Only in {run}: {job}, {} of {workload}: {}.",
            format::size(*bytes),
            rows.join(", ")
        )
    };
    lines.extend(comparison.only_here.iter().map(|rows| only_in("this run", rows)));
    lines.extend(comparison.only_in_baseline.iter().map(|rows| only_in("the baseline", rows)));
    if let Some(percent) = comparison.machine_percent
        && percent.abs() >= NOTABLE_DRIFT
    {
        let direction = if percent < 0.0 { "slower" } else { "faster" };
        let percent = percent.abs().round() as i64;
        lines.push(format!("The machine itself ran {percent}% {direction}, which is allowed for."));
    }
    let jobs = report.rows().filter(|row| row.kind != RowKind::Limit);
    let changes: Vec<_> = jobs.filter_map(|row| row.change).collect();
    if !changes.is_empty() && changes.iter().all(|change| change.high < -NOTABLE_DRIFT) {
        lines.push("Everything is slower, the plain code too: check how both were built.".into());
    }
    lines.push(format::trend_counts(report, comparison));
    lines
}

/// The lines for stderr, each with what to do about it.
pub fn warnings(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    if let noisy @ 1.. = report.rows().filter(|row| row.is_noisy()).count() {
        lines.push(format!(
            "warning: {} varied by over a quarter (marked ~ in the tables); \
             close other programs, or run again when the machine is quieter",
            counted(noisy, "row")
        ));
    }
    if let unsure @ 1.. = report.count(Trend::Unsure) {
        lines.push(format!(
            "warning: noise could hide a slowdown in {} (marked unsure); \
             save the baseline again on this machine, and name those rows to give them more samples",
            counted(unsure, "row")
        ));
    }
    if report.comparison.as_ref().is_some_and(|comparison| comparison.other_machine) {
        let warning = "warning: the baseline is from another machine, or does not name its own; \
                       to judge a build, save one on this machine";
        lines.push(warning.into());
    }
    lines
}

/// A line for each table of this run, and then for each that a filter could add.
pub fn list(specs: &[TableSpec], optional: &[TableSpec]) -> String {
    let line = |spec: &TableSpec| {
        let workload = escape::text(spec.workload.as_bytes());
        let size = format::size(spec.size as u64);
        let contenders: Vec<_> = spec.contenders.iter().map(ToString::to_string).collect();
        format!("{:9} {workload:18} {size:>7}  {}\n", spec.job.name(), contenders.join(", "))
    };
    let mut text: String = specs.iter().map(line).collect();
    if !optional.is_empty() {
        text += "\nMeasured only when named:\n";
        text.extend(optional.iter().map(line));
    }
    text
}
