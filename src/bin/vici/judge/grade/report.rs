//! The results of grading. As JSON, they are a stored format.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::baseline::Change;
use super::submissions::Submission;
use crate::judge::cases::Cases;
use crate::judge::program::{Program, Style};
use crate::judge::run::Usage;
use crate::judge::set::Set;
use crate::judge::shrink::Counterexample;
use crate::judge::verdict::{CaseResult, Verdict, first_failure};
use crate::judge::{Error, Fault};

/// It goes up when a field is removed or changes its meaning.
pub(super) const VERSION: u32 = 1;

#[derive(Default, Serialize)]
pub struct Report {
    version: u32,
    pub ok: bool,
    pub counts: BTreeMap<Verdict, usize>,
    pub submissions: Vec<Row>,
    pub set_faults: Vec<Fault>,
    /// Stored answers that vici disagrees with.
    #[serde(skip)]
    pub warnings: Vec<Fault>,
    /// Failures that are no submission's fault, such as a checker's.
    pub errors: Vec<Fault>,
    pub(super) time_limit_seconds: f64,
    /// The names of the cases that every submission which ran has failed, if several ran.
    pub failed_by_all: Vec<String>,
    /// `None` with no baseline.
    pub changes: Option<Vec<Change>>,
    /// The run was interrupted, and lacks the rows of this many submissions.
    pub unfinished: usize,
}

#[derive(Clone, Default, Serialize)]
pub struct Row {
    /// Among the submissions.
    #[serde(skip)]
    pub index: usize,
    pub submission: String,
    pub language: Option<String>,
    pub style: Option<Style>,
    pub verdict: Verdict,
    pub expected: &'static str,
    pub as_expected: bool,
    pub passed: usize,
    pub total: usize,
    /// The most that any case took.
    #[serde(flatten)]
    pub usage: Usage,
    /// What went wrong first, safe to show.
    pub detail: String,
    pub hint: Option<String>,
    pub cases: Vec<CaseResult>,
    pub counterexample: Option<Counterexample>,
    /// `None` if the set has none, or the submission was skipped.
    #[serde(serialize_with = "serialize_points")]
    pub points: Option<f64>,
    #[serde(serialize_with = "serialize_points")]
    pub max_points: Option<f64>,
    /// The source that was chosen from a folder.
    pub entry: Option<String>,
    /// The verdict on the case that `detail` is about.
    #[serde(skip)]
    pub case_verdict: Option<Verdict>,
    /// The index in `cases` of the first with a verdict that the expectation does not permit.
    #[serde(skip)]
    pub forbidden_case: Option<usize>,
    #[serde(skip)]
    pub compiler_output: String,
    /// The `hint` that the cases give which are not secret.
    #[serde(skip)]
    pub public_hint: Option<String>,
    /// A failure that is not the submission's fault, safe to show.
    #[serde(skip)]
    pub error: Option<String>,
}

impl Report {
    /// For this many submissions.
    pub fn new(submissions: usize) -> Self {
        Self { version: VERSION, unfinished: submissions, ..Self::default() }
    }

    pub(super) fn add_set_notes(&mut self, cases: &Cases) {
        self.warnings.extend(cases.notes.iter().filter_map(|notes| notes.warning.clone()));
        self.set_faults.extend(cases.notes.iter().filter_map(|notes| notes.fault.clone()));
        self.set_faults.extend(cases.set.faults.iter().map(Fault::from));
    }

    /// Keeps the rows in the order of the submissions.
    pub(super) fn insert(&mut self, row: Row) {
        let place = self.submissions.partition_point(|other| other.index < row.index);
        self.submissions.insert(place, row);
        self.unfinished -= 1;
    }

    /// Fills in the fields that follow from the rows.
    pub fn summarize(&mut self) {
        let rows = &self.submissions;
        let error =
            |row: &Row| Some(Fault { name: row.submission.clone(), detail: row.error.clone()? });
        self.errors = rows.iter().filter_map(error).collect();
        let has_faults = !self.set_faults.is_empty() || !self.errors.is_empty();
        self.ok = !has_faults && self.unfinished == 0 && rows.iter().all(|row| row.as_expected);
        let kinds = [&Verdict::FOR_CASES[..], &Verdict::NOT_RUN].concat();
        self.counts = Verdict::count(&kinds, rows.iter().map(|row| row.verdict));
        self.failed_by_all = failed_by_all(rows);
    }
}

fn failed_by_all(rows: &[Row]) -> Vec<String> {
    let ran = Vec::from_iter(rows.iter().map(|row| &row.cases).filter(|cases| !cases.is_empty()));
    let [first, _, ..] = ran[..] else { return Vec::new() };
    let all_fail = |case: &&CaseResult| {
        ran.iter().all(|cases| {
            let found = cases.binary_search_by_key(&case.index, |other| other.index);
            found.is_ok_and(|place| cases[place].has_failed())
        })
    };
    first.iter().filter(all_fail).map(|case| case.name.clone()).collect()
}

impl Row {
    /// With the verdict `SKIP`.
    pub fn new(
        index: usize,
        submission: &Submission,
        total: usize,
        max_points: Option<f64>,
    ) -> Self {
        let name = vici::escape::path(&submission.path);
        let expected = submission.expectation.label;
        Self { index, submission: name, expected, total, max_points, ..Self::default() }
    }

    pub fn detail_with_hint(&self) -> String {
        let with_hint = |hint| format!("{}; hint: {hint}", self.detail);
        self.hint.as_ref().map_or(self.detail.clone(), with_hint)
    }

    /// For a submission that has no results.
    pub fn set_error(&mut self, error: Error) {
        self.detail = error.to_string();
        match error {
            Error::Compile { language, output, .. } => {
                self.verdict = Verdict::CompileError;
                self.language = language;
                self.compiler_output = output;
                self.points = self.max_points.map(|_| 0.0);
            }
            Error::Failed(cause) | Error::Exposed(cause) => self.error = Some(cause),
            Error::Unsupported(_) => {}
        }
    }

    /// `results` are in the set's order.
    pub fn set_results(&mut self, program: &Program, results: Vec<CaseResult>, set: &Set) {
        self.entry = program.entry.clone();
        if let Some(reason) = program.reason_to_skip(&results) {
            self.detail = reason;
            return;
        }
        self.style = Some(program.style);
        self.hint = program.hint(results.iter());
        self.public_hint = program.hint(results.iter().filter(|result| !result.is_secret));
        let score = set.scoring.root.score_cases(&results);
        self.verdict = score.verdict();
        self.points = self.max_points.map(|_| score.points);
        // A judge may accept a submission that fails some cases.
        if let Some(failure) = score.failure.or(first_failure(&results)) {
            self.detail = format!("{}: {}", failure.name, failure.detail);
            self.case_verdict = Some(failure.verdict);
        }
        self.passed = results.iter().filter(|result| !result.has_failed()).count();
        self.usage = results.iter().map(|result| result.usage).fold(Usage::default(), Usage::max);
        self.cases = results;
    }
}

/// A whole number is written as `30`, not `30.0`.
pub(super) fn serialize_points<S: Serializer>(
    points: &Option<f64>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match *points {
        Some(points) if points == points as i64 as f64 => serializer.serialize_i64(points as i64),
        _ => points.serialize(serializer),
    }
}
