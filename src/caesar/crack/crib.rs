//! Looks for known plain text under every key.

use crate::caesar::Shift;
use crate::{Error, Result};

pub(super) struct Crib {
    /// For each key, the crib as it encodes it, in lower case, until that is found.
    patterns: [Option<Vec<u8>>; 26],
    /// The end of the text so far, in lower case, in which a match may have begun.
    window: Vec<u8>,
    len: usize,
}

impl Crib {
    pub(super) fn new(crib: &[u8]) -> Result<Self> {
        if !crib.iter().any(u8::is_ascii_alphabetic) {
            return Err(Error::Argument("a crib needs at least one ASCII letter".into()));
        }
        let lower = crib.to_ascii_lowercase();
        let encode = |key| lower.iter().map(|&byte| Shift::new(key as i64).byte(byte)).collect();
        let patterns = std::array::from_fn(|key| Some(encode(key)));
        Ok(Self { patterns, window: Vec::new(), len: crib.len() })
    }

    /// Takes the next piece of the text.
    pub(super) fn read(&mut self, text: &[u8]) {
        self.window.extend(text.iter().map(u8::to_ascii_lowercase));
        for pattern in &mut self.patterns {
            pattern.take_if(|encoded| memchr::memmem::find(&self.window, encoded).is_some());
        }
        self.window.drain(..self.window.len().saturating_sub(self.len));
    }

    /// Whether the text so far, decoded with `key`, contains the crib.
    pub(super) fn is_found(&self, key: u8) -> bool {
        self.patterns[usize::from(key)].is_none()
    }
}
