//! Finds the students in a learning platform's export.

mod folder;
mod platform;
mod student;

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

pub use folder::Folder;
use folder::{Item, Items};
use platform::Prefixed;
use student::{Student, is_code};
use vici::escape;

use crate::exclude::Excludes;
use crate::judge::language::{Builder, EntryGlob, EntryRule};
use crate::judge::set::{Sources, Tree, archive};
use crate::judge::{Error, Result};

const MAX_WRAPPERS: usize = 16;
const GROUP: &str = "it holds several students; give each such folder as a PATH, unzipped";
/// What tools leave in a class's folder. Any other folder is a student's, whatever it starts with.
#[rustfmt::skip]
const TOOL_FILES: [&str; 13] = [
    ".git", ".github", ".hg", ".svn", ".idea", ".vscode", ".venv", ".ipynb_checkpoints",
    "__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini", platform::ILIAS_REVIEWS,
];
/// The extensions of the lists that platforms and teachers keep beside the students' work.
const LISTS: [&str; 7] = ["csv", "json", "md", "xls", "xlsx", "yaml", "yml"];
/// Parts of a project go by these names, and students do not.
const PROJECT_NAMES: [&str; 7] = ["build", "include", "lib", "main", "src", "test", "tests"];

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

        let (lists, items): (Items, Items) =
            items.into_iter().partition(|(name, item)| !self.is_work(name, item) && is_list(name));
        ignored.extend(lists.keys().map(|name| path.join(name)));
        let students = self.students(&path, &student::group(items))?;
        Ok(Class { path, students, ignored })
    }

    /// Each one's name and files, for a class in the folder `path`.
    fn students(&self, path: &Path, class: &[Student]) -> Result<Vec<(PathBuf, Result<Sources>)>> {
        let builder = &self.builder;
        let on_canvas = class.iter().filter(|student| student.canvas_uploads(builder) > 0).count();
        let mut students = Vec::new();
        let mut groups = 0;
        for student in class {
            let name = PathBuf::from(&student.name);
            let mut sources = student.sources(self.tree(path.join(&name)), builder);
            if let Ok(Sources::Folder(tree)) = &mut sources {
                tree.files.retain(|path, _| self.excludes.includes_path(&name.join(path), false));
                let code = Vec::from_iter(tree.files.keys().filter(|path| is_code(path, builder)));
                // `lab_3_1001_sum.py` and `lab_3_1002_sum.py` look like two uploads of one student.
                let uploads = student.canvas_uploads(builder);
                if on_canvas == 1
                    && uploads > 1
                    && (code.len() < uploads || self.programs(tree, None) > 1)
                {
                    let doubt = "these files may be one student's from Canvas, or several students'. \
                                 Put each student's into a folder";
                    return Err(Error::for_path(&tree.path, doubt));
                }
                let named =
                    HashSet::<_>::from_iter(code.iter().filter_map(|it| platform::student_in(it)));
                if named.len() > 1 && !platform::is_student_folder(&student.name) {
                    groups += 1;
                    sources = Err(Error::Unsupported(GROUP.into()));
                }
            }
            students.push((name, sources));
        }
        match students.first() {
            Some((name, _)) if groups == class.len() => {
                Err(Error::for_path(&path.join(name), GROUP))
            }
            _ => Ok(students),
        }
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

    /// How many `tree` has, or 0 if it cannot be read.
    fn programs(&self, tree: &Tree, glob: Option<&EntryGlob>) -> usize {
        let rule = EntryRule { glob, ..self.builder.rule };
        Builder { rule, ..self.builder }.count_programs(tree).unwrap_or(0)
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

    /// Whether it is plainly some student's, or holds what is.
    fn is_work(&self, name: &OsStr, item: &Item) -> bool {
        item.is_folder() || is_prefixed(name) || is_code(name.as_ref(), &self.builder)
    }

    fn tree(&self, path: PathBuf) -> Tree {
        Tree { path, excludes: self.excludes.clone(), ..Tree::default() }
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

fn is_prefixed(name: &OsStr) -> bool {
    Prefixed::parse(&name.to_string_lossy()).is_some()
}

/// Whether a file in the class's folder is about the class.
fn is_list(name: &OsStr) -> bool {
    let path = Path::new(name);
    let [stem, extension] = [path.file_stem(), path.extension()].map(Option::unwrap_or_default);
    LISTS.iter().any(|list| extension.eq_ignore_ascii_case(list))
        || ["index", "LICENSE", "README"].iter().any(|list| stem.eq_ignore_ascii_case(list))
}

fn is_project_name(name: &OsStr) -> bool {
    let stem = Path::new(name).file_stem().unwrap_or(name);
    PROJECT_NAMES.iter().any(|part| stem.eq_ignore_ascii_case(part))
}
