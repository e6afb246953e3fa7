//! A test set: its cases in natural order, and whatever in it has no partner.

pub mod archive;
pub mod config;
mod dmoj;
mod hints;
mod kattis;
mod location;
mod names;
mod tree;
mod yaml;

use std::path::{Path, PathBuf};

use config::{Check, Config};
use kattis::Packages;
pub use kattis::is_validator;
pub use location::{Location, decode, read_text};
pub use tree::{Sources, Tree, is_document, resolve};
use vici::escape;
pub use yaml::{Node, POINTS};

use super::scoring::Scoring;
use super::{Fault, Problem, Result};
use crate::exclude::Excludes;
use crate::natural;

#[derive(Default)]
pub struct Set {
    /// As the user gave it. Empty for a built-in set.
    pub path: PathBuf,
    pub cases: Vec<Case>,
    pub flaws: Vec<Flaw>,
    /// Files that look like test data, and are in no case.
    pub passed_over: Vec<String>,
    pub config: Config,
    pub scoring: Scoring,
}

pub struct Case {
    /// The input's path inside the set.
    pub path: PathBuf,
    pub input: Location,
    pub answer: Answer,
    /// `None` if no configuration speaks for it.
    pub check: Option<Check>,
    line_ends: LineEnds,
}

/// What the set's own judge does to an input and an answer before it uses them.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LineEnds {
    Kept,
    /// As `Kept`, and an answer is not decoded, so it keeps what looks like a BOM.
    Binary,
    /// Each CRLF and CR becomes LF, and a last line that has no end gets one.
    Normalized,
}

pub enum Answer {
    Stored(Location),
    /// There is none. In a folder, this is where it belongs.
    Missing(Option<PathBuf>),
    /// The set is vici's own, and so are the answers.
    Computed,
}

pub struct Flaw {
    pub name: String,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("an answer with no input")]
    LoneAnswer,
    #[error("init.yml lists this input, and there is no such file")]
    ListedInVain,
    #[error("init.yml names a file outside its folder, and there is no such file in the set")]
    ListedOutside,
    #[error(
        "no cases: expected X.in with X.out or X.ans, 01 with 01.a, input1.txt with output1.txt, or an init.yml"
    )]
    NoCases,
}

impl From<&Flaw> for Fault {
    fn from(flaw: &Flaw) -> Self {
        Self { name: flaw.name.clone(), detail: flaw.cause.to_string() }
    }
}

impl Set {
    /// Reads a folder, a zip, or the folder of an `init.yml`.
    pub fn open(path: &Path, excludes: &Excludes) -> Result<Self> {
        let mut tree = match path.parent() {
            _ if path.is_dir() => Tree::of_folder(path, excludes)?,
            Some(folder) if path.ends_with(dmoj::CONFIG) && path.is_file() => {
                Tree::of_folder(&Path::new(".").join(folder), excludes)?
            }
            _ => archive::open(&Location::Disk(path.to_owned()))?,
        };
        let mut set = Self { path: path.to_owned(), ..Self::default() };
        let around = tree.package_around();
        let hints = hints::read(around.as_ref().map_or(&tree, |(package, _)| package));
        let packages = Packages::find(&tree, around);

        tree.keep_to_test_data();
        let mut scorings = dmoj::take_listed(&mut tree, &mut set)?;
        let first_unlisted = set.cases.len();
        packages.keep_to_tests(&mut tree, &mut set);
        names::pair(&tree, Path::new(""), &mut set);
        scorings.extend(packages.apply_rules(&mut set, first_unlisted));
        if set.config.format.is_none() {
            set.config = Config { error: set.config.error, ..hints };
        }
        set.sort(scorings);
        if set.cases.is_empty() {
            set.flaw(path, Cause::NoCases);
        }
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

    /// Whether `path` names a set rather than one input.
    pub fn is_at(path: &Path) -> bool {
        path.is_dir() || path.ends_with(dmoj::CONFIG) || archive::is_zip(path)
    }

    /// Gives the cases at `indices` the rules that were read for them, and returns their scoring.
    fn apply(
        &mut self,
        indices: impl Iterator<Item = usize>,
        rules: Result<(Vec<Check>, Scoring)>,
    ) -> Option<Scoring> {
        let (checks, scoring) =
            rules.map_err(|error| self.config.error.get_or_insert(error)).ok()?;
        for (index, check) in indices.zip(checks) {
            self.cases[index].check = Some(check);
        }
        Some(scoring)
    }

    /// Puts everything in natural order, and makes one scoring of those of the set's problems.
    fn sort(&mut self, mut scorings: Vec<Scoring>) {
        let mut cases: Vec<(usize, Case)> = self.cases.drain(..).enumerate().collect();
        natural::sort(&mut cases, |(_, case)| case.path.as_os_str().as_encoded_bytes());
        let unconfigured = cases.iter().filter(|(_, case)| case.check.is_none());
        let unconfigured: Vec<usize> = unconfigured.map(|&(index, _)| index).collect();
        if !unconfigured.is_empty() {
            scorings.push(Scoring::pass_fail(unconfigured));
        }
        let mut new_indices = vec![0; cases.len()];
        for (old_index, case) in cases {
            new_indices[old_index] = self.cases.len();
            self.cases.push(case);
        }
        self.scoring = Scoring::of_parts(scorings);
        self.scoring.root.renumber(&new_indices);
        natural::sort(&mut self.flaws, |flaw| flaw.name.as_bytes());
        natural::sort(&mut self.passed_over, |name| name.as_bytes());
    }

    fn pass_over(&mut self, prefix: &Path, path: &Path) {
        self.passed_over
            .extend(names::resembles_test_data(path).then(|| escape::path(&prefix.join(path))));
    }

    fn flaw(&mut self, path: &Path, cause: Cause) {
        self.flaws.push(Flaw { name: escape::path(path), cause });
    }
}

impl Case {
    fn new(path: PathBuf, input: Location, answer: Answer) -> Self {
        Self { path, input, answer, check: None, line_ends: LineEnds::Kept }
    }

    /// The input, as a program gets it.
    pub fn read_input(&self) -> Result<Vec<u8>> {
        Ok(self.with_line_ends(self.input.read()?))
    }

    /// Its stored answer, as the set's own judge has it.
    pub fn read_answer(&self, answer: &Location) -> Result<Vec<u8>> {
        if self.line_ends == LineEnds::Binary {
            return answer.read();
        }
        Ok(self.with_line_ends(read_text(answer)?))
    }

    fn with_line_ends(&self, mut text: Vec<u8>) -> Vec<u8> {
        if self.line_ends == LineEnds::Normalized {
            let mut before = 0;
            text.retain_mut(|byte| {
                let ends_crlf = (before, *byte) == (b'\r', b'\n');
                before = *byte;
                if *byte == b'\r' {
                    *byte = b'\n';
                }
                !ends_crlf
            });
            if text.last().is_some_and(|&last| last != b'\n') {
                text.push(b'\n');
            }
        }
        text
    }

    pub fn name(&self) -> String {
        escape::path(&self.path)
    }
}
