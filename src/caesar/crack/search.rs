//! The job that reads a whole text for its key.

use std::borrow::Cow;
use std::io::{self, Seek};
use std::mem;
use std::ops::ControlFlow;

use super::crib::Crib;
use super::evidence::Evidence;
use super::language::Language;
use super::ranking::Ranking;
use super::survey::{BLOCK, Survey};
use crate::caesar::encoding::{Encoding, Layout};
use crate::caesar::text::Writer;
use crate::pipeline::{self, Chunk, Cut, Job};
use crate::{Error, Input, Options, Result};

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
    /// [`Text`](crate::caesar::Text) job. Past 16 MiB, a pipe's text waits in a temporary file.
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
        let search = Search { crack: self, layout: self.encoding.layout(&mut input)? };
        let evidence = Evidence::new(self.languages());
        let mut findings = Findings { evidence, survey: Survey::default(), crib, copy };
        pipeline::run(&search, &mut findings, input, &self.options)?;

        let Findings { mut evidence, survey, crib, .. } = findings;
        evidence.read(b" ");
        // The first words of a longer text may be a header, or noise.
        if let Some((_, prose)) = survey.leader().filter(|_| evidence.is_full()) {
            let preview = evidence.preview;
            evidence = Evidence::new(self.languages());
            evidence.read(prose);
            evidence.preview = preview;
        }
        if evidence.is_empty() {
            return Err(Error::NoLetters);
        }
        let ranking = Ranking::new(&evidence, crib.as_ref()).ok_or(Error::CribNotFound)?;
        Ok(ranking.weigh(survey.amounts()))
    }

    fn languages(&self) -> &[Language] {
        self.language.as_ref().map_or(&Language::ALL, std::slice::from_ref)
    }
}

struct Search<'a> {
    crack: &'a Crack,
    layout: Layout,
}

/// What the chunks so far have shown.
struct Findings<'a> {
    /// Of the first words.
    evidence: Evidence,
    survey: Survey,
    crib: Option<Crib>,
    /// It gets a copy of the input.
    copy: Writer<'a>,
}

impl Search<'_> {
    /// `text` in a form where every ASCII byte is an ASCII character.
    fn ascii_compatible<'t>(&self, mut text: &'t [u8]) -> Cow<'t, [u8]> {
        match self.layout {
            Layout::Bytes => text.into(),
            Layout::Utf16(order) => order.decode(text).into(),
            Layout::DoubleByte(_) => std::iter::from_fn(|| {
                let &first = text.first()?;
                text = &text[self.layout.first_character(text).0..];
                Some(if first.is_ascii() { first } else { b'?' })
            })
            .collect(),
        }
    }
}

impl<'a> Job for Search<'a> {
    type Product = Survey;
    type State = Findings<'a>;

    /// A sentence that a cut splits may count for nothing, so short reads are joined.
    fn cut(&self, bytes: &[u8]) -> Option<Cut> {
        (bytes.len() >= 64 * BLOCK).then(|| Cut::Between(self.layout.whole_len(bytes)))
    }

    fn work(&self, chunk: Chunk<'_>, survey: &mut Survey) {
        let text = self.ascii_compatible(chunk.bytes);
        *survey = Survey::new(self.crack.options.simd, &text, self.crack.languages());
    }

    fn commit(
        &self,
        chunk: Chunk<'_>,
        survey: &mut Survey,
        findings: &mut Findings<'a>,
    ) -> Result<ControlFlow<()>> {
        if self.crack.encoding == Encoding::Auto {
            self.layout.check_text(chunk.offset, chunk.bytes)?;
        }
        findings.copy.write_all(chunk.bytes).map_err(|error| {
            let message = format!("cannot hold the stream in a temporary file: {error}");
            Error::Read(io::Error::other(message))
        })?;
        if !findings.evidence.is_full() {
            findings.evidence.read(&self.ascii_compatible(chunk.bytes));
        }
        findings.survey.append(survey);
        let leader = findings.survey.leader().filter(|_| !self.crack.all_matches);
        if let Some(crib) = &mut findings.crib
            && leader.is_none_or(|(key, _)| !crib.is_found(key))
        {
            crib.read(&self.ascii_compatible(chunk.bytes));
        }
        Ok(ControlFlow::Continue(()))
    }
}
