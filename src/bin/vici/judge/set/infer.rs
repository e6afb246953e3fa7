//! Infers the rules of a set with no `problem.yaml` and no `init.yml`: a Polygon package, a part of
//! a Kattis package, or cases with a checker beside them.

use std::path::Path;

use super::config::{CheckerSource, Config, Protocol, Requirement};
use super::kattis::GROUP_CONFIGS;
use super::location::{Location, read_text};
use super::tree::{POLYGON_CONFIG, Tree, resolve};

/// The testlib checkers that agree with `--tolerance`, and those that compare tokens as vici does.
const TOLERANCE_CHECKERS: [&str; 4] = ["std::rcmp4", "std::rcmp6", "std::rcmp9", "std::dcmp"];
const TOKEN_CHECKERS: [&str; 3] = ["std::wcmp", "std::ncmp", "std::hcmp"];

/// These rules change no verdict without a flag, so a file that cannot be read counts as empty.
pub fn rules(tree: &Tree, config: &mut Config) {
    let read = |file: &Location| {
        String::from_utf8_lossy(&read_text(file).unwrap_or_default()).into_owned()
    };
    let mut declared = None;
    for (folder, file) in tree.files_named(POLYGON_CONFIG) {
        let xml = read(file);
        if xml.contains("<interactor") {
            config.requirements.insert(Requirement::Interaction);
        }
        let Some(element) = between(&xml, "<checker", "</checker") else { continue };
        let tag = element.split('>').next().unwrap_or_default();
        if TOLERANCE_CHECKERS.iter().any(|name| tag.contains(name)) {
            config.requirements.insert(Requirement::Tolerance);
        } else if !TOKEN_CHECKERS.iter().any(|name| tag.contains(name)) {
            config.requirements.insert(Requirement::Checker);
        }
        let source = element.split_once("<source").map_or("", |(_, rest)| rest);
        declared = declared.or_else(|| resolve(&folder.join(between(source, "path=\"", "\"")?)));
    }
    for (_, file) in GROUP_CONFIGS.iter().flat_map(|name| tree.files_named(name)) {
        let yaml = read(file);
        if yaml.contains("_tolerance") {
            config.requirements.insert(Requirement::Tolerance);
        }
        if yaml.contains("space_change") {
            config.requirements.insert(Requirement::ExactSpaces);
        }
    }
    if tree.files.keys().flatten().any(|part| part == "output_validator") {
        config.requirements.insert(Requirement::Checker);
    }

    let declared = declared.as_ref().filter(|path| tree.files.contains_key(*path));
    let by_name = tree.files.keys().filter(|path| has_checker_name(path));
    if let Some(path) = declared.or_else(|| by_name.min_by_key(|path| path.iter().count())) {
        config.checker = Some(CheckerSource::new(tree.with_headers(path), Protocol::Testlib));
    }
}

/// What follows the first `start`, up to the next `end` if there is one.
fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    text.split_once(start)?.1.split(end).next()
}

fn has_checker_name(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()?.split_once('.'));
    matches!(name, Some(("check" | "checker", "cpp" | "cc" | "c" | "py" | "java")))
}
