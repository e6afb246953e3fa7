//! Reads a report that this or an earlier vici saved.

use std::io::{self, Read};

use serde::Deserialize;
use vici::{Error, Input, Result, escape};

use super::report::{FORMAT, Kind, Report, Row, speeds};

const MOST_BYTES: u64 = 64_000_000;

/// The one field that every later format will have.
#[derive(Deserialize)]
struct Versioned {
    #[serde(default)]
    format: u32,
}

pub fn load(input: Input<'_>) -> Result<Report> {
    let mut bytes = Vec::new();
    let mut reader = input.decode_utf16()?.into_reader().take(MOST_BYTES + 1);
    reader.read_to_end(&mut bytes).map_err(Error::Read)?;
    parse(&bytes).map_err(|why| Error::Read(io::Error::new(io::ErrorKind::InvalidData, why)))
}

fn parse(bytes: &[u8]) -> Result<Report, String> {
    if bytes.len() as u64 > MOST_BYTES {
        return Err("a report has at most 64M".into());
    }
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let no_report = |error: serde_json::Error| {
        let cause = escape::text(error.to_string().as_bytes());
        format!("expected a report from `vici bench --json`: {cause}")
    };
    let Versioned { format } = serde_json::from_slice(json).map_err(no_report)?;
    if format > FORMAT {
        return Err(format!("its format is version {format}, and this vici reads up to {FORMAT}"));
    }
    let mut report: Report = serde_json::from_slice(json).map_err(no_report)?;
    if let Some(row) = report.rows().find(|row| !is_possible(row)) {
        return Err(format!("row {} has an impossible speed", escape::quote(row.name.as_bytes())));
    }
    let complete = if report.format < 2 { tell_kind } else { fit_samples };
    report.tables.iter_mut().flat_map(|table| &mut table.rows).for_each(complete);
    Ok(report)
}

fn is_possible(row: &Row) -> bool {
    let samples = row.samples.iter().flat_map(|sample| [sample.gb_per_s, sample.gauge]);
    let mut figures = samples.map(f64::from).chain([row.gb_per_s]);
    row.spread >= 0.0 && figures.all(|speed| (1e-12..1e12).contains(&speed))
}

/// Has the samples agree with the row's figure, which a user may have edited to set a target.
fn fit_samples(row: &mut Row) {
    let scale = (row.gb_per_s / speeds(&row.samples).midmean()) as f32;
    row.samples.iter_mut().for_each(|sample| sample.gb_per_s *= scale);
}

/// In version 1, only a row's name says what it is.
fn tell_kind(row: &mut Row) {
    let threads = row.name.split_once(" thread").and_then(|(count, _)| count.parse().ok());
    row.threads = threads.unwrap_or(1);
    row.kind = match row.name.as_str() {
        "memcpy" => Kind::Limit,
        "arithmetic" | "search" | "doubled" | "table" | "plain solver" => Kind::Baseline,
        _ if threads.is_some() => Kind::Threads,
        _ => Kind::Level,
    };
}
