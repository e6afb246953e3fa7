//! `vici judge`

mod grade;
mod pack;
mod setup;
mod test;
mod validate;
mod verify;

use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::exclude::Excludes;
use crate::judge::set::{self, Set};
use crate::judge::{self, Problem, problems};
use crate::report::judge::{ReportFormat, warn_of_unused_files};
use crate::status::{Failure, Result, Status};

const EXAMPLES: &str = "\
Examples:
  vici judge pack conquest strong/
  vici judge verify conquest strong/
  vici judge test conquest solution.py
  vici judge grade caesar class/";

#[derive(clap::Subcommand)]
#[command(after_help = EXAMPLES, defer = true)]
pub enum Command {
    /// Compare every stored answer of a test set with vici's
    Verify(verify::Args),
    /// Check that each input is one case, exactly as the original judge would give it
    ///
    /// That is: within the judge's limits, with single spaces, LF line ends and a final newline, and
    /// with no leading zeros, signs or BOM. A fault is given as FILE:LINE:COLUMN.
    ///
    /// With "any", the input validators of a Kattis or Polygon package decide, in a sandbox.
    Validate(validate::Args),
    /// Write a strong test set of at most 60 valid cases, with their answers
    Pack(pack::Args),
    /// Run a source or a program on a test set, and shrink its first failure to a minimal case
    ///
    /// The program gets one case on standard input and answers on standard output. A caesar case is one
    /// line, "n text", or the arguments of a function solution(s, n); for a conquest case see
    /// `vici conquest --help`. Each case gets AC (accepted), WA (wrong answer), TLE (too slow), MLE (too
    /// much memory), RTE (crashed, or a nonzero exit) or OLE (too much output). A source that does not
    /// compile gets CE.
    ///
    /// A SOURCE and the set's own programs are built and run in a sandbox. A CMD is your own command,
    /// and runs with your rights.
    Test(test::Args),
    /// Build and run every submission of a folder, and print a table of their verdicts
    ///
    /// A submission is a file, or a folder of files, of C, C++, Rust, Go, C#, Python, JavaScript or Java,
    /// and is judged as by `vici judge test`. It is expected to get AC, unless it lies in a folder called
    /// wrong_answer, time_limit_exceeded, run_time_error, compile_error, partially_accepted, rejected or
    /// brute_force. The exit status is 0 if all are as expected.
    ///
    /// Each is built and run in a sandbox, where it reads only its own files and its toolchain.
    Grade(grade::Args),
}

pub fn run(command: &Command) -> Result {
    crate::signals::watch();
    match command {
        Command::Verify(args) => verify::run(args),
        Command::Validate(args) => validate::run(args),
        Command::Pack(args) => pack::run(args),
        Command::Test(args) => test::run(args),
        Command::Grade(args) => grade::run(args),
    }
}

fn problem() -> impl TypedValueParser<Value = &'static Problem> {
    PossibleValuesParser::new(problems::ALL.map(|problem| problem.name))
        .try_map(|name| problems::named(&name).ok_or("no such problem"))
}

/// A set for each problem at `path`.
fn open_sets(path: &Path, excludes: &Excludes) -> Result<Vec<Set>> {
    let sets = set::open(path, excludes)?;
    sets.iter().for_each(warn_of_unused_files);
    Ok(sets)
}

#[derive(clap::Args)]
struct Json {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Json {
    fn format(&self) -> ReportFormat {
        if self.json { ReportFormat::Json } else { ReportFormat::Text }
    }
}

/// How a check ends that found all to be `ok`, or did not.
fn status(ok: bool) -> Status {
    if ok { Status::Done } else { Status::Fault }
}

impl From<judge::Error> for Failure {
    fn from(error: judge::Error) -> Self {
        Self::new(error)
    }
}
