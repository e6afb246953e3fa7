//! What a command's arguments ask of its files.

use std::ffi::OsString;
use std::path::PathBuf;

use vici::{Options, Shard};

use crate::exclude::Excludes;

#[derive(Default)]
pub struct Request {
    pub paths: Vec<PathBuf>,
    /// The one input, in place of any path.
    pub text: Option<OsString>,
    pub walk: Walk,
    pub excludes: Excludes,
    pub shard: Option<Shard>,
    pub target: Target,
    pub output_size: OutputSize,
    pub decoding: Decoding,
    /// Of the outputs that are compressed.
    pub level: Option<u32>,
    /// Each output file gets its input's mtime.
    pub keep_times: bool,
    pub options: Options,
    pub transform: Transform,
}

/// Which files of a folder are inputs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Walk {
    /// The command takes one file.
    #[default]
    Never,
    AllFiles,
    /// `X.in`, compressed or not.
    CaseFiles,
}

pub enum Target {
    /// This file, or else stdout, gets all the results.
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

/// How much is written for an input.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum OutputSize {
    SameAsInput,
    #[default]
    Unknown,
    Zero,
}

/// Which compressed inputs are decompressed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Decoding {
    #[default]
    All,
    /// All but stdin.
    Named,
    /// None, and no output is compressed either.
    Raw,
}

/// What is done to each file, as a journal records it.
#[derive(Default)]
pub struct Transform {
    /// It is stored, so it must mean the same in every release.
    pub effect: String,
    /// The effect that undoes it.
    pub inverse: String,
    /// The arguments that ask for it, without any path.
    pub flags: Vec<String>,
}
