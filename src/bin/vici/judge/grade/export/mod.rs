//! Finds the students in a learning platform's export.

mod folder;
mod platform;
mod student;
mod wrappers;

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub use folder::Folder;
use folder::{Item, Items};
use platform::is_prefixed;
use student::{Student, is_code};
use wrappers::Level;

use crate::exclude::Excludes;
use crate::judge::language::{Builder, EntryGlob, EntryRule};
use crate::judge::set::{Sources, Tree};
use crate::judge::{Error, Result};
use crate::natural;

const GROUP: &str = "it holds several students; give each such folder as a PATH, unzipped";
/// The extensions of the lists that platforms and teachers keep beside the students' work.
const LISTS: [&str; 7] = ["csv", "json", "md", "xls", "xlsx", "yaml", "yml"];

pub struct Export<'a> {
    pub builder: Builder<'a>,
    pub excludes: &'a Excludes,
    /// Whether a file or a folder is what vici writes.
    pub is_output: &'a dyn Fn(&Path) -> bool,
}

/// A submission that has no expectation yet.
pub struct Found {
    /// Its path from the folder or the zip that it was found in.
    pub name: PathBuf,
    pub path: PathBuf,
    pub sources: Result<Sources>,
}

impl<'a> Export<'a> {
    /// The students, in natural order. The files that are no student's go to `ignored`.
    pub fn read(&self, top: Folder<'a>, ignored: &mut Vec<PathBuf>) -> Result<Vec<Found>> {
        let Level { folder, items } = self.find_class(top, ignored)?;
        let path = folder.path();
        let (lists, items): (Items, Items) =
            items.into_iter().partition(|(name, item)| !self.is_work(name, item) && is_list(name));
        ignored.extend(lists.keys().map(|name| path.join(name)));
        let mut students = self.students(&path, &student::group(items))?;
        natural::sort(&mut students, |student| student.name.as_os_str().as_encoded_bytes());
        Ok(students)
    }

    /// For a class in the folder `path`.
    fn students(&self, path: &Path, class: &[Student]) -> Result<Vec<Found>> {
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
            students.push(Found { path: path.join(&name), name, sources });
        }
        match students.first() {
            Some(first) if groups == class.len() => Err(Error::for_path(&first.path, GROUP)),
            _ => Ok(students),
        }
    }

    /// How many `tree` has, or 0 if it cannot be read.
    fn programs(&self, tree: &Tree, glob: Option<&EntryGlob>) -> usize {
        let rule = EntryRule { glob, ..self.builder.rule };
        Builder { rule, ..self.builder }.count_programs(tree).unwrap_or(0)
    }

    /// Whether it is plainly some student's, or holds what is.
    fn is_work(&self, name: &OsStr, item: &Item) -> bool {
        item.is_folder() || is_prefixed(name) || is_code(name.as_ref(), &self.builder)
    }

    fn tree(&self, path: PathBuf) -> Tree {
        Tree { path, excludes: self.excludes.clone(), ..Tree::default() }
    }
}

/// Whether a file in the class's folder is about the class.
fn is_list(name: &OsStr) -> bool {
    let path = Path::new(name);
    let [stem, extension] = [path.file_stem(), path.extension()].map(Option::unwrap_or_default);
    LISTS.iter().any(|list| extension.eq_ignore_ascii_case(list))
        || ["index", "LICENSE", "README"].iter().any(|list| stem.eq_ignore_ascii_case(list))
}
