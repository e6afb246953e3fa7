//! Resolves the rules for a run: the user's flags override the set's rules, and those the defaults.

use std::path::Path;
use std::time::Duration;

use super::compare::LINE_CHECKER;
use super::program::Style;
use super::set::config::{BuildLimits, Check, Config, Protocol, SetFormat, Timing};
use super::set::{Case, Set, checker_at};
use super::tolerance::Tolerance;
use super::{Error, Problem, Result};

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct Flags<'a> {
    /// `None` if only the set knows the answers.
    pub problem: Option<&'static Problem>,
    pub time_limit: Option<Duration>,
    pub memory_limit: Option<u64>,
    pub tolerance: Option<f64>,
    pub checker: Option<&'a Path>,
    pub set_checker: bool,
    pub style: Option<Style>,
    /// The glob that chooses a submission's program.
    pub entry: Option<&'a str>,
}

pub struct Rules {
    /// The judge whose rules these are, unless they are vici's.
    pub format: Option<SetFormat>,
    pub time_limit: Duration,
    pub time_source: TimeSource,
    pub memory_limit: Option<u64>,
    pub build_limits: BuildLimits,
    /// As in the set's configuration.
    pub safety_margin: f64,
    pub is_interactive: bool,
    /// By case, with only the checker that is run.
    pub checks: Vec<Check>,
    /// The checker that is run is the set's own.
    pub runs_set_checker: bool,
    /// The comparison of a built-in problem stands in for a checker of the set's that may differ.
    pub replaces_set_checker: bool,
}

#[derive(Clone)]
pub enum TimeSource {
    /// By a flag or by the set, or it has been derived.
    Given,
    Default,
    /// It is the default until the accepted submissions have been timed.
    ToDerive(Timing),
    /// It may be too low, since this accepted submission could not be timed. The name is safe to show.
    DerivedWithout(String),
}

impl Rules {
    /// It fails if the set has a rule that vici does not follow, and that no flag overrides.
    pub fn resolve(flags: Flags<'_>, set: &Set) -> Result<Self> {
        let config = &set.config;
        config.error.clone().map_or(Ok(()), Err)?;
        let is_overridden = flags.checker.is_some() || flags.tolerance.is_some();
        let uses_set_check = flags.set_checker || (flags.problem.is_none() && !is_overridden);
        let given = flags.checker.map(checker_at).transpose()?;
        let mut checks = Vec::new();
        for case in &set.cases {
            let mut check = case.check.clone();
            if uses_set_check {
                check.error.clone().map_or(Ok(()), Err)?;
            } else {
                check.checker.clone_from(&given);
            }
            if let Some(problem) = flags.problem {
                check.comparison = problem.comparison;
                (check.output_limit, check.stderr_limit) = Default::default();
            }
            if let Some(tolerance) = flags.tolerance {
                check.comparison = check.comparison.with_tolerance(Tolerance::Decimal(tolerance));
            }
            check_needs(&check, flags, set).map_err(|cause| Error::for_path(&set.path, cause))?;
            checks.push(check);
        }

        // A problem that vici knows has limits of its own.
        let limits = if flags.problem.is_some() { &Config::default() } else { config };
        let time_limit = flags.time_limit.map(Ok).or(limits.time_limit.clone()).transpose()?;
        Ok(Self {
            format: limits.format,
            time_limit: time_limit.unwrap_or(DEFAULT_TIME_LIMIT),
            time_source: match time_limit {
                Some(_) => TimeSource::Given,
                None => limits.timing.map_or(TimeSource::Default, TimeSource::ToDerive),
            },
            memory_limit: flags.memory_limit.map(Ok).or(limits.memory_limit.clone()).transpose()?,
            build_limits: limits.build_limits,
            safety_margin: limits.safety_margin.unwrap_or(1.0),
            is_interactive: config.is_interactive,
            runs_set_checker: uses_set_check && checks.iter().any(|it| it.checker.is_some()),
            replaces_set_checker: !uses_set_check
                && !is_overridden
                && set.cases.iter().any(has_other_checker),
            checks,
        })
    }

    /// Whether the time limit is on CPU time. DMOJ and vici count sleep too.
    pub fn counts_cpu_time(&self) -> bool {
        self.format.is_some_and(|format| format != SetFormat::Dmoj)
    }
}

/// Fails if the set or a flag needs a checker that `check` lacks.
fn check_needs(check: &Check, flags: Flags<'_>, set: &Set) -> Result<(), &'static str> {
    let protocol = check.checker.as_ref().map(|checker| checker.protocol);
    if set.config.is_interactive && (flags.problem.is_some() || protocol != Some(Protocol::Kattis))
    {
        Err("it is interactive, which takes the problem \"any\" and the package's own validator")
    } else if protocol.is_none() && check.scores.is_required() {
        Err("its points come from a checker, and none is in use")
    } else if protocol.is_none() && flags.set_checker && set.config.format.is_none() {
        Err("--set-checker: the set has no checker of its own")
    } else {
        Ok(())
    }
}

/// Whether `case` has a checker, other than the one that `judge pack` writes.
fn has_other_checker(case: &Case) -> bool {
    let path = case.check.checker.as_ref().map(|checker| checker.sources.path());
    case.check.error.is_some()
        || path.is_some_and(|path| path.file_stem() != Some(LINE_CHECKER.as_ref()))
}
