//! `vici conquest`

use std::path::PathBuf;
use std::time::Instant;

use vici::Shard;
use vici::conquest::Format;

use super::engine::{Engine, Exclude, Level};
use crate::files::inputs::Wanted;
use crate::files::plan::Plan;
use crate::files::request::{Decoding, How, Request, Target};
use crate::files::run::{self, Ran};
use crate::jobs::decide::{Answer, BadCase, Decider, Fault, Totals};
use crate::report::conquest::Counts;
use crate::report::explain::Look;
use crate::report::json_line;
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

    /// Write to this file; .gz, .zst, .xz and .bz2 are compressed
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    level: Level,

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
    let plan = Plan::new(Request {
        paths: args.paths.clone(),
        text: None,
        wanted: Wanted::Cases,
        excludes: args.exclude.patterns()?,
        shard: args.shard,
        how: How {
            target: Target::Shared(args.output.clone()),
            decoding: Decoding::All,
            level: args.level.level,
            keep_times: false,
            options: args.engine.options(),
        },
    })?;
    let job = Decider {
        answer: match args {
            Args { explain: true, output: Some(_), .. } => Answer::Explanation(Look::PLAIN),
            Args { explain: true, .. } => Answer::Explanation(Look::of_stdout()),
            Args { summary: true, .. } => Answer::Line(Format::Silent),
            Args { json: true, .. } => Answer::Line(Format::Json),
            _ => Answer::Line(Format::Verdicts),
        },
        bad_case: if args.keep_going { BadCase::IsPassedOver } else { BadCase::EndsItsFile },
        names_files: plan.is_list,
        totals: Default::default(),
    };
    let ran = run::run(&plan, &job, None);
    let Totals { summary, passed_over } = *job.totals();
    let Ran { status, mut sink } = match ran {
        Err(Failure::ClosedPipe) if passed_over.is_some() => return Ok(Status::Error),
        ran => ran?,
    };
    if let Some(sink) =
        sink.as_mut().filter(|_| args.summary && (status == Status::Done || plan.is_list))
    {
        let counts = Counts::new(summary, args.keep_going);
        sink.write(if args.json { json_line(&counts)? } else { counts.to_text() }.as_bytes())?;
    }
    Ran { status, sink: sink.filter(|_| passed_over != Some(Fault::Count)) }.finish()?;
    args.engine.print_stats(started, summary.bytes, summary.cases);
    Ok(if passed_over.is_some() { Status::Error } else { status })
}
