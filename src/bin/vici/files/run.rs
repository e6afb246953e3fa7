//! Runs a job over a list of inputs. Small files go to workers whole; a large one gets every core.

use std::io::Write;
use std::ops::ControlFlow;

use vici::pipeline::map_ordered;
use vici::{Input, Options, Output, Shard};

use super::destination::{Destination, PerFile};
use super::identity::FileId;
use super::inputs::{Entry, Kind};
use crate::report::progress::Progress;
use crate::status::{Failure, Result, Status};

/// A file of up to this size is one worker's job.
const SMALL_FILE: u64 = 256 << 10;
/// How many files a worker takes at once, at most.
const GROUP: usize = 32;
/// A worker that holds this much output and messages leaves the rest of its files to be done in turn.
const HELD_OUTPUT: usize = 4 << 20;

/// Says something on stderr, in turn.
type Say<'a> = &'a mut (dyn FnMut(String) + Send);

/// One input's run, as a job sees it.
pub struct Run<'a> {
    pub entry: &'a Entry,
    pub input: Input<'static>,
    pub output: &'a mut (dyn Write + Send),
    pub options: &'a Options,
    pub say: Say<'a>,
}

pub trait Job: Sync {
    /// Whether the output is as long as the input.
    fn keeps_length(&self) -> bool {
        false
    }

    fn run(&self, run: Run<'_>) -> vici::Result<()>;
}

pub struct Files<'a, J> {
    job: &'a J,
    entries: &'a [Entry],
    options: Options,
    /// The share of a lone input.
    shard: Option<Shard>,
    progress: Progress,
}

/// What a worker did with a group of files.
#[derive(Default)]
struct Group<'a> {
    entries: &'a [Entry],
    output: Vec<u8>,
    /// For each entry: where its output ends, and how it went, unless it is left to be done in turn.
    results: Vec<(usize, Option<Finished>)>,
}

struct Finished {
    said: Vec<String>,
    result: Result<()>,
}

impl<'a, J: Job> Files<'a, J> {
    /// `screen_is_free` says that no results will appear on the terminal while the job runs.
    pub fn new(
        job: &'a J,
        entries: &'a [Entry],
        options: Options,
        shard: Option<Shard>,
        screen_is_free: bool,
    ) -> Self {
        let progress = Progress::new(entries, shard, screen_is_free);
        Self { job, entries, options, shard, progress }
    }

    /// Runs the job on every input. A bad one is reported, and the rest still run.
    ///
    /// The caller finishes a sink. An error from here means that it can take no more.
    pub fn run(self, mut destination: Destination<'_>) -> Result {
        let (per_file, stdout) = match &destination {
            Destination::One(sink) => (None, sink.redirected_to.clone()),
            Destination::Each(per_file) => (Some(*per_file), None),
        };
        let group_len = (self.entries.len() / 64).clamp(1, GROUP);
        let mut status = Status::Done;
        let result = map_ordered(
            &self.options,
            self.entries.chunks(group_len),
            |entries| {
                let mut group = Group { entries, ..Group::default() };
                self.run_small_files(&mut group, per_file, stdout.as_ref());
                group
            },
            |mut group| {
                self.commit(&mut group, &mut destination, &mut status)
                    .map_or_else(ControlFlow::Break, ControlFlow::Continue)
            },
        )
        .break_value()
        .map_or(Ok(()), Err);
        self.progress.finish();
        match result {
            // A closed pipe does not undo the errors before it.
            Err(Failure::ClosedPipe) if status != Status::Done => Ok(status),
            result => result.map(|()| status),
        }
    }

    fn run_small_files(
        &self,
        group: &mut Group<'_>,
        per_file: Option<&PerFile>,
        stdout: Option<&FileId>,
    ) {
        group.output.clear();
        let mut said_len = 0;
        for entry in group.entries {
            let is_worth_a_look = self.entries.len() > 1
                && entry.kind == Kind::File
                && group.output.len() + said_len < HELD_OUTPUT;
            let input = is_worth_a_look.then(|| self.open(entry, per_file, stdout).ok()).flatten();
            let small = input.filter(|input| input.size().is_some_and(|size| size <= SMALL_FILE));
            let finished =
                small.map(|input| self.run_ahead(entry, input, per_file, &mut group.output));
            said_len +=
                finished.iter().flat_map(|finished| &finished.said).map(String::len).sum::<usize>();
            group.results.push((group.output.len(), finished));
        }
    }

    /// Runs a file before its turn, so what it says, and what it writes to a shared output, is held.
    fn run_ahead(
        &self,
        entry: &Entry,
        input: Input<'static>,
        per_file: Option<&PerFile>,
        output: &mut Vec<u8>,
    ) -> Finished {
        let mut said = Vec::new();
        let say = &mut |message| said.push(message);
        let result = match per_file {
            Some(per_file) => self.run_to_file(entry, input, per_file, say),
            None => {
                let run = Run { entry, input, output, options: &self.options, say };
                self.job.run(run).map_err(|error| Failure::of(&entry.name(), error))
            }
        };
        Finished { said, result }
    }

    /// Passes on what a worker did with its group, and does the rest.
    fn commit(
        &self,
        group: &mut Group<'_>,
        destination: &mut Destination<'_>,
        status: &mut Status,
    ) -> Result<()> {
        let mut written = 0;
        for (entry, (end, finished)) in group.entries.iter().zip(group.results.drain(..)) {
            if finished
                .as_ref()
                .is_some_and(|finished| finished.said.is_empty() && finished.result.is_ok())
            {
                continue;
            }
            destination.write(&group.output[std::mem::replace(&mut written, end)..end])?;
            let result = match finished {
                Some(Finished { said, result }) => {
                    said.into_iter().for_each(|message| self.progress.say(message));
                    result
                }
                None => self.run_in_turn(entry, destination)?,
            };
            match result {
                Ok(()) => {}
                Err(Failure::ClosedPipe) => return Err(Failure::ClosedPipe),
                Err(Failure::Message(message)) => {
                    self.progress.say(message);
                    *status = Status::Error;
                }
            }
        }
        destination.write(&group.output[written..])
    }

    /// The inner error is the file's. The outer one is the sink's, and ends the run.
    fn run_in_turn(&self, entry: &Entry, destination: &mut Destination<'_>) -> Result<Result<()>> {
        let say = &mut |message| self.progress.say(message);
        let sink = match destination {
            Destination::One(sink) => sink,
            Destination::Each(per_file) => {
                let input = self.open(entry, Some(per_file), None);
                return Ok(input.and_then(|input| self.run_to_file(entry, input, per_file, say)));
            }
        };
        let input = match self.open(entry, None, sink.redirected_to.as_ref()) {
            Ok(input) => input,
            Err(failure) => return Ok(Err(failure)),
        };
        match self.run_to_output(entry, input, &mut sink.output, say) {
            Err(error @ vici::Error::Write(_)) => Err(Failure::of(&sink.name, error)),
            result => Ok(result.map_err(|error| Failure::of(&entry.name(), error))),
        }
    }

    fn open(
        &self,
        entry: &Entry,
        per_file: Option<&PerFile>,
        stdout: Option<&FileId>,
    ) -> Result<Input<'static>> {
        if stdout.is_some() && entry.id().as_ref() == stdout {
            return Err(entry.failure(
                "the input file is also the output; to replace it safely, name it with -o",
            ));
        }
        if matches!(per_file, Some(PerFile::InPlace))
            && entry.kind == Kind::Other
            && entry.path.exists()
        {
            return Err(entry.failure("only a regular file can be changed in place"));
        }
        entry.open().map(|input| self.progress.watch(input))
    }

    fn run_to_file(
        &self,
        entry: &Entry,
        input: Input<'static>,
        per_file: &PerFile,
        say: Say<'_>,
    ) -> Result<()> {
        let (mut output, name) = per_file.open(entry, say)?;
        let result =
            self.run_to_output(entry, input, &mut output, say).and_then(|()| output.finish());
        result.map_err(|error| Failure::of_job(&entry.name(), &name, error))
    }

    fn run_to_output(
        &self,
        entry: &Entry,
        input: Input<'static>,
        output: &mut Output,
        say: Say<'_>,
    ) -> vici::Result<()> {
        if let Some(size) = input.size().filter(|_| self.job.keeps_length()) {
            let share = self.shard.map_or(0..size, |shard| shard.range(size));
            output.reserve(share.end - share.start);
        }
        let options = self.shard.into_iter().fold(self.options.clone(), Options::shard);
        self.job.run(Run { entry, input, output, options: &options, say })
    }
}
