//! The panels that follow a speed over sizes or thread counts.

use super::{AMBER, BLUE, GREEN, GREY, PALE_BLUE, PANEL, RED, panel};
use crate::bench::legend::RowKind;
use crate::bench::report::{Row, Table};
use crate::report::bench::svg::{Point, Svg, shortened};
use crate::report::bench::words;

const COLOURS: [&str; 9] =
    [BLUE, AMBER, GREEN, RED, "#a371f7", "#1fa8a8", "#db61a2", PALE_BLUE, "#a8794d"];
/// The plot's edges, with room for the ticks on the left and the names on the right.
const LEFT: f64 = 36.0;
const RIGHT: f64 = PANEL - 160.0;
const HEIGHT: f64 = 150.0;

struct Curve {
    name: String,
    colour: &'static str,
    points: Vec<Point>,
}

/// A scale from the first tick to the last.
struct Axis {
    ticks: Vec<(f64, String)>,
    stretch: fn(f64) -> f64,
}

/// The tables of one workload, if they time one of vici's rows at several sizes.
pub fn by_size(tables: &[Table]) -> Option<Svg> {
    let [first, .., last] = tables else { return None };
    let everywhere = |row: &&Row| tables.iter().all(|table| table.row(&row.name).is_some());
    let of_kind = |kind| last.rows.iter().filter(everywhere).filter(move |row| row.kind == kind);
    // The widest level, and the fewest and the most threads.
    let mut threads = of_kind(RowKind::Threads);
    let vicis = [threads.next_back(), threads.next(), of_kind(RowKind::Level).next_back()];
    vicis.iter().flatten().next()?;

    let curve = |name: &str, colour, speed: &dyn Fn(&Table) -> Option<f64>| {
        let points = tables.iter().filter_map(|table| Some((table.bytes as f64, speed(table)?)));
        Curve { name: words::name(name), colour, points: points.collect() }
    };
    let of_row = |name: &str, colour| curve(name, colour, &|it| Some(it.row(name)?.gb_per_s));
    let mut curves = vec![curve("limit", AMBER, &|table| table.limit_gb_per_s)];
    for (row, colour) in vicis.into_iter().zip([BLUE, GREEN, PALE_BLUE]) {
        curves.extend(row.map(|row| of_row(&row.name, colour)));
    }
    curves.push(of_row(&last.baseline, GREY));

    let ticks = tables.iter().map(|table| (table.bytes as f64, words::size(table.bytes)));
    let sizes = Axis { ticks: ticks.collect(), stretch: f64::ln };
    let title = format!("{}, {}", words::name(&first.job), words::name(&first.workload));
    let mut panel = panel(&title, "GB/s by size, on logarithmic scales");
    plot(&mut panel, &curves, &sizes, &Axis::round_numbers(&curves), |speed| format!("{speed:.2}"));
    Some(panel)
}

/// The tables that have several thread counts, each over its speed on the fewest.
pub fn by_threads<'a>(tables: impl Iterator<Item = &'a Table>) -> Option<Svg> {
    let curve = |(table, colour): (&Table, &'static str)| {
        let rows: Vec<_> = table.rows.iter().filter(|row| row.kind == RowKind::Threads).collect();
        let [fewest, _, ..] = rows[..] else { return None };
        let points = rows.iter().map(|row| (row.threads as f64, row.gb_per_s / fewest.gb_per_s));
        Some(Curve { name: words::name(&table.workload), colour, points: points.collect() })
    };
    let curves: Vec<_> = tables.zip(COLOURS.into_iter().cycle()).filter_map(curve).collect();
    let ticks = curves.first()?.points.iter().map(|&(count, _)| (count, count.to_string()));
    let counts = Axis { ticks: ticks.collect(), stretch: |count| count };

    let step = (values(&curves).fold(1.0, f64::max) / 2.0).ceil() / 2.0;
    let ticks = (0..=4).map(|tick| f64::from(tick) * step).map(|gain| (gain, format!("{gain}x")));
    let gains = Axis { ticks: ticks.collect(), stretch: |gain| gain };
    let subtitle = format!("Speed by thread count, over that with {}", counts.ticks[0].1);
    let mut panel = panel("Scaling", &subtitle);
    plot(&mut panel, &curves, &counts, &gains, words::speed_up);
    Some(panel)
}

fn values(curves: &[Curve]) -> impl Iterator<Item = f64> {
    curves.iter().flat_map(|curve| &curve.points).map(|point| point.1)
}

/// Draws `curves`, and names each beside its end, with the `figure` that it has there.
fn plot(panel: &mut Svg, curves: &[Curve], across: &Axis, up: &Axis, figure: fn(f64) -> String) {
    const TICK_WIDTH: f64 = 46.0;
    const NAME_HEIGHT: f64 = 14.0;
    let (top, bottom) = (panel.height + 8.0, panel.height + 8.0 + HEIGHT);
    let x = |value| LEFT + (RIGHT - LEFT) * across.share(value);
    let y = |value| bottom - HEIGHT * up.share(value);
    for (value, label) in &up.ticks {
        panel.rule((LEFT, y(*value)), (RIGHT, y(*value)), "grid");
        panel.text((LEFT - 6.0, y(*value) + 4.0), "note end", label);
    }
    let mut free_from = 0.0;
    for (value, label) in &across.ticks {
        if x(*value) >= free_from {
            panel.text((x(*value), bottom + 17.0), "note middle", label);
            free_from = x(*value) + TICK_WIDTH.min(12.0 * label.len() as f64);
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
    let mut level = top - NAME_HEIGHT;
    for (value, curve) in ends {
        level = y(value).max(level + NAME_HEIGHT);
        panel.bar((RIGHT + 10.0, level - 4.0), (8.0, 8.0), curve.colour);
        let name = format!("{} {}", shortened(&curve.name, 18), figure(value));
        panel.text((RIGHT + 22.0, level + 4.0), "", &name);
    }
    panel.height = (bottom + 20.0).max(level + 8.0);
}

impl Axis {
    /// A logarithmic scale around `curves`, with ticks at 1, 3, 10 and so on.
    fn round_numbers(curves: &[Curve]) -> Self {
        let all: Vec<f64> = (-4..=4)
            .flat_map(|power| [1.0, 3.0].map(|digit| digit * 10_f64.powi(power + 4) / 1e4))
            .collect();
        let (least, most) =
            values(curves).fold((f64::MAX, 0.0), |(low, high), it| (it.min(low), it.max(high)));
        let from = all.iter().rposition(|&tick| tick <= least).unwrap_or(0);
        let to = all.iter().position(|&tick| tick > most).unwrap_or(all.len() - 1);
        let ticks = all.iter().take(to + 1).skip(from).map(|&tick| (tick, tick.to_string()));
        Self { ticks: ticks.collect(), stretch: f64::ln }
    }

    /// How far along `value` lies, from 0 to 1.
    fn share(&self, value: f64) -> f64 {
        let [(first, _), .., (last, _)] = self.ticks[..] else { return 0.5 };
        let [first, last, value] = [first, last, value].map(self.stretch);
        let share = (value - first) / (last - first);
        if share.is_finite() { share.clamp(0.0, 1.0) } else { 0.5 }
    }
}
