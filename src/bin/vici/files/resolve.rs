//! Canonical paths. Unlike `fs::canonicalize`, this takes paths that do not exist yet, and resolves
//! each folder only once, so that a tree takes time in proportion to its size.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use crate::status::{Failure, Result, if_accessible};

/// As on Linux.
const MAX_SYMLINKS: usize = 40;

#[derive(Default)]
pub struct Resolver {
    folders: HashMap<PathBuf, PathBuf>,
}

impl Resolver {
    /// Where `path` leads, or will once its folders are made. Only a transient error fails.
    pub fn resolve(&mut self, path: &Path) -> Result<PathBuf> {
        // Other systems fold the case of names, and only they know how.
        #[cfg(not(target_os = "linux"))]
        if let Ok(real) = path.canonicalize() {
            return Ok(real);
        }
        self.follow(path, &mut { MAX_SYMLINKS })
    }

    fn follow(&mut self, path: &Path, symlinks_left: &mut usize) -> Result<PathBuf> {
        let (Some(parent), Some(last @ (Component::Normal(_) | Component::ParentDir))) =
            (path.parent(), path.components().next_back())
        else {
            let start = if path == Path::new("") { Path::new(".") } else { path };
            // A working folder below one that we may not enter can only be reached as `.`.
            let real = start.canonicalize().and_then(|real| real.metadata().map(|_| real));
            let real = if_accessible(real).map_err(|error| Failure::reading(start, error))?;
            return Ok(real.unwrap_or_else(|| start.to_owned()));
        };
        let mut folder = match self.folders.get(parent) {
            Some(folder) => folder.clone(),
            None => {
                let folder = self.follow(parent, symlinks_left)?;
                self.folders.entry(parent.to_owned()).or_insert(folder).clone()
            }
        };
        if last == Component::ParentDir {
            match folder.components().next_back() {
                Some(Component::CurDir | Component::ParentDir) => folder.push(".."),
                _ => _ = folder.pop(),
            }
            return Ok(folder);
        }
        let real = folder.join(last);
        let failed = |error| Failure::reading(&real, error);
        let metadata = if_accessible(real.symlink_metadata()).map_err(failed)?;
        if metadata.is_some_and(|file| file.is_symlink())
            && *symlinks_left > 0
            && let Some(target) = if_accessible(real.read_link()).map_err(failed)?
        {
            *symlinks_left -= 1;
            return self.follow(&folder.join(target), symlinks_left);
        }
        Ok(real)
    }
}
