//! What can go wrong in a job.

use std::io;

/// The result of a job.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job stopped.
///
/// An error does not name the input or the output: the caller knows what it passed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input could not be opened, read or decompressed.
    #[error("cannot read: {0}")]
    Read(io::Error),
    /// The output could not be created or written.
    #[error("cannot write: {0}")]
    Write(io::Error),
    /// The input breaks its format or a limit.
    #[error(transparent)]
    Input(#[from] InputError),
    /// Another program shortened or rewrote the input during the job.
    #[error("the file was truncated or changed while it was being read")]
    Changed,
    /// A [`Shard`](crate::Shard) was asked of an input that can only be read from its start.
    #[error("cannot be split into shards: {reason}")]
    #[non_exhaustive]
    Unsplittable {
        /// What sort of input it is.
        reason: &'static str,
    },
    /// One case of a stream does not fit in memory.
    #[error("not enough memory to hold the case at line {line}; a plain file needs none")]
    #[non_exhaustive]
    OutOfMemory {
        /// The line of the case's header.
        line: u64,
    },
    /// A [`Job`](crate::pipeline::Job) found no place to end a chunk within 16 MiB, or within two
    /// chunks if that is more.
    #[error("the line or record at byte {offset} is too long: it has no end within {len} bytes")]
    #[non_exhaustive]
    NoCut {
        /// Where the chunk starts in the input.
        offset: u64,
        /// How much the job was shown.
        len: u64,
    },
    /// An error of a [`Job`](crate::pipeline::Job)'s own. No built-in job gives one.
    #[error(transparent)]
    Job(Box<dyn std::error::Error + Send + Sync>),
    /// An argument is outside the range that the function documents.
    #[error("{0}")]
    Argument(String),
    /// The input [is binary](crate::caesar::is_binary), and its encoding was not named.
    #[error("not text: it has a NUL at byte {offset}")]
    #[non_exhaustive]
    NotText {
        /// Where the NUL is, after any decompression.
        offset: u64,
    },
    /// The input looks like double-byte text that a shift would garble, and its encoding was not named.
    #[error(
        "this looks like {encoding}, and the shift would garble the character at byte {offset}"
    )]
    #[non_exhaustive]
    DoubleByte {
        /// A name that parses as an [`Encoding`](crate::caesar::Encoding).
        encoding: &'static str,
        /// Where the character's second byte is, after any decompression.
        offset: u64,
    },
    /// There is nothing to crack.
    #[error("no letters to crack")]
    NoLetters,
    /// No shift of the text contains the crib.
    #[error("no shift of the text contains the crib")]
    CribNotFound,
}

/// A fault in the input, with its position.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}{}: {cause}", case.map_or(String::new(), |case| format!(", case {case}")))]
pub struct InputError {
    pub(crate) line: u64,
    pub(crate) case: Option<u64>,
    pub(crate) cause: String,
}

impl InputError {
    /// The line of the fault, from 1. For a case that is cut short, the line of its header.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The case that holds the fault, from 1. A wrong case count belongs to no case.
    pub fn case(&self) -> Option<u64> {
        self.case
    }

    /// What was expected and what was found, escaped for a terminal.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}
