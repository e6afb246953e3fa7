//! Reads the limits and the output validators of a Kattis package, in the legacy format or 2025-09.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::groups::{DATA, GroupSettings, PackageCase};
use crate::judge::compare::{Comparison, LINE_CHECKER, Split};
use crate::judge::scoring::Scoring;
use crate::judge::set::config::{
    Check, CheckerSource, Config, Protocol, Requirement, SetFormat, Timing,
};
use crate::judge::set::tree::{
    KATTIS_CONFIG, Sources, Tree, has_extension, is_document, is_header,
};
use crate::judge::set::yaml::{NULL, Node};
use crate::judge::tolerance::Tolerance;
use crate::judge::{Error, Result};

/// The format leaves these to the judge, and calls them typical.
const MEMORY_MIB: f64 = 2048.0;
const VALIDATION_SECONDS: f64 = 60.0;

/// The folder that is one validator, and the legacy folder that holds several.
const VALIDATOR: &str = "output_validator";
const VALIDATORS: &str = "output_validators";
const VALIDATOR_ARGS_KEYS: [&str; 3] =
    ["output_validator_args", "output_validator_flags.flags", "output_validator_flags"];
const DEFAULT_COMPARISON: Comparison = Comparison { ignores_case: true, ..Comparison::TOKENS };

/// Keys of `problem.yaml` that bear on a verdict, and that vici does not follow.
const UNSUPPORTED_KEYS: [&str; 8] = [
    "constants",
    "limits.code",
    "limits.compilation_memory",
    "limits.compilation_time",
    "limits.time_multipliers.time_limit_to_tle",
    "limits.time_safety_margin",
    "limits.validation_memory",
    "limits.validation_output",
];
/// Likewise, and with any of these vici gives no points.
const UNSUPPORTED_SCORING_KEYS: [&str; 4] =
    ["grading.accept_score", "grading.on_reject", "grading.range", "grading.reject_score"];
const UNSUPPORTED_FILES: [&str; 3] = ["domjudge-problem.ini", "include/", "static_validator/"];

/// Returns the check of each of `cases`, and their scoring.
pub fn read(
    package: &Tree,
    cases: &[PackageCase],
    config: &mut Config,
) -> Result<(Vec<(usize, Check)>, Scoring)> {
    let path = package.path.join(KATTIS_CONFIG);
    let fail = |cause: String| Error::for_path(&path, cause);
    let Some((_, file)) = package.get(KATTIS_CONFIG) else {
        return Err(Error::for_path(&path, "it is hidden or gone"));
    };
    let yaml = Node::read(file)?;
    let limit = |key: &str| yaml.number(&format!("limits.{key}"), 0.001..=1e6).map_err(fail);
    let bytes = |mebibytes: f64| (mebibytes * f64::from(1 << 20)) as u64;

    let format = read_format(&yaml, config);
    if config.format.is_some() {
        config.add_unsupported("the limits of more than one problem");
    } else {
        config.format = Some(format);
        config.submissions = Some(package.subtree("submissions".as_ref()));
        config.time_limit = limit("time_limit").map(|s| s.map(Duration::from_secs_f64)).transpose();
        config.memory_limit = Some(limit("memory").map(|mib| bytes(mib.unwrap_or(MEMORY_MIB))));
        let multiplier = match format {
            SetFormat::KattisLegacy => limit("time_multiplier")?.unwrap_or(5.0),
            _ => limit("time_multipliers.ac_to_time_limit")?.unwrap_or(2.0),
        };
        let resolution = Duration::from_secs_f64(limit("time_resolution")?.unwrap_or(1.0));
        config.timing = Some(Timing { multiplier: multiplier.max(1.0), resolution });
    }
    add_requirements(package, &yaml, config);

    let is_custom = yaml["validation"].has_word("custom");
    let seconds = limit("validation_time")?.unwrap_or(VALIDATION_SECONDS);
    let time_limit = Some(Duration::from_secs_f64(seconds));
    let mut checkers = Vec::new();
    for sources in find_validators(package, is_custom || format == SetFormat::Kattis2025) {
        checkers.push(Arc::new(CheckerSource { sources, protocol: Protocol::Kattis, time_limit }));
    }
    if is_custom && checkers.is_empty() {
        config.add_unknown_checker("output_validators/ is missing");
    }
    let output_limit = limit("output")?.map(|mib| bytes(mib) as usize);

    let groups = GroupSettings::read(package, format, config)?;
    let common_args = yaml["validator_flags"].arguments();
    let mut checks = Vec::new();
    for (index, input) in cases {
        let (case_args, file) =
            groups.inherited(input, &VALIDATOR_ARGS_KEYS).unwrap_or((&NULL, &path));
        let args = [&common_args[..], &case_args.arguments()].concat();
        let comparison = match &checkers[..] {
            [] if !is_custom => {
                parse_flags(&args, config).map_err(|cause| Error::for_path(file, cause))?
            }
            // These two decide only if the validators are not run, whose flags may be any words.
            [only] if only.sources.path().ends_with(LINE_CHECKER) => Comparison::LINES,
            _ => parse_flags(&args, &mut Config::default()).unwrap_or(DEFAULT_COMPARISON),
        };
        let mut check = Check { comparison, output_limit, ..Check::default() };
        check.checkers.clone_from(&checkers);
        check.validator_args = args;
        checks.push((*index, check));
    }

    let gives_points = yaml["type"].has_word("scoring") && supports_scoring(&yaml, config);
    Ok((checks, groups.scoring(cases, gives_points, config)?))
}

/// 2023-07 is the name under which 2025-09 was drafted.
fn read_format(yaml: &Node, config: &mut Config) -> SetFormat {
    match yaml["problem_format_version"].as_text() {
        None | Some("legacy" | "legacy-icpc") => return SetFormat::KattisLegacy,
        Some("2025-09" | "2025-09-draft" | "2023-07" | "2023-07-draft") => {}
        Some(other) => config.add_unsupported(&format!("problem_format_version {other}")),
    }
    SetFormat::Kattis2025
}

fn add_requirements(package: &Tree, yaml: &Node, config: &mut Config) {
    let kinds = [yaml["type"].words(), yaml["validation"].words()].concat();
    if kinds.contains(&"interactive") || kinds.contains(&"multi-pass") {
        config.requirements.insert(Requirement::Interaction);
    }
    if yaml["validation"].has_word("score") {
        config.requirements.insert(Requirement::CheckerScores);
    }
    if yaml["type"].has_word("submit-answer") {
        config.add_unsupported("type submit-answer");
    }
    if yaml.get("languages").is_some_and(|languages| !languages.has_word("all")) {
        config.add_unsupported("languages");
    }
    let keys = UNSUPPORTED_KEYS.iter().filter(|key| yaml.get(key).is_some());
    let files = UNSUPPORTED_FILES.iter().filter(|name| package.contains(name));
    keys.chain(files).for_each(|rule| config.add_unsupported(rule));
    // This file of DOMjudge's is hidden, so no tree has it.
    if package.on_disk().is_some_and(|folder| folder.join(".timelimit").exists()) {
        config.add_unsupported(".timelimit");
    }
    if package.files_in(DATA.as_ref()).any(|(path, _)| is_extra_input(path)) {
        config.add_unsupported("a case's .files/");
    }
}

fn supports_scoring(yaml: &Node, config: &mut Config) -> bool {
    let mut unsupported = UNSUPPORTED_SCORING_KEYS.to_vec();
    unsupported.retain(|key| yaml.get(key).is_some());
    if yaml["grading.objective"].has_word("min") {
        unsupported.push("grading.objective min");
    }
    unsupported.iter().for_each(|key| config.add_unsupported(key));
    unsupported.is_empty() && !yaml["validation"].has_word("score")
}

/// Whether a file lies in a case's `.files` folder.
pub fn is_extra_input(path: &Path) -> bool {
    path.ancestors().skip(1).any(|folder| has_extension(folder, &["files"]))
}

/// Whether `path` is, or lies in, the validator folder of a package.
pub fn is_validator(path: &Path) -> bool {
    // A symlink may lead into such a folder, or out of one.
    let paths = [std::path::absolute(path), path.canonicalize()];
    paths.iter().flatten().flat_map(|path| path.ancestors()).any(|folder| {
        (folder.ends_with(VALIDATOR) || folder.ends_with(VALIDATORS))
            && folder.with_file_name(KATTIS_CONFIG).is_file()
    })
}

fn find_validators(package: &Tree, allows_legacy_folder: bool) -> Vec<Sources> {
    let is_single = package.contains(VALIDATOR) || !allows_legacy_folder;
    let folder = package.subtree(if is_single { VALIDATOR } else { VALIDATORS }.as_ref());
    let mut names: BTreeSet<&Path> =
        folder.files.keys().filter_map(|path| Some(path.iter().next()?.as_ref())).collect();
    let is_file = |name: &Path| folder.files.contains_key(name);
    if folder.has_scripts() || (is_single && names.iter().any(|name| is_file(name))) {
        return vec![Sources::Folder(folder)];
    }
    names.retain(|name| !is_header(name) && !is_document(name));
    let program = |name| {
        if is_file(name) {
            folder.with_headers(name)
        } else {
            Sources::Folder(folder.subtree(name))
        }
    };
    names.into_iter().map(program).collect()
}

/// The comparison that the default validator makes with these arguments.
fn parse_flags(args: &[String], config: &mut Config) -> Result<Comparison, String> {
    let mut comparison = DEFAULT_COMPARISON;
    let mut absolute = 0.0;
    let mut relative = 0.0;
    let mut flags = args.iter().flat_map(|arg| arg.split_whitespace());
    while let Some(flag) = flags.next() {
        match flag {
            "case_sensitive" => comparison.ignores_case = false,
            "space_change_sensitive" => comparison.split = Split::TokensAndSpaces,
            "float_tolerance" | "float_absolute_tolerance" | "float_relative_tolerance" => {
                let Some(Ok(value @ 0.0..f64::INFINITY)) = flags.next().map(str::parse) else {
                    return Err(format!("{flag}: expected a number that is not negative after it"));
                };
                if flag != "float_relative_tolerance" {
                    absolute = value;
                }
                if flag != "float_absolute_tolerance" {
                    relative = value;
                }
                comparison.tolerance = Some(Tolerance::Kattis { absolute, relative });
            }
            _ => config.add_unsupported(&format!("the validator flag {flag}")),
        }
    }
    Ok(comparison)
}
