//! Where the bytes of a set's file are.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use vici::Input;
use zip::ZipArchive;

use crate::judge::{Error, Result};

/// One file is held in memory while it is checked.
const LARGEST_FILE: u64 = 256 << 20;
const DANGLING: &str = "it is a link to no file";
const BOM: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone)]
pub enum Location {
    Disk(PathBuf),
    Zip {
        archive: ZipArchive<Shared>,
        index: usize,
        path: PathBuf,
    },
    /// A link that leads to no file. That matters only if a case needs it.
    Dangling(PathBuf),
    Memory(Vec<u8>),
}

impl Location {
    pub fn path(&self) -> &Path {
        match self {
            Self::Disk(path) | Self::Zip { path, .. } | Self::Dangling(path) => path,
            Self::Memory(_) => Path::new(""),
        }
    }

    /// As the folder or the zip tells it.
    pub fn size(&self) -> io::Result<u64> {
        match self {
            Self::Memory(bytes) => Ok(bytes.len() as u64),
            Self::Dangling(_) => Err(io::Error::new(io::ErrorKind::NotFound, DANGLING)),
            // A folder stands among files only if it could not be listed. This tells why.
            Self::Disk(path) if path.is_dir() => fs::read_dir(path).map(|_| 0),
            Self::Disk(path) => Ok(fs::metadata(path)?.len()),
            Self::Zip { archive, index, .. } => Ok(archive.clone().by_index_raw(*index)?.size()),
        }
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        let read = || match self {
            Self::Memory(bytes) => Ok(bytes.clone()),
            Self::Dangling(_) => Err(io::Error::other(DANGLING)),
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

/// Reads an answer, a source or a configuration as UTF-8, without the BOM or the UTF-16 of an editor.
pub fn read_text(location: &Location) -> Result<Vec<u8>> {
    decode(&location.read()?).map_err(|error| Error::at(location.path(), error))
}

/// As [`read_text`], for bytes that are at hand.
pub fn decode(bytes: &[u8]) -> vici::Result<Vec<u8>> {
    let (input, mut text) = (Input::from_bytes(bytes).decode_utf16()?, Vec::new());
    input.into_reader().read_to_end(&mut text).map_err(vici::Error::Read)?;
    if text.starts_with(BOM) {
        text.drain(..BOM.len());
    }
    Ok(text)
}

pub trait Source: Read + Seek + Send {}

impl<T: Read + Seek + Send> Source for T {}

/// A zip's bytes with a position of its own, so that clones can unpack side by side.
#[derive(Clone)]
pub struct Shared {
    source: Arc<Mutex<dyn Source>>,
    at: u64,
}

impl Shared {
    pub fn new(source: impl Source + 'static) -> Self {
        Self { source: Arc::new(Mutex::new(source)), at: 0 }
    }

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
