//! Measures the jobs, and compares runs. Nothing here prints.
//!
//! A *contender* is one way to do a job: a loop of [`vici::suite`] in memory, or a whole [`process`] on
//! a [`route`]. A [`selection`] says which contenders run on which inputs. [`measure`] times them into
//! a [`report`], with a table for each input and route, and a row for each contender.

mod calibration;
mod check;
pub mod compare;
mod harness;
mod launch;
pub mod legend;
mod machine;
pub mod measure;
pub mod process;
pub mod report;
pub mod route;
pub mod selection;
mod stats;
pub mod table_spec;
pub mod user_file;

use std::io::{self, Read};
use std::path::Path;

use vici::{Input, escape};

use crate::judge;

/// Why nothing more was measured. Every message is escaped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A user's program does not compile, fails, or gives a wrong answer.
    #[error("{0}")]
    WrongProgram(String),
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Input(#[from] vici::Error),
    #[error(transparent)]
    Judge(#[from] judge::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    fn writing(path: &Path, error: io::Error) -> Self {
        Self::Failed(format!("{}: {}", escape::path(path), vici::Error::Write(error)))
    }
}

/// The first `len` bytes of `input`, or all if it has fewer. UTF-16 is converted to UTF-8.
fn read_prefix(input: Input<'_>, len: usize) -> vici::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let reader = input.decode_utf16()?.into_reader();
    reader.take(len as u64).read_to_end(&mut bytes).map_err(vici::Error::Read)?;
    Ok(bytes)
}

fn invalid_data(reason: impl Into<String>) -> vici::Error {
    vici::Error::Read(io::Error::new(io::ErrorKind::InvalidData, reason.into()))
}
