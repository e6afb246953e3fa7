//! `vici judge verify`

use std::path::PathBuf;

use super::{Json, open_sets, status};
use crate::commands::flags::{ExcludeFlag, ThreadsFlag};
use crate::judge::Problem;
use crate::judge::verify::verify;
use crate::report::judge::{Printer, verify as print};
use crate::status::Result;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  vici judge verify conquest tests.zip\n  vici judge verify caesar tests/ --write"
)]
pub struct Args {
    /// Whose rules apply
    #[arg(value_parser = super::problem())]
    problem: &'static Problem,

    /// A folder or a zip: X.in with X.out or X.ans, 01 with 01.a, input1.txt with output1.txt, or
    /// a DMOJ init.yml
    set: PathBuf,

    /// Fill in the missing answers of a folder; none is ever overwritten
    #[arg(long)]
    write: bool,

    #[command(flatten)]
    json: Json,

    #[command(flatten)]
    exclude: ExcludeFlag,

    #[command(flatten)]
    threads: ThreadsFlag,
}

pub fn run(args: &Args) -> Result {
    let sets = open_sets(&args.set, &args.exclude.patterns()?)?;
    let mut out = Printer::new(args.json.format())?;
    let report = verify(args.problem, &sets, args.write, &args.threads.options(), |finding| {
        out.line(format_args!("{}: {}", finding.name, finding.detail));
    })?;
    print::summary(&mut out, &report, args.write);
    out.finish(status(report.ok))
}
