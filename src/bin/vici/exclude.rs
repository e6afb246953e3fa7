//! The files and folders that `--exclude` leaves out.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use vici::escape;
use walkdir::DirEntry;

/// The lines of a gitignore file that applies to each folder that is walked, and to the paths as they
/// were typed. A line that is the path of a file or folder also stands for that, however it is reached.
#[derive(Clone, Default)]
pub struct Excludes {
    pub globs: Vec<String>,
    matcher: Option<Box<Gitignore>>,
    /// The canonical paths of the lines that exist.
    paths: HashSet<PathBuf>,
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
            // In a gitignore file, `./keep` is spelled `/keep`.
            let (negation, rest) = glob.split_at(usize::from(glob.starts_with('!')));
            let rest = rest.strip_prefix('.').filter(|it| it.starts_with('/')).unwrap_or(rest);
            builder.add_line(None, &format!("{negation}{rest}")).map_err(invalid)?;
        }
        let matcher = Some(builder.build().map_err(invalid)?.into());
        let paths = globs.iter().filter_map(|glob| Path::new(glob).canonicalize().ok()).collect();
        Ok(Self { globs: globs.into(), matcher, paths })
    }

    /// As [`Self::includes`], for a path inside a zip.
    pub fn includes_path(&self, relative: &Path, is_folder: bool) -> bool {
        let Some(matcher) = &self.matcher else { return true };
        !matcher.matched_path_or_any_parents(relative, is_folder).is_ignore()
    }

    /// Whether a walk of `root` includes `entry`, and so may include what is below it.
    pub fn includes(&self, root: &Path, entry: &DirEntry) -> bool {
        let relative = entry.path().strip_prefix(root).unwrap_or(entry.path());
        let is_folder = entry.file_type().is_dir();
        entry.depth() == 0 || !self.excludes(entry.path(), Some(relative), is_folder)
    }

    /// Whether a `path` from the command line is included, with each folder that it names above it.
    pub fn includes_named(&self, path: &Path, is_folder: bool) -> bool {
        let name = path.file_name().map(Path::new);
        let mut above = path.ancestors().skip(1).filter(|folder| folder.file_name().is_some());
        !self.excludes(path, name, is_folder) && !above.any(|up| self.excludes(up, None, true))
    }

    /// Whether a line is the path of `path` itself.
    pub fn names(&self, path: &Path) -> bool {
        // Most paths are ruled out by their last name, with no system call.
        let may_be = |named: &PathBuf| named.file_name() == path.file_name() || path.is_symlink();
        self.paths.iter().any(may_be)
            && path.canonicalize().is_ok_and(|it| self.paths.contains(&it))
    }

    /// `relative` is the end of `path`, from the folder that it was found in.
    fn excludes(&self, path: &Path, relative: Option<&Path>, is_folder: bool) -> bool {
        let Some(matcher) = &self.matcher else { return false };
        let typed: PathBuf = path.components().filter(|&part| part != Component::CurDir).collect();
        let typed = typed.is_relative().then_some(typed.as_path());
        let [typed, relative] =
            [typed, relative].map(|it| it.map(|it| matcher.matched(it, is_folder)));
        let matches = || typed.iter().chain(&relative);
        let is_ignored = matches().any(|it| it.is_ignore()) || self.names(path);
        is_ignored && !matches().any(|it| it.is_whitelist())
    }
}
