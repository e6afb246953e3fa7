//! Measuring. Nothing here prints.

pub mod measure;
pub mod suite;
