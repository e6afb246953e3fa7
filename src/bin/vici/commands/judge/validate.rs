//! `vici judge validate`

use std::path::PathBuf;

use super::{open_set, status};
use crate::commands::engine::Exclude;
use crate::files::inputs::Entry;
use crate::judge::Problem;
use crate::judge::set::Set;
use crate::judge::validate::Validator;
use crate::report::judge::{Format, Printer, validate as print};
use crate::status::{Failure, Result, Status};

/// Check that each input is one case, exactly as the original judge would give it
///
/// That is: within the judge's limits, with single spaces, LF line ends and a final newline, and
/// with no leading zeros, signs or BOM. A fault is given as FILE:LINE:COLUMN.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vici judge validate conquest 01.in tests/ more.zip")]
pub struct Args {
    /// Whose rules apply
    #[arg(value_parser = super::problem())]
    problem: &'static dyn Problem,

    /// Input files, and sets in folders or zips [default: standard input]
    #[arg(value_name = "PATH", default_value = "-", hide_default_value = true)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    exclude: Exclude,
}

pub fn run(args: &Args) -> Result {
    let excludes = args.exclude.patterns()?;
    let mut out = Printer::new(Format::Text)?;
    let mut validator = Validator::new(args.problem, |fault| out.line(fault));
    let mut check = |path: &PathBuf| {
        if Set::is_at(path) {
            return Ok(validator.set(&open_set(path, &excludes)?)?);
        }
        let entry = Entry::new(Some(path));
        let read = validator.stream(&entry.name(), entry.open()?.into_reader());
        read.map_err(|error| Failure::of(&entry.name(), vici::Error::Read(error)))
    };
    let failures = args.paths.iter().filter_map(|path| check(path).err());
    let worst = failures.map(Failure::report).max().unwrap_or(Status::Done);
    let report = validator.finish();
    print::summary(&mut out, &report);
    out.finish(worst.max(status(report.faults == 0)))
}
