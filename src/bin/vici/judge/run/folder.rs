//! Temporary folders that programs work in, and the files that such a folder starts with.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// A larger file is linked to, and not copied for each run.
const MAX_COPIED_BYTES: u64 = 1 << 20;
/// A folder with a longer path inside a temporary one is moved up before it is emptied.
const MAX_PATH_BYTES: usize = 512;

/// A folder that is removed when this is dropped, whatever a program has made in it.
pub struct TempFolder(PathBuf);

impl TempFolder {
    pub(super) fn new(parent: &Path) -> io::Result<Self> {
        new_folder(parent).map(Self)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        let _ = remove(&self.0);
    }
}

/// Files that each of several working folders starts with.
pub struct Skeleton {
    pub folder: TempFolder,
    /// Inside `folder`.
    pub files: Vec<PathBuf>,
}

impl Skeleton {
    /// Puts the files that are `wanted` at the same paths in `folder`.
    pub fn copy_to(&self, folder: &Path, wanted: impl Fn(&Path) -> bool) -> io::Result<()> {
        for file in self.files.iter().filter(|file| wanted(file)) {
            let original = self.folder.path().join(file);
            let copy = folder.join(file);
            fs::create_dir_all(copy.parent().unwrap_or(folder))?;
            if fs::metadata(&original)?.len() > MAX_COPIED_BYTES {
                link(&original, &copy)?;
            } else {
                fs::copy(&original, &copy)?;
            }
        }
        Ok(())
    }
}

/// As `fs::remove_dir_all`, which fails at a folder that its owner may not enter, and recurses as
/// deep as a program has nested them.
pub(super) fn remove(root: &Path) -> io::Result<()> {
    let mut folders = vec![root.to_owned()];
    let mut emptied = 0;
    while let Some(folder) = folders.get(emptied) {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let mut path = entry.path();
            if !entry.file_type()?.is_dir() {
                fs::remove_file(path)?;
                continue;
            }
            give_owner_all_rights(&path)?;
            if path.as_os_str().len() > root.as_os_str().len() + MAX_PATH_BYTES {
                let near = new_folder(root)?;
                fs::rename(&path, &near)?;
                path = near;
            }
            folders.push(path);
        }
        emptied += 1;
    }
    folders.iter().rev().try_for_each(fs::remove_dir)
}

/// It follows a link.
pub fn give_owner_all_rights(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700));
    #[cfg(not(unix))]
    fs::metadata(path).map(drop)
}

fn new_folder(parent: &Path) -> io::Result<PathBuf> {
    Ok(tempfile::Builder::new().prefix("").tempdir_in(parent)?.keep())
}

fn link(original: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(original, link);
    #[cfg(not(unix))]
    fs::copy(original, link).map(drop)
}
