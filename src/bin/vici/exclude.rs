//! The files and folders that `--exclude` keeps out of a walk.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use vici::escape;
use walkdir::DirEntry;

/// The lines of a gitignore file that applies to each folder that is walked.
#[derive(Clone, Default)]
pub struct Excludes {
    pub globs: Vec<String>,
    matcher: Option<Gitignore>,
}

impl Excludes {
    /// The error names the pattern, and is safe to show.
    pub fn new(globs: &[String]) -> Result<Self, String> {
        if globs.is_empty() {
            return Ok(Self::default());
        }
        let invalid = |error| format!("--exclude: {}", escape::text(format!("{error}").as_bytes()));
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        for glob in globs {
            builder.add_line(None, glob).map_err(invalid)?;
        }
        Ok(Self { globs: globs.into(), matcher: Some(builder.build().map_err(invalid)?) })
    }

    /// As [`Self::includes`], for a path inside a zip.
    pub fn includes_path(&self, relative: &Path, is_folder: bool) -> bool {
        let Some(matcher) = &self.matcher else { return true };
        !matcher.matched_path_or_any_parents(relative, is_folder).is_ignore()
    }

    /// Whether a walk of `root` includes `entry`, and so may include what is below it.
    pub fn includes(&self, root: &Path, entry: &DirEntry) -> bool {
        let Some(matcher) = &self.matcher else { return true };
        let relative = entry.path().strip_prefix(root).unwrap_or(entry.path());
        entry.depth() == 0 || !matcher.matched(relative, entry.file_type().is_dir()).is_ignore()
    }
}
