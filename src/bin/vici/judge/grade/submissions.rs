//! Finds the submissions, and what is expected of each.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::expectation::{Expectation, is_verdict_folder};
use super::overrides::Overrides;
use crate::exclude::Excludes;
use crate::judge::language::Languages;
use crate::judge::set::config::Requirement;
use crate::judge::set::{Location, Set, Sources, Tree, archive, is_document};
use crate::judge::{Error, Result};
use crate::natural;

pub struct Submission {
    pub sources: Sources,
    /// Its path from the folder or the zip that the user named, or all of it if there are several.
    pub name: PathBuf,
    pub expectation: Expectation,
}

#[derive(Default)]
pub struct Found {
    pub submissions: Vec<Submission>,
    /// What stands among the submissions and is taken for none.
    pub left_out: Vec<PathBuf>,
    /// What the package asks of its submissions, and vici does not check.
    pub unfollowed: BTreeSet<Requirement>,
}

/// By its path from the folder or the zip that it was found in.
type Named = (PathBuf, Sources);

pub struct Search<'a> {
    pub set: &'a Set,
    pub languages: &'a Languages,
    pub excludes: &'a Excludes,
    /// Each folder at the top of a path is one submission.
    pub by_folder: bool,
}

impl Search<'_> {
    /// The submissions of `paths`, each once, with a folder's in natural order. A path that cannot
    /// be read is among them, so that it gets a row. With no path, they are the package's own.
    pub fn find(&self, paths: &[PathBuf]) -> Result<Found> {
        let mut found = Found::default();
        let mut named = if paths.is_empty() { self.of_package()? } else { Vec::new() };
        for path in paths {
            named.extend(self.of_path(path, &mut found.left_out)?);
        }

        let overrides = Overrides::read(self.set);
        let package = self.set.config.submissions.as_ref().map(|tree| whole_path(&tree.path));
        let mut seen = HashSet::new();
        for (mut name, sources) in named {
            if paths.len() > 1 || name.as_os_str().is_empty() {
                name = sources.path().to_owned();
            }
            let whole = whole_path(sources.path());
            let inside = package.as_ref().and_then(|package| whole.strip_prefix(package).ok());
            let mut folders = whole.iter().rev().skip(1).filter_map(OsStr::to_str);
            let folder = if paths.is_empty() {
                folders.next()
            } else {
                folders.find(|folder| is_verdict_folder(folder))
            };
            let mut expectation = Expectation::of_folder(folder.unwrap_or("accepted"), self.set);
            if let Some(inside) = inside.filter(|inside| inside.iter().count() > 1) {
                let overrides = overrides.as_ref().map_err(Error::clone)?;
                overrides.apply(inside, &mut expectation);
                found.unfollowed.clone_from(&overrides.unfollowed);
            }
            if expectation.conditions.is_empty() {
                found.left_out.push(sources.path().to_owned());
            } else if seen.insert(whole) {
                found.submissions.push(Submission { sources, name, expectation });
            }
        }
        Ok(found)
    }

    fn of_package(&self) -> Result<Vec<Named>> {
        let refusal = "no PATH was given, and this is no Kattis package with submissions";
        let package = self.set.config.submissions.as_ref().filter(|tree| !tree.files.is_empty());
        let mut tree = package.ok_or_else(|| Error::of(&self.set.path, refusal))?.clone();
        self.prune(&mut tree);
        tree.files.retain(|path, _| match path.iter().count() {
            1 => false,
            2 => !is_document(path),
            _ => true,
        });
        Ok(split(tree, |_| 2))
    }

    fn of_path(&self, path: &Path, left_out: &mut Vec<PathBuf>) -> Result<Vec<Named>> {
        let mut tree = if path.is_dir() {
            self.walk(path)
        } else if archive::is_zip(path) && path.exists() {
            self.unzip(path)?
        } else {
            let name = path.file_name().unwrap_or_default().into();
            return Ok(vec![(name, Sources::File(Location::Disk(path.to_owned())))]);
        };
        tree.excludes = self.excludes.clone();
        Ok(if self.by_folder {
            self.students(tree, left_out)
        } else if self.set.config.submissions.is_some() {
            let root = whole_path(path);
            split(tree, |inside| depth_in_verdict_folder(&root, inside))
        } else {
            split(tree, |_| usize::MAX)
        })
    }

    /// A zip or a source at the top is a student's too, and so is any file if there is no folder.
    fn students(&self, tree: Tree, left_out: &mut Vec<PathBuf>) -> Vec<Named> {
        let top = tree.empty_below("".as_ref());
        let mut students = split(tree, |_| 1);
        let has_folders = students.iter().any(|(_, sources)| matches!(sources, Sources::Folder(_)));
        students.retain_mut(|(name, sources)| {
            let Sources::File(file) = sources else { return true };
            if archive::is_zip(name) {
                let files = BTreeMap::from([(name.clone(), file.clone())]);
                *sources = Sources::Folder(Tree { files, ..top.empty_below(name) });
            } else if has_folders && self.languages.for_path(name).is_none() && file.size().is_ok()
            {
                left_out.push(file.path().to_owned());
                return false;
            }
            true
        });
        students
    }

    fn walk(&self, folder: &Path) -> Tree {
        let mut tree = Tree { path: folder.to_owned(), ..Tree::default() };
        let inside = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_owned();
        let walk = WalkDir::new(folder).follow_links(true).min_depth(1).into_iter();
        for entry in walk.filter_entry(|entry| {
            self.excludes.takes(folder, entry) && !is_litter(entry.file_name())
        }) {
            let file = match entry {
                Ok(entry) if entry.file_type().is_file() => Some(entry.into_path()),
                Ok(entry) if entry.file_type().is_dir() && self.by_folder => {
                    tree.folders.insert(inside(entry.path()));
                    None
                }
                Ok(_) => None,
                Err(error) if error.loop_ancestor().is_some() => None,
                Err(error) => {
                    let path = error.path().filter(|path| !path.file_name().is_some_and(is_litter));
                    path.map(Path::to_owned)
                }
            };
            tree.files.extend(file.map(|file| (inside(&file), Location::Disk(file))));
        }
        tree
    }

    fn unzip(&self, path: &Path) -> Result<Tree> {
        let mut tree = archive::open(&Location::Disk(path.to_owned()))?;
        if let Some(wrapper) = self.wrapper(&tree) {
            tree = tree.below(&wrapper);
        }
        self.prune(&mut tree);
        Ok(tree)
    }

    /// The folder that was zipped whole, if one was: all lies in it, and it has the zip's name, or
    /// several folders with code and no source of its own.
    fn wrapper(&self, zip: &Tree) -> Option<PathBuf> {
        let top = Path::new(zip.files.keys().next()?.iter().next()?);
        if !zip.files.keys().all(|path| path.starts_with(top) && path != top) {
            return None;
        }
        let is_source = |path: &Path| self.languages.for_path(path).is_some();
        let code = zip.files.keys().filter(|path| is_source(path) || archive::is_zip(path));
        let holders: HashSet<&OsStr> = code.filter_map(|path| path.iter().nth(1)).collect();
        let is_class = holders.len() > 1 && !holders.iter().any(|name| is_source(name.as_ref()));
        (is_class || zip.path.file_stem() == Some(top.as_os_str())).then(|| top.to_owned())
    }

    /// Does to a tree that is at hand what [`Self::walk`] does as it goes.
    fn prune(&self, tree: &mut Tree) {
        let takes = |path: &Path, is_folder| {
            self.excludes.takes_path(path, is_folder) && !path.iter().any(is_litter)
        };
        tree.files.retain(|path, _| takes(path, false));
        tree.folders.retain(|path| self.by_folder && takes(path, true));
    }
}

/// Makes one submission of the files whose paths agree in their first `depth` names, and one of
/// each of the tree's known folders at the top. Returns them by their paths, in natural order.
fn split(mut tree: Tree, depth: impl Fn(&Path) -> usize) -> Vec<Named> {
    let mut submissions = BTreeMap::new();
    for top in tree.folders.iter().filter_map(|folder| folder.iter().next()) {
        submissions.insert(top.into(), Sources::Folder(tree.empty_below(top.as_ref())));
    }
    for (path, file) in std::mem::take(&mut tree.files) {
        let name: PathBuf = path.iter().take(depth(&path)).collect();
        let inside: PathBuf = path.iter().skip(name.iter().count()).collect();
        if name == path {
            submissions.insert(name, Sources::File(file));
            continue;
        }
        let empty = Sources::Folder(tree.empty_below(&name));
        if let Sources::Folder(folder) = submissions.entry(name).or_insert(empty) {
            folder.files.insert(inside, file);
        }
    }
    let mut submissions = Vec::from_iter(submissions);
    natural::sort(&mut submissions, |(name, _)| name.as_os_str().as_encoded_bytes());
    submissions
}

/// How many names of the path `inside` the folder `root` lead to a folder that lies directly in
/// a verdict's folder. All of them, if none does.
fn depth_in_verdict_folder(root: &Path, inside: &Path) -> usize {
    let is_verdict =
        |name: Option<&OsStr>| name.and_then(OsStr::to_str).is_some_and(is_verdict_folder);
    let mut around = root.parent().and_then(Path::file_name);
    for (depth, name) in [root.file_name()].into_iter().chain(inside.iter().map(Some)).enumerate() {
        if is_verdict(around) && !is_verdict(name) {
            return depth;
        }
        around = name;
    }
    usize::MAX
}

/// With no link, `.` or `..` among the folders that are on the disk. A link to a submission keeps
/// its own work_dir, since one source may be filed in several.
fn whole_path(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    let last_is_name = path.file_name().is_some();
    let mut folders = path.ancestors().skip(last_is_name.into());
    let whole = folders.find_map(|folder| {
        let rest = path.strip_prefix(folder).ok()?;
        Some(folder.canonicalize().ok()?.iter().chain(rest).collect())
    });
    whole.unwrap_or(path)
}

/// What editors, archivers and interpreters leave among the sources.
fn is_litter(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX" || name == "__pycache__"
}
