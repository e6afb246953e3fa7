//! The files of a folder or a zip, under one kind of name, read without extracting.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use walkdir::WalkDir;
use zip::ZipArchive;
use zip::result::ZipError;

use crate::judge::{Error, Result};

/// One file is held in memory while it is checked.
const LARGEST_FILE: u64 = 256 << 20;
const LARGEST_ZIP: u64 = 4 << 30;

#[derive(Clone)]
pub enum Location {
    Disk(PathBuf),
    Zip { archive: ZipArchive<Shared>, index: usize, path: PathBuf },
    Memory(Vec<u8>),
}

/// Files by their path inside the set. Strays are left out.
pub struct Tree {
    pub files: HashMap<PathBuf, Location>,
    /// The folder that the paths are in, unless they are in a zip.
    pub folder: Option<PathBuf>,
}

impl Tree {
    pub fn of_folder(folder: &Path) -> Result<Self> {
        let mut files = HashMap::new();
        let walk = WalkDir::new(folder).follow_links(true).min_depth(1).into_iter();
        for entry in walk.filter_entry(|entry| !is_stray(entry.file_name().as_ref())) {
            let entry = match entry {
                // An editor's lock is a hidden link to nowhere.
                Err(error)
                    if error.depth() > 0
                        && error
                            .path()
                            .and_then(Path::file_name)
                            .is_some_and(|name| is_stray(name.as_ref())) =>
                {
                    continue;
                }
                entry => entry.map_err(|error| Error::at(folder, error))?,
            };
            if let (true, Ok(inside)) =
                (entry.file_type().is_file(), entry.path().strip_prefix(folder))
            {
                files.insert(inside.to_owned(), Location::Disk(entry.path().to_owned()));
            }
        }
        Ok(Self { files, folder: Some(folder.to_owned()) })
    }

    pub fn of_zip(zip: &Location) -> Result<Self> {
        let path = zip.path();
        let source: Arc<Mutex<dyn Source>> = match zip {
            Location::Disk(path) => {
                Arc::new(Mutex::new(File::open(path).map_err(|error| Error::at(path, error))?))
            }
            inner => Arc::new(Mutex::new(Cursor::new(inner.read()?))),
        };
        let not_zip = |error| match error {
            ZipError::InvalidArchive(_) => {
                Error::at(path, "expected a folder or a zip, found another file or a damaged zip")
            }
            error => Error::at(path, error),
        };
        let mut archive = ZipArchive::new(Shared { source, at: 0 }).map_err(not_zip)?;
        let (mut files, mut unpacked) = (HashMap::new(), 0_u64);
        for index in 0..archive.len() {
            let (name, size) = {
                let entry = archive.by_index_raw(index).map_err(not_zip)?;
                // Some Windows tools write backslashes.
                (entry.name().map_err(not_zip)?.replace('\\', "/"), entry.size())
            };
            let inside = normalise(Path::new(&name));
            if !name.ends_with('/') && !is_stray(&inside) {
                unpacked = unpacked.saturating_add(size);
                let location =
                    Location::Zip { archive: archive.clone(), index, path: path.join(&inside) };
                if files.insert(inside, location).is_some() {
                    return Err(Error::at(path, format_args!("two files are named {name}")));
                }
            }
        }
        if unpacked > LARGEST_ZIP {
            return Err(Error::at(
                path,
                format_args!("it unpacks to {unpacked} bytes, and the limit is 4 GiB"),
            ));
        }
        Ok(Self { files, folder: None })
    }
}

impl Location {
    pub fn path(&self) -> &Path {
        match self {
            Self::Disk(path) | Self::Zip { path, .. } => path,
            Self::Memory(_) => Path::new(""),
        }
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        let read = || match self {
            Self::Memory(bytes) => Ok(bytes.clone()),
            Self::Disk(path) => read_sized(File::open(path)?, fs::metadata(path)?.len()),
            Self::Zip { archive, index, .. } => {
                let mut archive = archive.clone();
                let entry = archive.by_index(*index)?;
                let size = entry.size();
                read_sized(entry, size)
            }
        };
        read().map_err(|error| Error::at(self.path(), error))
    }
}

/// Reads what claims to be `size` bytes. The limits rest on that claim, so it is checked.
fn read_sized(reader: impl Read, size: u64) -> io::Result<Vec<u8>> {
    if size > LARGEST_FILE {
        return Err(io::Error::other(format!(
            "it has {size} bytes, and the limit for a file of a set is 256 MiB"
        )));
    }
    let mut bytes = Vec::new();
    if reader.take(size + 1).read_to_end(&mut bytes)? as u64 != size {
        return Err(io::Error::other(format!("it does not have the {size} bytes that it claims")));
    }
    Ok(bytes)
}

/// `path` as a name inside a tree: no root, no `.` and no `..`.
pub fn normalise(path: &Path) -> PathBuf {
    path.components().filter(|part| matches!(part, Component::Normal(_))).collect()
}

/// Hidden files, what macOS adds to a zip, and the folders where Kattis and Polygon keep files that
/// are wrong on purpose.
fn is_stray(path: &Path) -> bool {
    const NAMES: [&str; 7] = [
        "__MACOSX",
        "invalid_input",
        "invalid_inputs",
        "invalid_answer",
        "invalid_output",
        "validator-tests",
        "checker-tests",
    ];
    path.iter().any(|part| {
        part.as_encoded_bytes().starts_with(b".") || NAMES.iter().any(|&name| part == name)
    })
}

trait Source: Read + Seek + Send {}

impl<T: Read + Seek + Send> Source for T {}

/// A zip's bytes with a position of its own, so that clones can unpack side by side.
#[derive(Clone)]
pub struct Shared {
    source: Arc<Mutex<dyn Source>>,
    at: u64,
}

impl Shared {
    fn at_position<T>(
        &self,
        action: impl FnOnce(&mut dyn Source) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut source = self.source.lock().unwrap_or_else(PoisonError::into_inner);
        source.seek(SeekFrom::Start(self.at))?;
        action(&mut *source)
    }
}

impl Read for Shared {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.at_position(|source| source.read(into)).inspect(|&len| self.at += len as u64)
    }
}

impl Seek for Shared {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.at_position(|source| source.seek(to)).inspect(|&at| self.at = at)
    }
}
