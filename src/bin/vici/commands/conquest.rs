//! `vici conquest`

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Instant;

use vici::conquest::{Batch, Format, Summary, for_each_fight};
use vici::{Error, Shard};

use super::flags::{ExcludeFlag, OutputFlags, SpeedFlags};
use crate::files::plan::Plan;
use crate::files::processor::{FileContext, Processor};
use crate::files::request::{OutputSize, Request, Walk};
use crate::files::run;
use crate::lock;
use crate::report::explain::{self, Look};
use crate::status::{Failure, Result, Status};

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files, and folders of .in files; several give NAME<TAB>VERDICT [default: standard input]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    output: OutputFlags,

    /// Print how many cases got each verdict, instead of the verdicts
    #[arg(long)]
    summary: bool,

    /// Print JSON Lines: case number, verdict, deciding round and both healths
    #[arg(long)]
    json: bool,

    /// Print each fight turn by turn
    #[arg(long, conflicts_with_all = ["summary", "json", "keep_going", "shard", "stats"])]
    explain: bool,

    /// Print ERROR for a bad case and carry on at the next header; the exit status is still 2
    #[arg(long)]
    keep_going: bool,

    /// Do only share K of N: the cases that start in it, or that part of a list of files
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,

    #[command(flatten)]
    exclude: ExcludeFlag,

    #[command(flatten)]
    speed: SpeedFlags,
}

const EXAMPLES: &str = "\
Examples:
  vici conquest tests/
  vici conquest batch.in.gz --summary
  vici conquest batch.in --json -o verdicts.jsonl
  vici conquest case.in --explain";

pub fn run(args: &Args) -> Result {
    let started = Instant::now();
    let plan = Plan::new(Request {
        paths: args.paths.clone(),
        walk: Walk::CaseFiles,
        excludes: args.exclude.patterns()?,
        shard: args.shard,
        output_size: if args.summary { OutputSize::Zero } else { OutputSize::Unknown },
        ..args.speed.request(&args.output)
    })?;
    let explains_on_stdout = args.explain && args.output.path.is_none();
    let look = if explains_on_stdout { Look::for_stdout() } else { Look::PLAIN };
    let decider = Decider { args, look, names_files: plan.is_list, totals: Mutex::default() };
    let outcome = run::run(&plan, &decider, None);
    let Totals { summary, has_errors, has_bad_count } = *lock(&decider.totals);
    let mut outcome = match outcome {
        Err(Failure::ClosedPipe) if has_errors => return Ok(Status::Error),
        outcome => outcome?,
    };
    let has_summary = args.summary && (outcome.status == Status::Done || plan.is_list);
    if has_summary && let Some(sink) = &mut outcome.sink {
        sink.write(format_summary(summary, args).as_bytes())?;
    }
    if has_bad_count {
        outcome.sink = None;
    }
    let status = outcome.finish()?;
    args.speed.print_stats(started, summary.bytes, summary.cases);
    Ok(if has_errors { Status::Error } else { status })
}

fn format_summary(summary: Summary, args: &Args) -> String {
    let Summary { cases, victories, defeats, ties, errors, .. } = summary;
    if args.json {
        let verdicts = format!(r#""victories":{victories},"defeats":{defeats},"ties":{ties}"#);
        return format!(r#"{{"cases":{cases},{verdicts},"errors":{errors}}}"#) + "\n";
    }
    let errors = if args.keep_going { format!("ERROR\t{errors}\n") } else { String::new() };
    format!("VICTORY\t{victories}\nDEFEAT\t{defeats}\nTIE\t{ties}\n{errors}TOTAL\t{cases}\n")
}

struct Decider<'a> {
    args: &'a Args,
    look: Look,
    names_files: bool,
    totals: Mutex<Totals>,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    /// Of the files that were read to their end.
    summary: Summary,
    /// `--keep-going` went past an error. With `ERROR` for a bad case, the output is still whole.
    has_errors: bool,
    /// One was a wrong case count. That leaves no mark in the output, so an `-o` file is not written.
    has_bad_count: bool,
}

impl Processor for Decider<'_> {
    fn process(&self, file: FileContext<'_>) -> vici::Result<()> {
        let format = match self.args {
            Args { explain: true, .. } => return self.explain(file),
            Args { summary: true, .. } => Format::Silent,
            Args { json: true, .. } => Format::Json,
            _ => Format::Verdicts,
        };
        let FileContext { entry, input, mut output, options, log } = file;
        let output = output.writer();
        let batch = Batch::new().format(format);
        let batch = if self.names_files { batch.name(&entry.path) } else { batch };
        let summary = if self.args.keep_going {
            batch.run_past_errors(input, output, options, |error| {
                log(format!("{}: {error}", entry.name()));
                let mut totals = lock(&self.totals);
                totals.has_errors = true;
                totals.has_bad_count |= error.case().is_none();
            })?
        } else {
            batch.run(input, output, options)?
        };
        lock(&self.totals).summary += summary;
        Ok(())
    }
}

impl Decider<'_> {
    fn explain(&self, mut file: FileContext<'_>) -> vici::Result<()> {
        let prefix = if self.names_files { file.entry.name() + ", " } else { String::new() };
        let mut output = BufWriter::new(file.output.writer());
        let mut case = 0;
        for_each_fight(file.input, |fight| {
            case += 1;
            explain::write(&mut output, &format!("{prefix}case {case}"), fight, self.look)
                .and_then(|()| writeln!(output))
                .and_then(|()| output.flush())
                .map_err(Error::Write)
        })
    }
}
