//! How many fights got each verdict.

use serde::Serialize;
use vici::conquest::Summary;

#[derive(Serialize)]
pub struct Counts {
    cases: u64,
    victories: u64,
    defeats: u64,
    ties: u64,
    errors: u64,
    /// Bad cases were counted, and did not end their files.
    #[serde(skip)]
    has_error_row: bool,
}

impl Counts {
    pub fn new(summary: Summary, has_error_row: bool) -> Self {
        let Summary { cases, victories, defeats, ties, errors, .. } = summary;
        Self { cases, victories, defeats, ties, errors, has_error_row }
    }

    pub fn to_text(&self) -> String {
        let errors = self.has_error_row.then_some(("ERROR", self.errors));
        let verdicts = [("VICTORY", self.victories), ("DEFEAT", self.defeats), ("TIE", self.ties)];
        let rows = verdicts.into_iter().chain(errors).chain([("TOTAL", self.cases)]);
        rows.map(|(name, count)| format!("{name}\t{count}\n")).collect()
    }
}
