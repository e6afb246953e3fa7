//! Tables, JSON, CSV and charts, made from result types.

pub mod bench;
pub mod crack;
pub mod explain;
pub mod judge;
pub mod plural;

/// A report as one line of JSON that is safe to show.
pub fn json_line(report: &impl serde::Serialize) -> crate::status::Result<String> {
    let json = serde_json::to_string(report).map_err(crate::status::Failure::new)?;
    Ok(vici::escape::json(&json) + "\n")
}
