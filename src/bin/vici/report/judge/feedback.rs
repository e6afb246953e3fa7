//! A text file for each submission, to hand back to its author.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use vici::escape;

use super::counterexample;
use super::excerpt::{message, section};
use crate::files::destination::Sink;
use crate::judge::grade::Row;
use crate::judge::grade::submissions::Submission;
use crate::judge::referee::Question;
use crate::judge::run::Output;
use crate::judge::set::{Location, Sources};
use crate::judge::verdict::{Judged, Verdict};
use crate::lock;
use crate::status::{Failure, Result, Status};

/// How each file starts. A file that starts otherwise is not vici's to replace.
const HEADING: &str = "vici's feedback on ";
/// In bytes. File systems allow 255.
const LONGEST_STEM: usize = 200;

pub struct Feedback {
    /// By submission.
    files: Vec<FeedbackFile>,
}

struct FeedbackFile {
    path: PathBuf,
    /// The submission's, safe to show.
    name: String,
    /// The index of the first case known to have failed, and all that is told of it.
    failure: Mutex<Option<(usize, String)>>,
}

impl Feedback {
    /// Makes the folder, and checks the names before any time is spent on grading.
    pub fn new(folder: &Path, submissions: &[Submission]) -> Result<Self> {
        let refuse = |path: &Path, cause: &dyn std::fmt::Display| {
            Failure::new(format_args!("--feedback: {}: {cause}", escape::path(path)))
        };
        fs::create_dir_all(folder).map_err(|error| refuse(folder, &error))?;
        let mut taken = HashSet::new();
        let mut files = Vec::new();
        for submission in submissions {
            let name = escape::path(&submission.name);
            let path = folder.join(file_name(&name, &mut taken));
            if !may_replace(&path).map_err(|error| refuse(&path, &error))? {
                return Err(refuse(&path, &"the file is there, and holds something else"));
            }
            files.push(FeedbackFile { path, name, failure: Mutex::new(None) });
        }
        Ok(Self { files })
    }

    pub fn note_failure(
        &self,
        submission: usize,
        question: &Question,
        judged: &Judged,
        output: &Output,
    ) {
        let mut failure = lock(&self.files[submission].failure);
        if failure.as_ref().is_some_and(|(index, _)| *index < judged.index) {
            return;
        }
        let Judged { name, verdict, detail, .. } = judged;
        let parts = [
            format!("\nThe first case to fail is {name}, with {verdict}: {detail}"),
            section("Input", &question.input),
            section("Expected", &question.expected),
            section("Actual", &output.stdout),
        ];
        *failure = Some((judged.index, parts.join("\n")));
    }

    /// A file that cannot be written is reported, and stops no other.
    pub fn write(self, rows: &[Row]) -> Status {
        let mut status = Status::Done;
        for (file, row) in self.files.iter().zip(rows) {
            if let Err(failure) = Sink::print(Some(&file.path), file.text(row).as_bytes()) {
                status = status.max(failure.report());
            }
        }
        status
    }
}

/// Whether what was taken for a submission is the feedback of an earlier run, in `folder`.
pub fn is_feedback(sources: &Sources, folder: &Path) -> bool {
    let is_folder = |path: &Path| same_file::is_same_file(path, folder).unwrap_or(false);
    let is_feedback_file = |file: &Location| {
        let path = file.path();
        path.extension().is_some_and(|end| end == "txt") && path.parent().is_some_and(is_folder)
    };
    match sources {
        Sources::File(file) => is_feedback_file(file),
        Sources::Folder(tree) => is_folder(&tree.path) && tree.files.values().all(is_feedback_file),
    }
}

impl FeedbackFile {
    fn text(&self, row: &Row) -> String {
        let mut parts = vec![format!("{HEADING}{}\n", self.name)];
        parts.push(format!("Verdict: {} ({})", row.verdict, row.verdict.description()));
        if let Some((points, max)) = row.points.zip(row.max_points) {
            parts.push(format!("Points: {points} of {max}"));
        }
        match row.verdict {
            Verdict::Skipped => parts.push(format!("Reason: {}", row.detail)),
            Verdict::CompileError => {
                parts.push(format!("Error: {}", row.detail));
                if !row.compiler_output.is_empty() {
                    parts.push(message("\nThe compiler's output", row.compiler_output.as_bytes()));
                }
            }
            _ => {
                let were_run = if row.cases.len() < row.total { " that were run" } else { "" };
                parts.push(format!(
                    "Cases passed: {} of {}{were_run}",
                    row.passed,
                    row.cases.len()
                ));
                parts.extend(row.entry.as_ref().map(|entry| format!("Program: {entry}")));
                parts.extend(row.hint.as_ref().map(|hint| format!("Hint: {hint}")));
                parts.extend(lock(&self.failure).take().map(|(_, text)| text));
                parts
                    .extend(row.counterexample.as_ref().map(|case| counterexample::text("", case)));
            }
        }
        parts.join("\n") + "\n"
    }
}

/// One that any system takes, and that differs from those `taken` in more than case.
fn file_name(submission: &str, taken: &mut HashSet<String>) -> String {
    let mut stem = submission.replace(['/', '\\', ':', '*', '?', '"', '<', '>', '|'], "_");
    while stem.len() > LONGEST_STEM {
        stem.pop();
    }
    let mut name = format!("{stem}.txt");
    let mut copies = 1;
    while !taken.insert(name.to_lowercase()) {
        copies += 1;
        name = format!("{stem} ({copies}).txt");
    }
    name
}

fn may_replace(path: &Path) -> io::Result<bool> {
    match fs::symlink_metadata(path) {
        Ok(about) if about.is_file() => {}
        Ok(_) => return Ok(false),
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(true),
        Err(error) => return Err(error),
    }
    let mut start = Vec::new();
    File::open(path)?.take(HEADING.len() as u64).read_to_end(&mut start)?;
    Ok(start == HEADING.as_bytes())
}
