//! Finds the students in a learning platform's export.

mod folder;
mod platform;
mod student;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

pub use folder::Folder;
use folder::{Item, Items};
use platform::{FolderName, Prefixed};
use vici::escape;

use crate::exclude::Excludes;
use crate::judge::language::Builder;
use crate::judge::set::{Sources, Tree, archive, is_document};
use crate::judge::{Error, Result};

const MAX_WRAPPERS: usize = 16;
/// What tools leave in a class's folder. Any other folder is a student's, whatever it starts with.
#[rustfmt::skip]
const TOOL_FILES: [&str; 13] = [
    ".git", ".github", ".hg", ".svn", ".idea", ".vscode", ".venv", ".ipynb_checkpoints",
    "__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini", platform::ILIAS_REVIEWS,
];
/// The extensions of the lists that platforms and teachers keep beside the students' work.
const LISTS: [&str; 8] = ["csv", "htm", "html", "json", "xls", "xlsx", "yaml", "yml"];
/// Parts of a project go by these names, and students do not.
const PROJECT_PARTS: [&str; 7] = ["build", "include", "lib", "main", "src", "test", "tests"];

pub struct Export<'a> {
    pub builder: Builder<'a>,
    pub excludes: &'a Excludes,
    /// Whether a file or a folder is what vici writes.
    pub is_output: &'a dyn Fn(&Path) -> bool,
}

pub struct Class {
    /// The folder that the students are in.
    pub path: PathBuf,
    /// By name.
    pub students: Vec<(PathBuf, Result<Sources>)>,
    /// Files that are no student's.
    pub ignored: Vec<PathBuf>,
}

/// A folder that may be the class's.
struct Level<'a> {
    folder: Folder<'a>,
    items: Items<'a>,
}

impl<'a> Export<'a> {
    pub fn read(&self, top: Folder<'a>) -> Result<Class> {
        let mut levels = self.wrappers(top)?;
        levels.truncate(self.class_depth(&levels)? + 1);
        let Level { folder, mut items } = levels.pop().expect("the top is a level");
        let path = folder.path();
        let mut ignored = Vec::new();
        for Level { folder, items } in &levels {
            let beside = items.iter().filter(|(name, item)| !self.is_work(name, item));
            ignored.extend(beside.map(|(name, _)| folder.path().join(name)));
        }
        items.retain(|name, item| self.excludes.includes_path(name.as_ref(), item.is_folder()));
        self.refuse_groups(&path, &items)?;

        let has_folders = items.values().any(Item::is_folder);
        let (lists, items): (Items, Items) = items.into_iter().partition(|(name, item)| {
            !self.is_work(name, item) && is_list(name.as_ref(), has_folders)
        });
        ignored.extend(lists.keys().map(|name| path.join(name)));
        let mut students = Vec::new();
        for student in student::group(items) {
            let name = PathBuf::from(&student.name);
            let mut sources = student.sources(self.tree(path.join(&name)), self.builder.languages);
            if let Ok(Sources::Folder(tree)) = &mut sources {
                tree.files.retain(|path, _| self.excludes.includes_path(&name.join(path), false));
            }
            students.push((name, sources));
        }
        Ok(Class { path, students, ignored })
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
        let is_project = items.keys().any(|name| is_project_part(name));
        let has_several = self.has_several_programs(items);
        if has_several && !has_sources && !is_project {
            return Ok(true);
        }
        let programs = || self.count_programs("".as_ref(), &Item::Folder(folder.clone()));
        if work.len() < 2 || (is_project && !has_several) || (has_sources && programs() == 1) {
            return Ok(false);
        }
        // A folder that was zipped whole, or unzipped into one more.
        if outer.folder.path().file_stem() == folder.path().file_name() {
            return Ok(true);
        }
        Err(ambiguous(&folder.path(), "this may be a class or one student's work"))
    }

    /// No row may stand for a group of students.
    fn refuse_groups(&self, path: &Path, items: &Items<'a>) -> Result<()> {
        let inner = |(name, item): (&OsString, &Item<'a>)| self.enter(name, item);
        let is_moodle_group = |level: &Level| {
            let names = level.items.keys().filter_map(|name| FolderName::parse(name));
            names.filter(|&name| name == FolderName::Moodle).count() > 1
        };
        let folders = items.iter().filter(|(_, item)| item.is_folder());
        if let Some(group) = folders.filter_map(inner).find(is_moodle_group) {
            return Err(ambiguous(&group.folder.path(), "this holds several students"));
        }
        let parts = Vec::from_iter(items.iter().filter(|(name, item)| is_part(name, item)));
        let is_group = |part| inner(part).is_some_and(|it| self.has_several_programs(&it.items));
        if parts.len() > 1 && parts.into_iter().all(is_group) {
            return Err(ambiguous(path, "each folder here may be a class or one student's work"));
        }
        Ok(())
    }

    /// Whether several of the folders and archives among `items` each have a program.
    fn has_several_programs(&self, items: &Items) -> bool {
        let parts =
            items.iter().filter(|(name, item)| is_part(name, item) && !is_project_part(name));
        parts.filter(|(name, item)| self.count_programs(name.as_ref(), item) > 0).nth(1).is_some()
    }

    /// In a folder or an archive that would be at `path` in a submission. None if it cannot be read.
    fn count_programs(&self, path: &Path, item: &Item) -> usize {
        let files = match item {
            Item::File(file) => file.clone().map(|file| vec![(PathBuf::new(), file)]),
            Item::Folder(folder) => folder.files(),
        };
        let mut tree = self.tree(PathBuf::new());
        for (inside, file) in files.unwrap_or_default() {
            tree.files.insert(path.iter().chain(&inside).collect(), file);
        }
        self.builder.count_programs(&tree).unwrap_or(0)
    }

    /// The inside of a folder or a zip, unless that is surely one student's or cannot be read.
    fn enter(&self, name: &OsStr, item: &Item<'a>) -> Option<Level<'a>> {
        let is_student = FolderName::parse(name).is_some_and(|name| name != FolderName::Ilias);
        let folder = match item {
            Item::Folder(folder) if !is_student => folder.clone(),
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

    /// Whether it is plainly some student's, or holds what is.
    fn is_work(&self, name: &OsStr, item: &Item) -> bool {
        is_part(name, item)
            || is_prefixed(name)
            || self.builder.languages.for_path(name.as_ref()).is_some()
    }

    fn tree(&self, path: PathBuf) -> Tree {
        Tree { path, excludes: self.excludes.clone(), ..Tree::default() }
    }
}

fn ambiguous(folder: &Path, doubt: &str) -> Error {
    Error::Failed(format!(
        "{}: {doubt}. Give a class's own folder as the PATH, or name a student's program with --entry",
        escape::path(folder)
    ))
}

/// Whether it is a folder or an archive.
fn is_part(name: &OsStr, item: &Item) -> bool {
    item.is_folder() || archive::is_archive(name.as_ref())
}

/// Whether a platform has named it for a student.
fn is_marked((name, item): (&OsString, &Item)) -> bool {
    if item.is_folder() { FolderName::parse(name).is_some() } else { is_prefixed(name) }
}

fn is_prefixed(name: &OsStr) -> bool {
    Prefixed::parse(&name.to_string_lossy()).is_some()
}

/// Whether a file in the class's folder is about the class. Among loose files, a text is an answer.
fn is_list(path: &Path, has_folders: bool) -> bool {
    let extension = path.extension().unwrap_or_default();
    LISTS.iter().any(|list| extension.eq_ignore_ascii_case(list))
        || (has_folders && is_document(path))
}

fn is_project_part(name: &OsStr) -> bool {
    let stem = Path::new(name).file_stem().unwrap_or(name);
    PROJECT_PARTS.iter().any(|part| stem.eq_ignore_ascii_case(part))
}
