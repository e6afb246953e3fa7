//! YAML with every scalar kept as it is written, since `01` is a file's name and not the number 1.

use std::collections::HashMap;
use std::ops::{Index, RangeInclusive};

use serde_json::Value;
use yaml_rust2::Yaml;
use yaml_rust2::parser::{Event, Parser};

use super::location::{Location, read_text};
use crate::judge::{Error, Result};

const MAX_DEPTH: usize = 32;
/// How many bytes all the aliases of a file may expand to.
const ALIAS_BUDGET: usize = 64 << 10;
/// The range of a valid score.
pub const POINTS: RangeInclusive<f64> = -1e9..=1e9;

pub static NULL: Node = Node::Text(String::new());

#[derive(Clone)]
pub enum Node {
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

/// As [`Node::get`], with null for a key that is absent.
impl Index<&str> for Node {
    type Output = Self;

    fn index(&self, key: &str) -> &Self {
        self.get(key).unwrap_or(&NULL)
    }
}

impl Node {
    /// The first document of `file`, which must be a map or empty.
    pub fn read(file: &Location) -> Result<Self> {
        let node = Self::parse(file, ALIAS_BUDGET)?;
        if matches!(node, Self::List(_)) || node.as_text().is_some() {
            return Err(Error::for_path(file.path(), "expected lines such as \"key: value\""));
        }
        Ok(node)
    }

    /// The first document of `file`, whose aliases may expand to `alias_budget` bytes.
    pub fn parse(file: &Location, alias_budget: usize) -> Result<Self> {
        // A no-break space, as from a web page, would make a key and its value one word.
        let text = String::from_utf8_lossy(&read_text(file)?).replace(":\u{a0}", ": ");
        let parser = Parser::new_from_str(&text);
        let root = NodeReader { parser, anchors: HashMap::new(), alias_budget }.next(0);
        Ok(root
            .map_err(|cause| Error::for_path(file.path(), cause))?
            .unwrap_or_else(|| NULL.clone()))
    }

    /// Roughly the bytes that a clone takes.
    fn size(&self) -> usize {
        let contents = match self {
            Self::Text(text) => text.len(),
            Self::List(items) => items.iter().map(Self::size).sum(),
            Self::Map(pairs) => pairs.iter().map(|(key, value)| key.len() + value.size()).sum(),
        };
        size_of::<Self>() + contents
    }

    /// `key` may lead through maps, as `limits.memory` does. Of duplicate keys, the last counts.
    pub fn get(&self, key: &str) -> Option<&Self> {
        key.split('.').try_fold(self, |node, key| {
            node.pairs().iter().rfind(|(name, _)| name == key).map(|(_, value)| value)
        })
    }

    /// Empty, unless this is a map.
    pub fn pairs(&self) -> &[(String, Self)] {
        if let Self::Map(pairs) = self { pairs } else { &[] }
    }

    /// `None`, unless this is a scalar and not null.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) if !["", "~", "null"].contains(&text.as_str()) => Some(text),
            _ => None,
        }
    }

    pub fn number(&self, key: &str, range: RangeInclusive<f64>) -> Result<Option<f64>, String> {
        self[key].as_number(key, range)
    }

    /// `None` for null. An error starts with `key`.
    pub fn as_number(&self, key: &str, range: RangeInclusive<f64>) -> Result<Option<f64>, String> {
        let found = match self.as_text() {
            Some(text) => match text.parse() {
                Ok(number) if range.contains(&number) => return Ok(Some(number)),
                _ => format!("\"{text}\""),
            },
            None if matches!(self, Self::Text(_)) => return Ok(None),
            None => "a list or a map".into(),
        };
        let (min, max) = range.into_inner();
        Err(format!("{key}: expected a number from {min} to {max}, found {found}"))
    }

    /// The words of a scalar, or of a list of scalars.
    pub fn words(&self) -> Vec<&str> {
        match self {
            Self::List(items) => items.iter().flat_map(Self::words).collect(),
            _ => self.as_text().unwrap_or_default().split_whitespace().collect(),
        }
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.words().contains(&word)
    }

    /// The items of a list, or the words of a scalar.
    pub fn arguments(&self) -> Vec<String> {
        match self {
            Self::List(items) => items.iter().filter_map(Self::as_text).map(String::from).collect(),
            _ => self.words().into_iter().map(String::from).collect(),
        }
    }

    /// Each scalar becomes the number, the boolean or the null that it looks like.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Text(text) => match Yaml::from_str(text) {
                Yaml::Integer(number) => number.into(),
                Yaml::Boolean(value) => value.into(),
                Yaml::Null => Value::Null,
                other => other.as_f64().map_or_else(|| text.as_str().into(), Value::from),
            },
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Map(pairs) => pairs.iter().map(|(key, value)| (key, value.to_json())).collect(),
        }
    }
}

struct NodeReader<'a> {
    parser: Parser<std::str::Chars<'a>>,
    anchors: HashMap<usize, Node>,
    alias_budget: usize,
}

impl NodeReader<'_> {
    /// The next node, or `None` at the end of the enclosing list, map or document.
    fn next(&mut self, depth: usize) -> Result<Option<Node>, String> {
        let (event, marker) = self.parser.next_token().map_err(|error| error.to_string())?;
        let fail = |cause| Err(format!("line {}: {cause}", marker.line()));
        let (node, anchor) = match event {
            _ if depth > MAX_DEPTH => return fail("nested too deeply"),
            Event::StreamStart | Event::DocumentStart => return self.next(depth),
            Event::Alias(anchor) => match self.anchors.get(&anchor) {
                Some(node) if node.size() <= self.alias_budget => {
                    self.alias_budget -= node.size();
                    return Ok(Some(node.clone()));
                }
                _ => return fail("YAML aliases are not supported here, or stand for too much"),
            },
            Event::Scalar(text, _, anchor, _) => (Node::Text(text), anchor),
            Event::SequenceStart(anchor, _) => {
                let items = std::iter::from_fn(|| self.next(depth + 1).transpose());
                (Node::List(items.collect::<Result<_, _>>()?), anchor)
            }
            Event::MappingStart(anchor, _) => {
                let mut pairs = Vec::new();
                while let Some(key) = self.next(depth + 1)? {
                    match (key, self.next(depth + 1)?) {
                        // Merged pairs go first, so that the map's other pairs override them.
                        (Node::Text(key), Some(Node::Map(merged))) if key == "<<" => {
                            pairs.splice(..0, merged);
                        }
                        (Node::Text(key), Some(value)) if key != "<<" => pairs.push((key, value)),
                        _ => return fail("expected a name as each key"),
                    }
                }
                (Node::Map(pairs), anchor)
            }
            _ => return Ok(None),
        };
        // 0 means that the node has no anchor.
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        Ok(Some(node))
    }
}
