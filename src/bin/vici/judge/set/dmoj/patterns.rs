//! Numbers the cases and batches of a DMOJ problem by the names of their files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::{Captures, Regex, RegexBuilder};
use serde_json::Value;

use super::settings::CaseSettings;
use crate::judge::pattern;
use crate::judge::set::{Tree, yaml};

/// For inputs and for answers: the key of their pattern, and what marks them if that is absent.
const FORMAT_KEYS: [(&str, &str); 2] = [("input_format", ".in"), ("output_format", ".out")];
/// A name ends with the case's number, and may have the batch's before that.
const DEFAULT_FORMAT: &str = r"^.*?(?:\b(?P<batch>\d+)[^\d\s]+)?(?P<case>\d+)\D*$";

/// The number of a batch or a case. Its order is DMOJ's, in which names come first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Id {
    Name(String),
    Number(u128),
}

/// The numbers in a file's name.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct CaseNumber {
    /// That of its batch. A case that is in none has its own.
    group: Id,
    case: Id,
    has_batch: bool,
}

/// An input and its answer, either of which may be missing.
pub type FilePair = [Option<PathBuf>; 2];

impl CaseNumber {
    fn new(captures: &Captures<'_>) -> Option<Self> {
        let id = |name| {
            let text = captures.name(name)?.as_str();
            Some(text.parse().map_or_else(|_| Id::Name(text.into()), Id::Number))
        };
        let case = id("case")?;
        let batch = id("batch");
        Some(Self { has_batch: batch.is_some(), group: batch.unwrap_or(case.clone()), case })
    }

    /// By the default format. A name with no number stands for one.
    pub fn from_path(path: &Path) -> Self {
        static FORMAT: LazyLock<Regex> = LazyLock::new(|| pattern(DEFAULT_FORMAT));
        let name = path.to_string_lossy();
        let number = FORMAT.captures(&name).and_then(|captures| Self::new(&captures));
        let id = Id::Name(name.to_string());
        number.unwrap_or_else(|| Self { group: id.clone(), case: id, has_batch: false })
    }
}

/// A key of the map `test_cases`, which inherits from the whole file.
fn setting<'a>(top: &CaseSettings<'a>, key: &str) -> &'a Value {
    match top.get("test_cases") {
        Value::Object(map) if !map.is_empty() => map.get(key).unwrap_or(top.get(key)),
        _ => &Value::Null,
    }
}

pub fn has_format(top: &CaseSettings) -> bool {
    FORMAT_KEYS.iter().any(|(key, _)| yaml::is_true(setting(top, key)))
}

pub fn pair(top: &CaseSettings, tree: &Tree) -> Result<BTreeMap<CaseNumber, FilePair>, String> {
    let mut cases = BTreeMap::<CaseNumber, FilePair>::new();
    for (side, (key, marker)) in FORMAT_KEYS.into_iter().enumerate() {
        let format = setting(top, key).as_str().filter(|format| !format.is_empty());
        let anchored = format!("^(?:{})", format.unwrap_or(DEFAULT_FORMAT));
        let regex = RegexBuilder::new(&anchored).case_insensitive(true).build();
        let regex = regex.map_err(|error| format!("{key}: {error}"))?;
        for path in tree.files.keys() {
            let name = path.to_string_lossy().replace('\\', "/");
            if format.is_none() && !format!(".{name}").to_ascii_lowercase().contains(marker) {
                continue;
            }
            let Some(captures) = regex.captures(&name) else { continue };
            let number = CaseNumber::new(&captures);
            let number = number.ok_or_else(|| format!("{key} has no group named \"case\""))?;
            if let Some(other) = cases.entry(number).or_default()[side].replace(path.clone()) {
                let other = other.display();
                return Err(format!("{key} takes {other} and {name} for the same case"));
            }
        }
    }
    Ok(cases)
}

/// Gives each of `cases`, which are in the order of their numbers, its settings.
pub fn assign_groups<'a, T>(
    cases: Vec<(CaseNumber, T)>,
    outer: &CaseSettings<'a>,
    first_group: usize,
) -> Vec<(T, CaseSettings<'a>)> {
    // A case that has no batch joins the one with its number.
    let numbers = cases.iter().map(|(number, _)| number);
    let batches = BTreeSet::from_iter(numbers.filter(|it| it.has_batch).map(|it| it.group.clone()));
    let mut assigned = Vec::new();
    let mut last_group = None;
    let mut groups = 0;
    for (CaseNumber { group, .. }, case) in cases {
        let mut settings = outer.clone();
        settings.is_batched = batches.contains(&group);
        if !settings.is_batched || last_group.as_ref() != Some(&group) {
            groups += 1;
        }
        settings.group = first_group + groups - 1;
        if let list @ Value::Array(points) = setting(outer, "case_points") {
            // If the list is too short, the list itself is taken, and refused with the rules.
            settings.points = points.get(groups - 1).or(Some(list));
        }
        assigned.push((case, settings));
        last_group = Some(group);
    }
    assigned
}
