//! The job that answers one `n text` case a line.

mod answer;

use std::fmt;
use std::io::Write;

use answer::{Answerer, Answers};

use super::encoding::{Encoding, Layout};
use super::{Shift, Summary, kernel};
use crate::pipeline::lines;
use crate::pipeline::{Cut, Source, scratch, send};
use crate::{Error, Input, InputError, Options, Result};

/// The job that answers Caesar cases. A case is a line: the shift, one space, then the text.
///
/// Each answer ends with LF. Blank lines are skipped. A line may be of any length.
///
/// ```
/// use vici::{Input, Options, caesar::Cases};
///
/// let mut answers = Vec::new();
/// Cases::new().run(Input::from_bytes(b"1 AB\n4 a B z\n"), &mut answers, &Options::new())?;
/// assert_eq!(answers, b"BC\ne F d\n");
/// # Ok::<(), vici::Error>(())
/// ```
#[must_use]
pub struct Cases {
    shift_for: Box<dyn Fn(i64) -> Shift + Send + Sync>,
    encoding: Encoding,
}

impl Cases {
    /// A job that shifts letters forward, with [`Encoding::Auto`].
    pub fn new() -> Self {
        Self { shift_for: Box::new(Shift::new), encoding: Encoding::Auto }
    }

    /// Gives a case's number another meaning: `|n| Shift::new(n).inverse()` decodes.
    ///
    /// A number past `i64::MAX` arrives as a smaller one that moves every alphabet as far.
    pub fn shift_with(self, shift_for: impl Fn(i64) -> Shift + Send + Sync + 'static) -> Self {
        Self { shift_for: Box::new(shift_for), ..self }
    }

    /// Takes the input to be in this encoding. The answers to cases in UTF-16 are in UTF-8.
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// Writes the answer to each case of `input` to `output`, which is flushed after each chunk.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] at the first line that is not a case, once the answers before it are
    /// written. Also if reading or writing fails, or if a shard is asked of a stream.
    pub fn run(
        &self,
        input: Input<'_>,
        mut output: impl Write + Send,
        options: &Options,
    ) -> Result<Summary> {
        self.run_dyn(input, &mut output, options)
    }

    fn run_dyn(
        &self,
        input: Input<'_>,
        output: &mut (dyn Write + Send),
        options: &Options,
    ) -> Result<Summary> {
        let (input, layout) = match self.encoding.layout() {
            None => (input.decode_utf16()?, Layout::Bytes),
            Some(Layout::Utf16(order)) => (input.decode_utf16_as(Some(order))?, Layout::Bytes),
            Some(layout) => (input, layout),
        };
        let source =
            Source::new(input, options, |store, range| lines::align(store, range, |_| true))?;
        let (mut lines_done, mut cases, mut unfinished) = (0, 0, None);
        let mut buffer = Vec::new();
        let answerer = Answerer::new(&*self.shift_for, layout, options.simd);
        let bytes = source.run(
            |bytes| match lines::cut(bytes)? {
                Cut::Inside(len) => Some(Cut::Inside(layout.whole_len(&bytes[..len]))),
                between => Some(between),
            },
            |chunk, answers| answerer.answer(chunk, answers),
            |chunk, answers: &mut Answers| {
                if let Some(shift) = unfinished {
                    let (rest, _) = lines::split_first(chunk.bytes);
                    let shifted = scratch(&mut buffer, rest.len() + 1);
                    kernel::shift(options.simd, shift, layout, rest, &mut shifted[..rest.len()]);
                    if rest.len() == chunk.bytes.len() {
                        return send(output, &shifted[..rest.len()]);
                    }
                    shifted[rest.len()] = b'\n';
                    send(output, shifted)?;
                }
                send(output, scratch(&mut answers.buffer, answers.len))?;
                lines_done += answers.lines;
                cases += answers.cases;
                unfinished = answers.unfinished;
                let Some(cause) = answers.fault.take() else { return Ok(()) };
                let line = source.lines_before()? + lines_done + 1;
                Err(Error::Input(InputError { line, case: Some(cases + 1), cause }))
            },
        )?;
        if unfinished.is_some() {
            send(output, b"\n")?;
        }
        Ok(Summary { bytes, cases })
    }
}

impl Default for Cases {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Cases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cases").field("encoding", &self.encoding).finish_non_exhaustive()
    }
}
