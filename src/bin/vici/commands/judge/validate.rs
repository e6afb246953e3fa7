//! `vici judge validate`

use std::io::Read;
use std::path::{Path, PathBuf};

use vici::escape;

use super::{Printer, counted, open_set};
use crate::files::inputs::Entry;
use crate::judge::Problem;
use crate::judge::set::{LONE_ANSWER, Set};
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
}

/// Far longer than any valid case, so a longer input has shown its first fault by then.
const READ: usize = 1 << 20;

pub fn run(args: &Args) -> Result {
    let mut check = Check { problem: args.problem, printer: Printer::new()?, files: 0, faults: 0 };
    let mut status = Status::Done;
    for path in &args.paths {
        let result =
            if Set::is_at(path) { check.set(path) } else { check.file(&Entry::new(Some(path))) };
        status = status.max(result.map_or_else(Failure::report, |()| Status::Done));
    }
    let Check { mut printer, files, faults, .. } = check;
    printer.line(format_args!("{}, {}", counted(files, "input"), counted(faults, "fault")));
    Ok(status.max(printer.finish(faults)?))
}

struct Check {
    problem: &'static dyn Problem,
    printer: Printer,
    files: usize,
    faults: usize,
}

impl Check {
    fn set(&mut self, path: &Path) -> Result<()> {
        let mut set = open_set(path)?;
        for flaw in set.flaws.iter().filter(|flaw| flaw.cause != LONE_ANSWER) {
            self.fault(format_args!("{}: {}", flaw.name, flaw.cause));
        }
        set.cases.dedup_by(|a, b| a.path == b.path);
        for case in &set.cases {
            self.input(&escape::path(case.input.path()), &case.input.read()?);
        }
        Ok(())
    }

    fn file(&mut self, entry: &Entry) -> Result<()> {
        let mut input = Vec::new();
        let read = entry.open()?.into_reader().take(READ as u64).read_to_end(&mut input);
        read.map_err(|error| Failure::of(&entry.name(), vici::Error::Read(error)))?;
        self.input(&entry.name(), &input);
        Ok(())
    }

    fn input(&mut self, name: &str, input: &[u8]) {
        self.files += 1;
        if let Err(fault) = self.problem.validate(input) {
            self.fault(format_args!("{name}:{}:{}: {}", fault.line, fault.column, fault.cause));
        }
    }

    fn fault(&mut self, line: std::fmt::Arguments<'_>) {
        self.faults += 1;
        self.printer.line(line);
    }
}
