//! The cases and batches that a DMOJ `init.yml` leaves to the names of the files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::{Captures, Regex, RegexBuilder};

use super::keys::Keys;
use crate::judge::pattern;
use crate::judge::set::tree::Tree;
use crate::judge::set::yaml::Node;
use crate::natural;

/// Each key, and the word that marks such a file if the key is absent.
pub const KEYS: [(&str, &str); 2] = [("input_format", "in"), ("output_format", "out")];
/// The usual names end with the case's number, and may have the batch's before that.
const USUAL: &str = r"^.*?(?:\b(?P<batch>\d+)\D+)?(?P<case>\d+)\D*$";

/// What a file's name says of its case, with no leading zeros.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    batch: Option<String>,
    case: String,
}

/// An input and its answer, either of which may be missing.
type Pair = [Option<PathBuf>; 2];

impl Position {
    fn new(found: &Captures<'_>) -> Option<Self> {
        let group = |name| Some(found.name(name)?.as_str().trim_start_matches('0').to_owned());
        Some(Self { batch: group("batch"), case: group("case")? })
    }

    pub fn of_usual_name(path: &Path) -> Self {
        static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(USUAL));
        let name = path.to_string_lossy();
        let position = NAME.captures(&name).and_then(|found| Self::new(&found));
        position.unwrap_or_else(|| Self { batch: None, case: name.into() })
    }
}

pub fn has_number(name: &Path) -> bool {
    name.as_os_str().as_encoded_bytes().iter().any(u8::is_ascii_digit)
}

pub fn pair(formats: &Node, tree: &Tree) -> Result<BTreeMap<Position, Pair>, String> {
    let mut cases = BTreeMap::<Position, Pair>::new();
    for (side, (key, word)) in KEYS.into_iter().enumerate() {
        let format = formats.text(key);
        let pattern = RegexBuilder::new(&format!("^(?:{})", format.unwrap_or(USUAL)))
            .case_insensitive(true)
            .build()
            .map_err(|error| format!("{key}: {error}"))?;
        for path in tree.files.keys() {
            let name = path.to_string_lossy().replace('\\', "/");
            let is_marked = format!(".{}", name.to_ascii_lowercase()).contains(&format!(".{word}"));
            let Some(found) = pattern.captures(&name).filter(|_| format.is_some() || is_marked)
            else {
                continue;
            };
            let position = Position::new(&found);
            let position = position.ok_or(format!("{key} has no group named \"case\""))?;
            if let Some(other) = cases.entry(position).or_default()[side].replace(path.clone()) {
                return Err(format!(
                    "{key} takes {} and {name} for the same case",
                    other.display()
                ));
            }
        }
    }
    Ok(cases)
}

/// Puts `cases` in DMOJ's order, and gives each the keys of its item, from `first_item` on.
pub fn arrange<'a, T>(
    cases: Vec<(Position, T)>,
    around: &Keys<'a>,
    first_item: usize,
    case_points: Option<&'a Node>,
) -> Vec<(T, Keys<'a>)> {
    let with_order = |(Position { batch, case: number }, case): (Position, T)| {
        (format!("{}/{number}", batch.as_ref().unwrap_or(&number)), batch, case)
    };
    let mut cases: Vec<_> = cases.into_iter().map(with_order).collect();
    natural::sort(&mut cases, |(order, ..)| order.as_bytes());

    let mut arranged = Vec::new();
    let mut last_batch = None;
    let mut items = 0;
    for (_, batch, case) in cases {
        if batch.is_none() || batch != last_batch {
            items += 1;
        }
        let mut keys = around.clone();
        keys.item = first_item + items - 1;
        keys.is_batched = batch.is_some();
        if let Some(Node::List(points)) = case_points {
            // Where the list is too short, it stands in for the number, and is refused later.
            keys.points = points.get(items - 1).or(case_points);
        }
        arranged.push((case, keys));
        last_batch = batch;
    }
    arranged
}
