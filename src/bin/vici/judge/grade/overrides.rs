//! The `submissions.yaml` of a package in the format 2025-09, which changes what is expected.

use std::collections::BTreeSet;
use std::mem::discriminant;
use std::ops::Bound;
use std::path::Path;

use regex_lite::Regex;

use super::expectation::{Condition, Expectation, KINDS};
use crate::judge::set::config::{Format, Requirement};
use crate::judge::set::{Node, POINTS, Set};
use crate::judge::verdict::Verdict;
use crate::judge::{Error, Result};

const FILE: &str = "submissions.yaml";

#[derive(Default)]
pub struct Overrides {
    entries: Vec<Entry>,
    pub unfollowed: BTreeSet<Requirement>,
}

struct Entry {
    glob: String,
    pattern: Regex,
    conditions: Vec<Condition>,
}

impl Overrides {
    pub fn read(set: &Set) -> Result<Self> {
        let mut overrides = Self::default();
        let file = set.config.submissions.as_ref().and_then(|tree| tree.files.get(Path::new(FILE)));
        let (Some(file), Some(Format::Kattis2025)) = (file, set.config.format) else {
            return Ok(overrides);
        };
        for (glob, keys) in Node::read(file)?.pairs() {
            let refuse = |cause: String| Error::at(file.path(), format_args!("{glob}: {cause}"));
            let mut conditions = Vec::new();
            for (key, value) in keys.pairs() {
                match key.as_str() {
                    "permitted" => {
                        conditions.push(Condition::Permitted(kinds(value).map_err(refuse)?))
                    }
                    "required" => {
                        conditions.push(Condition::Required(kinds(value).map_err(refuse)?))
                    }
                    "score" => conditions.push(points(value).map_err(refuse)?),
                    "authors" | "model_solution" => {}
                    _ => {
                        _ = overrides
                            .unfollowed
                            .insert(Requirement::other(&format!("{key} in {FILE}")))
                    }
                }
            }
            let pattern = pattern(glob).ok_or_else(|| refuse("its braces do not match".into()))?;
            overrides.entries.push(Entry { glob: glob.clone(), pattern, conditions });
        }
        Ok(overrides)
    }

    /// For the submission at `path` inside `submissions`. A folder's own name replaces the
    /// conditions that it names, and any other glob adds to them.
    pub fn apply(&self, path: &Path, expectation: &mut Expectation) {
        let names: Vec<_> = path.iter().map(|name| name.to_string_lossy()).collect();
        let path = names.join("/");
        let matching = self.entries.iter().filter(|entry| entry.pattern.is_match(&path));
        let (own, others): (Vec<_>, Vec<_>) = matching.partition(|entry| entry.glob == names[0]);
        for new in own.iter().flat_map(|entry| &entry.conditions) {
            expectation.conditions.retain(|old| discriminant(old) != discriminant(new));
        }
        let conditions = own.into_iter().chain(others).flat_map(|entry| entry.conditions.clone());
        expectation.conditions.extend(conditions);
    }
}

fn kinds(list: &Node) -> Result<Vec<Verdict>, String> {
    let kind = |code: &str| {
        let kind = KINDS.into_iter().find(|kind| kind.code() == code);
        kind.ok_or(format!("expected AC, WA, TLE or RTE, found \"{code}\""))
    };
    list.words().into_iter().map(kind).collect()
}

/// Of one number, or of the two ends of a range.
fn points(score: &Node) -> Result<Condition, String> {
    let (least, most) = match score {
        Node::List(ends) if ends.len() == 2 => (&ends[0], &ends[1]),
        _ => (score, score),
    };
    let bound = |end: &Node| {
        end.as_number("score", POINTS).map(|end| end.map_or(Bound::Unbounded, Bound::Included))
    };
    Ok(Condition::Points((bound(least)?, bound(most)?)))
}

/// Matches what `glob` does, and all that lies below that.
fn pattern(glob: &str) -> Option<Regex> {
    let part = |c: char| match c {
        '*' => "[^/]*".into(),
        '{' => "(?:".into(),
        ',' if glob.contains('{') => "|".into(),
        '}' => ")".into(),
        _ => regex_lite::escape(&c.to_string()),
    };
    let parts: String = glob.trim_end_matches('/').chars().map(part).collect();
    Regex::new(&format!("^(?:{parts})(?:/|$)")).ok()
}
