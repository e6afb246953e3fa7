//! What a command's arguments ask of its files.

use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use vici::caesar::Shift;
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
    /// No input is decompressed, and no output compressed.
    pub raw: bool,
    /// A folder's binary files are left out.
    pub only_text: bool,
    /// Of the outputs that are compressed.
    pub level: Option<u32>,
    /// Each output file gets its input's mtime.
    pub keep_times: bool,
    pub options: Options,
    pub cipher: Cipher,
}

/// Which files of a folder are inputs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Walk {
    /// The command takes one file.
    #[default]
    Never,
    AllFiles,
    /// Those in version-control folders too.
    Unfiltered,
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
    /// The whole text, so it may replace its input.
    SameAsInput,
    #[default]
    Unknown,
    Zero,
}

/// The shift that is done to each file, as the flags give it. A journal stores it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cipher {
    pub places: i64,
    pub decode: bool,
    pub printable: bool,
    pub digits: i64,
    /// The usual name of the encoding.
    pub encoding: String,
    /// Any input is taken for text.
    pub binary: bool,
}

impl Cipher {
    pub fn shift(&self) -> Shift {
        self.shift_by(self.places)
    }

    /// What another number of places means under the same flags.
    pub fn shift_by(&self, places: i64) -> Shift {
        let shift = match self.printable {
            true => Shift::printable(places),
            false => Shift::with_digits(places, self.digits),
        };
        if self.decode { shift.inverse() } else { shift }
    }
}
