//! The results of grading. As JSON, they are a stored format.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::baseline::Change;
use crate::judge::cases::Cases;
use crate::judge::program::{Program, Style};
use crate::judge::run::Usage;
use crate::judge::scoring::{Marking, Scoring};
use crate::judge::shrink::Counterexample;
use crate::judge::trial::Trial;
use crate::judge::verdict::{CaseResult, Verdict, first_failure};
use crate::judge::{Error, Fault, Result};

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
    /// Of several problems, the highest.
    time_limit_seconds: f64,
    /// The names of the cases that every submission for their problem which ran has failed, if several ran.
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
    pub time_limit_seconds: f64,
    /// Its program, while that waits for its failure to be shrunk.
    #[serde(skip)]
    pub(super) to_shrink: Option<Arc<Program>>,
    #[serde(skip)]
    pub(super) marking: Marking,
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
        self.warnings.extend_from_slice(&cases.warnings);
        self.set_faults.extend_from_slice(&cases.faults);
    }

    /// For the rows in `indices`, which are all those of one problem.
    pub(super) fn add_common_failures(&mut self, indices: Range<usize>) {
        let ran =
            Vec::from_iter(self.submissions[indices].iter().filter(|it| !it.cases.is_empty()));
        let [first, _, ..] = ran[..] else { return };
        let fails = |row: &Row, case: &CaseResult| {
            let found = row.cases.binary_search_by_key(&case.index, |other| other.index);
            found.is_ok_and(|place| row.cases[place].has_failed())
        };
        let common = first.cases.iter().filter(|case| ran.iter().all(|row| fails(row, case)));
        self.failed_by_all.extend(common.map(|case| case.name.clone()));
    }

    /// Keeps the rows in the order of the submissions.
    pub(super) fn insert(&mut self, row: Row) {
        let place = self.submissions.partition_point(|other| other.index < row.index);
        self.submissions.insert(place, row);
        self.unfinished -= 1;
    }

    /// Fills in the fields that follow from the rows.
    pub fn summarize(&mut self) {
        let has_score = |row: &Row| row.cases.iter().any(|case| case.credit.is_some());
        if !self.submissions.iter().any(has_score) {
            let rows = self.submissions.iter_mut();
            rows.filter(|row| row.marking == Marking::PointsIfScored)
                .for_each(|row| row.points = None);
        }
        let rows = &self.submissions;
        self.time_limit_seconds = rows.iter().map(|row| row.time_limit_seconds).fold(0.0, f64::max);
        let error =
            |row: &Row| Some(Fault { name: row.submission.clone(), detail: row.error.clone()? });
        self.errors = rows.iter().filter_map(error).collect();
        let has_faults = !self.set_faults.is_empty() || !self.errors.is_empty();
        self.ok = !has_faults && self.unfinished == 0 && rows.iter().all(|row| row.as_expected);
        let kinds = [&Verdict::FOR_CASES[..], &Verdict::NOT_RUN].concat();
        self.counts = Verdict::count(&kinds, rows.iter().map(|row| row.verdict));
    }
}

impl Row {
    /// Its points, with `separator` before the most that the set gives.
    pub fn describe_points(&self, separator: &str) -> Option<String> {
        let max = self.max_points.map(|max| format!("{separator}{max}"));
        Some(format!("{}{}", self.points?, max.unwrap_or_default()))
    }

    pub fn detail_with_hint(&self) -> String {
        let with_hint = |hint| format!("{}; hint: {hint}", self.detail);
        self.hint.as_ref().map_or(self.detail.clone(), with_hint)
    }

    /// For a submission that has no results.
    pub(super) fn set_error(&mut self, error: Error) {
        self.detail = error.to_string();
        match error {
            Error::Compile { language, output, .. } => {
                self.verdict = Verdict::CompileError;
                self.language = language;
                self.compiler_output = output;
                self.points = (self.marking != Marking::PassFail).then_some(0.0);
            }
            Error::Failed(cause) | Error::Exposed(cause) => self.error = Some(cause),
            Error::Unsupported(_) => {}
        }
    }

    /// It fails if `trial` can give no verdict.
    pub(super) fn set_results(&mut self, trial: Trial, scoring: &Scoring) -> Result<()> {
        let program = Arc::clone(&trial.program);
        self.language = program.language.clone();
        let results = trial.into_results()?;
        self.entry = program.entry.clone();
        if let Some(reason) = program.reason_to_skip(&results) {
            return Err(Error::Unsupported(reason));
        }
        let score = scoring.root.score_cases(&results);
        let has_points = match self.marking {
            Marking::PassFail => false,
            Marking::Points => true,
            Marking::PointsIfScored => results.len() == self.total,
        };
        if let Some((group, points, bound)) = score.out_of_bounds.filter(|_| has_points) {
            let kind = if points > bound { "maximum" } else { "minimum" };
            let cause = format!("the set gives {points} points here, and its {kind} is {bound}");
            return Err(Error::for_path(group, cause));
        }
        self.style = Some(program.style);
        self.hint = program.hint(results.iter());
        self.public_hint = program.hint(results.iter().filter(|result| !result.is_secret));
        self.verdict = score.verdict();
        self.points = has_points.then_some(score.points);
        // A judge may accept a submission that fails some cases.
        if let Some(failure) = score.failure.or(first_failure(&results)) {
            self.detail = format!("{}: {}", failure.name, failure.detail);
            self.case_verdict = Some(failure.verdict);
        }
        self.passed = results.iter().filter(|result| !result.has_failed()).count();
        self.usage = results.iter().map(|result| result.usage).fold(Usage::default(), Usage::max);
        self.cases = results;
        Ok(())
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
