//! The job that decides a batch.

use std::ffi::OsStr;
use std::io::Write;

use super::chunk::{Decided, Detail};
use super::ledger::{Ledger, OnError};
use super::line;
use super::report::{Format, Report, Summary};
use crate::pipeline::{Source, lines};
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
        self.run_dyn(input, &mut output, options, None)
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
        self.run_dyn(input, &mut output, options, Some(&mut on_error))
    }

    fn run_dyn(
        &self,
        input: Input<'_>,
        output: &mut (dyn Write + Send),
        options: &Options,
        on_error: Option<OnError<'_>>,
    ) -> Result<Summary> {
        let input = input.decode_utf16()?;
        let source = Source::new(input, options, |store, range| {
            lines::align(store, range, line::is_header)
        })?;
        let report = Report::new(output, self.format, self.name.as_deref());
        let mut ledger =
            Ledger::new(&source, options, report, on_error.map(|on_error| on_error as _));
        let bytes = source.run(
            lines::cut,
            |chunk, decided: &mut Decided| {
                decided.scan(options.simd, chunk.bytes);
                decided.decide(
                    options.simd,
                    chunk.bytes,
                    if self.format == Format::Json { Detail::Outcomes } else { Detail::Verdicts },
                );
            },
            |chunk, decided| ledger.commit(chunk, decided),
        )?;
        Ok(Summary { bytes, ..ledger.finish()? })
    }
}
