//! A zip as a tree, read without extracting.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Cursor;
use std::path::{Component, Path, PathBuf};

use zip::ZipArchive;
use zip::result::ZipError;

use super::location::{Location, Shared};
use super::tree::{Tree, is_stray, resolve};
use crate::judge::{Error, Result};

const LARGEST_ZIP: u64 = 4 << 30;
/// Links to folders of links can stand for more files than memory holds.
const MOST_LINKED_FILES: usize = 200_000;
/// As on Linux.
const LONGEST_CHAIN: usize = 40;
const LONGEST_TARGET: u64 = 4096;

/// Each file's place in the zip, and its size.
type Files = BTreeMap<PathBuf, (usize, u64)>;
/// Each link's target, unless that is outside the zip.
type Links = BTreeMap<PathBuf, Option<PathBuf>>;

pub fn is_zip(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("zip"))
}

pub fn open(zip: &Location) -> Result<Tree> {
    let path = zip.path();
    let source = match zip {
        Location::Disk(path) => {
            Shared::new(File::open(path).map_err(|error| Error::at(path, error))?)
        }
        inner => Shared::new(Cursor::new(inner.read()?)),
    };
    let not_zip = |error| match error {
        ZipError::InvalidArchive(_) => {
            Error::at(path, "expected a folder or a zip, found another file or a damaged zip")
        }
        error => Error::at(path, error),
    };
    let archive = ZipArchive::new(source).map_err(not_zip)?;
    let locate = |index, inside: &Path| Location::Zip {
        archive: archive.clone(),
        index,
        path: path.join(inside),
    };

    let (mut files, mut links, mut reader) = (Files::new(), Links::new(), archive.clone());
    let mut folders = BTreeSet::new();
    for index in 0..archive.len() {
        let entry = reader.by_index_raw(index).map_err(not_zip)?;
        // Some Windows tools write backslashes.
        let name = entry.name().map_err(not_zip)?.replace('\\', "/");
        let parts = Path::new(&name).components();
        let inside: PathBuf = parts.filter(|part| matches!(part, Component::Normal(_))).collect();
        let folder = if name.ends_with('/') { Some(&*inside) } else { inside.parent() };
        folders.extend(folder.map(Path::to_owned));
        if name.ends_with('/') {
            continue;
        } else if entry.is_symlink() && entry.size() <= LONGEST_TARGET {
            let target = String::from_utf8_lossy(&locate(index, &inside).read()?).into_owned();
            let target = resolve(&inside.with_file_name(target));
            links.insert(inside, target);
        } else if files.insert(inside.clone(), (index, entry.size())).is_some()
            && !is_stray(&inside)
        {
            return Err(Error::at(path, format_args!("two files are named {name}")));
        }
    }
    follow(&mut links, &mut files).map_err(|cause| Error::at(path, cause))?;
    files.retain(|inside, _| !is_stray(inside));

    let unpacked = files.values().fold(0_u64, |sum, (_, size)| sum.saturating_add(*size));
    if unpacked > LARGEST_ZIP {
        let cause = format_args!("it unpacks to {unpacked} bytes, and the limit is 4 GiB");
        return Err(Error::at(path, cause));
    }
    let dangling = links.into_keys().filter(|link| !is_stray(link));
    let dangling = dangling.map(|link| (link.clone(), Location::Dangling(path.join(link))));
    let files =
        files.into_iter().map(|(inside, (index, _))| (inside.clone(), locate(index, &inside)));
    let files = dangling.chain(files).collect();
    Ok(Tree { files, path: path.to_owned(), is_in_zip: true, folders, ..Tree::default() })
}

/// Gives each link the file, or the folder's files, that it leads to. Those that lead to none stay.
fn follow(links: &mut Links, files: &mut Files) -> Result<(), String> {
    let (mut linked, mut pending) = (0, Vec::from_iter(links.clone()));
    for _ in 0..LONGEST_CHAIN {
        let before = linked;
        for (link, target) in &pending {
            // A link to a folder around it adds nothing.
            let Some(target) = target.as_ref().filter(|target| !link.starts_with(target)) else {
                continue;
            };
            let below = files.range(target.clone()..).map_while(|(path, file)| {
                Some((
                    link.iter().chain(path.strip_prefix(target).ok()?).collect::<PathBuf>(),
                    *file,
                ))
            });
            let new: Vec<_> = below.filter(|(path, _)| !files.contains_key(path)).collect();
            linked += new.len();
            if linked > MOST_LINKED_FILES {
                return Err(format!("its links stand for over {MOST_LINKED_FILES} files"));
            } else if !new.is_empty() {
                links.remove(link);
            }
            files.extend(new);
        }
        // A linked folder may yet gain files through links of its own.
        pending.retain(|(link, _)| !files.contains_key(link));
        if linked == before {
            break;
        }
    }
    Ok(())
}
