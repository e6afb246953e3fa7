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
mod runs;
mod search;
mod survey;
#[cfg(test)]
mod tests;

use std::io::{self, Seek};
use std::mem;

use crib::Crib;
pub use language::Language;
pub use ranking::{Candidate, Ranking};
use search::Search;

use super::encoding::Encoding;
use super::text::Writer;
use crate::{Error, Input, Options, Result, pipeline};

/// How much of a stream waits in memory to be decoded.
const KEPT_IN_MEMORY: usize = 16 << 20;

/// The search for a text's key: the shift, from 0 to 25, that encoded it.
///
/// It reads the whole input, and is sure only if no part of that is prose under another key.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Crack {
    language: Option<Language>,
    crib: Option<Vec<u8>>,
    encoding: Encoding,
    all_matches: bool,
    options: Options,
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

    /// Whether to look for the crib in the whole input, even once it is found under the best key.
    pub fn all_matches(self, all_matches: bool) -> Self {
        Self { all_matches, ..self }
    }

    /// Takes the input to be in this encoding.
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// Reads the input with these options.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Ranks the keys of `input`.
    ///
    /// # Errors
    ///
    /// [`Error::NoLetters`], [`Error::CribNotFound`], [`Error::Argument`] for a crib with no letter,
    /// [`Error::NotText`] under [`Encoding::Auto`], or if reading fails.
    pub fn rank(&self, input: Input<'_>) -> Result<Ranking> {
        self.search(input, &mut io::sink())
    }

    /// Like [`rank`](Self::rank), but leaves `input` whole, to be decoded by a
    /// [`Text`](super::Text) job. Past 16 MiB, a pipe's text waits in a temporary file.
    ///
    /// # Errors
    ///
    /// As for `rank`.
    pub fn rank_and_keep(&self, input: &mut Input<'_>) -> Result<Ranking> {
        if let Some(again) = input.reopen()? {
            return self.rank(again);
        }
        let mut kept = tempfile::spooled_tempfile(KEPT_IN_MEMORY);
        let ranking = self.search(mem::replace(input, Input::from_bytes(b"")), &mut kept);
        kept.rewind().map_err(Error::Read)?;
        *input = Input::from_reader(kept);
        ranking
    }

    /// Writes a `copy` of what it reads.
    fn search(&self, mut input: Input<'_>, copy: Writer<'_>) -> Result<Ranking> {
        let crib = self.crib.as_deref().map(Crib::new).transpose()?;
        let search = Search {
            languages: self.language.as_ref().map_or(&Language::ALL[..], std::slice::from_ref),
            layout: self.encoding.layout(&mut input)?,
            must_be_text: self.encoding == Encoding::Auto,
            all_matches: self.all_matches,
            level: self.options.simd,
        };
        let mut findings = search.start(crib, copy);
        pipeline::run(&search, &mut findings, input, &self.options)?;
        search.finish(findings)
    }
}
