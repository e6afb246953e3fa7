//! Sorts the items of a class's folder by student, and gives each file its own name back.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::folder::{Item, Items};
use super::platform::{self, Platform, Prefixed};
use crate::judge::language::Languages;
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
    for (name, item) in items {
        let mut prefixed = Prefixed::parse(&name.to_string_lossy());
        prefixed.take_if(|prefixed| item.is_folder() && prefixed.platform != Platform::Moodle);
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
    let on_blackboard = prefixes.filter(|prefixed| prefixed.platform == Platform::Blackboard);
    let title_len = platform::title_len(on_blackboard.map(|prefixed| &*prefixed.student));
    let student = |parts: Vec<_>| Student { name: row_name(&parts[0], title_len), parts };
    groups.into_values().map(student).collect()
}

fn row_name(first: &Part, title_len: usize) -> OsString {
    match (&first.prefixed, &first.item) {
        (None, _) | (_, Item::Folder(_)) => first.name.clone(),
        (Some(Prefixed { platform: Platform::Blackboard, student, .. }), _) => {
            student[title_len..].into()
        }
        (Some(Prefixed { student, .. }), _) => student.into(),
    }
}

impl Student<'_> {
    /// `tree` is empty, and has the student's path.
    pub fn sources(&self, mut tree: Tree, languages: &Languages) -> Result<Sources> {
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
                        add(&mut tree, without_lateness(name, &path), name, file);
                    }
                    continue;
                }
            };
            match prefixed {
                None => add(&mut tree, name.into(), name, file),
                Some(prefixed) if Some(&prefixed.attempt) != last_attempt => {}
                Some(Prefixed { file: None, .. }) => {}
                Some(Prefixed { platform: Platform::Canvas, file: Some(own), upload, .. }) => {
                    uploads.push((*upload, own.as_str(), file));
                }
                Some(Prefixed { file: Some(own), .. }) => add(&mut tree, own.into(), name, file),
            }
        }
        add_canvas_uploads(&mut tree, uploads, languages);
        Ok(Sources::Folder(tree))
    }
}

/// If `path` is taken, the file goes into a folder named after the `part` that it is from.
fn add(tree: &mut Tree, path: PathBuf, part: &OsStr, file: Location) {
    match tree.files.entry(path) {
        Entry::Vacant(free) => _ = free.insert(file),
        Entry::Occupied(taken) => {
            let path = Path::new(part).join(taken.key());
            tree.files.insert(path, file);
        }
    }
}

fn without_lateness(folder: &OsStr, path: &Path) -> PathBuf {
    let names = folder.to_str().zip(path.to_str()).filter(|_| path.iter().count() == 1);
    let own = names.and_then(|(folder, file)| platform::before_ilias_lateness(folder, file));
    own.map_or(path, Path::new).to_owned()
}

/// A later upload replaces one of the same name, and `a-1.py` is a later `a.py`. But beside an
/// `a-2.py`, and with no `a.py`, it may be a file of its own, and keeps its name.
fn add_canvas_uploads(
    tree: &mut Tree,
    mut uploads: Vec<(u64, &str, Location)>,
    languages: &Languages,
) {
    uploads.sort_by_key(|&(upload, ..)| upload);
    let mut copies: BTreeMap<String, usize> = BTreeMap::new();
    for original in uploads.iter().filter_map(|(_, name, _)| platform::before_canvas_copy(name)) {
        *copies.entry(original).or_default() += 1;
    }
    for (_, name, file) in uploads {
        let original = platform::before_canvas_copy(name).filter(|original| {
            copies[original] == 1 || tree.files.contains_key(Path::new(original))
        });
        // A program may open a data file by either name.
        let is_code =
            languages.for_path(name.as_ref()).is_some() || archive::is_archive(name.as_ref());
        if original.is_none() || !is_code {
            tree.files.insert(name.into(), file.clone());
        }
        tree.files.extend(original.map(|original| (original.into(), file)));
    }
}
