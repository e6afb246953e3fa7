//! Finds the Kattis packages of a set, and which of their files are tests.

mod groups;
mod rules;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use groups::SECRET;
pub use groups::{GROUP_CONFIGS, SAMPLE};
use rules::is_extra_input;
pub use rules::is_validator;

use super::tree::{KATTIS_CONFIG, PackageTree, Tree, has_extension};
use super::{Case, Set};
use crate::judge::scoring::Scoring;

/// By their folders in the set.
pub struct Packages(BTreeMap<PathBuf, PackageTree>);

impl Packages {
    pub fn find(tree: &Tree, enclosing: Option<&PackageTree>) -> Self {
        let mut packages = BTreeMap::new();
        if let Some(package) = enclosing.filter(|package| package.tree.contains(KATTIS_CONFIG)) {
            packages.insert(PathBuf::new(), package.clone());
        }
        for (folder, _) in tree.files_named(KATTIS_CONFIG) {
            let package = PackageTree { tree: tree.subtree(folder), subfolder: PathBuf::new() };
            packages.insert(folder.to_owned(), package);
        }
        Self(packages)
    }

    /// Whether a file may be an input or an answer. One outside the tests is recorded as skipped.
    pub fn filter_file(&self, path: &Path, set: &mut Set) -> bool {
        let Some((folder, relative)) = self.locate(path) else { return true };
        let package = &self.0[folder];
        if relative.starts_with(SAMPLE) || relative.starts_with(SECRET) {
            // If a case has an `.ans`, its `.out` is an example for the statement.
            let is_example = has_extension(&relative, &["statement", "download"])
                || (has_extension(&relative, &["out"])
                    && package.tree.contains(relative.with_extension("ans")));
            return !is_example && !is_extra_input(&relative);
        }
        // A package with neither folder may have its tests anywhere.
        let has_tests = package.tree.contains(SAMPLE) || package.tree.contains(SECRET);
        let is_test = !has_tests || is_one_group(package);
        if !is_test && !relative.starts_with("data/valid_output") {
            set.skip_file(Path::new(""), path);
        }
        is_test
    }

    /// Adds `cases` to `set` with the rules of their packages. Returns the scoring of each package.
    pub fn add_cases(&self, cases: Vec<Case>, set: &mut Set) -> Vec<Scoring> {
        let mut by_package = BTreeMap::<_, Vec<_>>::new();
        for case in cases {
            if let Some((folder, relative)) = self.locate(&case.path) {
                by_package.entry(folder).or_default().push((set.cases.len(), relative));
            }
            set.cases.push(case);
        }
        let mut scorings = Vec::new();
        for (folder, cases) in by_package {
            let package = &self.0[folder];
            let mut rules = rules::read(&package.tree, &cases, &mut set.config);
            if is_one_group(package)
                && let Ok((_, scoring)) = &mut rules
            {
                *scoring = Scoring::pass_fail(groups::indices(&cases));
            }
            scorings.extend(set.apply(rules));
        }
        scorings
    }

    /// The folder of the innermost package around a file of the set, and the file's path in that.
    fn locate(&self, path: &Path) -> Option<(&Path, PathBuf)> {
        let (folder, package) = path.ancestors().find_map(|folder| self.0.get_key_value(folder))?;
        Some((folder, package.subfolder.join(path.strip_prefix(folder).ok()?)))
    }
}

/// Whether the user has named a folder inside `data`, which cannot add up to the package's points.
fn is_one_group(package: &PackageTree) -> bool {
    package.subfolder.iter().count() > 1
}
