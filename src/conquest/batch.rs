//! The job that decides a batch.

use std::ffi::OsStr;
use std::io::Write;
use std::marker::PhantomData;
use std::ops::{ControlFlow, Range};

use super::answers::Summary;
use super::chunk::Detail;
use super::format::{Format, Formatter};
use super::ledger::{BadCase, Ledger};
use super::line;
use super::report::{Destination, Product, Report};
use super::rules::Outcome;
use crate::pipeline::{Chunk, Cut, Job, SecondPass, Source, Store, lines};
use crate::{Input, InputError, Options, Result, SimdLevel};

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
        self.decide(input, options, Destination::Writer(&mut output, None))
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
        self.decide(input, options, Destination::Writer(&mut output, Some(&mut on_error)))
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
        Self::new().format(Format::Silent).decide(input, options, Destination::Visitor(&mut visit))
    }

    #[expect(unsafe_code)]
    fn decide(
        &self,
        input: Input<'_>,
        options: &Options,
        destination: Destination<'_>,
    ) -> Result<Summary> {
        let detail = match (&destination, self.format) {
            (Destination::Visitor(_), _) | (_, Format::Json) => Detail::Outcomes,
            _ => Detail::Verdicts,
        };
        let bad_case = match destination {
            Destination::Writer(_, Some(_)) => BadCase::IsPassedOver,
            _ => BadCase::EndsTheBatch,
        };
        let formatter = Formatter::new(self.format, self.name.as_deref());
        let job = Deciding { simd: options.simd, detail, state: PhantomData };
        let chunking = options.clone().chunk_size(formatter.chunk_size(options.chunk_size));
        // SAFETY: the scanner and the parser take any bytes, and an error quotes a copy.
        let source = unsafe { Source::new(&job, input.decode_utf16()?, &chunking)?.mapped() };
        let mut ledger = Ledger::new(source.origin(), options, detail, bad_case);
        let second_pass = SecondPass {
            link: &mut |chunk, product: &mut Product| {
                ledger.take(chunk, &mut product.decided, &mut product.answers);
            },
            work: &|_, product| {
                product.decided.decide_deferred(options.simd, detail);
                product.format(&formatter);
            },
        };
        let mut report = Report::new(destination, formatter.clone());
        let bytes = source.run(&job, Some(second_pass), &mut report)?;
        if !report.has_stopped {
            let mut end = Product::default();
            ledger.finish(&mut end.answers);
            end.format(&formatter);
            report.take(&[], &mut end)?;
        }
        Ok(Summary { bytes, ..report.summary })
    }
}

struct Deciding<'a> {
    simd: SimdLevel,
    detail: Detail,
    /// The lifetime of the job's state.
    state: PhantomData<&'a ()>,
}

impl<'a> Job for Deciding<'a> {
    type Product = Product;
    type State = Report<'a>;

    fn cut(&self, bytes: &[u8]) -> Option<Cut> {
        lines::cut_any_length(bytes)
    }

    fn work(&self, chunk: Chunk<'_>, product: &mut Product) {
        // The line that a chunk continues is too long, and has its error in the chunk before.
        let rest = if chunk.continues { lines::split_first(chunk.bytes).1 } else { chunk.bytes };
        product.decided.scan(self.simd, chunk.bytes, chunk.bytes.len() - rest.len());
        product.decided.decide(self.simd, chunk.bytes, self.detail);
    }

    fn commit(
        &self,
        chunk: Chunk<'_>,
        product: &mut Product,
        report: &mut Report<'a>,
    ) -> Result<ControlFlow<()>> {
        report.take(chunk.bytes, product)?;
        Ok(if report.has_stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    fn align(&self, input: &Store<'_>, share: Range<u64>) -> Result<Range<u64>> {
        lines::align(input, share, line::is_header)
    }
}
