//! Reads the points and the batches of a DMOJ problem.

use std::path::PathBuf;

use serde_json::Value;

use super::settings::CaseSettings;
use crate::judge::scoring::{Aggregation, Group, GroupItem, Scoring, VerdictMode};
use crate::judge::set::Case;
use crate::judge::set::config::{Protocol, Scores};
use crate::judge::set::yaml::{self, POINTS};
use crate::judge::verdict::Verdict::{
    self, MemoryLimit, OutputLimit, RuntimeError, TimeLimit, WrongAnswer,
};

/// The order of DMOJ's site, the worst first.
const SEVERITY: &[Verdict] = &[OutputLimit, RuntimeError, TimeLimit, MemoryLimit, WrongAnswer];

/// `settings` has those of each of `cases`, which are in DMOJ's order. It also tells each case's checker
/// its place and its points.
pub fn scoring(settings: &[CaseSettings], cases: &mut [Case]) -> Result<Scoring, String> {
    let groups = || settings.chunk_by(|a, b| a.group == b.group);
    let count_batches = |is_pretest| {
        groups().filter(|it| it[0].is_batched && it[0].is_pretest == is_pretest).count()
    };
    let [main_batches, pretest_batches] = [false, true].map(count_batches);
    let pretests = settings.iter().filter(|case| case.is_pretest).count();

    let mut root = Group::judging_all(VerdictMode::WorstError(SEVERITY));
    let mut max_points = 0.0;
    let mut batches: Vec<PathBuf> = Vec::new();
    let mut index = 0;
    for members in groups() {
        let first = &members[0];
        let name = PathBuf::from(first.group.to_string());
        let mut group = Group { name, aggregation: Aggregation::Batch, ..Group::default() };
        // A checker's numbers count the pretests last, though those are judged first.
        let mut batch = 0;
        if first.is_batched {
            for number in yaml::words(first.get("dependencies")) {
                let index = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
                let other = index.and_then(|index| batches.get(index));
                let other = other.ok_or(format!("dependencies: {number} is no earlier batch"))?;
                group.requires.push(other.clone());
            }
            batch = (batches.len() + main_batches) % (main_batches + pretest_batches) + 1;
            batches.push(group.name.clone());
        }
        let mut most = f64::MIN;
        for member in members {
            let accepted = points(member)?;
            // DMOJ stops at a failure on a case that is worth nothing, such as a sample.
            let failure_ends_judging = accepted == 0.0;
            group.items.push(GroupItem::Case {
                index,
                accepted,
                rejected: 0.0,
                failure_ends_judging,
            });
            most = most.max(accepted);

            let position = (index + settings.len() - pretests) % settings.len();
            let check = &mut cases[index].check;
            let is_whole = accepted.fract() == 0.0;
            let point_value = if is_whole { Value::from(accepted as i64) } else { accepted.into() };
            check.case_args.insert("point_value".into(), point_value);
            check.case_args.insert("case_position".into(), position.into());
            check.case_args.insert("batch".into(), batch.into());
            let is_bridged = check
                .checker
                .as_ref()
                .is_some_and(|it| matches!(it.protocol, Protocol::Bridged(_)));
            check.scores = if is_bridged { Scores::out_of(accepted) } else { Scores::POINTS };
            index += 1;
        }
        max_points += most;
        root.items.push(GroupItem::Group(group));
    }
    Ok(Scoring::with_points(Some(max_points), root))
}

/// DMOJ takes a pretest's points away, unless it is in a batch.
fn points(case: &CaseSettings) -> Result<f64, String> {
    if let Some(Value::Array(_)) = case.points {
        return Err("expected one number of points for each case or batch".into());
    }
    let points = yaml::number(case.points.unwrap_or(&Value::Null), "points", POINTS)?;
    Ok(if case.is_pretest && !case.is_batched { 0.0 } else { points.unwrap_or(1.0) })
}
