//! Looks through the folders that wrap a class, and refuses a layout that may be read in two ways.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use vici::escape;

use super::Export;
use super::folder::{Folder, Item, Items};
use super::platform::{self, is_prefixed};
use crate::judge::set::{Tree, archive};
use crate::judge::{Error, Result};

const MAX_WRAPPERS: usize = 16;
/// What tools leave in a class's folder. Any other folder is a student's, whatever it starts with.
#[rustfmt::skip]
const TOOL_FILES: [&str; 13] = [
    ".git", ".github", ".hg", ".svn", ".idea", ".vscode", ".venv", ".ipynb_checkpoints",
    "__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini", platform::ILIAS_REVIEWS,
];
/// Parts of a project go by these names, and students do not.
const PROJECT_NAMES: [&str; 7] = ["build", "include", "lib", "main", "src", "test", "tests"];

/// A folder that may be the class's.
pub struct Level<'a> {
    pub folder: Folder<'a>,
    pub items: Items<'a>,
}

impl<'a> Export<'a> {
    /// The folder that the students are in. The files that lie beside its wrappers go to `ignored`.
    pub(super) fn find_class(
        &self,
        top: Folder<'a>,
        ignored: &mut Vec<PathBuf>,
    ) -> Result<Level<'a>> {
        let mut levels = self.wrappers(top)?;
        let depth = self.class_depth(&levels)?;
        for Level { folder, items } in &levels[..depth] {
            let beside = items.iter().filter(|(name, item)| !self.is_work(name, item));
            ignored.extend(beside.map(|(name, _)| folder.path().join(name)));
        }
        let mut class = levels.swap_remove(depth);
        class
            .items
            .retain(|name, item| self.excludes.includes_path(name.as_ref(), item.is_folder()));
        self.refuse_groups(&class.folder.path(), &class.items)?;
        Ok(class)
    }

    /// `top`, and each folder or zip that is the only work in the one before.
    fn wrappers(&self, top: Folder<'a>) -> Result<Vec<Level<'a>>> {
        let mut levels = vec![self.level(top)?];
        while levels.len() <= MAX_WRAPPERS {
            let items = levels[levels.len() - 1].items.iter();
            let work = Vec::from_iter(items.filter(|(name, item)| self.is_work(name, item)));
            let [(name, item)] = work[..] else { break };
            let is_in_project = levels.len() > 1 && name == "src";
            let Some(inner) = self.enter(name, item).filter(|_| !is_in_project) else { break };
            levels.push(inner);
        }
        Ok(levels)
    }

    /// The index of the level that the students are in.
    fn class_depth(&self, levels: &[Level]) -> Result<usize> {
        let last = levels.len() - 1;
        if last == 0 || self.is_class(&levels[last], &levels[last - 1])? {
            return Ok(last);
        }
        // There is one student, whose folder is the outermost unless a platform has named one.
        let has_student = |level: &Level| level.items.iter().any(is_marked);
        Ok(levels[..last].iter().rposition(has_student).unwrap_or(0))
    }

    /// Whether the innermost wrapper holds a class, and not one student's work.
    fn is_class(&self, level: &Level, outer: &Level) -> Result<bool> {
        let Level { folder, items } = level;
        let work = Vec::from_iter(items.iter().filter(|(name, item)| self.is_work(name, item)));
        if !work.is_empty() && work.iter().copied().all(is_marked) {
            return Ok(true);
        }
        let languages = self.builder.languages;
        let has_sources = items.keys().any(|name| languages.for_path(name.as_ref()).is_some());
        let is_project = items.keys().any(|name| is_project_name(name));
        let with_programs = self.containers_with_programs(items).take(2).count();
        if with_programs == 2 && !has_sources && !is_project {
            return Ok(true);
        }
        // `--entry` may choose among loose sources, but must not hide what could be a student's folder.
        let glob = self.builder.rule.glob.filter(|_| with_programs == 0);
        let programs =
            || self.programs(&self.tree_of("".as_ref(), &Item::Folder(folder.clone())), glob);
        if work.len() < 2 || (is_project && with_programs < 2) || (has_sources && programs() == 1) {
            return Ok(false);
        }
        // A folder that was zipped whole, or unzipped into one more.
        if outer.folder.path().file_stem() == folder.path().file_name() {
            return Ok(true);
        }
        Err(ambiguous(&folder.path(), "this may be a class or one student's work"))
    }

    /// Fails if every folder has several with programs, and no two have one of the same name, as they
    /// would for the tasks of an assignment.
    fn refuse_groups(&self, path: &Path, items: &Items<'a>) -> Result<()> {
        let containers =
            Vec::from_iter(items.iter().filter(|(name, item)| is_container(name, item)));
        let mut seen = HashSet::new();
        let mut is_group = |level: Level| {
            let names = Vec::from_iter(self.containers_with_programs(&level.items));
            names.len() > 1 && names.into_iter().all(|name| seen.insert(name.clone()))
        };
        let mut levels = containers.iter().map(|(name, item)| self.enter(name, item));
        if containers.len() > 1 && levels.all(|level| level.is_some_and(&mut is_group)) {
            return Err(ambiguous(path, "each folder here may be a class or one student's work"));
        }
        Ok(())
    }

    /// The names of the folders and archives among `items` that could each be a student's.
    fn containers_with_programs<'i>(&self, items: &'i Items) -> impl Iterator<Item = &'i OsString> {
        let has_program = |(name, item): &(&OsString, &Item)| {
            is_container(name, item)
                && !is_project_name(name)
                && self.programs(&self.tree_of(name.as_ref(), item), None) > 0
        };
        items.iter().filter(has_program).map(|(name, _)| name)
    }

    /// A submission that has only `item`, at `path`.
    fn tree_of(&self, path: &Path, item: &Item) -> Tree {
        let files = match item {
            Item::File(file) => file.clone().map(|file| vec![(PathBuf::new(), file)]),
            Item::Folder(folder) => folder.files(),
        };
        let mut tree = self.tree(PathBuf::new());
        for (inside, file) in files.unwrap_or_default() {
            tree.files.insert(path.iter().chain(&inside).collect(), file);
        }
        tree
    }

    /// The inside of a folder or a zip, unless that is surely one student's or cannot be read.
    fn enter(&self, name: &OsStr, item: &Item<'a>) -> Option<Level<'a>> {
        let folder = match item {
            Item::Folder(folder) if !platform::is_surely_student_folder(name) => folder.clone(),
            Item::File(Ok(zip)) if archive::is_zip(name.as_ref()) && !is_prefixed(name) => {
                Folder::of_zip(zip, self.excludes).ok()?
            }
            _ => return None,
        };
        self.level(folder).ok()
    }

    /// Without what tools have left, vici among them.
    fn level(&self, folder: Folder<'a>) -> Result<Level<'a>> {
        let path = folder.path();
        let mut items = folder.items()?;
        items.retain(|name, item| {
            let bytes = name.as_encoded_bytes();
            let is_hidden = bytes.starts_with(b".") && !self.is_work(name, item);
            let is_from_tool = bytes.starts_with(b"._") || TOOL_FILES.iter().any(|&it| name == it);
            !is_hidden && !is_from_tool && !(self.is_output)(&path.join(name))
        });
        Ok(Level { folder, items })
    }
}

fn ambiguous(folder: &Path, doubt: &str) -> Error {
    Error::Failed(format!(
        "{}: {doubt}. Give a class's own folder as the PATH, or --exclude what is not a student's program",
        escape::path(folder)
    ))
}

/// Whether it is a folder or an archive.
fn is_container(name: &OsStr, item: &Item) -> bool {
    item.is_folder() || archive::is_archive(name.as_ref())
}

/// Whether a platform has named it for a student.
fn is_marked((name, item): (&OsString, &Item)) -> bool {
    if item.is_folder() { platform::is_student_folder(name) } else { is_prefixed(name) }
}

fn is_project_name(name: &OsStr) -> bool {
    let stem = Path::new(name).file_stem().unwrap_or(name);
    PROJECT_NAMES.iter().any(|part| stem.eq_ignore_ascii_case(part))
}
