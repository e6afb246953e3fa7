//! Finds the submissions that the user's paths stand for, and what is expected of each.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::export::{Export, Folder, Found};
use super::submissions_yaml::SubmissionsYaml;
use crate::exclude::Excludes;
use crate::judge::expectation::{Expectation, folder_label};
use crate::judge::language::Builder;
use crate::judge::set::{Location, Set, Sources, Tree, archive, is_document, is_junk};
use crate::judge::{Error, Fault, Result};
use crate::natural;

pub struct Submission {
    /// As messages show it.
    pub path: PathBuf,
    /// An error if its files could not be listed.
    pub sources: Result<Sources>,
    /// Its path from the folder or the zip that the user named, or all of it if there are several.
    pub name: PathBuf,
    pub expectation: Expectation,
}

#[derive(Default)]
pub struct Discovered {
    pub submissions: Vec<Submission>,
    /// Files and folders among the submissions that are not taken for one.
    pub ignored: Vec<PathBuf>,
    /// What the package asks of its own submissions, and vici does not check.
    pub faults: Vec<Fault>,
}

pub struct Finder<'a> {
    pub set: &'a Set,
    pub builder: Builder<'a>,
    pub excludes: &'a Excludes,
    /// Each path is the export of a class.
    pub by_folder: bool,
    /// Whether a file or a folder is what vici writes.
    pub is_output: &'a dyn Fn(&Path) -> bool,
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

        let overrides = SubmissionsYaml::read(self.set);
        let package = self.set.config.submissions.as_ref().map(|tree| canonical_path(&tree.path));
        let mut seen = HashSet::new();
        for Found { mut name, path, mut sources } in named {
            if paths.len() > 1 || name.as_os_str().is_empty() {
                name.clone_from(&path);
            }
            let canonical = canonical_path(&path);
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
                sources = overrides.apply(inside, &mut expectation).and(sources);
                if paths.is_empty() {
                    found.faults.clone_from(&overrides.faults);
                }
            }
            if expectation.conditions.is_empty() {
                found.ignored.push(path);
            } else if seen.insert(canonical) {
                found.submissions.push(Submission { path, sources, name, expectation });
            }
        }
        Ok(found)
    }

    fn in_package(&self) -> Result<Vec<Found>> {
        let cause = "no PATH was given, and this is no Kattis package with submissions; for its inputs \
            alone, see `vici judge validate any`";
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

    fn in_path(&self, path: &Path, ignored: &mut Vec<PathBuf>) -> Result<Vec<Found>> {
        let Self { builder, excludes, is_output, .. } = *self;
        let export = Export { builder, excludes, is_output };
        let file = Location::Disk(path.to_owned());
        let is_zip = archive::is_zip(path) && path.is_file();
        let mut tree = match (path.is_dir(), is_zip, self.by_folder) {
            (true, _, true) => return export.read(Folder::on_disk(path, excludes), ignored),
            (_, true, true) => return export.read(Folder::of_zip(&file, excludes)?, ignored),
            (true, _, false) => self.walk(path),
            (_, true, false) => self.prune(enter_own_folder(archive::open(&file)?)),
            (false, false, _) => {
                let name = path.file_name().unwrap_or_default();
                return Ok(vec![found(name.into(), Sources::File(file))]);
            }
        };
        tree.excludes = excludes.clone();
        Ok(if self.set.config.submissions.is_some() {
            let root = canonical_path(path);
            split(tree, |inside| depth_in_verdict_folder(&root, inside))
        } else {
            split(tree, |_| usize::MAX)
        })
    }

    fn walk(&self, folder: &Path) -> Tree {
        let mut tree = Tree { path: folder.to_owned(), ..Tree::default() };
        let inside = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_owned();
        let walk = WalkDir::new(folder).follow_links(true).min_depth(1).into_iter();
        for entry in walk.filter_entry(|entry| {
            let is_output = entry.file_type().is_file() && (self.is_output)(entry.path());
            self.excludes.includes(folder, entry) && !is_junk(entry.file_name()) && !is_output
        }) {
            let file = match entry {
                Ok(entry) if entry.file_type().is_file() => entry.into_path(),
                Ok(_) => continue,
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

    /// Removes from `tree` what [`Self::walk`] would have skipped.
    fn prune(&self, mut tree: Tree) -> Tree {
        tree.files.retain(|path, _| {
            self.excludes.includes_path(path, false) && !path.iter().any(is_junk)
        });
        tree
    }
}

/// Descends into a folder that was zipped whole, and so has the zip's name.
fn enter_own_folder(zip: Tree) -> Tree {
    let own = Path::new(zip.path.file_stem().unwrap_or_default());
    let holds_all = zip.files.keys().all(|path| path.starts_with(own) && path != own);
    if holds_all { zip.subtree(own) } else { zip }
}

/// Makes one submission of the files whose paths agree in their first `depth` names. Returns them in
/// natural order.
fn split(mut tree: Tree, depth: impl Fn(&Path) -> usize) -> Vec<Found> {
    let mut submissions = BTreeMap::new();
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
    submissions.into_iter().map(|(name, sources)| found(name, sources)).collect()
}

fn found(name: PathBuf, sources: Sources) -> Found {
    Found { name, path: sources.path().to_owned(), sources: Ok(sources) }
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
