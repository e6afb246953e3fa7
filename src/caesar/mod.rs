//! The Caesar cipher: each ASCII letter moves some places forward, and every other byte stays.
//!
//! [`Shift`] works on slices, readers and writers. [`Text`] and [`Cases`] are the jobs, from an [`Input`](crate::Input)
//! to a writer. [`crack`] finds a shift that is not known.

mod adapters;
pub mod baseline;
mod cases;
pub mod crack;
mod detect;
mod encoding;
mod kernel;
mod shift;
#[cfg(test)]
mod tests;
mod text;
mod utf8;

pub use adapters::{ShiftReader, ShiftWriter};
pub use cases::Cases;
pub use encoding::{Encoding, is_binary};
pub use shift::{Shift, parse_places};
pub use text::{Summary, Text};
