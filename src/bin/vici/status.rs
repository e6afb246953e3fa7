//! Exit statuses, failures, and messages on stderr.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use vici::{Error, escape};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Done = 0,
    /// A check found a fault, or `crack` is not sure.
    Fault = 1,
    /// Bad usage, bad input or an I/O error.
    Error = 2,
}

/// Why a run, or one file of it, stopped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("nobody reads the output any more")]
    ClosedPipe,
    #[error("{0}")]
    Message(String),
    /// The cause [is transient](is_transient), so another try may succeed.
    #[error("{0}")]
    Transient(String),
}

pub type Result<T = Status> = std::result::Result<T, Failure>;

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self::Message(message.to_string())
    }

    /// A failure of the input or output with this name, which is already escaped.
    pub fn named(name: &str, error: Error) -> Self {
        match &error {
            Error::Write(cause) if cause.kind() == ErrorKind::BrokenPipe => Self::ClosedPipe,
            Error::Read(cause) | Error::Write(cause) if is_transient(cause) => {
                Self::Transient(format!("{name}: {error}"))
            }
            Error::Argument(_) => Self::new(error),
            Error::NotText { .. } => Self::Message(format!(
                "{name}: {error}. If it is UTF-16, pass --encoding utf-16le or utf-16be; \
                 `caesar --binary` shifts it anyway"
            )),
            Error::DoubleByte { encoding, .. } => Self::Message(format!(
                "{name}: {error}. Pass --encoding {encoding}, or --encoding bytes if it is not that, \
                 in a run on this input alone"
            )),
            _ => Self::Message(format!("{name}: {error}")),
        }
    }

    pub fn with_path(path: &Path, reason: impl Display) -> Self {
        Self::Message(format!("{}: {reason}", escape::path(path)))
    }

    pub fn reading(path: &Path, error: io::Error) -> Self {
        Self::named(&escape::path(path), Error::Read(error))
    }

    pub fn writing(path: &Path, error: io::Error) -> Self {
        Self::named(&escape::path(path), Error::Write(error))
    }

    pub fn report(self) -> Status {
        match self {
            Self::ClosedPipe => Status::Done,
            Self::Message(message) | Self::Transient(message) => {
                log(message);
                Status::Error
            }
        }
    }
}

/// Whether the fault is the system's, such as a full disk, and not that of a file or its name.
pub fn is_transient(error: &io::Error) -> bool {
    #[cfg(unix)]
    if error.raw_os_error() == Some(libc::ELOOP) {
        return false;
    }
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::AlreadyExists | ErrorKind::InvalidFilename => false,
        ErrorKind::IsADirectory | ErrorKind::NotADirectory | ErrorKind::ResourceBusy => false,
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => false,
        ErrorKind::WriteZero => true,
        _ => error.raw_os_error().is_some(),
    }
}

/// `None` for a file that is missing or out of reach. A transient error is still an error.
pub fn if_accessible<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if !is_transient(&error) => Ok(None),
        result => result.map(Some),
    }
}

/// Writes a line to stderr. If that fails, there is nowhere left to report it.
pub fn log(message: impl Display) {
    let _ = io::stderr().write_all(format!("vici: {message}\n").as_bytes());
}

/// Prints help, the version or a usage error, which may quote any argument.
pub fn report_usage(error: &clap::Error) -> Status {
    if !error.use_stderr() {
        return match error.print() {
            Ok(()) => Status::Done,
            Err(error) => Failure::named("standard output", Error::Write(error)).report(),
        };
    }
    let text = error.render().to_string();
    let text: String = text.lines().map(|line| escape::text(line.as_bytes()) + "\n").collect();
    let _ = io::stderr().write_all(text.as_bytes());
    Status::Error
}
