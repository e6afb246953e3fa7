//! Turns the paths on the command line into a list of inputs.

use std::fs;
use std::path::{Path, PathBuf};

use vici::escape;
use vici::{Input, Shard};
use walkdir::WalkDir;

use super::identity::FileId;
use crate::exclude::Excludes;
use crate::natural;
use crate::status::{Failure, Result};

pub struct Entry {
    pub path: PathBuf,
    pub kind: Kind,
    /// How many of the path's last components lie below the argument that it came from.
    depth: usize,
}

#[derive(PartialEq, Eq)]
pub enum Kind {
    Stdin,
    File,
    /// A FIFO or device, or a name that opening will find fault with.
    Other,
    /// A folder that gave no inputs, and why.
    Unusable(String),
}

/// Which files of a folder are inputs.
#[derive(Clone, Copy)]
pub enum Wanted {
    All,
    /// `X.in`, compressed or not.
    Cases,
}

pub struct Inputs {
    pub entries: Vec<Entry>,
    /// Several paths or a folder were given, however many files that makes.
    pub is_list: bool,
}

impl Inputs {
    /// No path, or `-`, is standard input. A folder stands for its files, in natural order.
    pub fn find(paths: &[PathBuf], wanted: Wanted, excludes: &Excludes) -> Self {
        let mut inputs = Self { entries: Vec::new(), is_list: paths.len() > 1 };
        for path in paths {
            if path != Path::new("-") && path.is_dir() {
                inputs.is_list = true;
                inputs.entries.extend(walk(path, wanted, excludes));
            } else {
                inputs.entries.push(Entry::new(Some(path)));
            }
        }
        if paths.is_empty() {
            inputs.entries.push(Entry::new(None));
        }
        inputs
    }

    /// Keeps a list's share of the files. A lone input is shared out by bytes, so its shard is
    /// returned for the job.
    pub fn take_share(&mut self, shard: Option<Shard>) -> Option<Shard> {
        let Some(shard) = shard.filter(|_| self.is_list) else { return shard };
        let share = shard.range(self.entries.len() as u64);
        self.entries.truncate(share.end as usize);
        self.entries.drain(..share.start as usize);
        None
    }
}

impl Entry {
    pub fn new(path: Option<&PathBuf>) -> Self {
        let path = path.cloned().unwrap_or_else(|| "-".into());
        let kind = match () {
            () if path == Path::new("-") => Kind::Stdin,
            () if path.is_file() => Kind::File,
            () => Kind::Other,
        };
        Self { path, kind, depth: 1 }
    }

    pub fn name(&self) -> String {
        if self.kind == Kind::Stdin { "standard input".into() } else { escape::path(&self.path) }
    }

    pub fn open(&self) -> Result<Input<'static>> {
        let input = match &self.kind {
            Kind::Stdin => Input::stdin(),
            Kind::File | Kind::Other => Input::open(&self.path),
            Kind::Unusable(why) => return Err(self.failure(why)),
        };
        input.map_err(|error| Failure::of(&self.name(), error))
    }

    pub fn failure(&self, why: &str) -> Failure {
        Failure::new(format_args!("{}: {why}", self.name()))
    }

    pub fn id(&self) -> Option<FileId> {
        if self.kind == Kind::Stdin { FileId::of_stdin() } else { FileId::of(&self.path) }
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

/// Links to files are followed. Links to folders, FIFOs and devices are passed over.
fn walk(folder: &Path, wanted: Wanted, excludes: &Excludes) -> Vec<Entry> {
    let mut entries = Vec::new();
    for found in WalkDir::new(folder)
        .min_depth(1)
        .into_iter()
        .filter_entry(|entry| excludes.takes(folder, entry))
    {
        match found {
            Ok(file) if wanted.takes(file.path()) => {
                let is_linked_file =
                    || fs::metadata(file.path()).ok().is_none_or(|target| target.is_file());
                if file.file_type().is_file() || (file.path_is_symlink() && is_linked_file()) {
                    entries.push(Entry {
                        depth: file.depth(),
                        path: file.into_path(),
                        kind: Kind::File,
                    });
                }
            }
            Ok(_) => {}
            Err(error) => {
                let why = error
                    .io_error()
                    .map_or_else(String::new, |error| format!("cannot read: {error}"));
                let path = error.path().unwrap_or(folder).to_owned();
                entries.push(Entry { path, kind: Kind::Unusable(why), depth: error.depth() });
            }
        }
    }
    if entries.is_empty() && matches!(wanted, Wanted::Cases) {
        let kind = Kind::Unusable("this folder has no .in files".into());
        entries.push(Entry { path: folder.to_owned(), kind, depth: 0 });
    }
    let shared = folder.as_os_str().len();
    natural::sort(&mut entries, |entry| {
        entry.path.as_os_str().as_encoded_bytes().get(shared..).unwrap_or_default()
    });
    entries
}

impl Wanted {
    fn takes(self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let ends_with =
            |end: &&[u8]| name[name.len().saturating_sub(end.len())..].eq_ignore_ascii_case(end);
        match self {
            // Another run's unfinished output is no input.
            Self::All => !name.starts_with(b".vici-"),
            // macOS leaves a `._X.in` of its own beside each file that it copies.
            Self::Cases => {
                [&b".in"[..], b".in.gz", b".in.zst"].iter().any(ends_with)
                    && !name.starts_with(b"._")
            }
        }
    }
}
