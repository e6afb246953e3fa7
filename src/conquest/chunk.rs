//! The parallel passes over a chunk, before and after the [link](super::link).

use std::ops::Range;

use super::format::{AnswerText, BatchAnswer, Formatter};
use super::position::Position;
use super::replay::{Replay, RoundSpan, SpanBuffer};
use super::scan::scan;
use super::simulate::{CaseResults, long};
use super::tokens::{Piece, Tokens};
use crate::pipeline::{Chunk, Store};
use crate::{Error, Result, SimdLevel};

/// A chunk has about one span, unless the player's lines are far longer than the enemy's.
const MAX_SUMMED_SPANS: usize = 8;

/// Consecutive lines of a chunk. A valid chunk has the actions that end an earlier case, whole
/// cases, and then the header and first actions of a later one.
#[derive(Clone)]
pub(super) enum Segment {
    /// Whole cases, as a range of the results.
    Cases(Range<usize>),
    /// Part of a case: a header, actions, or both. It starts at `first_token`.
    Partial { start: Position, first_token: usize, actions: Piece },
    /// Lines that the scanner rejected, up to the offset `end`.
    Rejected { start: Position, end: usize },
}

/// A case that spans chunks of a store, which the link leaves for the second pass to decide.
pub(super) struct DeferredCase {
    /// Its index in the results.
    pub(super) index: usize,
    pub(super) health: u64,
    pub(super) actions: Vec<Piece>,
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
    pub(super) deferred: Vec<DeferredCase>,
    pub(super) spans: Vec<RoundSpan>,
    /// The answers that the chunk completes, in order.
    pub(super) answers: Vec<BatchAnswer>,
    /// The error that ends the job after those answers.
    pub(super) error: Option<Error>,
    // From the second pass.
    pub(super) text: AnswerText,
    pub(super) span_buffer: SpanBuffer,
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

    /// Decides the deferred cases, sums the spans of a huge one in `store`, and formats the answers.
    pub(super) fn second_pass(
        &mut self,
        store: Option<&Store<'_>>,
        level: SimdLevel,
        formatter: &Formatter,
    ) {
        for DeferredCase { index, health, actions } in self.deferred.drain(..) {
            self.tokens.clear();
            actions.iter().for_each(|piece| self.tokens.extend(piece));
            self.results.set(index, long::decide(level, health, &self.tokens));
        }
        if let Some(store) = store {
            // Their text stays in memory until the commit, so that is left to load any more.
            for span in self.spans.iter_mut().take(MAX_SUMMED_SPANS) {
                span.sum(store, level, &mut self.span_buffer);
            }
        }
        formatter.format(&mut self.answers, &self.results, &mut self.text);
    }

    /// Plays the spans, before the commit. If one is a case's last, the answers are formatted again.
    pub(super) fn play_spans(
        &mut self,
        replay: &mut Replay,
        store: &Store<'_>,
        level: SimdLevel,
        formatter: &Formatter,
    ) -> Result<()> {
        for span in self.spans.drain(..) {
            let outcome = replay.play(&span, store, level, &mut self.span_buffer)?;
            if let Some(index) = span.result {
                self.results.set(index, outcome);
                formatter.format(&mut self.answers, &self.results, &mut self.text);
            }
        }
        Ok(())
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
            let first_action = end.min(cases_end + header_len);
            next = self.tokens.find_header(first_action..end).unwrap_or(end);
            let actions = self.tokens.piece(first_action..next);
            self.segments.push(Segment::Partial {
                start: scanned.start,
                first_token: cases_end,
                actions,
            });
        }

        // Find the lines of the partial cases from the end, because a valid chunk has its only
        // header there. Actions that come first need no search.
        let mut position = scanned.end;
        let mut token = end;
        for segment in self.segments[first_segment..].iter_mut().rev() {
            if let Segment::Partial { start, first_token: first, .. } = segment
                && (*first > first_token || self.tokens.is_header(first_token))
            {
                position = position.rewind(level, text, token - *first);
                token = *first;
                *start = position;
            }
        }
    }
}
