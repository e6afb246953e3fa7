//! Runs a command over a list of inputs. Each file goes to one worker, and those that have no file help
//! with the chunks of the others. A file whose result would take too much room waits for its turn.

use std::fs::Metadata;
use std::io::{self, IsTerminal};
use std::iter;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use same_file::Handle;
use vici::pipeline::map_ordered;
use vici::{Compression, Error, Input, Options};

use super::destination::Sink;
use super::encoders::Encoders;
use super::inputs::{Entry, EntryKind, report_left_out};
use super::journal::Journal;
use super::mirror::Mirror;
use super::plan::{NOT_A_FILE, Plan};
use super::processor::{FileContext, Logger, Processor};
use super::reorder::{GroupBuffer, GroupWriter, Sequencer};
use super::request::{OutputSize, Request, Target};
use crate::lock;
use crate::progress::Progress;
use crate::status::{Failure, Result, Status};

/// How many files a worker takes at once, at most, and about how many bytes.
const GROUP: usize = 32;
const GROUP_BYTES: u64 = 512 << 10;
/// A compressed file is about as much work as a plain one of this many times its size.
const DECODING_COST: u64 = 32;

/// A file of a list is read up to this size, as a map pays only where it has huge pages.
const LARGEST_READ: u64 = 2 << 20;
/// The same with several threads. Each map that comes or goes holds up the others.
const LARGEST_PARALLEL_READ: u64 = 64 << 20;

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
        shared: Sequencer::new(sink, progress, &plan.request.options),
        encoders: Encoders::new(&plan.entries),
        mirror: Mirror::default(),
        group_len: 1.into(),
        files_done: 0.into(),
        has_failed: false.into(),
    };
    let flow = runner.run_all();
    runner.shared.progress.finish();
    report_left_out(&plan.entries);
    let status = if runner.has_failed.into_inner() { Status::Error } else { Status::Done };
    let mut sink = runner.shared.into_sink();
    if let ControlFlow::Break(error) = flow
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
    shared: Sequencer<'a>,
    encoders: Encoders<'a>,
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
    fn run_all(&self) -> ControlFlow<io::Error> {
        let mut unclaimed = &self.plan.entries[..];
        let groups = iter::from_fn(|| {
            let len = self.group_len.load(Relaxed).min(unclaimed.len());
            unclaimed.split_off(..len).filter(|group| !group.is_empty())
        });
        map_ordered(
            &self.plan.request.options,
            // `take` gives a size hint, without which a lone input would start a second thread.
            groups.take(self.plan.entries.len()).enumerate(),
            |(number, group)| {
                let buffer = Mutex::new(self.shared.buffer(number));
                let rest = self.run_ahead(group, &buffer);
                (buffer, rest)
            },
            |(buffer, rest)| match rest.and_then(|rest| self.commit(&mut lock(&buffer), rest)) {
                Ok(()) => ControlFlow::Continue(()),
                Err(error) => ControlFlow::Break(error),
            },
        )
    }

    /// Does the files of `group` up to the first that has to wait for its turn, and returns the rest.
    fn run_ahead<'e>(
        &self,
        group: &'e [Entry],
        buffer: &Mutex<GroupBuffer<'_>>,
    ) -> io::Result<&'e [Entry]> {
        let mut next_len = (2 * group.len()).min(self.plan.entries.len() / 64).clamp(1, GROUP);
        let log = &mut |message| lock(buffer).log(message);
        for (index, entry) in group.iter().enumerate() {
            let Some(opened) = self.open_ahead(entry, buffer) else { return Ok(&group[index..]) };
            // The next files are likely to be like this one.
            let work = opened.input.size().or_else(|| Some(entry.size()? * DECODING_COST));
            let fitting = (GROUP_BYTES / work.unwrap_or(u64::MAX).max(1)).max(1) as usize;
            if fitting < next_len {
                next_len = fitting;
                self.group_len.store(next_len, Relaxed);
            }
            let result = self.run_entry(entry, opened, Some(buffer), log)?;
            self.record(result, log);
        }
        self.group_len.store(next_len, Relaxed);
        Ok(&[])
    }

    /// Opens a file of a list, if there is room for its result before its turn.
    fn open_ahead(&self, entry: &Entry, buffer: &Mutex<GroupBuffer<'_>>) -> Option<OpenInput> {
        if self.plan.entries.len() == 1 || entry.kind != EntryKind::File {
            return None;
        }
        let opened = self.open(entry).ok()?;
        let needs_room = match self.shared.sink {
            Some(_) => self.plan.request.output_size != OutputSize::Zero,
            None => entry.replaced.is_some(),
        };
        let may_begin = match opened.input.size() {
            _ if entry.is_left_out() => true,
            Some(size) => !needs_room || lock(buffer).admit(size),
            // It may have only one part for one thread to decode, so that one had better start now.
            None => opened.input.compression().is_some(),
        };
        if may_begin { Some(opened) } else { None }
    }

    /// In a group's turn, writes what it has buffered, and does the `rest` of its files.
    fn commit(&self, buffer: &mut GroupBuffer<'_>, rest: &[Entry]) -> io::Result<()> {
        buffer.flush()?;
        let log = &mut |message| self.shared.progress.log(message);
        for entry in rest {
            let result = match self.open(entry) {
                Ok(opened) => self.run_entry(entry, opened, None, log)?,
                Err(failure) => Err(failure),
            };
            self.record(result, log);
        }
        buffer.finish();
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

    /// Results for the shared output go through the group's `buffer` if they may be early.
    fn run_entry(
        &self,
        entry: &Entry,
        opened: OpenInput,
        buffer: Option<&Mutex<GroupBuffer<'_>>>,
        log: Logger<'_>,
    ) -> io::Result<Result<()>> {
        if entry.is_left_out() {
            return Ok(Ok(()));
        }
        let Some(sink) = &self.shared.sink else { return Ok(self.run_to_file(entry, opened, log)) };
        let OpenInput { input, metadata } = opened;
        let mut options = self.options_for(&input);
        let result = if let Some(buffer) = buffer {
            lock(buffer).reserve(self.output_size(&input));
            // Its blocks may be decoded on threads beside the pool's.
            if input.compression() == Some(Compression::Xz) {
                let threads = self.encoders.share(entry, &options);
                options = options.threads(threads);
            }
            let output = &mut GroupWriter(buffer);
            self.processor.process(FileContext { entry, input, output, options: &options, log })
        } else {
            let mut sink = lock(sink);
            if let Some(metadata) = metadata {
                sink.keep_mtime(&metadata)?;
            }
            let output = &mut sink.output;
            output.reserve(self.output_size(&input));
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
        let mut _guard = None;
        if matches!(format, Some(Compression::Zstd | Compression::Xz)) {
            let mut threads = self.encoders.share(entry, &options);
            if let Some(limit) = sink.output.thread_limit() {
                threads = threads.min(limit);
                _guard = Some(self.encoders.acquire(threads, limit));
            }
            options = options.threads(threads);
        }
        let output = &mut sink.output;
        output.reserve(self.output_size(&input));
        self.processor
            .process(FileContext { entry, input, output, options: &options, log })
            .map_err(failed)?;
        let sink = sink.complete().map_err(failed)?;
        let (Some(journal), Some(path)) = (self.journal, &entry.replaced) else {
            return sink.publish().map_err(failed);
        };
        let new = sink.output.file().metadata().map_err(|error| failed(Error::Write(error)))?;
        journal.replace(path, &read, &new, || sink.publish().map_err(failed))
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
        let is_better_read = |size: u64| {
            size <= LARGEST_READ || (size <= LARGEST_PARALLEL_READ && options.thread_count() > 1)
        };
        let is_read = self.plan.entries.len() > 1 && input.size().is_some_and(is_better_read);
        if is_read { options.mmap(false) } else { options }
    }
}
