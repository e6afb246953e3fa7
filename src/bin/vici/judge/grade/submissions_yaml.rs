//! Reads the `submissions.yaml` of a Kattis package in the format 2025-09.

use std::mem::discriminant;
use std::ops::Bound;
use std::path::Path;

use regex_lite::Regex;
use serde_json::Value;
use vici::escape;

use crate::judge::expectation::{Condition, Expectation, KATTIS_VERDICTS, TimeBound};
use crate::judge::set::Set;
use crate::judge::set::config::{SetFormat, unsupported};
use crate::judge::set::yaml::{self, POINTS};
use crate::judge::verdict::Verdict;
use crate::judge::{Error, Fault, Result};

const FILE: &str = "submissions.yaml";

#[derive(Default)]
pub struct SubmissionsYaml {
    entries: Vec<Entry>,
    /// One for each rule that vici does not check. None of those can change a verdict.
    pub faults: Vec<Fault>,
}

struct Entry {
    glob: String,
    regex: Regex,
    conditions: Vec<Condition>,
    /// `Some(None)` opts out.
    time_bound: Option<Option<TimeBound>>,
    /// A key that says how to build the submission, which vici does not follow.
    build_key: Option<String>,
}

impl SubmissionsYaml {
    pub fn read(set: &Set) -> Result<Self> {
        let mut read = Self::default();
        let file = set.config.submissions.as_ref().and_then(|tree| tree.get(FILE));
        let (Some((_, file)), Some(SetFormat::Kattis2025)) = (file, set.config.format) else {
            return Ok(read);
        };
        for (glob, keys) in yaml::read_1_1(file, &[])?.as_object().into_iter().flatten() {
            let invalid =
                |cause: String| Error::for_path(file.path(), format_args!("{glob}: {cause}"));
            let regex =
                glob_regex(glob).ok_or_else(|| invalid("its braces do not match".into()))?;
            let (conditions, time_bound, build_key) = Default::default();
            let mut entry = Entry { glob: glob.clone(), regex, conditions, time_bound, build_key };
            for (key, value) in keys.as_object().into_iter().flatten() {
                if !entry.read_key(key, value).map_err(invalid)? {
                    let detail =
                        escape::text(format!("{glob}: vici does not check {key}").as_bytes());
                    read.faults.push(Fault { name: escape::path(file.path()), detail });
                }
            }
            read.entries.push(entry);
        }
        Ok(read)
    }

    /// For the submission at `path` inside `submissions`. The entry for its folder replaces the
    /// conditions of the same kinds, and any other glob adds to them. An error says why the submission
    /// cannot be built.
    pub fn apply(&self, path: &Path, expectation: &mut Expectation) -> Result<()> {
        let names: Vec<_> = path.iter().map(|name| name.to_string_lossy()).collect();
        let path = names.join("/");
        let mut support = Ok(());
        let mut added = Vec::new();
        for entry in self.entries.iter().filter(|entry| entry.regex.is_match(&path)) {
            for new in &entry.conditions {
                if entry.glob == names[0] {
                    expectation.conditions.retain(|old| discriminant(old) != discriminant(new));
                }
                added.push(new.clone());
            }
            expectation.time_bound = entry.time_bound.unwrap_or(expectation.time_bound);
            if let Some(key) = &entry.build_key {
                support = Err(Error::Unsupported(unsupported(&format!("{key} in {FILE}"))));
            }
        }
        expectation.conditions.append(&mut added);
        support
    }
}

impl Entry {
    /// Returns whether vici knows `key`.
    fn read_key(&mut self, key: &str, value: &Value) -> Result<bool, String> {
        match key {
            "permitted" => self.conditions.push(Condition::Permitted(parse_verdicts(value)?)),
            "required" => self.conditions.push(Condition::Required(parse_verdicts(value)?)),
            "score" => self.conditions.push(parse_score(value)?),
            "use_for_time_limit" if value == "lower" => {
                self.time_bound = Some(Some(TimeBound::Lower))
            }
            "use_for_time_limit" if value == "upper" => {
                self.time_bound = Some(Some(TimeBound::Upper));
                self.conditions.push(Condition::Required(vec![Verdict::TimeLimit]));
            }
            "use_for_time_limit" => self.time_bound = (!yaml::is_true(value)).then_some(None),
            "language" | "entrypoint" => self.build_key = Some(key.into()),
            "authors" | "model_solution" => {}
            _ => return Ok(false),
        }
        Ok(true)
    }
}

fn parse_verdicts(list: &Value) -> Result<Vec<Verdict>, String> {
    let parse = |code: String| {
        let verdict = KATTIS_VERDICTS.into_iter().find(|verdict| verdict.code() == code);
        verdict.ok_or(format!("expected AC, WA, TLE or RTE, found \"{code}\""))
    };
    yaml::words(list).into_iter().map(parse).collect()
}

/// A score is one number, or the two ends of a range.
fn parse_score(score: &Value) -> Result<Condition, String> {
    let bound = |end: &Value| {
        yaml::number(end, "score", POINTS).map(|end| end.map_or(Bound::Unbounded, Bound::Included))
    };
    Ok(Condition::Points(match score {
        Value::Array(ends) if ends.len() == 2 => (bound(&ends[0])?, bound(&ends[1])?),
        _ => (bound(score)?, bound(score)?),
    }))
}

/// Matches what `glob` does, and every path below that.
fn glob_regex(glob: &str) -> Option<Regex> {
    let translate = |c: char| match c {
        '*' => "[^/]*".into(),
        '{' => "(?:".into(),
        ',' if glob.contains('{') => "|".into(),
        '}' => ")".into(),
        _ => regex_lite::escape(&c.to_string()),
    };
    let body: String = glob.trim_end_matches('/').chars().map(translate).collect();
    Regex::new(&format!("^(?:{body})(?:/|$)")).ok()
}
