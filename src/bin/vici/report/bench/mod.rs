//! A benchmark's report as tables or a chart. Its JSON is the report itself.

pub mod chart;
pub mod notes;
mod svg;
pub mod text;
mod words;
