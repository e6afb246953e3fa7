//! Reads the points, the groups and the dependencies of a Polygon testset.

use std::collections::{HashMap, HashSet};

use roxmltree::Node;

use super::elements;
use crate::judge::Result;
use crate::judge::scoring::{Aggregation, Group, GroupItem, Scoring, VerdictMode};
use crate::judge::set::Case;
use crate::judge::set::config::Scores;
use crate::judge::set::yaml::{POINTS, parse_number};

/// `None` if the testset has no points. `tests` has the element of each of `cases`. It also tells
/// those what a checker's score means.
pub fn scoring(
    judging: Node,
    testset: Node,
    tests: &[Node],
    cases: &mut [Case],
) -> Result<Option<Scoring>, String> {
    if !testset.descendants().any(|node| node.has_attribute("points")) {
        return Ok(None);
    }
    if tests.len() != cases.len() || tests.len() < elements(testset, "test").count() {
        // Some of the tests cannot add up to the package's points.
        cases.iter_mut().for_each(|case| case.check.scores = Scores::Ignored);
        return Ok(None);
    }
    let in_percent = judging.attribute("treat-points-from-checker-as-percent") == Some("true");
    let policies: HashMap<&str, Node> =
        elements(testset, "group").filter_map(|it| Some((it.attribute("name")?, it))).collect();
    let depended_on: HashSet<&str> = dependencies(testset).collect();

    let mut root = Group::judging_all(VerdictMode::FirstCase);
    let mut earlier = HashSet::new();
    for indices in by_group(tests) {
        let name = tests[indices[0]].attribute("group").unwrap_or_default();
        let policy = policies.get(name).copied();
        let is_whole =
            policy.and_then(|it| it.attribute("points-policy")) == Some("complete-group");
        let own = indices.iter().map(|&index| Ok(points(tests[index])?.unwrap_or(0.0)));
        let own: Vec<f64> = own.collect::<Result<_, String>>()?;
        let total = policy.map(points).transpose()?.flatten().unwrap_or(own.iter().sum());

        let mut group = Group { name: name.into(), ..Group::default() };
        group.continues_after_failure = !is_whole;
        group.aggregation = if is_whole { Aggregation::Min } else { Aggregation::Sum };
        for (index, own) in indices.into_iter().zip(own) {
            group.items.push(GroupItem::case(index, if is_whole { total } else { own }));
            let full = if in_percent { 100.0 } else { own };
            // Polygon does not say whether a test with a part of its points has passed.
            cases[index].check.scores = if is_whole || depended_on.contains(name) {
                Scores::Taken { range: full..=full, full: Some(full), is_required: false }
            } else if in_percent {
                Scores::out_of(full)
            } else {
                Scores::POINTS
            };
        }
        for other in policy.into_iter().flat_map(dependencies) {
            if !earlier.contains(other) {
                return Err(format!(
                    "the group {name} depends on {other}, which is no earlier group"
                ));
            }
            group.requires.push(other.into());
        }
        earlier.insert(name);
        root.items.push(GroupItem::Group(group));
    }
    // If no test has points of its own, they all come from the checker.
    root.max_score = Some(root.full_points()).filter(|&max| max > 0.0);
    root.name = testset.attribute("name").unwrap_or_default().into();
    Ok(Some(Scoring::with_points(root.max_score, root)))
}

/// The indices of each group's tests, in the order of their first ones.
fn by_group(tests: &[Node]) -> Vec<Vec<usize>> {
    let mut groups = HashMap::<&str, Vec<usize>>::new();
    for (index, test) in tests.iter().enumerate() {
        groups.entry(test.attribute("group").unwrap_or_default()).or_default().push(index);
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort();
    groups
}

fn dependencies<'a>(parent: Node<'a, 'a>) -> impl Iterator<Item = &'a str> {
    elements(parent, "dependency").filter_map(|dependency| dependency.attribute("group"))
}

fn points(node: Node) -> Result<Option<f64>, String> {
    node.attribute("points").map(|text| parse_number(text, "points", POINTS)).transpose()
}
