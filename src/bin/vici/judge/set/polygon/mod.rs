//! Reads a Polygon package from its `problem.xml`.

mod points;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use roxmltree::{Document, Node};

use super::config::{
    CheckerSource, InputValidator, Protocol, SetFormat, ToolLimits, needs_flag, unsupported,
};
use super::location::read_string;
use super::tree::{POLYGON_CONFIG, Sources, Tree};
use super::yaml::parse_number;
use super::{Set, pairing, plain};
use crate::judge::scoring::Scoring;
use crate::judge::{Error, Result, pattern};

/// The standard checkers that compare tokens as vici does.
const TOKEN_CHECKERS: [&str; 3] = ["std::wcmp.cpp", "std::ncmp.cpp", "std::hcmp.cpp"];
/// The testset that a contest is judged by.
const MAIN_TESTSET: &str = "tests";

/// A `<test>` element, and the index of its case in the set.
type Test<'a> = (Node<'a, 'a>, usize);

/// Adds the cases in the folder `scope` to `set`, with their rules.
pub fn read(package: &Tree, scope: &Path, set: &mut Set) -> Result<Option<Scoring>> {
    let mut files = package.test_data();
    files.retain(|(path, _)| path.starts_with(scope));
    set.cases = pairing::pair(package, &files, set);
    set.config.format = Some(SetFormat::Polygon);

    let file = &package.files[Path::new(POLYGON_CONFIG)];
    let fail = |cause: String| Error::for_path(file.path(), cause);
    let text = read_string(file)?;
    let document = Document::parse(&text).map_err(|error| fail(error.to_string()))?;
    let root = document.root_element();
    if let Some(rule) = unsupported_rule(root) {
        return Err(fail(unsupported(rule)));
    }
    let checker = find_checker(package, root);
    for case in &mut set.cases {
        match checker.clone() {
            Ok(checker) => case.check.checker = checker,
            Err(error) => case.check.error = Some(error),
        }
    }
    for validator in elements(root, "validator") {
        let sources = find_source(package, validator);
        let sources = sources.ok_or_else(|| fail("a validator's source is missing".into()))?;
        let limits = ToolLimits::default();
        set.config.input_validators.push(InputValidator { sources, success: 0, limits });
    }

    let Some(judging) = elements(root, "judging").next() else { return Ok(None) };
    let is_main = |testset: &Node| testset.attribute("name") == Some(MAIN_TESTSET);
    let testsets = || elements(judging, "testset");
    let Some(testset) = testsets().find(is_main).or(testsets().next()) else { return Ok(None) };
    let limit = |name, range, flag| {
        let limit = parse_number(text_of(testset, name)?, name, range);
        Some(limit.map_err(|cause| needs_flag(file.path(), &cause, flag)))
    };
    let milliseconds = limit("time-limit", 1.0..=1e9, "--time-limit");
    set.config.time_limit = milliseconds.map(|ms| Ok(Duration::from_secs_f64(ms? / 1000.0)));
    let bytes = limit("memory-limit", 1e6..=1e15, "--memory-limit");
    set.config.memory_limit = bytes.map(|bytes| Ok(bytes? as u64));

    let tests = find_tests(package, testset, set).map_err(fail)?;
    for &(test, index) in &tests {
        let mut args = vec!["--testset", testset.attribute("name").unwrap_or(MAIN_TESTSET)];
        args.extend(test.attribute("group").iter().flat_map(|group| ["--group", group]));
        let args = Vec::from_iter(args.into_iter().map(String::from));
        set.cases[index].check.input_validator_args = vec![args; set.config.input_validators.len()];
    }
    points::scoring(judging, testset, &tests, &mut set.cases).map_err(fail)
}

fn unsupported_rule(root: Node) -> Option<&'static str> {
    let judging = |name| elements(root, "judging").next()?.attribute(name);
    let is_file = |name| !matches!(judging(name), None | Some("" | "stdin" | "stdout"));
    if elements(root, "interactor").next().is_some() {
        Some("a testlib interactor")
    } else if is_file("input-file") || is_file("output-file") {
        Some("an input-file or an output-file")
    } else if judging("run-count").is_some_and(|count| count != "1") {
        Some("several passes, with run-count")
    } else if elements(root, "file").any(|file| file.has_attribute("for-types")) {
        Some("a grader that is linked with the submission")
    } else {
        None
    }
}

fn find_checker(package: &Tree, root: Node) -> Result<Option<Arc<CheckerSource>>> {
    let Some(checker) = elements(root, "checker").next() else {
        return plain::find_checker(package);
    };
    let name = checker.attribute("name").unwrap_or("its checker");
    if TOKEN_CHECKERS.contains(&name) {
        return Ok(None);
    }
    let Some(sources) = find_source(package, checker) else {
        let cause = format!("the source of {name} is missing");
        let file = package.path.join(POLYGON_CONFIG);
        return Err(needs_flag(&file, &cause, "--checker or --tolerance"));
    };
    Ok(Some(CheckerSource::new(sources, Protocol::Testlib)))
}

/// The source of a checker or a validator, or else its copy.
fn find_source(package: &Tree, program: Node) -> Option<Sources> {
    let files = elements(program, "source").chain(elements(program, "copy"));
    let (path, _) = files.filter_map(|file| package.get(file.attribute("path")?)).next()?;
    Some(package.with_headers(path))
}

/// The tests of `testset`, but for those that the user has excluded.
fn find_tests<'a>(
    package: &Tree,
    testset: Node<'a, 'a>,
    set: &Set,
) -> Result<Vec<Test<'a>>, String> {
    let indices: HashMap<&PathBuf, usize> = set.cases.iter().map(|it| &it.path).zip(0..).collect();
    let template = text_of(testset, "input-path-pattern").unwrap_or("tests/%02d");
    let placeholder = pattern(r"%(\d?\d?)d");
    let width = placeholder.captures(template).and_then(|found| found[1].parse().ok()).unwrap_or(0);
    let mut tests = Vec::new();
    for (test, number) in elements(testset, "test").zip(1..) {
        let path = PathBuf::from(&*placeholder.replace(template, format!("{number:0width$}")));
        if let Some(&index) = indices.get(&path) {
            tests.push((test, index));
        } else if !package.on_disk().is_some_and(|folder| folder.join(&path).exists()) {
            let path = path.display();
            return Err(format!(
                "{path} is missing, and vici runs no generator; use a full package"
            ));
        }
    }
    Ok(tests)
}

/// The elements with this name, at any depth in `parent`.
fn elements<'a>(parent: Node<'a, 'a>, name: &str) -> impl Iterator<Item = Node<'a, 'a>> {
    parent.descendants().filter(move |node| node.has_tag_name(name))
}

fn text_of<'a>(parent: Node<'a, 'a>, name: &str) -> Option<&'a str> {
    Some(elements(parent, name).next()?.text().unwrap_or_default().trim())
}
