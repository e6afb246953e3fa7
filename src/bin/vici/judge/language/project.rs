//! Sorts the files of a submission into the entry point, its modules, and the rest.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use vici::escape;

use super::source::Source;
use super::{CompileWith, Languages, Naming};
use crate::judge::program::Style;
use crate::judge::set::{Location, Sources, Tree, archive, read_text};
use crate::judge::{Error, Result};

const MAX_SOURCE_BYTES: u64 = 1 << 20;
const MAX_TOTAL_BYTES: u64 = 64 << 20;
const MAX_FILES: usize = 2000;
/// Folders that tools fill with sources which are not the author's.
const GENERATED: [&str; 6] =
    ["CMakeFiles", "__pycache__", "node_modules", "obj", "site-packages", "venv"];

pub struct Project<'l> {
    /// The source that starts the program.
    pub entry: Source<'l>,
    /// The other sources in its language.
    pub modules: Vec<Source<'l>>,
    /// Headers, and whatever else a build may need.
    pub others: Vec<(PathBuf, Location)>,
}

impl<'l> Project<'l> {
    /// `problem` is the one that a function may answer, and `style` is the user's choice.
    pub fn read(
        sources: &Sources,
        languages: &'l Languages,
        problem: Option<&str>,
        style: Option<Style>,
    ) -> Result<Self> {
        let mut others = match sources {
            Sources::Folder(tree) => list_files(tree, languages)?,
            Sources::File(file) => {
                // A missing file is reported as such, whatever its extension.
                file.size()?;
                let name = Path::new(file.path().file_name().unwrap_or_default());
                let entry =
                    read_source(name, file, languages)?.ok_or_else(|| unknown_language(name))?;
                return Ok(Self { entry, modules: Vec::new(), others: Vec::new() });
            }
        };
        let mut modules = Vec::new();
        for (path, file) in &others {
            let source = read_source(path, file, languages);
            modules.extend(source.map_err(|error| error.context(path))?);
        }
        // Of two copies of a source, as in a folder and in its zip, the outer one counts.
        modules.sort_by_key(|source| source.path.iter().count());
        let mut seen = HashSet::new();
        modules.retain(|source| {
            seen.insert((source.path.file_name().map(PathBuf::from), source.bytes.clone()))
        });

        let entry = modules.remove(find_entry(&modules, problem, style)?);
        modules.retain(|module| module.has_language_of(&entry));
        let used: HashSet<_> = modules.iter().chain([&entry]).map(|source| &source.path).collect();
        others.retain(|(path, _)| !used.contains(path));
        Ok(Self { entry, modules, others })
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
        let sources = self.modules.iter().chain([&self.entry]);
        let included: HashSet<&str> =
            sources.flat_map(|source| &source.imported).map(String::as_str).collect();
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

/// The index of the source that starts the program, by the steps in `docs/grading.md`.
fn find_entry(sources: &[Source], problem: Option<&str>, style: Option<Style>) -> Result<usize> {
    let importers: Vec<_> = sources.iter().filter(|source| !source.is_test()).collect();
    let is_imported = |source: &Source| importers.iter().any(|other| other.imports(source));
    // A script that another imports is a module, unless it is written to be started too.
    let is_module = |source: &Source| match source.language.main {
        Some(_) => !source.has_main(),
        None => !source.has_main_guard() && is_imported(source),
    };
    let (modules, mut mains): (Vec<_>, Vec<_>) = sources.iter().partition(|s| is_module(s));
    mains.retain(|source| source.is_named_main());
    let readers: Vec<_> = modules.iter().filter(|module| module.reads_input()).collect();
    let may_read = |source: &Source| {
        let uses_modules =
            source.language.main.is_some() || modules.iter().any(|m| source.imports(m));
        source.reads_input()
            || (uses_modules && readers.iter().any(|reader| reader.has_language_of(source)))
            || (source.is_named_main()
                && sources.iter().any(|s| source.imports(s) && s.reads_input()))
    };

    let mut left: Vec<(usize, &Source)> = sources.iter().enumerate().collect();
    left.retain(|(_, source)| {
        sources.len() == 1 || source.has_main() || source.has_function(problem)
    });
    // Each step is skipped if it would leave nothing.
    let mut prefer = |is_preferred: &dyn Fn(&Source) -> bool| {
        if left.iter().any(|(_, source)| is_preferred(source)) {
            left.retain(|(_, source)| is_preferred(source));
        }
    };
    prefer(&|source| style == Some(Style::Function) && source.has_function(problem));
    prefer(&|source| !source.is_test());
    prefer(&|source| !is_module(source) && may_read(source));
    prefer(&|source| style.is_none() && source.has_function(problem));
    prefer(&|source| !is_module(source));
    prefer(&|source| source.is_named_main() || !mains.iter().any(|m| m.has_language_of(source)));
    prefer(&|source| !is_imported(source));
    prefer(&|source| source.may_be_program() || sources.iter().any(|other| source.imports(other)));
    Err(Error::Unsupported(match left[..] {
        [(index, _)] => return Ok(index),
        [] if sources.is_empty() => "nothing to build: no file is in a known language".into(),
        [] => "nothing to build: no source has a main function".into(),
        [(_, first), (_, second), ..] => {
            let [first, second] = [first, second].map(|source| escape::path(&source.path));
            format!("{} programs and no way to choose, such as {first} and {second}", left.len())
        }
    }))
}

/// The files of `tree` and of its zips that a build may need.
pub fn list_files(tree: &Tree, languages: &Languages) -> Result<Vec<(PathBuf, Location)>> {
    let is_generated =
        |path: &Path| path.iter().any(|part| GENERATED.iter().any(|&name| part == name));
    let mut files = Vec::new();
    let mut bytes = 0;
    let mut add = |path: PathBuf, file: &Location| {
        let size = match file.size() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            size => size.map_err(|error| Error::for_path(&path, error))?,
        };
        if size <= MAX_SOURCE_BYTES || languages.for_path(&path).is_some() {
            bytes += size;
            files.push((path, file.clone()));
        }
        if bytes > MAX_TOTAL_BYTES || files.len() > MAX_FILES {
            let limit = format!("a submission may have up to {MAX_FILES} files and 64 MiB");
            return Err(Error::Unsupported(limit));
        }
        Ok(())
    };
    for (path, file) in tree.files.iter().filter(|(path, _)| !is_generated(path)) {
        if !archive::is_zip(path) {
            add(path.clone(), file)?;
            continue;
        }
        let zip = archive::open(file).map_err(|error| Error::Unsupported(error.to_string()))?;
        for (inside, file) in &zip.files {
            if !is_generated(inside) && tree.excludes.includes_path(inside, false) {
                add(path.join(inside), file)?;
            }
        }
    }
    Ok(files)
}

/// `None` if its language is not known.
fn read_source<'l>(
    path: &Path,
    file: &Location,
    languages: &'l Languages,
) -> Result<Option<Source<'l>>> {
    let Some((language, extension)) = languages.for_path(path) else { return Ok(None) };
    if file.size()? > MAX_SOURCE_BYTES {
        return Err(Error::Unsupported("a source may be up to 1 MiB".into()));
    }
    Ok(Some(Source::new(path, read_text(file)?, language, extension)))
}

fn unknown_language(path: &Path) -> Error {
    let which = match path.extension() {
        Some(extension) => format!(".{}", escape::text(extension.as_encoded_bytes())),
        None => "a name with no extension".into(),
    };
    Error::Unsupported(format!("no language is known for {which}; see --languages"))
}
