//! Reads a set that is only cases, perhaps with a checker beside them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::config::{CheckerSource, Protocol, needs_flag, unsupported};
use super::kattis::{self, GROUP_CONFIGS};
use super::location::{Location, read_string};
use super::tree::{Sources, Tree, has_extension};
use super::{Case, Set, pairing};
use crate::exclude::Excludes;
use crate::judge::scoring::Scoring;
use crate::judge::{Error, Result, pattern};

/// Those that checkers are written in. vici needs `--languages` for some.
#[rustfmt::skip]
const SOURCE_EXTENSIONS: [&str; 17] = [
    "C", "c", "c++", "cc", "cpp", "cs", "cxx", "dpr", "go", "java", "js", "kt", "pas", "py", "py3", "rs", "sh",
];

/// Adds the cases to `set`. They have no scoring of their own.
pub fn read(tree: &Tree, set: &mut Set) -> Result<Option<Scoring>> {
    set.cases = pairing::pair(tree, &tree.test_data(), set);
    if let Some(path) = tree.files.keys().find(|path| is_source_named(path, &["interactor"])) {
        return Err(Error::for_path(&tree.path.join(path), unsupported("a testlib interactor")));
    }
    set.config.time_limit = kattis::domjudge::time_limit(tree, None).transpose();
    let checker = check_for_stray_rules(tree).and_then(|()| find_checker(tree, &set.cases));
    set.use_checker(&checker);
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

/// The source named `check` or `checker`, which must lie beside or above all of the `cases`.
pub(super) fn find_checker(tree: &Tree, cases: &[Case]) -> Result<Option<Arc<CheckerSource>>> {
    let depth = |path: &&PathBuf| path.iter().count();
    let mut paths =
        Vec::from_iter(tree.files.keys().filter(|it| is_source_named(it, &["check", "checker"])));
    paths.sort_by_key(depth);
    let Some(&path) = paths.first() else { return Ok(None) };
    let folder = path.with_file_name("");
    let doubt = match paths.get(1) {
        Some(other) if depth(other) == depth(&path) => {
            format!("{} may be the checker too", other.display())
        }
        _ if !cases.iter().all(|case| case.path.starts_with(&folder)) => {
            "it may be the checker, but lies apart from some cases".into()
        }
        _ => {
            let is_module = is_dmoj_module(&tree.files[path]);
            let protocol = if is_module { Protocol::DmojModule } else { Protocol::Testlib };
            return Ok(Some(CheckerSource::new(tree.program(path), protocol)));
        }
    };
    Err(Error::for_path(
        &tree.path.join(path),
        format!("{doubt}; decide with --checker or --tolerance"),
    ))
}

fn is_source_named(path: &Path, stems: &[&str]) -> bool {
    let stem = path.file_stem().unwrap_or_default();
    stems.iter().any(|it| stem.eq_ignore_ascii_case(it)) && has_extension(path, &SOURCE_EXTENSIONS)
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
