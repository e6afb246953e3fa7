//! The parallel passes over a chunk, before and after the [link](super::link).

use std::ops::Range;

use super::format::{AnswerText, BatchAnswer, Formatter};
use super::position::Position;
use super::scan::scan;
use super::simulate::{CaseResults, long};
use super::tokens::Tokens;
use crate::pipeline::Chunk;
use crate::{Error, SimdLevel};

/// Consecutive lines of a chunk. A valid chunk has the actions that end an earlier case, whole
/// cases, and then the header and first actions of a later one.
#[derive(Clone)]
pub(super) enum Segment {
    /// Whole cases, as a range of the results.
    Cases(Range<usize>),
    /// Part of a case: a header, actions, or both.
    Partial { start: Position, tokens: Range<usize> },
    /// Lines that the scanner rejected, up to the offset `end`.
    Rejected { start: Position, end: usize },
}

/// A case that spans chunks, which the link leaves for the second pass to decide.
#[derive(Default)]
pub(super) struct DeferredCase {
    /// Its index in the results, or `None` if no case is deferred.
    pub(super) index: Option<usize>,
    pub(super) health: u64,
    pub(super) actions: Tokens,
}

/// What the passes make of one chunk.
#[derive(Default)]
pub(super) struct Product {
    // From the first pass.
    pub(super) tokens: Tokens,
    pub(super) lines: u64,
    pub(super) segments: Vec<Segment>,
    pub(super) results: CaseResults,
    // From the link.
    pub(super) deferred: DeferredCase,
    /// The answers that the chunk completes, in order.
    pub(super) answers: Vec<BatchAnswer>,
    /// The error that ends the job after those answers.
    pub(super) error: Option<Error>,
    // From the second pass.
    pub(super) text: AnswerText,
}

impl Product {
    /// Splits `chunk` into segments, and decides the cases that lie wholly inside it.
    pub(super) fn first_pass(&mut self, level: SimdLevel, chunk: Chunk<'_>, has_outcomes: bool) {
        self.tokens.clear();
        self.segments.clear();
        self.results.reset(has_outcomes);
        let text = chunk.bytes;
        let mut start = Position::default();
        if chunk.continues {
            // That line is too long, and the chunk before has counted and reported it.
            start.offset = start.next_line(text).offset;
        }
        while start.offset < text.len() {
            let first_token = self.tokens.len;
            let stop = scan(level, text, start, &mut self.tokens);
            self.push_segments(level, text, start..stop, first_token);
            start = stop;
            if stop.offset < text.len() {
                start = stop.next_line(text);
                match self.segments.last_mut() {
                    Some(Segment::Rejected { end, .. }) => *end = start.offset,
                    _ => self.segments.push(Segment::Rejected { start: stop, end: start.offset }),
                }
            }
        }
        self.lines = start.lines;
    }

    /// Decides the deferred case, and formats the answers.
    pub(super) fn second_pass(&mut self, level: SimdLevel, formatter: &Formatter) {
        if let Some(index) = self.deferred.index.take() {
            let outcome = long::decide(level, self.deferred.health, &self.deferred.actions);
            self.results.set(index, outcome);
        }
        formatter.format(&mut self.answers, &self.results, &mut self.text);
    }

    /// Adds the segments of the `scanned` lines, which gave the tokens from `first_token` on.
    pub(super) fn push_segments(
        &mut self,
        level: SimdLevel,
        text: &[u8],
        scanned: Range<Position>,
        first_token: usize,
    ) {
        let first_segment = self.segments.len();
        let end = self.tokens.len;
        let mut next = first_token;
        while next < end {
            let first_case = self.results.verdicts.len();
            let cases_end = self.results.decide(level, &self.tokens, next);
            if cases_end > next {
                self.segments.push(Segment::Cases(first_case..self.results.verdicts.len()));
            }
            if cases_end == end {
                break;
            }
            let header_len = if self.tokens.is_header(cases_end) { 2 } else { 0 };
            next = self.tokens.find_header(end.min(cases_end + header_len)..end).unwrap_or(end);
            self.segments.push(Segment::Partial { start: scanned.start, tokens: cases_end..next });
        }

        // Find the lines of the partial cases from the end, because a valid chunk has its only
        // header there. Actions that come first need no search.
        let mut position = scanned.end;
        let mut token = end;
        for segment in self.segments[first_segment..].iter_mut().rev() {
            if let Segment::Partial { start, tokens } = segment
                && (tokens.start > first_token || self.tokens.is_header(first_token))
            {
                position = position.rewind(level, text, token - tokens.start);
                token = tokens.start;
                *start = position;
            }
        }
    }
}
