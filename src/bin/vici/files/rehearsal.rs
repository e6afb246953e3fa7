//! Tries the start of each input, and changes nothing: for `--dry-run`, and before a file is replaced.

use std::io::{self, Write};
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
    for_each(plan, &|entry, log| rehearse(plan, processor, entry, log), &mut |_| {})
}

/// Also looks for writers, and lists each input with its output.
pub fn dry_run(plan: &Plan, processor: &dyn Processor) -> Result {
    let mut listing = String::new();
    let inspect = |entry: &Entry, log: Logger<'_>| {
        rehearse(plan, processor, entry, log)?;
        match &entry.replaced {
            Some(path) if !entry.is_left_out() => check_replaceable(&entry.name(), path, None, log),
            _ => Ok(()),
        }
    };
    let status = for_each(plan, &inspect, &mut |entry| {
        listing += &format!("{}\t{}\n", entry.name(), output_name(plan, entry));
    });
    report_left_out(&plan.entries);
    Sink::print(None, listing.as_bytes())?;
    Ok(status)
}

/// Inspects the entries side by side, reports in their order, and `accept`s those that are taken.
fn for_each(
    plan: &Plan,
    inspect: &(dyn Fn(&Entry, Logger<'_>) -> Result<()> + Sync),
    accept: &mut (dyn FnMut(&Entry) + Send),
) -> Status {
    let mut status = Status::Done;
    let _: ControlFlow<()> = map_ordered(
        &plan.request.options,
        &plan.entries,
        |entry| {
            let mut messages = Vec::new();
            let result = inspect(entry, &mut |message| messages.push(message));
            (entry, messages, result)
        },
        |(entry, messages, result)| {
            messages.into_iter().for_each(log);
            match result {
                Ok(()) if entry.is_left_out() => {}
                Ok(()) => accept(entry),
                Err(failure) => status = failure.report(),
            }
            ControlFlow::Continue(())
        },
    );
    status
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
    let output = FileOutput::Ordered(&mut Closed);
    match processor.process(FileContext { entry, input, output, options, log }) {
        Ok(()) | Err(Error::Write(_)) => Ok(()),
        Err(error) => Err(entry.failed(error)),
    }
}

/// An output that takes nothing.
struct Closed;

impl Write for Closed {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        Err(io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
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
