//! Reads the checkers and the points of a DMOJ problem.

use std::path::PathBuf;

use crate::judge::compare::{Comparison, LINE_CHECKER, Split};
use crate::judge::scoring::{Aggregation, Group, GroupItem, Scoring};
use crate::judge::set::config::{Check, CheckerSource, Config, Protocol};
use crate::judge::set::yaml::{NULL, Node, POINTS};
use crate::judge::set::{Sources, TextMode, Tree};
use crate::judge::tolerance::Tolerance;

const DEFAULT_OUTPUT_LIMIT: usize = 24 << 20;
/// DMOJ takes the two limits from its site, and not from this file.
const UNSUPPORTED_KEYS: [&str; 5] =
    ["file_io", "memory_limit", "output_only", "symlinks", "time_limit"];

/// The keys of a case, with those that it inherits from its batch and from the whole file.
#[derive(Clone, Default)]
pub struct CaseSettings<'a> {
    /// From the outermost on.
    maps: Vec<&'a Node>,
    /// Counts the batches, and the cases that are in none.
    pub group: usize,
    pub is_batched: bool,
    pub is_pretest: bool,
    pub points: Option<&'a Node>,
}

impl<'a> CaseSettings<'a> {
    /// These settings, overridden by `map`.
    pub fn with(&self, map: &'a Node) -> Self {
        let mut inner = self.clone();
        inner.maps.push(map);
        inner.points = map.get("points").or(self.points);
        inner.is_batched |= map.get("batched").is_some();
        inner
    }

    pub fn get(&self, key: &str) -> Option<&'a Node> {
        self.maps.iter().rev().find_map(|map| map.get(key))
    }

    pub fn text(&self, key: &str) -> Option<&'a str> {
        self.maps.iter().rev().find_map(|map| map[key].as_text())
    }

    pub fn text_mode(&self) -> TextMode {
        match self.text("binary_data").map(str::to_ascii_lowercase).as_deref() {
            Some("true" | "yes" | "on") => TextMode::Binary,
            _ => TextMode::Normalized,
        }
    }
}

/// `cases` are in DMOJ's order, each with its index in the set.
pub fn read(
    problem: &Tree,
    cases: &[(usize, CaseSettings<'_>)],
    config: &mut Config,
) -> Result<(Vec<(usize, Check)>, Scoring), String> {
    let mut checks = Vec::new();
    let mut root = Group { continues_after_failure: true, ..Group::default() };
    let mut batches: Vec<PathBuf> = Vec::new();
    for cases in cases.chunk_by(|(_, a), (_, b)| a.group == b.group) {
        let first = &cases[0].1;
        let name = problem.path.join(first.group.to_string());
        let mut group = Group { name, aggregation: Aggregation::Batch, ..Group::default() };
        if first.is_batched {
            for number in first.get("dependencies").unwrap_or(&NULL).words() {
                let index = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
                let batch = index.and_then(|index| batches.get(index));
                let batch = batch.ok_or(format!("dependencies: {number} is no earlier batch"))?;
                group.requires.push(batch.clone());
            }
            batches.push(group.name.clone());
        }
        for &(index, ref settings) in cases {
            if let Some(Node::List(_)) = settings.points {
                return Err("expected one number of points for each case or batch".into());
            }
            let points = settings.points.unwrap_or(&NULL).as_number("points", POINTS)?;
            let accepted = if settings.is_pretest { 0.0 } else { points.unwrap_or(1.0) };
            group.items.push(GroupItem::Case { index, accepted, rejected: 0.0 });

            let mut check = read_check(problem, settings, config)?;
            let batch = if first.is_batched { batches.len() } else { 0 };
            check.module_args.insert("point_value".into(), accepted.into());
            check.module_args.insert("case_position".into(), checks.len().into());
            check.module_args.insert("batch".into(), batch.into());
            checks.push((index, check));
        }
        // DMOJ stops at a failure in a group that is worth nothing, such as a sample.
        group.failure_ends_judging = group.full_points() == 0.0;
        root.items.push(GroupItem::Group(group));
    }
    Ok((checks, Scoring { max_points: Some(root.full_points()), root }))
}

fn read_check(problem: &Tree, case: &CaseSettings, config: &mut Config) -> Result<Check, String> {
    for key in UNSUPPORTED_KEYS.iter().filter(|key| case.get(key).is_some()) {
        config.add_unsupported(&format!("{key} in init.yml"));
    }
    let limit = case.get("output_limit_length").unwrap_or(&NULL);
    let limit = limit.as_number("output_limit_length", 0.0..=1e12)?;
    let mut check = Check {
        comparison: Comparison::exact(Split::TokensByLine),
        output_limit: Some(limit.map_or(DEFAULT_OUTPUT_LIMIT, |bytes| bytes as usize)),
        may_lack_answer: case.text("out").is_none(),
        ..Check::default()
    };
    let checker = case.get("checker").unwrap_or(&NULL);
    let name = checker["name"].as_text().or(checker.as_text()).unwrap_or("standard");
    match name {
        "standard" => {}
        "identical" => check.comparison.split = Split::TokensAndSpaces,
        "linecount" if checker.get("args.match").is_none() => {
            check.comparison.split = Split::TrimmedLines;
        }
        "floats" | "floatsabs" | "floatsrel" => {
            check.comparison.split = Split::TokensByNonemptyLine;
            check.comparison.tolerance = Some(read_tolerance(name, checker)?);
        }
        "bridged" => match bridged_sources(problem, checker) {
            Ok(sources) => check.checkers.push(CheckerSource::new(sources, Protocol::Testlib)),
            Err(cause) => config.add_unknown_checker(&format!("bridged: {cause}")),
        },
        _ if name.contains('.') => match problem.get(name) {
            Some((_, module)) => {
                let sources = Sources::File(module.clone());
                check.checkers.push(CheckerSource::new(sources, Protocol::DmojModule));
                if let serde_json::Value::Object(args) = checker["args"].to_json() {
                    check.module_args = args;
                }
                if name.strip_suffix(".py") == Some(LINE_CHECKER) {
                    check.comparison = Comparison::LINES;
                }
            }
            None => config.add_unknown_checker(&format!("{name} is missing")),
        },
        _ => config.add_unknown_checker(name),
    }
    Ok(check)
}

fn read_tolerance(name: &str, checker: &Node) -> Result<Tolerance, String> {
    let tolerance = match (name, checker["args.error_mode"].as_text()) {
        ("floatsabs", _) | ("floats", Some("absolute")) => Tolerance::DmojAbsolute,
        ("floatsrel", _) | ("floats", Some("relative")) => Tolerance::DmojRelative,
        (_, None | Some("default")) => Tolerance::DmojEither,
        (_, Some(other)) => {
            let expected = "expected default, absolute or relative";
            return Err(format!("args.error_mode: {expected}, found \"{other}\""));
        }
    };
    let precision = checker.number("args.precision", -300.0..=300.0)?.unwrap_or(6.0);
    Ok(tolerance(10_f64.powf(-precision.trunc())))
}

/// The files of a `bridged` checker, if it is called as testlib's checkers are.
fn bridged_sources(problem: &Tree, checker: &Node) -> Result<Sources, String> {
    let kind = checker["args.type"].as_text().unwrap_or("default");
    if kind != "default" && kind != "testlib" {
        return Err(format!("its type is {kind}"));
    }
    for key in ["args.args_format_string", "args.flags"] {
        if !checker[key].words().is_empty() {
            return Err(format!("it has {key}"));
        }
    }
    let names = checker["args.files"].arguments();
    let path = problem.path.join(names.first().ok_or("it has no files")?);
    let mut tree = Tree { path, ..Tree::default() };
    for name in &names {
        let (path, file) = problem.get(name).ok_or(format!("{name} is missing"))?;
        tree.files.insert(path.clone(), file.clone());
    }
    Ok(Sources::Folder(tree))
}
