//! Two batch jobs at the speed of memory: Caesar-shifting huge texts, and deciding millions of
//! fights of the judge problem "Charlie's Crazy Conquest".
//!
//! A job takes an [`Input`], a writer such as [`Output`], and [`Options`]. It maps large files,
//! picks its SIMD code at run time, and works on every core. Its output is the same however it runs.
//!
//! ```
//! use vici::{Input, Options, caesar::{Shift, Text}, conquest::Batch};
//!
//! let options = Options::new();
//! let mut shifted = Vec::new();
//! Text::new(Shift::new(4)).run(Input::from_bytes(b"a B z"), &mut shifted, &options)?;
//! assert_eq!(shifted, b"e F d");
//!
//! let mut verdicts = Vec::new();
//! Batch::new().run(Input::open("data/conquest/samples/1.in")?, &mut verdicts, &options)?;
//! assert_eq!(verdicts, b"DEFEAT\n");
//! # Ok::<(), vici::Error>(())
//! ```
//!
//! The library never prints, exits or installs a signal handler.
//!
//! # Features
//!
//! - `cli` (default): the `vici` command. Turn it off to keep its dependencies out of a program.
//! - `zstd` (default): `.zst` files. It needs a C compiler.

mod bench;
pub mod caesar;
pub mod conquest;
mod error;
mod escape;
mod pipeline;
mod simd;
#[cfg(test)]
mod testing;

pub use error::{Error, InputError, Result};
pub use pipeline::{Input, Options, Output, Shard};
pub use simd::SimdLevel;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

/// What the `vici` command and the benches share with the library. It is not part of the public
/// API, and may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::bench::{baseline, suite, workload};
    pub use crate::caesar::shift::parse_places;
    pub use crate::escape::{escape, escape_path, harden_json, quote};
    pub use crate::pipeline::{
        TEMPORARY_PREFIX, abandon_outputs, keep_as_private, ordered, read_start, utf16::to_utf8,
    };
}
