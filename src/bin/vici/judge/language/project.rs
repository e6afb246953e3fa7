//! Sorts the files of a submission into the entry point, its modules, and the rest.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use vici::escape;

use super::entry::EntryRule;
use super::files::{Files, MAX_FILES, check_source_size, over_limit};
use super::source::Source;
use super::{CompileWith, Languages, Naming};
use crate::judge::set::{Location, Sources, has_extension, is_header, read_text, resolve};
use crate::judge::{Error, Result};

/// The files of the build tools, none of which vici runs.
#[rustfmt::skip]
const BUILD_FILES: [&str; 9] = [
    "Cargo.toml", "CMakeLists.txt", "Makefile", "makefile", "build.gradle", "build.gradle.kts", "go.sum", "pom.xml",
    ".csproj",
];
/// The files that ask for packages to be installed.
pub const DEPENDENCY_FILES: [&str; 4] =
    ["Pipfile", "package.json", "pyproject.toml", "requirements.txt"];

/// Those of other languages that are taught.
#[rustfmt::skip]
const FOREIGN_EXTENSIONS: [&str; 18] = [
    "R", "dart", "fs", "hs", "ipynb", "jl", "kt", "lua", "m", "ml", "pas", "php", "pl", "rb", "rkt", "scala", "swift", "ts",
];

pub struct Project<'l> {
    /// The source that starts the program.
    pub entry: Source<'l>,
    /// The other sources in its language.
    pub modules: Vec<Source<'l>>,
    /// All that was handed in, sources too.
    pub files: Vec<(PathBuf, Location)>,
}

/// Whose a program is. That decides which files beside a lone source belong to it, if it names them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// None do, since they are its classmates'.
    Submission,
    /// The user's one program has its headers.
    Solution,
    /// A checker or a validator has its headers and modules. No limit on a submission holds for it.
    Tool,
}

impl<'l> Project<'l> {
    pub fn read(
        sources: &Sources,
        languages: &'l Languages,
        rule: EntryRule,
        role: Role,
    ) -> Result<Self> {
        let files = match sources {
            Sources::Folder(tree) if role == Role::Tool => Files::all(tree),
            Sources::Folder(tree) => Files::list(tree, languages)?,
            Sources::File(file) => return Self::from_file(file, languages, role),
        };
        let mut modules = read_sources(&files, languages, rule)?;
        let named = named_entry(&modules, sources).filter(|_| role == Role::Tool);
        let entry = modules.remove(named.map_or_else(|| rule.choose(&modules), Ok)?);
        modules.retain(|module| module.has_language_of(&entry));
        let project = Self { entry, modules, files: files.kept };
        match project.first_named(&files.left_out) {
            Some(needed) => Err(over_limit().context(needed)),
            None => Ok(project),
        }
    }

    fn from_file(file: &Location, languages: &'l Languages, role: Role) -> Result<Self> {
        // A missing file is reported as such, whatever its extension.
        let size = file.size()?;
        let name = Path::new(file.path().file_name().unwrap_or_default());
        if role != Role::Tool {
            check_source_size(name, size, languages)?;
        }
        let entry = read_source(name, file, languages)?.ok_or_else(|| unknown_language(name))?;
        let mut files = vec![(name.to_owned(), file.clone())];
        if let Location::Disk(path) = file
            && role != Role::Submission
        {
            files.extend(find_neighbours(&entry, &path.with_file_name(""), role));
        }
        Ok(Self { entry, modules: Vec::new(), files })
    }

    /// The entry and the modules.
    pub fn sources(&self) -> impl Iterator<Item = &Source<'l>> {
        self.modules.iter().chain([&self.entry])
    }

    pub fn imports(&self, name: &str) -> bool {
        self.sources().any(|source| source.imported.contains(name))
    }

    /// Where the program starts: in its own folder, or in the nearest above that which holds a data
    /// file or a folder that a source names.
    pub fn start_folder(&self, languages: &Languages) -> PathBuf {
        let named = self.named_paths();
        let first_names: HashSet<_> = named.iter().filter_map(|path| path.iter().next()).collect();
        let data = self.files.iter().map(|(path, _)| path);
        let data = data.filter(|path| !is_header(path) && languages.for_path(path).is_none());
        let holds_named_data = |folder: &&Path| {
            let mut inside = data.clone().filter_map(|path| path.strip_prefix(folder).ok());
            inside.any(|path| path.iter().next().is_some_and(|name| first_names.contains(name)))
        };
        let own = self.entry.path.parent().unwrap_or(Path::new(""));
        own.ancestors().find(holds_named_data).unwrap_or(own).to_owned()
    }

    /// Why a compiler's `error` may not be the author's fault, safe to show.
    pub fn excuse(&self, error: &str) -> Option<String> {
        if self.entry.is_python_2() {
            return Some("it is Python 2; see --languages".into());
        }
        let file = self.file_named(&BUILD_FILES)?;
        Some(format!("vici runs no build tool, and without {file} it does not compile: {error}"))
    }

    /// A source in a language that is not in the table, safe to show.
    pub fn foreign_source(&self, languages: &Languages) -> Option<String> {
        let mut paths = self.files.iter().map(|(path, _)| path);
        let is_foreign = |path: &&PathBuf| {
            has_extension(path, &FOREIGN_EXTENSIONS) && languages.for_path(path).is_none()
        };
        paths.find(is_foreign).map(|path| escape::path(path))
    }

    /// The first file whose name has one of these `endings`, safe to show.
    pub fn file_named(&self, endings: &[&str]) -> Option<String> {
        let mut names = self.files.iter().map(|(path, _)| escape::path(path));
        names.find(|name| endings.iter().any(|ending| name.ends_with(ending)))
    }

    /// The first of `files` whose path ends in one that a source has in quotes.
    fn first_named<'f>(&self, files: &'f [PathBuf]) -> Option<&'f PathBuf> {
        if files.is_empty() {
            return None;
        }
        let named = self.named_paths();
        files.iter().find(|file| {
            let mut tails = file.ancestors().filter_map(|folder| file.strip_prefix(folder).ok());
            tails.any(|tail| named.contains(tail))
        })
    }

    /// What the sources have in quotes, as relative paths.
    fn named_paths(&self) -> HashSet<PathBuf> {
        let paths =
            self.sources().flat_map(Source::quoted).filter_map(|text| resolve(text.as_ref()));
        paths.filter(|path| !path.as_os_str().is_empty()).collect()
    }

    /// The stem of each module's copy. A stale copy of a class does not take that class's name.
    pub fn module_stems(&self) -> Vec<&str> {
        let mut taken: HashSet<&str> = self.modules.iter().map(|module| &*module.stem).collect();
        taken.extend(self.entry.public_class());
        let stems = self.modules.iter().map(|module| match module.public_class() {
            Some(class) if taken.insert(class) => class,
            _ => &module.stem,
        });
        stems.collect()
    }

    /// The sets of modules to compile with the entry, as indices, in the order to try them: all but
    /// tests, those that the entry refers to by name, all, and none. Several are tried because
    /// folders hold old copies and unfinished files too.
    pub fn module_choices(&self) -> Vec<Vec<usize>> {
        let included: HashSet<&str> =
            self.sources().flat_map(|source| &source.imported).map(String::as_str).collect();
        let mut eligible: Vec<usize> = (0..self.modules.len()).collect();
        eligible.retain(|&index| {
            let module = &self.modules[index];
            let is_allowed = match module.language.compile_with {
                CompileWith::Nothing => false,
                CompileWith::Siblings => module.path.parent() == self.entry.path.parent(),
                CompileWith::All => true,
            };
            // Any number of classes may have a `main`.
            let has_second_main = module.has_main() && module.language.naming != Naming::Class;
            let name = module.path.file_name().unwrap_or_default().to_string_lossy();
            is_allowed && !has_second_main && !included.contains(&*name)
        });

        // Of two modules with one name, the outer one comes first, and is kept.
        let stems = self.module_stems();
        let mut by_stem: HashMap<&str, usize> =
            eligible.iter().rev().map(|&index| (stems[index], index)).collect();
        let mut referenced = Vec::new();
        let mut unread = vec![&self.entry];
        while let Some(source) = unread.pop() {
            let words = source.uncommented.split(|c: char| !c.is_alphanumeric() && c != '_');
            for index in words.filter_map(|word| by_stem.remove(word)) {
                referenced.push(index);
                unread.push(&self.modules[index]);
            }
        }
        referenced.sort_unstable();
        let mut without_tests = eligible.clone();
        without_tests.retain(|&index| !self.modules[index].is_test());
        let mut choices = vec![without_tests, referenced, eligible, Vec::new()];
        let mut seen = HashSet::new();
        choices.retain(|choice| seen.insert(choice.clone()));
        choices
    }
}

/// The source that a checker or a validator is named after, or else its `main`.
fn named_entry(modules: &[Source], sources: &Sources) -> Option<usize> {
    let is_main = |it: &Source| ["main", "__main__"].contains(&it.stem.to_lowercase().as_str());
    let namesake = modules
        .iter()
        .position(|it| Some(it.path.as_os_str()) == sources.path().file_name() && it.has_main());
    namesake.or_else(|| modules.iter().position(is_main))
}

/// The sources among `files`. Of two copies of one, as in a folder and in its zip, the outer counts.
pub fn read_sources<'l>(
    files: &Files,
    languages: &'l Languages,
    rule: EntryRule,
) -> Result<Vec<Source<'l>>> {
    let mut sources = Vec::new();
    for (path, file) in &files.kept {
        let source = read_source(path, file, languages);
        sources.extend(source.map_err(|error| error.context(path))?);
    }
    sources.sort_by_key(|source| (!rule.matches(&source.path), source.path.iter().count()));
    let mut seen = HashSet::new();
    sources.retain(|source| {
        seen.insert((source.path.file_name().map(PathBuf::from), source.bytes.clone()))
    });
    Ok(sources)
}

/// The files in or below `folder` that `entry` names, and those that they name in turn.
fn find_neighbours(entry: &Source, folder: &Path, role: Role) -> Vec<(PathBuf, Location)> {
    let named_by = |source: &Source| {
        let headers = source.quoted().map(PathBuf::from).filter(|path| is_header(path));
        let mut names: Vec<PathBuf> = headers.collect();
        if role == Role::Tool {
            let module = |name: &String| PathBuf::from(format!("{name}.{}", entry.extension));
            names.extend(source.imported.iter().map(module));
        }
        Vec::from_iter(names.iter().filter_map(|name| resolve(&source.path.with_file_name(name))))
    };
    let mut seen = HashSet::from([entry.path.clone()]);
    let mut unread = named_by(entry);
    let mut found = Vec::new();
    while let Some(path) = unread.pop().filter(|_| found.len() < MAX_FILES) {
        let file = Location::Disk(folder.join(&path));
        if seen.insert(path.clone())
            && file.path().is_file()
            && let Ok(text) = read_text(&file)
        {
            unread.extend(named_by(&Source::new(&path, text, entry.language, entry.extension)));
            found.push((path, file));
        }
    }
    found
}

/// `None` if its language is not known.
fn read_source<'l>(
    path: &Path,
    file: &Location,
    languages: &'l Languages,
) -> Result<Option<Source<'l>>> {
    let Some((language, extension)) = languages.for_path(path) else { return Ok(None) };
    Ok(Some(Source::new(path, read_text(file)?, language, extension)))
}

fn unknown_language(path: &Path) -> Error {
    let which = match path.extension() {
        Some(extension) => format!(".{}", escape::text(extension.as_encoded_bytes())),
        None => "a name with no extension".into(),
    };
    Error::Unsupported(format!("no language is known for {which}; see --languages"))
}
