//! Turns the paths on the command line into a list of inputs.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use same_file::Handle;
use vici::caesar::is_binary;
use vici::{Compression, Error, Input, Output, escape};
use walkdir::{DirEntry, WalkDir};

use super::journal;
use super::request::{Request, Target, Walk};
use crate::natural;
use crate::status::{Failure, Result, if_accessible, log};

const VERSION_CONTROL: [&str; 8] =
    [".git", ".hg", ".svn", ".bzr", ".jj", ".pijul", "_darcs", "CVS"];

#[derive(Default)]
pub struct Inputs {
    pub entries: Vec<Entry>,
    /// The folders that were named.
    pub folders: Vec<PathBuf>,
    /// The symlinks in them that were not followed, as their targets would be replaced.
    pub links: Vec<PathBuf>,
    /// The named paths that `--exclude` leaves out.
    pub excluded: Vec<PathBuf>,
    /// The unfinished outputs that were skipped.
    pub temporaries: Vec<PathBuf>,
}

impl Inputs {
    /// No path, or `-`, is stdin. A folder stands for its files, in natural order.
    pub fn find(request: &Request) -> Self {
        let mut inputs = Self::default();
        if let Some(text) = &request.text {
            let kind = EntryKind::Text(text.as_encoded_bytes().into());
            inputs.entries.push(Entry::with_kind("--text".into(), kind, 0));
        } else if request.paths.is_empty() {
            inputs.entries.push(Entry::new(None));
        }
        for path in &request.paths {
            let entry = Entry::new(Some(path));
            let is_folder = entry.kind == EntryKind::Folder;
            // The globs are meant for what is in a lone folder.
            let by_name = !is_folder || request.paths.len() > 1;
            let is_named = entry.kind != EntryKind::Stdin;
            if is_named && !request.excludes.includes_named(path, is_folder, by_name) {
                inputs.excluded.push(path.clone());
            } else if is_folder && request.walk != Walk::Never {
                inputs.walk(path, request);
            } else {
                inputs.entries.push(entry);
            }
        }
        inputs
    }

    /// Symlinks to folders are skipped, as are FIFOs and devices.
    fn walk(&mut self, folder: &Path, request: &Request) {
        let is_walked = |found: &DirEntry| {
            // A submodule's `.git` is a file.
            let is_repository = found.depth() > 0 && is_version_control(found.file_name());
            request.walk == Walk::Unfiltered
                || (!is_repository && request.excludes.includes(folder, found))
        };
        let mut entries = Vec::new();
        for found in WalkDir::new(folder).into_iter().filter_entry(is_walked) {
            let found = match found {
                Ok(found) => found,
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    let cause = error.into_io_error().unwrap_or(io::ErrorKind::Other.into());
                    entries.push(Entry::unusable(&path, Failure::reading(&path, cause)));
                    continue;
                }
            };
            let depth = found.depth();
            if depth > 0 && found.path_is_symlink() && matches!(request.target, Target::InPlace) {
                self.links.push(found.into_path());
            } else if is_input(&found, request.walk) {
                let entry = Entry::with_kind(found.into_path(), EntryKind::File, depth);
                entries.push(Entry { is_found: true, ..entry });
            } else if Output::is_temporary(found.path()) {
                self.temporaries.push(found.into_path());
            }
        }
        if entries.is_empty() && request.walk == Walk::CaseFiles {
            let failure = Failure::with_path(folder, "this folder has no .in files");
            entries.push(Entry::unusable(folder, failure));
        }
        let prefix_len = folder.as_os_str().len();
        natural::sort(&mut entries, |entry| {
            entry.path.as_os_str().as_encoded_bytes().get(prefix_len..).unwrap_or_default()
        });
        self.entries.extend(entries);
        self.folders.push(folder.to_owned());
    }
}

/// Says in one line which of the `entries` have been [left out](Entry::leave_out).
pub fn report_left_out(entries: &[Entry]) {
    let left_out: Vec<_> = entries.iter().filter(|entry| entry.is_left_out()).collect();
    let (files, them) = match left_out.len() {
        0 => return,
        1 => ("1 file that is".into(), "it"),
        count => (format!("{count} files that are"), "them"),
    };
    let names = some_names(left_out.iter().map(|entry| entry.path.as_path()));
    log(format_args!("left out {files} not text (--binary takes {them}): {names}"));
}

/// The first few `paths`.
pub fn some_names<'a>(mut paths: impl Iterator<Item = &'a Path>) -> String {
    let mut names: Vec<_> = paths.by_ref().take(3).map(escape::path).collect();
    names.extend(paths.next().map(|_| "...".into()));
    names.join(", ")
}

fn is_version_control(name: &OsStr) -> bool {
    VERSION_CONTROL.iter().any(|&known| name == known)
}

fn is_input(found: &DirEntry, walk: Walk) -> bool {
    // A dangling symlink counts, so that it is reported.
    let target_is_file = || found.path().metadata().ok().is_none_or(|target| target.is_file());
    let is_file = found.file_type().is_file() || (found.path_is_symlink() && target_is_file());
    match walk {
        Walk::CaseFiles => is_file && is_case_file(found.file_name()),
        _ => is_file && !is_internal(found.path()),
    }
}

fn is_case_file(name: &OsStr) -> bool {
    let ends_with_in =
        |name: &OsStr| matches!(name.as_encoded_bytes(), [.., b'.', b'i' | b'I', b'n' | b'N']);
    let stem = || Compression::of_name(name).and(Path::new(name).file_stem());
    // macOS leaves a `._X.in` of its own beside each file that it copies.
    !name.as_encoded_bytes().starts_with(b"._")
        && (ends_with_in(name) || stem().is_some_and(ends_with_in))
}

/// Whether `path` is a run's unfinished output or its journal, which are no inputs.
pub fn is_internal(path: &Path) -> bool {
    // This rules out most paths without parsing them.
    let may_be = memchr::memmem::find(path.as_os_str().as_encoded_bytes(), b".vici-").is_some();
    may_be && (Output::is_temporary(path) || journal::is_journal(path))
}

pub struct Entry {
    pub path: PathBuf,
    pub kind: EntryKind,
    /// The file's canonical path, if its result is to replace it.
    pub replaced: Option<PathBuf>,
    /// How many of the path's last components lie below the argument that it came from.
    depth: usize,
    /// It was found in a folder, and not named.
    pub is_found: bool,
    is_left_out: AtomicBool,
}

#[derive(PartialEq, Eq)]
pub enum EntryKind {
    Stdin,
    /// A string from the command line.
    Text(Vec<u8>),
    File,
    Folder,
    /// A FIFO or device, or a path that will fail to open.
    Other,
    /// It is not read, and fails with this when its turn comes.
    Unusable(Failure),
}

impl Entry {
    pub fn new(path: Option<&PathBuf>) -> Self {
        let Some(path) = path.filter(|&path| path != Path::new("-")) else {
            return Self::with_kind("-".into(), EntryKind::Stdin, 1);
        };
        let kind = match if_accessible(path.metadata()) {
            Ok(Some(found)) if found.is_file() => EntryKind::File,
            Ok(Some(found)) if found.is_dir() => EntryKind::Folder,
            Ok(_) => EntryKind::Other,
            Err(error) => EntryKind::Unusable(Failure::reading(path, error)),
        };
        Self::with_kind(path.clone(), kind, 1)
    }

    pub fn unusable(path: &Path, failure: Failure) -> Self {
        Self::with_kind(path.to_owned(), EntryKind::Unusable(failure), 0)
    }

    fn with_kind(path: PathBuf, kind: EntryKind, depth: usize) -> Self {
        Self { path, kind, replaced: None, depth, is_found: false, is_left_out: false.into() }
    }

    pub fn name(&self) -> String {
        if self.kind == EntryKind::Stdin {
            "standard input".into()
        } else {
            escape::path(&self.path)
        }
    }

    /// The input, decompressed if it needs that.
    pub fn open(&self) -> Result<Input<'static>> {
        self.open_for(&Request::default())
    }

    /// The same, as far as `request` allows it.
    pub fn open_for(&self, request: &Request) -> Result<Input<'static>> {
        self.decode(self.open_raw(&mut |_| Ok(()))?, request)
    }

    /// Leaves it out if it is a folder's binary file and `request` takes only text. Returns whether it has.
    pub fn leave_out(&self, request: &Request, input: &mut Input<'_>) -> Result<bool> {
        if self.is_found && request.only_text {
            self.is_left_out.store(is_binary(input).map_err(|error| self.failed(error))?, Relaxed);
        }
        Ok(self.is_left_out())
    }

    pub fn is_left_out(&self) -> bool {
        self.is_left_out.load(Relaxed)
    }

    /// The bytes as they are. `inspect` sees a named file before any of it is read.
    pub fn open_raw(
        &self,
        inspect: &mut dyn FnMut(&File) -> io::Result<()>,
    ) -> Result<Input<'static>> {
        let input = match &self.kind {
            EntryKind::Stdin => Input::stdin(),
            EntryKind::Text(text) => Ok(Input::from_reader(io::Cursor::new(text.clone()))),
            EntryKind::File | EntryKind::Folder | EntryKind::Other => {
                let file = File::open(&self.path).and_then(|file| inspect(&file).map(|()| file));
                file.map_err(Error::Read).and_then(Input::from_file)
            }
            EntryKind::Unusable(failure) => return Err(failure.clone()),
        };
        input.map_err(|error| self.failed(error))
    }

    /// Decompresses this entry's `raw` input, if `request` allows it.
    pub fn decode(&self, raw: Input<'static>, request: &Request) -> Result<Input<'static>> {
        if request.raw || matches!(self.kind, EntryKind::Text(_)) {
            return Ok(raw);
        }
        raw.decompress_named(&self.path).map_err(|error| self.failed(error))
    }

    /// Fails as opening it would, as far as its metadata shows.
    pub fn check(&self) -> Result<()> {
        match &self.kind {
            EntryKind::Stdin | EntryKind::Text(_) => Ok(()),
            EntryKind::Unusable(failure) => Err(failure.clone()),
            _ => self.path.metadata().map(drop).map_err(|error| self.failed(Error::Read(error))),
        }
    }

    /// Has it fail when its turn comes.
    pub fn refuse(&mut self, reason: &str) {
        self.kind = EntryKind::Unusable(self.failure(reason));
    }

    pub fn failure(&self, reason: &str) -> Failure {
        Failure::Message(format!("{}: {reason}", self.name()))
    }

    pub fn failed(&self, error: Error) -> Failure {
        Failure::named(&self.name(), error)
    }

    /// Whether this is the regular file that `other` has open.
    pub fn is_same_file(&self, other: &Handle) -> Result<bool> {
        Ok(match self.kind {
            EntryKind::Stdin => {
                Handle::stdin().map_err(|error| self.failed(Error::Read(error)))? == *other
            }
            EntryKind::Text(_) => false,
            _ => regular_file(&self.path)?.as_ref() == Some(other),
        })
    }

    /// The size on disk, if it is a file.
    pub fn size(&self) -> Option<u64> {
        if self.kind == EntryKind::File { Some(self.path.metadata().ok()?.len()) } else { None }
    }

    /// The folders that the walk went through to find it, from its own up to the one that was named.
    pub fn walked_folders(&self) -> impl Iterator<Item = &Path> {
        self.path.ancestors().skip(1).take(if self.is_found { self.depth } else { 0 })
    }

    /// Where this input goes in a mirror of its tree in `folder`.
    pub fn mirror_path(&self, folder: &Path) -> PathBuf {
        let above = self.path.components().count().saturating_sub(self.depth);
        folder.components().chain(self.path.components().skip(above)).collect()
    }
}

/// Nothing else can be harmed by being both input and output, and opening a FIFO would wait.
pub fn regular_file(path: &Path) -> Result<Option<Handle>> {
    let failed = |error| Failure::reading(path, error);
    match if_accessible(path.metadata()).map_err(failed)? {
        Some(found) if found.is_file() => if_accessible(Handle::from_path(path)).map_err(failed),
        _ => Ok(None),
    }
}
