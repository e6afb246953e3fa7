//! Runs a command over a list of inputs. Each file goes to one worker, and those that have no file help
//! with the chunks of the others. A file whose result would take too much room waits for its turn.

use std::fs::Metadata;
use std::io::{self, IsTerminal};
use std::iter;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use same_file::Handle;
use vici::pipeline::{Ticket, map_with_tickets};
use vici::{Compression, Error, Input, Options};

use super::budget::Budget;
use super::buffer::{Buffers, GroupBuffer, GroupWriter, Outlet};
use super::destination::Sink;
use super::inputs::{Entry, EntryKind, report_left_out};
use super::journal::Journal;
use super::mirror::Mirror;
use super::plan::{NOT_A_FILE, Plan};
use super::processor::{FileContext, FileOutput, Logger, Processor};
use super::request::{OutputSize, Request, Target};
use crate::lock;
use crate::progress::Progress;
use crate::status::{Failure, Result, Status};

/// How many files a worker takes at once, at most, and about how many bytes.
const GROUP: usize = 32;
const GROUP_BYTES: u64 = 512 << 10;
/// A compressed file is about as much work as a plain one of this many times its size.
const DECODING_COST: u64 = 32;

/// A file of a list is read up to this size, as a map pays only where it has huge pages. Mapping
/// and unmapping take a lock of the whole process, and interrupt the other cores.
const LARGEST_READ: u64 = 2 << 20;

const ALSO_THE_OUTPUT: &str =
    "the input file is also the output; to replace it safely, name it with -o";

/// A run whose inputs have all been tried.
pub struct RunOutcome {
    pub status: Status,
    /// The shared output, which is not yet finished.
    pub sink: Option<Sink>,
}

impl RunOutcome {
    /// Gives a shared output its name, unless an input has failed.
    pub fn finish(self) -> Result {
        if self.status == Status::Done
            && let Some(sink) = self.sink
        {
            sink.finish()?;
        }
        Ok(self.status)
    }
}

/// Processes every input. A bad one is reported, and the rest still run. An error from here means that
/// the shared output can take no more.
pub fn run(
    plan: &Plan,
    processor: &dyn Processor,
    journal: Option<&Journal>,
) -> Result<RunOutcome> {
    let mut sink = open_shared(plan)?;
    let shows_results = plan.request.output_size != OutputSize::Zero
        && sink.as_ref().is_some_and(Sink::is_terminal);
    let is_typed = |entry: &Entry| entry.kind == EntryKind::Stdin && io::stdin().is_terminal();
    let progress = if shows_results || plan.entries.iter().any(is_typed) {
        Progress::default()
    } else {
        let total = || plan.entries.iter().map(Entry::size).sum::<Option<u64>>();
        Progress::for_bytes(|| total().map(|total| plan.shard_len(total)))
    };
    let runner = ListRunner {
        plan,
        processor,
        journal,
        direct_file: sink.as_mut().and_then(Sink::take_direct_file),
        shared: Outlet { sink: sink.map(Mutex::new), progress },
        total_size: OnceLock::new(),
        xz_threads: Budget::default(),
        mirror: Mirror::default(),
        group_len: 1.into(),
        files_done: 0.into(),
        has_failed: false.into(),
    };
    let ended = match &plan.entries[..] {
        lone @ [_] => runner.run_in_turn(lone),
        _ => runner.run_list(),
    };
    runner.shared.progress.finish();
    report_left_out(&plan.entries);
    let status = if runner.has_failed.into_inner() { Status::Error } else { Status::Done };
    let mut sink =
        runner.shared.sink.map(|it| it.into_inner().unwrap_or_else(PoisonError::into_inner));
    if let Err(error) = ended
        && let Some(sink) = sink.take()
    {
        let failure = Failure::named(&sink.name, Error::Write(error));
        // A closed pipe does not undo the errors before it.
        if failure != Failure::ClosedPipe || status == Status::Done {
            return Err(failure);
        }
    }
    Ok(RunOutcome { status, sink })
}

fn open_shared(plan: &Plan) -> Result<Option<Sink>> {
    let Target::Shared(path) = &plan.request.target else { return Ok(None) };
    let sink = if plan.request.raw {
        let mut sink = Sink::open_as(path.as_ref(), &plan.entries)?;
        sink.output = sink.output.compression(None);
        sink
    } else if let Some(replaced) = plan.replaced().next() {
        let sink = Sink::open_as(path.as_ref(), &plan.entries)?;
        let input = Input::open(replaced).map_err(|error| Failure::named(&sink.name, error))?;
        sink.format_of(&input)?
    } else {
        Sink::open(path.as_ref())?
    };
    sink.level(plan.request.level).map(Some)
}

/// In its methods, an `io::Error` is the shared output's, and ends the run. A `Failure` is one file's.
struct ListRunner<'a> {
    plan: &'a Plan,
    processor: &'a dyn Processor,
    journal: Option<&'a Journal>,
    /// The regular file that the shared output writes straight into, which must be no input.
    direct_file: Option<Handle>,
    shared: Outlet,
    /// Of the inputs.
    total_size: OnceLock<u64>,
    /// Those of all the xz outputs, whose memory limits them.
    xz_threads: Budget,
    mirror: Mirror,
    /// How many files the next group gets.
    group_len: AtomicUsize,
    files_done: AtomicUsize,
    has_failed: AtomicBool,
}

struct OpenInput {
    input: Input<'static>,
    /// From before it was read. It is there only if the output needs it.
    metadata: Option<Metadata>,
}

impl ListRunner<'_> {
    fn run_list(&self) -> io::Result<()> {
        let options = &self.plan.request.options;
        let buffers = Buffers::new(&self.shared, options.thread_count());
        let mut unclaimed = &self.plan.entries[..];
        let groups = iter::from_fn(|| {
            let len = self.group_len.load(Relaxed).min(unclaimed.len());
            unclaimed.split_off(..len).filter(|group| !group.is_empty())
        });
        let work = |group, ticket: Ticket<'_>| {
            let buffer = Mutex::new(buffers.for_group());
            let rest = self.run_ahead(group, GroupWriter { buffer: &buffer, ticket });
            (buffer, rest)
        };
        let commit = |(buffer, rest): (Mutex<GroupBuffer<'_>>, io::Result<_>)| {
            let rest = rest?;
            lock(&buffer).flush()?;
            self.run_in_turn(rest)
        };
        let commit = |group| commit(group).map_or_else(ControlFlow::Break, ControlFlow::Continue);
        map_with_tickets(options, groups, work, commit).break_value().map_or(Ok(()), Err)
    }

    /// Does the files of `group` up to the first that has to wait for its turn, and returns the rest.
    fn run_ahead<'e>(
        &self,
        group: &'e [Entry],
        writer: GroupWriter<'_, '_>,
    ) -> io::Result<&'e [Entry]> {
        let mut next_len = (2 * group.len()).min(self.plan.entries.len() / 64).clamp(1, GROUP);
        let log = &mut |message| lock(writer.buffer).log(message, writer.ticket);
        for (index, entry) in group.iter().enumerate() {
            let Some(opened) = self.open_ahead(entry, writer) else { return Ok(&group[index..]) };
            // The next files are likely to be like this one.
            let work = opened.input.size().or_else(|| Some(entry.size()? * DECODING_COST));
            let fitting = (GROUP_BYTES / work.unwrap_or(u64::MAX).max(1)).max(1) as usize;
            if fitting < next_len {
                next_len = fitting;
                self.group_len.store(next_len, Relaxed);
            }
            let result = self.run_entry(entry, opened, Some(writer), log)?;
            self.record(result, log);
        }
        self.group_len.store(next_len, Relaxed);
        Ok(&[])
    }

    /// Opens a file of a list, if there is room for its result before its turn.
    fn open_ahead(&self, entry: &Entry, writer: GroupWriter<'_, '_>) -> Option<OpenInput> {
        if entry.kind != EntryKind::File {
            return None;
        }
        let opened = self.open(entry).ok()?;
        let needs_room = match self.shared.sink {
            Some(_) => self.plan.request.output_size != OutputSize::Zero,
            None => entry.replaced.is_some(),
        };
        let may_begin = match opened.input.size() {
            _ if entry.is_left_out() => true,
            Some(size) => !needs_room || lock(writer.buffer).admit(size),
            // It may have only one part for one thread to decode, so that one had better start now.
            None => opened.input.compression().is_some(),
        };
        if may_begin { Some(opened) } else { None }
    }

    /// Does `entries` one after another, once all before them are done. Every free thread helps.
    fn run_in_turn(&self, entries: &[Entry]) -> io::Result<()> {
        let log = &mut |message| self.shared.progress.log(message);
        for entry in entries {
            let result = match self.open(entry) {
                Ok(opened) => self.run_entry(entry, opened, None, log)?,
                Err(failure) => Err(failure),
            };
            self.record(result, log);
        }
        Ok(())
    }

    fn record(&self, result: Result<()>, log: Logger<'_>) {
        if self.plan.is_list {
            self.shared.progress.count_file(&self.files_done, self.plan.entries.len());
        }
        let Err(failure) = result else { return };
        self.has_failed.store(true, Relaxed);
        if let Failure::Message(message) | Failure::Transient(message) = failure {
            log(message);
        }
    }

    fn open(&self, entry: &Entry) -> Result<OpenInput> {
        let mut metadata = None;
        let mut is_output = false;
        let input = entry.open_raw(&mut |file| {
            if self.shared.sink.is_none() || self.plan.request.keep_times {
                metadata = Some(file.metadata()?);
            }
            if let Some(output) = &self.direct_file {
                is_output = Handle::from_file(file.try_clone()?)? == *output;
            }
            Ok(())
        })?;
        if entry.kind == EntryKind::Stdin
            && let Some(output) = &self.direct_file
        {
            is_output = entry.is_same_file(output)?;
        }
        if is_output {
            return Err(entry.failure(ALSO_THE_OUTPUT));
        }
        let mut input = entry.decode(self.shared.progress.track(input), &self.plan.request)?;
        entry.leave_out(&self.plan.request, &mut input)?;
        Ok(OpenInput { input, metadata })
    }

    /// Results for the shared output go through the group's `writer` if they may be early.
    fn run_entry(
        &self,
        entry: &Entry,
        opened: OpenInput,
        writer: Option<GroupWriter<'_, '_>>,
        log: Logger<'_>,
    ) -> io::Result<Result<()>> {
        if entry.is_left_out() {
            return Ok(Ok(()));
        }
        let Some(sink) = &self.shared.sink else { return Ok(self.run_to_file(entry, opened, log)) };
        let OpenInput { input, metadata } = opened;
        let mut options = self.options_for(&input);
        let result = if let Some(mut writer) = writer {
            lock(writer.buffer).reserve(self.output_size(&input), writer.ticket);
            // Its blocks may be decoded on threads beside the pool's.
            if input.compression() == Some(Compression::Xz) {
                options = options.threads(self.share_of(entry));
            }
            let output = FileOutput::Ordered(&mut writer);
            self.processor.process(FileContext { entry, input, output, options: &options, log })
        } else {
            let mut sink = lock(sink);
            if let Some(metadata) = metadata {
                sink.keep_mtime(&metadata)?;
            }
            sink.output.reserve(self.output_size(&input));
            let output = FileOutput::Whole(&mut sink.output);
            self.processor.process(FileContext { entry, input, output, options: &options, log })
        };
        match result {
            Err(Error::Write(error)) => Err(error),
            result => Ok(result.map_err(|error| entry.failed(error))),
        }
    }

    /// Writes a file in the format that its input has.
    fn run_to_file(&self, entry: &Entry, opened: OpenInput, log: Logger<'_>) -> Result<()> {
        let Request { target, level, keep_times, .. } = &self.plan.request;
        let OpenInput { input, metadata } = opened;
        let read = metadata.ok_or_else(|| entry.failure(NOT_A_FILE))?;
        let mut sink = match (&entry.replaced, target) {
            (Some(path), _) => Sink::replace(entry, path, &read, log)?,
            (None, Target::Folder(folder)) => {
                Sink::mirror(entry, &self.mirror.prepare(entry, folder)?, &read, log)?
            }
            (None, _) => return Err(entry.failure(NOT_A_FILE)),
        };
        if let Some(file) = sink.take_direct_file()
            && entry.is_same_file(&file)?
        {
            return Err(entry.failure(ALSO_THE_OUTPUT));
        }
        let format = input.compression();
        sink = sink.format_of(&input)?.level(format.and(*level))?;
        let name = sink.name.clone();
        let failed = |error| match &error {
            // The run has other outputs, so a closed pipe is an error like any other.
            Error::Write(cause) if cause.kind() == io::ErrorKind::BrokenPipe => {
                Failure::Message(format!("{name}: {error}"))
            }
            Error::Write(_) => Failure::named(&name, error),
            _ => entry.failed(error),
        };
        if *keep_times {
            sink.keep_mtime(&read).map_err(|error| failed(Error::Read(error)))?;
        }
        let mut options = self.options_for(&input);
        let mut _lease = None;
        if matches!(format, Some(Compression::Zstd | Compression::Xz)) {
            let mut threads = self.share_of(entry);
            if let Some(limit) = sink.output.thread_limit() {
                threads = threads.min(limit);
                _lease = Some(self.xz_threads.wait_for(threads as u64, limit as u64));
            }
            options = options.threads(threads);
        }
        sink.output.reserve(self.output_size(&input));
        // While other files keep the threads busy, writing in order takes the least time in all.
        let is_mapped = input.size().is_some_and(|size| size > LARGEST_READ);
        let output = match is_mapped && self.share_of(entry) > 1 {
            true => FileOutput::Whole(&mut sink.output),
            false => FileOutput::Ordered(&mut sink.output),
        };
        let file = FileContext { entry, input, output, options: &options, log };
        self.processor.process(file).map_err(failed)?;
        let sink = sink.complete().map_err(failed)?;
        let (Some(journal), Some(path)) = (self.journal, &entry.replaced) else {
            return sink.publish().map_err(failed);
        };
        let new = sink.output.file().metadata().map_err(|error| failed(Error::Write(error)))?;
        journal.replace(path, &read, &new, || sink.publish().map_err(failed))
    }

    /// The part of the threads that `entry` is due, by its size.
    fn share_of(&self, entry: &Entry) -> usize {
        let sum = || self.plan.entries.iter().filter_map(Entry::size).sum();
        let total = *self.total_size.get_or_init(sum);
        let part = entry.size().map_or(1.0, |size| size as f64 / total as f64);
        (self.plan.request.options.thread_count() as f64 * part).round().max(1.0) as usize
    }

    /// How much will be written for `input`, or 0 if that is not known.
    fn output_size(&self, input: &Input<'_>) -> u64 {
        match (input.size(), self.plan.request.output_size) {
            (Some(size), OutputSize::SameAsInput) => self.plan.shard_len(size),
            _ => 0,
        }
    }

    fn options_for(&self, input: &Input<'_>) -> Options {
        let options = self.plan.request.options.clone();
        let is_read = self.plan.entries.len() > 1 && matches!(input.size(), Some(..=LARGEST_READ));
        if is_read { options.mmap(false) } else { options }
    }
}
