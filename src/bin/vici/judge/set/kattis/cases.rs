//! Finds the cases of a Kattis package.

use std::path::Path;

use super::groups::{SAMPLE, SECRET};
use super::is_one_group;
use crate::judge::set::tree::{Tree, TreeFile, has_extension};
use crate::judge::set::{Answer, Case, Set, SetFaultKind, pairing};

/// Files for a sample in the statement, and the notes on a case.
const OTHER_EXTENSIONS: [&str; 6] = ["statement", "download", "interaction", "out", "yaml", "desc"];

/// 2025-09 behaves as if such files did not exist.
pub fn remove_invalid_names(package: &mut Tree, scope: &Path, set: &mut Set) {
    let is_valid = |name: &[u8]| {
        let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.-".contains(byte);
        name.iter().all(is_allowed) && !name.starts_with(b"-")
    };
    package.files.retain(|path, _| {
        let is_kept = path.iter().all(|name| is_valid(name.as_encoded_bytes()));
        if !is_kept && path.starts_with(scope) {
            if path.starts_with("submissions") {
                set.skipped_files.push(path.clone());
            } else {
                set.skip_file(path);
            }
        }
        is_kept
    });
}

/// Adds the cases in the folder `scope` to `set`. Only a `.in` file declares one.
pub fn find(package: &Tree, scope: &Path, set: &mut Set) {
    let mut files = package.test_data();
    files.retain(|(path, _)| path.starts_with(scope) && !is_extra_input(path));
    // A package with neither folder may have its tests anywhere.
    if !package.contains(SAMPLE) && !package.contains(SECRET) {
        set.cases = pairing::pair(package, &files, set);
        return;
    }
    for file @ (path, _) in files {
        if path.starts_with(SAMPLE) || path.starts_with(SECRET) || is_one_group(scope) {
            add_file(package, file, set);
        } else if !path.starts_with("data/valid_output") {
            set.skip_file(path);
        }
    }
}

fn add_file(package: &Tree, (path, file): TreeFile, set: &mut Set) {
    let sibling = |extension| package.files.get(&path.with_extension(extension));
    if has_extension(path, &["in"]) {
        let answer = match sibling("ans").or(sibling("out")) {
            Some(answer) => Answer::Stored(answer.clone()),
            None if package.is_in_zip => Answer::Missing(None),
            None => Answer::Missing(Some(file.path().with_extension("ans"))),
        };
        set.cases.push(Case::new(path.clone(), file.clone(), answer));
    } else if has_extension(path, &["ans"]) {
        if sibling("in").is_none() {
            set.add_fault(path, SetFaultKind::LoneAnswer);
        }
    } else if !has_extension(path, &OTHER_EXTENSIONS) {
        set.skip_file(path);
    }
}

/// Whether a file lies in a case's `.files` folder.
pub fn is_extra_input(path: &Path) -> bool {
    path.ancestors().skip(1).any(|folder| has_extension(folder, &["files"]))
}
