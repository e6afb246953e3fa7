//! Finds the submissions, and the verdict that each is filed under.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::exclude::Excludes;
use crate::judge::verdict::Verdict;
use crate::natural;

/// The folders of a Kattis package, and one more.
const FOLDERS: [(&str, Verdict); 5] = [
    ("accepted", Verdict::Accepted),
    ("wrong_answer", Verdict::WrongAnswer),
    ("time_limit_exceeded", Verdict::TimeLimit),
    ("run_time_error", Verdict::RuntimeError),
    ("compile_error", Verdict::CompileError),
];

/// The files of `paths`, each once, with a folder's in natural order. A path that cannot be read is
/// among them, so that it gets a row.
pub fn find(paths: &[PathBuf], excludes: &Excludes) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    let files = paths
        .iter()
        .flat_map(|path| if path.is_dir() { walk(path, excludes) } else { vec![path.clone()] });
    files.filter(|file| seen.insert(whole_path(file))).collect()
}

/// What the nearest folder around `source` that is named for a verdict says, or else `AC`.
pub fn expected(source: &Path) -> Verdict {
    let named =
        |name| FOLDERS.iter().find(|(folder, _)| name == *folder).map(|(_, verdict)| *verdict);
    whole_path(source).iter().rev().skip(1).find_map(named).unwrap_or(Verdict::Accepted)
}

/// A link to a file keeps its own place, since one source may be filed in several.
fn whole_path(file: &Path) -> PathBuf {
    let folder = Path::new(".").join(file).parent().and_then(|folder| folder.canonicalize().ok());
    folder.zip(file.file_name()).map_or(file.to_owned(), |(folder, name)| folder.join(name))
}

fn walk(folder: &Path, excludes: &Excludes) -> Vec<PathBuf> {
    let walk = WalkDir::new(folder).follow_links(true).min_depth(1).into_iter();
    let mut files: Vec<_> = walk
        .filter_entry(|entry| excludes.takes(folder, entry) && !is_litter(entry.path()))
        .filter_map(|entry| match entry {
            Ok(entry) => entry.file_type().is_file().then(|| entry.into_path()),
            Err(error) if error.loop_ancestor().is_some() => None,
            Err(error) => error.path().filter(|path| !is_litter(path)).map(Path::to_owned),
        })
        .collect();
    natural::sort(&mut files, |path| path.as_os_str().as_encoded_bytes());
    files
}

/// What editors, archivers and interpreters leave among the sources.
fn is_litter(path: &Path) -> bool {
    path.file_name().is_some_and(|name| {
        name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX" || name == "__pycache__"
    })
}
