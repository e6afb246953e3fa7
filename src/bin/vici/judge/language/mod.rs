//! The table that says how to build and run each language.

mod access;
mod build;
mod compile;
mod entry;
pub mod files;
mod probe;
mod project;
mod source;
mod template;
mod toolchain;

use std::collections::BTreeMap;
use std::path::Path;

pub use build::Builder;
pub use entry::{EntryGlob, EntryRule};
pub use project::Role;
use regex_lite::Regex;
use serde::Deserialize;
use toml::{Table, Value};
pub use toolchain::Toolchains;

use super::set::{Location, read_string};
use super::{Error, Result};

const BUILT_IN: &str = include_str!("../../../../../data/judge/languages.toml");
const VERSION: i64 = 1;

/// The user's languages, then the built-in ones.
pub struct Languages(Vec<Language>);

/// One entry of the table. `docs/languages.md` describes the keys.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Language {
    #[serde(skip)]
    pub name: String,
    extensions: Vec<String>,
    #[serde(default)]
    compile: Vec<String>,
    compile_seconds: Option<std::num::NonZeroU16>,
    #[serde(default)]
    compile_with: CompileWith,
    run: Vec<String>,
    #[serde(default)]
    probe: String,
    #[serde(default)]
    locate: Vec<String>,
    #[serde(default)]
    read: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    #[serde(default)]
    heap_limit_only: bool,
    #[serde(default)]
    windows_1252: bool,
    #[serde(default)]
    naming: Naming,
    comments_and_strings: Option<Pattern>,
    main: Option<Pattern>,
    function: Option<Pattern>,
    #[serde(default)]
    program: Vec<Pattern>,
    /// By problem.
    #[serde(default)]
    drivers: BTreeMap<String, String>,
}

/// Which other sources of a folder the compiler is given.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum CompileWith {
    /// It finds them itself, or needs none.
    #[default]
    Nothing,
    /// Those in the folder of the one that starts the program.
    Siblings,
    All,
}

/// What the copy of a source is called.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Naming {
    #[default]
    Fixed,
    /// After its public class, as in Java.
    Class,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = regex_lite::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Regex::new(&text).map(Self)
    }
}

impl Languages {
    /// The built-in table. An entry of `file` adds a language, or replaces some keys of one.
    pub fn load(file: Option<&Path>) -> Result<Self> {
        let text = file.map(|file| read_string(&Location::Disk(file.to_owned()))).transpose()?;
        let file = file.unwrap_or(Path::new("languages.toml"));
        let invalid = |cause| Error::for_path(file, cause);
        let entries = parse(&text.unwrap_or_default()).map_err(invalid)?;
        let mut built_in = parse(BUILT_IN).map_err(invalid)?;
        let mut merged = Vec::new();
        for (name, mut entry) in entries {
            if let (Some(Value::Table(old)), Value::Table(new)) =
                (built_in.remove(&name), &mut entry)
            {
                *new = old.into_iter().chain(std::mem::take(new)).collect();
            }
            merged.push((name, entry));
        }
        let languages = merged.into_iter().chain(built_in).map(|(name, entry)| {
            Language::new(&name, entry, file).map_err(|cause| invalid(format!("[{name}]: {cause}")))
        });
        languages.collect::<Result<_>>().map(Self)
    }

    /// The language of a source, and its extension as the table spells it.
    pub fn for_path(&self, path: &Path) -> Option<(&Language, &str)> {
        let extension = path.extension()?;
        let mut known = self.0.iter().flat_map(|language| {
            language.extensions.iter().map(move |known| (language, known.as_str()))
        });
        let exact = known.clone().find(|(_, known)| extension == *known);
        exact.or_else(|| known.find(|(_, known)| extension.eq_ignore_ascii_case(known)))
    }

    /// Whether any language can call a function that answers `problem`.
    pub fn have_driver(&self, problem: &str) -> bool {
        self.0.iter().any(|language| language.drivers.contains_key(problem))
    }
}

impl Language {
    fn new(name: &str, entry: Value, file: &Path) -> Result<Self, String> {
        let one_line = |error: toml::de::Error| error.to_string().trim_end().replace('\n', " ");
        let mut language: Self = entry.try_into().map_err(one_line)?;
        if language.run.is_empty() {
            return Err("`run` names no program".into());
        }
        language.name = vici::escape::text(name.as_bytes());
        for extension in &mut language.extensions {
            *extension = extension.trim_start_matches('.').into();
        }
        // Commands run in other folders, so a relative path starts at the table's folder.
        let commands = [&mut language.compile, &mut language.run, &mut language.locate];
        let programs = commands.into_iter().filter_map(|command| command.first_mut());
        let programs = programs.filter(|program| program.contains(std::path::is_separator));
        for text in programs.chain(&mut language.read) {
            if !text.starts_with(['{', '~']) {
                let path = std::path::absolute(file.with_file_name("").join(".").join(&text));
                *text = path.map_err(|error| error.to_string())?.to_string_lossy().into();
            }
        }
        // A user's `run` that leaves out `{memory}` gives the runtime no limit.
        language.heap_limit_only &= language.run.iter().any(|word| word.contains("{memory}"));
        Ok(language)
    }

    /// What its commands start, other than what they build.
    fn programs(&self) -> impl Iterator<Item = &str> {
        let first_words = [&self.compile, &self.run].into_iter().filter_map(|words| words.first());
        first_words.map(String::as_str).filter(|word| !word.contains('{'))
    }
}

/// The entries of a TOML file, without its `version`.
fn parse(text: &str) -> Result<Table, String> {
    let mut table: Table = toml::from_str(text).map_err(|error| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        format!("line {}: {}", before.filter(|&byte| byte == b'\n').count() + 1, error.message())
    })?;
    match table.remove("version") {
        None | Some(Value::Integer(VERSION)) => Ok(table),
        Some(_) => Err(format!("this vici reads only `version = {VERSION}`")),
    }
}
