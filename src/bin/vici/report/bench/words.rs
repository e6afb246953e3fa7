//! The phrases and figures that the tables and the chart share, so that they cannot disagree.
//!
//! A saved report is a user's file, so every name that comes from one is escaped.

use vici::escape;

use crate::bench::report::{Report, SpeedChange, Table, Trend};
use crate::report::plural::counted;

pub fn name(name: &str) -> String {
    escape::text(name.as_bytes())
}

/// Such as `256 KiB` or `8 MB`. Whole cases miss a round size a little, which it does not show.
pub fn size(bytes: u64) -> String {
    let is_near = |number: f64, round: f64| (number / round - 1.0).abs() <= 0.005;
    let exact = bytes as f64;
    let is_binary = !bytes.is_multiple_of(1000)
        && (bytes.is_multiple_of(1024) || is_near(exact, exact.log2().round().exp2()));
    let (base, units) = if is_binary {
        (1024_f64, ["B", "KiB", "MiB", "GiB"])
    } else {
        (1000_f64, ["B", "kB", "MB", "GB"])
    };
    let power = (1..4).take_while(|&power| exact >= base.powi(power) * 0.995).count();
    let number = exact / base.powi(power as i32);
    let decimals = usize::from(!is_near(number, number.round()));
    format!("{number:.decimals$} {}", units[power])
}

/// Such as `conquest, 8 MB of tiny cases`.
pub fn work(job: &str, workload: &str, bytes: u64) -> String {
    format!("{}, {} of {}", name(job), size(bytes), name(workload))
}

pub fn title(table: &Table) -> String {
    work(&table.job, &table.workload, table.bytes)
}

pub fn speed_up(ratio: f64) -> String {
    format!("{ratio:.decimals$}x", decimals = if ratio < 0.095 { 2 } else { 1 })
}

/// Such as `-3% (-8 to +1)`.
pub fn change(change: SpeedChange) -> String {
    let [percent, low, high] = [change.percent, change.low, change.high].map(whole);
    format!("{percent:+}% ({low:+} to {high:+})")
}

/// A percentage to show. Rounded to an integer, it cannot be `-0`.
pub fn whole(percent: f64) -> i64 {
    percent.round() as i64
}

/// Nothing for a row that is the same, or is not vici's.
pub fn trend(trend: Option<Trend>) -> &'static str {
    match trend {
        Some(Trend::Slower) => "slower",
        Some(Trend::Unsure) => "unsure",
        Some(Trend::Faster) => "faster",
        Some(Trend::Same) | None => "",
    }
}

/// Two lines: the hardware, then the software.
pub fn setting(report: &Report) -> [String; 2] {
    let version = format!("vici {}", name(&report.version));
    let Some(machine) = &report.machine else { return ["Machine not recorded".into(), version] };
    let caches = machine.caches.iter().map(|it| format!(", L{} {}", it.level, size(it.bytes)));
    let (caches, cores) = (caches.collect::<String>(), counted(machine.cores, "core"));
    let (compiler, system) = (name(&machine.compiler), name(&machine.system));
    [
        format!("{}, {cores}{caches}", name(&machine.processor)),
        format!("{version} {}, {compiler}, {system}", name(&machine.build)),
    ]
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
