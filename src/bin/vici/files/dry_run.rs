//! Lists what a run would read and write, with the warnings that it would give, and changes nothing.

use std::ops::ControlFlow;

use vici::escape;
use vici::pipeline::map_ordered;

use super::destination::{Sink, check_replaceable, is_stdout};
use super::inputs::{Entry, EntryKind};
use super::plan::Plan;
use super::processor::{Logger, Processor};
use super::request::Target;
use crate::status::{Result, Status, log};

pub fn run(plan: &Plan, processor: &dyn Processor) -> Result {
    let mut listing = String::new();
    let mut status = Status::Done;
    let _: ControlFlow<()> = map_ordered(
        &plan.request.options,
        &plan.entries,
        |entry| {
            let mut warnings = Vec::new();
            let result = inspect(plan, processor, entry, &mut |warning| warnings.push(warning));
            (entry, warnings, result)
        },
        |(entry, warnings, result)| {
            warnings.into_iter().for_each(log);
            match result {
                Ok(()) => listing += &format!("{}\t{}\n", entry.name(), output_name(plan, entry)),
                Err(failure) => status = failure.report(),
            }
            ControlFlow::Continue(())
        },
    );
    Sink::print(None, listing.as_bytes())?;
    Ok(status)
}

/// Fails and warns as a run would, as far as the start of `entry` shows.
fn inspect(plan: &Plan, processor: &dyn Processor, entry: &Entry, log: Logger<'_>) -> Result<()> {
    // What is read from a pipe is gone.
    if entry.kind != EntryKind::File {
        return entry.check();
    }
    let mut input = entry.decode(entry.open_raw(&mut |_| Ok(()))?, plan.request.decoding)?;
    if let Some(path) = &entry.replaced {
        check_replaceable(&entry.name(), path, None, log)?;
    }
    processor.warn(entry, &mut input, log).map_err(|error| entry.failed(error))
}

fn output_name(plan: &Plan, entry: &Entry) -> String {
    match &plan.request.target {
        Target::Shared(Some(file)) if !is_stdout(file) => escape::path(file),
        Target::Shared(_) => "standard output".into(),
        Target::Folder(folder) => escape::path(&entry.mirror_path(folder)),
        Target::InPlace => entry.name(),
    }
}
