//! Builds a checker, and calls it by its protocol.

use std::fs::{self, File};
use std::io::Read;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use vici::escape;

use super::language::{Builder, EntryRule};
use super::program::{Program, Style};
use super::run::{Limits, Runner, Termination, WorkDir};
use super::set::config::{Check, CheckerSource, Protocol};
use super::set::{Location, Sources, Tree, is_validator, read_text};
use super::{Error, Result, diagnosis, pattern};
use crate::exclude::Excludes;

const TIME_LIMIT: Duration = Duration::from_secs(20);
const OUTPUT_LIMIT: usize = 8 << 20;
/// testlib's exit codes for a wrong answer, a wrong format, extra output and an early end.
const TESTLIB_REJECTIONS: [i32; 4] = [1, 2, 4, 8];
const TESTLIB_POINTS: i32 = 7;
const KATTIS_ACCEPTED: i32 = 42;
const KATTIS_REJECTED: i32 = 43;
/// The driver that calls a DMOJ module, and exits as testlib would.
const MODULE_DRIVER: &str = "dmoj_checker";
/// How much of a Kattis validator's feedback file is read.
const MAX_FEEDBACK_BYTES: u64 = 4 << 10;

pub struct Checker {
    source: Arc<CheckerSource>,
    program: Program,
}

/// The checker that the user names. Its protocol is testlib's, unless it plainly has another.
pub fn from_path(path: &Path) -> Result<Arc<CheckerSource>> {
    if !path.exists() && path.to_string_lossy().contains(' ') {
        let cause = "no such file; a checker is one program or source, with no arguments";
        return Err(Error::for_path(path, cause));
    }
    let sources = if path.is_dir() {
        Sources::Folder(Tree::from_folder(path, &Excludes::default())?)
    } else {
        Sources::File(Location::Disk(path.to_owned()))
    };
    let protocol = if path.exists() && is_validator(path) {
        Protocol::Kattis
    } else if is_dmoj_module(path) {
        Protocol::DmojModule
    } else {
        Protocol::Testlib
    };
    Ok(CheckerSource::new(sources, protocol))
}

/// A script may have a function `check` too, but then it reads its own arguments.
fn is_dmoj_module(path: &Path) -> bool {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("py")) {
        return false;
    }
    let text = read_text(&Location::Disk(path.to_owned())).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let check = pattern(r"(?m)^(def\s+check\s*\(|check\s*=|from\s.*\simport\s.*\bcheck\b)");
    let check_with_kwargs = pattern(r"(?m)^def\s+check\s*\([^)]*\*\*");
    let is_script = text.contains("argv") || text.contains("argparse");
    check_with_kwargs.is_match(&text) || (check.is_match(&text) && !is_script)
}

impl Checker {
    /// A source in a known language is built. Any other file is run as it is.
    pub fn new(source: &Arc<CheckerSource>, builder: Builder) -> Result<Self> {
        let path = source.sources.path();
        let built = match &source.sources {
            sources if source.protocol == Protocol::DmojModule => {
                let style = Some(Style::Function);
                let rule = EntryRule { problem: Some(MODULE_DRIVER), style, glob: None };
                Builder { rule, ..builder }.build(sources)
            }
            Sources::File(_) if builder.languages.for_path(path).is_none() => {
                let name = if path.is_file() { Path::new(".").join(path) } else { path.to_owned() };
                builder.prebuilt(name)
            }
            Sources::Folder(tree) if tree.has_scripts() => builder.build_with_scripts(tree),
            sources => builder.build(sources),
        };
        let program = built.map_err(|error| match error {
            Error::Compile { .. } => {
                Error::for_path_escaped(path, format!("the checker does not compile: {error}"))
            }
            _ => Error::for_path_escaped(path, error),
        })?;
        Ok(Self { source: Arc::clone(source), program })
    }

    /// Returns why the checker rejects `output`, if it does.
    pub fn check(
        &self,
        runner: &Runner,
        check: &Check,
        [input, output, answer]: [&[u8]; 3],
    ) -> Result<Option<String>> {
        let protocol = self.source.protocol;
        let folder = runner.temp_folder()?;
        let write = |name: &str, text: &[u8]| {
            let path = folder.path().join(name);
            fs::write(&path, text).map(|()| path.into_os_string())
        };
        let feedback = folder.path().join(format!("feedback{MAIN_SEPARATOR_STR}"));
        fs::create_dir(&feedback)?;
        let mut command = self.program.command.clone();
        command.readable.push(folder.path().to_owned());
        command.work_dir = if runner.is_confining() {
            WorkDir::Fixed { folder: feedback.clone(), start: PathBuf::new() }
        } else {
            WorkDir::Inherited
        };
        let mut stdin: &[u8] = b"";
        command.args.push(write("input", input)?);
        if protocol == Protocol::Kattis {
            command.args.extend([write("answer", answer)?, feedback.clone().into()]);
            command.args.extend(check.validator_args.iter().map(Into::into));
            stdin = output;
        } else {
            command.args.extend([write("output", output)?, write("answer", answer)?]);
        }
        if protocol == Protocol::DmojModule {
            command
                .args
                .push(serde_json::Value::from(check.module_args.clone()).to_string().into());
        }

        let name = escape::path(self.source.sources.path());
        let failed = |how| Error::Failed(format!("the checker {name} failed: {how}"));
        let time = self.source.time_limit.unwrap_or(TIME_LIMIT);
        let memory = runner.default_memory();
        let run = runner.run(&command, stdin, Limits { time, memory, output: OUTPUT_LIMIT });
        let run = run.map_err(|error| failed(Error::cannot_run(&command, &error).to_string()))?;
        let status = match run.termination {
            Termination::Exited(status) => status,
            Termination::TimeLimit => {
                return Err(failed(format!("stopped after {} s", time.as_secs_f64())));
            }
            Termination::MemoryLimit => return Err(failed("stopped at 2 GiB of memory".into())),
            Termination::OutputLimit => return Err(failed("too much output".into())),
            Termination::Bound(bound) => return Err(failed(bound.to_string())),
        };

        let printed = [run.output.stdout, run.output.stderr].join(&b'\n');
        let text = self.program.restore_names(&printed);
        let has_line = |start| text.lines().any(|line| line.starts_with(start));
        let read = |name| read_feedback(&feedback.join(name));
        let has_score = || {
            let is_partial = read("score_multiplier.txt").is_some_and(|x| x.parse() != Ok(1.0));
            is_partial || read("score.txt").is_some()
        };
        // Python, Java and Node also exit with 1 when they crash, and Go with 2.
        let is_rejection =
            |code| TESTLIB_REJECTIONS.contains(&code) && !diagnosis::is_uncaught(&text);
        let scored = || failed("it gives a score, which vici does not take".into());
        let crashed = || failed(self.program.describe_crash(status, &printed));
        let message = match (protocol, status.code().ok_or_else(crashed)?) {
            (Protocol::Kattis, KATTIS_ACCEPTED) if has_score() => return Err(scored()),
            (Protocol::Kattis, KATTIS_ACCEPTED) => return Ok(None),
            (Protocol::Kattis, KATTIS_REJECTED) => {
                read("judgemessage.txt").or_else(|| read("teammessage.txt"))
            }
            (Protocol::Kattis, _) => return Err(crashed()),
            // The exit code is then the checker's own grade, which may be 0.
            _ if has_line("partially correct") => None,
            (_, 0) => return Ok(None),
            (_, TESTLIB_POINTS) if has_line("points ") => return Err(scored()),
            (_, code) if is_rejection(code) => None,
            _ => return Err(crashed()),
        };
        let message = message.or_else(|| diagnosis::crash(&text, None));
        Ok(Some(message.unwrap_or_else(|| "the checker rejects it".into())))
    }
}

/// The start of the file as one line, unless it is missing or blank. A link could lead to a file that
/// the checker may not read.
fn read_feedback(path: &Path) -> Option<String> {
    fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file)?;
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MAX_FEEDBACK_BYTES).read_to_end(&mut bytes).ok()?;
    diagnosis::one_line(&String::from_utf8_lossy(&bytes))
}
