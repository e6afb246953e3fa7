//! The checkers and the points of a DMOJ problem.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use vici::escape;

use super::keys::Keys;
use crate::judge::compare::{Comparison, LINE_CHECKER, Split};
use crate::judge::scoring::{Aggregation, Group, Item, Scoring};
use crate::judge::set::Location;
use crate::judge::set::config::{Check, CheckerSource, Config, Protocol, Requirement};
use crate::judge::set::tree::{Sources, Tree, resolve};
use crate::judge::set::yaml::{Node, POINTS};
use crate::judge::tolerance::{ErrorMode, Tolerance};

const OUTPUT_LIMIT: f64 = 25_165_824.0;
/// DMOJ takes the two limits from its site, and not from this file.
const UNFOLLOWED_KEYS: [&str; 5] =
    ["file_io", "memory_limit", "output_only", "symlinks", "time_limit"];

/// A case by its index in the set.
pub type Member<'a> = (usize, Keys<'a>);

/// Returns the check of each of `cases`, and their scoring. They come in DMOJ's order.
pub fn read(
    problem: &Tree,
    cases: &[Member<'_>],
    config: &mut Config,
) -> Result<(Vec<Check>, Scoring), String> {
    let mut checks = Vec::new();
    let mut root = Group { continues_after_failure: true, ..Group::default() };
    let mut batches: Vec<PathBuf> = Vec::new();
    for cases in cases.chunk_by(|(_, a), (_, b)| a.item == b.item) {
        let first = &cases[0].1;
        let name = problem.path.join(first.item.to_string());
        let mut group = Group { name, aggregation: Aggregation::Batch, ..Group::default() };
        if first.is_batched {
            for number in first.get("dependencies").map(Node::words).unwrap_or_default() {
                let batch =
                    number.parse::<usize>().ok().and_then(|n| batches.get(n.checked_sub(1)?));
                let batch = batch.ok_or(format!("dependencies: {number} is no earlier batch"))?;
                group.requires.push(batch.clone());
            }
            batches.push(group.name.clone());
        }
        for (index, keys) in cases {
            if let Some(Node::List(_)) = keys.points {
                return Err("expected one number of points for each case or batch".into());
            }
            let points = keys.points.map(|points| points.as_number("points", POINTS));
            let points = points.transpose()?.flatten().unwrap_or(1.0);
            let accepted = if keys.is_pretest { 0.0 } else { points };
            group.items.push(Item::Case { index: *index, accepted, rejected: 0.0 });

            let mut check = check(problem, keys, config)?;
            let batch = if first.is_batched { batches.len() } else { 0 };
            check.module_args.insert("point_value".into(), accepted.into());
            check.module_args.insert("case_position".into(), checks.len().into());
            check.module_args.insert("batch".into(), batch.into());
            checks.push(check);
            for key in UNFOLLOWED_KEYS.iter().filter(|key| keys.get(key).is_some()) {
                config.cannot_follow(&format!("{key} in init.yml"));
            }
        }
        // DMOJ stops at a failure in an item that is worth nothing, such as a sample.
        group.failure_ends_judging = group.full_points() == 0.0;
        root.items.push(Item::Group(group));
    }
    Ok((checks, Scoring { max_points: Some(root.full_points()), root }))
}

fn check(problem: &Tree, keys: &Keys<'_>, config: &mut Config) -> Result<Check, String> {
    let mut check = Check::new(Comparison::exact(Split::TokensByLine));
    let limit = keys.get("output_limit_length");
    let limit =
        limit.map(|limit| limit.as_number("output_limit_length", 0.0..=1e12)).transpose()?;
    check.output_limit = Some(limit.flatten().unwrap_or(OUTPUT_LIMIT) as usize);

    check.may_lack_answer = keys.text("out").is_none();

    let Some(checker) = keys.get("checker") else { return Ok(check) };
    let name = checker.text("name").or(checker.as_text()).unwrap_or("standard");
    let mut unknown = |what: &str| {
        config.requirements.insert(Requirement::UnknownChecker(escape::text(what.as_bytes())));
    };
    match name {
        "standard" => {}
        "identical" => check.comparison = Comparison::exact(Split::TokensAndSpaces),
        "linecount" if checker.get("args.match").is_none() => {
            check.comparison = Comparison::exact(Split::TrimmedLines);
        }
        "floats" | "floatsabs" | "floatsrel" => check.comparison = floats(name, checker)?,
        "bridged" => match bridged(problem, checker) {
            Ok(sources) => check.checkers.push(CheckerSource::new(sources, Protocol::Testlib)),
            Err(cause) => unknown(&format!("bridged: {cause}")),
        },
        module if module.contains('.') => match file(problem, module) {
            Some((_, file)) => {
                let sources = Sources::File(file.clone());
                check.checkers.push(CheckerSource::new(sources, Protocol::DmojModule));
                if let Some(serde_json::Value::Object(args)) =
                    checker.get("args").map(Node::to_json)
                {
                    check.module_args = args;
                }
                if module.strip_suffix(".py") == Some(LINE_CHECKER) {
                    check.comparison = Comparison::LINES;
                }
            }
            None => unknown(&format!("{module} is missing")),
        },
        other => unknown(other),
    }
    Ok(check)
}

fn floats(name: &str, checker: &Node) -> Result<Comparison, String> {
    let mode = match (name, checker.text("args.error_mode")) {
        ("floatsabs", _) | ("floats", Some("absolute")) => ErrorMode::Absolute,
        ("floatsrel", _) | ("floats", Some("relative")) => ErrorMode::Relative,
        (_, None | Some("default")) => ErrorMode::Either,
        (_, Some(other)) => {
            let expected = "expected default, absolute or relative";
            return Err(format!("args.error_mode: {expected}, found \"{other}\""));
        }
    };
    let precision = checker.number("args.precision", -300.0..=300.0)?.unwrap_or(6.0);
    let epsilon = 10_f64.powf(-precision.trunc());
    let tolerance = Tolerance::Dmoj { mode, epsilon };
    Ok(Comparison::exact(Split::TokensByNonemptyLine).with_tolerance(tolerance))
}

/// The files of a checker that is called as testlib's are.
fn bridged(problem: &Tree, checker: &Node) -> Result<Sources, String> {
    if let Some(kind) =
        checker.text("args.type").filter(|kind| !["default", "testlib"].contains(kind))
    {
        return Err(format!("its type is {kind}"));
    }
    for key in ["args.args_format_string", "args.flags"] {
        if checker.get(key).is_some_and(|value| !value.words().is_empty()) {
            return Err(format!("it has {key}"));
        }
    }
    let names = checker.get("args.files").map(Node::arguments).unwrap_or_default();
    let mut files = BTreeMap::new();
    for name in &names {
        let (path, file) = file(problem, name).ok_or(format!("{name} is missing"))?;
        files.insert(path.clone(), file.clone());
    }
    let path = problem.path.join(names.first().ok_or("it has no files")?);
    Ok(Sources::Folder(Tree { files, path, ..Tree::default() }))
}

fn file<'t>(problem: &'t Tree, name: &str) -> Option<(&'t PathBuf, &'t Location)> {
    problem.files.get_key_value(&resolve(Path::new(name))?)
}
