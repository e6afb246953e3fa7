//! A text file for each submission, to hand back to its author.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use vici::escape;

use super::excerpt::{compiler_output, counterexample, section};
use crate::files::destination::Sink;
use crate::judge::grade::Row;
use crate::judge::grade::submissions::Submission;
use crate::judge::referee::LoadedCase;
use crate::judge::set::{Location, Sources};
use crate::judge::verdict::{CaseResult, Verdict};
use crate::lock;
use crate::status::{Failure, Result};

/// How each file starts. vici replaces no file that starts otherwise.
const HEADING: &str = "vici's feedback on ";
/// File systems allow a name 255 bytes.
const MAX_STEM_BYTES: usize = 200;

pub struct FeedbackFile {
    path: PathBuf,
    /// The submission's name, safe to show.
    name: String,
    /// The index of the first case known to have failed, and the text about it.
    failure: Mutex<Option<(usize, String)>>,
}

/// Makes `folder`, and checks each file's name before any time is spent on grading.
pub fn prepare(folder: &Path, submissions: &[Submission]) -> Result<Vec<FeedbackFile>> {
    let failure =
        |path: &Path, error| Failure::new(format!("--feedback: {}: {error}", escape::path(path)));
    fs::create_dir_all(folder).map_err(|error| failure(folder, error))?;
    let mut taken = HashSet::new();
    let mut files = Vec::new();
    for submission in submissions {
        let name = escape::path(&submission.name);
        let path = folder.join(file_name(&name, &mut taken));
        check_replaceable(&path).map_err(|error| failure(&path, error))?;
        files.push(FeedbackFile { path, name, failure: Mutex::new(None) });
    }
    Ok(files)
}

/// Whether what was taken for a submission is the feedback of an earlier run, in `folder`.
pub fn is_feedback(sources: &Sources, folder: &Path) -> bool {
    let is_folder = |path: &Path| same_file::is_same_file(path, folder).unwrap_or(false);
    let is_feedback_file = |file: &Location| {
        file.path().extension() == Some("txt".as_ref())
            && file.path().parent().is_some_and(is_folder)
    };
    match sources {
        Sources::File(file) => is_feedback_file(file),
        Sources::Folder(tree) => is_folder(&tree.path) && tree.files.values().all(is_feedback_file),
    }
}

impl FeedbackFile {
    pub fn record_failure(&self, case: &LoadedCase, result: &CaseResult, stdout: &[u8]) {
        let mut failure = lock(&self.failure);
        if failure.as_ref().is_some_and(|(index, _)| *index < case.index) {
            return;
        }
        let CaseResult { name, verdict, detail, .. } = result;
        let parts = [
            format!("\nThe first case to fail is {name}, with {verdict}: {detail}"),
            section("Input", &case.input),
            section("Expected", &case.expected),
            section("Actual", stdout),
        ];
        *failure = Some((case.index, parts.join("\n")));
    }

    pub fn write(&self, row: &Row) -> Result<()> {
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
                    parts.push(compiler_output(&row.compiler_output));
                }
            }
            _ => {
                let run = row.cases.len();
                let suffix = if run < row.total { " that were run" } else { "" };
                parts.push(format!("Cases passed: {} of {run}{suffix}", row.passed));
                parts.extend(row.entry.as_ref().map(|entry| format!("Program: {entry}")));
                parts.extend(row.hint.as_ref().map(|hint| format!("Hint: {hint}")));
                parts.extend(lock(&self.failure).take().map(|(_, text)| text));
                parts.extend(row.counterexample.as_ref().map(|case| counterexample("", case)));
            }
        }
        Sink::print(Some(&self.path), (parts.join("\n") + "\n").as_bytes())
    }
}

/// A name that every file system takes, and that differs from those `taken` in more than case.
fn file_name(submission: &str, taken: &mut HashSet<String>) -> String {
    let mut stem = submission.replace(['/', '\\', ':', '*', '?', '"', '<', '>', '|'], "_");
    while stem.len() > MAX_STEM_BYTES {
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

fn check_replaceable(path: &Path) -> io::Result<()> {
    let metadata = match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        metadata => metadata?,
    };
    let mut start = Vec::new();
    if metadata.is_file() {
        File::open(path)?.take(HEADING.len() as u64).read_to_end(&mut start)?;
    }
    if start != HEADING.as_bytes() {
        return Err(io::Error::other("the file is there, and holds something else"));
    }
    Ok(())
}
