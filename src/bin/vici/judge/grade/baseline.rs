//! The marks of an earlier run, and whose have changed since.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use vici::escape;

use super::report::{Row, VERSION, serialize_points};
use crate::judge::set::decode;
use crate::judge::{Error, Result};

/// What is read of a stored report.
#[derive(Deserialize)]
pub struct Baseline {
    version: u32,
    submissions: Vec<OldRow>,
}

#[derive(Deserialize)]
struct OldRow {
    submission: String,
    #[serde(flatten)]
    mark: Mark,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Mark {
    pub verdict: String,
    #[serde(default, serialize_with = "serialize_points")]
    pub points: Option<f64>,
}

/// A mark is `None` if that run did not have the submission. The texts are safe to show.
#[derive(Serialize)]
pub struct Change {
    pub submission: String,
    pub before: Option<Mark>,
    pub after: Option<Mark>,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).map_err(|error| Error::for_path(path, error))?;
        let text = decode(&bytes).map_err(|error| Error::for_path(path, error))?;
        let baseline: Self = serde_json::from_slice(&text).map_err(|error| {
            Error::for_path(
                path,
                format_args!("expected a report of `judge grade --json`: {error}"),
            )
        })?;
        if baseline.version != VERSION {
            return Err(Error::for_path(
                path,
                format_args!("this vici reads only version {VERSION}"),
            ));
        }
        Ok(baseline)
    }

    /// Rows are paired by their paths. An export may have been moved or unzipped, so those that are
    /// left are paired by their last names, where no two share one.
    pub fn changes(&self, rows: &[Row]) -> Vec<Change> {
        let mut unpaired: HashMap<&str, &OldRow> =
            self.submissions.iter().map(|old| (&*old.submission, old)).collect();
        let mut paired: Vec<Option<&OldRow>> =
            rows.iter().map(|row| unpaired.remove(&*row.submission)).collect();
        let old_paths = by_last_name(unpaired.keys().map(|&path| (path, path)));
        let left = rows.iter().enumerate().filter(|&(index, _)| paired[index].is_none());
        for (name, index) in by_last_name(left.map(|(index, row)| (&*row.submission, index))) {
            if let (Some(index), Some(Some(path))) = (index, old_paths.get(name)) {
                paired[index] = unpaired.remove(path);
            }
        }

        let mut changes = Vec::new();
        for (row, old) in rows.iter().zip(paired) {
            let before = old.map(OldRow::escaped_mark);
            let after = Some(Mark { verdict: row.verdict.to_string(), points: row.points });
            if before != after {
                changes.push(Change { submission: row.submission.clone(), before, after });
            }
        }
        for old in self.submissions.iter().filter(|old| unpaired.contains_key(&*old.submission)) {
            let submission = escape::text(old.submission.as_bytes());
            changes.push(Change { submission, before: Some(old.escaped_mark()), after: None });
        }
        changes
    }
}

impl OldRow {
    fn escaped_mark(&self) -> Mark {
        Mark { verdict: escape::text(self.mark.verdict.as_bytes()), ..self.mark }
    }
}

/// Each value by the last name of its path, or `None` if several paths end in that.
fn by_last_name<'a, T>(items: impl Iterator<Item = (&'a str, T)>) -> HashMap<&'a str, Option<T>> {
    let mut found = HashMap::new();
    for (path, value) in items {
        let name = path.rsplit(std::path::is_separator).next().unwrap_or(path);
        found.entry(name).and_modify(|only| *only = None).or_insert(Some(value));
    }
    found
}
