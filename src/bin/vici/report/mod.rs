//! Tables, JSON, CSV and charts, made from result types.

pub mod bench;
pub mod crack;
pub mod explain;
pub mod judge;

use std::fmt::Display;

use crate::status::{Failure, Result};

/// A report as one line of JSON that is safe to show.
pub fn json_line(report: &impl serde::Serialize) -> Result<String> {
    let json = serde_json::to_string(report).map_err(Failure::new)?;
    Ok(vici::escape::json(&json) + "\n")
}

/// Such as `1 case` or `2 cases`.
pub fn counted<N: Display + From<u8> + PartialEq>(count: N, noun: &str) -> String {
    format!("{count} {noun}{}", if count == N::from(1) { "" } else { "s" })
}
