//! Lists a zip as a tree, without extracting it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Cursor;
use std::path::{Component, Path, PathBuf};

use zip::ZipArchive;
use zip::result::ZipError;

use super::location::{Location, SharedReader};
use super::tree::{Tree, is_ignored, resolve};
use crate::judge::{Error, Result};

const MAX_UNPACKED_SIZE: u64 = 4 << 30;
/// Symlinks to folders of symlinks can expand to more files than memory holds.
const MAX_LINKED_FILES: usize = 200_000;
/// These two are as on Linux.
const MAX_LINK_DEPTH: usize = 40;
const MAX_LINK_SIZE: u64 = 4096;

/// Each file's index in the zip, and its size.
type ZipEntries = BTreeMap<PathBuf, (usize, u64)>;
/// Each symlink's target, or `None` if that is outside the zip.
type Symlinks = BTreeMap<PathBuf, Option<PathBuf>>;

pub fn is_zip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"))
}

pub fn open(zip: &Location) -> Result<Tree> {
    let zip_path = zip.path();
    let fail = |cause: String| Error::for_path(zip_path, cause);
    let zip_error = |error| match error {
        ZipError::InvalidArchive(_) => Error::for_path(
            zip_path,
            "expected a folder or a zip, found another file or a damaged zip",
        ),
        error => Error::for_path(zip_path, error),
    };
    let reader = match zip {
        Location::Disk(path) => {
            SharedReader::new(File::open(path).map_err(|error| Error::for_path(path, error))?)
        }
        nested => SharedReader::new(Cursor::new(nested.read()?)),
    };
    let archive = ZipArchive::new(reader).map_err(zip_error)?;
    let locate = |index, path: &Path| Location::Zip(zip_path.join(path), archive.clone(), index);

    let mut tree = Tree { path: zip_path.to_owned(), is_in_zip: true, ..Tree::default() };
    let mut files = ZipEntries::new();
    let mut links = Symlinks::new();
    let mut listing = archive.clone();
    for index in 0..archive.len() {
        let entry = listing.by_index_raw(index).map_err(zip_error)?;
        // Some Windows tools write backslashes.
        let name = entry.name().map_err(zip_error)?.replace('\\', "/");
        let parts = Path::new(&name).components();
        let path: PathBuf = parts.filter(|part| matches!(part, Component::Normal(_))).collect();
        if name.ends_with('/') {
            tree.folders.insert(path);
            continue;
        }
        tree.folders.extend(path.parent().map(Path::to_owned));
        if entry.is_symlink() && entry.size() <= MAX_LINK_SIZE {
            let target = String::from_utf8_lossy(&locate(index, &path).read()?).into_owned();
            links.insert(path.clone(), resolve(&path.with_file_name(target)));
        } else if files.insert(path.clone(), (index, entry.size())).is_some() && !is_ignored(&path)
        {
            return Err(fail(format!("two files are named {name}")));
        }
    }
    follow_links(&mut links, &mut files).map_err(fail)?;

    for link in links.keys().filter(|link| !is_ignored(link)) {
        tree.files.insert(link.clone(), Location::Dangling(zip_path.join(link)));
    }
    let mut unpacked = 0_u64;
    for (path, (index, size)) in files.into_iter().filter(|(path, _)| !is_ignored(path)) {
        unpacked = unpacked.saturating_add(size);
        let location = locate(index, &path);
        tree.files.insert(path, location);
    }
    if unpacked > MAX_UNPACKED_SIZE {
        return Err(fail(format!("it unpacks to {unpacked} bytes, and the limit is 4 GiB")));
    }
    Ok(tree)
}

/// Replaces each symlink by the file, or the folder's files, that it points to. Dangling ones stay.
fn follow_links(links: &mut Symlinks, files: &mut ZipEntries) -> Result<(), String> {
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
            for (path, &entry) in files.range(target.clone()..) {
                let Ok(relative) = path.strip_prefix(target) else { break };
                added.push((PathBuf::from_iter(link.iter().chain(relative)), entry));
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
