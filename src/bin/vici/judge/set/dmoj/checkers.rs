//! Reads how a case of a DMOJ problem is checked.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Number, Value};

use super::settings::CaseSettings;
use crate::judge::compare::{Comparison, Split};
use crate::judge::run::StderrLimit;
use crate::judge::set::config::{
    Check, CheckerSource, Protocol, SECONDS, ToolLimits, needs_flag, unsupported,
};
use crate::judge::set::location::read_string;
use crate::judge::set::tree::DMOJ_CONFIG;
use crate::judge::set::{Sources, Tree, is_header, yaml};
use crate::judge::tolerance::Tolerance;

const DEFAULT_OUTPUT_LIMIT: usize = 24 << 20;
const STDERR_LIMIT: usize = 1 << 20;

/// The part of a check that is the same for all cases with this value of `checker`.
pub fn read(problem: &Tree, checker: &Value) -> Check {
    let mut check =
        Check { comparison: Comparison::exact(Split::TokensByLine), ..Check::default() };
    if let Err(cause) = read_checker(problem, checker, &mut check) {
        let file = problem.path.join(DMOJ_CONFIG);
        check.error = Some(needs_flag(&file, &cause, "--checker or --tolerance"));
    }
    check
}

/// Adds the rest to what [`read`] has returned.
pub fn for_case(mut check: Check, case: &CaseSettings) -> Result<Check, String> {
    let limit = yaml::number(case.get("output_limit_length"), "output_limit_length", 0.0..=1e12)?;
    check.output_limit = Some(limit.map_or(DEFAULT_OUTPUT_LIMIT, |bytes| bytes as usize));
    check.stderr_limit = StderrLimit::Bytes(STDERR_LIMIT);
    check.may_lack_answer = case.get("out").is_null();
    check.case_args.insert("binary_data".into(), yaml::is_true(case.get("binary_data")).into());
    Ok(check)
}

fn read_checker(problem: &Tree, checker: &Value, check: &mut Check) -> Result<(), String> {
    let name = yaml::text(&checker["name"]).or(yaml::text(checker)).unwrap_or("standard".into());
    let args = &checker["args"];
    if name == "bridged" {
        check.checker = Some(bridged(problem, args)?);
    } else if name.contains('.') {
        if !fits_json(args) {
            return Err(unsupported("a module's args with .inf, .nan or a number as a key"));
        }
        check.checker = Some(module(problem, &name)?);
        check.module_args = Arc::new(args.as_object().cloned().unwrap_or_default());
    } else {
        check.comparison = built_in(&name, args)?;
    }
    Ok(())
}

fn built_in(name: &str, args: &Value) -> Result<Comparison, String> {
    let split_on = yaml::text(&args["split_on"]).unwrap_or("lines".into());
    let split = match name {
        "standard" => Split::TokensByLine,
        "identical" => Split::TokensAndSpaces,
        "linecount" if args["match"].is_null() => Split::TrimmedLines,
        "sorted" if split_on == "lines" => Split::SortedLines,
        "sorted" if split_on == "whitespace" => Split::SortedTokens,
        "unordered" => Split::SortedTokens,
        "easy" => {
            return Ok(Comparison { ignores_case: true, ..Comparison::exact(Split::SortedBytes) });
        }
        "rstripped" => {
            Split::StrippedLines { skips_empty: yaml::is_true(&args["filter_new_line"]) }
        }
        "floats" | "floatsabs" | "floatsrel" => {
            let comparison = Comparison::exact(Split::TokensByNonemptyLine);
            return Ok(comparison.with_tolerance(read_tolerance(name, args)?));
        }
        "linecount" | "sorted" => return Err(unsupported(&format!("{name} with the args {args}"))),
        _ => return Err(unsupported(&format!("the checker {name}"))),
    };
    Ok(Comparison::exact(split))
}

fn read_tolerance(name: &str, args: &Value) -> Result<Tolerance, String> {
    let tolerance = match (name, yaml::text(&args["error_mode"]).as_deref()) {
        ("floatsabs", _) | ("floats", Some("absolute")) => Tolerance::DmojAbsolute,
        ("floatsrel", _) | ("floats", Some("relative")) => Tolerance::DmojRelative,
        (_, None | Some("default")) => Tolerance::DmojEither,
        (_, Some(other)) => {
            let expected = "expected default, absolute or relative";
            return Err(format!("args.error_mode: {expected}, found \"{other}\""));
        }
    };
    let precision = yaml::number(&args["precision"], "args.precision", -300.0..=300.0)?;
    Ok(tolerance(10_f64.powf(-precision.unwrap_or(6.0).trunc())))
}

fn module(problem: &Tree, name: &str) -> Result<Arc<CheckerSource>, String> {
    let (path, file) = problem.get(name).ok_or(format!("the checker {name} is missing"))?;
    if read_string(file).is_ok_and(|text| text.contains("run_on_error")) {
        return Err(unsupported("a checker with run_on_error"));
    }
    Ok(CheckerSource::new(problem.program(path), Protocol::DmojModule))
}

/// A module gets its arguments as JSON, in which these would turn into texts.
fn fits_json(args: &Value) -> bool {
    match args {
        Value::Object(map) => {
            map.iter().all(|(key, value)| key.parse::<Number>().is_err() && fits_json(value))
        }
        Value::Array(items) => items.iter().all(fits_json),
        Value::String(text) => {
            let word = text.trim_start_matches(['+', '-']);
            !word.eq_ignore_ascii_case(".inf") && !word.eq_ignore_ascii_case(".nan")
        }
        _ => true,
    }
}

/// A `bridged` checker, if it is called as testlib's checkers are.
fn bridged(problem: &Tree, args: &Value) -> Result<Arc<CheckerSource>, String> {
    let protocol = match yaml::text(&args["type"]).as_deref() {
        None | Some("default") => Protocol::Bridged(&[0, 1]),
        Some("testlib") => Protocol::Bridged(&[0, 1, 2, 7]),
        Some(kind) => return Err(unsupported(&format!("a bridged checker of the type {kind}"))),
    };
    let keys = ["args_format_string", "flags", "treat_checker_points_as_percentage"];
    if let Some(key) = keys.into_iter().find(|key| yaml::is_true(&args[key])) {
        return Err(unsupported(&format!("a bridged checker with {key}")));
    }
    let names =
        yaml::text(&args["files"]).map_or_else(|| yaml::words(&args["files"]), |it| vec![it]);
    let first = names.iter().find(|name| !is_header(name.as_ref()));
    let path = problem.path.join(first.ok_or("the bridged checker has no source")?);
    let mut tree = Tree { path, ..Tree::default() };
    for name in &names {
        let (path, file) = problem.get(name).ok_or(format!("the checker's {name} is missing"))?;
        tree.files.insert(path.clone(), file.clone());
    }
    let seconds = yaml::number(&args["time_limit"], "args.time_limit", SECONDS)?;
    let limits = ToolLimits { time: seconds.map(Duration::from_secs_f64), ..ToolLimits::default() };
    Ok(Arc::new(CheckerSource { sources: Sources::Folder(tree), protocol, limits }))
}
