//! The cases that a DMOJ `init.yml` describes with `input_format` and `output_format`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use regex_lite::RegexBuilder;

use super::tree::Tree;
use super::yaml::Node;

/// Each key, and the word that marks such a file if the key is absent.
pub const KEYS: [(&str, &str); 2] = [("input_format", "in"), ("output_format", "out")];

/// The input and the answer of each case, either of which may be missing.
pub fn pair(formats: &Node, tree: &Tree) -> Result<Vec<[Option<PathBuf>; 2]>, String> {
    let mut cases = BTreeMap::<_, [Option<PathBuf>; 2]>::new();
    for (side, (key, word)) in KEYS.into_iter().enumerate() {
        // The usual names end with the case's number, and may have the batch's before that.
        let usual = r".*?(?:\b(?P<batch>\d+)\D+)?(?P<case>\d+)\D*$";
        let format = formats.text(key);
        let pattern = RegexBuilder::new(&format!("^(?:{})", format.unwrap_or(usual)))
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
            let group = |name| Some(found.name(name)?.as_str().trim_start_matches('0').to_owned());
            let case = group("case").ok_or(format!("{key} has no group named \"case\""))?;
            if let Some(other) =
                cases.entry((group("batch"), case)).or_default()[side].replace(path.clone())
            {
                return Err(format!(
                    "{key} takes {} and {name} for the same case",
                    other.display()
                ));
            }
        }
    }
    Ok(cases.into_values().collect())
}
