//! The files and folders that `--exclude` leaves out.

use std::path::{Path, PathBuf};

use walkdir::DirEntry;

use crate::glob::{Glob, with_folders};

/// The lines of a gitignore file that applies to each folder that is walked. A line that starts with
/// the path of a file or folder, as `p/keep` and `p/*.log` may, also applies from there.
#[derive(Clone, Default)]
pub struct Excludes {
    pub globs: Vec<String>,
    lines: Vec<Line>,
}

#[derive(Clone)]
struct Line {
    /// It is not negated with `!`.
    excludes: bool,
    glob: Glob,
    /// The canonical path that it starts with, and the glob after that if there is one.
    rooted: Option<(PathBuf, Option<Glob>)>,
}

impl Excludes {
    /// The error names the pattern, and is safe to show.
    pub fn new(globs: &[String]) -> Result<Self, String> {
        let invalid = |error| format!("--exclude: {error}");
        let lines = globs.iter().map(|glob| Line::new(glob).map_err(invalid));
        Ok(Self { globs: globs.into(), lines: lines.collect::<Result<_, _>>()? })
    }

    /// As [`Self::includes`], for a path inside a zip.
    pub fn includes_path(&self, relative: &Path, is_folder: bool) -> bool {
        let mut paths = with_folders(relative, is_folder);
        let verdict = paths.find_map(|(path, is_folder)| self.excludes(Some(path), &[], is_folder));
        verdict != Some(true)
    }

    /// Whether a walk of `root` includes `entry`, and so may include what is below it.
    pub fn includes(&self, root: &Path, entry: &DirEntry) -> bool {
        let relative = entry.path().strip_prefix(root).unwrap_or(entry.path());
        let real = self.real_paths(entry.path());
        entry.depth() == 0
            || self.excludes(Some(relative), &real, entry.file_type().is_dir()) != Some(true)
    }

    /// Whether a `path` from the command line is included, and each folder above it. The globs apply
    /// to each of its names if it is relative, and else to the last, but only `by_name`.
    pub fn includes_named(&self, path: &Path, is_folder: bool, by_name: bool) -> bool {
        let named =
            with_folders(path, is_folder).take(if path.is_relative() { usize::MAX } else { 1 });
        let mut verdicts = Vec::new();
        for (path, is_folder) in named {
            let name = path.file_name().map(Path::new).filter(|_| by_name);
            verdicts.push(self.excludes(name, &self.real_paths(path), is_folder));
        }
        for real in self.real_paths(path) {
            let above = real.ancestors().skip(1);
            verdicts.extend(above.map(|folder| self.excludes(None, &[folder.into()], true)));
        }
        !verdicts.contains(&Some(true))
    }

    /// What the last line that matches says of one file, which has a `relative` path and `real` ones.
    fn excludes(&self, relative: Option<&Path>, real: &[PathBuf], is_folder: bool) -> Option<bool> {
        let matches = |line: &&Line| {
            let is_rooted_match = |real: &PathBuf| match &line.rooted {
                Some((root, Some(glob))) => {
                    real != root
                        && real.strip_prefix(root).is_ok_and(|rest| glob.matches(rest, is_folder))
                }
                Some((root, None)) => real == root,
                None => false,
            };
            relative.is_some_and(|path| line.glob.matches(path, is_folder))
                || real.iter().any(is_rooted_match)
        };
        self.lines.iter().rev().find(matches).map(|line| line.excludes)
    }

    /// Where `path` lies and where it leads, if any line could tell.
    fn real_paths(&self, path: &Path) -> Vec<PathBuf> {
        if self.lines.iter().all(|line| line.rooted.is_none()) {
            return Vec::new();
        }
        let lies = path.parent().zip(path.file_name()).and_then(|(folder, name)| {
            Some(Path::new(".").join(folder).canonicalize().ok()?.join(name))
        });
        lies.into_iter().chain(path.canonicalize()).collect()
    }
}

impl Line {
    fn new(line: &str) -> Result<Self, String> {
        let text = line.strip_prefix('!').unwrap_or(line);
        let mut starts = Path::new(text).ancestors().filter(|start| start.parent().is_some());
        let rooted = match starts.find_map(|start| Some((start, start.canonicalize().ok()?))) {
            // In a gitignore file, `/tmp` is a name at the top of the folder.
            Some((start, _))
                if start.parent() == Some(Path::new("/")) && start == Path::new(text) =>
            {
                None
            }
            Some((start, root)) if start == Path::new(text) => Some((root, None)),
            Some((start, root)) => Some((root, Some(Glob::new(&text[start.as_os_str().len()..])?))),
            None => None,
        };
        // In a gitignore file, `./keep` is spelled `/keep`.
        let anchored = text.strip_prefix('.').filter(|rest| rest.starts_with('/'));
        Ok(Self { excludes: text == line, glob: Glob::new(anchored.unwrap_or(text))?, rooted })
    }
}
