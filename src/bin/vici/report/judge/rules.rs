//! The messages on stderr about the rules in use, and about those that are not followed.

use std::collections::BTreeSet;
use std::time::Duration;

use vici::escape;

use crate::judge::referee::Referee;
use crate::judge::rules::TimeSource;
use crate::judge::set::Set;
use crate::judge::set::config::{Check, Requirement, SetFormat, Timing};
use crate::status::log;

/// Names the set's rules, if it has any, and warns of each that is not followed.
pub fn announce(set: &Set, referee: &Referee) {
    let rules = &referee.rules;
    if let Some(format) = rules.format {
        let format = match format {
            SetFormat::KattisLegacy => "Kattis (legacy)",
            SetFormat::Kattis2025 => "Kattis (2025-09)",
            SetFormat::Dmoj => "DMOJ",
        };
        let seconds = rules.time_limit.as_secs_f64();
        let time = match rules.time_source {
            TimeSource::Given => format!("time limit {seconds} s"),
            TimeSource::Default => format!("time limit {seconds} s, as the set gives none"),
            TimeSource::Derived(_) => "time limit from the accepted submissions".into(),
        };
        let memory = match referee.memory_limit() {
            Some(bytes) if bytes % (1 << 20) == 0 => format!("memory limit {} MiB", bytes >> 20),
            Some(bytes) => format!("memory limit {} MB", bytes as f64 / 1e6),
            None => "no memory limit".into(),
        };
        let name = escape::path(&set.path);
        let checks = describe_checks(&rules.checks);
        log(format_args!("{name}: rules of {format}: {checks}; {time}; {memory}"));
    }
    warn_of_unmet(set, &rules.unmet);
}

pub fn warn_of_unmet(set: &Set, unmet: &BTreeSet<Requirement>) {
    for requirement in unmet {
        log(format_args!("{}: warning: the set asks for {requirement}", escape::path(&set.path)));
    }
}

/// Explains a time limit that was derived from the accepted submissions.
pub fn describe_time_limit(limit: Duration, slowest: Option<Duration>, timing: Timing) -> String {
    let multiplier = timing.multiplier;
    let reason = match slowest.as_ref().map(Duration::as_secs_f64) {
        Some(run) => format!("{multiplier} times the slowest accepted run, {run:.3} s, rounded up"),
        None => "vici's default, as no accepted submission could be timed".into(),
    };
    format!("time limit {} s: {reason}", limit.as_secs_f64())
}

fn describe_checks(checks: &[Check]) -> String {
    let kinds: BTreeSet<String> = checks.iter().map(describe_check).collect();
    match Vec::from_iter(kinds).as_slice() {
        [] => "no cases".into(),
        [only] => only.clone(),
        [first, second] => format!("by group, {first}, or {second}"),
        kinds => format!("by group, {} kinds of check", kinds.len()),
    }
}

fn describe_check(check: &Check) -> String {
    let paths = check.checkers.iter().map(|checker| escape::path(checker.sources.path()));
    match paths.reduce(|all, next| format!("{all} and {next}")) {
        Some(paths) => format!("checked by {paths}"),
        None => check.comparison.to_string(),
    }
}
