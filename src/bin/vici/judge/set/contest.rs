//! Divides a folder or a zip into its problems, and has each read by its format.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::config::Scores;
use super::tree::{
    DMOJ_CONFIG, DOMJUDGE_CONFIG, DOMJUDGE_TIME_LIMIT, KATTIS_CONFIG, POLYGON_CONFIG, Tree,
};
use super::{Case, Location, Set, SetFaultKind, archive, dmoj, kattis, plain, polygon};
use crate::exclude::Excludes;
use crate::judge::scoring::Scoring;
use crate::judge::{Error, Result};
use crate::natural;

/// A folder that has one of these is a problem.
const CONFIGS: [&str; 5] =
    [DMOJ_CONFIG, KATTIS_CONFIG, DOMJUDGE_CONFIG, DOMJUDGE_TIME_LIMIT, POLYGON_CONFIG];
/// The folder of a package's cases, by the file beside it.
const DATA_FOLDERS: [(&str, &str); 3] =
    [(KATTIS_CONFIG, "data"), (DOMJUDGE_CONFIG, "data"), (POLYGON_CONFIG, "tests")];
const SECRET_WORDS: [&str; 3] = ["secret", "hidden", "private"];

/// The files of one problem.
struct ProblemFiles {
    tree: Tree,
    /// Where it lies in the path that the user named.
    folder: PathBuf,
    /// The folder in it that the user named. Only the cases in that are read.
    scope: PathBuf,
}

/// Whether `path` names a set rather than one input.
pub fn is_set(path: &Path) -> bool {
    path.is_dir() || path.ends_with(DMOJ_CONFIG) || archive::is_zip(path)
}

/// A set for each problem in a folder, a zip, a folder in a zip, or the folder of an `init.yml`. They
/// are in natural order, and there is at least one.
pub fn open(path: &Path, excludes: &Excludes) -> Result<Vec<Set>> {
    let mut sets = Vec::new();
    for problem in find_problems(path, excludes)? {
        sets.push(read(&problem)?);
    }
    // What lies beside the problems is none itself, unless it has cases.
    if let [rest, first, ..] = &mut sets[..]
        && rest.config.format.is_none()
        && rest.cases.is_empty()
    {
        first.faults.append(&mut rest.faults);
        first.skipped_files.append(&mut rest.skipped_files);
        sets.remove(0);
    }
    if let [only] = &mut sets[..] {
        path.clone_into(&mut only.path);
    }
    for set in &mut sets {
        natural::sort(&mut set.skipped_files, |path| path.as_os_str().as_encoded_bytes());
        natural::sort(&mut set.faults, |fault| fault.path.as_os_str().as_encoded_bytes());
        if set.cases.is_empty() {
            set.add_fault(&set.path.clone(), SetFaultKind::NoCases);
        }
    }
    Ok(sets)
}

fn find_problems(path: &Path, excludes: &Excludes) -> Result<Vec<ProblemFiles>> {
    if path.ends_with(DMOJ_CONFIG) && path.is_file() {
        return find_problems(&Path::new(".").join(path.parent().unwrap_or(path)), excludes);
    } else if path.is_dir() {
        let tree = Tree::from_folder(path, excludes)?;
        let real = path.canonicalize().unwrap_or_default();
        return Ok(match enclosing_package(&real, Path::is_file) {
            Some((root, scope)) => {
                part_of(Tree::from_folder(root, &Excludes::default())?, scope, tree)
            }
            None => divide(tree),
        });
    }
    let file = path.ancestors().find(|path| path.is_file()).unwrap_or(path);
    let zip = archive::open(&Location::Disk(file.to_owned()))?;
    let inside = path.strip_prefix(file).unwrap_or(path);
    if file != path && !zip.contains(inside) {
        return Err(Error::for_path(path, "the zip has no such folder"));
    }
    let tree = zip.subtree(inside);
    Ok(match enclosing_package(inside, |path| zip.files.contains_key(path)) {
        Some((root, scope)) => part_of(zip.subtree(root), scope, tree),
        None => divide(tree),
    })
}

/// The package whose cases are in or above `folder`, and the path of `folder` in it. There is none if
/// `folder` is a problem itself.
fn enclosing_package(folder: &Path, is_file: impl Fn(&Path) -> bool) -> Option<(&Path, &Path)> {
    let is_problem = |folder: &Path| CONFIGS.iter().any(|config| is_file(&folder.join(config)));
    let holds_cases = |path: &&Path| {
        let mut kinds = DATA_FOLDERS.iter();
        kinds.any(|(config, name)| path.ends_with(name) && is_file(&path.with_file_name(config)))
    };
    let root = folder.ancestors().take_while(|it| !is_problem(it)).find(holds_cases)?.parent()?;
    Some((root, folder.strip_prefix(root).ok()?))
}

/// `part` has the files of the folder `scope` in `package` that the user has not excluded.
fn part_of(mut package: Tree, scope: &Path, part: Tree) -> Vec<ProblemFiles> {
    package.files.retain(|path, _| !path.starts_with(scope));
    package.files.extend(part.files.into_iter().map(|(path, file)| (scope.join(path), file)));
    vec![ProblemFiles { tree: package, folder: PathBuf::new(), scope: scope.to_owned() }]
}

/// A file belongs to the innermost problem. The first has the files that belong to no other.
fn divide(mut tree: Tree) -> Vec<ProblemFiles> {
    let mut trees = BTreeMap::new();
    for (path, _) in tree.test_data() {
        if let Some(folder) = path.parent()
            && CONFIGS.iter().any(|config| path.ends_with(config))
        {
            trees.insert(folder.to_owned(), tree.empty_subtree(folder));
        }
    }
    trees.insert(PathBuf::new(), tree.empty_subtree("".as_ref()));
    for (path, file) in std::mem::take(&mut tree.files) {
        if let Some(folder) = path.ancestors().skip(1).find(|folder| trees.contains_key(*folder))
            && let (Some(problem), Ok(inside)) = (trees.get_mut(folder), path.strip_prefix(folder))
        {
            problem.files.insert(inside.to_owned(), file);
        }
    }
    let problem = |(folder, tree)| ProblemFiles { tree, folder, scope: PathBuf::new() };
    let mut problems: Vec<_> = trees.into_iter().map(problem).collect();
    natural::sort(&mut problems, |problem| problem.folder.as_os_str().as_encoded_bytes());
    problems
}

fn read(problem: &ProblemFiles) -> Result<Set> {
    let ProblemFiles { tree, folder, scope } = problem;
    let mut set = Set { path: tree.path.clone(), ..Set::default() };
    let has = |config| tree.get(config).is_some();
    let rules = if has(DMOJ_CONFIG) {
        dmoj::read(tree, &mut set)?
    } else if has(KATTIS_CONFIG) || has(DOMJUDGE_CONFIG) {
        kattis::read(tree, scope, &mut set)
    } else if has(POLYGON_CONFIG) {
        polygon::read(tree, scope, &mut set)
    } else {
        plain::read(tree, &mut set)
    };
    let scoring = rules.unwrap_or_else(|error| {
        set.config.error = Some(error);
        None
    });
    sort_cases(&mut set, scoring);
    mark_secrets(&mut set);
    if !scope.as_os_str().is_empty() {
        set.config.enclosing_package = Some(tree.path.clone());
    }

    let cases = set.cases.iter_mut().map(|case| &mut case.path);
    let faults = set.faults.iter_mut().map(|fault| &mut fault.path);
    for path in cases.chain(faults).chain(&mut set.skipped_files) {
        *path = folder.join(path.strip_prefix(scope).unwrap_or(path));
    }
    Ok(set)
}

/// Puts the cases in natural order. That is the order of judging too, unless there is a `scoring`.
fn sort_cases(set: &mut Set, scoring: Option<Scoring>) {
    let mut cases: Vec<(usize, Case)> = set.cases.drain(..).enumerate().collect();
    natural::sort(&mut cases, |(_, case)| case.path.as_os_str().as_encoded_bytes());
    let mut new_indices = vec![0; cases.len()];
    for (old_index, case) in cases {
        new_indices[old_index] = set.cases.len();
        set.cases.push(case);
    }
    let is_unspecified =
        set.cases.iter().all(|case| matches!(case.check.scores, Scores::Unspecified));
    set.scoring = match scoring {
        Some(mut scoring) => {
            scoring.root.renumber(&new_indices);
            scoring
        }
        None if is_unspecified => Scoring::without_rules(set.cases.len()),
        None => Scoring::pass_fail(0..set.cases.len()),
    };
}

/// A package keeps all but its samples secret, and any other set those that it names so. The files of
/// an interactive case hold what the submission is to find out.
fn mark_secrets(set: &mut Set) {
    let real = set.path.canonicalize().unwrap_or_default();
    let own_name = Path::new(real.file_name().unwrap_or_default());
    for case in &mut set.cases {
        let is_sample = case.path.starts_with(kattis::SAMPLE) && !set.config.is_interactive;
        let name = set.path.join(own_name).join(&case.path).to_string_lossy().to_lowercase();
        let is_named_so = SECRET_WORDS.iter().any(|word| name.contains(word));
        case.is_secret = if set.config.format.is_some() { !is_sample } else { is_named_so };
    }
}
