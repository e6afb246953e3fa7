//! The phrases and figures that the text and the chart share, so that they cannot disagree.

use crate::bench::legend::RowKind;
use crate::bench::report::{Report, Row, RunComparison, Table, Trend};
use crate::report::counted;

/// Such as `256 KiB` or `8 MB`. A size within 0.5% of a round one, as whole cases are, is rounded.
pub fn size(bytes: u64) -> String {
    let is_near = |number: f64, round: f64| (number / round - 1.0).abs() <= 0.005;
    let exact = bytes as f64;
    let is_binary = !bytes.is_multiple_of(1000)
        && (bytes.is_multiple_of(1024) || is_near(exact, exact.log2().round().exp2()));
    let base: f64 = if is_binary { 1024.0 } else { 1000.0 };
    let units = if is_binary { ["B", "KiB", "MiB", "GiB"] } else { ["B", "kB", "MB", "GB"] };
    let power = (1..4).take_while(|&power| exact >= base.powi(power) * 0.995).count();
    let number = exact / base.powi(power as i32);
    let decimals = usize::from(!is_near(number, number.round()));
    format!("{number:.decimals$} {}", units[power])
}

/// Such as `conquest, 8 MB of tiny cases`, or `caesar, 1 GB of text, to a new file`.
pub fn title(table: &Table) -> String {
    let workload = with_route(&table.workload, table.route.as_deref());
    format!("{}, {} of {workload}", table.job, size(table.bytes))
}

pub fn with_route(workload: &str, route: Option<&str>) -> String {
    route.map_or(workload.into(), |route| format!("{workload}, {route}"))
}

/// The time of one run of a process, in milliseconds.
pub fn milliseconds(table: &Table, row: &Row) -> f64 {
    table.bytes as f64 / row.gb_per_s / 1e6
}

/// How vici's fastest row compares with each of the user's programs, or else with the fastest tool.
pub fn conclusions(table: &Table) -> Vec<String> {
    let fastest = |wanted: fn(RowKind) -> bool| {
        let rows = table.rows.iter().filter(|row| wanted(row.kind));
        rows.max_by(|a, b| a.gb_per_s.total_cmp(&b.gb_per_s))
    };
    let Some(vici) = fastest(RowKind::is_vici) else { return Vec::new() };
    let mut others: Vec<_> = table.rows.iter().filter(|row| row.kind == RowKind::Program).collect();
    if others.is_empty() {
        others.extend(fastest(|kind| kind == RowKind::Tool));
    }
    let conclusion = |other: &&Row| {
        let ratio = vici.gb_per_s / other.gb_per_s;
        format!("vici ({}) has {ratio:.2}x the speed of {}", vici.name, other.name)
    };
    others.iter().map(conclusion).collect()
}

pub fn speed_up(ratio: f64) -> String {
    format!("{ratio:.decimals$}x", decimals = if ratio < 0.095 { 2 } else { 1 })
}

/// A whole percentage with its sign. It goes through an integer, so that it cannot be `-0`.
pub fn signed(percent: f64) -> String {
    format!("{:+}", percent.round() as i64)
}

/// Nothing for a row that is the same, or gets no verdict.
pub fn trend(row: &Row) -> &'static str {
    match row.trend() {
        Some(Trend::Slower) => "slower",
        Some(Trend::Unsure) => "unsure",
        Some(Trend::Faster) => "faster",
        Some(Trend::Same) | None => "",
    }
}

/// Such as `Judged 5 rows: 1 slower, 0 faster, 0 unsure.`
pub fn trend_counts(report: &Report, comparison: &RunComparison) -> String {
    let mut judged = counted(report.rows().filter_map(Row::trend).count(), "row");
    if let Some(percent) = comparison.threshold_percent {
        judged += &format!(" at a threshold of {percent}%");
    }
    let [slower, faster, unsure] =
        [Trend::Slower, Trend::Faster, Trend::Unsure].map(|trend| report.count(trend));
    format!("Judged {judged}: {slower} slower, {faster} faster, {unsure} unsure.")
}

pub fn hardware(report: &Report) -> String {
    let Some(machine) = &report.machine else { return "Machine not recorded".into() };
    let mut line = format!("{}, {}", machine.processor, counted(machine.cores, "core"));
    for cache in &machine.caches {
        line += &format!(", L{} {}", cache.level, size(cache.bytes));
    }
    line
}

pub fn software(report: &Report) -> String {
    let mut line = format!("vici {}", report.version);
    if let Some(machine) = &report.machine {
        line += &format!(" {}, {}, {}", machine.build, machine.compiler, machine.system);
    }
    line
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_size_reads_as_it_was_typed() {
        for (bytes, text) in [
            (1, "1 B"),
            (16 << 10, "16 KiB"),
            (256_000, "256 kB"),
            (999_120, "1 MB"),
            (8_003_112, "8 MB"),
            ((8 << 20) + 900, "8 MiB"),
            (2_500_000, "2.5 MB"),
            (256_000_000, "256 MB"),
        ] {
            assert_eq!(super::size(bytes), text);
        }
    }
}
