//! Resolves the rules for a run: the user's flags override the set's rules, and those the defaults.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use vici::Options;

use super::compare::{Comparison, Split};
use super::program::Style;
use super::set::Set;
use super::set::config::{Check, Requirement, SetFormat, Timing};
use super::tolerance::Tolerance;
use super::{Error, Problem, Result, checker};

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(2);

pub struct Flags<'a> {
    /// `None` if only the set knows the answers.
    pub problem: Option<&'static dyn Problem>,
    pub time_limit: Option<Duration>,
    pub memory_limit: Option<u64>,
    pub tolerance: Option<f64>,
    pub checker: Option<&'a Path>,
    pub set_checker: bool,
    /// The package's own submissions are graded, so its code may run.
    pub grades_package: bool,
    pub languages: Option<&'a Path>,
    pub style: Option<Style>,
    /// The glob that chooses a submission's program.
    pub entry: Option<&'a str>,
    pub options: Options,
}

pub struct Rules {
    /// The judge whose rules these are, unless they are vici's.
    pub format: Option<SetFormat>,
    pub time_limit: Duration,
    pub time_source: TimeSource,
    pub memory_limit: Option<u64>,
    /// By case, with only the checkers that are run.
    pub checks: Vec<Check>,
    /// What the set asks for and does not get.
    pub unmet: BTreeSet<Requirement>,
}

#[derive(Clone, Copy)]
pub enum TimeSource {
    /// By a flag, or by the set.
    Given,
    Default,
    /// It is the default until the accepted submissions have been timed.
    Derived(Timing),
}

impl Rules {
    pub fn resolve(flags: &Flags<'_>, set: &Set) -> Result<Self> {
        let config = &set.config;
        // A problem that vici knows has rules of its own.
        let format = config.format.filter(|_| flags.problem.is_none());
        let is_overridden = flags.checker.is_some() || flags.tolerance.is_some();
        let runs_set_checker =
            flags.set_checker || (flags.grades_package && format.is_some() && !is_overridden);
        if let Some(error) = &config.error
            && (flags.problem.is_none() || runs_set_checker)
        {
            return Err(error.clone());
        }
        if runs_set_checker {
            use Requirement::{CheckerScores, Grader, Interaction, UnknownChecker};
            // With any of these, the set's checker would give no verdict that vici can use.
            for rule in &config.requirements {
                if matches!(rule, Interaction | Grader | CheckerScores | UnknownChecker(_)) {
                    return Err(Error::for_path_escaped(
                        &set.path,
                        format_args!("the set asks for {rule}"),
                    ));
                }
            }
            if config.format.is_none() && config.checker.is_none() {
                let cause = "--set-checker: the set has no checker of its own";
                return Err(Error::for_path_escaped(&set.path, cause));
            }
        }

        let given = flags.checker.map(checker::from_path).transpose()?;
        let mut unmet = config.requirements.clone();
        let mut checks = Vec::new();
        for case in &set.cases {
            let mut check = case.check.clone().unwrap_or_default();
            unmet.extend(requirement(&check, flags.problem));
            if let Some(problem) = flags.problem {
                check.comparison = problem.comparison();
                check.output_limit = None;
            }
            if let Some(tolerance) = flags.tolerance {
                check.comparison = check.comparison.with_tolerance(Tolerance::Decimal(tolerance));
            }
            if runs_set_checker {
                check.checkers.extend(config.checker.clone());
            } else {
                check.checkers = given.iter().cloned().collect();
            }
            checks.push(check);
        }
        let has_checker = checks.iter().any(|check| !check.checkers.is_empty());
        unmet.retain(|requirement| match requirement {
            Requirement::Tolerance => !has_checker && flags.tolerance.is_none(),
            Requirement::Checker | Requirement::UnknownChecker(_) | Requirement::ExactSpaces => {
                !has_checker
            }
            Requirement::Other(_) => flags.problem.is_none(),
            Requirement::Interaction | Requirement::Grader | Requirement::CheckerScores => true,
        });

        let mut time_limit = flags.time_limit;
        if time_limit.is_none() && format.is_some() {
            time_limit = config.time_limit.clone().transpose()?;
        }
        let mut memory_limit = flags.memory_limit;
        if memory_limit.is_none() && format.is_some() {
            memory_limit = config.memory_limit.clone().transpose()?;
        }
        let time_source = match (time_limit, format.and(config.timing)) {
            (Some(_), _) => TimeSource::Given,
            (None, Some(timing)) if flags.grades_package => TimeSource::Derived(timing),
            (None, _) => TimeSource::Default,
        };
        let time_limit = time_limit.unwrap_or(DEFAULT_TIME_LIMIT);
        Ok(Self { format, time_limit, time_source, memory_limit, checks, unmet })
    }
}

/// What `check` asks for that takes a checker or a flag, if `problem` replaces its comparison.
fn requirement(check: &Check, problem: Option<&dyn Problem>) -> Option<Requirement> {
    let built_in = problem.map(Problem::comparison);
    let counts_spaces = matches!(
        check.comparison.split,
        Split::TokensAndSpaces | Split::Lines | Split::TrimmedLines
    );
    if counts_spaces && built_in == Some(Comparison::LINES) {
        None
    } else if !check.checkers.is_empty() {
        Some(Requirement::Checker)
    } else if built_in.is_none() {
        None
    } else if check.comparison.tolerance.is_some() {
        Some(Requirement::Tolerance)
    } else {
        counts_spaces.then_some(Requirement::ExactSpaces)
    }
}
