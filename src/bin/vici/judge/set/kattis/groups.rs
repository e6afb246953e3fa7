//! A Kattis package's test data groups: their flags and their scores.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{DATA, Member, SAMPLE, SECRET};
use crate::judge::scoring::{Aggregation, Group, Item, Scoring, VerdictMode};
use crate::judge::set::config::{Config, Format};
use crate::judge::set::tree::Tree;
use crate::judge::set::yaml::{Node, POINTS};
use crate::judge::{Error, Result};

const LEGACY_CONFIG: &str = "testdata.yaml";
const CONFIG: &str = "test_group.yaml";
pub const GROUP_CONFIGS: [&str; 2] = [LEGACY_CONFIG, CONFIG];

/// Groups are scored by recursion.
const DEEPEST: usize = 32;

pub struct Groups<'a> {
    package: &'a Tree,
    /// The drafts of 2025-09 still had the legacy files, and problemtools reads those.
    is_legacy: bool,
    /// Each file with its path, by the folder or the input that it speaks for.
    settings: BTreeMap<PathBuf, (Node, &'a Path)>,
}

impl<'a> Groups<'a> {
    pub fn read(package: &'a Tree, format: Format, config: &mut Config) -> Result<Self> {
        let has = |name| package.named(name).next().is_some();
        let is_legacy = format == Format::KattisLegacy || (has(LEGACY_CONFIG) && !has(CONFIG));
        let own_config = if is_legacy { LEGACY_CONFIG } else { CONFIG };
        let mut settings = BTreeMap::new();
        for (path, file) in package.files.iter().filter(|(path, _)| path.starts_with(DATA)) {
            if path.extension().is_none_or(|end| end != "yaml") {
                continue;
            }
            let input = path.with_extension("in");
            let subject = if path.ends_with(own_config) {
                path.parent().unwrap_or(path).to_owned()
            } else if format != Format::KattisLegacy && package.has(&input) {
                input
            } else {
                let other = GROUP_CONFIGS.iter().find(|name| path.ends_with(name));
                other.inspect(|name| config.cannot_follow(&format!("{name} in this format")));
                continue;
            };
            let node = Node::read(file)?;
            if node.get("args").is_some_and(|args| !args.words().is_empty()) {
                config.cannot_follow("args for the submission");
            }
            if node.get("output_validator_flags.name").is_some() {
                config.cannot_follow("output_validator_flags.name");
            }
            settings.insert(subject, (node, file.path()));
        }
        Ok(Self { package, is_legacy, settings })
    }

    /// For the case with this input, and the file that gives them.
    pub fn validator_args(&self, input: &Path) -> Option<(Vec<String>, &Path)> {
        let keys =
            ["output_validator_args", "output_validator_flags.flags", "output_validator_flags"];
        let mut files = input.ancestors().filter_map(|subject| self.settings.get(subject));
        files.find_map(|(node, path)| {
            Some((keys.iter().find_map(|key| node.get(key))?.arguments(), *path))
        })
    }

    pub fn scoring(
        &self,
        cases: &[Member],
        mut gives_points: bool,
        config: &mut Config,
    ) -> Result<Scoring> {
        // As problemtools orders them.
        let mut cases = cases.to_vec();
        cases.sort_by_cached_key(|(_, input)| input.with_extension("ans"));
        if let Some((_, input)) = cases.iter().find(|(_, input)| input.iter().count() > DEEPEST) {
            return Err(Error::at(&self.package.path.join(input), "its groups nest too deeply"));
        }
        for (node, _) in self.settings.values() {
            let keys = ["scoring", "static_validation_score"];
            let key = keys.into_iter().find(|key| node.get(key).is_some());
            let grader = node.has_word("grading", "custom").then_some("grading custom");
            if let Some(rule) = key.or(grader) {
                config.cannot_follow(rule);
                gives_points = false;
            }
        }
        let pass_fail = Scoring::pass_fail(indices(&cases));
        if !cases.iter().all(|(_, input)| input.starts_with(DATA)) {
            return Ok(pass_fail);
        }
        if self.is_legacy {
            let root = self.legacy_group(DATA.as_ref(), &cases)?;
            let range = self.inherited(DATA.as_ref(), "range").map(|(node, _)| node);
            let most = range.and_then(|node| node.get("range")?.words().last()?.parse().ok());
            let most = most.filter(|most| POINTS.contains(most));
            let max_points = gives_points.then(|| most.unwrap_or_else(|| root.full_points()));
            return Ok(Scoring { root, max_points });
        }
        if !gives_points {
            return Ok(pass_fail);
        }
        let (samples, secrets): (Vec<_>, Vec<_>) =
            cases.into_iter().partition(|(_, input)| input.starts_with(SAMPLE));
        let Some(secret) = self.group(SECRET.as_ref(), &secrets)? else {
            config.cannot_follow("an unbounded max_score");
            return Ok(pass_fail);
        };
        let name = self.package.path.join(SAMPLE);
        let sample = Group { name, ..Group::of_cases(indices(&samples), 0.0) };
        let max_points = self.max_score(SECRET.as_ref())?.unwrap_or_else(|| secret.full_points());
        let items = vec![Item::Group(sample), Item::Group(secret)];
        let root = Group { items, continues_after_failure: true, ..Group::default() };
        Ok(Scoring { root, max_points: Some(max_points) })
    }

    /// The nearest file at or above `folder` that has `key`.
    fn inherited(&self, folder: &Path, key: &str) -> Option<&(Node, &Path)> {
        let mut files = folder.ancestors().filter_map(|folder| self.settings.get(folder));
        files.find(|(node, _)| node.get(key).is_some())
    }

    fn legacy_group(&self, folder: &Path, cases: &[Member]) -> Result<Group> {
        let words = |key| {
            let value = self.inherited(folder, key).and_then(|(node, _)| node.get(key));
            value.map(Node::words).unwrap_or_default()
        };
        let score = |key| match self.inherited(folder, key) {
            Some((node, path)) => node.number(key, POINTS).map_err(|cause| Error::at(path, cause)),
            None => Ok(None),
        };
        let mut group = Group {
            continues_after_failure: words("on_reject") == ["continue"],
            verdict_mode: VerdictMode::WorstError,
            ..Group::default()
        };
        // The default grader passes over any other flag.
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
                _ => {}
            }
        }
        let accepted = score("accept_score")?.unwrap_or(1.0);
        let rejected = score("reject_score")?.unwrap_or(0.0);
        for (child, cases) in children(folder, cases) {
            group.items.push(match cases {
                &[(index, ref input), ..] if *input == child => {
                    Item::Case { index, accepted, rejected }
                }
                _ => Item::Group(self.legacy_group(&child, cases)?),
            });
        }
        Ok(group)
    }

    /// `secret`, or a group in it, in the format 2025-09. `None` if its score has no bound.
    fn group(&self, folder: &Path, cases: &[Member]) -> Result<Option<Group>> {
        let is_secret = folder == Path::new(SECRET);
        let file = self.settings.get(folder);
        let refuse = |cause: String| Error::at(file.map_or(folder, |(_, path)| path), cause);
        let default_mode = if is_secret { "sum" } else { "pass-fail" };
        let mode = file.and_then(|(node, _)| node.text("score_aggregation"));
        let mode = mode.unwrap_or(default_mode);
        let aggregation = match mode {
            "sum" => Aggregation::Sum,
            "min" | "pass-fail" => Aggregation::Min,
            other => {
                let expected = "expected pass-fail, sum or min";
                return Err(refuse(format!("score_aggregation: {expected}, found \"{other}\"")));
            }
        };
        let has_groups = children(folder, cases)
            .any(|(child, cases)| child != cases[0].1 && self.settings.contains_key(&child));

        let mut group = Group::default();
        if is_secret && has_groups && mode != "pass-fail" {
            for (child, cases) in children(folder, cases) {
                let Some(child) = self.group(&child, cases)? else { return Ok(None) };
                group.items.push(Item::Group(child));
            }
        } else {
            let Some(max_score) = self.max_score(folder)? else { return Ok(None) };
            let shares = if mode == "sum" { cases.len() } else { 1 };
            group = Group::of_cases(indices(cases), max_score / shares as f64);
        }
        let required = file.and_then(|(node, _)| node.get("require_pass"));
        for name in required.map(Node::words).unwrap_or_default() {
            let other = Path::new(DATA).join(name);
            if other.as_path() >= folder || (name != "sample" && !self.package.has(&other)) {
                return Err(refuse(format!("require_pass: {name} is no earlier group")));
            }
            group.requires.push(self.package.path.join(other));
        }
        let name = self.package.path.join(folder);
        let continues_after_failure = mode == "sum" || has_groups;
        Ok(Some(Group { name, aggregation, continues_after_failure, ..group }))
    }

    /// `None` if it is unbounded.
    fn max_score(&self, folder: &Path) -> Result<Option<f64>> {
        let default = (folder == Path::new(SECRET)).then_some(100.0);
        let Some((node, path)) = self.settings.get(folder) else { return Ok(default) };
        if node.text("max_score") == Some("unbounded") {
            return Ok(None);
        }
        let score = node.number("max_score", POINTS).map_err(|cause| Error::at(path, cause))?;
        Ok(score.or(default))
    }
}

fn indices(cases: &[Member]) -> impl Iterator<Item = usize> {
    cases.iter().map(|&(index, _)| index)
}

/// The inputs and the folders that lie directly in `folder`, each with its part of `cases`.
fn children<'c>(
    folder: &Path,
    cases: &'c [Member],
) -> impl Iterator<Item = (PathBuf, &'c [Member])> {
    let depth = folder.iter().count() + 1;
    let child = move |(_, input): &Member| input.iter().take(depth).collect::<PathBuf>();
    cases.chunk_by(move |a, b| child(a) == child(b)).map(move |cases| (child(&cases[0]), cases))
}
