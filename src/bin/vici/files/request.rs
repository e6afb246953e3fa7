//! What a command's arguments ask of its files.

use std::ffi::OsString;
use std::path::PathBuf;

use vici::{Input, Options, Shard};

use super::inputs::{Entry, Kind, Wanted};
use crate::exclude::Excludes;
use crate::status::Result;

#[derive(Default)]
pub struct Request {
    pub paths: Vec<PathBuf>,
    /// The one input, in place of any path.
    pub text: Option<OsString>,
    pub wanted: Wanted,
    pub excludes: Excludes,
    pub shard: Option<Shard>,
    pub how: How,
}

/// What holds for every file of a run.
#[derive(Default)]
pub struct How {
    pub target: Target,
    pub decoding: Decoding,
    /// Of the outputs that are compressed.
    pub level: Option<u32>,
    /// Each output file gets its input's modification time.
    pub keep_times: bool,
    pub options: Options,
}

pub enum Target {
    /// This file, or else standard output, gets all the results.
    Shared(Option<PathBuf>),
    /// Each input gets a file in a mirror of its tree.
    Folder(PathBuf),
    InPlace,
}

impl Default for Target {
    fn default() -> Self {
        Self::Shared(None)
    }
}

/// Which compressed inputs are read through.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Decoding {
    #[default]
    All,
    /// All but standard input.
    Named,
    /// None, and no output is compressed either.
    Raw,
}

impl Decoding {
    /// Decompresses the `input` of `entry`, if it is to be read through.
    pub fn apply(self, entry: &Entry, input: Input<'static>) -> Result<Input<'static>> {
        match (self, &entry.kind) {
            (Self::Raw, _) | (_, Kind::Text(_)) | (Self::Named, Kind::Stdin) => Ok(input),
            _ => input.decompress_named(&entry.path).map_err(|error| entry.failed(error)),
        }
    }
}
