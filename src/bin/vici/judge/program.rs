//! A program that is ready to be judged: a user's command, or a source that was built.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use tempfile::TempDir;

use super::language::Style;
use super::run::{Invocation, WorkDir};
use super::{Error, Result, diagnosis};

/// How much of a command's files is searched for the name of a data file.
const SEARCHED: u64 = 1 << 20;

pub struct Program {
    pub call: Invocation,
    pub style: Style,
    /// `None` unless it was built by the table of languages.
    pub language: Option<String>,
    /// The source of a folder that was taken for its start, safe to show.
    pub entry: Option<String>,
    /// Its runtime holds its heap to the memory limit, so its process has none.
    pub limits_own_heap: bool,
    /// A file that it seems to want its input from, safe to show.
    pub data_file: Option<String>,
    /// It defines `solution`, and was only guessed to be a program.
    pub may_be_function: bool,
    copy: Option<SourceCopy>,
}

/// The source that starts a program, in its build folder.
pub struct SourceCopy {
    pub folder: TempDir,
    /// What stands for the submission's own folder.
    pub root: PathBuf,
    pub path: PathBuf,
    /// The user's name for the file.
    pub original: OsString,
}

impl Program {
    /// A command as the user typed it, which runs in the user's folder.
    pub fn command(name: OsString, args: Vec<OsString>) -> Result<Self> {
        let path = Path::new(&name);
        let head = if path.components().count() > 1 { head(path) } else { Vec::new() };
        // The C library would hand this text to a shell.
        if cfg!(unix) && !head.is_empty() && !head.starts_with(b"#!") && !head.contains(&0) {
            let hint = "to judge a source, give it without `--`";
            return Err(Error::at(
                path,
                format_args!("cannot run: it is text with no #! line; {hint}"),
            ));
        }
        let mut files =
            std::iter::once(head).chain(args.iter().map(|arg| self::head(arg.as_ref())));
        let data_file = files.find_map(|bytes| diagnosis::usual_data_file(&bytes));
        let call =
            Invocation { program: name, args, env: Vec::new(), work_dir: WorkDir::Inherited };
        Ok(Self { data_file, ..Self::new(call) })
    }

    pub fn built(call: Invocation, copy: SourceCopy, style: Style, source: &str) -> Self {
        let data_file = diagnosis::named_data_file(source);
        Self { style, data_file, copy: Some(copy), ..Self::new(call) }
    }

    fn new(call: Invocation) -> Self {
        Self {
            call,
            style: Style::Program,
            language: None,
            entry: None,
            limits_own_heap: false,
            data_file: None,
            may_be_function: false,
            copy: None,
        }
    }

    /// What the program wrote on stderr, with the user's name for the source.
    pub fn in_users_terms(&self, stderr: &[u8]) -> String {
        match &self.copy {
            Some(copy) => copy.in_users_terms(stderr),
            None => String::from_utf8_lossy(stderr).into_owned(),
        }
    }

    /// How it ended with `status`, and the line of `stderr` that names the error. Safe to show.
    pub fn crash(&self, status: std::process::ExitStatus, stderr: &[u8]) -> String {
        let source = self.copy.as_ref().map(|copy| copy.original.to_string_lossy());
        match diagnosis::crash(&self.in_users_terms(stderr), source.as_deref()) {
            Some(error) => format!("{status}: {error}"),
            None => status.to_string(),
        }
    }
}

impl SourceCopy {
    /// The folder that it lies in.
    pub fn own_folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.root)
    }

    pub fn in_users_terms(&self, message: &[u8]) -> String {
        let root = format!("{}{MAIN_SEPARATOR}", self.root.display());
        let message = String::from_utf8_lossy(message).replace(&root, "");
        let file = self.path.file_name().unwrap_or_default().to_string_lossy();
        message.replace(&*file, &self.original.to_string_lossy())
    }
}

/// The start of a regular file, or nothing.
fn head(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(SEARCHED).read_to_end(&mut bytes));
    }
    bytes
}
