//! Reads the type and the limits of a Kattis package from its `problem.yaml`.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use super::cases::is_extra_input;
use super::domjudge;
use super::groups::{DATA, SAMPLE, SECRET};
use crate::judge::set::config::{
    BuildLimits, Config, SECONDS, Timing, ToolLimits, needs_flag, unsupported,
};
use crate::judge::set::tree::{KATTIS_CONFIG, Tree, has_extension, is_document};
use crate::judge::set::yaml;
use crate::judge::{Error, Result};

/// The format leaves these to the judge, and calls them typical.
const MEMORY: u64 = 2048 << 20;
const OUTPUT: u64 = 8 << 20;
const CODE_KIBIBYTES: f64 = 128.0;
const VALIDATION_TIME: Duration = Duration::from_secs(60);

/// The words of `type` and `validation`. Any other is refused.
const KINDS: [&str; 6] = ["pass-fail", "scoring", "interactive", "default", "custom", "score"];
const UNSUPPORTED_KEYS: [&str; 4] =
    ["grading.accept_score", "grading.on_reject", "grading.range", "grading.reject_score"];
const UNSUPPORTED_FOLDERS: [&str; 2] = ["include/", "static_validator/"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Version {
    Legacy,
    /// The draft of 2025-09 that problemtools reads.
    Draft,
    Current,
}

pub struct ProblemYaml {
    pub path: PathBuf,
    pub version: Version,
    yaml: Value,
}

impl ProblemYaml {
    /// A package for DOMjudge may lack the file.
    pub fn read(package: &Tree) -> Result<Self> {
        let path = package.path.join(KATTIS_CONFIG);
        let file = package.get(KATTIS_CONFIG);
        let yaml = file.map(|(_, file)| yaml::read(file)).transpose()?.unwrap_or_default();
        let version = match yaml::text(&yaml["problem_format_version"]).as_deref() {
            None | Some("legacy" | "legacy-icpc") => Version::Legacy,
            Some("2023-07" | "2023-07-draft") => Version::Draft,
            Some("2025-09" | "2025-09-draft") => Version::Current,
            Some(other) => {
                let rule = format!("problem_format_version {other}");
                return Err(Error::for_path(&path, unsupported(&rule)));
            }
        };
        Ok(Self { path, version, yaml })
    }

    fn get(&self, key: &str) -> &Value {
        yaml::find(&self.yaml, key).unwrap_or(&Value::Null)
    }

    pub fn words(&self, key: &str) -> Vec<String> {
        yaml::words(self.get(key))
    }

    /// Whether `type` or `validation` has this word.
    pub fn has_kind(&self, kind: &str) -> bool {
        self.kinds().iter().any(|word| word == kind)
    }

    fn kinds(&self) -> Vec<String> {
        [self.words("type"), self.words("validation")].concat()
    }

    /// Fails at the first rule that could change a verdict or points, and that vici does not follow.
    pub fn check_support(&self, package: &Tree) -> Result<()> {
        let has_input = |folder: &str| {
            package.files_in(folder.as_ref()).any(|(path, _)| has_extension(path, &["in"]))
        };
        let mut rules = self.kinds();
        rules.retain(|kind| !KINDS.contains(&kind.as_str()));
        let keys = UNSUPPORTED_KEYS.iter().filter(|key| !self.get(key).is_null());
        let folders = UNSUPPORTED_FOLDERS.iter().filter(|folder| package.contains(folder));
        rules.extend(keys.chain(folders).map(|rule| rule.to_string()));
        if yaml::is_true(&self.yaml["constants"]) {
            rules.push("constants".into());
        }
        if self.words("languages").iter().any(|language| language != "all") {
            rules.push("certain languages".into());
        }
        if self.words("grading.objective") == ["min"] {
            rules.push("grading.objective min".into());
        }
        if package.files_in(DATA.as_ref()).any(|(path, _)| is_extra_input(path)) {
            rules.push("a case's .files/".into());
        }
        if package.contains("generators") && package.contains(SAMPLE) && !has_input(SECRET) {
            rules.push("its generators to make data/secret".into());
        }
        // DOMjudge's script is only on its server, but an exported package names its own interactor so.
        if !self.has_kind("interactive") && domjudge::setting(package, "special_run")?.is_some() {
            rules.push("DOMjudge's special_run".into());
        }
        rules.first().map_or(Ok(()), |rule| Err(Error::for_path(&package.path, unsupported(rule))))
    }

    /// Gives `config` the rules for submissions.
    pub fn configure(&self, package: &Tree, config: &mut Config) -> Result<()> {
        config.is_interactive = self.has_kind("interactive");
        let with_flag =
            |key, flag| self.read_limit(key).map_err(|cause| needs_flag(&self.path, &cause, flag));
        let in_yaml = with_flag("time_limit", "--time-limit");
        config.time_limit =
            in_yaml.and_then(|seconds| domjudge::time_limit(package, seconds)).transpose();
        let memory = with_flag("memory", "--memory-limit");
        config.memory_limit = Some(memory.map(|mib| mib.map_or(MEMORY, from_mebibytes)));
        config.build_limits = BuildLimits {
            source_bytes: Some((self.limit("code")?.unwrap_or(CODE_KIBIBYTES) * 1024.0) as u64),
            time: self.seconds("compilation_time")?,
            memory: self.mebibytes("compilation_memory")?,
        };

        let (multiplier, margin) = if self.version == Version::Legacy {
            let multiplier = self.limit("time_multiplier")?.unwrap_or(5.0);
            (multiplier, self.limit("time_safety_margin")?.unwrap_or(2.0))
        } else {
            let multiplier = self.limit("time_multipliers.ac_to_time_limit")?.unwrap_or(2.0);
            (multiplier, self.limit("time_multipliers.time_limit_to_tle")?.unwrap_or(1.5))
        };
        config.safety_margin = Some(margin.max(1.0));
        let resolution = self.seconds("time_resolution")?.unwrap_or(Duration::from_secs(1));
        let submissions = package.subtree("submissions".as_ref());
        if submissions.files_in("accepted".as_ref()).any(|(path, _)| !is_document(path)) {
            config.timing = Some(Timing { multiplier: multiplier.max(1.0), resolution });
        }
        config.submissions = Some(submissions);
        Ok(())
    }

    pub fn tool_limits(&self) -> Result<ToolLimits> {
        Ok(ToolLimits {
            time: Some(self.seconds("validation_time")?.unwrap_or(VALIDATION_TIME)),
            memory: self.mebibytes("validation_memory")?,
            output: self.mebibytes("validation_output")?.map(|bytes| bytes as usize),
        })
    }

    pub fn output_limit(&self) -> Result<usize> {
        Ok(self.mebibytes("output")?.unwrap_or(OUTPUT) as usize)
    }

    /// A limit in bytes.
    fn mebibytes(&self, key: &str) -> Result<Option<u64>> {
        Ok(self.limit(key)?.map(from_mebibytes))
    }

    fn seconds(&self, key: &str) -> Result<Option<Duration>> {
        Ok(self.limit(key)?.map(Duration::from_secs_f64))
    }

    fn limit(&self, key: &str) -> Result<Option<f64>> {
        self.read_limit(key).map_err(|cause| Error::for_path(&self.path, cause))
    }

    /// Every limit has the range of a time limit.
    fn read_limit(&self, key: &str) -> Result<Option<f64>, String> {
        let key = format!("limits.{key}");
        yaml::number(self.get(&key), &key, SECONDS)
    }
}

fn from_mebibytes(mebibytes: f64) -> u64 {
    (mebibytes * f64::from(1 << 20)) as u64
}
