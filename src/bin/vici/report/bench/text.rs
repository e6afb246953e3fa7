//! The benchmark's text: the tables, the comparison, the warnings, `--list` and the legend.

use vici::escape;

use super::format;
use crate::bench::legend::{LEGEND, RowKind, WORKLOAD_LEGEND, parse_name};
use crate::bench::report::{
    Difference, Memory, Report, Row, RunComparison, SpeedChange, Table, Trend, UnmatchedRows,
};
use crate::bench::table_spec::TableSpec;
use crate::report::counted;

/// The width of the bar for a share of 100%, in characters.
const BAR_WIDTH: f64 = 20.0;
/// The least width of the column of names.
const NAME_WIDTH: usize = 12;
/// The least change in the machine's speed that is mentioned, in percent.
const NOTABLE_DRIFT: f64 = 5.0;
/// The heading of each group of contenders, and the kinds in it.
const GROUPS: [(&str, &[RowKind]); 5] = [
    ("tools", &[RowKind::Tool]),
    ("yours", &[RowKind::Program]),
    ("baselines", &[RowKind::Baseline]),
    ("vici", &[RowKind::Level, RowKind::Threads, RowKind::Unmapped]),
    ("limits", &[RowKind::Limit]),
];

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
    let limit = table.limit.as_deref().unwrap_or_default();
    let last_heading = match (&table.route, table.limit_gb_per_s) {
        (Some(_), _) if is_compared => "      ms  peak MiB  change in speed".into(),
        (Some(_), _) => "      ms  peak MiB".into(),
        (None, _) if is_compared => "share  change in speed".into(),
        (None, Some(speed)) => format!("share of {speed:.1} GB/s, the best of {limit}"),
        (None, None) => format!("share of {limit}"),
    };
    let names = table.rows.iter().map(|row| row.name.chars().count());
    let width = names.fold(NAME_WIDTH, usize::max).min(4 * NAME_WIDTH);
    let mut lines = vec![
        String::new(),
        format!("{}; speed-up over {}", format::title(table), table.baseline),
        format!("  {:width$} {:>7} {:9} {:>8}  {last_heading}", "", unit(table).0, "", "speed-up"),
    ];
    for (heading, kinds) in GROUPS {
        let mut rows = table.rows.iter().filter(|row| kinds.contains(&row.kind)).peekable();
        if rows.peek().is_some() {
            lines.push(format!("{heading}:"));
            lines.extend(rows.map(|row| row_line(table, row, width, is_compared)));
        }
    }
    match table.route {
        Some(_) => lines.extend(format::conclusions(table).into_iter().map(|line| line + ".")),
        None => lines.extend(conclusion(table)),
    }
    lines
}

/// The sentence under a table in memory: the fastest row, against the best baseline and the limit.
fn conclusion(table: &Table) -> Option<String> {
    let fastest = table.fastest()?;
    // vici's scalar row is the baseline for a file that the plain solver cannot read.
    let is_baseline = |row: &&Row| row.kind == RowKind::Baseline || row.name == table.baseline;
    let baselines = table.rows.iter().filter(is_baseline);
    let name = &fastest.name;
    let percent = fastest.share_of_limit? * 100.0;
    let decimals = usize::from(percent < 0.95);
    let share = format!("{percent:.decimals$}% of the limit");
    Some(match baselines.max_by(|a, b| a.gb_per_s.total_cmp(&b.gb_per_s)) {
        None => format!("Fastest was {name}, at {share}."),
        Some(baseline) if baseline.name == *name => {
            format!("Fastest was the baseline {name}, at {share}.")
        }
        Some(Row { name: best, gb_per_s, .. }) => {
            let speed_up = format::speed_up(fastest.gb_per_s / gb_per_s);
            format!("Fastest was {name}, at {speed_up} the best baseline ({best}) and {share}.")
        }
    })
}

fn row_line(table: &Table, row: &Row, width: usize, is_compared: bool) -> String {
    let name = &row.name;
    let (_, scale, decimals) = unit(table);
    let noise_mark = if row.is_noisy() { "~" } else { "" };
    let spread = format!("{:.decimals$}{noise_mark}", row.spread * scale);
    let speed = format!("{:7.decimals$} ± {spread:7}", row.gb_per_s * scale);
    let speed_up = format::speed_up(row.speed_up);
    let figures = match row.share_of_limit {
        Some(share) => format!("{:3.0}%", share * 100.0),
        None => {
            let memory = row.peak_memory.map(mebibytes).unwrap_or_default();
            format!("{:8.1}  {memory:>8}", format::milliseconds(table, row))
        }
    };
    let last = match row.change {
        Some(SpeedChange { percent, low, high, .. }) => {
            let [percent, low, high] = [percent, low, high].map(format::signed);
            format!("  {:20} {}", format!("{percent}% ({low} to {high})"), format::trend(row))
        }
        None if is_compared => "  not in the baseline".into(),
        None => row.share_of_limit.map(bar).unwrap_or_default(),
    };
    format!("  {name:width$} {speed} {speed_up:>8}  {figures} {last}").trim_end().into()
}

/// The unit of a table's speeds, how many of it make 1 GB/s, and the decimals. A process may be very slow.
fn unit(table: &Table) -> (&'static str, f64, usize) {
    if table.route.is_some() { ("MB/s", 1000.0, 1) } else { ("GB/s", 1.0, 2) }
}

fn mebibytes(Memory { bytes, is_upper_bound }: Memory) -> String {
    format!("{}{}", if is_upper_bound { "≤" } else { "" }, bytes.div_ceil(1 << 20))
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
    let only_in =
        |run: &str, UnmatchedRows { job, workload, route, bytes, rows }: &UnmatchedRows| {
            let workload = format::with_route(workload, route.as_deref());
            let size = format::size(*bytes);
            format!("Only in {run}: {job}, {size} of {workload}: {}.", rows.join(", "))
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
             save the baseline again on this machine, and measure less to give them more samples",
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
///
/// A list that is narrowed to some inputs has nothing but those lines, for scripts to read. So the
/// legend follows only the full list, or one for a terminal.
pub fn list(specs: &[TableSpec], optional: &[TableSpec], is_terminal: bool) -> String {
    let line = |spec: &TableSpec| {
        let job = spec.input.job().name();
        let workload = spec.input.name();
        let size = format::size(spec.size as u64);
        let route = spec.route().map(|route| format!("{route}: ")).unwrap_or_default();
        let contenders = spec.contender_names().join(", ");
        let line = format!("{job:9} {workload:18} {size:>7}  {route}{contenders}");
        escape::text(line.as_bytes()) + "\n"
    };
    let mut text: String = specs.iter().map(line).collect();
    if !optional.is_empty() {
        text += "\nMeasured only when named:\n";
        text.extend(optional.iter().map(line));
    }
    if !optional.is_empty() || is_terminal {
        let names: Vec<_> =
            specs.iter().chain(optional).flat_map(TableSpec::contender_names).collect();
        text += "\n";
        text += &legend(&|name| names.iter().any(|listed| parse_name(listed).0 == name));
    }
    text
}

/// A few words on each workload, and on each contender whose name is `wanted`.
pub fn legend(wanted: &dyn Fn(&str) -> bool) -> String {
    let mut text = format!("{WORKLOAD_LEGEND}\nContenders:\n");
    for (heading, kinds) in GROUPS {
        let entries = LEGEND.iter().filter(|(name, kind, _)| kinds.contains(kind) && wanted(name));
        let lines: String =
            entries.map(|(name, _, about)| format!("    {name:12}  {about}\n")).collect();
        if !lines.is_empty() {
            text += &format!("  {heading}:\n{lines}");
        }
    }
    text
}
