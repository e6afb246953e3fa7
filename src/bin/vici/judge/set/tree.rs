//! The files of a folder or a zip, by their relative paths.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use super::location::{Location, read_string};
use crate::exclude::Excludes;
use crate::judge::{Error, Result};

pub const KATTIS_CONFIG: &str = "problem.yaml";
pub const POLYGON_CONFIG: &str = "problem.xml";
pub const DMOJ_CONFIG: &str = "init.yml";
pub const DOMJUDGE_CONFIG: &str = "domjudge-problem.ini";
pub const DOMJUDGE_TIME_LIMIT: &str = ".timelimit";

/// The folders of a package that hold statements and programs, whose names can look like cases.
const KATTIS_FOLDERS: &[&str] = &[
    "attachments",
    "generators",
    "include",
    "input_format_validators",
    "input_validators",
    "output_validator",
    "output_validators",
    "problem_statement",
    "solution",
    "statement",
    "static_validator",
    "submissions",
];
const POLYGON_FOLDERS: &[&str] =
    &["files", "scripts", "solutions", "statement-sections", "statements", "stresses"];

/// The folders where Kattis and Polygon keep files that are wrong on purpose.
const INVALID_DATA_FOLDERS: [&str; 6] = [
    "invalid_input",
    "invalid_inputs",
    "invalid_answer",
    "invalid_output",
    "validator-tests",
    "checker-tests",
];

#[derive(Clone, Default)]
pub struct Tree {
    /// Without those that are [ignored](is_ignored).
    pub files: BTreeMap<PathBuf, Location>,
    /// The path of the folder or the zip, as messages show it.
    pub path: PathBuf,
    pub is_in_zip: bool,
    /// For the archives among the files, once they are opened.
    pub excludes: Excludes,
}

/// An item of [`Tree::files`].
pub type TreeFile<'a> = (&'a PathBuf, &'a Location);

/// The files of one program.
pub enum Sources {
    File(Location),
    Folder(Tree),
}

impl Sources {
    pub fn path(&self) -> &Path {
        match self {
            Self::File(file) => file.path(),
            Self::Folder(tree) => &tree.path,
        }
    }

    pub fn files(&self) -> Vec<&Location> {
        match self {
            Self::File(file) => vec![file],
            Self::Folder(tree) => tree.files.values().collect(),
        }
    }
}

impl Tree {
    pub fn from_folder(folder: &Path, excludes: &Excludes) -> Result<Self> {
        let mut tree = Self { path: folder.to_owned(), ..Self::default() };
        let walk = WalkDir::new(folder).follow_links(true).min_depth(1).into_iter();
        for entry in walk.filter_entry(|entry| {
            !is_ignored_itself(entry.path()) && excludes.includes(folder, entry)
        }) {
            let file = match entry {
                Ok(entry) if entry.file_type().is_file() => Location::Disk(entry.into_path()),
                Ok(_) => continue,
                // A symlink to one of its ancestors adds nothing.
                Err(error) if error.loop_ancestor().is_some() => continue,
                Err(error) => match error.path() {
                    Some(link) if link.is_symlink() && !link.exists() => {
                        Location::Dangling(link.to_owned())
                    }
                    _ => return Err(Error::for_path(folder, error)),
                },
            };
            // A dangling symlink has not been through the walk's filter.
            if let Ok(path) = file.path().strip_prefix(folder)
                && !is_ignored_itself(file.path())
            {
                tree.files.insert(path.to_owned(), file);
            }
        }
        Ok(tree)
    }

    /// The folder that the paths are relative to, unless they are in a zip.
    pub fn on_disk(&self) -> Option<&Path> {
        if self.is_in_zip { None } else { Some(&self.path) }
    }

    /// The file `name`, which may have `.` and `..` in it.
    pub fn get(&self, name: &str) -> Option<TreeFile<'_>> {
        self.files.get_key_value(&resolve(name.as_ref())?)
    }

    /// Whether `path` is a file, or a folder that has one.
    pub fn contains(&self, path: impl AsRef<Path>) -> bool {
        self.files_in(path.as_ref()).next().is_some()
    }

    /// Whether it is a program with a script to build or run it, as Kattis allows.
    pub fn has_scripts(&self) -> bool {
        self.get("build").is_some() || self.get("run").is_some()
    }

    pub fn subtree(&self, folder: &Path) -> Self {
        let files = self.files_in(folder).map(|(path, file)| (path.to_owned(), file.clone()));
        Self { files: files.collect(), ..self.empty_subtree(folder) }
    }

    pub fn empty_subtree(&self, folder: &Path) -> Self {
        let path = self.path.iter().chain(folder).collect();
        Self { path, is_in_zip: self.is_in_zip, excludes: self.excludes.clone(), ..Self::default() }
    }

    /// The program that is the file `source`. It has the headers beside it, and the files and the Python
    /// modules there that it names.
    pub fn program(&self, source: &Path) -> Sources {
        let text =
            self.files.get(source).and_then(|file| read_string(file).ok()).unwrap_or_default();
        let words: HashSet<&OsStr> = text
            .split(|c: char| !c.is_alphanumeric() && !"_.-".contains(c))
            .map(OsStr::new)
            .collect();
        let is_named = |path: &Path| {
            let is_module = has_extension(source, &["py"]) && has_extension(path, &["py"]);
            words.contains(path.as_os_str())
                || (is_module && words.contains(path.with_extension("").as_os_str()))
        };
        let name = source.file_name().unwrap_or_default();
        let mut tree = self.subtree(source.parent().unwrap_or(source));
        tree.files.retain(|path, _| path.as_os_str() == name || is_header(path) || is_named(path));
        tree.path = self.path.join(source);
        Sources::Folder(tree)
    }

    /// The files at any depth in `folder`, by their paths relative to it.
    pub fn files_in(&self, folder: &Path) -> impl Iterator<Item = (&Path, &Location)> {
        let files = self.files.range(folder.to_owned()..);
        files.map_while(move |(path, file)| Some((path.strip_prefix(folder).ok()?, file)))
    }

    /// Each file with this name, and the folder that it is in.
    pub fn files_named(&self, name: &str) -> impl Iterator<Item = (&Path, &Location)> {
        let found = self.files.iter().filter(move |(path, _)| path.ends_with(name));
        found.filter_map(|(path, file)| Some((path.parent()?, file)))
    }

    /// All files but the statements and programs of packages.
    pub fn test_data(&self) -> Vec<TreeFile<'_>> {
        let mut skipped = HashSet::new();
        for (config, names) in [
            (KATTIS_CONFIG, KATTIS_FOLDERS),
            (DOMJUDGE_CONFIG, KATTIS_FOLDERS),
            (POLYGON_CONFIG, POLYGON_FOLDERS),
        ] {
            for (package, _) in self.files_named(config) {
                skipped.extend(names.iter().map(|name| package.join(name)));
            }
        }
        let is_skipped = |path: &Path| path.ancestors().any(|folder| skipped.contains(folder));
        self.files.iter().filter(|(path, _)| !is_skipped(path)).collect()
    }
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|&known| found == known))
}

/// Whether a file among programs is none.
pub fn is_document(path: &Path) -> bool {
    path.file_stem()
        .is_some_and(|stem| ["README", "LICENSE", "Makefile"].iter().any(|&it| stem == it))
        || has_extension(path, &["md", "txt"])
}

pub fn is_header(path: &Path) -> bool {
    has_extension(path, &["h", "hh", "hpp"])
}

/// Whether `path` or a folder above it is [ignored itself](is_ignored_itself).
pub fn is_ignored(path: &Path) -> bool {
    path.ancestors().any(is_ignored_itself)
}

/// Whether `path` is hidden, was added to a zip by macOS, or is invalid on purpose. But DOMjudge's hidden
/// file is a rule, and a group of secret cases may have any name.
fn is_ignored_itself(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    let is_group = || path.ancestors().any(|folder| folder.ends_with("secret"));
    (name.as_encoded_bytes().starts_with(b".") && name != DOMJUDGE_TIME_LIMIT)
        || name == "__MACOSX"
        || (INVALID_DATA_FOLDERS.iter().any(|&invalid| name == invalid) && !is_group())
}

/// What editors, archivers and interpreters leave among sources.
pub fn is_junk(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX" || name == "__pycache__"
}

/// `path` as a name inside a tree, with no `.` and no `..`. `None` if it leads out of the tree.
pub fn resolve(path: &Path) -> Option<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => resolved.push(name),
            Component::CurDir => {}
            Component::ParentDir if resolved.pop() => {}
            _ => return None,
        }
    }
    Some(resolved)
}
