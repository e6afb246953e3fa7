//! A checker, built and called by its own protocol.

use std::fs::{self, File};
use std::io::Read;
use std::path::{MAIN_SEPARATOR_STR, Path};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use regex_lite::Regex;
use vici::escape;

use super::language::{Builder, Built, Style};
use super::program::Program;
use super::run::{Invocation, Limits, Runner, Termination, WorkDir};
use super::set::config::{Check, CheckerSource, Protocol};
use super::set::{Location, Sources, Tree, is_validator, read_text};
use super::{Error, Obstacle, Result, diagnosis, pattern};
use crate::exclude::Excludes;

const LIMITS: Limits = Limits { time: Duration::from_secs(20), memory: None, output: 8 << 20 };
/// testlib's statuses for a wrong answer, a wrong format, extra output and a missing end.
const TESTLIB_REJECTIONS: [i32; 4] = [1, 2, 4, 8];
const TESTLIB_POINTS: i32 = 7;
const KATTIS_ACCEPTED: i32 = 42;
const KATTIS_REJECTED: i32 = 43;
/// The driver that calls a DMOJ module, and exits as testlib would.
const MODULE_DRIVER: &str = "dmoj_checker";
/// How much of a validator's message is read.
const LONGEST_MESSAGE: u64 = 4 << 10;

pub struct Checker {
    source: Arc<CheckerSource>,
    program: Program,
}

/// What a checker made of an output.
enum Reply {
    Accepted,
    /// With its message, safe to show.
    Rejected(Option<String>),
    Scored,
    Crashed,
}

/// The checker that the user names. Its protocol is testlib's, unless it plainly has another.
pub fn given(path: &Path) -> Result<Arc<CheckerSource>> {
    if !path.exists() && path.to_string_lossy().contains(' ') {
        let cause = "no such file; a checker is one program or source, with no arguments";
        return Err(Error::at(path, cause));
    }
    let sources = if path.is_dir() {
        Sources::Folder(Tree::of_folder(path, &Excludes::default())?)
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
    static CHECK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?m)^(def\s+check\s*\(|check\s*=|from\s.*\simport\s.*\bcheck\b)")
    });
    static KEYWORDS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^def\s+check\s*\([^)]*\*\*"));
    if !path.extension().is_some_and(|end| end.eq_ignore_ascii_case("py")) {
        return false;
    }
    let text = read_text(&Location::Disk(path.to_owned())).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let is_script = text.contains("argv") || text.contains("argparse");
    KEYWORDS.is_match(&text) || (CHECK.is_match(&text) && !is_script)
}

impl Checker {
    /// A source in a known language is built. Any other file is run as it is.
    pub fn new(source: &Arc<CheckerSource>, builder: Builder<'_>) -> Result<Self> {
        let path = source.sources.path();
        let built = match &source.sources {
            _ if source.protocol == Protocol::DmojModule => {
                let (problem, style) = (Some(MODULE_DRIVER), Some(Style::Function));
                Builder { problem, style, ..builder }.build(&source.sources)
            }
            Sources::File(_) if builder.languages.of(path).is_none() => {
                let name = if path.is_file() { Path::new(".").join(path) } else { path.to_owned() };
                Ok(Built::Program(Program::command(name.into(), Vec::new())?))
            }
            Sources::Folder(tree) if tree.has_scripts() => builder.build_by_scripts(tree),
            sources => builder.build(sources),
        };
        let mut program = match built.map_err(|obstacle| obstacle.of(path))? {
            Built::Program(program) => program,
            Built::Refused(error) => {
                let cause = format_args!("the checker does not compile: {}", error.first);
                return Err(Error::of(path, cause));
            }
        };
        if let (Sources::File(Location::Disk(_)), Some(_)) = (&source.sources, &program.language) {
            // It runs from a copy, and its modules lie beside the original.
            let original = std::path::absolute(path).map_err(|error| Error::at(path, error))?;
            program.call.prepend_module_path(original.parent().into_iter());
        }
        Ok(Self { source: Arc::clone(source), program })
    }

    /// Why the checker rejects an output, if it does. `texts` are the input, that output and the answer.
    pub fn objection(
        &self,
        runner: &Runner,
        check: &Check,
        texts: [&[u8]; 3],
    ) -> Result<Option<String>, Obstacle> {
        let folder = runner.temp_dir()?;
        let write = |name: &str, text: &[u8]| {
            let path = folder.path().join(name);
            fs::write(&path, text).map(|()| path.into_os_string())
        };
        let [input, output, answer] = texts;
        let feedback = folder.path().join("feedback");
        let mut call = Invocation { work_dir: WorkDir::Inherited, ..self.program.call.clone() };
        let mut stdin: &[u8] = b"";
        call.args.push(write("input", input)?);
        if self.source.protocol == Protocol::Kattis {
            fs::create_dir(&feedback)?;
            let mut with_separator = feedback.clone().into_os_string();
            with_separator.push(MAIN_SEPARATOR_STR);
            call.args.extend([write("answer", answer)?, with_separator]);
            call.args.extend(check.validator_args.iter().map(Into::into));
            stdin = output;
        } else {
            call.args.extend([write("output", output)?, write("answer", answer)?]);
        }
        if self.source.protocol == Protocol::DmojModule {
            call.args.push(serde_json::Value::from(check.module_args.clone()).to_string().into());
        }

        let name = escape::path(self.source.sources.path());
        let failed = |how| Obstacle::Failed(format!("the checker {name} failed: {how}"));
        let time = self.source.time_limit.unwrap_or(LIMITS.time);
        let run = runner.run(&call, stdin, Limits { time, ..LIMITS });
        let run = run.map_err(|error| failed(Obstacle::cannot_run(&call, &error).to_string()))?;
        let status = match run.termination {
            Termination::Exited(status) => status,
            Termination::TimeLimit => {
                return Err(failed(format!("stopped after {} s", time.as_secs_f64())));
            }
            Termination::OutputLimit | Termination::MemoryLimit => {
                return Err(failed("too much output".into()));
            }
        };
        let said = [run.output.stdout, run.output.stderr].join(&b'\n');
        let text = self.program.in_users_terms(&said);
        let reply = match (status.code(), self.source.protocol) {
            (None, _) => Reply::Crashed,
            (Some(code), Protocol::Kattis) => kattis_reply(code, &text, &feedback),
            (Some(code), _) => testlib_reply(code, &text),
        };
        match reply {
            Reply::Accepted => Ok(None),
            Reply::Rejected(why) => {
                Ok(Some(why.unwrap_or_else(|| "the checker rejects it".into())))
            }
            Reply::Scored => Err(failed("it gives a score, which vici does not take".into())),
            Reply::Crashed => Err(failed(self.program.crash(status, &said))),
        }
    }
}

fn testlib_reply(code: i32, said: &str) -> Reply {
    let has_line = |start| said.lines().any(|line| line.starts_with(start));
    match code {
        // The status is then the checker's own grade, which may be 0.
        _ if has_line("partially correct") => Reply::Rejected(diagnosis::crash(said, None)),
        0 => Reply::Accepted,
        TESTLIB_POINTS if has_line("points ") => Reply::Scored,
        // Python, Java and Node also exit with 1 when they crash, and Go with 2.
        _ if TESTLIB_REJECTIONS.contains(&code) && !diagnosis::is_uncaught(said) => {
            Reply::Rejected(diagnosis::crash(said, None))
        }
        _ => Reply::Crashed,
    }
}

fn kattis_reply(code: i32, said: &str, feedback: &Path) -> Reply {
    let read = |name: &str| {
        let mut bytes = Vec::new();
        File::open(feedback.join(name)).ok()?.take(LONGEST_MESSAGE).read_to_end(&mut bytes).ok()?;
        diagnosis::one_line(&String::from_utf8_lossy(&bytes))
    };
    match code {
        KATTIS_ACCEPTED => {
            let is_full = read("score_multiplier.txt").is_none_or(|share| share.parse() == Ok(1.0));
            if is_full && read("score.txt").is_none() { Reply::Accepted } else { Reply::Scored }
        }
        KATTIS_REJECTED => {
            let message = ["judgemessage.txt", "teammessage.txt"].into_iter().find_map(read);
            Reply::Rejected(message.or_else(|| diagnosis::crash(said, None)))
        }
        _ => Reply::Crashed,
    }
}
