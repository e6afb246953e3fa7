//! The files of one submission, and those that its compiler is given.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use vici::escape;

use super::file::{LARGEST_SOURCE, SourceFile};
use super::{CompileWith, Languages, Naming, Style, entry};
use crate::judge::Obstacle;
use crate::judge::set::{Location, Sources, Tree, archive};

const LARGEST_FOLDER: u64 = 64 << 20;
const MOST_FILES: usize = 2000;
/// Folders that tools fill with sources which are not the author's.
const GENERATED: [&str; 6] =
    ["CMakeFiles", "__pycache__", "node_modules", "obj", "site-packages", "venv"];

pub struct Project<'l> {
    /// The source that starts the program.
    pub entry: SourceFile<'l>,
    /// The other sources in its language.
    pub modules: Vec<SourceFile<'l>>,
    /// Headers, and whatever else a build may want.
    pub others: Vec<(PathBuf, Location)>,
}

impl<'l> Project<'l> {
    /// `problem` and `style` are as for [`entry::find`].
    pub fn read(
        sources: &Sources,
        languages: &'l Languages,
        problem: Option<&str>,
        style: Option<Style>,
    ) -> Result<Self, Obstacle> {
        let tree = match sources {
            Sources::Folder(tree) => tree,
            Sources::File(file) => {
                // A name that leads nowhere has no language to blame.
                file.size()?;
                let name = Path::new(file.path().file_name().unwrap_or_default());
                let entry =
                    SourceFile::read(name, file, languages)?.ok_or_else(|| unknown(name))?;
                return Ok(Self { entry, modules: Vec::new(), others: Vec::new() });
            }
        };
        let (mut files, mut others) = (Vec::new(), Vec::new());
        for (path, location) in files_of(tree, languages)? {
            match SourceFile::read(&path, &location, languages) {
                Ok(Some(file)) => files.push(file),
                Ok(None) => others.push((path, location)),
                Err(obstacle) => return Err(obstacle.about(&path)),
            }
        }
        // Of two copies of a source, as in a folder and in its zip, the outer one counts.
        files.sort_by_key(|file| file.path.iter().count());
        let mut seen = HashSet::new();
        let is_first = |file: &SourceFile<'_>| {
            seen.insert((file.path.file_name().map(PathBuf::from), file.source.bytes.clone()))
        };
        let (mut files, copies): (Vec<_>, Vec<_>) = files.into_iter().partition(is_first);

        let entry = files.remove(entry::find(&files, problem, style)?);
        let (modules, foreign): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| file.language.name == entry.language.name);
        others.extend(copies.into_iter().chain(foreign).map(|file| (file.path, file.location)));
        Ok(Self { entry, modules, others })
    }

    /// The stem of each module's copy. A stale copy of a class does not take that class's name.
    pub fn module_stems(&self) -> Vec<&str> {
        let mut taken: HashSet<&str> = self.modules.iter().map(|module| &*module.stem).collect();
        taken.extend(self.entry.class());
        let classes = self.modules.iter().map(|module| (module.class(), &*module.stem));
        classes
            .map(|(class, stem)| class.filter(|class| taken.insert(class)).unwrap_or(stem))
            .collect()
    }

    /// The choices of modules to give the compiler beside the entry, by their indices, in the order
    /// to try them: all but tests, those that the entry leads to by name, all, and none. Folders
    /// hold old copies and unfinished files too.
    pub fn module_choices(&self) -> Vec<Vec<usize>> {
        let included: HashSet<&str> = self
            .modules
            .iter()
            .chain([&self.entry])
            .flat_map(|file| &file.imported)
            .map(String::as_str)
            .collect();
        let mut eligible: Vec<usize> = (0..self.modules.len()).collect();
        eligible.retain(|&index| {
            let module = &self.modules[index];
            let is_in_reach = match module.language.compile_with {
                CompileWith::Nothing => false,
                CompileWith::Siblings => module.path.parent() == self.entry.path.parent(),
                CompileWith::All => true,
            };
            // Any number of classes may have a `main`.
            let is_rival = module.has_main() && module.language.naming != Naming::Class;
            let name = module.path.file_name().unwrap_or_default().to_string_lossy();
            is_in_reach && !is_rival && !included.contains(&*name)
        });

        // Of two with one name, the outer one is first, and stays.
        let stems = self.module_stems();
        let mut by_stem: HashMap<&str, usize> =
            eligible.iter().rev().map(|&at| (stems[at], at)).collect();
        let mut named = Vec::new();
        let mut unread = vec![&self.entry];
        while let Some(file) = unread.pop() {
            let words = file.source.uncommented.split(|c: char| !c.is_alphanumeric() && c != '_');
            for index in words.filter_map(|word| by_stem.remove(word)) {
                named.push(index);
                unread.push(&self.modules[index]);
            }
        }
        named.sort_unstable();
        let mut without_tests = eligible.clone();
        without_tests.retain(|&index| !self.modules[index].is_test());
        let mut choices = vec![without_tests, named, eligible, Vec::new()];
        let mut seen = HashSet::new();
        choices.retain(|choice| seen.insert(choice.clone()));
        choices
    }
}

/// The files of `tree` that a build may want, and those of its zips.
pub fn files_of(tree: &Tree, languages: &Languages) -> Result<Vec<(PathBuf, Location)>, Obstacle> {
    let is_generated =
        |path: &Path| path.iter().any(|part| GENERATED.iter().any(|&name| part == name));
    let (mut files, mut bytes) = (Vec::new(), 0);
    let mut add = |path: PathBuf, location: &Location| {
        let size = match location.size() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            size => size.map_err(|error| Obstacle::from(error).about(&path))?,
        };
        if size <= LARGEST_SOURCE || languages.of(&path).is_some() {
            bytes += size;
            files.push((path, location.clone()));
        }
        if bytes > LARGEST_FOLDER || files.len() > MOST_FILES {
            let limit = format!("a submission may have up to {MOST_FILES} files and 64 MiB");
            return Err(Obstacle::Unsupported(limit));
        }
        Ok(())
    };
    for (path, location) in tree.files.iter().filter(|(path, _)| !is_generated(path)) {
        if !archive::is_zip(path) {
            add(path.clone(), location)?;
            continue;
        }
        let zip =
            archive::open(location).map_err(|error| Obstacle::Unsupported(error.to_string()))?;
        for (inside, location) in zip.files.iter().filter(|(inside, _)| !is_generated(inside)) {
            if tree.excludes.takes_path(inside, false) {
                add(path.join(inside), location)?;
            }
        }
    }
    Ok(files)
}

fn unknown(path: &Path) -> Obstacle {
    let which = path.extension().map_or("a name with no extension".into(), |extension| {
        format!(".{}", escape::text(extension.as_encoded_bytes()))
    });
    Obstacle::Unsupported(format!("no language is known for {which}; see --languages"))
}
