//! Turns the paths on the command line into a list of inputs.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;
use vici::{Compression, Input, Output, escape};
use walkdir::{DirEntry, WalkDir};

use super::journal;
use crate::exclude::Excludes;
use crate::natural;
use crate::status::{Failure, Result, if_accessible};

const VERSION_CONTROL: [&str; 8] =
    [".git", ".hg", ".svn", ".bzr", ".jj", ".pijul", "_darcs", "CVS"];

pub struct Entry {
    pub path: PathBuf,
    pub kind: Kind,
    /// The file's real place, if its result is to replace it.
    pub replaced: Option<PathBuf>,
    /// How many of the path's last components lie below the argument that it came from.
    depth: usize,
}

#[derive(PartialEq, Eq)]
pub enum Kind {
    Stdin,
    /// A string from the command line.
    Text(Vec<u8>),
    File,
    Folder,
    /// A FIFO or device, or a name that opening will find fault with.
    Other,
    /// It is not to be read, and this is why.
    Unusable(Failure),
}

/// Which files of a folder are inputs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Wanted {
    /// None: the command takes one file.
    #[default]
    Nothing,
    All,
    /// `X.in`, compressed or not.
    Cases,
}

#[derive(Default)]
pub struct Inputs {
    pub entries: Vec<Entry>,
    /// The folders that were named.
    pub folders: Vec<PathBuf>,
    /// The version-control folders that some entries lie in.
    pub repositories: Vec<PathBuf>,
    /// The unfinished outputs that were passed over.
    pub temporaries: Vec<PathBuf>,
}

impl Inputs {
    /// No path, or `-`, is standard input. A folder stands for its files, in natural order.
    pub fn find(paths: &[PathBuf], wanted: Wanted, excludes: &Excludes) -> Self {
        let mut inputs = Self::default();
        for entry in paths.iter().map(|path| Entry::new(Some(path))) {
            match entry.kind {
                Kind::Folder if wanted != Wanted::Nothing => {
                    inputs.walk(&entry.path, wanted, excludes)
                }
                _ => inputs.entries.push(entry),
            }
        }
        if paths.is_empty() {
            inputs.entries.push(Entry::new(None));
        }
        inputs
    }

    pub fn of_text(text: OsString) -> Self {
        let entry = Entry {
            path: "--text".into(),
            kind: Kind::Text(text.into_encoded_bytes()),
            replaced: None,
            depth: 0,
        };
        Self { entries: vec![entry], ..Self::default() }
    }

    /// Links to files are followed. Links to folders, FIFOs and devices are passed over.
    fn walk(&mut self, folder: &Path, wanted: Wanted, excludes: &Excludes) {
        let (mut entries, mut repositories) = (Vec::new(), Vec::new());
        let entry = |path, kind, depth| Entry { path, kind, replaced: None, depth };
        for found in
            WalkDir::new(folder).into_iter().filter_entry(|found| excludes.takes(folder, found))
        {
            match found {
                Ok(found) => {
                    // A submodule's `.git` is a file.
                    let name = found.file_name();
                    if VERSION_CONTROL.iter().any(|&known| name == known) {
                        repositories.push((entries.len(), found.path().to_owned()));
                    }
                    if leads_to_file(&found) && wanted.takes(found.path(), name) {
                        let depth = found.depth();
                        entries.push(entry(found.into_path(), Kind::File, depth));
                    } else if Output::is_temporary(found.path()) {
                        self.temporaries.push(found.into_path());
                    }
                }
                Err(error) => {
                    let (path, depth) = (error.path().unwrap_or(folder).to_owned(), error.depth());
                    let cause =
                        error.into_io_error().unwrap_or_else(|| io::ErrorKind::Other.into());
                    let failure = Failure::of(&escape::path(&path), vici::Error::Read(cause));
                    entries.push(entry(path, Kind::Unusable(failure), depth));
                }
            }
        }
        repositories.retain(|(next, path)| {
            entries.get(*next).is_some_and(|first| first.path.starts_with(path))
        });
        let real = folder.canonicalize().unwrap_or_default();
        let above =
            real.ancestors().find(|above| VERSION_CONTROL.iter().any(|name| above.ends_with(name)));
        if let (Some(above), []) = (above, &repositories[..]) {
            repositories.push((0, above.to_owned()));
        }
        if entries.is_empty() && wanted == Wanted::Cases {
            let mut empty = entry(folder.to_owned(), Kind::Other, 0);
            empty.refuse("this folder has no .in files");
            entries.push(empty);
        }
        let shared = folder.as_os_str().len();
        natural::sort(&mut entries, |entry| {
            entry.path.as_os_str().as_encoded_bytes().get(shared..).unwrap_or_default()
        });
        self.entries.extend(entries);
        self.folders.push(folder.to_owned());
        self.repositories.extend(repositories.into_iter().map(|(_, path)| path));
    }
}

/// A link to nowhere counts, so that it is reported.
fn leads_to_file(found: &DirEntry) -> bool {
    let is_linked_file = || fs::metadata(found.path()).ok().is_none_or(|target| target.is_file());
    found.file_type().is_file() || (found.path_is_symlink() && is_linked_file())
}

/// Whether `path` is a run's unfinished output or its journal, which are no inputs.
pub fn is_vicis_own(path: &Path) -> bool {
    // Most names are done with here, without being taken apart.
    let may_be = memchr::memmem::find(path.as_os_str().as_encoded_bytes(), b".vici-").is_some();
    may_be && (Output::is_temporary(path) || journal::is_journal(path))
}

impl Entry {
    pub fn new(path: Option<&PathBuf>) -> Self {
        let path = path.cloned().unwrap_or_else(|| "-".into());
        let kind = match (path != Path::new("-")).then(|| if_accessible(fs::metadata(&path))) {
            None => Kind::Stdin,
            Some(Ok(Some(found))) if found.is_file() => Kind::File,
            Some(Ok(Some(found))) if found.is_dir() => Kind::Folder,
            Some(Ok(_)) => Kind::Other,
            Some(Err(error)) => {
                Kind::Unusable(Failure::of(&escape::path(&path), vici::Error::Read(error)))
            }
        };
        Self { path, kind, replaced: None, depth: 1 }
    }

    /// It stands for no file, and fails when its turn comes.
    pub fn of_failure(failure: Failure) -> Self {
        Self { path: PathBuf::new(), kind: Kind::Unusable(failure), replaced: None, depth: 0 }
    }

    pub fn name(&self) -> String {
        if self.kind == Kind::Stdin { "standard input".into() } else { escape::path(&self.path) }
    }

    /// The input, decompressed if it needs that.
    pub fn open(&self) -> Result<Input<'static>> {
        self.open_as_is(|_| Ok(()))?
            .decompress_named(&self.path)
            .map_err(|error| self.failed(error))
    }

    /// The bytes as they are. `inspect` sees a named file before any of it is read.
    pub fn open_as_is(
        &self,
        inspect: impl FnOnce(&File) -> io::Result<()>,
    ) -> Result<Input<'static>> {
        let input = match &self.kind {
            Kind::Stdin => Input::stdin(),
            Kind::Text(text) => Ok(Input::from_reader(io::Cursor::new(text.clone()))),
            Kind::File | Kind::Folder | Kind::Other => {
                let file = File::open(&self.path).and_then(|file| inspect(&file).map(|()| file));
                file.map_err(vici::Error::Read).and_then(Input::from_file)
            }
            Kind::Unusable(failure) => return Err(failure.clone()),
        };
        input.map_err(|error| self.failed(error))
    }

    /// Fails as opening it would, as far as can be told without that.
    pub fn check(&self) -> Result<()> {
        match &self.kind {
            Kind::Stdin | Kind::Text(_) => Ok(()),
            Kind::File | Kind::Folder | Kind::Other => fs::metadata(&self.path)
                .map(drop)
                .map_err(|error| self.failed(vici::Error::Read(error))),
            Kind::Unusable(failure) => Err(failure.clone()),
        }
    }

    /// Has it fail when its turn comes.
    pub fn refuse(&mut self, why: &str) {
        self.kind = Kind::Unusable(self.failure(why));
    }

    pub fn failure(&self, why: &str) -> Failure {
        Failure::new(format_args!("{}: {why}", self.name()))
    }

    pub fn failed(&self, error: vici::Error) -> Failure {
        Failure::of(&self.name(), error)
    }

    /// Whether this is the regular file that `other` has open.
    pub fn is(&self, other: &Handle) -> Result<bool> {
        let own = match self.kind {
            Kind::Stdin => {
                Some(Handle::stdin().map_err(|error| self.failed(vici::Error::Read(error)))?)
            }
            Kind::Text(_) => None,
            _ => regular_file(&self.path)?,
        };
        Ok(own.as_ref() == Some(other))
    }

    /// The size on disk, if it is a file.
    pub fn size(&self) -> Option<u64> {
        (self.kind == Kind::File).then(|| fs::metadata(&self.path).ok())?.map(|file| file.len())
    }

    /// Where this input goes in a mirror of the tree.
    pub fn path_in(&self, folder: &Path) -> PathBuf {
        let above = self.path.components().count().saturating_sub(self.depth);
        folder.components().chain(self.path.components().skip(above)).collect()
    }
}

/// Nothing else can be harmed by being both input and output, and opening a FIFO would wait.
pub fn regular_file(path: &Path) -> Result<Option<Handle>> {
    let failed = |error| Failure::of(&escape::path(path), vici::Error::Read(error));
    match if_accessible(fs::metadata(path)).map_err(failed)? {
        Some(found) if found.is_file() => if_accessible(Handle::from_path(path)).map_err(failed),
        _ => Ok(None),
    }
}

impl Wanted {
    fn takes(self, path: &Path, name: &OsStr) -> bool {
        let bytes = name.as_encoded_bytes();
        let is_case = |name: &[u8]| {
            name.last_chunk().is_some_and(|end: &[u8; 3]| end.eq_ignore_ascii_case(b".in"))
        };
        let stem = || Compression::of_name(name).and(Path::new(name).file_stem());
        match self {
            Self::Nothing => false,
            Self::All => !is_vicis_own(path),
            // macOS leaves a `._X.in` of its own beside each file that it copies.
            Self::Cases if bytes.starts_with(b"._") => false,
            Self::Cases => {
                is_case(bytes) || stem().is_some_and(|stem| is_case(stem.as_encoded_bytes()))
            }
        }
    }
}
