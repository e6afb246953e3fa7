//! Which line may come where in a batch. It counts lines and cases, and places every fault.

use super::fault::{End, Fault, Kind};
use super::line::{self, Header, Line};
use super::rules::Action;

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
    /// step after a fault. Each bad case gives one fault.
    pub(super) fn take(&mut self, text: &[u8]) -> (Option<Fault>, Step) {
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

    /// Counts cases whose headers have come. The fault is that of a case that was still open.
    pub(super) fn take_cases(&mut self, count: u64) -> Option<Fault> {
        let cut_short = self.cut_short(End::NextHeader);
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

    /// The fault of a case that is still open when the input ends.
    pub(super) fn unfinished(&self, whole_input: bool) -> Option<Fault> {
        // A shard ends where a header starts, and there is no telling that from the end of a file.
        self.cut_short(if whole_input { End::Input } else { End::Shard })
    }

    /// The fault of a leading count that is not the number of cases.
    pub(super) fn miscount(&self) -> Option<Fault> {
        let (announced, line) = self.announced.filter(|&(count, _)| count != self.cases)?;
        Some(Fault { line, cases: self.cases, kind: Kind::Miscount { announced } })
    }

    fn cut_short(&self, by: End) -> Option<Fault> {
        let State::Inside { header, header_line, missing } = self.state else { return None };
        let found = 2 * header.rounds - missing;
        let looks_swapped = found == 2 * header.health;
        // Twice the most rounds fit in 32 bits.
        let expected = 2 * header.rounds as u32;
        let kind = Kind::CutShort { expected, found: found as u32, looks_swapped, by };
        Some(Fault { line: header_line, cases: self.cases, kind })
    }

    #[cold]
    fn reject(&mut self, text: &[u8]) -> Option<Fault> {
        let (kind, missing) = match self.state {
            State::Inside { missing, .. } => (Kind::NotAnAction, missing - 1),
            State::Skipping { missing } if missing > 0 || !line::resembles_header(text) => {
                self.state = State::Skipping { missing: missing.saturating_sub(1) };
                return None;
            }
            State::Start | State::Between | State::Skipping { .. } => {
                self.cases += 1;
                (Kind::NotAHeader, 0)
            }
        };
        self.state = State::Skipping { missing };
        Some(Fault { line: self.lines, cases: self.cases, kind })
    }
}
