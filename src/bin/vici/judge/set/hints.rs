//! What a set with no `problem.yaml` and no `init.yml` hints at: a Polygon package, a part of a
//! Kattis package, or cases with a checker beside them. None of it changes a verdict unasked.

use std::path::{Path, PathBuf};

use super::config::{CheckerSource, Config, Protocol, Requirement};
use super::kattis::GROUP_CONFIGS;
use super::tree::{POLYGON_CONFIG, Tree, resolve};
use super::{Location, read_text};

/// testlib's checkers that agree with `--tolerance`, and those that agree with vici's tokens.
const WITH_TOLERANCE: [&str; 4] = ["rcmp4", "rcmp6", "rcmp9", "dcmp"];
const BY_TOKENS: [&str; 3] = ["wcmp", "ncmp", "hcmp"];

/// These are only advice, so a file that cannot be read is passed over.
pub fn read(tree: &Tree) -> Config {
    let mut config = Config::default();
    let text = |file: &Location| read_text(file).map(|text| String::from_utf8_lossy(&text).into());
    let mut checker: Option<PathBuf> = None;
    for (folder, file) in tree.named(POLYGON_CONFIG) {
        let xml: String = text(file).unwrap_or_default();
        let element = xml.split_once("<checker").map(|(_, rest)| rest);
        let element = element.and_then(|rest| rest.split("</checker").next());
        config.requirements.extend(element.and_then(requirement));
        config.requirements.extend(xml.contains("<interactor").then_some(Requirement::Interaction));
        checker = checker.or_else(|| resolve(&folder.join(source_path(element?)?)));
    }
    for (_, file) in GROUP_CONFIGS.iter().flat_map(|name| tree.named(name)) {
        let yaml: String = text(file).unwrap_or_default();
        let signs =
            [("_tolerance", Requirement::Tolerance), ("space_change", Requirement::ExactSpaces)];
        let found = signs.into_iter().filter(|(sign, _)| yaml.contains(sign));
        config.requirements.extend(found.map(|(_, requirement)| requirement));
    }
    if tree.files.keys().any(|path| path.iter().any(|part| part == "output_validator")) {
        config.requirements.insert(Requirement::Checker);
    }

    let listed = checker.as_ref().filter(|path| tree.files.contains_key(*path));
    let by_name = tree.files.keys().filter(|path| is_named_as_checker(path));
    let checker = listed.or_else(|| by_name.min_by_key(|path| path.iter().count()));
    config.checker =
        checker.map(|path| CheckerSource::new(tree.with_headers(path), Protocol::Testlib));
    config
}

/// Of what follows `<checker` in a `problem.xml`.
fn requirement(element: &str) -> Option<Requirement> {
    let tag = element.split('>').next()?;
    let is_any = |names: &[&str]| names.iter().any(|name| tag.contains(&format!("std::{name}")));
    if is_any(&WITH_TOLERANCE) {
        Some(Requirement::Tolerance)
    } else {
        (!is_any(&BY_TOKENS)).then_some(Requirement::Checker)
    }
}

fn source_path(element: &str) -> Option<&str> {
    element.split_once("<source")?.1.split_once("path=\"")?.1.split('"').next()
}

fn is_named_as_checker(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()?.split_once('.'));
    matches!(name, Some(("check" | "checker", "cpp" | "cc" | "c" | "py" | "java")))
}
