//! `vici conquest`

use std::fmt::Write as _;
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use vici::conquest::{Batch, Format, Summary, for_each_fight};
use vici::{Error, Shard};

use super::engine::{Engine, Exclude};
use crate::files::destination::{Destination, Sink};
use crate::files::inputs::{Inputs, Wanted};
use crate::files::run::{Files, Job, Run};
use crate::report::explain::{self, Look};
use crate::status::{Failure, Result, Status};

/// Decide fights of "Charlie's Crazy Conquest": VICTORY, DEFEAT or TIE
///
/// A case is a header "N H" (rounds, then health), the player's N actions and the enemy's N actions,
/// one a line. An action is "A damage" or "D damage". An input holds any number of cases.
///
/// Both sides start with H, and turns alternate, the player first. An attack costs the opponent its
/// damage unless the action just before it was a dodge. A dodge costs the dodger its damage unless the
/// action just after it is an attack. The first side at 0 or below loses.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files, and folders of .in files; several give NAME<TAB>VERDICT [default: standard input]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Write to this file; .gz and .zst are compressed
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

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
    exclude: Exclude,

    #[command(flatten)]
    engine: Engine,
}

const EXAMPLES: &str = "\
Examples:
  vici conquest tests/
  vici conquest batch.in.gz --summary
  vici conquest batch.in --json -o verdicts.jsonl
  vici conquest case.in --explain";

pub fn run(args: &Args) -> Result {
    let started = Instant::now();
    let mut inputs = Inputs::find(&args.paths, Wanted::Cases, &args.exclude.patterns()?);
    let mut sink = Sink::open(args.output.as_ref(), &inputs.entries)?;
    sink.check_shard(args.shard)?;
    let shard = inputs.take_share(args.shard);
    let look =
        args.explain.then(|| if args.output.is_some() { Look::PLAIN } else { Look::of_stdout() });
    let job = Decide { args, names_files: inputs.is_list, look, totals: Mutex::default() };
    let files = Files::new(
        &job,
        &inputs.entries,
        args.engine.options(),
        shard,
        args.summary || !sink.is_terminal,
    );
    let status = files.run(Destination::One(&mut sink));

    let Totals { summary, passed_errors, miscounted } =
        job.totals.into_inner().unwrap_or_else(PoisonError::into_inner);
    let status = match status {
        Err(Failure::ClosedPipe) if passed_errors => return Ok(Status::Error),
        status => status?,
    };
    if args.summary && (status == Status::Done || inputs.is_list) {
        sink.write(summary_text(args, &summary).as_bytes())?;
    }
    // With `ERROR` in each bad case's place the output is whole, but a wrong count leaves no mark.
    if status == Status::Done && !miscounted {
        sink.finish()?;
    }
    args.engine.print_stats(started, summary.bytes, summary.cases);
    Ok(if passed_errors { Status::Error } else { status })
}

fn summary_text(args: &Args, summary: &Summary) -> String {
    let Summary { cases, victories, defeats, ties, errors, .. } = *summary;
    if args.json {
        let counts = serde_json::json!({
            "cases": cases, "victories": victories, "defeats": defeats, "ties": ties, "errors": errors,
        });
        return format!("{counts}\n");
    }
    let mut text = format!("VICTORY\t{victories}\nDEFEAT\t{defeats}\nTIE\t{ties}\n");
    if args.keep_going {
        let _ = writeln!(text, "ERROR\t{errors}");
    }
    text + &format!("TOTAL\t{cases}\n")
}

struct Decide<'a> {
    args: &'a Args,
    names_files: bool,
    /// How to explain, if that is wanted.
    look: Option<Look>,
    totals: Mutex<Totals>,
}

#[derive(Default)]
struct Totals {
    /// Of the files that were read to their end.
    summary: Summary,
    /// What `--keep-going` has passed over: any fault, and a wrong case count.
    passed_errors: bool,
    miscounted: bool,
}

impl Job for Decide<'_> {
    fn run(&self, run: Run<'_>) -> vici::Result<()> {
        if let Some(look) = self.look {
            return self.explain(run, look);
        }
        let mut batch = Batch::new().format(match self.args {
            Args { summary: true, .. } => Format::Silent,
            Args { json: true, .. } => Format::Json,
            _ => Format::Verdicts,
        });
        if self.names_files {
            batch = batch.name(&run.entry.path);
        }
        let totals = || self.totals.lock().unwrap_or_else(PoisonError::into_inner);
        let summary = if self.args.keep_going {
            batch.run_past_errors(run.input, run.output, run.options, |error| {
                totals().passed_errors = true;
                totals().miscounted |= error.case().is_none();
                (run.say)(format!("{}: {error}", run.entry.name()));
            })
        } else {
            batch.run(run.input, run.output, run.options)
        }?;
        totals().summary += summary;
        Ok(())
    }
}

impl Decide<'_> {
    fn explain(&self, run: Run<'_>, look: Look) -> vici::Result<()> {
        let file = if self.names_files { run.entry.name() + ", " } else { String::new() };
        let (mut output, mut case) = (BufWriter::new(run.output), 0);
        for_each_fight(run.input, |fight| {
            case += 1;
            let title = format!("{file}case {case}");
            explain::write(&mut output, &title, fight, look)
                .and_then(|()| writeln!(output))
                .and_then(|()| output.flush())
                .map_err(Error::Write)
        })
    }
}
