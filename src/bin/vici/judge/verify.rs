//! Compares a set's stored answers with vici's.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;

use vici::escape;
use vici::pipeline::map_ordered;
use vici::{Options, Output};

use super::set::{Answer, Case, read_text};
use super::{Error, Problem, Result};

pub enum Finding {
    Right,
    /// The answer was missing, and now stands under this name.
    Written(String),
    Mismatch(String),
    NoAnswer,
    BadInput(String),
}

/// Checks `cases` in parallel, and gives `report` each finding in order.
pub fn verify<'a>(
    problem: &dyn Problem,
    cases: &'a [Case],
    write_missing: bool,
    options: &Options,
    mut report: impl FnMut(&'a Case, Finding) + Send,
) -> Result<()> {
    let check = |case| (case, check(problem, case, write_missing));
    let failed = map_ordered(options, cases, check, |(case, finding)| {
        finding
            .map(|finding| report(case, finding))
            .map_or_else(ControlFlow::Break, ControlFlow::Continue)
    });
    failed.break_value().map_or(Ok(()), Err)
}

fn check(problem: &dyn Problem, case: &Case, write_missing: bool) -> Result<Finding> {
    let right = match solve(problem, &case.input.read()?) {
        Ok(right) => right,
        Err(cause) => return Ok(Finding::BadInput(cause)),
    };
    Ok(match &case.answer {
        Answer::Stored(stored) => {
            problem.difference(&right, &read_text(stored)?).map_or(Finding::Right, |difference| {
                Finding::Mismatch(format!(
                    "{}: {difference}",
                    escape::path(Path::new(stored.path().file_name().unwrap_or_default()))
                ))
            })
        }
        Answer::Missing(Some(place)) if write_missing => {
            write_new(place, &right)?;
            Finding::Written(escape::path(place))
        }
        Answer::Missing(_) => Finding::NoAnswer,
        Answer::Computed => Finding::Right,
    })
}

/// The right answer, or what is wrong with the input. An input with no case is wrong too.
pub fn solve(problem: &dyn Problem, input: &[u8]) -> std::result::Result<Vec<u8>, String> {
    match problem.solve(input) {
        Ok(answer) if answer.is_empty() => Err("the input holds no case".into()),
        result => result.map_err(|error| error.to_string()),
    }
}

/// Writes a whole file where there is none.
pub fn write_new(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let mut output = Output::create_new(path)?;
        output.write_all(bytes).map_err(vici::Error::Write)?;
        output.finish()
    };
    write().map_err(|error| Error::at(path, error))
}
