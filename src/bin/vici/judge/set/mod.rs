//! A test set: its cases in natural order, and whatever in it has no partner.

mod archive;
mod dmoj;
mod location;
mod names;
mod patterns;
mod tree;
mod wishes;
mod yaml;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use location::{Location, decode, read_text};
use tree::Tree;
use vici::escape;
pub use wishes::Wish;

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
    /// How its own judge's configuration wants programs to be judged.
    pub wishes: BTreeSet<Wish>,
}

pub struct Case {
    /// The input's path inside the set.
    pub path: PathBuf,
    pub input: Location,
    pub answer: Answer,
    line_ends: LineEnds,
}

/// What the set's own judge does to an input before a program sees it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LineEnds {
    Kept,
    CrlfToLf,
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
        set.wishes = wishes::of_packages(&tree);
        tree.keep_to_test_data();
        dmoj::take_listed(&mut tree, &mut set)?;
        names::pair(&tree, Path::new(""), &mut set);
        natural::sort(&mut set.cases, |case| case.path.as_os_str().as_encoded_bytes());
        natural::sort(&mut set.flaws, |flaw| flaw.name.as_bytes());
        natural::sort(&mut set.passed_over, |name| name.as_bytes());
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
        Self {
            cases: problem.strong_set(0).into_iter().zip(1..).map(case).collect(),
            ..Self::default()
        }
    }

    /// Whether `path` names a set rather than one input.
    pub fn is_at(path: &Path) -> bool {
        path.is_dir()
            || path.ends_with(dmoj::CONFIG)
            || path.extension().is_some_and(|end| end.eq_ignore_ascii_case("zip"))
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
        Self { path, input, answer, line_ends: LineEnds::Kept }
    }

    /// The input, as a program gets it.
    pub fn read_input(&self) -> Result<Vec<u8>> {
        let mut input = self.input.read()?;
        if self.line_ends == LineEnds::CrlfToLf {
            input.dedup_by(|byte, before| {
                let is_crlf = (*before, *byte) == (b'\r', b'\n');
                *before = if is_crlf { b'\n' } else { *before };
                is_crlf
            });
        }
        Ok(input)
    }

    pub fn name(&self) -> String {
        escape::path(&self.path)
    }
}
