//! A fault in a batch, before it is put into words. A chunk may have one on every line.

use super::line;
use crate::InputError;
use crate::pipeline::lines;

#[derive(Clone, Copy, Debug)]
pub(super) struct Fault {
    pub(super) line: u64,
    /// The cases begun so far.
    pub(super) cases: u64,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    NotAnAction,
    NotAHeader,
    /// The case has too few actions. Its header may have its two numbers swapped.
    CutShort {
        expected: u32,
        found: u32,
        looks_swapped: bool,
        by: End,
    },
    /// The leading count is not the number of cases.
    Miscount {
        announced: u64,
    },
}

/// What cuts a case short.
#[derive(Clone, Copy, Debug)]
pub(super) enum End {
    NextHeader,
    Input,
    Shard,
}

impl Fault {
    /// Puts it into words. `text` starts with the line that showed the fault, if a line did.
    #[cold]
    pub(super) fn describe(self, text: &[u8]) -> InputError {
        let Self { line, cases, kind } = self;
        let (text, _) = lines::split_first(text);
        let cause = match kind {
            Kind::NotAnAction => line::why_not_action(text),
            Kind::NotAHeader => line::why_not_header(text),
            Kind::CutShort { expected, found, looks_swapped, by } => {
                let by = match by {
                    End::NextHeader => "the next header",
                    End::Input => "the end of the input",
                    End::Shard => "the end of the shard",
                };
                let hint = if looks_swapped {
                    ": the header is rounds, then health, and these two look swapped"
                } else {
                    ""
                };
                format!(
                    "expected {expected} actions in the case that starts here, found {found} before {by}{hint}"
                )
            }
            Kind::Miscount { announced } => {
                let noun = if announced == 1 { "case" } else { "cases" };
                format!("expected {announced} {noun}, as this line announces, found {cases}")
            }
        };
        let case = if matches!(kind, Kind::Miscount { .. }) { None } else { Some(cases) };
        InputError { line, case, cause }
    }
}
