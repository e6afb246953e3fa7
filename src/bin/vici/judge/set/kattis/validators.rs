//! A Kattis package's output validators, and the default one.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::judge::compare::{Comparison, LINE_CHECKER, Split};
use crate::judge::set::config::{CheckerSource, Config, Protocol};
use crate::judge::set::tree::{KATTIS_CONFIG, Sources, Tree, is_document, is_header};
use crate::judge::tolerance::Tolerance;

/// The folder that is one program, and the legacy one that holds several.
const PROGRAM: &str = "output_validator";
const PROGRAMS: &str = "output_validators";

const DEFAULT: Comparison = Comparison { ignores_case: true, ..Comparison::TOKENS };

/// Whether `path` is, or lies in, the validator folder of a package.
pub fn is_validator(path: &Path) -> bool {
    // A link may lead into such a folder, or out of one.
    let paths = [std::path::absolute(path), path.canonicalize()];
    paths.iter().flatten().flat_map(|path| path.ancestors()).any(|folder| {
        (folder.ends_with(PROGRAM) || folder.ends_with(PROGRAMS))
            && folder.with_file_name(KATTIS_CONFIG).is_file()
    })
}

/// The legacy folder counts only if the configuration turns it on.
pub fn find(package: &Tree, takes_legacy: bool, time_limit: Duration) -> Vec<Arc<CheckerSource>> {
    let is_one = package.has(PROGRAM.as_ref()) || !takes_legacy;
    let folder = package.below(if is_one { PROGRAM } else { PROGRAMS }.as_ref());
    let names: BTreeSet<&Path> =
        folder.files.keys().filter_map(|path| Some(path.iter().next()?.as_ref())).collect();
    let is_file = |name: &Path| folder.files.contains_key(name);
    let programs = if folder.has_scripts() || (is_one && names.iter().any(|name| is_file(name))) {
        vec![Sources::Folder(folder.clone())]
    } else {
        let names = names.into_iter().filter(|name| !is_header(name) && !is_document(name));
        let program = |name| {
            if is_file(name) {
                folder.with_headers(name)
            } else {
                Sources::Folder(folder.below(name))
            }
        };
        names.map(program).collect()
    };
    let time_limit = Some(time_limit);
    let checker = |sources| CheckerSource { sources, protocol: Protocol::Kattis, time_limit };
    programs.into_iter().map(checker).map(Arc::new).collect()
}

/// What decides in place of validators that are not run. Their flags may be any words.
pub fn fallback_comparison(validators: &[Arc<CheckerSource>], args: &[String]) -> Comparison {
    match validators {
        [only] if only.sources.path().ends_with(LINE_CHECKER) => Comparison::LINES,
        _ => default_validator(args, &mut Config::default()).unwrap_or(DEFAULT),
    }
}

pub fn default_validator(args: &[String], config: &mut Config) -> Result<Comparison, String> {
    let mut comparison = DEFAULT;
    let (mut absolute, mut relative) = (0.0, 0.0);
    let mut flags = args.iter().flat_map(|arg| arg.split_whitespace());
    while let Some(flag) = flags.next() {
        match flag {
            "case_sensitive" => comparison.ignores_case = false,
            "space_change_sensitive" => comparison.split = Split::TokensAndSpaces,
            "float_tolerance" | "float_absolute_tolerance" | "float_relative_tolerance" => {
                let value = flags.next().and_then(|value| value.parse().ok());
                let value: f64 = value
                    .filter(|value| (0.0..f64::INFINITY).contains(value))
                    .ok_or(format!("{flag}: expected a number that is not negative after it"))?;
                if flag != "float_relative_tolerance" {
                    absolute = value;
                }
                if flag != "float_absolute_tolerance" {
                    relative = value;
                }
                comparison.tolerance = Some(Tolerance::Kattis { absolute, relative });
            }
            unknown => config.cannot_follow(&format!("the validator flag {unknown}")),
        }
    }
    Ok(comparison)
}
