//! The SVG chart: a card with two columns of panels, which show speeds, changes or curves.

use vici::escape;

use super::format;
use super::svg::{Point, Svg};
use crate::bench::legend::RowKind;
use crate::bench::report::{Report, Row, Table, Trend};

const MARGIN: f64 = 20.0;
const PANEL_WIDTH: f64 = 410.0;
const LINE_HEIGHT: f64 = 17.0;
/// The width of the column of row names.
const NAME_WIDTH: f64 = 84.0;
/// The longest name that fits beside a bar, beside a curve, and on a line of its own.
const BAR_NAME_CHARS: usize = 12;
const CURVE_NAME_CHARS: usize = 18;
const LINE_CHARS: usize = 60;

// Each of these stands out on both white and near black.
const BLUE: &str = "#2f81f7";
const PALE_BLUE: &str = "#80b6f9";
const GREY: &str = "#9198a1";
const RED: &str = "#e5534b";
const AMBER: &str = "#d4951c";
const GREEN: &str = "#2da44e";
const PURPLE: &str = "#a371f7";
const TEAL: &str = "#1fa8a8";
const PINK: &str = "#db61a2";
const BROWN: &str = "#a8794d";
const CURVE_COLOURS: [&str; 9] = [BLUE, AMBER, GREEN, RED, PURPLE, TEAL, PINK, PALE_BLUE, BROWN];
const PROGRAM_COLOURS: [&str; 5] = [GREEN, RED, TEAL, PINK, BROWN];

const BAR_LEGEND: &str = "Longer is faster. Blue is vici (pale: one SIMD level, or no map), \
                          green is yours, grey is other code, and amber only reads or copies.";

struct Curve<'a> {
    name: &'a str,
    colour: &'static str,
    points: Vec<Point>,
}

/// A scale from the first tick to the last.
struct Axis {
    ticks: Vec<(f64, String)>,
    transform: fn(f64) -> f64,
}

pub fn draw(report: &Report) -> String {
    let mut card = Svg::new(MARGIN + 12.0);
    if let Some(comparison) = &report.comparison {
        card.text((MARGIN, card.height), "heading", "vici against a saved run");
        add_note(&mut card, &format::trend_counts(report, comparison));
    } else {
        card.text((MARGIN, card.height), "heading", "vici against other code");
        let has_processes = report.tables.iter().any(|table| table.route.is_some());
        let how = if has_processes { "Whole processes" } else { "In memory" };
        add_note(&mut card, &format!("{how}, with every answer checked."));
    }
    if workloads(report).any(|tables| size_panel(tables).is_none()) {
        add_note(&mut card, BAR_LEGEND);
    }
    card.height += 12.0;
    for pair in panels(report).chunks(2) {
        for (panel, left) in pair.iter().zip([MARGIN, PANEL_WIDTH + 2.0 * MARGIN]) {
            card.embed((left, card.height), panel);
        }
        card.height += pair.iter().map(|panel| panel.height).fold(0.0, f64::max) + 14.0;
    }
    add_note(&mut card, &format!("{}, SIMD {}", format::hardware(report), report.simd));
    add_note(&mut card, &format::software(report));
    card.height += MARGIN;
    card.into_document(2.0 * PANEL_WIDTH + 3.0 * MARGIN, "The speed of vici and its baselines")
}

/// Each workload has a curve over its sizes, or else bars for each size. The changes are beside
/// the bars, and the curves come last.
fn panels(report: &Report) -> Vec<Svg> {
    let mut panels = Vec::new();
    let mut curves = Vec::new();
    for tables in workloads(report) {
        let by_size = size_panel(tables);
        for table in tables {
            if by_size.is_none() {
                panels.push(speed_panel(table));
            }
            if let Some(comparison) = &report.comparison {
                panels.push(change_panel(table, report, comparison.threshold_percent));
            }
        }
        curves.extend(by_size);
    }
    panels.extend(curves);
    panels.extend(scaling_panel(report));
    panels
}

/// A bar for each row's speed.
fn speed_panel(table: &Table) -> Svg {
    const FIGURE_WIDTH: f64 = 124.0;
    let in_memory = table.fastest().and_then(|row| {
        let speed_up = format::speed_up(row.speed_up);
        let share = format!("{:.0}% of the fastest read", row.share_of_limit? * 100.0);
        Some(format!("{}: {speed_up} the speed of {}, {share}", row.name, table.baseline))
    });
    let subtitle = in_memory.or_else(|| format::conclusions(table).into_iter().next());
    let mut panel = new_panel(&format::title(table), &subtitle.unwrap_or_default());
    let top_speed = shown_rows(table).map(|row| row.gb_per_s).fold(0.0, f64::max);
    let scale = (PANEL_WIDTH - NAME_WIDTH - FIGURE_WIDTH) / top_speed;
    for row in shown_rows(table) {
        let y = add_row(&mut panel, row);
        let length = (row.gb_per_s * scale).max(1.5);
        let colour = match row.kind {
            RowKind::Threads => BLUE,
            RowKind::Level | RowKind::Unmapped => PALE_BLUE,
            RowKind::Program => GREEN,
            RowKind::Baseline | RowKind::Tool => GREY,
            RowKind::Limit => AMBER,
        };
        panel.bar((NAME_WIDTH, y - 6.0), (length, 12.0), colour);
        let speed = match table.route {
            Some(_) => format!("{:.1} ms", format::milliseconds(table, row)),
            None => format!("{:.2} GB/s", row.gb_per_s),
        };
        let figures = format!("{speed}, {}", format::speed_up(row.speed_up));
        panel.text((NAME_WIDTH + length + 6.0, y + 4.0), "", &figures);
    }
    panel
}

/// A dot for each row's change, on a line over its range. All such panels have one scale.
fn change_panel(table: &Table, report: &Report, threshold: Option<f64>) -> Svg {
    const FIGURE_WIDTH: f64 = 92.0;
    const HALF_WIDTH: f64 = (PANEL_WIDTH - NAME_WIDTH - FIGURE_WIDTH) / 2.0;
    let changes = report.tables.iter().flat_map(shown_rows).filter_map(|row| row.change);
    let extents = changes.map(|change| change.high.max(-change.low));
    let widest = extents.chain(threshold).fold(10.0, f64::max);
    let edge = ((widest / 10.0).floor() * 10.0 + 10.0).min(100.0);
    let x = |percent: f64| NAME_WIDTH + HALF_WIDTH * (1.0 + (percent / edge).clamp(-1.0, 1.0));

    let dashes = if threshold.is_some() { ". The dashes are the threshold" } else { "" };
    let mut panel =
        new_panel(&format::title(table), &format!("Change in speed, with its range{dashes}"));
    let top = panel.height;
    let bottom = top + shown_rows(table).map(row_height).sum::<f64>();
    for (percent, class) in [(-edge, "grid"), (0.0, "axis"), (edge, "grid")] {
        panel.rule((x(percent), top), (x(percent), bottom), class);
        let tick = if percent == 0.0 { "0".into() } else { format!("{percent:+}%") };
        panel.text((x(percent), bottom + 13.0), "note middle", &tick);
    }
    if let Some(threshold) = threshold {
        panel.rule((x(-threshold), top), (x(-threshold), bottom), "axis dashed");
    }
    for row in shown_rows(table) {
        let y = add_row(&mut panel, row);
        let figure = (PANEL_WIDTH - FIGURE_WIDTH + 8.0, y + 4.0);
        let Some(change) = row.change else {
            panel.text(figure, "note", "new");
            continue;
        };
        let colour = match change.trend {
            Some(Trend::Slower) => RED,
            Some(Trend::Unsure) => AMBER,
            Some(Trend::Faster) => GREEN,
            Some(Trend::Same) => BLUE,
            None => GREY,
        };
        panel.line(&[(x(change.low), y), (x(change.high), y)], colour);
        panel.dot((x(change.percent), y), colour);
        panel.text(
            figure,
            "",
            &format!("{}% {}", format::signed(change.percent), format::trend(row)),
        );
    }
    panel.height += LINE_HEIGHT;
    panel
}

/// Speed by size, if the `tables` of one workload time one of vici's rows at several sizes.
fn size_panel(tables: &[Table]) -> Option<Svg> {
    let [_, .., last] = tables else { return None };
    let in_all = |row: &&Row| tables.iter().all(|table| table.row(&row.name).is_some());
    let rows = |kind| last.rows.iter().filter(in_all).filter(move |row| row.kind == kind);
    let mut thread_rows = rows(RowKind::Threads);
    let most_threads = thread_rows.next_back();
    let fewest_threads = thread_rows.next();
    let widest_level = rows(RowKind::Level).next_back();
    if most_threads.is_none() && widest_level.is_none() {
        return None;
    }

    let curve = |name, colour, speed: &dyn Fn(&Table) -> Option<f64>| {
        let points = tables.iter().filter_map(|table| Some((table.bytes as f64, speed(table)?)));
        Curve { name, colour, points: points.collect() }
    };
    let row_curve = |name, colour| curve(name, colour, &|table| Some(table.row(name)?.gb_per_s));
    let mut curves = vec![curve("limit", AMBER, &|table| table.limit_gb_per_s)];
    for (row, colour) in [(most_threads, BLUE), (fewest_threads, PURPLE), (widest_level, PALE_BLUE)]
    {
        curves.extend(row.map(|row| row_curve(&row.name, colour)));
    }
    let programs = rows(RowKind::Program).zip(PROGRAM_COLOURS.into_iter().cycle());
    curves.extend(programs.map(|(row, colour)| row_curve(&row.name, colour)));
    curves.push(row_curve(&last.baseline, GREY));
    curves.retain(|curve| !curve.points.is_empty());

    let ticks = tables.iter().map(|table| (table.bytes as f64, format::size(table.bytes)));
    let sizes = Axis { ticks: ticks.collect(), transform: f64::ln };
    let title =
        format!("{}, {}", last.job, format::with_route(&last.workload, last.route.as_deref()));
    let mut panel = new_panel(&title, "GB/s by size, on logarithmic scales");
    plot(&mut panel, &curves, &sizes, &Axis::logarithmic(&curves), |speed| format!("{speed:.2}"));
    Some(panel)
}

/// Speed by thread count at each workload's last size, relative to its speed on the fewest threads.
/// Of a workload's routes, it shows the first.
fn scaling_panel(report: &Report) -> Option<Svg> {
    let mut curves = Vec::new();
    let mut tables: Vec<_> = workloads(report).filter_map(<[Table]>::last).collect();
    tables.dedup_by_key(|table| &table.workload);
    for (table, colour) in tables.into_iter().zip(CURVE_COLOURS.into_iter().cycle()) {
        let rows: Vec<_> = table.rows.iter().filter(|row| row.kind == RowKind::Threads).collect();
        let [fewest, _, ..] = rows[..] else { continue };
        let points = rows.iter().map(|row| (row.threads as f64, row.gb_per_s / fewest.gb_per_s));
        curves.push(Curve { name: &table.workload, colour, points: points.collect() });
    }
    let ticks = curves.first()?.points.iter().map(|&(count, _)| (count, count.to_string()));
    let counts = Axis { ticks: ticks.collect(), transform: |count| count };

    let step = (y_values(&curves).fold(1.0, f64::max) / 2.0).ceil() / 2.0;
    let ticks = (0..=4).map(|tick| f64::from(tick) * step).map(|gain| (gain, format!("{gain}x")));
    let gains = Axis { ticks: ticks.collect(), transform: |gain| gain };
    let subtitle = format!("Speed by thread count, over that with {}", counts.ticks[0].1);
    let mut panel = new_panel("Scaling", &subtitle);
    plot(&mut panel, &curves, &counts, &gains, format::speed_up);
    Some(panel)
}

/// Draws `curves`, and labels the end of each with its name and its last value. A long name stands
/// whole below them.
fn plot(
    panel: &mut Svg,
    curves: &[Curve],
    x_axis: &Axis,
    y_axis: &Axis,
    figure: fn(f64) -> String,
) {
    // There is room for the ticks on the left and the labels on the right.
    const LEFT: f64 = 36.0;
    const RIGHT: f64 = PANEL_WIDTH - 160.0;
    const HEIGHT: f64 = 150.0;
    const TICK_WIDTH: f64 = 46.0;
    const LABEL_HEIGHT: f64 = 14.0;
    let top = panel.height + 8.0;
    let bottom = top + HEIGHT;
    let x = |value| LEFT + (RIGHT - LEFT) * x_axis.fraction(value);
    let y = |value| bottom - HEIGHT * y_axis.fraction(value);
    for (value, tick) in &y_axis.ticks {
        panel.rule((LEFT, y(*value)), (RIGHT, y(*value)), "grid");
        panel.text((LEFT - 6.0, y(*value) + 4.0), "note end", tick);
    }
    let mut next_free_x = 0.0;
    for (value, tick) in &x_axis.ticks {
        if x(*value) >= next_free_x {
            panel.text((x(*value), bottom + 17.0), "note middle", tick);
            next_free_x = x(*value) + TICK_WIDTH.min(12.0 * tick.len() as f64);
        }
    }
    let mut ends = Vec::new();
    for curve in curves {
        let points: Vec<_> = curve.points.iter().map(|&(a, b)| (x(a), y(b))).collect();
        panel.line(&points, curve.colour);
        points.iter().for_each(|&point| panel.dot(point, curve.colour));
        ends.extend(curve.points.last().map(|&(_, value)| (value, curve)));
    }
    ends.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut label_y = top - LABEL_HEIGHT;
    for (value, curve) in ends {
        label_y = y(value).max(label_y + LABEL_HEIGHT);
        panel.bar((RIGHT + 10.0, label_y - 4.0), (8.0, 8.0), curve.colour);
        let text = format!("{} {}", label(curve.name, CURVE_NAME_CHARS), figure(value));
        panel.text((RIGHT + 22.0, label_y + 4.0), "", &text);
    }
    panel.height = (bottom + 20.0).max(label_y + 8.0);
    for curve in curves.iter().filter(|curve| !fits(curve.name, CURVE_NAME_CHARS)) {
        panel.height += LINE_HEIGHT;
        panel.bar((0.0, panel.height - 8.0), (8.0, 8.0), curve.colour);
        panel.text((12.0, panel.height), "", &label(curve.name, LINE_CHARS));
    }
}

impl Axis {
    /// A logarithmic scale around `curves`, with ticks at 1, 3, 10 and so on.
    fn logarithmic(curves: &[Curve]) -> Self {
        let all: Vec<f64> = (0..=8)
            .flat_map(|power| [1.0, 3.0].map(|digit| digit * 10_f64.powi(power) / 1e4))
            .collect();
        let min = y_values(curves).fold(f64::MAX, f64::min);
        let max = y_values(curves).fold(0.0, f64::max);
        let first = all.iter().rposition(|&tick| tick <= min).unwrap_or(0);
        let last = all.iter().position(|&tick| tick > max).unwrap_or(all.len() - 1);
        let ticks = all.iter().take(last + 1).skip(first).map(|&tick| (tick, tick.to_string()));
        Self { ticks: ticks.collect(), transform: f64::ln }
    }

    /// How far along the axis `value` lies, from 0 to 1.
    fn fraction(&self, value: f64) -> f64 {
        let [(first, _), .., (last, _)] = self.ticks[..] else { return 0.5 };
        let [first, last, value] = [first, last, value].map(self.transform);
        let fraction = (value - first) / (last - first);
        if fraction.is_finite() { fraction.clamp(0.0, 1.0) } else { 0.5 }
    }
}

fn y_values(curves: &[Curve]) -> impl Iterator<Item = f64> {
    curves.iter().flat_map(|curve| &curve.points).map(|&(_, y)| y)
}

fn workloads(report: &Report) -> impl Iterator<Item = &[Table]> {
    report.tables.chunk_by(Table::same_work)
}

/// Every row but the limits that would dwarf the rest.
fn shown_rows(table: &Table) -> impl Iterator<Item = &Row> {
    let max_speed = table.fastest().map_or(0.0, |row| 1.5 * row.gb_per_s);
    table.rows.iter().filter(move |row| row.gb_per_s <= max_speed)
}

fn new_panel(title: &str, subtitle: &str) -> Svg {
    let mut panel = Svg::new(2.0 * LINE_HEIGHT + 8.0);
    panel.text((0.0, LINE_HEIGHT), "title", &label(title, 54));
    panel.text((0.0, 2.0 * LINE_HEIGHT), "note", &label(subtitle, 72));
    panel
}

fn add_note(card: &mut Svg, text: &str) {
    card.height += LINE_HEIGHT;
    card.text((MARGIN, card.height), "note", &label(text, 135));
}

/// Adds a line for the row, and returns the y of its middle. A long name stands above that line.
fn add_row(panel: &mut Svg, row: &Row) -> f64 {
    let name_y = panel.height + LINE_HEIGHT / 2.0 + 4.0;
    let (x, class) =
        if fits(&row.name, BAR_NAME_CHARS) { (NAME_WIDTH - 8.0, "end") } else { (0.0, "") };
    panel.text((x, name_y), class, &label(&row.name, LINE_CHARS));
    panel.height += row_height(row);
    panel.height - LINE_HEIGHT / 2.0
}

fn row_height(row: &Row) -> f64 {
    if fits(&row.name, BAR_NAME_CHARS) { LINE_HEIGHT } else { 2.0 * LINE_HEIGHT }
}

fn fits(text: &str, max_chars: usize) -> bool {
    escape::text(text.as_bytes()).chars().count() <= max_chars
}

/// `text`, escaped and cut to at most `max_chars` characters.
fn label(text: &str, max_chars: usize) -> String {
    let escaped = escape::text(text.as_bytes());
    if fits(text, max_chars) {
        return escaped;
    }
    escaped.chars().take(max_chars - 1).chain(['…']).collect()
}
