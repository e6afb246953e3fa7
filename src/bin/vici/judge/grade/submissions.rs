//! Finds the submissions, and what is expected of each.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::expectation::{Expectation, Overrides, folder_label};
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
pub struct Discovered {
    pub submissions: Vec<Submission>,
    /// Files and folders among the submissions that are not taken for one.
    pub ignored: Vec<PathBuf>,
    /// What the package asks of its submissions, and vici does not check.
    pub unmet: BTreeSet<Requirement>,
}

/// A submission, with its path from the folder or the zip that it was found in.
type NamedSources = (PathBuf, Sources);

pub struct Finder<'a> {
    pub set: &'a Set,
    pub languages: &'a Languages,
    pub excludes: &'a Excludes,
    /// Each folder at the top of a path is one submission.
    pub by_folder: bool,
}

impl Finder<'_> {
    /// The submissions of `paths`, each once, with a folder's in natural order. A path that cannot
    /// be read is among them, so that it gets a row. With no path, they are the package's own.
    pub fn find(&self, paths: &[PathBuf]) -> Result<Discovered> {
        let mut found = Discovered::default();
        let mut named = if paths.is_empty() { self.in_package()? } else { Vec::new() };
        for path in paths {
            named.extend(self.in_path(path, &mut found.ignored)?);
        }

        let overrides = Overrides::read(self.set);
        let package = self.set.config.submissions.as_ref().map(|tree| canonical_path(&tree.path));
        let mut seen = HashSet::new();
        for (mut name, sources) in named {
            if paths.len() > 1 || name.as_os_str().is_empty() {
                name = sources.path().to_owned();
            }
            let canonical = canonical_path(sources.path());
            let inside = package.as_ref().and_then(|package| canonical.strip_prefix(package).ok());
            let mut folders = canonical.iter().rev().skip(1).filter_map(OsStr::to_str);
            let folder = if paths.is_empty() {
                folders.next()
            } else {
                folders.find(|folder| folder_label(folder).is_some())
            };
            let mut expectation = Expectation::for_folder(folder.unwrap_or("accepted"), self.set);
            if let Some(inside) = inside.filter(|inside| inside.iter().count() > 1) {
                let overrides = overrides.as_ref().map_err(Error::clone)?;
                overrides.apply(inside, &mut expectation);
                found.unmet.clone_from(&overrides.unmet);
            }
            if expectation.conditions.is_empty() {
                found.ignored.push(sources.path().to_owned());
            } else if seen.insert(canonical) {
                found.submissions.push(Submission { sources, name, expectation });
            }
        }
        Ok(found)
    }

    fn in_package(&self) -> Result<Vec<NamedSources>> {
        let cause = "no PATH was given, and this is no Kattis package with submissions";
        let package = self.set.config.submissions.as_ref().filter(|tree| !tree.files.is_empty());
        let mut tree = self
            .prune(package.ok_or_else(|| Error::for_path_escaped(&self.set.path, cause))?.clone());
        tree.files.retain(|path, _| match path.iter().count() {
            1 => false,
            2 => !is_document(path),
            _ => true,
        });
        Ok(split(tree, |_| 2))
    }

    fn in_path(&self, path: &Path, ignored: &mut Vec<PathBuf>) -> Result<Vec<NamedSources>> {
        let file = Location::Disk(path.to_owned());
        let mut tree = if path.is_dir() {
            self.walk(path)
        } else if archive::is_zip(path) && path.exists() {
            self.prune(self.enter_top_folder(archive::open(&file)?))
        } else {
            return Ok(vec![(path.file_name().unwrap_or_default().into(), Sources::File(file))]);
        };
        tree.excludes = self.excludes.clone();
        Ok(if self.by_folder {
            self.split_by_student(tree, ignored)
        } else if self.set.config.submissions.is_some() {
            let root = canonical_path(path);
            split(tree, |inside| depth_in_verdict_folder(&root, inside))
        } else {
            split(tree, |_| usize::MAX)
        })
    }

    /// A zip or a source at the top is a student's too, and so is any file if there is no folder.
    fn split_by_student(&self, tree: Tree, ignored: &mut Vec<PathBuf>) -> Vec<NamedSources> {
        let top = tree.empty_subtree("".as_ref());
        let mut students = split(tree, |_| 1);
        let has_folders = students.iter().any(|(_, sources)| matches!(sources, Sources::Folder(_)));
        students.retain_mut(|(name, sources)| {
            let Sources::File(file) = sources else { return true };
            if archive::is_zip(name) {
                let files = BTreeMap::from([(name.clone(), file.clone())]);
                *sources = Sources::Folder(Tree { files, ..top.empty_subtree(name) });
            } else if has_folders && self.languages.for_path(name).is_none() && file.size().is_ok()
            {
                ignored.push(file.path().to_owned());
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
            self.excludes.includes(folder, entry) && !is_junk(entry.file_name())
        }) {
            let file = match entry {
                Ok(entry) if entry.file_type().is_file() => entry.into_path(),
                Ok(entry) => {
                    if entry.file_type().is_dir() && self.by_folder {
                        tree.folders.insert(inside(entry.path()));
                    }
                    continue;
                }
                Err(error) if error.loop_ancestor().is_some() => continue,
                Err(error) => match error.path() {
                    Some(path) if !path.file_name().is_some_and(is_junk) => path.to_owned(),
                    _ => continue,
                },
            };
            tree.files.insert(inside(&file), Location::Disk(file));
        }
        tree
    }

    /// Descends into a folder that was zipped whole. Every file is in such a folder, and it has either
    /// the zip's name, or several folders with code and no source of its own.
    fn enter_top_folder(&self, zip: Tree) -> Tree {
        let top = zip.files.keys().next().and_then(|path| path.iter().next()).unwrap_or_default();
        let holds_all = zip.files.keys().all(|path| path.starts_with(top) && path != top);
        let is_source = |path: &Path| self.languages.for_path(path).is_some();
        let code = zip.files.keys().filter(|path| is_source(path) || archive::is_zip(path));
        let children: HashSet<&OsStr> = code.filter_map(|path| path.iter().nth(1)).collect();
        let is_class = children.len() > 1 && !children.iter().any(|name| is_source(name.as_ref()));
        let is_wrapper = holds_all && (is_class || zip.path.file_stem() == Some(top));
        if is_wrapper { zip.subtree(top.as_ref()) } else { zip }
    }

    /// Removes from `tree` what [`Self::walk`] would have skipped.
    fn prune(&self, mut tree: Tree) -> Tree {
        let takes = |path: &Path, is_folder| {
            self.excludes.includes_path(path, is_folder) && !path.iter().any(is_junk)
        };
        tree.files.retain(|path, _| takes(path, false));
        tree.folders.retain(|path| self.by_folder && takes(path, true));
        tree
    }
}

/// Makes one submission of the files whose paths agree in their first `depth` names, and one of
/// each of the tree's known folders at the top. Returns them by their paths, in natural order.
fn split(mut tree: Tree, depth: impl Fn(&Path) -> usize) -> Vec<NamedSources> {
    let mut submissions = BTreeMap::new();
    for top in tree.folders.iter().filter_map(|folder| folder.iter().next()) {
        submissions.insert(top.into(), Sources::Folder(tree.empty_subtree(top.as_ref())));
    }
    for (path, file) in std::mem::take(&mut tree.files) {
        let name: PathBuf = path.iter().take(depth(&path)).collect();
        let inside: PathBuf = path.iter().skip(name.iter().count()).collect();
        if name == path {
            submissions.insert(name, Sources::File(file));
            continue;
        }
        let empty = Sources::Folder(tree.empty_subtree(&name));
        if let Sources::Folder(folder) = submissions.entry(name).or_insert(empty) {
            folder.files.insert(inside, file);
        }
    }
    let mut submissions = Vec::from_iter(submissions);
    natural::sort(&mut submissions, |(name, _)| name.as_os_str().as_encoded_bytes());
    submissions
}

/// How many components of the path `inside` the folder `root` lead to a child of a verdict folder.
/// All of them, if there is none.
fn depth_in_verdict_folder(root: &Path, inside: &Path) -> usize {
    let is_verdict =
        |name: Option<&OsStr>| name.and_then(OsStr::to_str).and_then(folder_label).is_some();
    let mut parent = root.parent().and_then(Path::file_name);
    for (depth, name) in [root.file_name()].into_iter().chain(inside.iter().map(Some)).enumerate() {
        if is_verdict(parent) && !is_verdict(name) {
            return depth;
        }
        parent = name;
    }
    usize::MAX
}

/// Resolves the folders of `path` that are on disk. A symlink to a submission is not followed, since
/// one source may be filed in several folders.
fn canonical_path(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    let last_is_name = path.file_name().is_some();
    let mut folders = path.ancestors().skip(last_is_name.into());
    let canonical = folders.find_map(|folder| {
        let rest = path.strip_prefix(folder).ok()?;
        Some(folder.canonicalize().ok()?.iter().chain(rest).collect())
    });
    canonical.unwrap_or(path)
}

/// What editors, archivers and interpreters leave among the sources.
fn is_junk(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX" || name == "__pycache__"
}
