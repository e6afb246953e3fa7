//! Where paths really lead.

use std::collections::HashMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

/// As on Linux.
const MOST_LINKS: usize = 40;

/// Resolves each folder once, so that a tree takes time in proportion to its size.
#[derive(Default)]
pub struct Places(HashMap<PathBuf, PathBuf>);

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
            return start.canonicalize().unwrap_or_else(|_| start.to_owned());
        };
        let mut folder = self.0.get(folder).cloned().unwrap_or_else(|| {
            let place = self.resolve(folder, links_left);
            self.0.insert(folder.to_owned(), place.clone());
            place
        });
        if last == Component::ParentDir {
            folder.pop();
            return folder;
        }
        let place = folder.join(last);
        match fs::read_link(&place) {
            Ok(link) if *links_left > 0 => {
                *links_left -= 1;
                self.resolve(&folder.join(link), links_left)
            }
            _ => place,
        }
    }
}
