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
#[derive(Debug)]
pub enum Failure {
    /// Nobody reads the output any more.
    ClosedPipe,
    Message(String),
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
            vici::Error::Argument(_) => Self::new(error),
            error => Self::new(format_args!("{name}: {error}")),
        }
    }

    /// A failure of a job, blamed on whichever end failed.
    pub fn of_job(input: &str, output: &str, error: vici::Error) -> Self {
        Self::of(if matches!(error, vici::Error::Write(_)) { output } else { input }, error)
    }

    pub fn report(self) -> Status {
        match self {
            Self::ClosedPipe => Status::Done,
            Self::Message(message) => {
                say(message);
                Status::Error
            }
        }
    }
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
