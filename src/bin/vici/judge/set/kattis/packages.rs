//! The Kattis packages of a set, and which of their files are tests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Member, SAMPLE, SECRET, is_extra_input, read};
use crate::judge::scoring::Scoring;
use crate::judge::set::Set;
use crate::judge::set::tree::{KATTIS_CONFIG, Tree};

const TESTS: [&str; 2] = [SAMPLE, SECRET];

/// By their folders in the set.
pub struct Packages(BTreeMap<PathBuf, Package>);

struct Package {
    files: Tree,
    /// Where the set's folder lies inside it, if the user has named only a part of it.
    part: PathBuf,
}

impl Packages {
    /// `around` is as from [`Tree::package_around`].
    pub fn find(tree: &Tree, around: Option<(Tree, PathBuf)>) -> Self {
        let mut packages = BTreeMap::new();
        if let Some((files, part)) = around.filter(|(files, _)| files.has(KATTIS_CONFIG.as_ref())) {
            packages.insert(PathBuf::new(), Package { files, part });
        }
        for (folder, _) in tree.named(KATTIS_CONFIG) {
            let package = Package { files: tree.below(folder), part: PathBuf::new() };
            packages.insert(folder.to_owned(), package);
        }
        Self(packages)
    }

    /// Removes from `tree` what the format says is no input and no answer.
    pub fn keep_to_tests(&self, tree: &mut Tree, set: &mut Set) {
        tree.files.retain(|path, _| {
            let Some((folder, inside)) = self.locate(path) else { return true };
            let package = &self.0[folder];
            if TESTS.iter().any(|tests| inside.starts_with(tests)) {
                return !package.is_annotation(&inside);
            }
            // A package with neither folder may have its tests anywhere.
            let has_tests = TESTS.iter().any(|tests| package.files.has(tests.as_ref()));
            let is_test = !has_tests || package.is_one_group();
            if !is_test && !inside.starts_with("data/valid_output") {
                set.pass_over(Path::new(""), path);
            }
            is_test
        });
    }

    /// Gives the cases of `set` from `first` on the rules of their packages. Returns the scoring
    /// of each package.
    pub fn apply_rules(&self, set: &mut Set, first: usize) -> Vec<Scoring> {
        let mut members: BTreeMap<&Path, Vec<Member>> = BTreeMap::new();
        for (index, case) in set.cases.iter().enumerate().skip(first) {
            if let Some((folder, inside)) = self.locate(&case.path) {
                members.entry(folder).or_default().push((index, inside));
            }
        }
        let mut scorings = Vec::new();
        for (folder, cases) in members {
            let package = &self.0[folder];
            let indices = cases.iter().map(|&(index, _)| index);
            let rules = read(&package.files, &cases, &mut set.config);
            let mut scoring = set.apply(indices.clone(), rules);
            if scoring.is_some() && package.is_one_group() {
                scoring = Some(Scoring::pass_fail(indices));
            }
            scorings.extend(scoring);
        }
        scorings
    }

    /// The folder of the nearest package around a file of the set, and the file's path inside that.
    fn locate(&self, path: &Path) -> Option<(&Path, PathBuf)> {
        let (folder, package) = path.ancestors().find_map(|folder| self.0.get_key_value(folder))?;
        Some((folder, package.part.join(path.strip_prefix(folder).ok()?)))
    }
}

impl Package {
    /// Whether the user has named a folder inside `data`. It does not add up to the package's points.
    fn is_one_group(&self) -> bool {
        self.part.iter().count() > 1
    }

    /// Whether a file among the tests goes with a case, and only looks like one.
    fn is_annotation(&self, path: &Path) -> bool {
        match path.extension().and_then(|extension| extension.to_str()) {
            // An example for the statement, if the case has an answer too.
            Some("out") if self.files.has(&path.with_extension("ans")) => true,
            Some("statement" | "download") => true,
            _ => is_extra_input(path),
        }
    }
}
