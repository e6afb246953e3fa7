//! YAML with every scalar kept as it is written, since `01` is a file's name and not the number 1.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use serde_json::Value;
use yaml_rust2::parser::{Event, Parser};

use super::{Location, read_text};
use crate::judge::{Error, Result};

const DEEPEST: usize = 32;
/// In bytes, for all the aliases of a file.
const MOST_ALIASED: usize = 64 << 10;
/// What a score may be.
pub const POINTS: RangeInclusive<f64> = -1e9..=1e9;

#[derive(Clone)]
pub enum Node {
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl Node {
    /// The first document of `file`, which is a map or empty.
    pub fn read(file: &Location) -> Result<Self> {
        let node = Self::read_with(file, MOST_ALIASED)?;
        if matches!(node, Self::List(_)) || node.as_text().is_some() {
            return Err(Error::at(file.path(), "expected lines such as \"key: value\""));
        }
        Ok(node)
    }

    /// For a file in which a few aliases could stand for more cases than memory holds.
    pub fn read_without_aliases(file: &Location) -> Result<Self> {
        Self::read_with(file, 0)
    }

    fn read_with(file: &Location, aliased_left: usize) -> Result<Self> {
        // A no-break space, as from a web page, would make a key and its value one word.
        let text = String::from_utf8_lossy(&read_text(file)?).replace(":\u{a0}", ": ");
        let mut reader =
            Reader { parser: Parser::new_from_str(&text), anchors: HashMap::new(), aliased_left };
        let node = reader.next(0).map_err(|cause| Error::at(file.path(), cause))?;
        Ok(node.unwrap_or(Self::Map(Vec::new())))
    }

    /// About the bytes that a copy takes.
    fn size(&self) -> usize {
        let inner = match self {
            Self::Text(text) => text.len(),
            Self::List(items) => items.iter().map(Self::size).sum(),
            Self::Map(pairs) => pairs.iter().map(|(key, value)| key.len() + value.size()).sum(),
        };
        size_of::<Self>() + inner
    }

    /// `key` may lead through maps, as `limits.memory` does.
    pub fn get(&self, key: &str) -> Option<&Self> {
        key.split('.').try_fold(self, |node, key| {
            node.pairs().iter().rev().find(|(name, _)| name == key).map(|(_, value)| value)
        })
    }

    /// None, unless this is a map.
    pub fn pairs(&self) -> &[(String, Self)] {
        if let Self::Map(pairs) = self { pairs } else { &[] }
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_text()
    }

    /// Of a scalar that is not null.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) if !["", "~", "null"].contains(&text.as_str()) => Some(text),
            _ => None,
        }
    }

    pub fn number(&self, key: &str, range: RangeInclusive<f64>) -> Result<Option<f64>, String> {
        self.get(key).map_or(Ok(None), |value| value.as_number(key, range))
    }

    /// `None` for null. An error starts with `key`.
    pub fn as_number(&self, key: &str, range: RangeInclusive<f64>) -> Result<Option<f64>, String> {
        let found = match (self, self.as_text()) {
            (Self::Text(_), None) => return Ok(None),
            (_, None) => "a list or a map".into(),
            (_, Some(text)) => match text.parse().ok().filter(|number| range.contains(number)) {
                Some(number) => return Ok(Some(number)),
                None => format!("\"{text}\""),
            },
        };
        let (least, most) = range.into_inner();
        Err(format!("{key}: expected a number from {least} to {most}, found {found}"))
    }

    pub fn has_word(&self, key: &str, word: &str) -> bool {
        self.get(key).is_some_and(|value| value.words().contains(&word))
    }

    /// The items of a list, or the words of a scalar.
    pub fn arguments(&self) -> Vec<String> {
        match self {
            Self::List(items) => items.iter().filter_map(Self::as_text).map(String::from).collect(),
            _ => self.words().into_iter().map(String::from).collect(),
        }
    }

    /// With each scalar as the number, the truth value or the null that it looks like.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Text(text) => match yaml_rust2::Yaml::from_str(text) {
                yaml_rust2::Yaml::Integer(number) => number.into(),
                yaml_rust2::Yaml::Boolean(truth) => truth.into(),
                yaml_rust2::Yaml::Null => Value::Null,
                other => other.as_f64().map_or_else(|| text.as_str().into(), Value::from),
            },
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Map(pairs) => pairs.iter().map(|(key, value)| (key, value.to_json())).collect(),
        }
    }

    /// Every key, at any depth.
    pub fn keys(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        match self {
            Self::Text(_) => Box::new(std::iter::empty()),
            Self::List(items) => Box::new(items.iter().flat_map(Self::keys)),
            Self::Map(pairs) => Box::new(
                pairs
                    .iter()
                    .flat_map(|(key, value)| std::iter::once(key.as_str()).chain(value.keys())),
            ),
        }
    }

    /// The words of a scalar, or of a list of them.
    pub fn words(&self) -> Vec<&str> {
        match self {
            Self::Text(_) => self.as_text().unwrap_or_default().split_whitespace().collect(),
            Self::List(items) => items.iter().flat_map(Self::words).collect(),
            Self::Map(_) => Vec::new(),
        }
    }
}

struct Reader<'a> {
    parser: Parser<std::str::Chars<'a>>,
    anchors: HashMap<usize, Node>,
    /// In bytes.
    aliased_left: usize,
}

impl Reader<'_> {
    /// The next node, or `None` at the end of the list, map or text that would hold it.
    fn next(&mut self, depth: usize) -> Result<Option<Node>, String> {
        let (event, place) = self.parser.next_token().map_err(|error| error.to_string())?;
        let refuse = |what| Err(format!("line {}: {what}", place.line()));
        let (node, anchor) = match event {
            _ if depth > DEEPEST => return refuse("nested too deeply"),
            Event::StreamStart | Event::DocumentStart => return self.next(depth),
            Event::Alias(anchor) => match self.anchors.get(&anchor) {
                Some(node) if node.size() <= self.aliased_left => {
                    self.aliased_left -= node.size();
                    return Ok(Some(node.clone()));
                }
                _ => return refuse("YAML aliases are not supported here, or stand for too much"),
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
                        // A merge key. Of two pairs with one key, the later counts.
                        (Node::Text(key), Some(Node::Map(merged))) if key == "<<" => {
                            pairs.splice(..0, merged);
                        }
                        (Node::Text(key), Some(value)) if key != "<<" => pairs.push((key, value)),
                        _ => return refuse("expected a name as each key"),
                    }
                }
                (Node::Map(pairs), anchor)
            }
            _ => return Ok(None),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        Ok(Some(node))
    }
}
