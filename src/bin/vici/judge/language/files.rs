//! The files of a submission, with its archives opened, within the limits on their number and size.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use super::Languages;
use crate::judge::set::archive::{self, Listing};
use crate::judge::set::{Location, Tree, is_junk};
use crate::judge::{Error, Result};

pub const MAX_FILES: usize = 2000;
const MAX_SOURCE_BYTES: u64 = 1 << 20;
const MAX_DEPTH: usize = 64;
const MAX_TOTAL_BYTES: u64 = 64 << 20;
/// Folders that tools fill with sources which are not the author's.
const GENERATED: [&str; 5] = ["CMakeFiles", "node_modules", "obj", "site-packages", "venv"];

#[derive(Default)]
pub struct Files {
    /// By their paths in the submission.
    pub kept: Vec<(PathBuf, Location)>,
    /// Large files that there was no room for, such as a video.
    pub left_out: Vec<PathBuf>,
    /// Files that get what room is left in the end, with their sizes.
    large: Vec<(PathBuf, Location, u64)>,
    folders: HashSet<PathBuf>,
    used_bytes: u64,
}

/// Whether a file at `path` in a submission is the author's own work.
pub fn is_authored(path: &Path) -> bool {
    !path.iter().any(|part| is_junk(part) || GENERATED.iter().any(|&name| part == name))
}

impl Files {
    /// Every file as it is, for a program that is no submission.
    pub fn all(tree: &Tree) -> Self {
        let files = tree.files.iter().filter(|(_, file)| !matches!(file, Location::Dangling(_)));
        let kept = files.map(|(path, file)| (path.clone(), file.clone())).collect();
        Self { kept, ..Self::default() }
    }

    pub fn list(tree: &Tree, languages: &Languages) -> Result<Self> {
        let mut files = Self::default();
        for (path, file) in tree.files.iter().filter(|(path, _)| is_authored(path)) {
            if !archive::is_archive(path) {
                files.add(path.clone(), file, languages)?;
                continue;
            }
            let listing = files.open(path, file).map_err(Error::into_unsupported)?;
            let wanted = listing
                .entries
                .keys()
                .filter(|inside| is_authored(inside) && tree.excludes.includes_path(inside, false));
            for inside in wanted {
                let file = listing.file(inside, Path::new("")).map_err(Error::into_unsupported)?;
                if let Some(file) = file {
                    files.add(path.join(inside), file, languages)?;
                }
            }
        }
        files.large.sort_by_key(|&(_, _, size)| size);
        for (path, file, size) in std::mem::take(&mut files.large) {
            match files.take_room(size) {
                Ok(()) => files.kept.push((path, file)),
                Err(_) => files.left_out.push(path),
            }
        }
        Ok(files)
    }

    fn add(&mut self, path: PathBuf, file: &Location, languages: &Languages) -> Result<()> {
        let size = match file.size() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            size => size.map_err(|error| Error::for_path(&path, error))?,
        };
        if self.kept.len() + self.large.len() == MAX_FILES {
            return Err(over_limit());
        }
        self.add_folders(&path)?;
        check_source_size(&path, size, languages).map_err(|error| error.context(&path))?;
        // One that is in memory already is taken at once, so that links to it are paid for.
        let can_wait = !matches!(file, Location::Memory(_));
        if size > MAX_SOURCE_BYTES && can_wait {
            self.large.push((path, file.clone(), size));
        } else {
            self.take_room(size)?;
            self.kept.push((path, file.clone()));
        }
        Ok(())
    }

    /// Every run makes them again.
    fn add_folders(&mut self, file: &Path) -> Result<()> {
        let is_too_deep = file.iter().nth(MAX_DEPTH).is_some();
        if !is_too_deep {
            self.folders.extend(file.ancestors().skip(1).map(Path::to_owned));
        }
        if is_too_deep || self.folders.len() > MAX_FILES {
            let limit =
                format!("a submission may have up to {MAX_FILES} folders, {MAX_DEPTH} deep");
            return Err(Error::Unsupported(limit));
        }
        Ok(())
    }

    /// An archive is held in memory, so it takes room itself.
    fn open(&mut self, path: &Path, archive: &Location) -> Result<Listing> {
        self.take_room(archive.size().map_err(|error| Error::for_path(path, error))?)?;
        if archive::is_zip(path) {
            return Listing::of_zip(archive);
        }
        let (listing, size) = Listing::of_tar(archive, MAX_TOTAL_BYTES - self.used_bytes)?;
        self.take_room(size)?;
        Ok(listing)
    }

    fn take_room(&mut self, bytes: u64) -> Result<()> {
        if bytes > MAX_TOTAL_BYTES - self.used_bytes {
            return Err(over_limit());
        }
        self.used_bytes += bytes;
        Ok(())
    }
}

pub fn check_source_size(path: &Path, size: u64, languages: &Languages) -> Result<()> {
    if size > MAX_SOURCE_BYTES && languages.for_path(path).is_some() {
        return Err(Error::Unsupported("a source may be up to 1 MiB".into()));
    }
    Ok(())
}

pub fn over_limit() -> Error {
    Error::Unsupported(format!("a submission may have up to {MAX_FILES} files and 64 MiB"))
}
