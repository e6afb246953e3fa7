//! Reads the flags and the scores of a Kattis package's test data groups.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::judge::scoring::{Aggregation, Group, GroupItem, Scoring, VerdictMode};
use crate::judge::set::config::{Config, SetFormat};
use crate::judge::set::tree::{Tree, has_extension};
use crate::judge::set::yaml::{NULL, Node, POINTS};
use crate::judge::{Error, Result};

pub const DATA: &str = "data";
pub const SAMPLE: &str = "data/sample";
pub const SECRET: &str = "data/secret";

const LEGACY_CONFIG: &str = "testdata.yaml";
const CONFIG: &str = "test_group.yaml";
pub const GROUP_CONFIGS: [&str; 2] = [LEGACY_CONFIG, CONFIG];

const UNSUPPORTED_SCORING_KEYS: [&str; 2] = ["scoring", "static_validation_score"];
/// Groups are scored by recursion.
const MAX_DEPTH: usize = 32;

/// A case's index in the set, and the path of its input inside the package.
pub type PackageCase = (usize, PathBuf);

pub struct GroupSettings<'a> {
    package: &'a Tree,
    /// The drafts of 2025-09 still had the legacy files, and problemtools reads those.
    is_legacy: bool,
    /// Each YAML file with its path, by the folder or the input that it configures.
    files: BTreeMap<PathBuf, (Node, &'a Path)>,
}

impl<'a> GroupSettings<'a> {
    pub fn read(package: &'a Tree, format: SetFormat, config: &mut Config) -> Result<Self> {
        let has = |name| package.files_named(name).next().is_some();
        let is_legacy = format == SetFormat::KattisLegacy || (has(LEGACY_CONFIG) && !has(CONFIG));
        let mut files = BTreeMap::new();
        let is_yaml = |path: &Path| path.starts_with(DATA) && has_extension(path, &["yaml"]);
        for (path, file) in package.files.iter().filter(|(path, _)| is_yaml(path)) {
            let input = path.with_extension("in");
            let subject = if path.ends_with(if is_legacy { LEGACY_CONFIG } else { CONFIG }) {
                path.parent().unwrap_or(path).to_owned()
            } else if format != SetFormat::KattisLegacy && package.contains(&input) {
                input
            } else {
                if let Some(name) = GROUP_CONFIGS.iter().find(|name| path.ends_with(name)) {
                    config.add_unsupported(&format!("{name} in this format"));
                }
                continue;
            };
            let yaml = Node::read(file)?;
            if !yaml["args"].words().is_empty() {
                config.add_unsupported("args for the submission");
            }
            if yaml.get("output_validator_flags.name").is_some() {
                config.add_unsupported("output_validator_flags.name");
            }
            files.insert(subject, (yaml, file.path()));
        }
        Ok(Self { package, is_legacy, files })
    }

    /// The value of one of `keys` in the nearest file at or above `subject`, and that file's path.
    pub fn inherited(&self, subject: &Path, keys: &[&str]) -> Option<(&Node, &Path)> {
        let mut files = subject.ancestors().filter_map(|subject| self.files.get(subject));
        files.find_map(|(yaml, path)| Some((keys.iter().find_map(|key| yaml.get(key))?, *path)))
    }

    pub fn scoring(
        &self,
        cases: &[PackageCase],
        mut gives_points: bool,
        config: &mut Config,
    ) -> Result<Scoring> {
        // As problemtools orders them.
        let mut cases = cases.to_vec();
        cases.sort_by_cached_key(|(_, input)| input.with_extension("ans"));
        if let Some((_, input)) = cases.iter().find(|(_, input)| input.iter().count() > MAX_DEPTH) {
            return Err(Error::for_path(
                &self.package.path.join(input),
                "its groups nest too deeply",
            ));
        }
        for (yaml, _) in self.files.values() {
            let rule = match UNSUPPORTED_SCORING_KEYS.iter().find(|key| yaml.get(key).is_some()) {
                Some(key) => key,
                None if yaml["grading"].has_word("custom") => "grading custom",
                None => continue,
            };
            config.add_unsupported(rule);
            gives_points = false;
        }
        let pass_fail = Scoring::pass_fail(indices(&cases));
        let all_in_data = cases.iter().all(|(_, input)| input.starts_with(DATA));
        if all_in_data && self.is_legacy {
            let root = self.legacy_group(DATA.as_ref(), &cases)?;
            let range = self.file(DATA.as_ref()).0["range"].words();
            let max = range.last().and_then(|max| max.parse().ok());
            let max = max.filter(|max| POINTS.contains(max));
            let max_points = gives_points.then(|| max.unwrap_or_else(|| root.full_points()));
            return Ok(Scoring { root, max_points });
        } else if !all_in_data || !gives_points {
            return Ok(pass_fail);
        }
        let (samples, secrets): (Vec<_>, Vec<_>) =
            cases.into_iter().partition(|(_, input)| input.starts_with(SAMPLE));
        let Some(secret) = self.group(SECRET.as_ref(), &secrets)? else {
            config.add_unsupported("an unbounded max_score");
            return Ok(pass_fail);
        };
        let name = self.package.path.join(SAMPLE);
        let sample = Group { name, ..Group::from_cases(indices(&samples), 0.0) };
        let max_points = self.max_score(SECRET.as_ref())?.unwrap_or_else(|| secret.full_points());
        let items = vec![GroupItem::Group(sample), GroupItem::Group(secret)];
        let root = Group { items, continues_after_failure: true, ..Group::default() };
        Ok(Scoring { root, max_points: Some(max_points) })
    }

    /// The file of `folder` itself, with its path. Null if there is none.
    fn file<'f>(&'f self, folder: &'f Path) -> (&'f Node, &'f Path) {
        self.files.get(folder).map_or((&NULL, folder), |(yaml, path)| (yaml, path))
    }

    fn legacy_group(&self, folder: &Path, cases: &[PackageCase]) -> Result<Group> {
        let setting = |key| self.inherited(folder, &[key]).unwrap_or((&NULL, folder));
        let words = |key| setting(key).0.words();
        let score = |key| {
            let (value, file) = setting(key);
            value.as_number(key, POINTS).map_err(|cause| Error::for_path(file, cause))
        };
        let mut group = Group { verdict_mode: VerdictMode::WorstError, ..Group::default() };
        group.continues_after_failure = words("on_reject") == ["continue"];
        for flag in words("grader_flags") {
            match flag {
                "worst_error" | "no_errors" => group.verdict_mode = VerdictMode::WorstError,
                "first_error" => group.verdict_mode = VerdictMode::FirstError,
                "always_accept" => group.verdict_mode = VerdictMode::AlwaysAccept,
                "sum" => group.aggregation = Aggregation::Sum,
                "avg" => group.aggregation = Aggregation::Average,
                "min" => group.aggregation = Aggregation::Min,
                "max" => group.aggregation = Aggregation::Max,
                "ignore_sample" => group.ignores_sample = folder == Path::new(DATA),
                "accept_if_any_accepted" => group.accepts_if_any_accepted = true,
                // The default grader ignores any other flag too.
                _ => {}
            }
        }
        let accepted = score("accept_score")?.unwrap_or(1.0);
        let rejected = score("reject_score")?.unwrap_or(0.0);
        for (child, cases) in children(folder, cases) {
            if cases[0].1 == child {
                group.items.push(GroupItem::Case { index: cases[0].0, accepted, rejected });
            } else {
                group.items.push(GroupItem::Group(self.legacy_group(&child, cases)?));
            }
        }
        Ok(group)
    }

    /// `secret`, or a group in it, in the format 2025-09. `None` if its score has no bound.
    fn group(&self, folder: &Path, cases: &[PackageCase]) -> Result<Option<Group>> {
        let is_secret = folder == Path::new(SECRET);
        let (yaml, file) = self.file(folder);
        let default_mode = if is_secret { "sum" } else { "pass-fail" };
        let mode = yaml["score_aggregation"].as_text().unwrap_or(default_mode);
        if !["pass-fail", "sum", "min"].contains(&mode) {
            let cause = format!("expected pass-fail, sum or min, found \"{mode}\"");
            return Err(Error::for_path(file, format!("score_aggregation: {cause}")));
        }
        let has_groups = children(folder, cases)
            .any(|(child, cases)| child != cases[0].1 && self.files.contains_key(&child));

        let mut group = Group::default();
        if is_secret && has_groups && mode != "pass-fail" {
            for (child, cases) in children(folder, cases) {
                let Some(child) = self.group(&child, cases)? else { return Ok(None) };
                group.items.push(GroupItem::Group(child));
            }
        } else {
            let Some(max_score) = self.max_score(folder)? else { return Ok(None) };
            let shares = if mode == "sum" { cases.len() } else { 1 };
            group = Group::from_cases(indices(cases), max_score / shares as f64);
        }
        for name in yaml["require_pass"].words() {
            let other = Path::new(DATA).join(name);
            if other.as_path() >= folder || (name != "sample" && !self.package.contains(&other)) {
                return Err(Error::for_path(
                    file,
                    format!("require_pass: {name} is no earlier group"),
                ));
            }
            group.requires.push(self.package.path.join(other));
        }
        group.name = self.package.path.join(folder);
        group.aggregation = if mode == "sum" { Aggregation::Sum } else { Aggregation::Min };
        group.continues_after_failure = mode == "sum" || has_groups;
        Ok(Some(group))
    }

    /// `None` if it is unbounded.
    fn max_score(&self, folder: &Path) -> Result<Option<f64>> {
        let (yaml, file) = self.file(folder);
        if yaml["max_score"].as_text() == Some("unbounded") {
            return Ok(None);
        }
        let score =
            yaml.number("max_score", POINTS).map_err(|cause| Error::for_path(file, cause))?;
        Ok(if folder == Path::new(SECRET) { score.or(Some(100.0)) } else { score })
    }
}

pub fn indices(cases: &[PackageCase]) -> impl Iterator<Item = usize> {
    cases.iter().map(|&(index, _)| index)
}

/// The inputs and the folders that lie directly in `folder`, each with its part of `cases`.
fn children<'c>(
    folder: &Path,
    cases: &'c [PackageCase],
) -> impl Iterator<Item = (PathBuf, &'c [PackageCase])> {
    let depth = folder.iter().count() + 1;
    let child = move |(_, input): &PackageCase| input.iter().take(depth).collect::<PathBuf>();
    cases.chunk_by(move |a, b| child(a) == child(b)).map(move |cases| (child(&cases[0]), cases))
}
