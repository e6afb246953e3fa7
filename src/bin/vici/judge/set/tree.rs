//! The files of a folder or a zip, under one kind of name.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use super::Location;
use crate::exclude::Excludes;
use crate::judge::{Error, Result};

pub const KATTIS_CONFIG: &str = "problem.yaml";
pub const POLYGON_CONFIG: &str = "problem.xml";

/// The file that marks a package, and the folders beside it that hold no cases.
const PACKAGES: [(&str, &[&str]); 2] = [
    (
        KATTIS_CONFIG,
        &[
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
        ],
    ),
    (
        POLYGON_CONFIG,
        &["files", "scripts", "solutions", "statement-sections", "statements", "stresses"],
    ),
];

/// Files by their path inside a folder or a zip. Strays are left out.
#[derive(Clone, Default)]
pub struct Tree {
    pub files: BTreeMap<PathBuf, Location>,
    /// What the user would call that folder or zip.
    pub path: PathBuf,
    pub is_in_zip: bool,
    /// Folders that are known to be there, with files or without.
    pub folders: BTreeSet<PathBuf>,
    /// For the zips among the files, once they are opened.
    pub excludes: Excludes,
}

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
}

impl Tree {
    pub fn of_folder(folder: &Path, excludes: &Excludes) -> Result<Self> {
        let mut files = BTreeMap::new();
        let walk = WalkDir::new(folder).follow_links(true).min_depth(1).into_iter();
        for entry in walk.filter_entry(|entry| {
            !is_stray(entry.file_name().as_ref()) && excludes.takes(folder, entry)
        }) {
            let file = match entry {
                Ok(entry) if entry.file_type().is_file() => Location::Disk(entry.into_path()),
                Ok(_) => continue,
                // A link to a folder around it adds nothing.
                Err(error) if error.loop_ancestor().is_some() => continue,
                Err(error) => match error.path().filter(|path| path.is_symlink() && !path.exists())
                {
                    Some(link) => Location::Dangling(link.to_owned()),
                    None => return Err(Error::at(folder, error)),
                },
            };
            let inside = file.path().strip_prefix(folder).ok().filter(|inside| !is_stray(inside));
            files.extend(inside.map(Path::to_owned).zip(Some(file)));
        }
        Ok(Self { files, path: folder.to_owned(), ..Self::default() })
    }

    /// The package whose `data`, a folder in that, or whose `tests` this is, and where this lies
    /// inside it.
    pub fn package_around(&self) -> Option<(Self, PathBuf)> {
        let folder = self.on_disk()?.canonicalize().ok()?;
        let is_in_package = |data: &&Path| {
            (data.ends_with("data") && data.with_file_name(KATTIS_CONFIG).is_file())
                || (data.ends_with("tests") && data.with_file_name(POLYGON_CONFIG).is_file())
        };
        let root = folder.ancestors().find(is_in_package)?.parent()?;
        let package = Self::of_folder(root, &Excludes::default()).ok()?;
        Some((package, folder.strip_prefix(root).ok()?.to_owned()))
    }

    /// The folder that the paths are in, unless they are in a zip.
    pub fn on_disk(&self) -> Option<&Path> {
        (!self.is_in_zip).then_some(&self.path)
    }

    /// Whether there is such a file, or such a folder with a file.
    pub fn has(&self, path: &Path) -> bool {
        self.inside(path).next().is_some()
    }

    /// Whether it is a program that is built or run by scripts of its own, as Kattis allows.
    pub fn has_scripts(&self) -> bool {
        ["build", "run"].iter().any(|script| self.files.contains_key(Path::new(script)))
    }

    pub fn below(&self, folder: &Path) -> Self {
        let files = self.inside(folder).map(|(path, file)| (path.to_owned(), file.clone()));
        let folders = self.folders.range(folder.to_owned()..);
        let folders = folders.map_while(|path| Some(path.strip_prefix(folder).ok()?.to_owned()));
        Self { files: files.collect(), folders: folders.collect(), ..self.empty_below(folder) }
    }

    pub fn empty_below(&self, folder: &Path) -> Self {
        let path = self.path.iter().chain(folder).collect();
        Self { path, is_in_zip: self.is_in_zip, excludes: self.excludes.clone(), ..Self::default() }
    }

    /// The program that is the file `source`, with the headers beside it.
    pub fn with_headers(&self, source: &Path) -> Sources {
        let mut tree = self.below(source.parent().unwrap_or(source));
        tree.files
            .retain(|path, _| Some(path.as_os_str()) == source.file_name() || is_header(path));
        tree.path = self.path.join(source);
        Sources::Folder(tree)
    }

    /// The files below `folder`, by their paths inside it.
    pub fn inside<'a>(
        &'a self,
        folder: &'a Path,
    ) -> impl Iterator<Item = (&'a Path, &'a Location)> {
        let files = self.files.range(folder.to_owned()..);
        files.map_while(move |(path, file)| Some((path.strip_prefix(folder).ok()?, file)))
    }

    /// Each file of this name, with the folder that it is in.
    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = (&'a Path, &'a Location)> {
        let found = self.files.iter().filter(move |(path, _)| path.ends_with(name));
        found.filter_map(|(path, file)| Some((path.parent()?, file)))
    }

    /// Leaves out a package's statements and programs, whose names can look like those of cases.
    pub fn keep_to_test_data(&mut self) {
        let others = PACKAGES.iter().flat_map(|(config, others)| {
            self.named(config)
                .flat_map(|(package, _)| others.iter().map(|other| package.join(other)))
        });
        let others: HashSet<_> = others.collect();
        self.files.retain(|path, _| !path.ancestors().any(|folder| others.contains(folder)));
    }
}

pub fn is_document(path: &Path) -> bool {
    path.file_stem().is_some_and(|stem| stem == "README" || stem == "LICENSE")
        || path.extension().is_some_and(|end| end == "md" || end == "txt")
}

pub fn is_header(path: &Path) -> bool {
    path.extension().is_some_and(|end| ["h", "hh", "hpp"].iter().any(|&known| end == known))
}

/// `path` as a name inside a tree, with no `.` and no `..`. `None` if it leads out of the tree.
pub fn resolve(path: &Path) -> Option<PathBuf> {
    path.components().try_fold(PathBuf::new(), |mut inside, part| match part {
        Component::Normal(name) => Some(inside.join(name)),
        Component::CurDir => Some(inside),
        Component::ParentDir => inside.pop().then_some(inside),
        Component::RootDir | Component::Prefix(_) => None,
    })
}

/// Hidden files, what macOS adds to a zip, and the folders where Kattis and Polygon keep files that
/// are wrong on purpose.
pub fn is_stray(path: &Path) -> bool {
    const NAMES: [&str; 7] = [
        "__MACOSX",
        "invalid_input",
        "invalid_inputs",
        "invalid_answer",
        "invalid_output",
        "validator-tests",
        "checker-tests",
    ];
    path.iter().any(|part| {
        part.as_encoded_bytes().starts_with(b".") || NAMES.iter().any(|&name| part == name)
    })
}
