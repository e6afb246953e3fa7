//! Reads how a Kattis package's groups are scored, and what its validator's scores mean.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::groups::{DATA, GroupSettings, SAMPLE, SECRET};
use super::problem_yaml::{ProblemYaml, Version};
use crate::judge::scoring::{Aggregation, Group, GroupItem, Scoring, VerdictMode};
use crate::judge::set::Case;
use crate::judge::set::config::Scores;
use crate::judge::set::tree::Tree;
use crate::judge::set::yaml::{self, POINTS};
use crate::judge::verdict::Verdict::{
    self, MemoryLimit, OutputLimit, RuntimeError, TimeLimit, WrongAnswer,
};
use crate::judge::{Error, Result};

/// The default grader's order, the worst first.
const SEVERITY: &[Verdict] = &[RuntimeError, MemoryLimit, TimeLimit, OutputLimit, WrongAnswer];
/// Groups are scored by recursion.
const MAX_DEPTH: usize = 32;

/// A case's index in the set, and the path of its input.
type Input = (usize, PathBuf);

struct Reader<'a> {
    package: &'a Tree,
    settings: &'a GroupSettings<'a>,
    cases: &'a mut [Case],
}

/// It also tells `cases` what a validator's score means.
pub fn scoring(
    package: &Tree,
    problem: &ProblemYaml,
    settings: &GroupSettings,
    cases: &mut [Case],
) -> Result<Scoring> {
    // As problemtools orders them.
    let mut inputs: Vec<Input> = cases.iter().map(|case| case.path.clone()).enumerate().collect();
    inputs.sort_by_cached_key(|(_, input)| input.with_extension("ans"));
    if let Some((_, input)) = inputs.iter().find(|(_, input)| input.iter().count() > MAX_DEPTH) {
        return Err(Error::for_path(&package.path.join(input), "its groups nest too deeply"));
    }
    let gives_points = problem.has_kind("scoring");
    let is_required = problem.has_kind("score");
    let takes_scores = is_required || (gives_points && problem.version != Version::Legacy);
    if settings.is_legacy && takes_scores {
        for case in &mut *cases {
            case.check.scores = Scores::Taken { range: POINTS, full: None, is_required };
        }
    }

    let mut reader = Reader { package, settings, cases };
    let has_groups = inputs.iter().all(|(_, input)| input.starts_with(DATA));
    if !has_groups || (!settings.is_legacy && !gives_points) {
        return Ok(Scoring::pass_fail(indices(&inputs)));
    } else if !settings.is_legacy {
        return reader.scoring_2025(inputs);
    }
    let root = reader.legacy_group(DATA.as_ref(), &inputs, gives_points)?;
    if !gives_points {
        return Ok(Scoring { root, ..Scoring::default() });
    }
    let by_default = (!is_required).then(|| root.full_points());
    Ok(Scoring::with_points(root.max_score.or(by_default), root))
}

impl Reader<'_> {
    fn legacy_group(&self, folder: &Path, inputs: &[Input], gives_points: bool) -> Result<Group> {
        let setting = |key| self.settings.inherited(folder, &[key]);
        let words = |key| yaml::words(setting(key).0);
        let score = |key| {
            let (value, file) = setting(key);
            let fail = |cause| Error::for_path(file.unwrap_or(folder), cause);
            yaml::number(value, key, POINTS).map_err(fail)
        };
        let worst_error = VerdictMode::WorstError(SEVERITY);
        let mut group = Group { name: self.package.path.join(folder), ..Group::default() };
        group.verdict_mode = worst_error;
        group.continues_after_failure = words("on_reject") == ["continue"];
        let range = words("range");
        let bound = |end: Option<&String>| {
            end?.parse().ok().filter(|it| gives_points && POINTS.contains(it))
        };
        group.min_score = bound(range.first());
        group.max_score = bound(range.last());
        for flag in words("grader_flags") {
            match flag.as_str() {
                "worst_error" | "no_errors" => group.verdict_mode = worst_error,
                "first_error" => group.verdict_mode = VerdictMode::FirstError,
                "always_accept" => group.verdict_mode = VerdictMode::AlwaysAccept,
                "sum" => group.aggregation = Aggregation::Sum,
                "avg" => group.aggregation = Aggregation::Average,
                "min" => group.aggregation = Aggregation::Min,
                "max" => group.aggregation = Aggregation::Max,
                "ignore_sample" => group.ignores_sample = folder == Path::new(DATA),
                "accept_if_any_accepted" => group.accepts_if_any_accepted = true,
                // The default grader ignores any other flag too.
                _ => {}
            }
        }
        let accepted = score("accept_score")?.unwrap_or(1.0);
        let rejected = score("reject_score")?.unwrap_or(0.0);
        for (child, inputs) in children(folder, inputs) {
            let (index, ref input) = inputs[0];
            group.items.push(if *input == child {
                GroupItem::Case { index, accepted, rejected, failure_ends_judging: false }
            } else {
                GroupItem::Group(self.legacy_group(&child, inputs, gives_points)?)
            });
        }
        Ok(group)
    }

    fn scoring_2025(&mut self, inputs: Vec<Input>) -> Result<Scoring> {
        let (samples, secrets): (Vec<_>, Vec<_>) =
            inputs.into_iter().partition(|(_, input)| input.starts_with(SAMPLE));
        indices(&samples).for_each(|index| self.cases[index].check.scores = Scores::Ignored);
        let name = self.package.path.join(SAMPLE);
        let sample = Group { name, ..Group::from_cases(indices(&samples), 0.0) };
        let secret = self.group(SECRET.as_ref(), &secrets)?;
        let max_points = secret.max_score;
        let mut root = Group::judging_all(VerdictMode::FirstError);
        root.items = vec![GroupItem::Group(sample), GroupItem::Group(secret)];
        Ok(Scoring::with_points(max_points, root))
    }

    /// `secret`, or a group in it, in the format 2025-09.
    fn group(&mut self, folder: &Path, inputs: &[Input]) -> Result<Group> {
        let name = self.package.path.join(folder);
        let is_secret = folder == Path::new(SECRET);
        let (yaml, file) = self.settings.own(folder).unwrap_or((&Value::Null, &name));
        let fail = |cause: String| Error::for_path(file, cause);
        let default_mode = if is_secret { "sum" } else { "pass-fail" };
        let mode = yaml::text(&yaml["score_aggregation"]).unwrap_or(default_mode.into());
        if !["pass-fail", "sum", "min"].contains(&mode.as_str()) {
            let cause = format!("expected pass-fail, sum or min, found \"{mode}\"");
            return Err(fail(format!("score_aggregation: {cause}")));
        }
        let max_score = if yaml["max_score"] == "unbounded" {
            None
        } else {
            let given = yaml::number(&yaml["max_score"], "max_score", POINTS).map_err(fail)?;
            given.or(is_secret.then_some(100.0))
        };
        let has_groups = children(folder, inputs)
            .any(|(child, inputs)| child != inputs[0].1 && self.settings.own(&child).is_some());

        let mut group = Group::default();
        if is_secret && has_groups && mode != "pass-fail" {
            for (child, inputs) in children(folder, inputs) {
                group.items.push(GroupItem::Group(self.group(&child, inputs)?));
            }
        } else {
            let shares = if mode == "sum" { inputs.len() } else { 1 };
            let each = max_score.map(|max_score| max_score / shares as f64);
            let scores = match (mode.as_str(), each) {
                ("pass-fail", None) => {
                    return Err(fail("a pass-fail group needs a max_score".into()));
                }
                ("pass-fail", Some(_)) => Scores::Forbidden,
                (_, Some(each)) => Scores::out_of(each),
                (_, None) => {
                    Scores::Taken { range: 0.0..=*POINTS.end(), full: None, is_required: true }
                }
            };
            indices(inputs).for_each(|index| self.cases[index].check.scores = scores.clone());
            group = Group::from_cases(indices(inputs), each.unwrap_or(0.0));
        }
        for required in yaml::words(&yaml["require_pass"]) {
            let other = Path::new(DATA).join(&required);
            if other.as_path() >= folder || (required != "sample" && !self.package.contains(&other))
            {
                return Err(fail(format!("require_pass: {required} is no earlier group")));
            }
            group.requires.push(self.package.path.join(other));
        }
        group.aggregation = if mode == "sum" { Aggregation::Sum } else { Aggregation::Min };
        group.continues_after_failure = mode == "sum" || has_groups;
        Ok(Group { name, max_score, ..group })
    }
}

fn indices(inputs: &[Input]) -> impl Iterator<Item = usize> {
    inputs.iter().map(|&(index, _)| index)
}

/// The inputs and the folders that lie directly in `folder`, each with its part of `inputs`.
fn children<'i>(
    folder: &Path,
    inputs: &'i [Input],
) -> impl Iterator<Item = (PathBuf, &'i [Input])> {
    let depth = folder.iter().count() + 1;
    let child = move |(_, input): &Input| input.iter().take(depth).collect::<PathBuf>();
    let parts = inputs.chunk_by(move |a, b| child(a) == child(b));
    parts.map(move |inputs| (child(&inputs[0]), inputs))
}
