//! The judge's errors. Every message here is escaped, and safe to show.

use std::ffi::OsStr;
use std::fmt::Display;
use std::io;
use std::path::Path;

use vici::escape;

use super::run::{CommandLine, WorkDir};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read or written, the set is invalid, or the checker failed.
    #[error("{0}")]
    Failed(String),
    /// A submission has no program that vici can build, or the machine lacks a tool for it.
    #[error("{0}")]
    Unsupported(String),
    /// A confined program could read the set or a submission, so nothing may be judged.
    #[error("{0}")]
    Exposed(String),
    /// `output` is the start of all that the compiler printed, and is not escaped.
    #[error("{first_error}")]
    Compile { language: Option<String>, first_error: String, output: String },
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(super) fn for_path(path: &Path, cause: impl Display) -> Self {
        Self::for_path_escaped(path, escape::text(cause.to_string().as_bytes()))
    }

    /// As [`Self::for_path`], for a cause that is already escaped.
    pub(super) fn for_path_escaped(path: &Path, cause: impl Display) -> Self {
        Self::Failed(format!("{}: {cause}", escape::path(path)))
    }

    /// Puts `path` before the message.
    pub fn context(self, path: &Path) -> Self {
        match self {
            Self::Unsupported(_) => Self::for_path_escaped(path, self).into_unsupported(),
            _ => Self::for_path_escaped(path, self),
        }
    }

    /// For a fault in a submission's own files.
    pub(super) fn into_unsupported(self) -> Self {
        Self::Unsupported(self.to_string())
    }

    pub(super) fn not_installed(program: &OsStr) -> Self {
        let name = escape::text(program.as_encoded_bytes());
        Self::Unsupported(format!("{name} is not installed, or not on the PATH"))
    }

    pub fn cannot_run(command: &CommandLine, error: &io::Error) -> Self {
        let path = Path::new(&command.program);
        let name = escape::text(command.program.as_encoded_bytes());
        let hint = if error.kind() != io::ErrorKind::NotFound {
            String::new()
        } else if !matches!(command.work_dir, WorkDir::Inherited) {
            return Self::not_installed(&command.program);
        } else if path.components().count() == 1 && path.is_file() {
            format!("; for the file in this folder, write ./{name}")
        } else if name.contains(' ') && !path.exists() {
            format!("; no shell reads the command, so leave out the quotes: -- {name}")
        } else {
            String::new()
        };
        let cause = escape::text(error.to_string().as_bytes());
        Self::Failed(format!("{name}: cannot run: {cause}{hint}"))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Failed(escape::text(error.to_string().as_bytes()))
    }
}
