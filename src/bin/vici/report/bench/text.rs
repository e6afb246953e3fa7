//! The tables.

use std::fmt::Write;

use super::{notes, words};
use crate::bench::report::{Report, Row, Table};
use crate::bench::selection::TableSpec;
use crate::report::plural::counted;

/// The width of a whole share, in characters.
const BAR: f64 = 20.0;

pub fn report(report: &Report) -> String {
    let [hardware, software] = words::setting(report);
    let (simd, threads) = (words::name(&report.simd), counted(report.threads, "thread"));
    let Report { memory_gb_per_s: memory, memory_spread: spread, .. } = report;
    let mut text = format!(
        "SIMD {simd}, {threads}. Memory is read at {memory:.1} ± {spread:.1} GB/s.\n\
         {hardware}\n{software}\n"
    );
    text.extend(report.tables.iter().map(|it| table(it, report)));
    if let Some(comparison) = &report.comparison {
        text.push('\n');
        text.extend(notes::comparison(report, comparison).into_iter().map(|line| line + "\n"));
    }
    text
}

/// What `--list` shows: the tables of this run, then those that a filter could add.
pub fn list(trials: &[TableSpec], on_request: &[TableSpec]) -> String {
    let line = |trial: &TableSpec| {
        let contenders: Vec<_> = trial.contenders.iter().map(ToString::to_string).collect();
        let (workload, size) = (words::name(&trial.workload), words::size(trial.size as u64));
        format!("{:9} {workload:18} {size:>7}  {}\n", trial.job.name(), contenders.join(", "))
    };
    let mut text: String = trials.iter().map(line).collect();
    if !on_request.is_empty() {
        text += "\nMeasured only when named:\n";
        text.extend(on_request.iter().map(line));
    }
    text
}

fn table(table: &Table, report: &Report) -> String {
    let (title, baseline) = (words::title(table), words::name(&table.baseline));
    let mut text = format!("\n{title}; speed-up over {baseline}\n");
    let limit = match (&report.comparison, table.limit_gb_per_s) {
        (Some(_), _) => "share  change in speed".into(),
        (None, Some(speed)) => {
            format!("share of {speed:.1} GB/s, the best of {}", words::name(&table.limit))
        }
        (None, None) => format!("share of {}", words::name(&table.limit)),
    };
    let _ = writeln!(text, "  {:12} {:>7} {:9} {:>8}  {limit}", "", "GB/s", "", "speed-up");
    for row in &table.rows {
        let Row { gb_per_s, spread, .. } = row;
        let (name, speed_up) = (words::name(&row.name), words::speed_up(row.speed_up));
        let spread = format!("{spread:.2}{}", if row.is_noisy() { "~" } else { "" });
        let last = match (&report.comparison, row.change) {
            (None, _) => bar(row.share_of_limit),
            (Some(_), None) => "  not in the baseline".into(),
            (Some(_), Some(change)) => {
                format!("  {:20} {}", words::change(change), words::trend(change.trend))
            }
        };
        let share = row.share_of_limit * 100.0;
        let line =
            format!("  {name:12} {gb_per_s:7.2} ± {spread:7} {speed_up:>8}  {share:3.0}% {last}");
        let _ = writeln!(text, "{}", line.trim_end());
    }
    text
}

fn bar(share: f64) -> String {
    let eighths = (share.min(1.25) * BAR * 8.0).round().max(1.0) as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}
