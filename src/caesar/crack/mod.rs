//! Finds the shift of a text in English, German, French or Spanish.
//!
//! ```
//! use vici::{Input, caesar::crack::{Crack, Language}};
//!
//! let ranking = Crack::new().rank(Input::from_bytes(b"Wkh glh lv fdvw, dqg zh furvv wrqljkw"))?;
//! assert_eq!((ranking.best().key, ranking.best().language), (3, Language::English));
//! assert!(ranking.is_sure());
//! # Ok::<(), vici::Error>(())
//! ```

mod crib;
mod evidence;
mod language;
mod ranking;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::ControlFlow;

use crib::Crib;
use evidence::Evidence;
pub use language::Language;
pub use ranking::{Candidate, Ranking};

use super::encoding::{Encoding, Layout};
use crate::pipeline::{Store, input::ReadMode};
use crate::{Error, Input, Result};

/// A large file is sampled in this many windows, evenly spread.
const WINDOWS: u64 = 128;
const WINDOW: u64 = 256;

/// The search for a text's key: the shift, from 0 to 25, that encoded it.
///
/// A file is sampled from end to end, and read in full only if that leaves doubt. A stream is read
/// until the answer is sure.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Crack {
    language: Option<Language>,
    crib: Option<Vec<u8>>,
    encoding: Encoding,
    all_matches: bool,
}

impl Crack {
    /// A search that detects the language.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the text to be in this language.
    pub fn language(self, language: Language) -> Self {
        Self { language: Some(language), ..self }
    }

    /// Keeps only the keys whose plain text contains `crib`, in any ASCII case.
    pub fn crib(self, crib: impl Into<Vec<u8>>) -> Self {
        Self { crib: Some(crib.into()), ..self }
    }

    /// Whether to look for the crib in the whole input, even once the best key is sure.
    pub fn all_matches(self, all_matches: bool) -> Self {
        Self { all_matches, ..self }
    }

    /// Takes the input to be in this encoding.
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// Ranks the keys of `input`.
    ///
    /// # Errors
    ///
    /// [`Error::NoLetters`], [`Error::CribNotFound`], [`Error::Argument`] for a crib with no letter,
    /// or if reading fails.
    pub fn rank(&self, mut input: Input<'_>) -> Result<Ranking> {
        self.search(&mut input, ReadMode::Consume)
    }

    /// Like [`rank`](Self::rank), but leaves `input` whole, to be decoded by a
    /// [`Text`](super::Text) job. Past 16 MiB, what was read of a stream waits in a temporary file.
    ///
    /// # Errors
    ///
    /// As for `rank`.
    pub fn rank_and_keep(&self, input: &mut Input<'_>) -> Result<Ranking> {
        self.search(input, ReadMode::Peek)
    }

    fn search(&self, input: &mut Input<'_>, mode: ReadMode) -> Result<Ranking> {
        let mut crib = self.crib.as_deref().map(Crib::new).transpose()?;
        let layout = self.encoding.layout(input)?;
        let languages = self.language.as_ref().map_or(&Language::ALL[..], std::slice::from_ref);
        let mut evidence = Evidence::new(languages);
        if let Some(store) = input.store().filter(|store| store.len() > WINDOWS * WINDOW) {
            sample(store, layout, &mut evidence)?;
        }
        // A sample that is sure stands, whatever the start of the file says in the search for the crib.
        let is_sample_sure = Ranking::new(&evidence, None).is_some_and(|ranking| ranking.is_sure());
        if !is_sample_sure || crib.is_some() {
            let mut bytes = Vec::new();
            input.for_each_piece(mode, |piece| {
                bytes.extend_from_slice(piece);
                let whole = layout.whole_len(&bytes);
                let text = ascii_compatible(layout, &bytes[..whole]);
                if !is_sample_sure {
                    evidence.read(&text);
                }
                if let Some(crib) = &mut crib {
                    crib.read(&text);
                }
                bytes.drain(..whole);
                if self.is_settled(&evidence, crib.as_ref()) {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            })?;
            evidence.read(b" ");
        }
        let missing = if evidence.is_empty() { Error::NoLetters } else { Error::CribNotFound };
        Ranking::new(&evidence, crib.as_ref()).ok_or(missing)
    }

    /// Whether reading on would change nothing.
    fn is_settled(&self, evidence: &Evidence, crib: Option<&Crib>) -> bool {
        let Some(ranking) = Ranking::new(evidence, None) else { return false };
        let has_crib = |crib: &Crib| !self.all_matches && crib.is_found(ranking.best().key);
        (ranking.is_sure() || evidence.is_full()) && crib.is_none_or(has_crib)
    }
}

fn sample(store: &Store<'_>, layout: Layout, evidence: &mut Evidence) -> Result<()> {
    let mut buffer = Vec::new();
    for window in 0..WINDOWS {
        let start = layout.next_character(store, store.len() / WINDOWS * window)?;
        let text = ascii_compatible(layout, store.read(start..start + WINDOW, &mut buffer)?);
        // Only whole words count, and the window may have cut its first and its last.
        let is_edge = |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphabetic();
        let first = if start == 0 { Some(0) } else { text.iter().position(is_edge) };
        if let (Some(first), Some(last)) = (first, text.iter().rposition(is_edge)) {
            evidence.read(&text[first..=last]);
        }
    }
    store.check_unchanged()
}

/// `text` in a form where every ASCII byte is an ASCII character.
fn ascii_compatible(layout: Layout, mut text: &[u8]) -> Cow<'_, [u8]> {
    match layout {
        Layout::Bytes => text.into(),
        Layout::Utf16(order) => order.decode(text).into(),
        Layout::DoubleByte(_) => std::iter::from_fn(|| {
            let &first = text.first()?;
            text = &text[layout.first_character(text).0..];
            Some(if first.is_ascii() { first } else { b'?' })
        })
        .collect(),
    }
}
