//! `vici judge grade`

use std::path::PathBuf;

use super::{Json, rules, status};
use crate::commands::flags::ExcludeFlag;
use crate::exclude::Excludes;
use crate::judge::grade::submissions::Finder;
use crate::judge::grade::{GradeEvent, GradeOptions, grade};
use crate::report::judge::progress::JudgeProgress;
use crate::report::judge::rules::describe_time_limit;
use crate::report::judge::{Printer, ReportFormat, feedback, grade as print};
use crate::status::{Failure, Result, Status};

/// Build and run every submission of a folder, and print a table of their verdicts
///
/// A submission is a file, or a folder of files, of C, C++, Rust, Go, C#, Python, JavaScript or Java,
/// and is judged as by `vici judge test`. It is expected to get AC, unless it lies in a folder called
/// wrong_answer, time_limit_exceeded, run_time_error, compile_error, partially_accepted, rejected or
/// brute_force. The exit status is 0 if all are as expected.
///
/// The submissions run with all your rights: this is no sandbox.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    rules: rules::Args,

    /// Sources, and folders or zips of them [default: the submissions of the Kattis package that
    /// --set names, judged by its own validator]
    #[arg(value_name = "PATH", required_unless_present = "set")]
    paths: Vec<PathBuf>,

    /// Take each folder at the top of PATH for one student's submission
    #[arg(long, requires = "paths")]
    by_folder: bool,

    /// Run a submission on no case that cannot change its verdict, its points, or whether it is as
    /// expected
    #[arg(long)]
    fail_fast: bool,

    /// Write a text file for each submission into this folder, to hand back
    #[arg(long, value_name = "DIR")]
    feedback: Option<PathBuf>,

    /// Add each failing submission's minimal case
    #[arg(long)]
    shrink: bool,

    /// Print a table for a spreadsheet
    #[arg(long, conflicts_with = "json")]
    csv: bool,

    /// Start the CSV with a byte order mark, so that Excel reads it as UTF-8
    #[arg(long, requires = "csv")]
    bom: bool,

    #[command(flatten)]
    json: Json,

    #[command(flatten)]
    exclude: ExcludeFlag,
}

const EXAMPLES: &str = "\
Examples:
  vici judge grade caesar class/ --shrink
  vici judge grade any export.zip --by-folder --set tests.zip --feedback notes/
  vici judge grade any --set package/";

pub fn run(args: &Args) -> Result {
    if args.shrink {
        args.rules.require_solver("--shrink")?;
    }
    let (mut referee, set) = args.rules.open(&Excludes::default(), args.paths.is_empty())?;
    let finder = Finder {
        set: &set,
        languages: &referee.languages,
        excludes: &args.exclude.patterns()?,
        by_folder: args.by_folder,
    };
    let found = finder.find(&args.paths)?;
    print::warn_of_ignored(&set, &found);
    let mut submissions = found.submissions;
    if let Some(folder) = &args.feedback {
        submissions.retain(|submission| !feedback::is_feedback(&submission.sources, folder));
    }
    if submissions.is_empty() {
        return Err(Failure::new("no submission was found"));
    }
    let files = match &args.feedback {
        Some(folder) => feedback::prepare(folder, &submissions)?,
        None => Vec::new(),
    };
    let format = if args.csv { ReportFormat::Csv { bom: args.bom } } else { args.json.format() };
    let mut out = Printer::new(format)?;

    let options = GradeOptions { fail_fast: args.fail_fast, shrink: args.shrink };
    let progress = JudgeProgress::new();
    let report = grade(&mut referee, &set, &submissions, options, &|event| match event {
        GradeEvent::StepDone(total) => progress.step_done(total),
        GradeEvent::CaseFailed(index, case, result, stdout) => {
            files.get(index).inspect(|file| file.record_failure(case, result, stdout));
        }
        GradeEvent::TimeLimitDerived { limit, slowest, timing } => {
            progress.bar.log(describe_time_limit(limit, slowest, timing));
        }
        GradeEvent::Shrinking(name, event) => progress.shrinking(&format!("{name}: "), event),
    })?;
    drop(progress);
    print::write(&mut out, &report);
    let mut worst = if report.errors.is_empty() { status(report.ok) } else { Status::Error };
    for (file, row) in files.iter().zip(&report.submissions) {
        if let Err(failure) = file.write(row) {
            worst = worst.max(failure.report());
        }
    }
    out.finish(worst)
}
