//! The rules of a Kattis problem package, in the legacy format and in 2025-09.

mod groups;
mod packages;
mod validators;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use groups::GROUP_CONFIGS;
use groups::Groups;
pub use packages::Packages;
pub use validators::is_validator;

use super::config::{Check, Config, Format, Requirement, Timing};
use super::tree::{KATTIS_CONFIG, Tree};
use super::yaml::Node;
use crate::judge::scoring::Scoring;
use crate::judge::{Error, Result};

const DATA: &str = "data";
const SAMPLE: &str = "data/sample";
const SECRET: &str = "data/secret";

/// The format leaves these to the judge, and calls them typical.
const MEMORY_MIB: f64 = 2048.0;
const VALIDATION_SECONDS: f64 = 60.0;

/// Keys of `problem.yaml` that bear on a verdict, and that vici does not follow.
const UNFOLLOWED_KEYS: [&str; 8] = [
    "constants",
    "limits.code",
    "limits.compilation_memory",
    "limits.compilation_time",
    "limits.time_multipliers.time_limit_to_tle",
    "limits.time_safety_margin",
    "limits.validation_memory",
    "limits.validation_output",
];
/// Likewise, and with any of them vici gives no points.
const UNFOLLOWED_SCORING_KEYS: [&str; 4] =
    ["grading.accept_score", "grading.on_reject", "grading.range", "grading.reject_score"];
const UNFOLLOWED_FILES: [&str; 3] = ["domjudge-problem.ini", "include/", "static_validator/"];
/// DOMjudge's. It is hidden, so no tree has it.
const TIME_LIMIT_FILE: &str = ".timelimit";

/// A case by its index in the set, and the path of its input inside the package.
type Member = (usize, PathBuf);

/// Returns the check of each of `cases`, and their scoring.
fn read(package: &Tree, cases: &[Member], config: &mut Config) -> Result<(Vec<Check>, Scoring)> {
    let path = package.path.join(KATTIS_CONFIG);
    let refuse = |cause: String| Error::at(&path, cause);
    let file = package.files.get(Path::new(KATTIS_CONFIG));
    let problem = Node::read(file.ok_or_else(|| refuse("it is hidden or gone".into()))?)?;
    let format = format(&problem, config);
    if config.add_problem(format) {
        config.submissions = Some(package.below("submissions".as_ref()));
        let seconds = limit(&problem, "time_limit").map_err(refuse).transpose();
        config.time_limit = seconds.map(|seconds| seconds.map(Duration::from_secs_f64));
        let mebibytes = limit(&problem, "memory").map_err(refuse);
        config.memory_limit = Some(mebibytes.map(|size| bytes(size.unwrap_or(MEMORY_MIB))));
        config.timing = Some(timing(&problem, format).map_err(refuse)?);
    }
    note_unfollowed(package, &problem, config);

    let is_custom = problem.has_word("validation", "custom");
    let seconds = limit(&problem, "validation_time").map_err(refuse)?;
    let time_limit = Duration::from_secs_f64(seconds.unwrap_or(VALIDATION_SECONDS));
    let checkers = validators::find(package, is_custom || format == Format::Kattis2025, time_limit);
    if is_custom && checkers.is_empty() {
        let name = "output_validators/ is missing".into();
        config.requirements.insert(Requirement::UnknownChecker(name));
    }
    let output_limit = limit(&problem, "output").map_err(refuse)?.map(|mib| bytes(mib) as usize);

    let groups = Groups::read(package, format, config)?;
    let common_args = problem.get("validator_flags").map(Node::arguments).unwrap_or_default();
    let mut checks = Vec::new();
    for (_, input) in cases {
        let (own_args, source) = groups.validator_args(input).unwrap_or((Vec::new(), &path));
        let validator_args = [common_args.clone(), own_args].concat();
        let comparison = if is_custom || !checkers.is_empty() {
            validators::fallback_comparison(&checkers, &validator_args)
        } else {
            let comparison = validators::default_validator(&validator_args, config);
            comparison.map_err(|cause| Error::at(source, cause))?
        };
        let checkers = checkers.clone();
        checks.push(Check { checkers, validator_args, output_limit, ..Check::new(comparison) });
    }

    let gives_points = problem.has_word("type", "scoring") && can_score(&problem, config);
    Ok((checks, groups.scoring(cases, gives_points, config)?))
}

/// 2023-07 is the name under which 2025-09 was drafted.
fn format(problem: &Node, config: &mut Config) -> Format {
    match problem.text("problem_format_version") {
        None | Some("legacy" | "legacy-icpc") => Format::KattisLegacy,
        Some("2025-09" | "2025-09-draft" | "2023-07" | "2023-07-draft") => Format::Kattis2025,
        Some(other) => {
            config.cannot_follow(&format!("problem_format_version {other}"));
            Format::Kattis2025
        }
    }
}

fn timing(problem: &Node, format: Format) -> Result<Timing, String> {
    let multiplier = match format {
        Format::KattisLegacy => limit(problem, "time_multiplier")?.unwrap_or(5.0),
        _ => limit(problem, "time_multipliers.ac_to_time_limit")?.unwrap_or(2.0),
    };
    let resolution = Duration::from_secs_f64(limit(problem, "time_resolution")?.unwrap_or(1.0));
    Ok(Timing { multiplier: multiplier.max(1.0), resolution })
}

fn limit(problem: &Node, key: &str) -> Result<Option<f64>, String> {
    problem.number(&format!("limits.{key}"), 0.001..=1e6)
}

fn bytes(mebibytes: f64) -> u64 {
    (mebibytes * f64::from(1 << 20)) as u64
}

fn note_unfollowed(package: &Tree, problem: &Node, config: &mut Config) {
    let is_interactive = ["type", "validation"]
        .iter()
        .any(|key| problem.has_word(key, "interactive") || problem.has_word(key, "multi-pass"));
    if is_interactive {
        config.requirements.insert(Requirement::Interaction);
    }
    if problem.has_word("validation", "score") {
        config.requirements.insert(Requirement::CheckerScores);
    }
    if problem.has_word("type", "submit-answer") {
        config.cannot_follow("type submit-answer");
    }
    if problem.get("languages").is_some() && !problem.has_word("languages", "all") {
        config.cannot_follow("languages");
    }
    for key in UNFOLLOWED_KEYS.iter().filter(|key| problem.get(key).is_some()) {
        config.cannot_follow(key);
    }
    for name in UNFOLLOWED_FILES.iter().filter(|name| package.has(name.as_ref())) {
        config.cannot_follow(name);
    }
    if package.on_disk().is_some_and(|folder| folder.join(TIME_LIMIT_FILE).exists()) {
        config.cannot_follow(TIME_LIMIT_FILE);
    }
    if package.inside(DATA.as_ref()).any(|(path, _)| is_extra_input(path)) {
        config.cannot_follow("a case's .files/");
    }
}

fn can_score(problem: &Node, config: &mut Config) -> bool {
    let mut unfollowed = UNFOLLOWED_SCORING_KEYS.to_vec();
    unfollowed.retain(|key| problem.get(key).is_some());
    if problem.has_word("grading.objective", "min") {
        unfollowed.push("grading.objective min");
    }
    unfollowed.iter().for_each(|key| config.cannot_follow(key));
    unfollowed.is_empty() && !problem.has_word("validation", "score")
}

/// Whether a file lies in a case's `.files` folder.
fn is_extra_input(path: &Path) -> bool {
    path.ancestors().skip(1).any(|folder| folder.extension().is_some_and(|end| end == "files"))
}
