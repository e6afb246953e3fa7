//! `vici judge validate`

use std::io::Read;
use std::path::PathBuf;

use vici::escape;

use super::{open_set, status};
use crate::commands::flags::ExcludeFlag;
use crate::exclude::Excludes;
use crate::files::inputs::Entry;
use crate::judge::set::{SetFaultKind, is_set};
use crate::judge::{Fault, Problem};
use crate::report::counted;
use crate::report::judge::{Printer, ReportFormat};
use crate::status::{Failure, Result, Status};

/// Far longer than any valid case, so a longer input has shown its first fault by then.
const MAX_READ: u64 = 1 << 20;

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
    exclude: ExcludeFlag,
}

pub fn run(args: &Args) -> Result {
    let excludes = args.exclude.patterns()?;
    let out = Printer::new(ReportFormat::Text)?;
    let mut validator = Validator { problem: args.problem, out, inputs: 0, faults: 0 };
    let failures = args.paths.iter().filter_map(|path| validator.check_path(path, &excludes).err());
    let worst = failures.map(Failure::report).max().unwrap_or(Status::Done);
    let Validator { mut out, inputs, faults, .. } = validator;
    out.line(format_args!("{}, {}", counted(inputs, "input"), counted(faults, "fault")));
    out.finish(worst.max(status(faults == 0)))
}

/// Counts the inputs, and prints each fault as it is found.
struct Validator {
    problem: &'static dyn Problem,
    out: Printer,
    inputs: usize,
    faults: usize,
}

impl Validator {
    fn check_path(&mut self, path: &PathBuf, excludes: &Excludes) -> Result<()> {
        if !is_set(path) {
            let entry = Entry::new(Some(path));
            let mut input = Vec::new();
            let read = entry.open()?.into_reader().take(MAX_READ).read_to_end(&mut input);
            read.map_err(|error| Failure::named(&entry.name(), vici::Error::Read(error)))?;
            self.check_input(&entry.name(), &input);
            return Ok(());
        }
        let set = open_set(path, excludes)?;
        for fault in set.faults.iter().filter(|fault| fault.kind != SetFaultKind::LoneAnswer) {
            self.faults += 1;
            self.out.line(Fault::from(fault));
        }
        // An input with two answers is two cases.
        for cases in set.cases.chunk_by(|a, b| a.path == b.path) {
            self.check_input(&escape::path(cases[0].input.path()), &cases[0].read_input()?);
        }
        Ok(())
    }

    fn check_input(&mut self, name: &str, input: &[u8]) {
        self.inputs += 1;
        if let Err(error) = self.problem.validate(input) {
            self.faults += 1;
            self.out.line(format_args!("{name}:{}:{}: {}", error.line, error.column, error.cause));
        }
    }
}
