//! `vici judge grade`

use std::path::PathBuf;

use super::{Json, rules, status};
use crate::commands::engine::Exclude;
use crate::exclude::Excludes;
use crate::judge::grade::{Failures, grade, submissions};
use crate::report::judge::meter::Meter;
use crate::report::judge::{Format, Printer, grade as print};
use crate::status::{Failure, Result, Status};

/// Build and run every submission of a folder, and print a table of their verdicts
///
/// A submission is one file of C, C++, Rust, Python, JavaScript or Java, and is judged as by
/// `vici judge test`. It is expected to get AC, unless it lies in a folder called wrong_answer,
/// time_limit_exceeded, run_time_error or compile_error. The exit status is 0 if all are as expected.
///
/// The submissions run with all your rights: this is no sandbox.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    rules: rules::Args,

    /// Sources, and folders of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Add each failing submission's minimal case
    #[arg(long)]
    shrink: bool,

    /// Print a table for a spreadsheet
    #[arg(long, conflicts_with = "json")]
    csv: bool,

    #[command(flatten)]
    json: Json,

    #[command(flatten)]
    exclude: Exclude,
}

const EXAMPLES: &str = "\
Examples:
  vici judge grade caesar class/ --shrink
  vici judge grade any class/ --set tests.zip --memory-limit 256M --csv";

pub fn run(args: &Args) -> Result {
    if args.shrink {
        args.rules.need_answers_for("--shrink")?;
    }
    let sources = submissions::find(&args.paths, &args.exclude.patterns()?);
    if sources.is_empty() {
        return Err(Failure::new("no submission was found"));
    }
    let (referee, set) = args.rules.open(&Excludes::default())?;
    let mut out = Printer::new(if args.csv { Format::Csv } else { args.json.format() })?;

    let failures = if args.shrink { Failures::Shrink } else { Failures::Report };
    let meter = Meter::new();
    let report = grade(&referee, &set, &sources, failures, |event| meter.grading(event))?;
    drop(meter);
    print::write(&mut out, &report);
    out.finish(if report.errors.is_empty() { status(report.ok) } else { Status::Error })
}
