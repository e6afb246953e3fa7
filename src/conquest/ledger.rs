//! The in-order part: numbers the cases, joins those that span chunks, and places the faults.

use std::ops::Range;
use std::{iter, mem};

use super::answers::{Answer, Answers};
use super::chunk::{Decided, Deferred, Detail, Joined, Part, Results};
use super::fault::Fault;
use super::line::Header;
use super::position::Position;
use super::replay::Index;
use super::rules::Outcome;
use super::sequence::{Sequence, State, Step};
use super::tokens::{Tokens, WIDE};
use crate::pipeline::{Chunk, Origin, Store, lines};
use crate::simd::Slow;
use crate::{Error, Options, Result};

/// A case of more rounds than this many chunks have bytes is read again rather than held.
const HELD_CHUNKS: u64 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BadCase {
    EndsTheBatch,
    IsPassedOver,
}

pub(super) struct Ledger<'a> {
    origin: Origin<'a>,
    options: &'a Options,
    detail: Detail,
    bad_case: BadCase,
    sequence: Sequence,
    /// Counted once an error has needed them.
    lines_before_shard: Option<u64>,
    open: OpenCase<'a>,
    /// An earlier chunk ends the job, so later ones have no answers.
    has_failed: bool,
}

/// The case whose actions are coming in.
#[derive(Default)]
struct OpenCase<'a> {
    line: u64,
    /// Where to read the case again, by `index`. If there is none, `held` gets its actions.
    store: Option<&'a Store<'a>>,
    index: Index,
    held: Joined,
}

/// The chunk that the ledger is taking.
struct Current<'c> {
    chunk: Chunk<'c>,
    /// From the start of the shard.
    lines_before_chunk: u64,
    tokens: &'c Tokens,
    results: &'c mut Results,
    deferred: &'c mut Deferred,
    answers: &'c mut Vec<Answer>,
}

impl<'a> Ledger<'a> {
    pub(super) fn new(
        origin: Origin<'a>,
        options: &'a Options,
        detail: Detail,
        bad_case: BadCase,
    ) -> Self {
        Self {
            origin,
            options,
            detail,
            bad_case,
            sequence: Sequence::new(origin.start == 0),
            lines_before_shard: None,
            open: OpenCase::default(),
            has_failed: false,
        }
    }

    /// Takes the next chunk, and lists every answer that it completes.
    pub(super) fn take(&mut self, chunk: Chunk<'_>, decided: &mut Decided, answers: &mut Answers) {
        answers.list.clear();
        if self.has_failed {
            return;
        }
        let Decided { tokens, parts, results, deferred, lines, .. } = decided;
        let lines_before_chunk = self.sequence.lines;
        let mut current = Current {
            chunk,
            lines_before_chunk,
            tokens,
            results,
            deferred,
            answers: &mut answers.list,
        };
        let taken = parts.iter().try_for_each(|part| self.take_part(part.clone(), &mut current));
        self.sequence.lines = lines_before_chunk + *lines;
        self.has_failed = taken.is_err();
        answers.failure = taken.err();
    }

    /// Lists the faults that only the end of the input shows.
    pub(super) fn finish(mut self, answers: &mut Answers) {
        let whole_input = self.options.shard.is_none_or(|shard| shard.is_whole());
        let miscount = self.sequence.miscount().filter(|_| whole_input);
        let mut faults = self.sequence.unfinished(whole_input).into_iter().chain(miscount);
        answers.failure = faults.try_for_each(|it| self.fail(it, &[], 0, &mut answers.list)).err();
    }

    fn take_part(&mut self, part: Part, current: &mut Current<'_>) -> Result<()> {
        match part {
            Part::Cases(results) => {
                let first = self.sequence.cases + 1;
                if let Some(cut_short) = self.sequence.take_cases(results.len() as u64) {
                    self.fail(cut_short, &[], 0, current.answers)?;
                }
                current.answers.push(Answer::Cases { first, results });
                Ok(())
            }
            Part::Actions { start, tokens } => self.take_actions(start, tokens, current),
            Part::Lines { start, end } => {
                self.sequence.lines = current.lines_before_chunk + start.lines;
                for (offset, line) in lines::split(&current.chunk.bytes[start.offset..end]) {
                    self.take_line(start.offset + offset, line, current)?;
                }
                Ok(())
            }
        }
    }

    fn take_actions(
        &mut self,
        start: Position,
        actions: Range<usize>,
        current: &mut Current<'_>,
    ) -> Result<()> {
        let mut count = actions.len() as u64;
        if let State::Inside { missing, .. } = self.sequence.state
            && count <= missing
        {
            match self.open.store {
                Some(_) => self.open.index.add(rest_of(current.chunk, start.offset), count),
                None => {
                    let extended = self.open.held.actions.try_extend(current.tokens, actions);
                    extended.map_err(|_| self.open.too_large())?;
                }
            }
            return if self.sequence.take_actions(count) { self.conclude(current) } else { Ok(()) };
        }
        // Some of them belong to no case. Only the first of those needs its line.
        self.sequence.lines = current.lines_before_chunk + start.lines;
        for (offset, line) in lines::split(&current.chunk.bytes[start.offset..]) {
            if count == 0 || matches!(self.sequence.state, State::Skipping { .. }) {
                break;
            }
            count -= u64::from(!lines::skip_blanks(line).is_empty());
            self.take_line(start.offset + offset, line, current)?;
        }
        self.sequence.skip_actions(count);
        Ok(())
    }

    /// Takes the line at `offset` in the chunk.
    fn take_line(&mut self, offset: usize, line: &[u8], current: &mut Current<'_>) -> Result<()> {
        Slow::Line.note();
        let (fault, step) = self.sequence.take(line);
        if let Some(fault) = fault {
            self.fail(fault, current.chunk.bytes, offset, current.answers)?;
        }
        match step {
            Step::Nothing => {}
            Step::Open(header) => self.begin(header),
            Step::Action { action, is_last } => {
                if self.open.store.is_some() {
                    self.open.index.add(rest_of(current.chunk, offset), 1);
                } else {
                    let wide = action.damage() >= WIDE.into();
                    self.open
                        .held
                        .actions
                        .try_reserve(1, wide)
                        .map_err(|_| self.open.too_large())?;
                    self.open.held.actions.push_action(action);
                }
                if is_last {
                    self.conclude(current)?;
                }
            }
        }
        Ok(())
    }

    fn begin(&mut self, header: Header) {
        self.open.store = self.origin.store.filter(|_| self.is_huge(header));
        self.open.held.header = header;
        self.open.line = self.sequence.lines;
        self.open.index.clear();
        self.open.held.actions.clear();
    }

    /// Answers the open case, which has all its actions.
    fn conclude(&mut self, current: &mut Current<'_>) -> Result<()> {
        let at = current.results.verdicts.len();
        let outcome = if let Some(store) = self.open.store {
            self.open.index.replay(store, self.open.held.header, self.options)?
        } else if self.is_huge(self.open.held.header) || current.deferred.index.is_some() {
            // Were a stream's huge case deferred, the next would be held beside it.
            self.open.held.decide(self.options.simd)
        } else {
            mem::swap(&mut current.deferred.case, &mut self.open.held);
            current.deferred.index = Some(at);
            // This only keeps its place.
            Outcome::after(0, 0, 0)
        };
        current.results.extend(iter::once(outcome), self.detail);
        current.answers.push(Answer::Cases { first: self.sequence.cases, results: at..at + 1 });
        Ok(())
    }

    fn is_huge(&self, header: Header) -> bool {
        header.rounds > HELD_CHUNKS * self.options.chunk_size as u64
    }

    /// Takes the `fault` that the line at `offset` in `text` has shown.
    fn fail(
        &mut self,
        mut fault: Fault,
        text: &[u8],
        offset: usize,
        answers: &mut Vec<Answer>,
    ) -> Result<()> {
        fault.line += match self.lines_before_shard {
            Some(lines) => lines,
            None => *self.lines_before_shard.insert(self.origin.lines_before()?),
        };
        if self.bad_case == BadCase::EndsTheBatch {
            return Err(fault.describe(&text[offset..]).into());
        }
        answers.push(Answer::Fault { fault, offset });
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
