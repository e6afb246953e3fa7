//! Lists what a run would read and write, with the warnings that it would give, and changes nothing.

use std::ops::ControlFlow;

use vici::escape;
use vici::pipeline::map_ordered;

use super::destination::{Sink, check_replaceable, is_stdout};
use super::inputs::{Entry, Kind};
use super::job::{Job, Say};
use super::plan::Plan;
use super::request::Target;
use crate::status::{Result, Status, say};

pub fn run(plan: &Plan, job: &dyn Job) -> Result {
    let mut listing = String::new();
    let mut status = Status::Done;
    let _: ControlFlow<()> = map_ordered(
        &plan.how.options,
        &plan.entries,
        |entry| {
            let mut warnings = Vec::new();
            let result = inspect(plan, job, entry, &mut |warning| warnings.push(warning));
            (entry, warnings, result)
        },
        |(entry, warnings, result)| {
            warnings.into_iter().for_each(say);
            match result {
                Ok(()) => listing += &format!("{}\t{}\n", entry.name(), output_of(plan, entry)),
                Err(failure) => status = failure.report(),
            }
            ControlFlow::Continue(())
        },
    );
    Sink::print(None, listing.as_bytes())?;
    Ok(status)
}

/// Fails and warns as a run would, as far as the start of `entry` tells.
fn inspect(plan: &Plan, job: &dyn Job, entry: &Entry, warn: Say<'_>) -> Result<()> {
    // What is read from a pipe is gone.
    if entry.kind != Kind::File {
        return entry.check();
    }
    let mut input = plan.how.decoding.apply(entry, entry.open_as_is(|_| Ok(()))?)?;
    if let Some(place) = &entry.replaced {
        check_replaceable(&entry.name(), place, warn)?;
    }
    job.warn(entry, &mut input, warn).map_err(|error| entry.failed(error))
}

fn output_of(plan: &Plan, entry: &Entry) -> String {
    match &plan.how.target {
        Target::Shared(Some(file)) if !is_stdout(file) => escape::path(file),
        Target::Shared(_) => "standard output".into(),
        Target::Folder(folder) => escape::path(&entry.path_in(folder)),
        Target::InPlace => entry.name(),
    }
}
