//! Test sets and the programs that are judged by them. Nothing here prints.

mod compare;
pub mod pack;
mod problem;
pub mod problems;
pub mod run;
pub mod set;
mod strict;
pub mod test;
pub mod validate;
pub mod verify;

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

pub use problem::{Explanation, Problem};
use vici::{Output, escape};

/// Why a command could not do its check. The text names its subject, and is safe to show.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    fn at(path: &Path, cause: impl Display) -> Self {
        Self(format!("{}: {}", escape::path(path), escape::text(cause.to_string().as_bytes())))
    }
}

/// Something that a check found wrong with a file. Both texts are safe to show.
#[derive(serde::Serialize)]
pub struct Fault {
    pub name: String,
    pub detail: String,
}

/// Writes a whole file where there is none.
fn write_new(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let mut output = Output::create_new(path)?;
        output.write_all(bytes).map_err(vici::Error::Write)?;
        output.finish()
    };
    write().map_err(|error| Error::at(path, error))
}
