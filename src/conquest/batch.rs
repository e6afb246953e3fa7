//! The job that decides a batch.

use std::ffi::OsStr;
use std::io::Write;
use std::ops::{ControlFlow, Range};

use super::chunk::{Decided, Detail};
use super::ledger::{Ledger, OnError};
use super::line;
use super::report::{Format, Report, Summary, Visited, Written};
use super::rules::Outcome;
use crate::pipeline::{Chunk, Cut, Job, Source, Store, lines};
use crate::{Input, InputError, Options, Result};

/// The job that decides every case of an input, and checks every line.
///
/// ```
/// use vici::{Input, Options, conquest::Batch};
///
/// let input = Input::from_bytes(b"1 10\nA 10\nA 10\n1 10\nD 3\nA 10\n");
/// let mut verdicts = Vec::new();
/// let summary = Batch::new().run(input, &mut verdicts, &Options::new())?;
/// assert_eq!(verdicts, b"VICTORY\nTIE\n");
/// assert_eq!(summary.cases, 2);
/// # Ok::<(), vici::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Batch {
    format: Format,
    name: Option<Vec<u8>>,
}

impl Batch {
    /// A job that writes bare verdicts.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes the answers in this format.
    pub fn format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// Names the input in every answer, escaped: before a tab, or as `"file"` in JSON.
    pub fn name(self, name: impl AsRef<OsStr>) -> Self {
        Self { name: Some(name.as_ref().as_encoded_bytes().to_vec()), ..self }
    }

    /// Writes the answer to each case of `input` to `output`, which is flushed after each chunk.
    ///
    /// # Errors
    ///
    /// [`Error::Input`](crate::Error::Input) for the first fault in the input, once the answers
    /// before it are written. Also if reading or writing fails, or if a shard is asked of a stream.
    pub fn run(
        &self,
        input: Input<'_>,
        mut output: impl Write + Send,
        options: &Options,
    ) -> Result<Summary> {
        decide(input, options, &mut self.written(&mut output), None)
    }

    /// Like [`run`](Self::run), but answers a bad case with `ERROR`, passes its fault to
    /// `on_error`, and carries on at the next header.
    ///
    /// # Errors
    ///
    /// As for `run`, but for the faults in the input.
    pub fn run_past_errors(
        &self,
        input: Input<'_>,
        mut output: impl Write + Send,
        options: &Options,
        mut on_error: impl FnMut(InputError) + Send,
    ) -> Result<Summary> {
        decide(input, options, &mut self.written(&mut output), Some(&mut on_error))
    }

    /// Shows `visit` the [`Outcome`] of each case of `input`, in order and many at a time, until it
    /// breaks. The summary counts the cases that it was shown.
    ///
    /// ```
    /// use std::ops::ControlFlow;
    /// use vici::{Input, Options, conquest::Batch};
    ///
    /// let (input, mut rounds) = (Input::from_bytes(b"2 10\nA 4\nA 6\nA 0\nA 0\n"), Vec::new());
    /// Batch::outcomes(input, &Options::new(), |outcomes| {
    ///     rounds.extend(outcomes.iter().map(|outcome| outcome.round));
    ///     ControlFlow::Continue(())
    /// })?;
    /// assert_eq!(rounds, [2]);
    /// # Ok::<(), vici::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run), once the outcomes before the fault have been shown.
    pub fn outcomes(
        input: Input<'_>,
        options: &Options,
        mut visit: impl FnMut(&[Outcome]) -> ControlFlow<()> + Send,
    ) -> Result<Summary> {
        decide(input, options, &mut Visited(&mut visit), None)
    }

    fn written<'a>(&self, output: &'a mut (dyn Write + Send)) -> Written<'a> {
        Written::new(output, self.format, self.name.as_deref())
    }
}

#[expect(unsafe_code)]
fn decide(
    input: Input<'_>,
    options: &Options,
    report: &mut dyn Report,
    on_error: Option<OnError<'_>>,
) -> Result<Summary> {
    let job = Deciding { options, detail: report.detail() };
    // SAFETY: the scanner and the parser take any bytes, and an error quotes a copy.
    let source = unsafe { Source::new(&job, input.decode_utf16()?, options)?.mapped() };
    let mut ledger =
        Ledger::new(source.origin(), options, report, on_error.map(|on_error| on_error as _));
    let bytes = source.run(&job, &mut ledger)?;
    Ok(Summary { bytes, ..ledger.finish()? })
}

struct Deciding<'a> {
    options: &'a Options,
    detail: Detail,
}

impl<'a> Job for Deciding<'a> {
    type Product = Decided;
    type State = Ledger<'a>;

    fn cut(&self, bytes: &[u8]) -> Option<Cut> {
        lines::cut_any_length(bytes)
    }

    fn work(&self, chunk: Chunk<'_>, decided: &mut Decided) {
        decided.scan(self.options.simd, chunk.bytes);
        decided.decide(self.options.simd, chunk.bytes, self.detail);
    }

    fn commit(
        &self,
        chunk: Chunk<'_>,
        decided: &mut Decided,
        ledger: &mut Ledger<'a>,
    ) -> Result<ControlFlow<()>> {
        ledger.commit(chunk, decided)
    }

    fn align(&self, input: &Store<'_>, share: Range<u64>) -> Result<Range<u64>> {
        lines::align(input, share, line::is_header)
    }
}
