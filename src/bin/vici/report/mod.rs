//! Tables, JSON, CSV and charts, made from result types.

pub mod explain;
pub mod judge;
pub mod plural;
pub mod progress;
