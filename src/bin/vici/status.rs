//! How a run ends, and what it says on stderr.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use vici::escape;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Done = 0,
    /// A check found a fault.
    Fault = 1,
    /// Bad usage, bad input or an I/O error.
    Error = 2,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

/// Why a run, or one file of it, stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// Nobody reads the output any more.
    ClosedPipe,
    Message(String),
    /// The system refused for a reason that [may pass](may_pass).
    Setback(String),
}

pub type Result<T = Status> = std::result::Result<T, Failure>;

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self::Message(message.to_string())
    }

    /// A failure of the input or output with this name, which is already escaped.
    pub fn of(name: &str, error: vici::Error) -> Self {
        match error {
            vici::Error::Write(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                Self::ClosedPipe
            }
            vici::Error::Read(ref cause) | vici::Error::Write(ref cause) if may_pass(cause) => {
                Self::Setback(format!("{name}: {error}"))
            }
            vici::Error::Argument(_) => Self::new(error),
            error => Self::new(format_args!("{name}: {error}")),
        }
    }

    /// A failure of one file among those of a run, blamed on whichever end failed. The run has other
    /// outputs, so a closed pipe is an error like any other.
    pub fn of_file(input: &str, output: &str, error: vici::Error) -> Self {
        match error {
            vici::Error::Write(ref cause) if cause.kind() == io::ErrorKind::BrokenPipe => {
                Self::new(format_args!("{output}: {error}"))
            }
            vici::Error::Write(_) => Self::of(output, error),
            _ => Self::of(input, error),
        }
    }

    pub fn report(self) -> Status {
        match self {
            Self::ClosedPipe => Status::Done,
            Self::Message(message) | Self::Setback(message) => {
                say(message);
                Status::Error
            }
        }
    }
}

/// Whether the fault is the system's, such as a full disk, and not that of a file or its name.
pub fn may_pass(error: &io::Error) -> bool {
    use io::ErrorKind::*;
    #[cfg(unix)]
    if error.raw_os_error() == Some(libc::ELOOP) {
        return false;
    }
    let lasts = matches!(
        error.kind(),
        NotFound
            | PermissionDenied
            | ReadOnlyFilesystem
            | IsADirectory
            | NotADirectory
            | InvalidFilename
            | AlreadyExists
            | ResourceBusy
    );
    error.kind() == WriteZero || (error.raw_os_error().is_some() && !lasts)
}

/// `None` for a file that is not there, or cannot be reached. A fault of the system is still an error.
pub fn if_there<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    result.map(Some).or_else(|error| if may_pass(&error) { Err(error) } else { Ok(None) })
}

/// Writes a line to stderr. If that fails, there is nowhere left to say so.
pub fn say(message: impl Display) {
    let _ = io::stderr().write_all(format!("vici: {message}\n").as_bytes());
}

/// Prints help, the version or a usage error, which may quote any argument.
pub fn report_usage(error: &clap::Error) -> Status {
    if !error.use_stderr() {
        return match error.print() {
            Ok(()) => Status::Done,
            Err(error) => Failure::of("standard output", vici::Error::Write(error)).report(),
        };
    }
    let text = error.render().to_string();
    let text: String = text.lines().map(|line| escape::text(line.as_bytes()) + "\n").collect();
    let _ = io::stderr().write_all(text.as_bytes());
    Status::Error
}
