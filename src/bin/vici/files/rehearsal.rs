//! Tries the start of each input, and changes nothing: for `--dry-run`, and before a file is replaced.

use std::ops::ControlFlow;

use vici::pipeline::map_ordered;
use vici::{Error, Output, escape};

use super::destination::{Sink, check_replaceable, is_stdout};
use super::inputs::{Entry, EntryKind, report_left_out};
use super::plan::Plan;
use super::processor::{FileContext, FileOutput, Logger, Processor};
use super::request::Target;
use crate::status::{Result, Status, log};

/// Reports each input that a run would fail on at once, and marks those that it would leave out.
pub fn check(plan: &Plan, processor: &dyn Processor) -> Status {
    inspect_all(plan, |entry, log| rehearse(plan, processor, entry, log)).0
}

/// Also looks for writers, and lists each input with its output.
pub fn dry_run(plan: &Plan, processor: &dyn Processor) -> Result {
    let (status, taken) = inspect_all(plan, |entry, log| {
        rehearse(plan, processor, entry, log)?;
        match &entry.replaced {
            Some(path) if !entry.is_left_out() => check_replaceable(&entry.name(), path, None, log),
            _ => Ok(()),
        }
    });
    report_left_out(&plan.entries);
    let line = |entry: &Entry| format!("{}\t{}\n", entry.name(), output_name(plan, entry));
    let listing: String = taken.into_iter().map(line).collect();
    Sink::print(None, listing.as_bytes())?;
    Ok(status)
}

/// Inspects the entries side by side, reports in their order, and returns those that are taken.
fn inspect_all(
    plan: &Plan,
    inspect: impl Fn(&Entry, Logger<'_>) -> Result<()> + Sync,
) -> (Status, Vec<&Entry>) {
    let mut status = Status::Done;
    let mut taken = Vec::new();
    let work = |entry| {
        let mut messages = Vec::new();
        let result = inspect(entry, &mut |message| messages.push(message));
        (entry, messages, result)
    };
    _ = map_ordered(&plan.request.options, &plan.entries, work, |(entry, messages, result)| {
        messages.into_iter().for_each(log);
        match result {
            Ok(()) if entry.is_left_out() => {}
            Ok(()) => taken.push(entry),
            Err(failure) => status = failure.report(),
        }
        ControlFlow::<()>::Continue(())
    });
    (status, taken)
}

/// Does what a run would with `entry`, up to its first write.
fn rehearse(plan: &Plan, processor: &dyn Processor, entry: &Entry, log: Logger<'_>) -> Result<()> {
    // What is read from a pipe is gone.
    if entry.kind != EntryKind::File {
        return entry.check();
    }
    let mut input = entry.open_for(&plan.request)?;
    if entry.leave_out(&plan.request, &mut input)? {
        return Ok(());
    }
    if let Some(path) = &entry.replaced {
        let output = Output::replace(path).and_then(|output| output.format_of(&input));
        drop(output.map_err(|error| entry.failed(error))?);
    }
    let options = &plan.request.options.clone().threads(1).mmap(false);
    let mut no_room: &mut [u8] = &mut [];
    let output = FileOutput::Ordered(&mut no_room);
    match processor.process(FileContext { entry, input, output, options, log }) {
        Ok(()) | Err(Error::Write(_)) => Ok(()),
        Err(error) => Err(entry.failed(error)),
    }
}

fn output_name(plan: &Plan, entry: &Entry) -> String {
    match &plan.request.target {
        Target::Shared(Some(file)) if !is_stdout(file) => escape::path(file),
        Target::Shared(_) => "standard output".into(),
        Target::Folder(folder) => escape::path(&entry.mirror_path(folder)),
        Target::InPlace => entry.name(),
    }
}
