//! The messages on stderr about a set, and about the rules in use.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;

use vici::escape;

use crate::judge::grade::timing::DerivedLimit;
use crate::judge::referee::Referee;
use crate::judge::rules::TimeSource;
use crate::judge::set::Set;
use crate::judge::set::config::{Check, SetFormat};
use crate::status::log;

/// Names the set's rules, if it has any. `is_confined` is about the programs that are to be judged.
pub fn announce(set: &Set, referee: &Referee, is_confined: bool) {
    let rules = &referee.rules;
    let name = escape::path(&set.path);
    let format = match (rules.format, referee.problem) {
        (Some(SetFormat::KattisLegacy), _) => "Kattis (legacy)",
        (Some(SetFormat::Kattis2025), _) => "Kattis (2025-09)",
        (Some(SetFormat::Dmoj), _) => "DMOJ",
        (Some(SetFormat::Polygon), _) => "Polygon",
        (None, None) if rules.runs_set_checker => "vici",
        (None, Some(problem)) if rules.replaces_set_checker => {
            let problem = problem.name;
            return log(format_args!(
                "{name}: rules of {problem}, not the set's checker; see --set-checker"
            ));
        }
        (None, _) => return,
    };
    let seconds = rules.time_limit.as_secs_f64();
    let time = match rules.time_source {
        TimeSource::Given | TimeSource::DerivedWithout(_) => format!("time limit {seconds} s"),
        TimeSource::Default => format!("time limit {seconds} s, as the set gives none"),
        TimeSource::ToDerive(_) => "time limit from the accepted submissions".into(),
    };
    let memory = match referee.memory_limit(is_confined) {
        Some(bytes) if bytes % (1 << 20) == 0 => format!("memory limit {} MiB", bytes >> 20),
        Some(bytes) => format!("memory limit {} MB", bytes as f64 / 1e6),
        None => "no memory limit".into(),
    };
    let interaction = if rules.is_interactive { "interactive, " } else { "" };
    let checks = describe_checks(&rules.checks);
    log(format_args!("{name}: rules of {format}: {interaction}{checks}; {time}; {memory}"));
}

/// For what cannot change a mark.
pub fn warn(path: &Path, warning: impl Display) {
    log(format_args!("{}: warning: {warning}", escape::path(path)));
}

pub fn describe_time_limit(derived: &DerivedLimit) -> String {
    let multiplier = derived.timing.multiplier;
    let reason = match derived.slowest.map(|slowest| slowest.as_secs_f64()) {
        Some(run) => format!("{multiplier} times the slowest accepted run, {run:.3} s, rounded up"),
        None => "the lowest that the set allows, as no accepted submission was timed".into(),
    };
    format!("time limit {} s: {reason}", derived.limit.as_secs_f64())
}

fn describe_checks(checks: &[Check]) -> String {
    let kinds: BTreeSet<String> = checks.iter().map(describe_check).collect();
    match Vec::from_iter(kinds).as_slice() {
        [] => "no cases".into(),
        [only] => only.clone(),
        [first, ..] => format!("by group, {first}, among others"),
    }
}

fn describe_check(check: &Check) -> String {
    match &check.checker {
        Some(checker) => format!("checked by {}", escape::path(checker.sources.path())),
        None => check.comparison.to_string(),
    }
}
