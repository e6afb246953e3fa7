//! The arguments that `vici judge test` and `vici judge grade` share.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::open_set;
use crate::commands::flags::ThreadsFlag;
use crate::exclude::Excludes;
use crate::judge::program::Style;
use crate::judge::referee::Referee;
use crate::judge::rules::Flags;
use crate::judge::run::Sandbox;
use crate::judge::set::Set;
use crate::judge::{Problem, problems};
use crate::report::judge::rules::announce;
use crate::size::parse_size;
use crate::status::{Failure, Result};

#[derive(clap::Args)]
#[group(id = "rules")]
pub struct Args {
    /// Whose rules apply; with "any", the answers and the rules of --set decide
    #[arg(value_parser = problem_or_any())]
    problem: ProblemOrAny,

    /// A folder or a zip, as for `vici judge verify` [default: the built-in strong set]
    #[arg(long, required_if_eq("problem", ANY))]
    set: Option<PathBuf>,

    /// Kill the program, and what it started, when it has run or slept this long [default: the
    /// set's, or 2]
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

    /// Build and run the set's own checker or output validator
    #[arg(long, requires = "set", conflicts_with_all = ["checker", "tolerance"])]
    set_checker: bool,

    /// A TOML table that adds languages, or changes how they are built and run
    #[arg(long, value_name = "FILE")]
    languages: Option<PathBuf>,

    /// Call a caesar source's solution(s, n), or run it as a program [default: a guess]
    #[arg(long, value_enum)]
    style: Option<StyleName>,

    /// Let compilers, programs and checkers run with all your rights, and with no default bounds
    #[arg(long)]
    no_sandbox: bool,

    #[command(flatten)]
    threads: ThreadsFlag,
}

/// What `test` and `grade` each decide for themselves.
#[derive(Default)]
pub struct Setup<'a> {
    /// They apply to the set.
    pub excludes: Excludes,
    pub sandbox: Option<Sandbox>,
    /// These two are as in [`Flags`].
    pub grades_package: bool,
    pub entry: Option<&'a str>,
}

const ANY: &str = "any";

/// `None` is "any".
#[derive(Clone, Copy)]
struct ProblemOrAny(Option<&'static dyn Problem>);

#[derive(Clone, Copy, clap::ValueEnum)]
enum StyleName {
    Function,
    Program,
}

impl Args {
    /// Refuses `flag` for a problem that vici cannot solve.
    pub fn require_solver(&self, flag: &str) -> Result<()> {
        let cause =
            format!("{flag}: vici can shrink no case of \"{ANY}\", since it cannot solve one");
        if self.problem.0.is_some() { Ok(()) } else { Err(Failure::new(cause)) }
    }

    /// `None` under `--no-sandbox`. The error says why there can be none.
    pub fn sandbox(&self) -> std::result::Result<Option<Sandbox>, String> {
        let sandbox = (!self.no_sandbox).then(Sandbox::new).transpose();
        sandbox.map_err(|cause| format!("this system cannot confine programs: {cause}"))
    }

    pub fn open(&self, setup: Setup) -> Result<(Referee, Set)> {
        let Setup { excludes, sandbox, grades_package, entry } = setup;
        let ProblemOrAny(problem) = self.problem;
        if problem.is_some() && self.tolerance.is_some() {
            let cause = format!("--tolerance is for \"{ANY}\": these answers hold no numbers");
            return Err(Failure::new(cause));
        }
        let set = match &self.set {
            Some(path) => open_set(path, &excludes)?,
            None => problem.map(Set::built_in).unwrap_or_default(),
        };
        let flags = Flags {
            problem,
            time_limit: self.time_limit,
            memory_limit: self.memory_limit,
            tolerance: self.tolerance,
            checker: self.checker.as_deref(),
            set_checker: self.set_checker,
            grades_package,
            languages: self.languages.as_deref(),
            style: self.style.map(|style| match style {
                StyleName::Function => Style::Function,
                StyleName::Program => Style::Program,
            }),
            entry,
            options: self.threads.options(),
        };
        let referee = Referee::new(flags, &set, sandbox)?;
        announce(&set, &referee);
        Ok((referee, set))
    }
}

fn problem_or_any() -> impl TypedValueParser<Value = ProblemOrAny> {
    let names = problems::ALL.map(Problem::name).into_iter().chain([ANY]);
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
