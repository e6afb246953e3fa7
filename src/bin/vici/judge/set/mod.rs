//! A test set: its cases in natural order, its rules, and the files that are in no case.

pub mod archive;
pub mod config;
mod dmoj;
mod infer;
mod kattis;
mod location;
mod pairing;
mod tree;
mod yaml;

use std::path::{Path, PathBuf};

use config::{Check, Config};
use kattis::Packages;
pub use kattis::is_validator;
pub use location::{Location, decode, read_text};
use tree::{KATTIS_CONFIG, POLYGON_CONFIG, PackageTree};
pub use tree::{Sources, Tree, has_extension, is_document, is_header, is_junk, resolve};
use vici::escape;
pub use yaml::{Node, POINTS};

use super::scoring::Scoring;
use super::{Fault, Problem, Result};
use crate::exclude::Excludes;
use crate::natural;

const SECRET_WORDS: [&str; 3] = ["secret", "hidden", "private"];

#[derive(Default)]
pub struct Set {
    /// As the user gave it. Empty for a built-in set.
    pub path: PathBuf,
    pub cases: Vec<Case>,
    pub faults: Vec<SetFault>,
    /// Files that look like test data, and are in no case.
    pub skipped_files: Vec<String>,
    pub config: Config,
    pub scoring: Scoring,
}

pub struct Case {
    /// The input's path inside the set.
    pub path: PathBuf,
    pub input: Location,
    pub answer: Answer,
    /// `None` if no `problem.yaml` or `init.yml` covers the case.
    pub check: Option<Check>,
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
    /// The set is built in, so vici computes the answer.
    Computed,
}

/// A fault in the layout of a set.
pub struct SetFault {
    pub name: String,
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
        Self { name: fault.name.clone(), detail: fault.kind.to_string() }
    }
}

/// Whether `path` names a set rather than one input.
pub fn is_set(path: &Path) -> bool {
    path.is_dir() || path.ends_with(dmoj::CONFIG) || archive::is_zip(path)
}

impl Set {
    /// Reads a folder, a zip, or the folder of an `init.yml`.
    pub fn open(path: &Path, excludes: &Excludes) -> Result<Self> {
        let tree = if path.is_dir() {
            Tree::from_folder(path, excludes)?
        } else if path.ends_with(dmoj::CONFIG) && path.is_file() {
            Tree::from_folder(&Path::new(".").join(path.parent().unwrap_or(path)), excludes)?
        } else {
            archive::open(&Location::Disk(path.to_owned()))?
        };
        let mut set = Self { path: path.to_owned(), ..Self::default() };
        let enclosing = tree.enclosing_package();
        let packages = Packages::find(&tree, enclosing.as_ref());

        let mut files = tree.test_data();
        let mut scorings = dmoj::add_problems(&tree, &mut files, &mut set)?;
        files.retain(|(path, _)| packages.filter_file(path, &mut set));
        let cases = pairing::pair(&tree, &files, Path::new(""), &mut set);
        scorings.extend(packages.add_cases(cases, &mut set));
        set.mark_secrets(&tree, enclosing.as_ref());
        if set.config.format.is_none() {
            infer::rules(&enclosing.map_or(tree, |package| package.tree), &mut set.config);
        }
        set.finish(scorings);
        Ok(set)
    }

    /// The strong set of `problem`, named as `judge pack` names it.
    pub fn built_in(problem: &dyn Problem) -> Self {
        let case = |(input, number)| {
            Case::new(format!("{number:02}.in").into(), Location::Memory(input), Answer::Computed)
        };
        let cases: Vec<Case> = problem.strong_set(0).into_iter().zip(1..).map(case).collect();
        Self { scoring: Scoring::pass_fail(0..cases.len()), cases, ..Self::default() }
    }

    /// A package keeps all but its samples secret, and any other set those that it names so.
    fn mark_secrets(&mut self, tree: &Tree, enclosing: Option<&PackageTree>) {
        let has_config = |name: &&str| tree.files_named(name).next().is_some();
        let configs = [KATTIS_CONFIG, POLYGON_CONFIG, dmoj::CONFIG];
        let is_package = enclosing.is_some() || configs.iter().any(has_config);
        let real = self.path.canonicalize().unwrap_or_default();
        let own_name = Path::new(real.file_name().unwrap_or_default());
        let top = enclosing.map_or(own_name, |package| &package.subfolder);
        for case in &mut self.cases {
            let path = top.join(&case.path);
            let is_sample = path.ancestors().any(|folder| folder.ends_with(kattis::SAMPLE));
            let name = self.path.join(&path).to_string_lossy().to_lowercase();
            let is_named_so = SECRET_WORDS.iter().any(|word| name.contains(word));
            case.is_secret = if is_package { !is_sample } else { is_named_so };
        }
    }

    /// Gives each case its check and returns the scoring, or else records the error.
    fn apply(&mut self, rules: Result<(Vec<(usize, Check)>, Scoring)>) -> Option<Scoring> {
        let (checks, scoring) =
            rules.map_err(|error| self.config.error.get_or_insert(error)).ok()?;
        for (index, check) in checks {
            self.cases[index].check = Some(check);
        }
        Some(scoring)
    }

    /// Puts everything in natural order, and joins the scorings of the set's problems.
    fn finish(&mut self, mut scorings: Vec<Scoring>) {
        let mut cases: Vec<(usize, Case)> = self.cases.drain(..).enumerate().collect();
        natural::sort(&mut cases, |(_, case)| case.path.as_os_str().as_encoded_bytes());
        let mut new_indices = vec![0; cases.len()];
        let mut unconfigured = Vec::new();
        for (old_index, case) in cases {
            if case.check.is_none() {
                unconfigured.push(old_index);
            }
            new_indices[old_index] = self.cases.len();
            self.cases.push(case);
        }
        if !unconfigured.is_empty() {
            scorings.push(Scoring::pass_fail(unconfigured));
        }
        self.scoring = Scoring::join(scorings);
        self.scoring.root.renumber(&new_indices);
        natural::sort(&mut self.skipped_files, |name| name.as_bytes());
        natural::sort(&mut self.faults, |fault| fault.name.as_bytes());
        if self.cases.is_empty() {
            self.add_fault(&self.path.clone(), SetFaultKind::NoCases);
        }
    }

    /// Records that the file `path` in the folder `prefix` is in no case.
    fn skip_file(&mut self, prefix: &Path, path: &Path) {
        if pairing::resembles_test_data(path) {
            self.skipped_files.push(escape::path(&prefix.join(path)));
        }
    }

    fn add_fault(&mut self, path: &Path, kind: SetFaultKind) {
        self.faults.push(SetFault { name: escape::path(path), kind });
    }
}

impl Case {
    fn new(path: PathBuf, input: Location, answer: Answer) -> Self {
        Self { path, input, answer, check: None, is_secret: false, text_mode: TextMode::Text }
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
