//! The marks of an earlier run, and whose have changed since.

use std::collections::{HashMap, HashSet};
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
        let invalid = |cause: String| Error::for_path(path, cause);
        let text = fs::read(path).map_err(|error| Error::for_path(path, error))?;
        let text = decode(&text).map_err(|error| Error::for_path(path, error))?;
        let baseline: Self = serde_json::from_slice(&text).map_err(|error| {
            invalid(format!("expected a report of `judge grade --json`: {error}"))
        })?;
        if baseline.version != VERSION {
            return Err(invalid(format!("this vici reads only version {VERSION}")));
        }
        Ok(baseline)
    }

    /// An export may have been moved or unzipped, so rows are paired by the last names of their paths.
    /// Where two rows of one report share that name, the whole path counts.
    pub fn changes(&self, rows: &[Row]) -> Vec<Change> {
        let mut shared = shared_names(self.submissions.iter().map(|old| &old.submission));
        shared.extend(shared_names(rows.iter().map(|row| &row.submission)));
        let key = |path| if shared.contains(last_name(path)) { path } else { last_name(path) };
        let mut unpaired: HashMap<&str, &OldRow> =
            self.submissions.iter().map(|old| (key(&old.submission), old)).collect();

        let mut changes = Vec::new();
        for row in rows {
            let before = unpaired.remove(key(&row.submission)).map(OldRow::escaped_mark);
            let after = Some(Mark { verdict: row.verdict.to_string(), points: row.points });
            if before != after {
                changes.push(Change { submission: row.submission.clone(), before, after });
            }
        }
        for old in self.submissions.iter().filter(|it| unpaired.contains_key(key(&it.submission))) {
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

fn last_name(path: &str) -> &str {
    path.rsplit(std::path::is_separator).next().unwrap_or(path)
}

/// The last names that several of `paths` end in.
fn shared_names<'a>(paths: impl Iterator<Item = &'a String>) -> HashSet<&'a str> {
    let mut seen = HashSet::new();
    paths.map(|path| last_name(path)).filter(|&name| !seen.insert(name)).collect()
}
