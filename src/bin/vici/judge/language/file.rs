//! One source of a submission, and what its name and its text tell of its part in the program.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::Regex;

use super::source::Source;
use super::{Language, Languages, Naming};
use crate::judge::set::{Location, read_text};
use crate::judge::{Obstacle, pattern};

pub const LARGEST_SOURCE: u64 = 1 << 20;

pub struct SourceFile<'l> {
    /// Inside the submission.
    pub path: PathBuf,
    /// Of its name.
    pub stem: String,
    pub location: Location,
    pub language: &'l Language,
    /// As the table spells it.
    pub extension: &'l str,
    pub source: Source,
    /// The names in its lines that import or include something, whole and cut at their dots.
    pub imported: HashSet<String>,
}

impl<'l> SourceFile<'l> {
    /// `None` if its language is not known.
    pub fn read(
        path: &Path,
        location: &Location,
        languages: &'l Languages,
    ) -> Result<Option<Self>, Obstacle> {
        static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
            let statement = r"(?m:^|;)\s*(?:from|import|#\s*include)\b";
            pattern(&format!(r#"(?:{statement}|\brequire\s*\(|\bfrom\s*["'])[^;\n]*"#))
        });
        let Some((language, extension)) = languages.of(path) else { return Ok(None) };
        if location.size()? > LARGEST_SOURCE {
            return Err(Obstacle::Unsupported("a source may be up to 1 MiB".into()));
        }
        let source = Source::new(read_text(location)?, language);
        let mut imported = HashSet::new();
        for line in IMPORT.find_iter(&source.uncommented) {
            for name in line.as_str().split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)) {
                imported.extend(name.split('.').chain([name]).map(String::from));
            }
        }
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into();
        let (path, location) = (path.to_owned(), location.clone());
        Ok(Some(Self { path, stem, location, language, extension, source, imported }))
    }

    /// The class that it must be named after, in a language that wants that.
    pub fn class(&self) -> Option<&str> {
        if self.language.naming == Naming::Class { self.source.public_class() } else { None }
    }

    /// Whether it has the function that answers `problem`, in a language that can call one.
    pub fn has_function_for(&self, problem: Option<&str>) -> bool {
        problem.is_some_and(|problem| self.language.drivers.contains_key(problem))
            && self.source.has_function(self.language)
    }

    /// In a language with no `main`, any source can be started.
    pub fn has_main(&self) -> bool {
        self.language.main.as_ref().is_none_or(|main| self.source.matches(main))
    }

    /// Whether a script asks if it was started or imported.
    pub fn has_main_guard(&self) -> bool {
        ["__main__", "require.main"].iter().any(|guard| self.source.uncommented.contains(guard))
    }

    pub fn is_named_main(&self) -> bool {
        self.stem.trim_matches('_').eq_ignore_ascii_case("main")
    }

    pub fn imports(&self, other: &Self) -> bool {
        self.imported.contains(&other.stem)
            && self.language.name == other.language.name
            && self.path != other.path
    }

    pub fn reads_input(&self) -> bool {
        self.language.program.last().is_some_and(|sign| self.source.matches(sign))
    }

    /// Whether it has none of its language's signs of a program, if that has any.
    pub fn is_idle(&self) -> bool {
        let signs = &self.language.program;
        !signs.is_empty() && !signs.iter().any(|sign| self.source.matches(sign))
    }

    /// A whole program is no unit test, whatever it is called.
    pub fn is_test(&self) -> bool {
        static NAME: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^[Tt]est|([_.]test|\.spec|Tests?|Tester)$"));
        static CODE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?i)assert|expect\(|testing|unittest|junit"));
        NAME.is_match(&self.stem)
            && CODE.is_match(&self.source.uncommented)
            && !self.source.is_program(self.language)
    }
}
