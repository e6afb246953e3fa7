//! The chart: panels in two columns, on one card.

mod curves;
mod rows;

use super::svg::{Svg, shortened};
use super::{notes, words};
use crate::bench::report::{Report, Table};

const MARGIN: f64 = 20.0;
/// The width of a panel.
const PANEL: f64 = 410.0;
const WIDTH: f64 = 2.0 * PANEL + 3.0 * MARGIN;
/// The height of a line of text.
const LINE: f64 = 17.0;

// Each of these stands out on both white and near black.
const BLUE: &str = "#2f81f7";
const PALE_BLUE: &str = "#80b6f9";
const GREY: &str = "#9198a1";
const RED: &str = "#e5534b";
const AMBER: &str = "#d4951c";
const GREEN: &str = "#2da44e";

pub fn draw(report: &Report) -> String {
    let mut card = Svg::new(MARGIN + 12.0);
    let (heading, subheading) = match &report.comparison {
        Some(comparison) => ("vici against a saved run", notes::outcome(report, comparison)),
        None => ("vici against plain code", "In memory, with every answer checked.".into()),
    };
    card.text((MARGIN, card.height), "heading", heading);
    note(&mut card, &subheading);
    if workloads(report).any(|tables| curves::by_size(tables).is_none()) {
        note(&mut card, rows::LEGEND);
    }
    card.height += 12.0;
    for pair in panels(report).chunks(2) {
        for (panel, left) in pair.iter().zip([MARGIN, PANEL + 2.0 * MARGIN]) {
            card.place((left, card.height), panel);
        }
        card.height += pair.iter().map(|panel| panel.height).fold(0.0, f64::max) + 14.0;
    }
    let [hardware, software] = words::setting(report);
    note(&mut card, &format!("{hardware}, SIMD {}", words::name(&report.simd)));
    note(&mut card, &software);
    card.height += MARGIN;
    card.into_document(WIDTH, "The speed of vici and its baselines")
}

/// Each workload has a curve over its sizes, or else bars for each size. The changes stand beside
/// the bars, and the curves come last.
fn panels(report: &Report) -> Vec<Svg> {
    let (mut panels, mut curves) = (Vec::new(), Vec::new());
    for tables in workloads(report) {
        let by_size = curves::by_size(tables);
        for table in tables {
            panels.extend(by_size.is_none().then(|| rows::speeds(table)));
            panels.extend(report.comparison.as_ref().map(|it| rows::changes(table, report, it)));
        }
        curves.extend(by_size);
    }
    curves.extend(curves::by_threads(workloads(report).filter_map(<[Table]>::last)));
    panels.extend(curves);
    panels
}

fn workloads(report: &Report) -> impl Iterator<Item = &[Table]> {
    report.tables.chunk_by(Table::same_workload)
}

fn note(card: &mut Svg, text: &str) {
    card.height += LINE;
    card.text((MARGIN, card.height), "note", &shortened(text, 135));
}

/// An empty panel under its two lines of text.
fn panel(title: &str, subtitle: &str) -> Svg {
    let mut panel = Svg::new(2.0 * LINE + 8.0);
    panel.text((0.0, LINE), "title", &shortened(title, 54));
    panel.text((0.0, 2.0 * LINE), "note", &shortened(subtitle, 72));
    panel
}
