//! Reads a Kattis package, in the legacy format or 2025-09.

mod cases;
pub mod domjudge;
mod groups;
mod problem_yaml;
mod scores;
mod validators;

use std::path::Path;
use std::sync::Arc;

use groups::GroupSettings;
pub use groups::{GROUP_CONFIGS, SAMPLE};
use problem_yaml::{ProblemYaml, Version};
pub use validators::{VALIDATOR, VALIDATORS, is_validator};

use super::config::{CheckerSource, Protocol, Scores, SetFormat, needs_flag, unsupported};
use super::tree::{DOMJUDGE_CONFIG, Tree};
use super::{Set, yaml};
use crate::judge::Result;
use crate::judge::run::StderrLimit;
use crate::judge::scoring::Scoring;

const VALIDATOR_ARGS_KEYS: [&str; 3] =
    ["output_validator_args", "output_validator_flags.flags", "output_validator_flags"];
const INPUT_VALIDATOR_ARGS_KEYS: [&str; 2] = ["input_validator_args", "input_validator_flags"];

/// Adds the cases in the folder `scope` to `set`, with their rules.
pub fn read(package: &Tree, scope: &Path, set: &mut Set) -> Result<Option<Scoring>> {
    let problem = ProblemYaml::read(package);
    let version = problem.as_ref().map_or(Version::Legacy, |problem| problem.version);
    let is_legacy = version == Version::Legacy;
    set.config.format =
        Some(if is_legacy { SetFormat::KattisLegacy } else { SetFormat::Kattis2025 });
    let mut package = package.clone();
    if version == Version::Current {
        cases::remove_invalid_names(&mut package, scope, set);
    }
    cases::find(&package, scope, set);

    let problem = problem?;
    problem.check_support(&package)?;
    problem.configure(&package, &mut set.config)?;
    let groups = GroupSettings::read(&package, version)?;
    read_checks(&package, &problem, &groups, set)?;
    // One group cannot add up to the package's points.
    if is_one_group(scope) {
        set.cases.iter_mut().for_each(|case| case.check.scores = Scores::Ignored);
        return Ok(None);
    }
    scores::scoring(&package, &problem, &groups, &mut set.cases).map(Some)
}

/// Whether the user has named a folder inside `data`.
fn is_one_group(scope: &Path) -> bool {
    scope.iter().count() > 1
}

fn read_checks(
    package: &Tree,
    problem: &ProblemYaml,
    groups: &GroupSettings,
    set: &mut Set,
) -> Result<()> {
    let limits = problem.tool_limits()?;
    set.config.input_validators = validators::input_validators(package);
    set.config.validator_limits = limits;
    let is_custom = problem.has_kind("custom") || set.config.is_interactive;
    let may_have_validator = is_custom || problem.version != Version::Legacy;
    let sources = validators::output_validator(package).filter(|_| may_have_validator);
    let checker = sources
        .map(|sources| Arc::new(CheckerSource { sources, protocol: Protocol::Kattis, limits }));
    // DOMjudge's script is only on its server, but an exported package names its own validator so.
    let error = if checker.is_some() {
        None
    } else if is_custom {
        Some(needs_flag(&problem.path, "its output validator is missing", "--checker"))
    } else {
        let file = package.path.join(DOMJUDGE_CONFIG);
        let refusal =
            needs_flag(&file, &unsupported("special_compare"), "--checker or --tolerance");
        domjudge::setting(package, "special_compare")?.map(|_| refusal)
    };
    let output_limit = Some(problem.output_limit()?);

    for case in &mut set.cases {
        let check = &mut case.check;
        let (args, file) = groups.inherited(&case.path, &VALIDATOR_ARGS_KEYS);
        check.validator_args = [problem.words("validator_flags"), yaml::words(args)].concat();
        check.checker.clone_from(&checker);
        check.error.clone_from(&error);
        check.comparison = validators::DEFAULT_COMPARISON;
        match validators::parse_flags(&check.validator_args) {
            Ok(comparison) => check.comparison = comparison,
            // A validator of the package's own may take any words.
            Err(_) if checker.is_some() => {}
            Err(cause) => {
                let file = file.unwrap_or(&problem.path);
                check.error.get_or_insert(needs_flag(file, &cause, "--checker or --tolerance"));
            }
        }
        let (args, _) = groups.inherited(&case.path, &INPUT_VALIDATOR_ARGS_KEYS);
        let input_validators = set.config.input_validators.iter();
        check.input_validator_args =
            input_validators.map(|validator| validators::arguments(validator, args)).collect();
        check.scores = Scores::Forbidden;
        check.output_limit = output_limit;
        if problem.version == Version::Current {
            check.stderr_limit = StderrLimit::WithStdout;
        }
    }
    Ok(())
}
