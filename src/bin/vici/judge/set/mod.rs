//! A test set: its cases in natural order, and whatever in it has no partner.

mod dmoj;
mod names;
mod tree;
mod yaml;

use std::io::Read;
use std::path::{Path, PathBuf};

pub use tree::Location;
use tree::Tree;
use vici::Input;
use vici::escape;

use super::{Error, Fault, Problem, Result};
use crate::natural;

#[derive(Default)]
pub struct Set {
    /// As the user gave it. Empty for a built-in set.
    pub path: PathBuf,
    pub cases: Vec<Case>,
    pub flaws: Vec<Flaw>,
    /// Files that look like test data, and are in no case.
    pub passed_over: Vec<String>,
}

pub struct Case {
    /// The input's path inside the set.
    pub path: PathBuf,
    pub input: Location,
    pub answer: Answer,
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
    pub fn open(path: &Path) -> Result<Self> {
        let mut tree = match path.parent() {
            _ if path.is_dir() => Tree::of_folder(path)?,
            Some(folder) if path.ends_with(dmoj::CONFIG) && path.is_file() => {
                Tree::of_folder(&Path::new(".").join(folder))?
            }
            _ => Tree::of_zip(&Location::Disk(path.to_owned()))?,
        };
        let mut set = Self { path: path.to_owned(), ..Self::default() };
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
        let case = |(input, number)| Case {
            path: format!("{number:02}.in").into(),
            input: Location::Memory(input),
            answer: Answer::Computed,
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
    pub fn name(&self) -> String {
        escape::path(&self.path)
    }
}

/// Reads a stored answer or a configuration as UTF-8, without the BOM or the UTF-16 of an editor.
pub fn read_text(location: &Location) -> Result<Vec<u8>> {
    let (bytes, mut text) = (location.read()?, Vec::new());
    let input = Input::from_bytes(&bytes).decode_utf16();
    let read = input
        .and_then(|input| input.into_reader().read_to_end(&mut text).map_err(vici::Error::Read));
    read.map_err(|error| Error::at(location.path(), error))?;
    Ok(text.strip_prefix("\u{feff}".as_bytes()).map(<[u8]>::to_vec).unwrap_or(text))
}
