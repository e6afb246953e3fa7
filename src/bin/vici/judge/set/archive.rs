//! Lists a zip or a tar, without extracting it.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Component, Path, PathBuf};

use tar::EntryType;
use vici::Input;
use zip::ZipArchive;
use zip::read::{Config, ZipFileEntry};
use zip::result::{ZipError, ZipResult};
use zip::unstable::read::ZipIterable;

use super::location::{Location, SharedReader};
use super::tree::{Tree, is_ignored, resolve};
use crate::judge::{Error, Result};

const MAX_UNPACKED_SIZE: u64 = 4 << 30;
/// Symlinks to folders of symlinks can expand to more files than memory holds.
const MAX_LINKED_FILES: usize = 200_000;
/// These two are as on Linux.
const MAX_LINK_DEPTH: usize = 40;
const MAX_LINK_SIZE: u64 = 4096;
const TAR_ENDINGS: [&str; 8] =
    [".tar", ".tgz", ".tar.gz", ".tbz2", ".tar.bz2", ".txz", ".tar.xz", ".tar.zst"];

/// Each symlink's target, or `None` if that is outside the archive.
type Symlinks = BTreeMap<PathBuf, Option<PathBuf>>;

/// All that an archive holds, by paths that cannot lead out of it.
pub struct Listing {
    /// Of the archive, as messages show it.
    pub path: PathBuf,
    pub entries: BTreeMap<PathBuf, Entry>,
}

pub enum Entry {
    Folder,
    File(Location),
    /// With its target, unless that is outside the archive.
    Link(Option<PathBuf>),
    /// Several entries have this path.
    Duplicate,
}

pub fn is_zip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"))
}

pub fn is_archive(path: &Path) -> bool {
    stem(path).is_some()
}

/// The name of a zip or a tar without its ending. `None` for any other file.
pub fn stem(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_string_lossy();
    let lower_case = name.to_ascii_lowercase();
    let mut endings = TAR_ENDINGS.iter().chain(&[".zip"]);
    let ending = endings.find(|&ending| lower_case.ends_with(ending))?;
    Some(name[..name.len() - ending.len()].to_owned())
}

/// A zip as one tree, with all its links followed.
pub fn open(zip: &Location) -> Result<Tree> {
    let fail = |cause: String| Error::for_path(zip.path(), cause);
    let mut files = BTreeMap::new();
    let mut links = Symlinks::new();
    for (path, entry) in Listing::of_zip(zip)?.entries {
        match entry {
            Entry::File(file) => _ = files.insert(path, file),
            Entry::Link(target) => _ = links.insert(path, target),
            Entry::Duplicate if !is_ignored(&path) => return Err(duplicate(zip.path(), &path)),
            Entry::Duplicate | Entry::Folder => {}
        }
    }
    follow_links(&mut links, &mut files).map_err(fail)?;
    files.retain(|path, _| !is_ignored(path));

    let mut unpacked = 0_u64;
    for (path, file) in &mut files {
        unpacked = unpacked.saturating_add(file.size()?);
        if let Location::Zip(shown, ..) = file {
            *shown = zip.path().join(path);
        }
    }
    if unpacked > MAX_UNPACKED_SIZE {
        return Err(fail(format!("it unpacks to {unpacked} bytes, and the limit is 4 GiB")));
    }
    for link in links.into_keys().filter(|link| !is_ignored(link)) {
        let dangling = Location::Dangling(zip.path().join(&link));
        files.entry(link).or_insert(dangling);
    }
    Ok(Tree { files, path: zip.path().to_owned(), is_in_zip: true, ..Tree::default() })
}

impl Listing {
    /// An entry that is damaged is an error only when it is read.
    pub fn of_zip(zip: &Location) -> Result<Self> {
        let reader = match zip {
            Location::Disk(path) => {
                SharedReader::new(File::open(path).map_err(|error| Error::for_path(path, error))?)
            }
            nested => SharedReader::new(Cursor::new(nested.read()?)),
        };
        let mut listing = Self { path: zip.path().to_owned(), entries: BTreeMap::new() };
        listing.read_zip(reader).map_err(|error| match error {
            ZipError::InvalidArchive(_) => Error::for_path(
                zip.path(),
                "expected a folder or a zip, found another file or a damaged zip",
            ),
            error => Error::for_path(zip.path(), error),
        })?;
        Ok(listing)
    }

    /// A tar has no index, so its files are read into memory. Also returns its size when it is
    /// decompressed. If that is over `max_bytes`, the listing is incomplete.
    pub fn of_tar(tar: &Location, max_bytes: u64) -> Result<(Self, u64)> {
        let bytes = tar.read()?;
        let input = Input::from_bytes(&bytes).decompress();
        let input = input.map_err(|error| Error::for_path(tar.path(), error))?;
        let mut reader = input.into_reader().take(max_bytes + 1);
        let mut listing = Self { path: tar.path().to_owned(), entries: BTreeMap::new() };
        let read = listing.read_tar(&mut reader);
        let size = max_bytes + 1 - reader.limit();
        if read.is_err() && size <= max_bytes {
            let cause = "expected a tar, found another file or a damaged tar";
            return Err(Error::for_path(tar.path(), cause));
        }
        Ok((listing, size))
    }

    /// The entries at any depth in `folder`, by their paths relative to it.
    pub fn entries_in(&self, folder: &Path) -> impl Iterator<Item = (&Path, &Entry)> {
        let entries = self.entries.range(folder.to_owned()..);
        let entries =
            entries.map_while(move |(path, entry)| Some((path.strip_prefix(folder).ok()?, entry)));
        entries.filter(|(path, _)| !path.as_os_str().is_empty())
    }

    /// The file that the entry at `path` stands for. A link counts only if it leads to a file in
    /// `folder`.
    pub fn file(&self, path: &Path, folder: &Path) -> Result<Option<&Location>> {
        let mut path = path;
        for _ in 0..MAX_LINK_DEPTH {
            match self.entries.get(path) {
                Some(Entry::File(file)) => return Ok(Some(file)),
                Some(Entry::Duplicate) => return Err(duplicate(&self.path, path)),
                Some(Entry::Link(Some(target))) if target.starts_with(folder) => path = target,
                _ => break,
            }
        }
        Ok(None)
    }

    fn read_zip(&mut self, reader: SharedReader) -> ZipResult<()> {
        let archive = ZipArchive::new(reader.clone())?;
        for index in 0..archive.len() {
            let found = archive.by_index_data(index)?;
            let name = zip_name(&found);
            let path = inside(name.as_ref());
            let file = Location::Zip(self.path.join(&path), archive.clone(), index);
            let entry = if name.ends_with('/') {
                Entry::Folder
            } else if found.is_symlink() && found.size() <= MAX_LINK_SIZE {
                let target = file.read().ok().and_then(|target| String::from_utf8(target).ok());
                Entry::Link(target.and_then(|target| resolve(&path.with_file_name(target))))
            } else {
                Entry::File(file)
            };
            self.insert(path, entry);
        }
        // Of entries with the very same name, the archive above shows only one.
        if archive.has_duplicate_names() {
            let mut seen = HashSet::new();
            for found in ZipIterable::try_new(BufReader::new(reader), Config::default())?.files()? {
                let name = zip_name(&found?);
                if !name.ends_with('/') && !seen.insert(name.clone()) {
                    self.insert(inside(name.as_ref()), Entry::Duplicate);
                }
            }
        }
        Ok(())
    }

    fn read_tar(&mut self, reader: impl Read) -> io::Result<()> {
        for found in tar::Archive::new(reader).entries()? {
            let mut found = found?;
            let path = inside(&found.path()?);
            let target = found.link_name()?.unwrap_or_default().into_owned();
            let entry = match found.header().entry_type() {
                EntryType::Regular | EntryType::Continuous => {
                    let mut bytes = Vec::new();
                    found.read_to_end(&mut bytes)?;
                    Entry::File(Location::Memory(bytes))
                }
                EntryType::Symlink => Entry::Link(resolve(&path.with_file_name(target))),
                EntryType::Link => Entry::Link(resolve(&target)),
                _ => continue,
            };
            self.insert(path, entry);
        }
        Ok(())
    }

    fn insert(&mut self, path: PathBuf, entry: Entry) {
        let entry = match (self.entries.get(&path), entry) {
            (None, entry) | (Some(Entry::Folder), entry @ Entry::Folder) => entry,
            _ => Entry::Duplicate,
        };
        if !path.as_os_str().is_empty() {
            self.entries.insert(path, entry);
        }
    }
}

/// Some Windows tools write backslashes.
fn zip_name(entry: &ZipFileEntry) -> String {
    let name = entry.name().unwrap_or_else(|_| String::from_utf8_lossy(entry.name_raw()));
    name.replace('\\', "/")
}

/// `name` without the parts that could lead out of a folder.
fn inside(name: &Path) -> PathBuf {
    name.components().filter(|part| matches!(part, Component::Normal(_))).collect()
}

fn duplicate(archive: &Path, path: &Path) -> Error {
    Error::for_path(archive, format_args!("two files are named {}", path.display()))
}

/// Replaces each symlink by the file, or the folder's files, that it points to. Dangling ones stay.
fn follow_links(
    links: &mut Symlinks,
    files: &mut BTreeMap<PathBuf, Location>,
) -> Result<(), String> {
    let mut pending = links.clone();
    let mut total = 0;
    for _ in 0..MAX_LINK_DEPTH {
        let total_before = total;
        for (link, target) in &pending {
            // A link to one of its ancestors adds nothing.
            let Some(target) = target.as_ref().filter(|target| !link.starts_with(target)) else {
                continue;
            };
            let mut added = Vec::new();
            for (path, file) in files.range(target.clone()..) {
                let Ok(relative) = path.strip_prefix(target) else { break };
                added.push((PathBuf::from_iter(link.iter().chain(relative)), file.clone()));
            }
            added.retain(|(path, _)| !files.contains_key(path));
            total += added.len();
            if total > MAX_LINKED_FILES {
                return Err(format!("its links stand for over {MAX_LINKED_FILES} files"));
            } else if !added.is_empty() {
                links.remove(link);
            }
            files.extend(added);
        }
        // A link to a folder stays pending, since the links inside that folder may yet add files.
        pending.retain(|link, _| !files.contains_key(link));
        if total == total_before {
            break;
        }
    }
    Ok(())
}
