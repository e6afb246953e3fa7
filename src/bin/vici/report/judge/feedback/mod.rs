//! A text file for each submission, to hand back to its author.

mod folder;

use std::path::Path;
use std::sync::Mutex;

use folder::FeedbackFolder;
pub use folder::is_feedback;
use vici::escape;

use super::excerpt::{compiler_output, counterexample, section};
use crate::judge::grade::Row;
use crate::judge::grade::submissions::Submission;
use crate::judge::referee::LoadedCase;
use crate::judge::verdict::{CaseResult, Verdict};
use crate::lock;
use crate::status::{Failure, Result, Status};

pub struct Feedback {
    folder: FeedbackFolder,
    /// By submission.
    letters: Vec<Letter>,
    shows_secrets: bool,
}

struct Letter {
    /// The submission's name, safe to show.
    name: String,
    file_stem: String,
    /// The index of the first case known to have failed, and the text about it.
    failure: Mutex<Option<(usize, String)>>,
}

impl Feedback {
    /// Makes `folder`, and checks each file's name before any time is spent on grading.
    pub fn prepare(folder: &Path, submissions: &[Submission], shows_secrets: bool) -> Result<Self> {
        let mut folder = FeedbackFolder::open(folder)?;
        let mut letters = Vec::new();
        for submission in submissions {
            let name = escape::path(&submission.name);
            let file_stem = folder.reserve(&name)?;
            letters.push(Letter { name, file_stem, failure: Mutex::new(None) });
        }
        Ok(Self { folder, letters, shows_secrets })
    }

    /// The submission at `index` has failed `case`.
    pub fn record_failure(
        &self,
        index: usize,
        case: &LoadedCase,
        result: &CaseResult,
        stdout: &[u8],
    ) {
        let mut failure = lock(&self.letters[index].failure);
        if failure.as_ref().is_some_and(|(earlier, _)| *earlier < case.index) {
            return;
        }
        let CaseResult { name, verdict, detail, .. } = result;
        let heading = format!("\nThe first case to fail is {name}, with {verdict}");
        let text = if case.is_secret && !self.shows_secrets {
            format!("{heading}. That case is secret.")
        } else {
            let input = section("Input", &case.input);
            let expected = section("Expected", &case.expected);
            format!("{heading}: {detail}\n{input}\n{expected}\n{}", section("Actual", stdout))
        };
        *failure = Some((case.index, text));
    }

    /// Reports each file that it cannot write, and goes on.
    pub fn write(mut self, rows: &[Row]) -> Status {
        let mut results = Vec::new();
        for (letter, row) in self.letters.iter().zip(rows) {
            let text = self.text(letter, row);
            results.push(self.folder.write(&letter.file_stem, &text));
        }
        results.push(self.folder.finish());
        let failures = results.into_iter().filter_map(Result::err);
        failures.map(Failure::report).max().unwrap_or(Status::Done)
    }

    fn text(&self, letter: &Letter, row: &Row) -> String {
        let mut parts = vec![format!("{}{}\n", folder::HEADING, letter.name)];
        parts.push(format!("Verdict: {} ({})", row.verdict, row.verdict.description()));
        parts.extend(row.describe_points(" of ").map(|points| format!("Points: {points}")));
        match row.verdict {
            // What a checker said when it failed may quote a case.
            Verdict::Skipped if row.error.is_some() && !self.shows_secrets => {
                parts.push("Reason: an error stopped the grading".into());
            }
            Verdict::Skipped => parts.push(format!("Reason: {}", row.detail)),
            Verdict::CompileError => {
                parts.push(format!("Error: {}", row.detail));
                if !row.compiler_output.is_empty() {
                    parts.push(compiler_output(&row.compiler_output));
                }
            }
            _ => {
                let run = row.cases.len();
                let suffix = if run < row.total { " that were run" } else { "" };
                parts.push(format!("Cases passed: {} of {run}{suffix}", row.passed));
                parts.extend(row.entry.as_ref().map(|entry| format!("Program: {entry}")));
                let hint = if self.shows_secrets { &row.hint } else { &row.public_hint };
                parts.extend(hint.as_ref().map(|hint| format!("Hint: {hint}")));
                parts.extend(lock(&letter.failure).take().map(|(_, text)| text));
                let shown =
                    row.counterexample.iter().filter(|it| self.shows_secrets || !it.is_secret);
                parts.extend(shown.map(|example| counterexample("", example)));
            }
        }
        parts.join("\n") + "\n"
    }
}
