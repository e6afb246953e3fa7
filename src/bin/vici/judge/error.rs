//! What can keep the judge from its work. Every text here is safe to show.

use std::fmt::Display;
use std::io;
use std::path::Path;

use vici::escape;

use super::run::{Invocation, WorkDir};

/// Why a command could not do its check. The text names its subject.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(super) String);

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(super) fn at(path: &Path, cause: impl Display) -> Self {
        Self::of(path, escape::text(cause.to_string().as_bytes()))
    }

    /// As [`Self::at`], for a cause that is already escaped.
    pub(super) fn of(path: &Path, cause: impl Display) -> Self {
        Self(format!("{}: {cause}", escape::path(path)))
    }
}

/// Why one program could not be judged. Others may still be.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Obstacle {
    /// Its language is not known, or the machine lacks a tool for it.
    #[error("{0}")]
    Unsupported(String),
    /// A file could not be read or written, or the checker failed.
    #[error("{0}")]
    Failed(String),
}

impl Obstacle {
    pub(super) fn cannot_run(call: &Invocation, error: &io::Error) -> Self {
        let (path, name) =
            (Path::new(&call.program), escape::text(call.program.as_encoded_bytes()));
        let cause = escape::text(error.to_string().as_bytes());
        let hint = match call.work_dir {
            _ if error.kind() != io::ErrorKind::NotFound => String::new(),
            WorkDir::Temporary | WorkDir::Fixed(_) => {
                return Self::Unsupported(format!("{name} is not installed, or not on the PATH"));
            }
            WorkDir::Inherited if path.components().count() == 1 && path.is_file() => {
                format!("; for the file in this folder, write ./{name}")
            }
            WorkDir::Inherited if name.contains(' ') && !path.exists() => {
                format!("; no shell reads the command, so leave out the quotes: -- {name}")
            }
            WorkDir::Inherited => String::new(),
        };
        Self::Failed(format!("{name}: cannot run: {cause}{hint}"))
    }

    /// Names the file of a submission that it is about.
    pub(super) fn about(mut self, file: &Path) -> Self {
        let (Self::Unsupported(cause) | Self::Failed(cause)) = &mut self;
        *cause = format!("{}: {cause}", escape::path(file));
        self
    }

    /// The error for a command that cannot do without this source.
    pub fn of(self, source: &Path) -> Error {
        Error::of(source, self)
    }
}

impl From<io::Error> for Obstacle {
    fn from(error: io::Error) -> Self {
        Self::Failed(escape::text(error.to_string().as_bytes()))
    }
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        Self::Failed(error.0)
    }
}

impl From<Obstacle> for Error {
    fn from(obstacle: Obstacle) -> Self {
        Self(obstacle.to_string())
    }
}
