//! Two batch jobs at the speed of memory: Caesar-shifting huge texts, and deciding millions of
//! fights of the judge problem "Charlie's Crazy Conquest".
//!
//! A job takes an [`Input`], a writer such as [`Output`], and [`Options`]. It picks its SIMD code
//! at run time, and works on every core. It maps files [if you allow that](Options::allow_mmap). Its
//! output is the same however it runs.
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
//! [`pipeline`] runs a job of your own in the same way, and [`workload`] makes inputs to measure with.
//!
//! The library never prints, exits or installs a signal handler.
//!
//! # Features
//!
//! - `cli` (default): the `vici` command. Turn it off to keep its dependencies out of a program.
//! - `zstd` (default): `.zst` files. It needs a C compiler.
//! - `xz` (default): `.xz` files. It needs one too.

pub mod caesar;
pub mod conquest;
mod error;
pub mod escape;
pub mod pipeline;
pub mod signal;
mod simd;
#[cfg(feature = "suite")]
#[doc(hidden)]
pub mod suite;
#[cfg(test)]
mod testing;
pub mod workload;

pub use error::{Error, InputError, Result};
pub use pipeline::{Compression, Input, Options, Output, Shard};
pub use simd::SimdLevel;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryPage;
