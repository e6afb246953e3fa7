//! Runs a job over a list of inputs. Each file goes to one worker, and those that have no file help
//! with the chunks of the others. A file whose result would take too much room waits for its turn.

use std::fs::Metadata;
use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use same_file::Handle;
use vici::pipeline::map_ordered;
use vici::{Compression, Error, Input, Options};

use super::destination::Sink;
use super::encoders::Encoders;
use super::held::{Held, HeldWriter, Turns};
use super::inputs::{Entry, Kind};
use super::job::{Job, Run, Say, Writes};
use super::journal::Journal;
use super::plan::Plan;
use super::request::{Decoding, How, Target};
use super::stamp::Stamp;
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

/// A run whose inputs have all been tried.
pub struct Ran {
    pub status: Status,
    /// The shared output, which is not yet finished.
    pub sink: Option<Sink>,
}

impl Ran {
    /// Gives a shared output its name, unless an input has failed.
    pub fn finish(self) -> Result {
        self.sink.filter(|_| self.status == Status::Done).map_or(Ok(()), Sink::finish)?;
        Ok(self.status)
    }
}

/// Runs `job` on every input. A bad one is reported, and the rest still run. An error from here means
/// that the shared output can take no more.
pub fn run(plan: &Plan, job: &dyn Job, journal: Option<&Journal>) -> Result<Ran> {
    let mut sink = match &plan.how.target {
        Target::Shared(path) => Some(match Sink::open(path.as_ref(), &plan.entries)? {
            sink if plan.how.decoding == Decoding::Raw => sink.compression(None),
            sink => sink.bgzf(replaces_bgzf(plan)).level(plan.how.level)?,
        }),
        Target::Folder(_) | Target::InPlace => None,
    };
    let is_typed = |entry: &Entry| entry.kind == Kind::Stdin && io::stdin().is_terminal();
    let shows_results =
        job.writes() != Writes::Nothing && sink.as_ref().is_some_and(Sink::is_terminal);
    let total = || {
        plan.entries.iter().map(Entry::size).sum::<Option<u64>>().map(|all| shard_size(plan, all))
    };
    let terminal_is_busy = shows_results || plan.entries.iter().any(is_typed);
    let runner = Runner {
        plan,
        job,
        journal,
        progress: if terminal_is_busy { Progress::default() } else { Progress::for_bytes(total) },
        written_through: sink.as_mut().and_then(|sink| sink.written_through.take()),
        sink: sink.map(Mutex::new),
        status: Mutex::new(Status::Done),
        files_done: AtomicUsize::new(0),
        encoders: Encoders::new(&plan.entries),
    };
    let stopped = runner.run_all();
    runner.progress.finish();
    let status = *lock(&runner.status);
    let sink = runner.sink.map(|sink| sink.into_inner().unwrap_or_else(PoisonError::into_inner));
    match (stopped, sink) {
        (ControlFlow::Break(error), Some(sink)) => {
            match Failure::of(&sink.name, Error::Write(error)) {
                // A closed pipe does not undo the errors before it.
                Failure::ClosedPipe if status != Status::Done => Ok(Ran { status, sink: None }),
                failure => Err(failure),
            }
        }
        (_, sink) => Ok(Ran { status, sink }),
    }
}

/// Whether a shared output takes the place of an input in BGZF.
fn replaces_bgzf(plan: &Plan) -> bool {
    let replaced = plan.entries.iter().find_map(|entry| entry.replaced.as_ref());
    replaced.is_some_and(|path| Input::open(path).is_ok_and(|input| input.is_bgzf()))
}

/// How much of `size` bytes the run takes.
fn shard_size(plan: &Plan, size: u64) -> u64 {
    plan.shard.map(|shard| shard.range(size)).map_or(size, |share| share.end - share.start)
}

struct Runner<'a> {
    plan: &'a Plan,
    job: &'a dyn Job,
    journal: Option<&'a Journal>,
    progress: Progress,
    sink: Option<Mutex<Sink>>,
    written_through: Option<Handle>,
    status: Mutex<Status>,
    files_done: AtomicUsize,
    encoders: Encoders<'a>,
}

struct Opened {
    input: Input<'static>,
    /// Of a file that passes something on to its output, from before it was read.
    metadata: Option<Metadata>,
}

/// What a worker leaves of a group for its turn.
struct Worked<'a> {
    held: Held<'a>,
    /// The files that it did not do, unless the shared output failed.
    rest: io::Result<&'a [Entry]>,
}

impl Runner<'_> {
    /// It breaks with the error of the shared output.
    fn run_all(&self) -> ControlFlow<io::Error> {
        let Plan { entries, how, .. } = self.plan;
        let turns = Turns::new(self.sink.as_ref(), &self.progress, &how.options);
        let group_len = AtomicUsize::new(1);
        map_ordered(
            &how.options,
            Groups { rest: entries, len: &group_len }.enumerate(),
            |(number, group)| {
                let held = Mutex::new(Held::new(&turns, number));
                let rest = self.run_ahead(group, &held, &group_len);
                Worked { held: held.into_inner().unwrap_or_else(PoisonError::into_inner), rest }
            },
            |Worked { mut held, rest }| {
                let done = rest.and_then(|rest| {
                    held.release()?;
                    rest.iter().try_for_each(|entry| self.run_in_turn(entry))
                });
                done.map(|()| held.finish()).map_or_else(ControlFlow::Break, ControlFlow::Continue)
            },
        )
    }

    /// Does the files of `group` up to the first that has to wait for its turn, and returns the rest.
    fn run_ahead<'e>(
        &self,
        group: &'e [Entry],
        held: &Mutex<Held<'_>>,
        group_len: &AtomicUsize,
    ) -> io::Result<&'e [Entry]> {
        let mut next_len = (2 * group.len()).min(self.plan.entries.len() / 64).clamp(1, GROUP);
        let say = &mut |message| lock(held).say(message);
        for (done, entry) in group.iter().enumerate() {
            let is_worth_a_look = self.plan.entries.len() > 1 && entry.kind == Kind::File;
            let opened = is_worth_a_look.then(|| self.open(entry).ok()).flatten();
            let Some(opened) = opened.filter(|it| self.may_begin(entry, &it.input, held)) else {
                return Ok(&group[done..]);
            };
            // The next files are likely to be like this one.
            let work = opened.input.size().or_else(|| Some(entry.size()? * DECODING_COST));
            let fitting = (GROUP_BYTES / work.unwrap_or(u64::MAX).max(1)).max(1) as usize;
            if fitting < next_len {
                next_len = fitting;
                group_len.store(next_len, Relaxed);
            }
            let result = match self.sink {
                Some(_) => {
                    let input = opened.input;
                    lock(held).reserve(self.output_size(&input));
                    let mut options = self.options_for(&input);
                    // Its blocks may be decoded on threads beside the pool's.
                    if input.compression() == Some(Compression::Xz) {
                        let threads = self.encoders.share(entry, options.thread_count());
                        options = options.threads(threads);
                    }
                    let output = &mut HeldWriter(held);
                    sort_error(entry, self.run_job(entry, input, output, &options, say))?
                }
                None => self.run_to_file(entry, opened, say),
            };
            self.conclude(result, say);
        }
        group_len.store(next_len, Relaxed);
        Ok(&[])
    }

    /// Whether there is room for the result of `input` before its turn.
    fn may_begin(&self, entry: &Entry, input: &Input<'_>, held: &Mutex<Held<'_>>) -> bool {
        let needs_room = match self.sink {
            Some(_) => self.job.writes() != Writes::Nothing,
            None => entry.replaced.is_some(),
        };
        match input.size() {
            Some(size) => !needs_room || lock(held).admit(size),
            // It may have only one part for one thread to decode, so that one had better start now.
            None => input.compression().is_some(),
        }
    }

    fn run_in_turn(&self, entry: &Entry) -> io::Result<()> {
        let say = &mut |message| self.progress.log(message);
        let result = match (self.open(entry), &self.sink) {
            (Err(failure), _) => Err(failure),
            (Ok(Opened { input, metadata }), Some(sink)) => {
                let mut sink = lock(sink);
                if let Some(metadata) = metadata.filter(|_| self.plan.how.keep_times) {
                    sink.keep_time_of(&metadata)?;
                }
                sink.output.reserve(self.output_size(&input));
                let options = self.options_for(&input);
                sort_error(entry, self.run_job(entry, input, &mut sink.output, &options, say))?
            }
            (Ok(opened), None) => self.run_to_file(entry, opened, say),
        };
        self.conclude(result, say);
        Ok(())
    }

    fn run_job(
        &self,
        entry: &Entry,
        mut input: Input<'static>,
        output: &mut (dyn Write + Send),
        options: &Options,
        say: Say<'_>,
    ) -> vici::Result<()> {
        self.job.warn(entry, &mut input, say)?;
        self.job.run(Run { entry, input, output, options, say })
    }

    fn conclude(&self, result: Result<()>, say: Say<'_>) {
        if self.plan.is_list {
            self.progress.count_file(&self.files_done, self.plan.entries.len());
        }
        let Err(failure) = result else { return };
        self.journal.inspect(|journal| journal.note_failure(&failure));
        *lock(&self.status) = Status::Error;
        if let Failure::Message(message) | Failure::Transient(message) = failure {
            say(message);
        }
    }

    fn open(&self, entry: &Entry) -> Result<Opened> {
        let mut metadata = None;
        let mut is_output = false;
        let input = entry.open_as_is(|file| {
            if self.sink.is_none() || self.plan.how.keep_times {
                metadata = Some(file.metadata()?);
            }
            if let Some(output) = &self.written_through {
                is_output = Handle::from_file(file.try_clone()?)? == *output;
            }
            Ok(())
        })?;
        if let (Kind::Stdin, Some(output)) = (&entry.kind, &self.written_through) {
            is_output = entry.is(output)?;
        }
        if is_output {
            return Err(also_the_output(entry));
        }
        let input = self.plan.how.decoding.apply(entry, self.progress.track(input))?;
        Ok(Opened { input, metadata })
    }

    /// Writes a file in the format that its input has.
    fn run_to_file(&self, entry: &Entry, opened: Opened, say: Say<'_>) -> Result<()> {
        let How { target, level, keep_times, .. } = &self.plan.how;
        let Opened { input, metadata } = opened;
        let no_file = || entry.failure("only a regular file can be changed in place");
        let read = metadata.ok_or_else(no_file)?;
        let sink = match (&entry.replaced, target) {
            (Some(place), _) => Sink::replace(entry, place, &read, say)?,
            (None, Target::Folder(folder)) => Sink::open_in(folder, entry, &read, say)?,
            (None, _) => return Err(no_file()),
        };
        if let Some(file) = &sink.written_through
            && entry.is(file)?
        {
            return Err(also_the_output(entry));
        }
        let format = input.compression();
        let mut sink = sink.compression(format).bgzf(input.is_bgzf()).level(format.and(*level))?;
        let name = sink.name.clone();
        let failed = |error| file_failure(&entry.name(), &name, error);
        if *keep_times {
            sink.keep_time_of(&read).map_err(|error| failed(Error::Read(error)))?;
        }
        let mut options = self.options_for(&input);
        let has_own_threads = matches!(format, Some(Compression::Zstd | Compression::Xz));
        let allotment = has_own_threads
            .then(|| self.encoders.allot(entry, &sink.output, options.thread_count()));
        if let Some(allotment) = &allotment {
            options = options.threads(allotment.threads);
        }
        sink.output.reserve(self.output_size(&input));
        self.run_job(entry, input, &mut sink.output, &options, say).map_err(failed)?;
        let sink = sink.complete().map_err(failed)?;
        let (Some(journal), Some(place)) = (self.journal, &entry.replaced) else {
            return sink.publish().map_err(failed);
        };
        let new = sink.output.file().metadata().map_err(|error| failed(Error::Write(error)))?;
        let stamps = [Stamp::of(&read), Stamp::of(&new)];
        journal.replace(place, stamps, || sink.publish().map_err(failed))
    }

    /// How much the job will write for `input`, or 0 if that is not known.
    fn output_size(&self, input: &Input<'_>) -> u64 {
        match (input.size(), self.job.writes()) {
            (Some(size), Writes::AsMuch) => shard_size(self.plan, size),
            _ => 0,
        }
    }

    fn options_for(&self, input: &Input<'_>) -> Options {
        let mut options = self.plan.how.options.clone();
        if let Some(shard) = self.plan.shard {
            options = options.shard(shard);
        }
        let is_better_read = |size: u64| {
            size <= LARGEST_READ || (size <= LARGEST_PARALLEL_READ && options.thread_count() > 1)
        };
        if self.plan.entries.len() > 1 && input.size().is_some_and(is_better_read) {
            options = options.mmap(false);
        }
        options
    }
}

/// The outer error is the shared output's, and ends the run. The inner one is the file's.
fn sort_error(entry: &Entry, result: vici::Result<()>) -> io::Result<Result<()>> {
    match result {
        Err(Error::Write(error)) => Err(error),
        result => Ok(result.map_err(|error| entry.failed(error))),
    }
}

/// Blames whichever end failed. The run has other outputs, so a closed pipe is an error like any other.
fn file_failure(input: &str, output: &str, error: Error) -> Failure {
    match &error {
        Error::Write(cause) if cause.kind() == io::ErrorKind::BrokenPipe => {
            Failure::Message(format!("{output}: {error}"))
        }
        Error::Write(_) => Failure::of(output, error),
        _ => Failure::of(input, error),
    }
}

fn also_the_output(entry: &Entry) -> Failure {
    entry.failure("the input file is also the output; to replace it safely, name it with -o")
}

/// The entries, as many at a time as the workers last found fitting.
struct Groups<'a> {
    rest: &'a [Entry],
    len: &'a AtomicUsize,
}

impl<'a> Iterator for Groups<'a> {
    type Item = &'a [Entry];

    fn next(&mut self) -> Option<Self::Item> {
        let len = self.len.load(Relaxed).min(self.rest.len());
        self.rest.split_off(..len).filter(|group| !group.is_empty())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some(self.rest.len()))
    }
}
