//! Reads a set that is only cases, perhaps with a checker beside them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::config::{CheckerSource, Protocol, needs_flag};
use super::kattis::{self, GROUP_CONFIGS};
use super::location::{Location, read_string};
use super::tree::{Sources, Tree};
use super::{Set, pairing};
use crate::exclude::Excludes;
use crate::judge::scoring::Scoring;
use crate::judge::{Error, Result, pattern};

/// Adds the cases to `set`. They have no scoring of their own.
pub fn read(tree: &Tree, set: &mut Set) -> Result<Option<Scoring>> {
    set.cases = pairing::pair(tree, &tree.test_data(), set);
    set.config.time_limit = kattis::domjudge::time_limit(tree, None).transpose();
    let checker = check_for_stray_rules(tree).and_then(|()| find_checker(tree));
    for case in &mut set.cases {
        match checker.clone() {
            Ok(checker) => case.check.checker = checker,
            Err(error) => case.check.error = Some(error),
        }
    }
    Ok(None)
}

/// Fails if `tree` has rules of a Kattis package, whose meaning depends on its `problem.yaml`.
fn check_for_stray_rules(tree: &Tree) -> Result<()> {
    let is_rule = |path: &Path, file: &Location| {
        let has_flags = || read_string(file).is_ok_and(|yaml| yaml.contains("output_validator_"));
        path.iter().any(|part| part == kattis::VALIDATOR || part == kattis::VALIDATORS)
            || (GROUP_CONFIGS.iter().any(|name| path.ends_with(name)) && has_flags())
    };
    let cause = "it belongs to a Kattis package, and the set has no problem.yaml";
    match tree.files.iter().find(|(path, file)| is_rule(path, file)) {
        Some((_, file)) => Err(needs_flag(file.path(), cause, "--checker or --tolerance")),
        None => Ok(()),
    }
}

/// The source named `check` or `checker` that lies nearest to the top.
pub(super) fn find_checker(tree: &Tree) -> Result<Option<Arc<CheckerSource>>> {
    let depth = |path: &&PathBuf| path.iter().count();
    let mut paths = Vec::from_iter(tree.files.keys().filter(|path| has_checker_name(path)));
    paths.sort_by_key(depth);
    match &paths[..] {
        [] => Ok(None),
        [first, second, ..] if depth(first) == depth(second) => {
            let cause =
                format!("{} and {} may each be its checker", first.display(), second.display());
            Err(Error::for_path(&tree.path, format!("{cause}; choose with --checker")))
        }
        [path, ..] if is_dmoj_module(&tree.files[*path]) => {
            let module = Sources::File(tree.files[*path].clone());
            Ok(Some(CheckerSource::new(module, Protocol::DmojModule)))
        }
        [path, ..] => Ok(Some(CheckerSource::new(tree.with_headers(path), Protocol::Testlib))),
    }
}

fn has_checker_name(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()?.split_once('.'));
    matches!(name, Some(("check" | "checker", "cpp" | "cc" | "c" | "py" | "java")))
}

/// The checker that the user names. Its protocol is testlib's, unless it plainly has another.
pub fn checker_at(path: &Path) -> Result<Arc<CheckerSource>> {
    if !path.exists() && path.to_string_lossy().contains(' ') {
        let cause = "no such file; a checker is one program or source, with no arguments";
        return Err(Error::for_path(path, cause));
    }
    let file = Location::Disk(path.to_owned());
    let protocol = if path.exists() && kattis::is_validator(path) {
        Protocol::Kattis
    } else if is_dmoj_module(&file) {
        Protocol::DmojModule
    } else {
        Protocol::Testlib
    };
    let sources = if path.is_dir() {
        Sources::Folder(Tree::from_folder(path, &Excludes::default())?)
    } else {
        Sources::File(file)
    };
    Ok(CheckerSource::new(sources, protocol))
}

/// A script may have a function `check` too, but then it reads its own arguments.
fn is_dmoj_module(file: &Location) -> bool {
    if !file.path().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("py")) {
        return false;
    }
    let text = read_string(file).unwrap_or_default();
    let check = pattern(r"(?m)^(def\s+check\s*\(|check\s*=|from\s.*\simport\s.*\bcheck\b)");
    let check_with_kwargs = pattern(r"(?m)^def\s+check\s*\([^)]*\*\*");
    let is_script = text.contains("argv") || text.contains("argparse");
    check_with_kwargs.is_match(&text) || (check.is_match(&text) && !is_script)
}
