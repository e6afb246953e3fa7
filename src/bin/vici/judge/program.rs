//! A program that is ready to be judged: a user's command, or a source that was built.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::ExitStatus;

use super::run::{CommandLine, TempFolder};
use super::verdict::{CaseResult, Verdict};
use super::{Error, Result, diagnosis};

/// How much of each file of a command is searched for the name of a data file.
const HEAD_BYTES: u64 = 1 << 20;

/// How a source gets its case and gives its answer.
#[derive(Clone, Copy, Default, PartialEq, Eq, serde::Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    /// As the arguments and the result of `solution`, which a driver calls.
    Function,
    /// On stdin and stdout.
    #[default]
    Program,
}

#[derive(Default)]
pub struct Program {
    pub command: CommandLine,
    pub style: Style,
    /// `None` unless it was built by the table of languages.
    pub language: Option<String>,
    /// The source that was chosen from a folder, safe to show.
    pub entry: Option<String>,
    /// Its runtime enforces the memory limit on its heap, so its process has no limit.
    pub heap_limit_only: bool,
    /// A file that it seems to read its input from, safe to show.
    pub data_file: Option<String>,
    /// It defines `solution`, and was only guessed to be a program.
    pub may_be_function: bool,
    /// A file of the submission that lists packages to install, safe to show.
    pub dependency_file: Option<String>,
    /// It imports Python's `multiprocessing`, whose locks are files in `/dev/shm`.
    pub uses_multiprocessing: bool,
    /// A source of the submission in a language that vici does not know, safe to show.
    pub foreign_source: Option<String>,
    pub is_confined: bool,
    pub build_dir: Option<BuildDir>,
}

/// The temporary folder that a submission is copied to and built in.
pub struct BuildDir {
    pub folder: TempFolder,
    /// The copy of the submission's folder.
    pub root: PathBuf,
    /// The copy of the source that starts the program.
    pub entry: PathBuf,
    pub original_name: String,
}

impl Program {
    /// A command as the user typed it, which runs in the user's folder and with their rights.
    pub fn command(program: OsString, args: Vec<OsString>) -> Result<Self> {
        let path = Path::new(&program);
        let head = if path.components().count() > 1 { read_head(path) } else { Vec::new() };
        // The C library would hand this text to a shell.
        if cfg!(unix) && !head.is_empty() && !head.starts_with(b"#!") && !head.contains(&0) {
            let cause =
                "cannot run: it is text with no #! line; to judge a source, give it without `--`";
            return Err(Error::for_path(path, cause));
        }
        let mut files = std::iter::once(head).chain(args.iter().map(|arg| read_head(arg.as_ref())));
        let data_file = files.find_map(|bytes| diagnosis::usual_data_file(&bytes));
        let command = CommandLine { program, args, is_trusted: true, ..CommandLine::default() };
        Ok(Self { command, data_file, ..Self::default() })
    }

    /// As [`BuildDir::restore_names`], if it was built.
    pub fn restore_names(&self, stderr: &[u8]) -> String {
        match &self.build_dir {
            Some(dir) => dir.restore_names(stderr),
            None => String::from_utf8_lossy(stderr).into_owned(),
        }
    }

    /// The `status`, and the line of `stderr` that names the error. Safe to show.
    pub fn describe_crash(&self, status: ExitStatus, stderr: &[u8]) -> String {
        let source = self.build_dir.as_ref().map(|dir| dir.original_name.as_str());
        match diagnosis::crash(&self.restore_names(stderr), source) {
            Some(error) => format!("{status}: {error}"),
            None => status.to_string(),
        }
    }

    fn was_denied(&self, result: &CaseResult) -> bool {
        self.is_confined
            && result.verdict == Verdict::RuntimeError
            && diagnosis::is_denial(&result.detail)
    }

    /// Why it never got to run as its author ran it, if `results` show that. It does not quote them.
    pub fn reason_to_skip(&self, results: &[CaseResult]) -> Option<String> {
        let all_crash = |signs: &[&str]| {
            let has_sign = |result: &CaseResult| {
                result.verdict == Verdict::RuntimeError
                    && signs.iter().any(|sign| result.detail.contains(sign))
            };
            !results.is_empty() && results.iter().all(has_sign)
        };
        if self.entry.is_some() && all_crash(&["attempted relative import"]) {
            return Some("it is a package with relative imports, and vici starts a script".into());
        }
        if self.uses_multiprocessing && results.iter().any(|result| self.was_denied(result)) {
            return Some("multiprocessing needs shared memory, which the sandbox denies".into());
        }
        if let Some(source) = &self.foreign_source
            && results.iter().all(CaseResult::has_failed)
        {
            return Some(format!(
                "it passes no case, and the work may be {source}; see --languages"
            ));
        }
        let file = self.dependency_file.as_ref()?;
        all_crash(&["No module named", "Cannot find module", "Cannot find package"])
            .then(|| format!("it lacks a module, and vici installs nothing from {file}"))
    }

    /// What the user might do about its failures among `results`.
    pub fn hint<'a>(
        &self,
        mut results: impl Iterator<Item = &'a CaseResult> + Clone,
    ) -> Option<String> {
        let data_file = results.clone().filter(|result| result.has_failed()).find_map(|result| {
            let crash = if result.verdict == Verdict::RuntimeError { &*result.detail } else { "" };
            diagnosis::named_data_file(crash)
                .or_else(|| diagnosis::usual_data_file(crash.as_bytes()))
                .or_else(|| self.data_file.clone())
        });
        if results.clone().any(|result| self.was_denied(result)) {
            Some(diagnosis::DENIAL_HINT.into())
        } else if let Some(file) = data_file {
            Some(format!("the program seems to open {file}, but a case comes on standard input"))
        } else if self.may_be_function
            && results.clone().next().is_some()
            && results.all(CaseResult::has_failed)
        {
            Some("it defines `solution` but reads input, so it was run as a program; try --style function".into())
        } else {
            None
        }
    }
}

impl BuildDir {
    /// The folder in it where a confined compiler keeps its cache.
    pub const CACHE: &str = ".cache";

    /// Replaces the paths of the copies in `message` with the user's own names.
    pub fn restore_names(&self, message: &[u8]) -> String {
        let root = format!("{}{MAIN_SEPARATOR}", self.root.display());
        let name = self.entry.file_name().unwrap_or_default().to_string_lossy();
        String::from_utf8_lossy(message).replace(&root, "").replace(&*name, &self.original_name)
    }
}

/// The start of a regular file, or nothing.
fn read_head(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut bytes));
    }
    bytes
}
