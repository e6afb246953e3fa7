//! The files of a folder or a zip, under one kind of name.

use std::collections::{BTreeMap, HashSet};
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
            "statement",
            "submissions",
        ],
    ),
    (
        POLYGON_CONFIG,
        &["files", "scripts", "solutions", "statement-sections", "statements", "stresses"],
    ),
];

/// Files by their path inside the set. Strays are left out.
#[derive(Default)]
pub struct Tree {
    pub files: BTreeMap<PathBuf, Location>,
    /// The folder that the paths are in, unless they are in a zip.
    pub folder: Option<PathBuf>,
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
        Ok(Self { files, folder: Some(folder.to_owned()) })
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
