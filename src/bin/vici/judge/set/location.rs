//! Reads a file of a set from the disk, a zip or memory.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use vici::Input;
use zip::ZipArchive;

use crate::judge::{Error, Result};
use crate::lock;

/// A whole file is in memory while it is checked.
const MAX_FILE_SIZE: u64 = 256 << 20;
const DANGLING: &str = "it is a link to no file";
const BOM: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone)]
pub enum Location {
    Disk(PathBuf),
    /// The path to show, the zip, and the file's index in it.
    Zip(PathBuf, ZipArchive<SharedReader>, usize),
    /// A symlink to no file. That is an error only if a case needs it.
    Dangling(PathBuf),
    Memory(Vec<u8>),
}

impl Location {
    pub fn path(&self) -> &Path {
        match self {
            Self::Disk(path) | Self::Zip(path, ..) | Self::Dangling(path) => path,
            Self::Memory(_) => Path::new(""),
        }
    }

    /// The size in the file's metadata.
    pub fn size(&self) -> io::Result<u64> {
        match self {
            Self::Memory(bytes) => Ok(bytes.len() as u64),
            Self::Dangling(_) => Err(io::Error::new(io::ErrorKind::NotFound, DANGLING)),
            // A folder is among the files only if it could not be listed. This gets the reason.
            Self::Disk(path) if path.is_dir() => fs::read_dir(path).map(|_| 0),
            Self::Disk(path) => Ok(fs::metadata(path)?.len()),
            Self::Zip(_, archive, index) => Ok(archive.by_index_data(*index)?.size()),
        }
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        if let Ok(size) = self.size()
            && size > MAX_FILE_SIZE
        {
            let cause =
                format!("it has {size} bytes, and the limit for a file of a set is 256 MiB");
            return Err(Error::for_path(self.path(), cause));
        }
        let mut bytes = Vec::new();
        self.copy_to(&mut bytes).map(|()| bytes)
    }

    /// Unlike [`Self::read`], it takes a file of any size.
    pub fn copy_to(&self, writer: &mut dyn Write) -> Result<()> {
        let mut copy = || match self {
            Self::Memory(bytes) => writer.write_all(bytes),
            Self::Dangling(_) => Err(io::Error::other(DANGLING)),
            Self::Disk(path) => copy_sized(fs::metadata(path)?.len(), File::open(path)?, writer),
            Self::Zip(_, archive, index) => copy_entry(archive.clone(), *index, writer),
        };
        copy().map_err(|error| Error::for_path(self.path(), error))
    }
}

fn copy_entry(
    mut archive: ZipArchive<SharedReader>,
    index: usize,
    writer: &mut dyn Write,
) -> io::Result<()> {
    let listed = archive.by_index_data(index)?;
    let size = listed.size();
    #[cfg(feature = "xz")]
    if super::zip_lzma::METHODS.contains(&listed.compression()) && !listed.encrypted() {
        let raw = archive.by_index_raw(index)?;
        return super::zip_lzma::unpack(raw, |unpacked| copy_sized(size, unpacked, writer));
    }
    copy_sized(size, archive.by_index(index)?, writer)
}

/// Copies what claims to be `size` bytes. The limits depend on that claim, so it is checked.
fn copy_sized(size: u64, reader: impl Read, writer: &mut dyn Write) -> io::Result<()> {
    if io::copy(&mut reader.take(size.saturating_add(1)), writer)? != size {
        return Err(io::Error::other(format!("it does not have the {size} bytes that it claims")));
    }
    Ok(())
}

/// Reads an answer, a source or a configuration, and [`decode`]s it.
pub fn read_text(location: &Location) -> Result<Vec<u8>> {
    decode(&location.read()?).map_err(|error| Error::for_path(location.path(), error))
}

/// As [`read_text`], for a text that should be UTF-8.
pub fn read_string(location: &Location) -> Result<String> {
    Ok(String::from_utf8_lossy(&read_text(location)?).into_owned())
}

/// Converts UTF-16 to UTF-8, and drops a BOM.
pub fn decode(bytes: &[u8]) -> vici::Result<Vec<u8>> {
    let input = Input::from_bytes(bytes).decode_utf16()?;
    let mut text = Vec::new();
    input.into_reader().read_to_end(&mut text).map_err(vici::Error::Read)?;
    if text.starts_with(BOM) {
        text.drain(..BOM.len());
    }
    Ok(text)
}

trait ReadSeek: Read + Seek + Send {}

impl<T: Read + Seek + Send> ReadSeek for T {}

/// A reader whose clones each have a position, so that threads can unpack one zip in parallel.
#[derive(Clone)]
pub struct SharedReader {
    inner: Arc<Mutex<Box<dyn ReadSeek>>>,
    position: u64,
}

impl SharedReader {
    pub fn new(inner: impl Read + Seek + Send + 'static) -> Self {
        Self { inner: Arc::new(Mutex::new(Box::new(inner))), position: 0 }
    }
}

impl Read for SharedReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut inner = lock(&self.inner);
        inner.seek(SeekFrom::Start(self.position))?;
        inner.read(buffer).inspect(|&len| self.position += len as u64)
    }
}

impl Seek for SharedReader {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let mut inner = lock(&self.inner);
        inner.seek(SeekFrom::Start(self.position))?;
        inner.seek(target).inspect(|&position| self.position = position)
    }
}
