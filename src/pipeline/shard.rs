//! One share of an input.

use std::{fmt, ops::Range, str::FromStr};

use crate::{Error, Result};

/// Share `K` of `N`. The outputs of shares 1 to `N`, joined, are the output of the whole job.
///
/// ```
/// let shard: vici::Shard = "2/4".parse()?;
/// assert_eq!(shard.range(100), 25..50);
/// # Ok::<(), vici::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    /// Share `index` of `count`.
    ///
    /// # Errors
    ///
    /// Unless `1 <= index <= count`.
    pub fn new(index: u64, count: u64) -> Result<Self> {
        if (1..=count).contains(&index) { Ok(Self { index, count }) } else { Err(malformed()) }
    }

    /// This share of `len` bytes, or of a list of `len` items.
    pub fn range(self, len: u64) -> Range<u64> {
        let edge =
            |index: u64| (u128::from(len) * u128::from(index) / u128::from(self.count)) as u64;
        edge(self.index - 1)..edge(self.index)
    }

    /// Whether this is the only share.
    pub(crate) fn is_whole(self) -> bool {
        self.count == 1
    }
}

fn malformed() -> Error {
    Error::Argument("expected K/N with K from 1 to N, such as 2/8".into())
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (index, count) = text.split_once('/').ok_or_else(malformed)?;
        Self::new(index.parse().map_err(|_| malformed())?, count.parse().map_err(|_| malformed())?)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
