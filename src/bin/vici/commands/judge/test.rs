//! `vici judge test`

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::slice;
use std::sync::Arc;

use super::setup::{self, settle_time_limit};
use super::{Json, status};
use crate::commands::flags::ExcludeFlag;
use crate::files::destination::Sink;
use crate::judge::language::{Builder, Role};
use crate::judge::program::Program;
use crate::judge::referee::Referee;
use crate::judge::rules::{Rules, TimeSource};
use crate::judge::set::{Location, Sources};
use crate::judge::shrink::shrink;
use crate::judge::test::{Report, test};
use crate::judge::{self, Error};
use crate::report::judge::announcement::announce;
use crate::report::judge::progress::JudgeProgress;
use crate::report::judge::{Printer, test as print};
use crate::status::{Failure, Result, log};

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = USAGE)]
pub struct Args {
    #[command(flatten)]
    setup: setup::Args,

    /// Stop at the first case that fails
    #[arg(long)]
    fail_fast: bool,

    /// Write the minimal failing case to this file
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,

    #[command(flatten)]
    json: Json,

    #[command(flatten)]
    exclude: ExcludeFlag,

    /// A file of C, C++, Rust, Go, C#, Python, JavaScript or Java
    #[arg(required_unless_present = "command")]
    source: Option<PathBuf>,

    /// A program and its arguments; no shell reads them
    #[arg(value_name = "CMD", last = true, conflicts_with_all = ["source", "style"])]
    command: Vec<OsString>,
}

const USAGE: &str = "vici judge test [OPTIONS] <PROBLEM> (<SOURCE> | -- <CMD>...)";

const EXAMPLES: &str = "\
Examples:
  vici judge test caesar solution.js
  vici judge test conquest --save wrong.in -- python3 solution.py
  vici judge test any --set tests.zip --tolerance 1e-6 solution.cpp";

pub fn run(args: &Args) -> Result {
    if args.save.is_some() {
        args.setup.require_solver("--save")?;
    }
    let flags = args.setup.flags(None)?;
    let set = args.setup.open_one_set(&args.exclude.patterns()?)?;
    let rules = Rules::resolve(flags, &set)?;
    // Code that the user has not asked for never runs with their rights.
    let must_derive = matches!(rules.time_source, TimeSource::ToDerive(_));
    let needs_sandbox = must_derive || (rules.runs_set_checker && !flags.set_checker);
    let mut sandbox = None;
    if needs_sandbox || args.source.is_some() || rules.runs_set_checker {
        sandbox = args.setup.workbench.sandbox(needs_sandbox)?;
    }
    let workbench =
        args.setup.workbench.open(slice::from_ref(&set), rules.memory_limit, sandbox)?;
    let mut referee = Referee::new(&workbench, flags, rules)?;
    announce(&set, &referee, args.source.is_some());
    let built = match (&args.source, &args.command[..]) {
        (Some(source), _) => build(&referee, source),
        (None, [program, rest @ ..]) => Program::command(program.clone(), rest.to_vec()),
        (None, []) => return Err(Failure::new("no program was given")),
    };
    let built = built.map(Arc::new);
    if built.is_ok() {
        settle_time_limit(&mut referee, flags, &set)?;
    }
    let mut out = Printer::new(args.json.format())?;
    let report = match &built {
        Ok(program) => {
            test(&referee, program, &set, args.fail_fast, &mut print::observer(&mut out, &set))?
        }
        Err(Error::Compile { first_error, .. }) => {
            Report::not_compiled(first_error.clone(), workbench.runner.is_confining())
        }
        Err(error) => return Err(Failure::new(error)),
    };
    print::summary(&mut out, &report);
    let mut example = None;
    if let Ok(program) = &built {
        let progress = JudgeProgress::new();
        example =
            shrink(&referee, program, &set, &report.cases, |event| progress.shrinking("", event))?;
    }
    print::finish(&mut out, &report, referee.problem.zip(example.as_ref()));
    match (&args.save, &example) {
        (Some(path), Some(example)) => Sink::print(Some(path), &example.input)?,
        (Some(_), None) if !report.ok => {
            log("nothing was saved, as there is no wrong answer to shrink");
        }
        _ => {}
    }
    out.finish(status(report.ok))
}

fn build(referee: &Referee, source: &Path) -> judge::Result<Program> {
    let hint = match referee.workbench.languages.for_path(source) {
        _ if source.is_dir() => ", or use `vici judge grade` for a folder",
        None => ", or put `--` before a command",
        Some(_) => "",
    };
    let builder = Builder { role: Role::Solution, ..referee.builder() };
    let built = builder.build(&Sources::File(Location::Disk(source.to_owned())));
    built.map_err(|error| match error {
        Error::Compile { .. } => error,
        _ => Error::Failed(format!("{}{hint}", error.context(source))),
    })
}
