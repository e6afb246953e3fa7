//! A test set: the cases of one problem in natural order, its rules, and the files that are in no case.

pub mod archive;
pub mod config;
mod contest;
mod dmoj;
mod kattis;
mod location;
mod pairing;
mod plain;
mod polygon;
mod tree;
pub mod yaml;
#[cfg(feature = "xz")]
mod zip_lzma;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use config::{Check, CheckerSource, Config};
pub use contest::{is_set, open};
pub use location::{Location, decode, read_string, read_text};
pub use plain::checker_at;
pub use tree::{Sources, Tree, has_extension, is_document, is_header, is_junk, resolve};
use vici::escape;

use super::scoring::Scoring;
use super::{Fault, Problem, Result};

#[derive(Default)]
pub struct Set {
    /// As the user gave it, with the problem's folder if that path holds several. Empty for a
    /// built-in set.
    pub path: PathBuf,
    pub cases: Vec<Case>,
    pub faults: Vec<SetFault>,
    /// Files that look like test data, and are in no case.
    pub skipped_files: Vec<PathBuf>,
    pub config: Config,
    pub scoring: Scoring,
}

pub struct Case {
    /// The input's path inside the folder or the zip that the user named.
    pub path: PathBuf,
    pub input: Location,
    pub answer: Answer,
    pub check: Check,
    /// Students are not to see it.
    pub is_secret: bool,
    text_mode: TextMode,
}

/// What the set's judge does to an input and an answer before it uses them.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TextMode {
    /// Nothing, so an answer keeps what looks like a BOM.
    Binary,
    /// It decodes an answer, and keeps the line ends.
    Text,
    /// As `Text`, but each CRLF and CR becomes LF, and a last line that has no end gets one.
    Normalized,
}

pub enum Answer {
    Stored(Location),
    /// With the path to write it to, if the set is a folder.
    Missing(Option<PathBuf>),
}

/// A fault in the layout of a set.
pub struct SetFault {
    pub path: PathBuf,
    pub kind: SetFaultKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetFaultKind {
    #[error("an answer with no input")]
    LoneAnswer,
    #[error("init.yml lists this input, and there is no such file")]
    MissingInput,
    #[error("init.yml names a file outside its folder, and there is no such file in the set")]
    OutsideFolder,
    #[error(
        "no cases: expected X.in with X.out or X.ans, 01 with 01.a, input1.txt with output1.txt, or an init.yml"
    )]
    NoCases,
}

impl From<&SetFault> for Fault {
    fn from(fault: &SetFault) -> Self {
        Self { name: escape::path(&fault.path), detail: fault.kind.to_string() }
    }
}

impl Set {
    /// The strong set of `problem`, named as `judge pack` names it.
    pub fn built_in(problem: &Problem) -> Self {
        let case = |([input, answer], number): ([Vec<u8>; 2], usize)| {
            let answer = Answer::Stored(Location::Memory(answer));
            Case::new(format!("{number:02}.in").into(), Location::Memory(input), answer)
        };
        let cases: Vec<Case> = problem.strong_set(0).into_iter().zip(1..).map(case).collect();
        Self { scoring: Scoring::without_rules(cases.len()), cases, ..Self::default() }
    }

    /// One case for each input. An input with two answers is two of [`Self::cases`].
    pub fn inputs(&self) -> Vec<&Case> {
        self.cases.chunk_by(|a, b| a.path == b.path).map(|cases| &cases[0]).collect()
    }

    /// Gives every case the checker, or the reason why there is none to use.
    fn use_checker(&mut self, checker: &Result<Option<Arc<CheckerSource>>>) {
        for case in &mut self.cases {
            case.check.checker = checker.clone().unwrap_or_default();
            case.check.error = checker.clone().err();
        }
    }

    /// Records that the file `path` is in no case.
    fn skip_file(&mut self, path: &Path) {
        if pairing::resembles_test_data(path) {
            self.skipped_files.push(path.to_owned());
        }
    }

    fn add_fault(&mut self, path: &Path, kind: SetFaultKind) {
        self.faults.push(SetFault { path: path.to_owned(), kind });
    }
}

impl Case {
    fn new(path: PathBuf, input: Location, answer: Answer) -> Self {
        let check = Check::default();
        Self { path, input, answer, check, is_secret: false, text_mode: TextMode::Text }
    }

    /// Its input, and its answer if one is stored.
    pub fn files(&self) -> impl Iterator<Item = &Location> {
        let answer = if let Answer::Stored(answer) = &self.answer { Some(answer) } else { None };
        [&self.input].into_iter().chain(answer)
    }

    pub fn name(&self) -> String {
        escape::path(&self.path)
    }

    /// The input, as a program gets it.
    pub fn read_input(&self) -> Result<Vec<u8>> {
        match self.text_mode {
            TextMode::Binary | TextMode::Text => self.input.read(),
            TextMode::Normalized => self.input.read().map(normalize_line_ends),
        }
    }

    /// The case's stored `answer`, as the set's judge reads it.
    pub fn read_answer(&self, answer: &Location) -> Result<Vec<u8>> {
        match self.text_mode {
            TextMode::Binary => answer.read(),
            TextMode::Text => read_text(answer),
            TextMode::Normalized => read_text(answer).map(normalize_line_ends),
        }
    }
}

fn normalize_line_ends(mut text: Vec<u8>) -> Vec<u8> {
    let mut previous = 0;
    text.retain_mut(|byte| {
        let ends_crlf = previous == b'\r' && *byte == b'\n';
        previous = *byte;
        if *byte == b'\r' {
            *byte = b'\n';
        }
        !ends_crlf
    });
    if text.last().is_some_and(|&last| last != b'\n') {
        text.push(b'\n');
    }
    text
}
