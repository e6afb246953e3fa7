//! The in-order part: joins the cases that span chunks, and reruns a faulty chunk line by line.

use std::ops::{ControlFlow, Range};

use super::chunk::Decided;
use super::line::Header;
use super::replay::Index;
use super::report::{Report, Summary};
use super::rules::{Outcome, Verdict};
use super::sequence::{Sequence, State, Step};
use super::simulate::{self, Rounds, at_level};
use super::tokens::{Tokens, WIDE};
use crate::pipeline::{Chunk, Origin, Store, lines};
use crate::{Error, InputError, Options, Result};

/// A case of more rounds than this many chunks have bytes is read again rather than held.
const HELD_CHUNKS: u64 = 4;

pub(super) type OnError<'a> = &'a mut (dyn FnMut(InputError) + Send);

pub(super) struct Ledger<'a> {
    origin: Origin<'a>,
    options: &'a Options,
    sequence: Sequence,
    report: &'a mut dyn Report,
    summary: Summary,
    /// Once the report breaks, the rest of the batch no longer counts.
    flow: ControlFlow<()>,
    /// Without it, the first bad case ends the job.
    on_error: Option<OnError<'a>>,
    /// The lines before the shard, once an error has needed them.
    lines_before: Option<u64>,
    open: OpenCase<'a>,
}

/// The case whose actions are coming in.
#[derive(Default)]
struct OpenCase<'a> {
    header: Header,
    line: u64,
    /// Where to read the case again, by `index`. If there is none, `held` has its actions.
    store: Option<&'a Store<'a>>,
    index: Index,
    held: Tokens,
}

impl<'a> Ledger<'a> {
    pub(super) fn new(
        origin: Origin<'a>,
        options: &'a Options,
        report: &'a mut dyn Report,
        on_error: Option<OnError<'a>>,
    ) -> Self {
        let sequence = Sequence::new(origin.start == 0);
        Self {
            origin,
            options,
            sequence,
            report,
            summary: Summary::default(),
            flow: ControlFlow::Continue(()),
            on_error,
            lines_before: None,
            open: OpenCase::default(),
        }
    }

    /// Takes the next chunk, and writes every answer that it completes.
    pub(super) fn commit(
        &mut self,
        chunk: Chunk<'_>,
        decided: &Decided,
    ) -> Result<ControlFlow<()>> {
        let result = if !chunk.continues && self.fits(decided) {
            self.accept(chunk, decided)
        } else {
            self.rerun(chunk)
        };
        self.report.flush().and(result).map(|()| self.flow)
    }

    pub(super) fn finish(mut self) -> Result<Summary> {
        let whole_input = self.options.shard.is_none_or(|shard| shard.is_whole());
        let miscount = self.sequence.miscount().filter(|_| whole_input);
        let mut errors = self.sequence.unfinished(whole_input).into_iter().chain(miscount);
        errors.try_for_each(|error| self.fail(error))?;
        self.report.flush()?;
        Ok(self.summary)
    }

    /// Whether the chunk is sound, and starts with just what the batch so far calls for.
    fn fits(&self, decided: &Decided) -> bool {
        let (head, all_head) = (decided.head as u64, decided.head == decided.tokens.len);
        !decided.is_faulty()
            && match self.sequence.state {
                State::Inside { missing, .. } => head == missing || (all_head && head < missing),
                State::Start | State::Between => head == 0,
                State::Skipping { .. } => false,
            }
    }

    fn accept(&mut self, chunk: Chunk<'_>, decided: &Decided) -> Result<()> {
        self.sequence.lines += decided.scanned.lines;
        self.extend(rest_of(chunk, 0), &decided.tokens, 0..decided.head)?;
        if !decided.results.verdicts.is_empty() {
            self.sequence.state = State::Between;
            self.sequence.cases += decided.results.verdicts.len() as u64;
            self.answer(&decided.results.verdicts, &decided.results.outcomes)?;
        }
        let Some(tail) = &decided.tail else { return Ok(()) };
        let line = self.sequence.lines - tail.lines;
        self.sequence.open(tail.header, line);
        self.begin(tail.header, line);
        self.extend(rest_of(chunk, tail.offset), &decided.tokens, tail.actions.clone())
    }

    /// Adds `actions` of `tokens`, which were scanned from the start of `bytes`, to the open case.
    fn extend(&mut self, bytes: Range<u64>, tokens: &Tokens, actions: Range<usize>) -> Result<()> {
        let count = actions.len() as u64;
        match self.open.store {
            Some(_) => self.open.index.add(bytes, count),
            None => {
                self.open.held.try_extend(tokens, actions).map_err(|_| self.open.too_large())?
            }
        }
        if self.sequence.take_actions(count) { self.conclude() } else { Ok(()) }
    }

    #[cold]
    fn rerun(&mut self, chunk: Chunk<'_>) -> Result<()> {
        // The line that a chunk continues was too long, and has had its error.
        for (offset, line) in lines::split(chunk.bytes).skip(usize::from(chunk.continues)) {
            let (error, step) = self.sequence.take(line);
            error.map_or(Ok(()), |error| self.fail(error))?;
            match step {
                Step::Nothing => {}
                Step::Open(header) => self.begin(header, self.sequence.lines),
                Step::Action { action, is_last } => {
                    if self.open.store.is_some() {
                        self.open.index.add(rest_of(chunk, offset), 1);
                    } else {
                        let wide = action.damage() >= WIDE.into();
                        self.open.held.try_reserve(1, wide).map_err(|_| self.open.too_large())?;
                        self.open.held.push_action(action);
                    }
                    if is_last {
                        self.conclude()?;
                    }
                }
            }
        }
        Ok(())
    }

    fn begin(&mut self, header: Header, line: u64) {
        let too_large = header.rounds > HELD_CHUNKS * self.options.chunk_size as u64;
        self.open.store = self.origin.store.filter(|_| too_large);
        (self.open.header, self.open.line) = (header, line);
        self.open.index.clear();
        self.open.held.clear();
    }

    /// Decides the open case, which has all its actions.
    fn conclude(&mut self) -> Result<()> {
        let OpenCase { header, store, ref index, ref held, .. } = self.open;
        let outcome = match store {
            Some(store) => index.replay(store, header, self.options)?,
            None => {
                let rounds = Rounds::whole(held, 0, header.rounds as usize);
                at_level!(self.options.simd, simd => simulate::decide(simd, header.health, rounds))
            }
        };
        self.answer(&[outcome.verdict], &[outcome])
    }

    fn answer(&mut self, verdicts: &[Verdict], outcomes: &[Outcome]) -> Result<()> {
        if self.flow.is_continue() {
            self.flow = self.report.answer(self.summary.cases, verdicts, outcomes)?;
            self.summary.count(verdicts);
        }
        Ok(())
    }

    fn fail(&mut self, mut error: InputError) -> Result<()> {
        if self.flow.is_break() {
            return Ok(());
        }
        error.line += match self.lines_before {
            Some(lines) => lines,
            None => *self.lines_before.insert(self.origin.lines_before()?),
        };
        let Some(on_error) = &mut self.on_error else { return Err(error.into()) };
        // An error that belongs to no case has no place among the answers.
        if let Some(case) = error.case {
            self.summary.cases += 1;
            self.summary.errors += 1;
            self.report.error(case, &error);
        }
        // The message goes elsewhere, and should not overtake the answers before it.
        self.report.flush()?;
        on_error(error);
        Ok(())
    }
}

impl OpenCase<'_> {
    fn too_large(&self) -> Error {
        Error::OutOfMemory { line: self.line }
    }
}

/// The input's range for the bytes of `chunk` from `offset` on.
fn rest_of(chunk: Chunk<'_>, offset: usize) -> Range<u64> {
    chunk.offset + offset as u64..chunk.offset + chunk.bytes.len() as u64
}
