//! The Caesar cipher: each ASCII letter moves some places forward, and every other byte stays.
//!
//! [`Shift`] works on slices. [`Text`] and [`Cases`] are the jobs, from an [`Input`](crate::Input)
//! to a writer. [`crack`] finds a shift that is not known.

mod cases;
pub mod crack;
mod encoding;
mod kernel;
pub(crate) mod shift;
#[cfg(test)]
mod tests;
mod text;

pub use cases::Cases;
pub use encoding::{Encoding, looks_double_byte};
pub use shift::Shift;
pub use text::{Summary, Text};

/// [`Shift::apply_into`] at a chosen level, for slices of equal length.
pub(crate) fn shift_at(level: crate::SimdLevel, shift: Shift, from: &[u8], to: &mut [u8]) {
    kernel::shift(level, shift, encoding::Layout::Bytes, from, to);
}
