//! Decompression.
//!
//! A compressed file is a series of *parts* that decode independently: gzip members, zstd frames, xz
//! streams or bzip2 blocks. A [`Decoder`] takes them one after another, and a [`ParallelDecoder`] runs several.

mod buffer;
mod codec;
mod decoder;
mod parallel;
mod speculation;
#[cfg(test)]
mod tests;

pub(super) use decoder::Decoder;
pub(super) use parallel::ParallelDecoder;
pub(super) use speculation::SpeculationSizes;
