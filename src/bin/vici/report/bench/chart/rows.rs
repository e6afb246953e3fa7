//! The panels with a line for each row of a table.

use super::{AMBER, BLUE, GREEN, GREY, LINE, PALE_BLUE, PANEL, RED, panel};
use crate::bench::legend::RowKind;
use crate::bench::report::{Report, Row, RunComparison, Table, Trend};
use crate::report::bench::svg::{Svg, shortened};
use crate::report::bench::words;

pub const LEGEND: &str = "A longer bar is faster. Blue is vici (pale: one SIMD level on one \
                          thread), grey is plain code, and amber only reads or copies.";
/// Where the names end and the marks begin.
const NAMES: f64 = 84.0;

/// A bar for each row.
pub fn speeds(table: &Table) -> Svg {
    const FIGURES: f64 = 124.0;
    let subtitle = fastest(table).map(|row| {
        let [name, baseline] = [&row.name, &table.baseline].map(|name| words::name(name));
        let (speed_up, share) = (words::speed_up(row.speed_up), row.share_of_limit * 100.0);
        format!("{name}: {speed_up} the speed of {baseline}, {share:.0}% of the fastest read")
    });
    let mut panel = panel(&words::title(table), &subtitle.unwrap_or_default());
    let scale =
        (PANEL - NAMES - FIGURES) / shown(table).map(|row| row.gb_per_s).fold(0.0, f64::max);
    for row in shown(table) {
        let (middle, length) = (add_name(&mut panel, row), (row.gb_per_s * scale).max(1.5));
        let colour = match row.kind {
            RowKind::Threads => BLUE,
            RowKind::Level => PALE_BLUE,
            RowKind::Baseline => GREY,
            RowKind::Limit => AMBER,
        };
        panel.bar((NAMES, middle - 6.0), (length, 12.0), colour);
        let figures = format!("{:.2} GB/s, {}", row.gb_per_s, words::speed_up(row.speed_up));
        panel.text((NAMES + length + 6.0, middle + 4.0), "", &figures);
    }
    panel
}

/// A dot for each row's change, on a line over its range. All such panels have one scale.
pub fn changes(table: &Table, report: &Report, comparison: &RunComparison) -> Svg {
    const FIGURES: f64 = 92.0;
    let all = report.tables.iter().flat_map(shown).filter_map(|row| row.change);
    let widest = all.map(|change| change.high.max(-change.low));
    let widest = widest.chain(comparison.threshold_percent).fold(10.0, f64::max);
    let reach = ((widest / 10.0).floor() * 10.0 + 10.0).min(100.0);
    let half = (PANEL - NAMES - FIGURES) / 2.0;
    let x = |percent: f64| NAMES + half * (1.0 + (percent / reach).clamp(-1.0, 1.0));

    let subtitle = match comparison.threshold_percent {
        Some(_) => "Change in speed, with its range. The dashes are the threshold",
        None => "Change in speed, with its range",
    };
    let mut panel = panel(&words::title(table), subtitle);
    let (top, bottom) = (panel.height, panel.height + LINE * shown(table).count() as f64);
    for (percent, class) in [(-reach, "grid"), (0.0, "axis"), (reach, "grid")] {
        panel.rule((x(percent), top), (x(percent), bottom), class);
        let label = if percent == 0.0 { "0".into() } else { format!("{percent:+}%") };
        panel.text((x(percent), bottom + 13.0), "note middle", &label);
    }
    if let Some(threshold) = comparison.threshold_percent {
        panel.rule((x(-threshold), top), (x(-threshold), bottom), "axis dashed");
    }
    for row in shown(table) {
        let middle = add_name(&mut panel, row);
        let beside = (PANEL - FIGURES + 8.0, middle + 4.0);
        let Some(change) = row.change else {
            panel.text(beside, "note", "new");
            continue;
        };
        let colour = match change.trend {
            Some(Trend::Slower) => RED,
            Some(Trend::Unsure) => AMBER,
            Some(Trend::Faster) => GREEN,
            Some(Trend::Same) => BLUE,
            None => GREY,
        };
        panel.line(&[(x(change.low), middle), (x(change.high), middle)], colour);
        panel.dot((x(change.percent), middle), colour);
        let (percent, trend) = (words::whole(change.percent), words::trend(change.trend));
        panel.text(beside, "", &format!("{percent:+}% {trend}"));
    }
    panel.height += LINE;
    panel
}

/// The fastest way to do the job.
fn fastest(table: &Table) -> Option<&Row> {
    let rows = table.rows.iter().filter(|row| row.kind != RowKind::Limit);
    rows.max_by(|a, b| a.gb_per_s.total_cmp(&b.gb_per_s))
}

/// Every row but the limits that would dwarf the rest.
fn shown(table: &Table) -> impl Iterator<Item = &Row> {
    let most = fastest(table).map_or(0.0, |row| 1.5 * row.gb_per_s);
    table.rows.iter().filter(move |row| row.gb_per_s <= most)
}

/// Starts a line for `row`, and returns its middle.
fn add_name(panel: &mut Svg, row: &Row) -> f64 {
    let middle = panel.height + LINE / 2.0;
    panel.text((NAMES - 8.0, middle + 4.0), "end", &shortened(&words::name(&row.name), 12));
    panel.height += LINE;
    middle
}
