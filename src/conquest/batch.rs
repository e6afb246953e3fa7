//! The job that decides a batch.

use std::ffi::OsStr;
use std::io::Write;
use std::ops::{ControlFlow, Range};

use super::chunk::Product;
use super::format::{BatchAnswer, Format, Formatter};
use super::line;
use super::link::Linker;
use super::replay::Replay;
use super::rules::Outcome;
use super::summary::Summary;
use crate::pipeline::{Chunk, Cut, Job, JobInput, SecondPass, Store, lines, send};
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
    /// let input = Input::from_bytes(b"2 10\nA 4\nA 6\nA 0\nA 0\n");
    /// let mut rounds = Vec::new();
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
        mut destination: Destination<'_>,
    ) -> Result<Summary> {
        let has_outcomes =
            self.format == Format::Json || matches!(destination, Destination::Visitor(_));
        let keep_going = matches!(destination, Destination::Writer(_, Some(_)));
        let formatter = Formatter::new(self.format, self.name.as_deref());
        let job = BatchJob(&|chunk, product| product.first_pass(options.simd, chunk, has_outcomes));
        let chunking = options.clone().chunk_size(formatter.chunk_size(options.chunk_size));
        // SAFETY: the scanner and the parser accept any bytes, and an error quotes a copy.
        let input = unsafe { JobInput::new(&job, input.decode_utf16()?, &chunking)?.mapped() };
        let mut linker = Linker::new(input.origin(), options, keep_going);
        let store = input.origin().store;
        let second_pass = SecondPass {
            link: &mut |chunk, product| linker.link(chunk, product),
            work: &|_, product| product.second_pass(store, options.simd, &formatter),
        };
        let mut summary = Summary::default();
        let mut flow = ControlFlow::Continue(());
        let mut replay = Replay::default();
        let mut commit: Commit<'_> = &mut |text, product| {
            if let Some(store) = store {
                product.play_spans(&mut replay, store, options.simd, &formatter)?;
            }
            flow = destination.commit(&formatter, text, product, &mut summary)?;
            Ok(flow)
        };
        let bytes = input.run(&job, Some(second_pass), &mut commit)?;
        if flow.is_continue() {
            let mut end = linker.finish();
            end.second_pass(store, options.simd, &formatter);
            _ = destination.commit(&formatter, &[], &mut end, &mut summary)?;
        }
        Ok(Summary { bytes, ..summary })
    }
}

/// Where the answers go.
enum Destination<'a> {
    /// As text. With a callback for the faults, the batch continues past them.
    Writer(&'a mut (dyn Write + Send), Option<&'a mut (dyn FnMut(InputError) + Send)>),
    Visitor(&'a mut (dyn FnMut(&[Outcome]) -> ControlFlow<()> + Send)),
}

impl Destination<'_> {
    /// Delivers the answers of `chunk`, and adds them to `summary`.
    fn commit(
        &mut self,
        formatter: &Formatter,
        chunk: &[u8],
        product: &mut Product,
        summary: &mut Summary,
    ) -> Result<ControlFlow<()>> {
        let Product { results, answers, error, text, .. } = product;
        match self {
            Self::Writer(output, on_error) => {
                let mut sent = 0;
                for answer in answers {
                    let BatchAnswer::Fault { fault, offset, insert_at } = *answer else { continue };
                    send(*output, &text.bytes()[sent..insert_at])?;
                    sent = insert_at;
                    let error = fault.describe(&chunk[offset..]);
                    // A fault that belongs to no case gets no line in the output.
                    if let Some(case) = error.case {
                        summary.cases += 1;
                        summary.errors += 1;
                        send(*output, formatter.error_line(case, &error).as_bytes())?;
                    }
                    if let Some(on_error) = on_error {
                        on_error(error);
                    }
                }
                send(*output, &text.bytes()[sent..])?;
                *summary += text.summary;
            }
            Self::Visitor(visit) => {
                // Before a fault, the visitor can break at each case.
                let group = if error.is_some() { 1 } else { usize::MAX };
                for answer in answers {
                    let BatchAnswer::Cases { results: range, .. } = answer else { continue };
                    let verdicts = results.verdicts[range.clone()].chunks(group);
                    let outcomes = results.outcomes[range.clone()].chunks(group);
                    for (verdicts, outcomes) in verdicts.zip(outcomes) {
                        summary.count(verdicts);
                        if visit(outcomes).is_break() {
                            return Ok(ControlFlow::Break(()));
                        }
                    }
                }
            }
        }
        error.take().map_or(Ok(ControlFlow::Continue(())), Err)
    }
}

/// The [`Job`] on the lines of a batch. It holds the closure that does its work.
pub(super) struct BatchJob<'a>(pub(super) &'a (dyn Fn(Chunk<'_>, &mut Product) + Sync));

/// The state of a [`BatchJob`]: the closure that commits a chunk's bytes and product.
pub(super) type Commit<'a> =
    &'a mut (dyn FnMut(&[u8], &mut Product) -> Result<ControlFlow<()>> + Send);

impl<'a> Job for BatchJob<'a> {
    type Product = Product;
    type State = Commit<'a>;

    fn cut(&self, bytes: &[u8]) -> Option<Cut> {
        lines::cut_any_length(bytes)
    }

    fn work(&self, chunk: Chunk<'_>, product: &mut Product) {
        self.0(chunk, product);
    }

    fn commit(
        &self,
        chunk: Chunk<'_>,
        product: &mut Product,
        commit: &mut Commit<'a>,
    ) -> Result<ControlFlow<()>> {
        commit(chunk.bytes, product)
    }

    fn align(&self, input: &Store<'_>, share: Range<u64>) -> Result<Range<u64>> {
        lines::align(input, share, line::is_header)
    }
}
