//! What a reader must know beside the figures: what was not compared, and what not to trust.

use super::words;
use crate::bench::legend::RowKind;
use crate::bench::report::{Report, Row, RunComparison, Trend, UnmatchedRows};
use crate::report::plural::counted;

/// A change in the machine's own pace that is worth a line, in percent.
const NOTABLE_DRIFT: f64 = 5.0;

/// The lines that end the tables. The last is the outcome.
pub fn comparison(report: &Report, comparison: &RunComparison) -> Vec<String> {
    let mut lines = Vec::new();
    for difference in &comparison.differences {
        let [what, baseline, here] =
            [&difference.what, &difference.baseline, &difference.here].map(|it| words::name(it));
        lines.push(format!("Differs from the baseline: {what} was {baseline}, and is {here}."));
    }
    let unmatched = |side: &str, rows: &UnmatchedRows| {
        let work = words::work(&rows.job, &rows.workload, rows.bytes);
        format!("Only {side}: {work}: {}.", words::name(&rows.rows.join(", ")))
    };
    lines.extend(comparison.only_here.iter().map(|rows| unmatched("in this run", rows)));
    lines.extend(comparison.only_in_baseline.iter().map(|rows| unmatched("in the baseline", rows)));
    if let Some(percent) = comparison.machine_percent.filter(|it| it.abs() >= NOTABLE_DRIFT) {
        let how = if percent < 0.0 { "slower" } else { "faster" };
        let percent = words::whole(percent.abs());
        lines.push(format!("The machine itself ran {percent}% {how}, which is allowed for."));
    }
    let has_fallen = |row: &Row| row.change.is_none_or(|change| change.high < -NOTABLE_DRIFT);
    let mut compared =
        report.rows().filter(|row| row.kind != RowKind::Limit && row.change.is_some());
    if compared.next().is_some_and(has_fallen) && compared.all(has_fallen) {
        lines.push("Everything is slower, the plain code too: check how both were built.".into());
    }
    lines.push(outcome(report, comparison));
    lines
}

/// Such as `Judged 5 rows: 1 slower, 0 faster, 0 unsure.`
pub fn outcome(report: &Report, comparison: &RunComparison) -> String {
    let judged = counted(report.rows().filter_map(Row::trend).count(), "row");
    let [slower, faster, unsure] =
        [Trend::Slower, Trend::Faster, Trend::Unsure].map(|trend| report.count(trend));
    let past = comparison.threshold_percent.map(|percent| format!(" at a threshold of {percent}%"));
    let past = past.unwrap_or_default();
    format!("Judged {judged}{past}: {slower} slower, {faster} faster, {unsure} unsure.")
}

/// The lines for standard error, each with what to do about it.
pub fn warnings(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    let unsteady = report.rows().filter(|row| row.is_noisy()).count();
    if unsteady > 0 {
        lines.push(format!(
            "warning: {} varied by over a quarter (marked ~ in the tables); \
             close other programs, or run again when the machine is quieter",
            counted(unsteady, "row")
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
        lines.push(
            "warning: the baseline is from another machine, or does not name its own; \
             to judge a build, save one on this machine"
                .into(),
        );
    }
    lines
}
