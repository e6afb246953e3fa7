//! Reads a Polygon package from its `problem.xml`.

mod points;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use roxmltree::{Document, Node};

use super::config::{CheckerSource, Protocol, SetFormat, needs_flag, unsupported};
use super::location::read_string;
use super::tree::{POLYGON_CONFIG, Sources, Tree, resolve};
use super::yaml::parse_number;
use super::{Answer, Case, Set, TextMode, pairing, plain};
use crate::judge::scoring::Scoring;
use crate::judge::{Error, Result, pattern};

/// The standard checkers that compare tokens as vici does.
const TOKEN_CHECKERS: [&str; 3] = ["std::wcmp.cpp", "std::ncmp.cpp", "std::hcmp.cpp"];
/// The testset that a contest is judged by.
const MAIN_TESTSET: &str = "tests";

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
    let judging = elements(root, "judging").next();
    let testsets = || judging.into_iter().flat_map(|judging| elements(judging, "testset"));
    let is_main = |testset: &Node| testset.attribute("name") == Some(MAIN_TESTSET);
    let testset = testsets().find(is_main).or(testsets().next());
    let tests =
        testset.map(|testset| take_tests(package, testset, set)).transpose().map_err(fail)?;
    set.cases.iter_mut().for_each(|case| case.text_mode = TextMode::Normalized);
    if let Some(rule) = unsupported_rule(root) {
        return Err(fail(unsupported(rule)));
    }
    set.use_checker(&find_checker(package, root, &set.cases));
    for validator in elements(root, "validator") {
        // One that is missing has nothing to build, which matters only when it is to be run.
        let missing = || Sources::Folder(package.empty_subtree("validator".as_ref()));
        set.config.input_validators.push(find_source(package, validator).unwrap_or_else(missing));
    }
    let (Some(judging), Some(testset), Some(tests)) = (judging, testset, tests) else {
        return Ok(None);
    };

    let limit = |name, range, flag| {
        let limit = parse_number(text_of(testset, name)?, name, range);
        Some(limit.map_err(|cause| needs_flag(file.path(), &cause, flag)))
    };
    let milliseconds = limit("time-limit", 1.0..=1e9, "--time-limit");
    set.config.time_limit = milliseconds.map(|ms| Ok(Duration::from_secs_f64(ms? / 1000.0)));
    let bytes = limit("memory-limit", 1e6..=1e15, "--memory-limit");
    set.config.memory_limit = bytes.map(|bytes| Ok(bytes? as u64));
    for (test, case) in tests.iter().zip(&mut set.cases) {
        let mut args = vec!["--testset", testset.attribute("name").unwrap_or(MAIN_TESTSET)];
        args.extend(test.attribute("group").iter().flat_map(|group| ["--group", group]));
        let args = Vec::from_iter(args.into_iter().map(String::from));
        case.check.input_validator_args = vec![args; set.config.input_validators.len()];
    }
    points::scoring(judging, testset, &tests, &mut set.cases).map_err(fail)
}

fn unsupported_rule(root: Node) -> Option<&'static str> {
    let judging = |name| elements(root, "judging").next()?.attribute(name);
    let is_file = |name| !matches!(judging(name), None | Some("" | "stdin" | "stdout"));
    if elements(root, "interactor").next().is_some() {
        Some("a testlib interactor")
    } else if elements(root, "scorer").next().is_some() {
        Some("a scorer")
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

fn find_checker(package: &Tree, root: Node, cases: &[Case]) -> Result<Option<Arc<CheckerSource>>> {
    let Some(checker) = elements(root, "checker").next() else {
        return plain::find_checker(package, cases);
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
    Some(package.program(path))
}

/// If `testset` lists its tests, those become the cases of `set`, but for any that the user has excluded.
/// Returns the element of each.
fn take_tests<'a>(
    package: &Tree,
    testset: Node<'a, 'a>,
    set: &mut Set,
) -> Result<Vec<Node<'a, 'a>>, String> {
    let placeholder = pattern(r"%(\d?\d?)d");
    let path = |key, default, number: usize| {
        let template = text_of(testset, key).unwrap_or(default);
        let width = placeholder.captures(template).and_then(|it| it[1].parse().ok()).unwrap_or(0);
        let name = placeholder.replace(template, format!("{number:0width$}"));
        resolve(name.as_ref().as_ref()).ok_or(format!("{key} leads out of the package"))
    };
    let mut tests = Vec::new();
    let mut cases = Vec::new();
    for (test, number) in elements(testset, "test").zip(1..) {
        let input = path("input-path-pattern", "tests/%02d", number)?;
        let answer = path("answer-path-pattern", "tests/%02d.a", number)?;
        let on_disk = |path: &Path| package.on_disk().map(|folder| folder.join(path));
        if let Some(file) = package.files.get(&input) {
            let stored = package.files.get(&answer).cloned();
            let answer = stored.map_or_else(|| Answer::Missing(on_disk(&answer)), Answer::Stored);
            cases.push(Case::new(input, file.clone(), answer));
            tests.push(test);
        } else if !on_disk(&input).is_some_and(|path| path.exists()) {
            let input = input.display();
            return Err(format!(
                "{input} is missing, and vici runs no generator; use a full package"
            ));
        }
    }
    if !cases.is_empty() {
        let listed: HashSet<&PathBuf> = cases.iter().map(|case| &case.path).collect();
        let by_name = set.cases.iter().map(|case| &case.path);
        set.skipped_files = by_name.filter(|path| !listed.contains(path)).cloned().collect();
        set.faults.clear();
        set.cases = cases;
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
