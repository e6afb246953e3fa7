//! What a case of an `init.yml` inherits from the maps around it.

use crate::judge::set::LineEnds;
use crate::judge::set::yaml::Node;

#[derive(Clone, Default)]
pub struct Keys<'a> {
    /// From the outermost on.
    maps: Vec<&'a Node>,
    /// The number of the batch, or of the case outside any, that it belongs to.
    pub item: usize,
    pub is_batched: bool,
    pub is_pretest: bool,
    pub points: Option<&'a Node>,
}

impl<'a> Keys<'a> {
    pub fn within(&self, map: &'a Node) -> Self {
        let mut inner = self.clone();
        inner.maps.push(map);
        inner.points = map.get("points").or(self.points);
        inner.is_batched |= map.get("batched").is_some();
        inner
    }

    pub fn get(&self, key: &str) -> Option<&'a Node> {
        self.maps.iter().rev().find_map(|map| map.get(key))
    }

    pub fn text(&self, key: &str) -> Option<&'a str> {
        self.maps.iter().rev().find_map(|map| map.text(key))
    }

    pub fn line_ends(&self) -> LineEnds {
        match self.text("binary_data").map(str::to_ascii_lowercase).as_deref() {
            Some("true" | "yes" | "on") => LineEnds::Binary,
            _ => LineEnds::Normalized,
        }
    }
}
