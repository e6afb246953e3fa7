//! Finds the input and output validators of a Kattis package, and reads their arguments.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::judge::compare::{Comparison, Split};
use crate::judge::set::config::unsupported;
use crate::judge::set::tree::{KATTIS_CONFIG, Sources, Tree, is_document, is_header, is_junk};
use crate::judge::set::yaml;
use crate::judge::tolerance::Tolerance;

/// The folder that is one validator, and the legacy folder that may hold several.
pub const VALIDATOR: &str = "output_validator";
pub const VALIDATORS: &str = "output_validators";
const INPUT_VALIDATORS: [&str; 2] = ["input_format_validators", "input_validators"];
pub const DEFAULT_COMPARISON: Comparison = Comparison { ignores_case: true, ..Comparison::TOKENS };

/// Whether `path` is, or lies in, the validator folder of a package.
pub fn is_validator(path: &Path) -> bool {
    // A symlink may lead into such a folder, or out of one.
    let paths = [std::path::absolute(path), path.canonicalize()];
    paths.iter().flatten().flat_map(|path| path.ancestors()).any(|folder| {
        (folder.ends_with(VALIDATOR) || folder.ends_with(VALIDATORS))
            && folder.with_file_name(KATTIS_CONFIG).is_file()
    })
}

/// Of several, problemtools runs the first.
pub fn output_validator(package: &Tree) -> Option<Sources> {
    let is_single = package.contains(VALIDATOR);
    let folder = package.subtree(if is_single { VALIDATOR } else { VALIDATORS }.as_ref());
    let is_own_file = |path: &Path| path.iter().count() == 1 && !is_document(path);
    if is_single && folder.files.keys().any(|path| is_own_file(path)) {
        Some(Sources::Folder(folder))
    } else {
        programs(folder).into_iter().next()
    }
}

pub fn input_validators(package: &Tree) -> Vec<Sources> {
    let folders = INPUT_VALIDATORS.map(|name| package.subtree(name.as_ref()));
    folders.into_iter().flat_map(programs).collect()
}

/// Each file and folder in `folder` is a program, unless it has scripts that make it one itself.
fn programs(folder: Tree) -> Vec<Sources> {
    if folder.has_scripts() {
        return vec![Sources::Folder(folder)];
    }
    let mut names: BTreeSet<&Path> =
        folder.files.keys().filter_map(|path| Some(path.iter().next()?.as_ref())).collect();
    names.retain(|name| !is_header(name) && !is_document(name) && !is_junk(name.as_os_str()));
    let program = |name: &Path| {
        if folder.files.contains_key(name) {
            folder.program(name)
        } else {
            Sources::Folder(folder.subtree(name))
        }
    };
    names.into_iter().map(program).collect()
}

/// Of `args`, those for `validator`. They are for all, unless a map names whose they are.
pub fn arguments(validator: &Sources, args: &Value) -> Vec<String> {
    let Value::Object(map) = args else { return yaml::words(args) };
    let path = validator.path();
    let names = [path.file_name(), path.file_stem()];
    let is_own = |name: &str| names.iter().flatten().any(|&own| own == name);
    if args["name"].as_str().is_some_and(is_own) {
        return yaml::words(&args["flags"]);
    }
    map.iter().filter(|(name, _)| is_own(name)).flat_map(|(_, args)| yaml::words(args)).collect()
}

/// The comparison that the default validator makes with these arguments.
pub fn parse_flags(args: &[String]) -> Result<Comparison, String> {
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
            _ => return Err(unsupported(&format!("the validator flag {flag}"))),
        }
    }
    Ok(comparison)
}
