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

/// Verify, validate and build test sets, and test or grade programs on them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  vici judge pack conquest strong/
  vici judge verify conquest strong/
  vici judge test conquest solution.py
  vici judge grade caesar class/";

#[derive(clap::Subcommand)]
enum Command {
    Verify(verify::Args),
    Validate(validate::Args),
    Pack(pack::Args),
    Test(test::Args),
    Grade(grade::Args),
}

pub fn run(args: &Args) -> Result {
    crate::signals::watch();
    match &args.command {
        Command::Verify(args) => verify::run(args),
        Command::Validate(args) => validate::run(args),
        Command::Pack(args) => pack::run(args),
        Command::Test(args) => test::run(args),
        Command::Grade(args) => grade::run(args),
    }
}

fn problem() -> impl TypedValueParser<Value = &'static dyn Problem> {
    PossibleValuesParser::new(problems::ALL.map(Problem::name))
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
