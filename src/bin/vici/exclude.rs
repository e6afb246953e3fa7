//! The files and folders that `--exclude` keeps out of a walk.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use vici::escape;
use walkdir::DirEntry;

/// The lines of a gitignore file that stands in each folder that is walked.
#[derive(Clone, Default)]
pub struct Excludes(Option<(Gitignore, Vec<String>)>);

impl Excludes {
    /// The error names the pattern, and is safe to show.
    pub fn new(globs: &[String]) -> Result<Self, String> {
        if globs.is_empty() {
            return Ok(Self(None));
        }
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        let added = globs.iter().try_for_each(|glob| builder.add_line(None, glob).map(drop));
        let built = added.and_then(|()| builder.build());
        let refuse = |error| format!("--exclude: {}", escape::text(format!("{error}").as_bytes()));
        built.map(|patterns| Self(Some((patterns, globs.into())))).map_err(refuse)
    }

    pub fn globs(&self) -> &[String] {
        self.0.as_ref().map_or(&[], |(_, globs)| globs)
    }

    /// As [`Self::takes`], for a path inside a zip.
    pub fn takes_path(&self, inside: &Path, is_folder: bool) -> bool {
        self.0.as_ref().is_none_or(|(patterns, _)| {
            !patterns.matched_path_or_any_parents(inside, is_folder).is_ignore()
        })
    }

    /// Whether a walk of `root` takes `entry`. What is below a folder that it leaves is left too.
    pub fn takes(&self, root: &Path, entry: &DirEntry) -> bool {
        self.0.as_ref().is_none_or(|(patterns, _)| {
            let inside = entry.path().strip_prefix(root).unwrap_or(entry.path());
            entry.depth() == 0 || !patterns.matched(inside, entry.file_type().is_dir()).is_ignore()
        })
    }
}
