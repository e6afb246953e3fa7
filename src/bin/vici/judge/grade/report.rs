//! The results of grading. As JSON, they are a stored format.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Serialize, Serializer};

use super::submissions::Submission;
use crate::judge::Fault;
use crate::judge::program::{Program, Style};
use crate::judge::run::Usage;
use crate::judge::set::Set;
use crate::judge::shrink::Counterexample;
use crate::judge::verdict::{CaseResult, Verdict, first_failure};

/// It goes up when a field is removed or changes its meaning.
const VERSION: u32 = 1;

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
    time_limit_seconds: f64,
}

#[derive(Default, Serialize)]
pub struct Row {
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
}

impl Report {
    pub fn new(time_limit: Duration) -> Self {
        Self { version: VERSION, time_limit_seconds: time_limit.as_secs_f64(), ..Self::default() }
    }

    /// Fills in `ok` and `counts` from the other fields.
    pub fn summarize(&mut self) {
        let has_faults = !self.set_faults.is_empty() || !self.errors.is_empty();
        self.ok = !has_faults && self.submissions.iter().all(|row| row.as_expected);
        let kinds = [&Verdict::FOR_CASES[..], &Verdict::NOT_RUN].concat();
        self.counts = Verdict::count(&kinds, self.submissions.iter().map(|row| row.verdict));
    }
}

impl Row {
    /// With the verdict `SKIP`.
    pub fn new(submission: &Submission, total: usize, max_points: Option<f64>) -> Self {
        let name = vici::escape::path(submission.sources.path());
        let expected = submission.expectation.label;
        Self { submission: name, expected, total, max_points, ..Self::default() }
    }

    /// `results` are in the set's order.
    pub fn set_results(&mut self, program: &Program, results: Vec<CaseResult>, set: &Set) {
        self.language = program.language.clone();
        self.entry = program.entry.clone();
        self.style = Some(program.style);
        self.hint = program.hint(&results);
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
fn serialize_points<S: Serializer>(points: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    match *points {
        Some(points) if points == points as i64 as f64 => serializer.serialize_i64(points as i64),
        _ => points.serialize(serializer),
    }
}
