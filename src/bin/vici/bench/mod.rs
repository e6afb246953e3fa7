//! Measures the jobs, and compares runs. Nothing here prints.
//!
//! A *contender* is one way to do a job, such as a lookup table or vici's AVX2 kernel. A
//! [`selection`] says which contenders of the [`suite`] run on which inputs. [`measure`] times them
//! into a [`report`], with a table for each input and a row for each contender.

mod calibration;
pub mod compare;
pub mod legend;
mod machine;
pub mod measure;
pub mod report;
pub mod selection;
mod stats;
pub mod suite;
pub mod user_file;

use std::io::{self, Read};

use vici::{Error, Input, Result};

/// The first `len` bytes of `input`, or all if it has fewer. UTF-16 is converted to UTF-8.
fn read_prefix(input: Input<'_>, len: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let reader = input.decode_utf16()?.into_reader();
    reader.take(len as u64).read_to_end(&mut bytes).map_err(Error::Read)?;
    Ok(bytes)
}

fn invalid_data(reason: impl Into<String>) -> Error {
    Error::Read(io::Error::new(io::ErrorKind::InvalidData, reason.into()))
}
