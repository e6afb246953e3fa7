//! The serial link: numbers the cases, joins those that span chunks, and finds the faults.

use std::{iter, mem};

use super::chunk::{DeferredCase, Product, Segment};
use super::format::BatchAnswer;
use super::line::CaseHeader;
use super::position::Position;
use super::replay::HugeCase;
use super::rules::Outcome;
use super::sequence::{BatchFault, LineEvent, Sequence};
use super::simulate::long;
use super::tokens::{Piece, Tokens};
use crate::pipeline::{Chunk, Origin, lines};
use crate::simd::SlowPath;
use crate::{Error, Options, Result};

/// A case is *huge* if it has more rounds than this many chunks have bytes. Each task may hold one
/// that is not, at up to 20 bytes a round.
const HUGE_CHUNKS: u64 = 2;

/// The actions so far of the open case.
enum OpenCase {
    /// A case of a store. The second pass joins them.
    Pieces(Vec<Piece>),
    /// A huge case of a store.
    Replayed(HugeCase),
    /// A case of a stream, whose chunks may be too small to keep apart.
    Joined(Tokens),
}

pub(super) struct Linker<'a> {
    origin: Origin<'a>,
    options: &'a Options,
    /// A fault becomes an answer, and does not end the batch.
    keep_going: bool,
    sequence: Sequence,
    /// Counted from the start of the shard.
    lines_before_chunk: u64,
    /// Counted when a fault first needs them.
    lines_before_shard: Option<u64>,
    open_case: OpenCase,
    /// The answers of the chunk that is being linked.
    answers: Vec<BatchAnswer>,
    /// An earlier chunk ends the job, so later ones have no answers.
    has_failed: bool,
}

impl<'a> Linker<'a> {
    pub(super) fn new(origin: Origin<'a>, options: &'a Options, keep_going: bool) -> Self {
        Self {
            origin,
            options,
            keep_going,
            sequence: Sequence::new(origin.start == 0),
            lines_before_chunk: 0,
            lines_before_shard: None,
            open_case: match origin.store {
                Some(_) => OpenCase::Pieces(Vec::new()),
                None => OpenCase::Joined(Tokens::default()),
            },
            answers: Vec::new(),
            has_failed: false,
        }
    }

    /// Lists the answers that the next chunk completes.
    pub(super) fn link(&mut self, chunk: Chunk<'_>, product: &mut Product) {
        if !self.has_failed {
            product.error = self.push_segments(chunk, product).err();
            self.has_failed = product.error.is_some();
            self.lines_before_chunk += product.lines;
        }
        mem::swap(&mut self.answers, &mut product.answers);
        self.answers.clear();
    }

    /// Lists the faults that only the end of the input shows.
    pub(super) fn finish(mut self) -> Product {
        let is_whole_input = self.options.shard.is_none_or(|shard| shard.is_whole());
        let mut faults = self.sequence.final_faults(is_whole_input).into_iter().flatten();
        let error = faults.try_for_each(|fault| self.report(fault, &[], 0)).err();
        Product { answers: self.answers, error, ..Product::default() }
    }

    fn push_segments(&mut self, chunk: Chunk<'_>, product: &mut Product) -> Result<()> {
        for index in 0..product.segments.len() {
            match product.segments[index].clone() {
                Segment::Cases(results) => {
                    let first = self.sequence.cases + 1;
                    if let Some(fault) = self.sequence.push_cases(results.len() as u64) {
                        self.report(fault, &[], 0)?;
                    }
                    self.answers.push(BatchAnswer::Cases { first, results });
                }
                Segment::Partial { mut start, first_token, actions } => {
                    if product.tokens.is_header(first_token) {
                        start = self.push_line(chunk.bytes, start)?;
                    }
                    self.push_actions(chunk, start, actions, product)?;
                }
                Segment::Rejected { mut start, end } => {
                    while start.offset < end {
                        start = self.push_line(chunk.bytes, start)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Adds the line at `start`, which is not an action of the open case, and returns the next.
    fn push_line(&mut self, text: &[u8], start: Position) -> Result<Position> {
        SlowPath::Line.record();
        let (line, rest) = lines::split_first(&text[start.offset..]);
        let next = Position { offset: text.len() - rest.len(), lines: start.lines + 1 };
        let (fault, event) = self.sequence.push_line(self.lines_before_chunk + next.lines, line);
        if let Some(fault) = fault {
            self.report(fault, text, start.offset)?;
        }
        match event {
            None => {}
            Some(LineEvent::Header) => self.open(),
            // The scanner read something else here.
            Some(LineEvent::Action { .. }) => return Err(Error::Changed),
        }
        Ok(next)
    }

    /// Makes a place for the actions of the header that was pushed last.
    fn open(&mut self) {
        let CaseHeader { rounds, health } = self.sequence.header;
        let is_huge = rounds > HUGE_CHUNKS * self.options.chunk_size as u64;
        match &mut self.open_case {
            OpenCase::Joined(tokens) => tokens.clear(),
            case if is_huge => *case = OpenCase::Replayed(HugeCase::new(rounds, health)),
            case => *case = OpenCase::Pieces(Vec::new()),
        }
    }

    /// Adds these `actions`, whose lines are the first from `start` on.
    fn push_actions(
        &mut self,
        chunk: Chunk<'_>,
        start: Position,
        mut actions: Piece,
        product: &mut Product,
    ) -> Result<()> {
        let piece = actions.take(self.sequence.missing_actions() as usize);
        let count = piece.len();
        if count > 0 {
            match &mut self.open_case {
                OpenCase::Pieces(pieces) => pieces.push(piece),
                OpenCase::Replayed(case) => {
                    let end = chunk.offset + chunk.bytes.len() as u64;
                    case.push(chunk.offset + start.offset as u64..end, piece, &mut product.spans);
                }
                OpenCase::Joined(tokens) => {
                    let line = self.sequence.header_line;
                    tokens.try_extend(&piece).map_err(|_| Error::OutOfMemory { line })?;
                }
            }
            if self.sequence.push_actions(count as u64) {
                self.close_case(product);
            }
        }
        let stray = actions.len();
        if stray > 0 && !self.sequence.skip_actions(stray as u64) {
            // They belong to no case, so the first of them is a fault.
            let ((offset, _), lines) = lines::split(&chunk.bytes[start.offset..])
                .zip(start.lines..)
                .filter(|((_, line), _)| !lines::skip_blanks(line).is_empty())
                .nth(count)
                .ok_or(Error::Changed)?;
            self.push_line(chunk.bytes, Position { offset: start.offset + offset, lines })?;
        }
        Ok(())
    }

    /// Answers the open case, which has all its actions.
    fn close_case(&mut self, product: &mut Product) {
        let health = self.sequence.header.health;
        let index = product.results.verdicts.len();
        // A placeholder.
        product.results.extend(iter::once(Outcome::new(0, 0, 0)));
        match &mut self.open_case {
            OpenCase::Pieces(pieces) => {
                product.deferred.push(DeferredCase { index, health, actions: mem::take(pieces) });
            }
            OpenCase::Replayed(_) => {
                if let Some(last) = product.spans.last_mut() {
                    last.result = Some(index);
                }
            }
            // Deferring a huge one would keep it in memory beside the next one.
            OpenCase::Joined(actions) => {
                product.results.set(index, long::decide(self.options.simd, health, actions));
            }
        }
        self.answers
            .push(BatchAnswer::Cases { first: self.sequence.cases, results: index..index + 1 });
    }

    /// Reports the `fault` that the line at `offset` in `text` has shown.
    fn report(&mut self, mut fault: BatchFault, text: &[u8], offset: usize) -> Result<()> {
        fault.line += match self.lines_before_shard {
            Some(lines) => lines,
            None => *self.lines_before_shard.insert(self.origin.lines_before()?),
        };
        if !self.keep_going {
            return Err(fault.describe(&text[offset..]).into());
        }
        self.answers.push(BatchAnswer::Fault { fault, offset, insert_at: 0 });
        Ok(())
    }
}
