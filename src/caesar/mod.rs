//! The Caesar cipher: each ASCII letter moves some places forward, and every other byte stays.
//!
//! [`Shift`] works on slices. [`Text`] and [`Cases`] are the jobs, from an [`Input`](crate::Input)
//! to a writer. [`crack`] finds a shift that is not known.

pub mod baseline;
mod cases;
pub mod crack;
mod encoding;
mod kernel;
mod shift;
#[cfg(test)]
mod tests;
mod text;

pub use cases::Cases;
pub use encoding::{Encoding, looks_double_byte};
pub use shift::{Shift, parse_places};
pub use text::{Summary, Text};
