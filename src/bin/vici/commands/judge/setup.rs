//! The arguments that the commands which run programs share, and the set-up that follows from them.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use vici::escape;

use super::open_sets;
use crate::commands::flags::ThreadsFlag;
use crate::exclude::Excludes;
use crate::judge::grade::timing::derive_time_limit;
use crate::judge::program::Style;
use crate::judge::referee::Referee;
use crate::judge::rules::{Flags, Rules, TimeSource};
use crate::judge::run::Sandbox;
use crate::judge::set::{self, Set};
use crate::judge::workbench::Workbench;
use crate::judge::{self, Problem, problems};
use crate::report::judge::announcement::describe_time_limit;
use crate::size::parse_size;
use crate::status::{Failure, Result, log};

#[derive(clap::Args)]
#[group(id = "rules")]
pub struct Args {
    /// Whose rules apply; with "any", the answers and the rules of --set decide
    #[arg(value_parser = problem_or_any())]
    problem: ProblemOrAny,

    /// A folder or a zip, as for `vici judge verify` [default: the built-in strong set]
    #[arg(long, required_if_eq("problem", ANY))]
    set: Option<PathBuf>,

    /// Kill the program, and what it started, when it has taken this long [default: the set's,
    /// or 2]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    time_limit: Option<Duration>,

    /// Kill the program, and what it started, when they hold more memory, such as 256M [default:
    /// the set's, or 2GiB in the sandbox]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    memory_limit: Option<u64>,

    /// With "any": accept a number that is off by up to X, absolutely or relatively
    #[arg(long, value_name = "X", value_parser = parse_tolerance, conflicts_with = "checker")]
    tolerance: Option<f64>,

    /// Let this program or source decide, as testlib's do: it gets the files of the input, the
    /// output and the answer, and exits with 0 to accept or 1 to reject
    #[arg(long, value_name = "PROGRAM")]
    checker: Option<PathBuf>,

    /// With caesar or conquest: let the set's own checker decide, as it does with "any"
    #[arg(long, requires = "set", conflicts_with_all = ["checker", "tolerance"])]
    set_checker: bool,

    /// Call a caesar source's solution(s, n), or run it as a program [default: a guess]
    #[arg(long, value_enum)]
    style: Option<Style>,

    #[command(flatten)]
    pub workbench: WorkbenchArgs,
}

#[derive(clap::Args)]
pub struct WorkbenchArgs {
    /// A TOML table that adds languages, or changes how they are built and run
    #[arg(long, value_name = "FILE")]
    languages: Option<PathBuf>,

    /// Let compilers, programs and checkers run with all your rights, and with no default bounds
    #[arg(long)]
    no_sandbox: bool,

    #[command(flatten)]
    threads: ThreadsFlag,
}

const ANY: &str = "any";

/// `None` is "any".
#[derive(Clone, Copy)]
pub struct ProblemOrAny(pub Option<&'static Problem>);

impl Args {
    /// Refuses `flag` for a problem that vici cannot solve.
    pub fn require_solver(&self, flag: &str) -> Result<()> {
        let cause =
            format!("{flag}: vici can shrink no case of \"{ANY}\", since it cannot solve one");
        if self.problem.0.is_some() { Ok(()) } else { Err(Failure::new(cause)) }
    }

    pub fn flags<'a>(&'a self, entry: Option<&'a str>) -> Result<Flags<'a>> {
        let ProblemOrAny(problem) = self.problem;
        if problem.is_some() && self.tolerance.is_some() {
            let cause = format!("--tolerance is for \"{ANY}\": these answers hold no numbers");
            return Err(Failure::new(cause));
        }
        Ok(Flags {
            problem,
            time_limit: self.time_limit,
            memory_limit: self.memory_limit,
            tolerance: self.tolerance,
            checker: self.checker.as_deref(),
            set_checker: self.set_checker,
            style: self.style,
            entry,
        })
    }

    /// A set for each problem that `--set` holds.
    pub fn open_sets(&self, excludes: &Excludes) -> Result<Vec<Set>> {
        match &self.set {
            Some(path) => open_sets(path, excludes),
            None => Ok(vec![self.problem.0.map(Set::built_in).unwrap_or_default()]),
        }
    }

    /// As [`Self::open_sets`], for programs that solve one problem.
    pub fn open_one_set(&self, excludes: &Excludes) -> Result<Set> {
        let mut sets = self.open_sets(excludes)?;
        if let (Some(path), [.., one, other]) = (&self.set, &sets[..]) {
            let [one, other] = [one, other].map(|set| escape::path(&set.path));
            let problems = format!("{} problems, such as {one} and {other}", sets.len());
            let cause = format!("it has {problems}; give --set the one that is meant");
            return Err(Failure::new(format!("{}: {cause}", escape::path(path))));
        }
        Ok(sets.pop().unwrap_or_default())
    }
}

impl WorkbenchArgs {
    /// `None` under `--no-sandbox`. If the system has none, that is an error if it `is_required`.
    pub fn sandbox(&self, is_required: bool) -> Result<Option<Sandbox>> {
        (!self.no_sandbox).then(Sandbox::new).transpose().or_else(|cause| {
            let cause = format!("this system cannot confine programs: {cause}");
            if is_required {
                let remedy = "To run them with your rights, pass --no-sandbox";
                return Err(Failure::new(format!("{cause}. {remedy}")));
            }
            log(format_args!("{cause}. They run with your rights"));
            Ok(None)
        })
    }

    /// For programs that must not read `sets`, and whose stack may grow to `memory_limit`.
    pub fn open(
        &self,
        sets: &[Set],
        memory_limit: Option<u64>,
        sandbox: Option<Sandbox>,
    ) -> Result<Workbench> {
        let languages = self.languages.as_deref();
        let options = self.threads.options();
        let workbench =
            Workbench::new(&std::env::temp_dir(), languages, options, memory_limit, sandbox)?;
        sets.iter().try_for_each(|set| workbench.keep_set_private(set))?;
        Ok(workbench)
    }
}

/// Gives `referee` the time limit that the package's own submissions get, if that must be derived.
pub fn settle_time_limit(referee: &mut Referee, flags: Flags, set: &Set) -> Result<()> {
    let TimeSource::ToDerive(timing) = referee.rules.time_source else { return Ok(()) };
    let mut derive = || -> judge::Result<_> {
        let Some(package) = &set.config.enclosing_package else {
            return derive_time_limit(referee, set, timing);
        };
        // The slowest case may lie outside the part that the user has named.
        let whole = set::open(package, &Excludes::default())?.swap_remove(0);
        referee.workbench.keep_set_private(&whole)?;
        let rules = Rules::resolve(flags, &whole)?;
        derive_time_limit(&mut Referee::new(referee.workbench, flags, rules)?, &whole, timing)
    };
    let derived = derive().map_err(|error| {
        Failure::new(format!("{error}; no time limit could be derived, so give --time-limit"))
    })?;
    log(describe_time_limit(&derived));
    referee.rules.time_limit = derived.limit;
    referee.rules.time_source =
        derived.untimed.map_or(TimeSource::Given, TimeSource::DerivedWithout);
    Ok(())
}

pub fn problem_or_any() -> impl TypedValueParser<Value = ProblemOrAny> {
    let names = problems::ALL.map(|problem| problem.name).into_iter().chain([ANY]);
    PossibleValuesParser::new(names).map(|name| ProblemOrAny(problems::named(&name)))
}

fn parse_seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|&seconds| seconds > 0.0 && seconds <= 1e6);
    seconds.map(Duration::from_secs_f64).ok_or("expected seconds, above 0 and up to 1000000")
}

/// Other judges take `256` for megabytes, so a size that no program fits in is a mistake.
fn parse_memory(text: &str) -> std::result::Result<u64, &'static str> {
    match parse_size(text)? {
        ..1_000_000 => Err("expected at least 1M, with a unit, such as 256M"),
        bytes => Ok(bytes),
    }
}

fn parse_tolerance(text: &str) -> std::result::Result<f64, &'static str> {
    let tolerance = text.parse().ok().filter(|x: &f64| x.is_finite() && *x >= 0.0);
    tolerance.ok_or("expected a number that is not negative, such as 1e-6")
}
