//! `vici judge`

mod pack;
mod test;
mod validate;
mod verify;

use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use vici::escape;

use crate::files::destination::Sink;
use crate::judge::set::Set;
use crate::judge::{self, Problem, problems};
use crate::status::{Failure, Result, Status, say};

/// Verify, validate and build test sets, and test programs on them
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
  vici judge test conquest -- python3 solution.py";

#[derive(clap::Subcommand)]
enum Command {
    Verify(verify::Args),
    Validate(validate::Args),
    Pack(pack::Args),
    Test(test::Args),
}

pub fn run(args: &Args) -> Result {
    match &args.command {
        Command::Verify(args) => verify::run(args),
        Command::Validate(args) => validate::run(args),
        Command::Pack(args) => pack::run(args),
        Command::Test(args) => test::run(args),
    }
}

fn problem() -> impl TypedValueParser<Value = &'static dyn Problem> {
    PossibleValuesParser::new(problems::ALL.map(Problem::name)).try_map(|name| {
        problems::ALL.into_iter().find(|problem| problem.name() == name).ok_or("no such problem")
    })
}

/// Opens a set, and warns if part of it would go unchecked.
fn open_set(path: &Path) -> Result<Set> {
    let set = Set::open(path)?;
    if let Some(first) = set.passed_over.first() {
        let (name, files) = (escape::path(path), counted(set.passed_over.len(), "file"));
        say(format_args!("{name}: warning: skipped {files} that no case uses, such as {first}"));
    }
    Ok(set)
}

impl From<judge::Error> for Failure {
    fn from(error: judge::Error) -> Self {
        Self::new(error)
    }
}

/// Standard output for a check. If the reader leaves, the check goes on for the sake of its status.
struct Printer {
    sink: Sink,
    result: Result<()>,
}

impl Printer {
    fn new() -> Result<Self> {
        Ok(Self { sink: Sink::open(None, &[])?, result: Ok(()) })
    }

    fn line(&mut self, line: impl std::fmt::Display) {
        if self.result.is_ok() {
            self.result = self.sink.write(format!("{line}\n").as_bytes());
        }
    }

    fn json(&mut self, value: &serde_json::Value) {
        self.line(escape::json(&value.to_string()));
    }

    fn finish(self, faults: usize) -> Result {
        match self.result {
            Ok(()) | Err(Failure::ClosedPipe) => {
                Ok(if faults == 0 { Status::Done } else { Status::Fault })
            }
            Err(failure) => Err(failure),
        }
    }
}

/// Such as `1 case` or `2 cases`.
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
