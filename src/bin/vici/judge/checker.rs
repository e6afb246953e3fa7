//! A user's checker, called as testlib's are.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use vici::escape;

use super::language::{Builder, Built};
use super::program::Program;
use super::run::{Call, End, Limits, Place, Runner};
use super::{Error, Obstacle, Result, diagnosis};

const LIMITS: Limits = Limits { time: Duration::from_secs(20), memory: None, output: 8 << 20 };
/// testlib's statuses for a wrong answer, a wrong format, extra output and a missing end.
const REJECTIONS: [i32; 4] = [1, 2, 4, 8];

pub struct Checker {
    path: PathBuf,
    program: Program,
}

impl Checker {
    /// A source in a known language is built. Anything else is run as it is.
    pub fn new(path: &Path, builder: &Builder<'_>) -> Result<Self> {
        if !path.exists() && path.to_string_lossy().contains(' ') {
            return Err(Error::at(
                path,
                "no such file; a checker is one program or source, with no arguments",
            ));
        }
        let program = if builder.languages.of(path).is_some() {
            match builder.build(path).map_err(|obstacle| obstacle.of(path))? {
                Built::Program(mut program) => {
                    // It runs from a copy, and its modules lie beside the original.
                    let beside = std::path::absolute(path)
                        .ok()
                        .and_then(|path| Some(path.parent()?.to_owned()));
                    for name in ["PYTHONPATH", "NODE_PATH"] {
                        let others = env::var_os(name);
                        let all =
                            beside.iter().cloned().chain(others.iter().flat_map(env::split_paths));
                        program.call.env.extend(env::join_paths(all).map(|all| (name, all)));
                    }
                    program
                }
                Built::Refused(error) => {
                    return Err(Error::of(
                        path,
                        format_args!("the checker does not compile: {error}"),
                    ));
                }
            }
        } else {
            let name = if path.is_file() { Path::new(".").join(path) } else { path.to_owned() };
            Program::command(name.into(), Vec::new())?
        };
        Ok(Self { path: path.to_owned(), program })
    }

    /// Why the checker rejects an output, if it does. `files` are the input, that output and the answer.
    pub fn objection(
        &self,
        runner: &Runner,
        files: [&[u8]; 3],
    ) -> Result<Option<String>, Obstacle> {
        let folder = runner.folder()?;
        let mut call = Call { place: Place::Here, ..self.program.call.clone() };
        for (name, bytes) in ["input", "output", "answer"].into_iter().zip(files) {
            let path = folder.path().join(name);
            fs::write(&path, bytes)?;
            call.args.push(path.into());
        }
        let failed = |how| {
            Obstacle::Failed(format!("the checker {} failed: {how}", escape::path(&self.path)))
        };
        let run = runner.run(&call, b"", LIMITS);
        let run = run.map_err(|error| failed(Obstacle::cannot_run(&call, &error).to_string()))?;
        let status = match run.end {
            End::Exited(status) => status,
            End::TooSlow => {
                return Err(failed(format!("stopped after {} s", LIMITS.time.as_secs())));
            }
            End::Flooded | End::TooLarge => return Err(failed("too much output".into())),
        };
        let said = [run.output.stdout, run.output.stderr].join(&b'\n');
        let text = self.program.in_users_terms(&said);
        match status.code() {
            Some(0) => Ok(None),
            // Python, Java and Node also exit with 1 when they crash.
            Some(code) if REJECTIONS.contains(&code) && !diagnosis::is_uncaught(&text) => Ok(Some(
                diagnosis::crash(&text, None).unwrap_or_else(|| "the checker rejects it".into()),
            )),
            _ => Err(failed(self.program.crash(status, &said))),
        }
    }
}
