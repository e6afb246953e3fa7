//! What grading found.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Serialize, Serializer};
use vici::escape;

use super::submissions::Submission;
use crate::judge::Fault;
use crate::judge::language::Style;
use crate::judge::program::Program;
use crate::judge::run::Usage;
use crate::judge::scoring::Group;
use crate::judge::shrink::Counterexample;
use crate::judge::verdict::{Judged, Verdict, first_failure};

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
    time_limit_seconds: f64,
}

#[derive(Serialize)]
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
    pub cases: Vec<Judged>,
    pub counterexample: Option<Counterexample>,
    /// `None` if the set has none, or it was skipped.
    #[serde(serialize_with = "serialize_points")]
    pub points: Option<f64>,
    #[serde(serialize_with = "serialize_points")]
    pub max_points: Option<f64>,
    /// The source of a folder that was taken for the program.
    pub entry: Option<String>,
    /// The index in `cases` of the one that `detail` is about.
    #[serde(skip)]
    pub decisive_case: Option<usize>,
    /// Likewise, of the first with a verdict that its folder does not permit.
    #[serde(skip)]
    pub forbidden_case: Option<usize>,
    #[serde(skip)]
    pub compiler_output: String,
}

/// How far a submission got.
pub enum Outcome<'a> {
    Ran(&'a Program, Vec<Judged>),
    NotCompiled { language: Option<String>, first_error: String, output: String },
    Skipped { language: Option<String>, cause: String },
}

impl Report {
    pub fn new(
        submissions: Vec<Row>,
        set_faults: Vec<Fault>,
        doubts: Vec<Fault>,
        errors: Vec<Fault>,
        time_limit: Duration,
    ) -> Self {
        let kinds = [&Verdict::FOR_CASES[..], &Verdict::NOT_RUN].concat();
        Self {
            version: VERSION,
            ok: submissions.iter().all(|row| row.as_expected)
                && set_faults.is_empty()
                && errors.is_empty(),
            counts: Verdict::count(&kinds, submissions.iter().map(|row| row.verdict)),
            submissions,
            set_faults,
            doubts,
            errors,
            time_limit_seconds: time_limit.as_secs_f64(),
        }
    }
}

impl Row {
    pub fn new(
        submission: &Submission,
        outcome: Outcome<'_>,
        groups: &Group,
        total: usize,
        max_points: Option<f64>,
    ) -> Self {
        let mut row = Self {
            submission: escape::path(submission.sources.path()),
            language: None,
            style: None,
            verdict: Verdict::Skipped,
            expected: submission.expectation.label,
            as_expected: false,
            passed: 0,
            total,
            usage: Usage::default(),
            detail: String::new(),
            hint: None,
            cases: Vec::new(),
            counterexample: None,
            points: None,
            max_points,
            entry: None,
            decisive_case: None,
            forbidden_case: None,
            compiler_output: String::new(),
        };
        match outcome {
            Outcome::Skipped { language, cause } => {
                row.language = language;
                row.detail = cause;
            }
            Outcome::NotCompiled { language, first_error, output } => {
                row.language = language;
                row.verdict = Verdict::CompileError;
                row.detail = first_error;
                row.compiler_output = output;
                row.points = max_points.map(|_| 0.0);
            }
            Outcome::Ran(program, cases) => {
                row.language.clone_from(&program.language);
                row.entry.clone_from(&program.entry);
                row.style = Some(program.style);
                row.hint = program.hint(&cases);
                row.add_up(cases, groups);
            }
        }
        let expectation = &submission.expectation;
        row.as_expected = expectation.is_met(row.verdict, row.points, &row.cases);
        row.forbidden_case = row.cases.iter().position(|case| expectation.forbids(case));
        row
    }

    /// `cases` are in the set's order.
    fn add_up(&mut self, cases: Vec<Judged>, groups: &Group) {
        let score = groups.score_cases(&cases);
        self.verdict = score.verdict();
        self.points = self.max_points.map(|_| score.points);
        // A judge may accept a submission that fails some cases.
        if let Some(case) = score.failure.or(first_failure(&cases)) {
            self.detail = format!("{}: {}", case.name, case.detail);
            self.decisive_case = cases.iter().position(|other| other.index == case.index);
        }
        self.passed = cases.iter().filter(|case| !case.has_failed()).count();
        self.usage = cases.iter().map(|case| case.usage).fold(Usage::default(), Usage::max);
        self.cases = cases;
    }
}

/// A whole number is written as `30`, not `30.0`.
fn serialize_points<S: Serializer>(points: &Option<f64>, to: S) -> Result<S::Ok, S::Error> {
    match *points {
        Some(points) if points == points as i64 as f64 => to.serialize_i64(points as i64),
        _ => points.serialize(to),
    }
}
