//! The job that answers one `n text` case a line.

use std::fmt;
use std::io::Write;

use super::encoding::{Encoding, Layout};
use super::shift::parse_places;
use super::{Shift, Summary, kernel};
use crate::escape::quote;
use crate::pipeline::lines::{self, WHOLE_LINE};
use crate::pipeline::{Chunk, Cut, Source, scratch, send};
use crate::{Error, Input, InputError, Options, Result, SimdLevel};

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

/// What a worker makes of a chunk's lines, but for the rest of one that began in an earlier chunk.
#[derive(Default)]
struct Answers {
    buffer: Vec<u8>,
    len: usize,
    /// The lines that were answered or blank.
    lines: u64,
    cases: u64,
    /// The shift of the last line, if that has not ended.
    unfinished: Option<Shift>,
    /// Why the next line has no answer.
    fault: Option<String>,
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
            None => (input.decode_utf16(None)?, Layout::Bytes),
            Some(Layout::Utf16(order)) => (input.decode_utf16(Some(order))?, Layout::Bytes),
            Some(layout) => (input, layout),
        };
        let source =
            Source::new(input, options, |store, range| lines::align(store, range, |_| true))?;
        let (mut lines_done, mut cases, mut unfinished) = (0, 0, None);
        let mut buffer = Vec::new();
        let bytes = source.run(
            |bytes| match lines::cut(bytes)? {
                Cut::Inside(len) => Some(Cut::Inside(layout.whole_len(&bytes[..len]))),
                between => Some(between),
            },
            |chunk, answers| self.answer(chunk, layout, options.simd, answers),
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

    fn answer(&self, chunk: Chunk<'_>, layout: Layout, simd: SimdLevel, answers: &mut Answers) {
        *answers = Answers { buffer: std::mem::take(&mut answers.buffer), ..Answers::default() };
        // An answer is shorter than its case.
        let out = scratch(&mut answers.buffer, chunk.bytes.len());
        for (offset, line) in lines::split(chunk.bytes).skip(usize::from(chunk.continues)) {
            match parse_case(line) {
                Ok(None) => {}
                Ok(Some((places, text))) => {
                    let shift = (self.shift_for)(places);
                    kernel::shift(simd, shift, layout, text, &mut out[answers.len..][..text.len()]);
                    answers.len += text.len();
                    answers.cases += 1;
                    if offset + line.len() == chunk.bytes.len() {
                        answers.unfinished = Some(shift);
                    } else {
                        out[answers.len] = b'\n';
                        answers.len += 1;
                    }
                }
                Err(cause) => {
                    answers.fault = Some(cause);
                    return;
                }
            }
            answers.lines += 1;
        }
    }
}

/// The shift and the text of a line, or `None` if it is blank.
///
/// Only the part of a line that no cut can fall in decides whether it is a case.
fn parse_case(line: &[u8]) -> Result<Option<(i64, &[u8])>, String> {
    let start = &line[..line.len().min(WHOLE_LINE + 1)];
    let field = lines::skip_blanks(start);
    if field.is_empty() && line.len() <= WHOLE_LINE {
        return Ok(None);
    }
    let len = field.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'+' | b'-')).count();
    let (number, after) = field.split_at(len);
    let expected = match (parse_places(number), lines::blank_len(after)) {
        (Some(places), space @ 1..) => {
            return Ok(Some((places, &line[start.len() - after.len() + space..])));
        }
        (Some(_), 0) => "a space and the text after the shift",
        (None, _) => "a shift (a whole number of up to 64 bits), a space and the text",
    };
    Err(format!("expected {expected}, found {}", quote(start)))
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
