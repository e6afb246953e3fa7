//! Test sets and the programs that are judged by them. Nothing here prints.

pub mod pack;
mod problem;
pub mod problems;
pub mod run;
pub mod set;
mod strict;
pub mod test;
pub mod verify;

pub use problem::Problem;

/// Why a command could not do its check. The text names its subject, and is safe to show.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    fn at(path: &std::path::Path, cause: impl std::fmt::Display) -> Self {
        let cause = vici::escape::text(cause.to_string().as_bytes());
        Self(format!("{}: {cause}", vici::escape::path(path)))
    }
}
