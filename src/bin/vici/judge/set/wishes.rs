//! What a set's configuration says of how programs are to be judged.

use std::collections::BTreeSet;
use std::path::Path;

use super::tree::{KATTIS_CONFIG, POLYGON_CONFIG, Tree};
use super::yaml::Node;
use super::{Location, read_text};
use crate::judge::compare::LINE_CHECKER;

/// A way to judge other than by tokens. It reads as what the set "asks for".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Wish {
    #[error("interaction, which vici does not do")]
    Interaction,
    #[error("a grader of its own, which vici does not run")]
    Grader,
    #[error("a checker, and none is in use; see --checker")]
    Checker,
    #[error("a checker that allows for rounding, and none is in use; see --tolerance")]
    Tolerance,
    #[error("a checker that counts spaces, and none is in use; see --checker")]
    ExactSpaces,
}

pub fn of_dmoj(config: &Node) -> impl Iterator<Item = Wish> {
    config.entries().filter_map(|(key, value)| match key {
        "interactive" => Some(Wish::Interaction),
        "custom_judge" | "signature_grader" => Some(Wish::Grader),
        "checker" => match value.text("name").or(value.words().first().copied())? {
            "standard" => None,
            "floats" | "floatsabs" | "floatsrel" => Some(Wish::Tolerance),
            "identical" => Some(Wish::ExactSpaces),
            name if name.strip_suffix(".py") == Some(LINE_CHECKER) => Some(Wish::ExactSpaces),
            _ => Some(Wish::Checker),
        },
        _ => None,
    })
}

/// Of the Kattis and Polygon packages in `tree`, or around it. They are only advice, so a
/// configuration that cannot be read is passed over.
pub fn of_packages(tree: &Tree) -> BTreeSet<Wish> {
    // A user may well name a package's `data`, `data/secret` or `tests`.
    let root =
        tree.folder.as_ref().and_then(|folder| folder.canonicalize().ok()).unwrap_or_default();
    let data = root
        .ancestors()
        .take(2)
        .find(|folder| folder.ends_with("data") || folder.ends_with("tests"));
    let around = data.and_then(Path::parent);
    let texts = |name: &'static str| {
        let outside = around.map(|package| Location::Disk(package.join(name)));
        let files = tree.named(name).map(|(_, file)| file.clone()).chain(outside);
        files.filter_map(|file| Some(String::from_utf8_lossy(&read_text(&file).ok()?).into_owned()))
    };
    let has_folder = |name: &str| {
        let in_tree =
            tree.files.keys().any(|path| path.ancestors().any(|folder| folder.ends_with(name)));
        in_tree || around.is_some_and(|package| package.join(name).is_dir())
    };

    let mut wishes: BTreeSet<_> =
        texts(POLYGON_CONFIG).flat_map(|config| of_polygon(&config)).collect();
    for config in [KATTIS_CONFIG, "testdata.yaml", "test_group.yaml"].into_iter().flat_map(texts) {
        wishes.extend(Node::parse(&config).iter().flat_map(of_kattis));
    }
    wishes.extend(has_folder("output_validator").then_some(Wish::Checker));
    if has_folder(&format!("output_validators/{LINE_CHECKER}")) && wishes.remove(&Wish::Checker) {
        wishes.insert(Wish::ExactSpaces);
    }
    wishes
}

fn of_kattis(config: &Node) -> impl Iterator<Item = Wish> {
    const KEYS: [&str; 5] = [
        "type",
        "validation",
        "validator_flags",
        "output_validator_flags",
        "output_validator_args",
    ];
    let values = config.entries().filter(|(key, _)| KEYS.contains(key));
    values.flat_map(|(_, value)| value.words()).filter_map(|word| match word {
        "interactive" | "multi-pass" => Some(Wish::Interaction),
        "custom" => Some(Wish::Checker),
        "space_change_sensitive" => Some(Wish::ExactSpaces),
        _ => word.ends_with("_tolerance").then_some(Wish::Tolerance),
    })
}

fn of_polygon(config: &str) -> Vec<Wish> {
    let checker = config.split_once("<checker").and_then(|(_, rest)| {
        let tag = rest.split('>').next().unwrap_or(rest);
        let is_any =
            |names: &[&str]| names.iter().any(|name| tag.contains(&format!("std::{name}")));
        let wish = if is_any(&["rcmp", "dcmp", "acmp"]) { Wish::Tolerance } else { Wish::Checker };
        (!is_any(&["wcmp", "ncmp", "hcmp", "lcmp"])).then_some(wish)
    });
    config.contains("<interactor").then_some(Wish::Interaction).into_iter().chain(checker).collect()
}
