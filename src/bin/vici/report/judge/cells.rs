//! Verdicts and figures, as the tables show them.

use std::collections::BTreeMap;

use crate::judge::run::PeakMemory;
use crate::judge::verdict::Verdict;

pub fn seconds(seconds: Option<f64>) -> String {
    seconds.map_or_else(String::new, |seconds| format!("{seconds:.3} s"))
}

pub fn memory(memory: Option<PeakMemory>) -> String {
    memory.map_or_else(String::new, |PeakMemory { bytes, is_upper_bound }| {
        format!("{}{:.1} MB", if is_upper_bound { "<" } else { "" }, bytes as f64 / 1e6)
    })
}

pub fn points(points: Option<f64>) -> String {
    points.map_or_else(String::new, |points| points.to_string())
}

/// Such as `46 AC, 14 WA`, and the faults of the set if it has any.
pub fn tally(counts: &BTreeMap<Verdict, usize>, set_faults: usize) -> String {
    let seen = counts.iter().filter(|&(_, &count)| count > 0);
    let faults = (set_faults > 0).then(|| super::counted(set_faults, "fault") + " in the set");
    let parts: Vec<_> =
        seen.map(|(verdict, count)| format!("{count} {verdict}")).chain(faults).collect();
    parts.join(", ")
}
