//! `vici judge test`

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use super::{Json, open_set, status};
use crate::commands::engine::Threads;
use crate::files::destination::Sink;
use crate::judge::Problem;
use crate::judge::run::Program;
use crate::judge::set::Set;
use crate::judge::test::Test;
use crate::report::judge::{Printer, test as print};
use crate::status::{Failure, Result, say};

/// Run a program on a test set, and shrink its first wrong answer to a minimal case
///
/// The program gets one case on standard input and answers on standard output. A caesar case is one
/// line, "n text"; for a conquest case see `vici conquest --help`. Each case gets AC (accepted), WA
/// (wrong answer), TLE (too slow), RTE (crashed, or a nonzero exit) or OLE (too much output).
///
/// The program runs with all your rights: this is no sandbox.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Whose rules apply
    #[arg(value_parser = super::problem())]
    problem: &'static dyn Problem,

    /// A folder or a zip, as for `vici judge verify` [default: the built-in strong set]
    #[arg(long)]
    set: Option<PathBuf>,

    /// Kill the program, and what it started, after this much wall-clock time
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = seconds)]
    time_limit: Duration,

    /// Write the minimal wrong case to this file
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,

    #[command(flatten)]
    json: Json,

    #[command(flatten)]
    threads: Threads,

    /// The program and its arguments; no shell reads them
    #[arg(value_name = "CMD", last = true, required = true)]
    command: Vec<OsString>,
}

const EXAMPLES: &str = "\
Examples:
  vici judge test conquest --save wrong.in -- python3 solution.py
  vici judge test caesar --set tests.zip --time-limit 0.5 -- ./solution";

fn seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|&seconds| seconds > 0.0 && seconds <= 1e6);
    seconds.map(Duration::from_secs_f64).ok_or("expected seconds, above 0 and up to 1000000")
}

pub fn run(args: &Args) -> Result {
    let (name, rest) = args.command.split_first().ok_or(Failure::new("no program was given"))?;
    let program = Program { name, args: rest, time_limit: args.time_limit };
    let test = Test { problem: args.problem, program, options: args.threads.options() };
    let set = args.set.as_deref().map_or_else(|| Ok(Set::built_in(args.problem)), open_set)?;

    let (mut out, log) = (Printer::new(args.json.format())?, print::Log::new(&set));
    let report = test.run(&set, |event| log.event(&mut out, event))?;
    print::summary(&mut out, &report);
    let example = test.counterexample(&set, &report, |event| log.event(&mut out, event))?;
    print::conclusion(&mut out, args.problem, &report, example.as_ref());
    match (&args.save, &example) {
        (Some(path), Some(example)) => Sink::print(Some(path), &example.input)?,
        (Some(_), None) if !report.ok => {
            say("nothing was saved, as there is no wrong answer to shrink");
        }
        _ => {}
    }
    out.finish(status(report.ok))
}
