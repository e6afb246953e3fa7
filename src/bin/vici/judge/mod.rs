//! Test sets and the programs that are judged by them. Nothing here prints.

mod cases;
mod checker;
pub mod compare;
mod diagnosis;
mod error;
mod expectation;
pub mod grade;
pub mod language;
pub mod pack;
mod problem;
pub mod problems;
pub mod program;
pub mod referee;
pub mod rules;
pub mod run;
mod schedule;
mod scoring;
pub mod set;
pub mod shrink;
mod strict;
pub mod test;
mod tolerance;
mod trial;
pub mod validate;
pub mod verdict;
pub mod verify;
pub mod workbench;

use std::io::Write;
use std::path::Path;

pub use error::{Error, Result};
pub use problem::{Explanation, Problem};
use regex_lite::Regex;
use vici::Output;

/// Something that a check found wrong with a file. Both texts are safe to show.
#[derive(Clone, Debug, serde::Serialize, thiserror::Error)]
#[error("{name}: {detail}")]
pub struct Fault {
    pub name: String,
    pub detail: String,
}

/// Writes a whole file. It is an error if one exists.
fn write_new(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let mut output = Output::create_new(path)?;
        output.write_all(bytes).map_err(vici::Error::Write)?;
        output.finish()
    };
    write().map_err(|error| Error::for_path(path, error))
}

/// Compiles a regex literal.
fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a pattern in the code is valid")
}
