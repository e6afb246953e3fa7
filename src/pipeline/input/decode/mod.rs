//! Decompression.
//!
//! A compressed file is a series of *parts* that decode independently: gzip members, zstd frames, or
//! xz or bzip2 streams. A [`Decoder`] takes them one after another, and [`Parallel`] runs several.

mod blocks;
mod codec;
mod decoder;
mod parallel;
mod task;
#[cfg(test)]
mod tests;

pub(super) use decoder::Decoder;
pub(super) use parallel::Parallel;
