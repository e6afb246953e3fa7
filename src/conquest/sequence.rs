//! The state machine for which line may come where in a batch. It finds every fault.

use super::line::{self, CaseHeader, ParsedLine};
use super::rules::Action;
use crate::InputError;
use crate::pipeline::lines;

#[derive(Clone, Copy, Default)]
enum SequenceState {
    /// Nothing but blank lines so far, so a case count may come.
    Start,
    #[default]
    BetweenCases,
    /// In a case that lacks this many actions.
    InCase(u64),
    /// In a bad case, which has about this many lines to go.
    Skipping(u64),
}

/// What a line adds to a case.
pub(super) enum LineEvent {
    Header,
    Action { action: Action, is_last: bool },
}

#[derive(Default)]
pub(super) struct Sequence {
    state: SequenceState,
    /// The cases begun so far, good or bad.
    pub(super) cases: u64,
    /// The last header that was pushed as a line.
    pub(super) header: CaseHeader,
    pub(super) header_line: u64,
    /// The leading case count, and its line.
    announced: Option<(u64, u64)>,
}

impl Sequence {
    pub(super) fn new(starts_input: bool) -> Self {
        let state = if starts_input { SequenceState::Start } else { SequenceState::BetweenCases };
        Self { state, ..Self::default() }
    }

    /// Adds the line with this `number`. A header can both end a bad case and open a good one, so
    /// a fault may come with an event. Each bad case gives one fault.
    pub(super) fn push_line(
        &mut self,
        number: u64,
        text: &[u8],
    ) -> (Option<BatchFault>, Option<LineEvent>) {
        match (line::parse(text), self.state) {
            (Some(ParsedLine::Blank), _) => (None, None),
            (Some(ParsedLine::Header(header)), _) => {
                let fault = self.push_cases(1);
                self.state = SequenceState::InCase(2 * header.rounds);
                self.header = header;
                self.header_line = number;
                (fault, Some(LineEvent::Header))
            }
            (Some(ParsedLine::Action(action)), SequenceState::InCase(_)) => {
                (None, Some(LineEvent::Action { action, is_last: self.push_actions(1) }))
            }
            (Some(ParsedLine::Count(count)), SequenceState::Start) => {
                self.announced = Some((count, number));
                self.state = SequenceState::BetweenCases;
                (None, None)
            }
            _ => (self.reject(number, text), None),
        }
    }

    /// The actions that the open case lacks, or 0 if none is open.
    pub(super) fn missing_actions(&self) -> u64 {
        if let SequenceState::InCase(missing) = self.state { missing } else { 0 }
    }

    /// Counts actions that the open case lacked, and returns whether they complete it.
    pub(super) fn push_actions(&mut self, count: u64) -> bool {
        let missing = self.missing_actions() - count;
        self.state = match missing {
            0 => SequenceState::BetweenCases,
            _ => SequenceState::InCase(missing),
        };
        missing == 0
    }

    /// Counts cases whose headers have come. The fault is that of a case that was still open.
    pub(super) fn push_cases(&mut self, count: u64) -> Option<BatchFault> {
        let fault = self.truncation(TruncatedBy::NextHeader);
        self.cases += count;
        self.state = SequenceState::BetweenCases;
        fault
    }

    /// Counts actions of a bad case. Returns false if no bad case is being skipped.
    pub(super) fn skip_actions(&mut self, count: u64) -> bool {
        let SequenceState::Skipping(missing) = &mut self.state else { return false };
        *missing = missing.saturating_sub(count);
        true
    }

    /// The faults at the end of the input: a case that is still open, and a wrong leading count.
    pub(super) fn final_faults(&self, is_whole_input: bool) -> [Option<BatchFault>; 2] {
        if !is_whole_input {
            // A shard that ends at a header looks the same as one that ends with the file.
            return [self.truncation(TruncatedBy::ShardEnd), None];
        }
        let wrong_count = self.announced.filter(|&(count, _)| count != self.cases);
        let miscount =
            wrong_count.map(|(count, line)| self.fault(line, FaultKind::Miscount(count)));
        [self.truncation(TruncatedBy::InputEnd), miscount]
    }

    /// The fault of the open case, if there is one and it ends here.
    fn truncation(&self, by: TruncatedBy) -> Option<BatchFault> {
        let SequenceState::InCase(missing) = self.state else { return None };
        // Twice the most rounds fit in 32 bits.
        let expected = 2 * self.header.rounds as u32;
        let found = expected - missing as u32;
        let looks_swapped = u64::from(found) == 2 * self.header.health;
        let kind = FaultKind::Truncated { expected, found, looks_swapped, by };
        Some(self.fault(self.header_line, kind))
    }

    #[cold]
    fn reject(&mut self, number: u64, text: &[u8]) -> Option<BatchFault> {
        match self.state {
            SequenceState::InCase(missing) => {
                self.state = SequenceState::Skipping(missing - 1);
                Some(self.fault(number, FaultKind::NotAnAction))
            }
            SequenceState::Skipping(missing) if missing > 0 || !line::resembles_header(text) => {
                self.skip_actions(1);
                None
            }
            _ => {
                self.cases += 1;
                self.state = SequenceState::Skipping(0);
                Some(self.fault(number, FaultKind::NotAHeader))
            }
        }
    }

    fn fault(&self, line: u64, kind: FaultKind) -> BatchFault {
        BatchFault { line, cases: self.cases, kind }
    }
}

/// An [`InputError`] without its message. It is small, because a chunk may have one on every line.
#[derive(Clone, Copy)]
pub(super) struct BatchFault {
    pub(super) line: u64,
    /// The cases begun so far.
    cases: u64,
    kind: FaultKind,
}

#[derive(Clone, Copy)]
enum FaultKind {
    NotAnAction,
    NotAHeader,
    /// The case has too few actions. Its header may have its two numbers swapped.
    Truncated {
        expected: u32,
        found: u32,
        looks_swapped: bool,
        by: TruncatedBy,
    },
    /// The leading count is this, which is not the number of cases.
    Miscount(u64),
}

#[derive(Clone, Copy)]
enum TruncatedBy {
    NextHeader,
    InputEnd,
    ShardEnd,
}

impl BatchFault {
    /// Adds the message. `text` starts with the line that showed the fault, if a line did.
    #[cold]
    pub(super) fn describe(self, text: &[u8]) -> InputError {
        let Self { line, cases, kind } = self;
        let (text, _) = lines::split_first(text);
        let cause = match kind {
            FaultKind::NotAnAction => line::action_error(text),
            FaultKind::NotAHeader => line::header_error(text),
            FaultKind::Truncated { expected, found, looks_swapped, by } => {
                let by = match by {
                    TruncatedBy::NextHeader => "the next header",
                    TruncatedBy::InputEnd => "the end of the input",
                    TruncatedBy::ShardEnd => "the end of the shard",
                };
                let mut cause = format!(
                    "expected {expected} actions in the case that starts here, found {found} before {by}"
                );
                if looks_swapped {
                    cause += ": the header is rounds, then health, and these two look swapped";
                }
                cause
            }
            FaultKind::Miscount(count) => {
                let noun = if count == 1 { "case" } else { "cases" };
                format!("expected {count} {noun}, as this line announces, found {cases}")
            }
        };
        let case = if matches!(kind, FaultKind::Miscount(_)) { None } else { Some(cases) };
        InputError { line, case, cause }
    }
}
