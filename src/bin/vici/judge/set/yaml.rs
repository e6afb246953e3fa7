//! YAML with every scalar kept as it is written, since `01` is a file's name and not the number 1.

use yaml_rust2::parser::{Event, Parser};

const DEEPEST: usize = 32;

pub enum Node {
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl Node {
    /// The first document of `text`.
    pub fn parse(text: &str) -> Result<Self, String> {
        Ok(next(&mut Parser::new_from_str(text), 0)?.unwrap_or(Self::Map(Vec::new())))
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Map(pairs) = self else { return None };
        pairs.iter().rev().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        match self.get(key)? {
            Self::Text(text) if !["", "~", "null"].contains(&text.as_str()) => Some(text),
            _ => None,
        }
    }

    /// Every key with its value, at any depth.
    pub fn entries(&self) -> Box<dyn Iterator<Item = (&str, &Self)> + '_> {
        match self {
            Self::Text(_) => Box::new(std::iter::empty()),
            Self::List(items) => Box::new(items.iter().flat_map(Self::entries)),
            Self::Map(pairs) => Box::new(pairs.iter().flat_map(|(key, value)| {
                std::iter::once((key.as_str(), value)).chain(value.entries())
            })),
        }
    }

    /// The words of a scalar, or of a list of them.
    pub fn words(&self) -> Vec<&str> {
        match self {
            Self::Text(text) => text.split_whitespace().collect(),
            Self::List(items) => items.iter().flat_map(Self::words).collect(),
            Self::Map(_) => Vec::new(),
        }
    }
}

/// The next node, or `None` at the end of the list, map or text that would hold it.
fn next(parser: &mut Parser<std::str::Chars<'_>>, depth: usize) -> Result<Option<Node>, String> {
    loop {
        let (event, place) = parser.next_token().map_err(|error| error.to_string())?;
        let refuse = |what| Err(format!("line {}: {what}", place.line()));
        return Ok(Some(match event {
            _ if depth > DEEPEST => return refuse("nested too deeply"),
            Event::StreamStart | Event::DocumentStart => continue,
            // A few aliases can stand for more cases than memory holds.
            Event::Alias(_) => return refuse("YAML aliases are not supported"),
            Event::Scalar(text, ..) => Node::Text(text),
            Event::SequenceStart(..) => Node::List(
                std::iter::from_fn(|| next(parser, depth + 1).transpose())
                    .collect::<Result<_, _>>()?,
            ),
            Event::MappingStart(..) => {
                let mut pairs = Vec::new();
                while let Some(key) = next(parser, depth + 1)? {
                    let (Node::Text(key), Some(value)) = (key, next(parser, depth + 1)?) else {
                        return refuse("expected a name as each key");
                    };
                    pairs.push((key, value));
                }
                Node::Map(pairs)
            }
            _ => return Ok(None),
        }));
    }
}
