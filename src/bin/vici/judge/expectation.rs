//! What is expected of a submission, by its folder and by a package's `submissions.yaml`.

use std::collections::BTreeSet;
use std::mem::discriminant;
use std::ops::{Bound, RangeBounds};
use std::path::Path;

use regex_lite::Regex;

use crate::judge::set::config::{Requirement, SetFormat};
use crate::judge::set::{Node, POINTS, Set};
use crate::judge::verdict::CaseResult;
use crate::judge::verdict::Verdict::{self, Accepted, RuntimeError, TimeLimit, WrongAnswer};
use crate::judge::{Error, Result};

/// Each verdict folder, and its label in the reports.
const FOLDERS: [(&str, &str); 8] = [
    ("accepted", "AC"),
    ("partially_accepted", "PARTIAL"),
    ("wrong_answer", "WA"),
    ("time_limit_exceeded", "TLE"),
    ("run_time_error", "RTE"),
    ("brute_force", "BRUTE_FORCE"),
    ("rejected", "REJECTED"),
    ("compile_error", "CE"),
];
const KATTIS_VERDICTS: [Verdict; 4] = [Accepted, WrongAnswer, TimeLimit, RuntimeError];
const OVERRIDES_FILE: &str = "submissions.yaml";

pub struct Expectation {
    pub label: &'static str,
    /// All must hold.
    pub conditions: Vec<Condition>,
}

#[derive(Clone)]
pub enum Condition {
    /// The whole submission gets this verdict.
    Verdict(Verdict),
    /// Every case gets one of these.
    Permitted(Vec<Verdict>),
    /// Some case gets one of these.
    Required(Vec<Verdict>),
    Points((Bound<f64>, Bound<f64>)),
}

/// `None` unless `name` is that of a verdict folder.
pub fn folder_label(name: &str) -> Option<&'static str> {
    FOLDERS.iter().find(|(folder, _)| *folder == name).map(|(_, label)| *label)
}

impl Expectation {
    /// Any folder other than a verdict folder gives no conditions.
    pub fn for_folder(name: &str, set: &Set) -> Self {
        use Condition::{Permitted, Points, Required};
        let some_of = |permitted: &[Verdict], required: &[Verdict]| {
            vec![Permitted(permitted.to_vec()), Required(required.to_vec())]
        };
        let failure = |verdict| match (set.config.format, verdict) {
            (None | Some(SetFormat::Dmoj), _) => vec![Condition::Verdict(verdict)],
            (Some(SetFormat::KattisLegacy), RuntimeError) => vec![Required(vec![RuntimeError])],
            (Some(SetFormat::KattisLegacy), TimeLimit) => {
                some_of(&[Accepted, WrongAnswer, TimeLimit], &[TimeLimit])
            }
            _ => some_of(&[Accepted, verdict], &[verdict]),
        };
        let any_failure = Required(vec![WrongAnswer, TimeLimit, RuntimeError]);
        let conditions = match name {
            "accepted" => vec![Permitted(vec![Accepted])],
            "wrong_answer" => failure(WrongAnswer),
            "time_limit_exceeded" => failure(TimeLimit),
            "run_time_error" => failure(RuntimeError),
            "brute_force" => {
                some_of(&[Accepted, TimeLimit, RuntimeError], &[TimeLimit, RuntimeError])
            }
            "rejected" => vec![any_failure],
            "compile_error" => vec![Condition::Verdict(Verdict::CompileError)],
            "partially_accepted" => {
                let below = |max| Points((Bound::Unbounded, Bound::Excluded(max)));
                let not_failed = match set.scoring.max_points {
                    _ if set.config.format == Some(SetFormat::KattisLegacy) => {
                        Condition::Verdict(Accepted)
                    }
                    Some(_) => Points((Bound::Excluded(0.0), Bound::Unbounded)),
                    None => Required(vec![Accepted]),
                };
                vec![set.scoring.max_points.map_or(any_failure, below), not_failed]
            }
            _ => Vec::new(),
        };
        Self { label: folder_label(name).unwrap_or("CUSTOM"), conditions }
    }

    pub fn is_met(&self, verdict: Verdict, points: Option<f64>, cases: &[CaseResult]) -> bool {
        if Verdict::NOT_RUN.contains(&verdict) {
            return matches!(self.conditions[..], [Condition::Verdict(only)] if only == verdict);
        }
        self.conditions.iter().all(|condition| match condition {
            Condition::Verdict(RuntimeError) if verdict == Verdict::MemoryLimit => true,
            Condition::Verdict(expected) => verdict == *expected,
            Condition::Permitted(verdicts) => cases.iter().all(|case| is_among(case, verdicts)),
            Condition::Required(verdicts) => cases.iter().any(|case| is_among(case, verdicts)),
            Condition::Points(range) => points.is_some_and(|points| range.contains(&points)),
        })
    }

    pub fn forbids(&self, case: &CaseResult) -> bool {
        self.conditions.iter().any(|condition| match condition {
            Condition::Permitted(verdicts) => !is_among(case, verdicts),
            _ => false,
        })
    }

    /// The index of the first of `cases` after which no other can change whether it is met, other
    /// than through the submission's verdict and points.
    pub fn settled_at<'a>(
        &self,
        cases: impl Iterator<Item = &'a CaseResult> + Clone,
    ) -> Option<usize> {
        if let Some(forbidden) = cases.clone().find(|case| self.forbids(case)) {
            return Some(forbidden.index);
        }
        let permits_all = |list: &[Verdict]| KATTIS_VERDICTS.iter().all(|one| list.contains(one));
        let mut last = 0;
        for condition in &self.conditions {
            match condition {
                Condition::Permitted(verdicts) if !permits_all(verdicts) => return None,
                Condition::Required(verdicts) => {
                    last = last.max(cases.clone().find(|case| is_among(case, verdicts))?.index);
                }
                _ => {}
            }
        }
        Some(last)
    }
}

/// To Kattis, too much memory is a crash, and too much output is a wrong answer.
fn is_among(case: &CaseResult, verdicts: &[Verdict]) -> bool {
    verdicts.contains(&match case.verdict {
        Verdict::MemoryLimit => RuntimeError,
        Verdict::OutputLimit => WrongAnswer,
        verdict => verdict,
    })
}

/// The `submissions.yaml` of a Kattis package in the format 2025-09.
#[derive(Default)]
pub struct Overrides {
    entries: Vec<Override>,
    /// Its keys that vici does not check.
    pub unmet: BTreeSet<Requirement>,
}

struct Override {
    glob: String,
    regex: Regex,
    conditions: Vec<Condition>,
}

impl Overrides {
    pub fn read(set: &Set) -> Result<Self> {
        let mut overrides = Self::default();
        let folder = set.config.submissions.as_ref();
        let file = folder.and_then(|tree| tree.files.get(Path::new(OVERRIDES_FILE)));
        let (Some(file), Some(SetFormat::Kattis2025)) = (file, set.config.format) else {
            return Ok(overrides);
        };
        for (glob, keys) in Node::read(file)?.pairs() {
            let invalid =
                |cause: String| Error::for_path(file.path(), format_args!("{glob}: {cause}"));
            let mut conditions = Vec::new();
            for (key, value) in keys.pairs() {
                let condition = match key.as_str() {
                    "permitted" => parse_verdicts(value).map(Condition::Permitted),
                    "required" => parse_verdicts(value).map(Condition::Required),
                    "score" => parse_score(value),
                    "authors" | "model_solution" => continue,
                    _ => {
                        let rule = format!("{key} in {OVERRIDES_FILE}");
                        overrides.unmet.insert(Requirement::other(&rule));
                        continue;
                    }
                };
                conditions.push(condition.map_err(invalid)?);
            }
            let regex =
                glob_regex(glob).ok_or_else(|| invalid("its braces do not match".into()))?;
            overrides.entries.push(Override { glob: glob.clone(), regex, conditions });
        }
        Ok(overrides)
    }

    /// For the submission at `path` inside `submissions`. The entry for its folder replaces the
    /// conditions of the same kinds, and any other glob adds to them.
    pub fn apply(&self, path: &Path, expectation: &mut Expectation) {
        let names: Vec<_> = path.iter().map(|name| name.to_string_lossy()).collect();
        let path = names.join("/");
        let mut added = Vec::new();
        for entry in self.entries.iter().filter(|entry| entry.regex.is_match(&path)) {
            for new in &entry.conditions {
                if entry.glob == names[0] {
                    expectation.conditions.retain(|old| discriminant(old) != discriminant(new));
                }
                added.push(new.clone());
            }
        }
        expectation.conditions.append(&mut added);
    }
}

fn parse_verdicts(list: &Node) -> Result<Vec<Verdict>, String> {
    let parse = |code: &str| {
        let verdict = KATTIS_VERDICTS.into_iter().find(|verdict| verdict.code() == code);
        verdict.ok_or(format!("expected AC, WA, TLE or RTE, found \"{code}\""))
    };
    list.words().into_iter().map(parse).collect()
}

/// A score is one number, or the two ends of a range.
fn parse_score(score: &Node) -> Result<Condition, String> {
    let bound = |end: &Node| {
        end.as_number("score", POINTS).map(|end| end.map_or(Bound::Unbounded, Bound::Included))
    };
    Ok(Condition::Points(match score {
        Node::List(ends) if ends.len() == 2 => (bound(&ends[0])?, bound(&ends[1])?),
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
