//! The job that reads a whole text for its key.

use std::borrow::Cow;
use std::io;
use std::ops::ControlFlow;

use super::crib::Crib;
use super::evidence::Evidence;
use super::language::Language;
use super::ranking::Ranking;
use super::survey::{BLOCK, Survey};
use crate::caesar::encoding::Layout;
use crate::caesar::text::Writer;
use crate::pipeline::{Chunk, Cut, Job};
use crate::{Error, Result, SimdLevel};

pub(super) struct Search<'a> {
    pub(super) languages: &'a [Language],
    pub(super) layout: Layout,
    pub(super) must_be_text: bool,
    pub(super) all_matches: bool,
    pub(super) level: SimdLevel,
}

/// What the chunks so far have shown.
pub(super) struct Findings<'a> {
    /// Of the first words.
    evidence: Evidence,
    survey: Survey,
    crib: Option<Crib>,
    /// It gets a copy of the input.
    copy: Writer<'a>,
}

impl<'a> Search<'a> {
    pub(super) fn start(&self, crib: Option<Crib>, copy: Writer<'a>) -> Findings<'a> {
        Findings { evidence: Evidence::new(self.languages), survey: Survey::default(), crib, copy }
    }

    pub(super) fn finish(&self, findings: Findings<'_>) -> Result<Ranking> {
        let Findings { mut evidence, survey, crib, .. } = findings;
        evidence.read(b" ");
        // The first words of a longer text may be a header, or noise.
        if let Some((_, prose)) = survey.leader().filter(|_| evidence.is_full()) {
            let preview = evidence.preview;
            evidence = Evidence::new(self.languages);
            evidence.read(prose);
            evidence.preview = preview;
        }
        let missing = if evidence.is_empty() { Error::NoLetters } else { Error::CribNotFound };
        let ranking = Ranking::new(&evidence, crib.as_ref()).ok_or(missing)?;
        Ok(ranking.weigh(survey.amounts()))
    }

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
        *survey = Survey::new(self.level, &self.ascii_compatible(chunk.bytes), self.languages);
    }

    fn commit(
        &self,
        chunk: Chunk<'_>,
        survey: &mut Survey,
        findings: &mut Findings<'a>,
    ) -> Result<ControlFlow<()>> {
        if self.must_be_text {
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
        let leader = findings.survey.leader().filter(|_| !self.all_matches);
        if let Some(crib) = &mut findings.crib
            && leader.is_none_or(|(key, _)| !crib.is_found(key))
        {
            crib.read(&self.ascii_compatible(chunk.bytes));
        }
        Ok(ControlFlow::Continue(()))
    }
}
