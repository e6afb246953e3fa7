//! Reads a DMOJ problem from its `init.yml`.

mod cases;
mod checkers;
mod patterns;
mod points;
mod settings;

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use cases::Finder;
use serde_json::Value;
use settings::CaseSettings;

use super::config::{SECONDS, SetFormat, needs_flag, unsupported};
use super::tree::{DMOJ_CONFIG, Tree};
use super::{Answer, Set, archive, yaml};
use crate::judge::scoring::Scoring;
use crate::judge::{Error, Result};

const UNSUPPORTED_KEYS: [&str; 6] =
    ["custom_judge", "file_io", "interactive", "output_only", "signature_grader", "symlinks"];
/// The range of a valid memory limit, in KiB. A smaller one was meant in another unit.
const KIBIBYTES: RangeInclusive<f64> = 4096.0..=1e12;

/// Adds the cases to `set`, with their rules. The outer error is for cases that cannot be found, and
/// the inner one for their rules.
pub fn read(problem: &Tree, set: &mut Set) -> Result<Result<Option<Scoring>>> {
    let file = &problem.files[Path::new(DMOJ_CONFIG)];
    let fail = |cause: String| Error::for_path(file.path(), cause);
    let yaml = yaml::read_1_1(file, &["in", "out"])?;
    check_for_python(&yaml).map_err(fail)?;
    set.config.format = Some(SetFormat::Dmoj);
    let top = CaseSettings::default().with(&yaml);

    let mut archive = None;
    let mut used = HashSet::new();
    if let Some(name) = yaml::text(&yaml["archive"]) {
        let missing = || fail(format!("the archive {name} is not beside it"));
        let (path, zip) = problem.get(&name).ok_or_else(missing)?;
        used.insert(path.clone());
        archive = Some(archive::open(zip)?);
    }
    let data = archive.as_ref().unwrap_or(problem);
    let finder = Finder { problem, data, set, settings: Vec::new(), used };
    let cases = finder.find(&top).map_err(fail)?;

    let limit = |key, range, flag| {
        let limit = if cases.iter().any(|case| case.overrides(key)) {
            Err(unsupported(&format!("a {key} for some of its cases")))
        } else {
            yaml::number(top.get(key), key, range)
        };
        limit.map_err(|cause| needs_flag(file.path(), &cause, flag)).transpose()
    };
    let seconds = limit("time_limit", SECONDS, "--time-limit");
    set.config.time_limit = seconds.map(|seconds| seconds.map(Duration::from_secs_f64));
    let kibibytes = limit("memory_limit", KIBIBYTES, "--memory-limit");
    set.config.memory_limit = kibibytes.map(|kibibytes| Ok((kibibytes? * 1024.0) as u64));
    Ok(read_rules(problem, &cases, set).map(Some).map_err(fail))
}

/// `cases` has the settings of each of the set's, which are in DMOJ's order.
fn read_rules(problem: &Tree, cases: &[CaseSettings], set: &mut Set) -> Result<Scoring, String> {
    let mut checkers = HashMap::new();
    for (settings, case) in cases.iter().zip(&mut set.cases) {
        let is_set = |key: &&str| yaml::is_true(settings.get(key));
        if let Some(key) = UNSUPPORTED_KEYS.into_iter().find(is_set) {
            return Err(unsupported(key));
        } else if is_set(&"generator") && matches!(case.answer, Answer::Missing(_)) {
            return Err(unsupported("a generator"));
        }
        let checker = settings.get("checker");
        let shared = checkers.entry(checker).or_insert_with(|| checkers::read(problem, checker));
        case.check = checkers::for_case(shared.clone(), settings)?;
    }
    points::scoring(cases, &mut set.cases)
}

/// Looks at any depth for the keys whose values DMOJ runs.
fn check_for_python(value: &Value) -> Result<(), String> {
    match value {
        Value::Array(items) => items.iter().try_for_each(check_for_python),
        Value::Object(map) => match map.keys().find(|key| key.ends_with('+')) {
            Some(key) => Err(format!("the key \"{key}\" holds Python, which vici does not run")),
            None => map.values().try_for_each(check_for_python),
        },
        _ => Ok(()),
    }
}
