//! Runs a package's input validators on its inputs.

use rayon::prelude::*;
use vici::escape;

use super::language::Role;
use super::program::Program;
use super::run::Termination;
use super::set::config::SetFormat;
use super::set::{Case, Set, has_extension};
use super::workbench::Workbench;
use super::{Error, Fault, Result};

/// A fault for each validator that cannot be run, and for each input that one does not accept.
pub fn validate_inputs(workbench: &Workbench, set: &Set) -> Result<Vec<Fault>> {
    let validators = &set.config.input_validators;
    let builder = workbench.builder(Role::Tool);
    let build = |validator| builder.build(validator);
    let built: Vec<_> = workbench.pool.install(|| validators.par_iter().map(build).collect());
    let mut faults = Vec::new();
    let mut programs = Vec::new();
    for (number, built) in built.into_iter().enumerate() {
        let path = validators[number].path();
        match built {
            Ok(program) => programs.push((number, program)),
            Err(error @ (Error::Compile { .. } | Error::Unsupported(_))) => {
                let detail = format!("the validator cannot be run: {error}");
                faults.push(Fault { name: escape::path(path), detail });
            }
            Err(error) => return Err(error.context(path)),
        }
    }
    let validate = |case: &&Case| validate_input(workbench, set, &programs, case);
    let found: Vec<_> = workbench.pool.install(|| set.inputs().par_iter().map(validate).collect());
    for found in found {
        faults.extend(found?);
    }
    Ok(faults)
}

/// Each of `programs` has its validator's number in the set.
fn validate_input(
    workbench: &Workbench,
    set: &Set,
    programs: &[(usize, Program)],
    case: &Case,
) -> Result<Vec<Fault>> {
    let input = case.read_input()?;
    let limits = workbench.tool_limits(set.config.validator_limits);
    let mut faults = Vec::new();
    for (number, program) in programs {
        let path = set.config.input_validators[*number].path();
        // The interpreters of Checktestdata and VIVA do not know Kattis's exit status.
        let is_polygon = set.config.format == Some(SetFormat::Polygon);
        let success = if is_polygon || has_extension(path, &["ctd", "viva"]) { 0 } else { 42 };
        let mut command = program.command.clone();
        let args = case.check.input_validator_args.get(*number).into_iter().flatten();
        command.args.extend(args.map(Into::into));
        let run = workbench.runner.run(&command, &input, limits);
        let run = run.map_err(|error| Error::cannot_run(&command, &error))?;
        let reason = match run.termination {
            _ if run.exit_code() == Some(success) => continue,
            Termination::Exited(status) => program.describe_crash(status, &run.output.printed()),
            Termination::Stopped(stop) => stop.to_string(),
        };
        let detail = format!("{} does not accept it: {reason}", escape::path(path));
        faults.push(Fault { name: case.name(), detail });
    }
    Ok(faults)
}
