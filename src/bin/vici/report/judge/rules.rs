//! Which rules a judging goes by, and which of the set's it does not.

use std::collections::BTreeSet;
use std::time::Duration;

use vici::escape;

use crate::judge::rules::{Rules, TimeSource};
use crate::judge::set::Set;
use crate::judge::set::config::{Check, Requirement, Timing};
use crate::status::say;

/// Says nothing of a set that has no rules of its own, and asks for none.
pub fn announce(set: &Set, rules: &Rules) {
    if let Some(format) = rules.format {
        let seconds = rules.time_limit.as_secs_f64();
        let time = match rules.time_source {
            TimeSource::Given => format!("time limit {seconds} s"),
            TimeSource::Default => format!("time limit {seconds} s, as the set gives none"),
            TimeSource::Derived(_) => "time limit from the accepted submissions".into(),
        };
        let memory = match rules.memory_limit {
            Some(bytes) if bytes.is_multiple_of(1 << 20) => {
                format!("memory limit {} MiB", bytes >> 20)
            }
            Some(bytes) => format!("memory limit {} MB", bytes as f64 / 1e6),
            None => "no memory limit".into(),
        };
        let (name, format, checks) = (escape::path(&set.path), format.name(), checks(rules));
        say(format_args!("{name}: rules of {format}: {checks}; {time}; {memory}"));
    }
    warn_of_unmet(set, &rules.unmet);
}

pub fn warn_of_unmet(set: &Set, unmet: &BTreeSet<Requirement>) {
    for requirement in unmet {
        say(format_args!("{}: warning: the set asks for {requirement}", escape::path(&set.path)));
    }
}

/// How a package's time limit came about.
pub fn derivation(limit: Duration, slowest: Option<Duration>, timing: Timing) -> String {
    let reason = match slowest {
        Some(slowest) => format!(
            "{} times the slowest accepted run, {:.3} s, rounded up",
            timing.multiplier,
            slowest.as_secs_f64()
        ),
        None => "vici's default, as no accepted submission could be timed".into(),
    };
    format!("time limit {} s: {reason}", limit.as_secs_f64())
}

fn checks(rules: &Rules) -> String {
    let kinds: BTreeSet<String> = rules.checks.iter().map(check).collect();
    match Vec::from_iter(kinds).as_slice() {
        [] => "no cases".into(),
        [only] => only.clone(),
        [first, second] => format!("by group, {first}, or {second}"),
        kinds => format!("by group, {} kinds of check", kinds.len()),
    }
}

fn check(check: &Check) -> String {
    let paths = check.checkers.iter().map(|checker| escape::path(checker.sources.path()));
    match paths.reduce(|all, next| format!("{all} and {next}")) {
        Some(paths) => format!("checked by {paths}"),
        None => check.comparison.to_string(),
    }
}
