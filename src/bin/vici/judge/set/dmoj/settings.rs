//! The keys of an `init.yml` that hold for one case.

use std::path::PathBuf;

use serde_json::Value;

use crate::judge::set::{TextMode, yaml};

/// The keys of a case, with those that it inherits from its batch and from the whole file.
#[derive(Clone, Default)]
pub struct CaseSettings<'a> {
    /// From the outermost on.
    maps: Vec<&'a Value>,
    /// Counts the batches, and the cases that are in none.
    pub group: usize,
    pub is_batched: bool,
    pub is_pretest: bool,
    pub points: Option<&'a Value>,
}

impl<'a> CaseSettings<'a> {
    /// These settings, overridden by `map`.
    pub fn with(&self, map: &'a Value) -> Self {
        let mut inner = self.clone();
        inner.maps.push(map);
        inner.points = map.get("points").or(self.points);
        inner.is_batched |= map.get("batched").is_some();
        inner
    }

    /// Null if `key` is absent. As in DMOJ, it may be spelled with hyphens.
    pub fn get(&self, key: &str) -> &'a Value {
        let nearest = |key: &str| self.maps.iter().rev().find_map(|map| map.get(key));
        nearest(key).or_else(|| nearest(&key.replace('_', "-"))).unwrap_or(&Value::Null)
    }

    /// Whether a batch or the case itself gives `key`.
    pub fn overrides(&self, key: &str) -> bool {
        self.maps.iter().skip(1).any(|map| map.get(key).is_some())
    }

    /// The name of a file.
    pub fn path(&self, key: &str) -> Result<Option<PathBuf>, String> {
        match self.get(key) {
            number if number.is_f64() => {
                Err(format!("{key}: put a name such as {number} in quotes"))
            }
            name => Ok(yaml::text(name).map(PathBuf::from)),
        }
    }

    pub fn text_mode(&self) -> TextMode {
        if yaml::is_true(self.get("binary_data")) { TextMode::Binary } else { TextMode::Normalized }
    }
}
