//! A folder of an export, on the disk or in a zip. It is listed one level at a time, so that what is
//! in one student's folder is no matter to another's.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use walkdir::WalkDir;

use crate::exclude::Excludes;
use crate::judge::language::files::{MAX_FILES, is_authored, over_limit};
use crate::judge::set::Location;
use crate::judge::set::archive::{Entry, Listing};
use crate::judge::{Error, Result};

#[derive(Clone)]
pub struct Folder<'a> {
    /// The folder or the zip that it is in.
    root: PathBuf,
    zip: Option<Rc<Listing>>,
    /// Its path from `root`.
    inside: PathBuf,
    excludes: &'a Excludes,
}

#[derive(Clone)]
pub enum Item<'a> {
    Folder(Folder<'a>),
    /// An error if it cannot be told which file has the name.
    File(Result<Location>),
}

/// By name.
pub type Items<'a> = BTreeMap<OsString, Item<'a>>;

impl Item<'_> {
    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder(_))
    }
}

impl<'a> Folder<'a> {
    pub fn on_disk(root: &Path, excludes: &'a Excludes) -> Self {
        Self { root: root.to_owned(), zip: None, inside: PathBuf::new(), excludes }
    }

    pub fn of_zip(zip: &Location, excludes: &'a Excludes) -> Result<Self> {
        let listing = Some(Rc::new(Listing::of_zip(zip)?));
        Ok(Self { zip: listing, ..Self::on_disk(zip.path(), excludes) })
    }

    /// As messages show it.
    pub fn path(&self) -> PathBuf {
        self.root.iter().chain(&self.inside).collect()
    }

    /// What is directly in it. The links here are the user's, and are followed.
    pub fn items(&self) -> Result<Items<'a>> {
        let mut items = Items::new();
        if let Some(zip) = &self.zip {
            for (path, entry) in zip.entries_in(&self.inside) {
                let name = path.iter().next().unwrap_or_default();
                if path != name || matches!(entry, Entry::Folder) {
                    items.insert(name.into(), Item::Folder(self.child(name)));
                } else {
                    let file = zip.file(&self.inside.join(name), Path::new(""));
                    let dangling = || Location::Dangling(self.path().join(name));
                    let file = file.map(|file| file.map_or_else(dangling, Location::clone));
                    items.insert(name.into(), Item::File(file));
                }
            }
        } else {
            for entry in WalkDir::new(self.path()).min_depth(1).max_depth(1) {
                let entry = entry.map_err(|error| Error::for_path(&self.path(), error))?;
                let (name, path) = (entry.file_name(), entry.path());
                if !self.excludes.includes(&self.root, &entry) {
                    continue;
                } else if path.is_dir() {
                    items.insert(name.into(), Item::Folder(self.child(name)));
                } else if path.is_file() || !path.exists() {
                    items.insert(name.into(), Item::File(Ok(Location::Disk(path.into()))));
                }
            }
        }
        items.retain(|name, item| {
            self.excludes.includes_path(&self.inside.join(name), item.is_folder())
        });
        Ok(items)
    }

    /// The files at any depth of a student's folder. A link counts only if it leads to one of them,
    /// since it could lead to a classmate's work or to the answers.
    pub fn files(&self) -> Result<Vec<(PathBuf, Location)>> {
        let files = match &self.zip {
            Some(zip) => self.files_in_zip(zip).map_err(Error::into_unsupported),
            None => self.files_on_disk(),
        };
        files.and_then(|files| if files.len() > MAX_FILES { Err(over_limit()) } else { Ok(files) })
    }

    fn files_in_zip(&self, zip: &Listing) -> Result<Vec<(PathBuf, Location)>> {
        let mut files = Vec::new();
        for (path, _) in zip.entries_in(&self.inside).filter(|(path, _)| is_authored(path)) {
            let whole = self.inside.join(path);
            if files.len() <= MAX_FILES && self.excludes.includes_path(&whole, false) {
                let file = zip.file(&whole, &self.inside)?;
                files.extend(file.map(|file| (path.to_owned(), file.clone())));
            }
        }
        Ok(files)
    }

    fn files_on_disk(&self) -> Result<Vec<(PathBuf, Location)>> {
        let folder = self.path();
        let real = folder.canonicalize().map_err(|error| Error::for_path(&folder, error))?;
        let leads_to_own_file = |link: &Path| {
            link.canonicalize().is_ok_and(|target| target.starts_with(&real) && target.is_file())
        };
        let mut files = Vec::new();
        for entry in WalkDir::new(&folder).min_depth(1).into_iter().filter_entry(|entry| {
            is_authored(entry.file_name().as_ref()) && self.excludes.includes(&self.root, entry)
        }) {
            let entry = entry.map_err(|error| Error::for_path(&folder, error))?;
            let path = entry.path();
            if entry.file_type().is_file() || (entry.path_is_symlink() && leads_to_own_file(path)) {
                let inside = path.strip_prefix(&folder).unwrap_or(path);
                files.push((inside.to_owned(), Location::Disk(path.to_owned())));
            }
            if files.len() > MAX_FILES {
                break;
            }
        }
        Ok(files)
    }

    fn child(&self, name: &OsStr) -> Self {
        Self { inside: self.inside.join(name), ..self.clone() }
    }
}
