//! A benchmark's report as text or as a chart.
//!
//! A saved report is a user's file, so both escape every line or label that can hold a name from it.

pub mod chart;
mod format;
mod svg;
pub mod text;
