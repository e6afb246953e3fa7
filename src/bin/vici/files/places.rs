//! Where paths really lead.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use vici::escape;

use crate::status::{Failure, if_accessible};

/// As on Linux.
const MOST_LINKS: usize = 40;

/// Resolves each folder once, so that a tree takes time in proportion to its size.
#[derive(Default)]
pub struct Places {
    folders: HashMap<PathBuf, PathBuf>,
    /// Some answer may be wrong, because the system failed.
    pub failure: Option<Failure>,
}

impl Places {
    /// The place that `path` leads to, or will once its folders are made.
    pub fn of(&mut self, path: &Path) -> PathBuf {
        // Other systems fold the case of names, and only they know how.
        let folded = (!cfg!(target_os = "linux")).then(|| path.canonicalize().ok()).flatten();
        folded.unwrap_or_else(|| self.resolve(path, &mut { MOST_LINKS }))
    }

    fn resolve(&mut self, path: &Path, links_left: &mut usize) -> PathBuf {
        let (Some(folder), Some(last @ (Component::Normal(_) | Component::ParentDir))) =
            (path.parent(), path.components().next_back())
        else {
            let start = if path == Path::new("") { Path::new(".") } else { path };
            // A working folder below one that we may not enter can only be reached as `.`.
            let real = self
                .note(start, start.canonicalize().and_then(|real| real.metadata().map(|_| real)));
            return real.unwrap_or_else(|| start.to_owned());
        };
        let mut folder = self.folders.get(folder).cloned().unwrap_or_else(|| {
            let place = self.resolve(folder, links_left);
            self.folders.insert(folder.to_owned(), place.clone());
            place
        });
        if last == Component::ParentDir {
            match folder.components().next_back() {
                Some(Component::CurDir | Component::ParentDir) => folder.push(".."),
                _ => _ = folder.pop(),
            }
            return folder;
        }
        let place = folder.join(last);
        let is_link =
            self.note(&place, place.symlink_metadata()).is_some_and(|found| found.is_symlink());
        match is_link.then(|| self.note(&place, fs::read_link(&place))).flatten() {
            Some(link) if *links_left > 0 => {
                *links_left -= 1;
                self.resolve(&folder.join(link), links_left)
            }
            _ => place,
        }
    }

    fn note<T>(&mut self, path: &Path, result: io::Result<T>) -> Option<T> {
        if_accessible(result).unwrap_or_else(|error| {
            self.failure = Some(Failure::of(&escape::path(path), vici::Error::Read(error)));
            None
        })
    }
}
