//! A benchmark's report as text or as a chart.
//!
//! A saved report is a user's file, so every line or label with a name from it is escaped.

pub mod chart;
pub mod format;
mod svg;
pub mod text;
