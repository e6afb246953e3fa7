//! `vici judge validate`

use std::fmt::Display;
use std::io::Read;
use std::path::PathBuf;

use vici::escape;

use super::setup::{ProblemOrAny, WorkbenchArgs, problem_or_any};
use super::{open_sets, status};
use crate::commands::flags::ExcludeFlag;
use crate::exclude::Excludes;
use crate::files::inputs::Entry;
use crate::judge::set::{Set, SetFaultKind, is_set};
use crate::judge::validate::validate_inputs;
use crate::judge::workbench::Workbench;
use crate::judge::{Fault, Problem};
use crate::report::counted;
use crate::report::judge::{Printer, ReportFormat};
use crate::status::{Failure, Result, Status};

/// Far longer than any valid case, so a longer input has shown its first fault by then.
const MAX_READ: u64 = 1 << 20;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Whose rules apply
    #[arg(value_parser = problem_or_any())]
    problem: ProblemOrAny,

    /// Input files, and sets in folders or zips [default: standard input]
    #[arg(value_name = "PATH", default_value = "-", hide_default_value = true)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    exclude: ExcludeFlag,

    #[command(flatten)]
    workbench: WorkbenchArgs,
}

const EXAMPLES: &str = "\
Examples:
  vici judge validate conquest 01.in tests/ more.zip
  vici judge validate any package/";

pub fn run(args: &Args) -> Result {
    let excludes = args.exclude.patterns()?;
    let mut tally = Tally { out: Printer::new(ReportFormat::Text)?, inputs: 0, faults: 0 };
    let failures: Vec<Status> = if let ProblemOrAny(Some(problem)) = args.problem {
        let checks = args.paths.iter().map(|path| tally.check_path(problem, path, &excludes));
        checks.filter_map(Result::err).map(Failure::report).collect()
    } else {
        let sets = open_packages(&args.paths, &excludes)?;
        let workbench = args.workbench.open(&sets, None, args.workbench.sandbox(true)?)?;
        let checks = sets.iter().map(|set| tally.check_package(&workbench, set));
        checks.filter_map(Result::err).map(Failure::report).collect()
    };
    let Tally { mut out, inputs, faults } = tally;
    out.line(format_args!("{}, {}", counted(inputs, "input"), counted(faults, "fault")));
    out.finish(failures.into_iter().fold(status(faults == 0), Status::max))
}

fn open_packages(paths: &[PathBuf], excludes: &Excludes) -> Result<Vec<Set>> {
    let mut sets = Vec::new();
    for path in paths {
        if path.as_os_str() == "-" {
            return Err(Failure::new("with \"any\", name a package that has an input validator"));
        }
        sets.extend(open_sets(path, excludes)?);
    }
    Ok(sets)
}

/// Counts the inputs, and prints each fault as it is found.
struct Tally {
    out: Printer,
    inputs: usize,
    faults: usize,
}

impl Tally {
    fn check_package(&mut self, workbench: &Workbench, set: &Set) -> Result<()> {
        set.config.error.clone().map_or(Ok(()), Err)?;
        if set.config.input_validators.is_empty() {
            return Err(Failure::with_path(&set.path, "it has no input validator"));
        }
        self.check_layout(set);
        self.inputs += set.inputs().len();
        validate_inputs(workbench, set)?.iter().for_each(|fault| self.add_fault(fault));
        Ok(())
    }

    fn check_path(&mut self, problem: &Problem, path: &PathBuf, excludes: &Excludes) -> Result<()> {
        if !is_set(path) {
            let entry = Entry::new(Some(path));
            let mut input = Vec::new();
            let read = entry.open()?.into_reader().take(MAX_READ).read_to_end(&mut input);
            read.map_err(|error| Failure::named(&entry.name(), vici::Error::Read(error)))?;
            self.check_input(problem, &entry.name(), &input);
            return Ok(());
        }
        for set in open_sets(path, excludes)? {
            self.check_layout(&set);
            for case in set.inputs() {
                self.check_input(problem, &escape::path(case.input.path()), &case.read_input()?);
            }
        }
        Ok(())
    }

    fn check_layout(&mut self, set: &Set) {
        let faults = set.faults.iter().filter(|fault| fault.kind != SetFaultKind::LoneAnswer);
        faults.for_each(|fault| self.add_fault(Fault::from(fault)));
    }

    fn check_input(&mut self, problem: &Problem, name: &str, input: &[u8]) {
        self.inputs += 1;
        if let Err(error) = (problem.validate)(input) {
            self.add_fault(format_args!("{name}:{error}"));
        }
    }

    fn add_fault(&mut self, fault: impl Display) {
        self.faults += 1;
        self.out.line(fault);
    }
}
