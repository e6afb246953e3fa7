//! Reads the settings of a Kattis package's test data groups and cases.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::problem_yaml::Version;
use crate::judge::set::config::unsupported;
use crate::judge::set::tree::{Tree, has_extension};
use crate::judge::set::yaml;
use crate::judge::{Error, Result};

pub const DATA: &str = "data";
pub const SAMPLE: &str = "data/sample";
pub const SECRET: &str = "data/secret";

const LEGACY_CONFIG: &str = "testdata.yaml";
const CONFIG: &str = "test_group.yaml";
pub const GROUP_CONFIGS: [&str; 2] = [LEGACY_CONFIG, CONFIG];

const UNSUPPORTED_KEYS: [&str; 4] =
    ["args", "output_validator_flags.name", "scoring", "static_validation_score"];

pub struct GroupSettings<'a> {
    /// The drafts of 2025-09 still had the legacy files, and problemtools reads those.
    pub is_legacy: bool,
    /// Each YAML file with its path, by the folder or the input that it configures.
    files: BTreeMap<PathBuf, (Value, &'a Path)>,
}

impl<'a> GroupSettings<'a> {
    pub fn read(package: &'a Tree, version: Version) -> Result<Self> {
        let is_legacy = match version {
            Version::Legacy => true,
            Version::Draft => package.files_named(CONFIG).next().is_none(),
            Version::Current => false,
        };
        let mut files = BTreeMap::new();
        let is_yaml = |path: &Path| path.starts_with(DATA) && has_extension(path, &["yaml"]);
        for (path, file) in package.files.iter().filter(|(path, _)| is_yaml(path)) {
            let refuse = |rule| Err(Error::for_path(file.path(), unsupported(rule)));
            let input = path.with_extension("in");
            let subject = if path.ends_with(if is_legacy { LEGACY_CONFIG } else { CONFIG }) {
                path.parent().unwrap_or(path).to_owned()
            } else if version != Version::Legacy && package.contains(&input) {
                input
            } else if GROUP_CONFIGS.iter().any(|name| path.ends_with(name)) {
                return refuse("this file of another version of the format");
            } else {
                continue;
            };
            let yaml = yaml::read(file)?;
            let is_set = |key: &&str| yaml::find(&yaml, key).is_some_and(yaml::is_true);
            if let Some(key) = UNSUPPORTED_KEYS.into_iter().find(is_set) {
                return refuse(key);
            } else if yaml::words(&yaml["grading"]).iter().any(|word| word == "custom") {
                return refuse("a custom grader");
            }
            files.insert(subject, (yaml, file.path()));
        }
        Ok(Self { is_legacy, files })
    }

    /// The value of one of `keys` in the nearest file at or above `subject`, and that file's path.
    pub fn inherited(&self, subject: &Path, keys: &[&str]) -> (&Value, Option<&Path>) {
        for (yaml, path) in subject.ancestors().filter_map(|subject| self.files.get(subject)) {
            if let Some(value) = keys.iter().find_map(|key| yaml::find(yaml, key)) {
                return (value, Some(path));
            }
        }
        (&Value::Null, None)
    }

    /// The file of `folder` itself, with its path.
    pub fn own(&self, folder: &Path) -> Option<(&Value, &Path)> {
        self.files.get(folder).map(|(yaml, path)| (yaml, *path))
    }
}
