//! What each command does with one input.

pub mod crack;
pub mod decide;
pub mod shift;
