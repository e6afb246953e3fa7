//! Sorts the items of a class's folder by student, and gives each file its own name back.

use std::collections::{BTreeMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::folder::{Item, Items};
use super::platform::{self, Prefixed};
use crate::judge::language::Builder;
use crate::judge::set::{Location, Sources, Tree, archive};
use crate::judge::{Error, Result};

/// One of the items that a student has in the class's folder.
struct Part<'a> {
    name: OsString,
    item: Item<'a>,
    prefixed: Option<Prefixed>,
}

pub struct Student<'a> {
    /// Of the row.
    pub name: OsString,
    parts: Vec<Part<'a>>,
}

/// What the items of one student have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Name(OsString),
    Prefix(String),
}

pub fn group(items: Items<'_>) -> Vec<Student<'_>> {
    let mut groups: BTreeMap<Key, Vec<Part>> = BTreeMap::new();
    for Part { name, item, prefixed } in parts(items) {
        // An archive may lie beside the folder that it was unpacked to, which sorts before it.
        let unpacked = archive::stem(name.as_ref()).map(|stem| Key::Name(stem.into()));
        let key = match (&prefixed, unpacked.filter(|key| groups.contains_key(key))) {
            (_, Some(key)) => key,
            (Some(prefixed), None) => Key::Prefix(prefixed.student.clone()),
            (None, None) => Key::Name(name.clone()),
        };
        groups.entry(key).or_default().push(Part { name, item, prefixed });
    }

    let prefixes = groups.values().filter_map(|parts| parts[0].prefixed.as_ref());
    let on_blackboard = prefixes.filter(|prefixed| prefixed.attempt.is_some());
    let title_len = platform::title_len(on_blackboard.map(|prefixed| &*prefixed.student));
    let student = |parts: Vec<_>| Student { name: row_name(&parts[0], title_len), parts };
    groups.into_values().map(student).collect()
}

fn parts(items: Items<'_>) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    for (name, item) in items {
        let mut prefixed = Prefixed::parse(&name.to_string_lossy());
        prefixed.take_if(|_| item.is_folder() && !platform::is_surely_student_folder(&name));
        parts.push(Part { name, item, prefixed });
    }
    // Canvas gives each upload its own number, so names such as `lab_1_2_ann.py` and `lab_1_2_bob.py`
    // are not from Canvas.
    let is_from_canvas = |prefixed: &Prefixed| prefixed.upload.is_some();
    let mut uploads = parts.iter().flat_map(|part| &part.prefixed).filter(|it| is_from_canvas(it));
    let mut seen = HashSet::new();
    if !uploads.all(|it| seen.insert((it.student.clone(), it.upload))) {
        parts.iter_mut().for_each(|part| _ = part.prefixed.take_if(|it| is_from_canvas(it)));
    }
    parts
}

fn row_name(first: &Part, title_len: usize) -> OsString {
    match (&first.prefixed, &first.item) {
        (None, _) | (_, Item::Folder(_)) => first.name.clone(),
        (Some(Prefixed { student, attempt: Some(_), .. }), _) => student[title_len..].into(),
        (Some(Prefixed { student, .. }), _) => student.into(),
    }
}

impl Student<'_> {
    /// How many sources and archives it has with names as Canvas gives them.
    pub fn canvas_uploads(&self, builder: &Builder) -> usize {
        let is_upload = |part: &&Part| {
            part.prefixed.as_ref().is_some_and(|prefixed| prefixed.upload.is_some())
                && is_code(part.name.as_ref(), builder)
        };
        self.parts.iter().filter(is_upload).count()
    }

    /// `tree` is empty, and has the student's path.
    pub fn sources(&self, mut tree: Tree, builder: &Builder) -> Result<Sources> {
        if let [Part { name, item: Item::File(file), prefixed: None }] = &self.parts[..]
            && !archive::is_archive(name.as_ref())
        {
            return file.clone().map(Sources::File).map_err(Error::into_unsupported);
        }
        let prefixes = self.parts.iter().filter_map(|part| part.prefixed.as_ref());
        let last_attempt = prefixes.map(|prefixed| &prefixed.attempt).max();
        let mut uploads = Vec::new();
        for Part { name, item, prefixed } in &self.parts {
            let file = match item {
                Item::File(file) => file.clone().map_err(Error::into_unsupported)?,
                Item::Folder(folder) => {
                    for (path, file) in folder.files()? {
                        for path in names_for(&path, on_time(name, &path), builder) {
                            add(&mut tree, path, name, file.clone());
                        }
                    }
                    continue;
                }
            };
            match prefixed {
                None => add(&mut tree, name.into(), name, file),
                Some(prefixed) if Some(&prefixed.attempt) != last_attempt => {}
                Some(Prefixed { file: None, .. }) => {}
                Some(Prefixed { file: Some(own), upload: Some(upload), .. }) => {
                    uploads.push((*upload, own.as_str(), file));
                }
                Some(Prefixed { file: Some(own), .. }) => add(&mut tree, own.into(), name, file),
            }
        }
        add_canvas_uploads(&mut tree, uploads, builder);
        Ok(Sources::Folder(tree))
    }
}

/// If `path` is taken, the file goes into a folder named after the `part` that it is from.
fn add(tree: &mut Tree, path: PathBuf, part: &OsStr, file: Location) {
    let path = if tree.files.contains_key(&path) { Path::new(part).join(path) } else { path };
    tree.files.insert(path, file);
}

/// The name that the file at `path` in `folder` had before it was marked as late, if it was.
fn on_time(folder: &OsStr, path: &Path) -> Option<String> {
    let (folder, file) = folder.to_str().zip(path.to_str()).filter(|_| path.iter().count() == 1)?;
    platform::before_ilias_lateness(folder, file).map(String::from)
}

/// The names for a file that a platform seems to have renamed from `original`. Data gets both, since
/// the program may open it by either. A source keeps a name that `--entry` asks for.
fn names_for(name: &Path, original: Option<String>, builder: &Builder) -> Vec<PathBuf> {
    let Some(original) = original.map(PathBuf::from) else { return vec![name.into()] };
    if !is_code(name, builder) {
        vec![name.into(), original]
    } else if builder.rule.matches(name) && !builder.rule.matches(&original) {
        vec![name.into()]
    } else {
        vec![original]
    }
}

pub fn is_code(name: &Path, builder: &Builder) -> bool {
    builder.languages.for_path(name).is_some() || archive::is_archive(name)
}

/// A later upload replaces one of the same name. `a-2.py` is a later `a.py` if it is the only one of
/// them, or if `a.py` and `a-1.py` are there too. Otherwise it may be a file of its own.
fn add_canvas_uploads(tree: &mut Tree, mut uploads: Vec<(u64, &str, Location)>, builder: &Builder) {
    uploads.sort_by_key(|&(upload, ..)| upload);
    let names: HashSet<&str> = uploads.iter().map(|&(_, name, _)| name).collect();
    let mut copies: BTreeMap<String, usize> = BTreeMap::new();
    for (original, _) in names.iter().filter_map(|name| platform::before_canvas_copy(name)) {
        *copies.entry(original).or_default() += 1;
    }
    let is_copy = |(original, number): &(String, usize)| match names.contains(original.as_str()) {
        true => *number <= copies[original],
        false => copies[original] == 1,
    };
    for (_, name, file) in uploads {
        let original = platform::before_canvas_copy(name).filter(is_copy);
        for path in names_for(name.as_ref(), original.map(|(original, _)| original), builder) {
            tree.files.insert(path, file.clone());
        }
    }
}
