//! What grading found.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use vici::escape;

use super::submissions;
use crate::judge::Fault;
use crate::judge::language::Style;
use crate::judge::shrink::Counterexample;
use crate::judge::verdict::{Cost, Judged, Verdict, first_failure, hint};

/// Of the report as JSON. It goes up when a field is removed or changes its meaning.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Report {
    version: u32,
    pub ok: bool,
    pub counts: BTreeMap<Verdict, usize>,
    pub submissions: Vec<Row>,
    pub set_faults: Vec<Fault>,
    /// Stored answers that vici would not have expected.
    #[serde(skip)]
    pub doubts: Vec<Fault>,
    /// Failures that are no submission's fault, such as a checker's.
    pub errors: Vec<Fault>,
}

#[derive(Serialize)]
pub struct Row {
    pub submission: String,
    pub language: Option<String>,
    pub style: Option<Style>,
    pub verdict: Verdict,
    pub expected: Verdict,
    pub as_expected: bool,
    pub passed: usize,
    pub total: usize,
    /// The most that any case took.
    #[serde(flatten)]
    pub cost: Cost,
    /// What went wrong first, safe to show.
    pub detail: String,
    pub hint: Option<String>,
    pub cases: Vec<Judged>,
    pub counterexample: Option<Counterexample>,
}

/// How far a submission got.
pub enum Outcome {
    Ran(Style, Vec<Judged>),
    /// With `CE` or `SKIP`, and why.
    NotRun(Verdict, String),
}

impl Report {
    pub fn new(
        submissions: Vec<Row>,
        set_faults: Vec<Fault>,
        doubts: Vec<Fault>,
        errors: Vec<Fault>,
    ) -> Self {
        let kinds = Verdict::OF_A_CASE.into_iter().chain(Verdict::OF_A_SOURCE);
        Self {
            version: VERSION,
            ok: submissions.iter().all(|row| row.as_expected)
                && set_faults.is_empty()
                && errors.is_empty(),
            counts: Verdict::count(kinds, submissions.iter().map(|row| row.verdict)),
            submissions,
            set_faults,
            doubts,
            errors,
        }
    }
}

impl Row {
    pub fn new(source: &Path, language: Option<String>, outcome: Outcome, total: usize) -> Self {
        let (verdict, detail, style, cases) = match outcome {
            Outcome::NotRun(verdict, why) => (verdict, why, None, Vec::new()),
            Outcome::Ran(style, cases) => {
                let failed = first_failure(&cases);
                let detail = failed.map(|case| format!("{}: {}", case.name, case.detail));
                let verdict = failed.map_or(Verdict::Accepted, |case| case.verdict);
                (verdict, detail.unwrap_or_default(), Some(style), cases)
            }
        };
        let expected = submissions::expected(source);
        Self {
            submission: escape::path(source),
            language,
            style,
            verdict,
            expected,
            as_expected: verdict == expected
                || (verdict, expected) == (Verdict::MemoryLimit, Verdict::RuntimeError),
            passed: cases.iter().filter(|case| !case.has_failed()).count(),
            total,
            cost: cases.iter().map(|case| case.cost).fold(Cost::default(), Cost::max),
            detail,
            hint: hint(&cases),
            cases,
            counterexample: None,
        }
    }
}
