//! Numbers the cases and batches of a DMOJ problem by the names of their files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::{Captures, Regex, RegexBuilder};

use super::rules::CaseSettings;
use crate::judge::pattern;
use crate::judge::set::{Node, Tree};
use crate::natural;

/// For inputs and for answers: the key of their pattern, and what marks them if that is absent.
const FORMAT_KEYS: [(&str, &str); 2] = [("input_format", ".in"), ("output_format", ".out")];
/// A name ends with the case's number, and may have the batch's before that.
const DEFAULT_FORMAT: &str = r"^.*?(?:\b(?P<batch>\d+)\D+)?(?P<case>\d+)\D*$";

/// The numbers in a file's name, with no leading zeros.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct CaseNumber {
    batch: Option<String>,
    case: String,
}

/// An input and its answer, either of which may be missing.
type FilePair = [Option<PathBuf>; 2];

impl CaseNumber {
    fn new(captures: &Captures<'_>) -> Option<Self> {
        let group = |name| Some(captures.name(name)?.as_str().trim_start_matches('0').to_owned());
        Some(Self { batch: group("batch"), case: group("case")? })
    }

    /// By the default format. A name with no number stands for one.
    pub fn from_path(path: &Path) -> Self {
        static FORMAT: LazyLock<Regex> = LazyLock::new(|| pattern(DEFAULT_FORMAT));
        let name = path.to_string_lossy();
        let number = FORMAT.captures(&name).and_then(|captures| Self::new(&captures));
        number.unwrap_or_else(|| Self { batch: None, case: name.into() })
    }
}

pub fn has_format(formats: &Node) -> bool {
    FORMAT_KEYS.iter().any(|(key, _)| formats[key].as_text().is_some())
}

pub fn pair(formats: &Node, tree: &Tree) -> Result<BTreeMap<CaseNumber, FilePair>, String> {
    let mut cases = BTreeMap::<CaseNumber, FilePair>::new();
    for (side, (key, marker)) in FORMAT_KEYS.into_iter().enumerate() {
        let format = formats[key].as_text();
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

/// Puts `cases` in DMOJ's order, and gives each its settings.
pub fn assign_groups<'a, T>(
    cases: Vec<(CaseNumber, T)>,
    outer: &CaseSettings<'a>,
    first_group: usize,
) -> Vec<(T, CaseSettings<'a>)> {
    let with_sort_key = |(CaseNumber { batch, case: number }, case): (CaseNumber, T)| {
        (format!("{}/{number}", batch.as_ref().unwrap_or(&number)), batch, case)
    };
    let mut cases: Vec<_> = cases.into_iter().map(with_sort_key).collect();
    natural::sort(&mut cases, |(key, ..)| key.as_bytes());

    let mut assigned = Vec::new();
    let mut last_batch = None;
    let mut groups = 0;
    for (_, batch, case) in cases {
        if batch.is_none() || batch != last_batch {
            groups += 1;
        }
        let mut settings = outer.clone();
        settings.group = first_group + groups - 1;
        settings.is_batched = batch.is_some();
        if let Some(list @ Node::List(points)) = outer.get("test_cases.case_points") {
            // If the list is too short, the list itself is taken, and refused with the rules.
            settings.points = points.get(groups - 1).or(Some(list));
        }
        assigned.push((case, settings));
        last_batch = batch;
    }
    assigned
}
