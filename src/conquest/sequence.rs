//! Which line may come where in a batch. It counts lines and cases, and places every error.

use super::line::{self, Header, Line};
use super::rules::Action;
use crate::InputError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    /// Nothing but blank lines so far, so a case count may come.
    Start,
    Between,
    Inside {
        header: Header,
        header_line: u64,
        missing: u64,
    },
    /// Passing over a bad case, which has about `missing` lines to go.
    Skipping {
        missing: u64,
    },
}

/// What a line adds to the batch.
pub(super) enum Step {
    Nothing,
    Open(Header),
    Action { action: Action, is_last: bool },
}

pub(super) struct Sequence {
    pub(super) state: State,
    /// The lines taken so far.
    pub(super) lines: u64,
    /// The cases begun so far, good or bad.
    pub(super) cases: u64,
    /// The leading case count, and its line.
    announced: Option<(u64, u64)>,
}

impl Sequence {
    pub(super) fn new(starts_input: bool) -> Self {
        let state = if starts_input { State::Start } else { State::Between };
        Self { state, lines: 0, cases: 0, announced: None }
    }

    /// Takes the next line. A header can both end a bad case and open a good one, so there may be a
    /// step after an error. Each bad case gives one error.
    pub(super) fn take(&mut self, text: &[u8]) -> (Option<InputError>, Step) {
        self.lines += 1;
        match (line::parse(text), self.state) {
            (Some(Line::Blank), _) => (None, Step::Nothing),
            (Some(Line::Header(header)), _) => {
                let cut_short = self.take_cases(1);
                let missing = 2 * header.rounds;
                self.state = State::Inside { header, header_line: self.lines, missing };
                (cut_short, Step::Open(header))
            }
            (Some(Line::Action(action)), State::Inside { .. }) => {
                (None, Step::Action { action, is_last: self.take_actions(1) })
            }
            (Some(Line::Count(count)), State::Start) => {
                self.announced = Some((count, self.lines));
                self.state = State::Between;
                (None, Step::Nothing)
            }
            _ => (self.reject(text), Step::Nothing),
        }
    }

    /// Counts actions that the open case was missing, and says whether they complete it.
    pub(super) fn take_actions(&mut self, count: u64) -> bool {
        let State::Inside { missing, .. } = &mut self.state else { return false };
        *missing -= count;
        let complete = *missing == 0;
        if complete {
            self.state = State::Between;
        }
        complete
    }

    /// Counts cases whose headers have come. The error is for a case that was still open.
    pub(super) fn take_cases(&mut self, count: u64) -> Option<InputError> {
        let cut_short = self.cut_short("the next header");
        self.cases += count;
        self.state = State::Between;
        cut_short
    }

    /// Passes over actions of a bad case.
    pub(super) fn skip_actions(&mut self, count: u64) {
        if let State::Skipping { missing } = &mut self.state {
            *missing = missing.saturating_sub(count);
        }
    }

    /// The error for a case that is still open when the input ends.
    pub(super) fn unfinished(&self, whole_input: bool) -> Option<InputError> {
        // A shard ends where a header starts, and there is no telling that from the end of a file.
        self.cut_short(if whole_input { "the end of the input" } else { "the end of the shard" })
    }

    /// The error for a leading count that is not the number of cases.
    pub(super) fn miscount(&self) -> Option<InputError> {
        let (count, line) = self.announced.filter(|&(count, _)| count != self.cases)?;
        let cause = format!(
            "expected {count} case{}, as this line announces, found {}",
            if count == 1 { "" } else { "s" },
            self.cases
        );
        Some(InputError { line, case: None, cause })
    }

    fn cut_short(&self, by: &str) -> Option<InputError> {
        let State::Inside { header, header_line, missing } = self.state else { return None };
        let found = 2 * header.rounds - missing;
        let mut cause = format!(
            "expected {} actions in the case that starts here, found {found} before {by}",
            2 * header.rounds
        );
        if found == 2 * header.health {
            cause += ": the header is rounds, then health, and these two look swapped";
        }
        Some(InputError { line: header_line, case: Some(self.cases), cause })
    }

    #[cold]
    fn reject(&mut self, text: &[u8]) -> Option<InputError> {
        let (cause, missing) = match self.state {
            State::Inside { missing, .. } => (line::why_not_action(text), missing - 1),
            State::Skipping { missing } if missing > 0 || !line::resembles_header(text) => {
                self.state = State::Skipping { missing: missing.saturating_sub(1) };
                return None;
            }
            State::Start | State::Between | State::Skipping { .. } => {
                self.cases += 1;
                (line::why_not_header(text), 0)
            }
        };
        self.state = State::Skipping { missing };
        Some(InputError { line: self.lines, case: Some(self.cases), cause })
    }
}
