//! The job that answers one `n text` case a line.

mod bulk;
mod parser;
mod prefixes;
#[cfg(test)]
mod tests;

use std::fmt;
use std::io::Write;
use std::ops::{ControlFlow, Range};

use fearless_simd::dispatch;

use super::detect::{Detector, Suspect};
use super::encoding::{Encoding, Layout};
use super::text::{Summary, Writer};
use super::utf8::{is_utf8, whole_utf8};
use super::{Shift, kernel};
use crate::pipeline::{Chunk, Cut, Job, JobInput, Origin, SecondPass, Store, lines, scratch, send};
use crate::simd::{SimdLevel, SlowPath};
use crate::{Error, Input, InputError, Options, Result};
use bulk::CaseCursor;
use parser::CaseParser;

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
    /// A number past `i64::MAX` arrives as a smaller one that moves every alphabet as far. It is
    /// called only for numbers that a case has, and once a run for each from -99 to 99.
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
    /// written. Also if reading or writing fails, if a shard is asked of a stream, and under
    /// [`Encoding::Auto`], [`Error::DoubleByte`].
    pub fn run(
        &self,
        input: Input<'_>,
        mut output: impl Write + Send,
        options: &Options,
    ) -> Result<Summary> {
        self.run_dyn(input, &mut output, options)
    }

    #[expect(unsafe_code)]
    fn run_dyn(&self, mut input: Input, output: Writer, options: &Options) -> Result<Summary> {
        let (input, layout) = match self.encoding {
            Encoding::Auto | Encoding::Binary => (input.decode_utf16()?, Layout::Bytes),
            _ => match self.encoding.layout(&mut input)? {
                Layout::Utf16(order) => (input.decode_utf16_as(Some(order))?, Layout::Bytes),
                layout => (input, layout),
            },
        };
        let parser = CaseParser::new(&*self.shift_for);
        let detects = self.encoding == Encoding::Auto;
        let job = CasesJob { parser, layout, detects, level: options.simd };
        // SAFETY: lines are parsed as bytes, an error quotes a copy, and only copies leave the job.
        let input = unsafe { JobInput::new(&job, input, options)?.mapped() };
        let is_shard = detects && options.shard.is_some();
        let mut detector =
            Detector::new(options.simd, Shift::printable(1), input.origin(), is_shard)?;
        // The shift of the line that the chunks so far leave unfinished.
        let mut unfinished = None;
        let link = &mut |chunk: Chunk<'_>, answers: &mut ChunkAnswers| {
            if detects {
                answers.suspect = detector.link(chunk, answers.is_utf8).transpose();
            }
            answers.head_shift = unfinished;
            if answers.head_len < chunk.bytes.len() {
                unfinished = answers.tail_shift;
            }
        };
        // The head of a linked chunk can be shifted.
        let work = &|chunk: Chunk<'_>, answers: &mut ChunkAnswers| {
            if let Some(shift) = answers.head_shift {
                let out = scratch(&mut answers.buffer, answers.head_len);
                kernel::shift(options.simd, shift, layout, &chunk.bytes[..answers.head_len], out);
            }
            if let Some(suspect) = answers.suspect.take() {
                answers.error =
                    suspect.and_then(|suspect| job.check(suspect, chunk, answers)).err();
            }
        };
        let mut state = CasesState { origin: input.origin(), output, lines: 0, cases: 0 };
        let bytes = input.run(&job, Some(SecondPass { link, work }), &mut state)?;
        if unfinished.is_some() {
            send(state.output, b"\n")?;
        }
        Ok(Summary { bytes, cases: state.cases })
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

struct CasesJob<'a> {
    parser: CaseParser<'a>,
    layout: Layout,
    /// The bytes may turn out to be double-byte text.
    detects: bool,
    level: SimdLevel,
}

impl CasesJob<'_> {
    /// Fails if the shift of a line moves a trail byte.
    fn check(&self, suspect: Suspect, chunk: Chunk<'_>, answers: &ChunkAnswers) -> Result<()> {
        let (head, rest) = chunk.bytes.split_at(answers.head_len);
        if let Some(shift) = answers.head_shift {
            suspect.check(self.level, shift, chunk.offset, head)?;
        }
        for (offset, line) in lines::split(rest) {
            let Ok(case) = self.parser.parse(line) else { break };
            if let Some((shift, text)) = case {
                let start = head.len() + offset + line.len() - text.len();
                suspect.check(self.level, shift, chunk.offset + start as u64, text)?;
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct ChunkAnswers {
    buffer: Vec<u8>,
    cursor: CaseCursor,
    /// The length of the *head*: the rest of a line that began in an earlier chunk.
    head_len: usize,
    /// The head's shift, once the chunk is linked.
    head_shift: Option<Shift>,
    /// The shift of the last line, if that has begun here and not ended.
    tail_shift: Option<Shift>,
    /// Why the next line has no answer.
    fault: Option<String>,
    is_utf8: bool,
    suspect: Option<Result<Suspect>>,
    /// Why none of the answers may be written.
    error: Option<Error>,
}

/// What has been committed.
struct CasesState<'a> {
    origin: Origin<'a>,
    output: Writer<'a>,
    lines: u64,
    cases: u64,
}

impl<'a> Job for CasesJob<'a> {
    type Product = ChunkAnswers;
    type State = CasesState<'a>;

    fn cut(&self, bytes: &[u8]) -> Option<Cut> {
        match lines::cut_any_length(bytes)? {
            Cut::Inside(len) if self.detects => Some(Cut::Inside(whole_utf8(&bytes[..len]).end)),
            Cut::Inside(len) => Some(Cut::Inside(self.layout.whole_len(&bytes[..len]))),
            between => Some(between),
        }
    }

    /// Answers every line but the head, which it only copies.
    fn work(&self, Chunk { bytes, continues, .. }: Chunk<'_>, answers: &mut ChunkAnswers) {
        let buffer = std::mem::take(&mut answers.buffer);
        *answers = ChunkAnswers { buffer, ..Default::default() };
        let cursor = &mut answers.cursor;
        // An answer is shorter than its case.
        let out = scratch(&mut answers.buffer, bytes.len());
        if continues {
            let (head, after) = lines::split_first(bytes);
            answers.head_len = head.len();
            out[..head.len()].copy_from_slice(head);
            cursor.read = bytes.len() - after.len();
            cursor.written = head.len();
            if head.len() < bytes.len() {
                out[cursor.written] = b'\n';
                cursor.written += 1;
            }
        }
        if let (Some(level), Layout::Bytes) = (self.level.vectors, self.layout) {
            *cursor =
                dispatch!(level, simd => bulk::answer(simd, &self.parser, *cursor, bytes, out));
        }
        let rest = &bytes[cursor.read..];
        for (offset, line) in lines::split(rest) {
            match self.parser.parse(line) {
                Ok(None) => cursor.blank_lines += 1,
                Ok(Some((shift, text))) => {
                    SlowPath::Shift.record();
                    let to = &mut out[cursor.written..][..text.len()];
                    kernel::shift(self.level, shift, self.layout, text, to);
                    cursor.written += text.len();
                    if offset + line.len() == rest.len() {
                        answers.tail_shift = Some(shift);
                    } else {
                        out[cursor.written] = b'\n';
                        cursor.written += 1;
                    }
                }
                Err(cause) => {
                    answers.fault = Some(cause);
                    break;
                }
            }
            cursor.lines += 1;
        }
        answers.is_utf8 = self.detects && is_utf8(&out[..cursor.written]);
    }

    fn commit(
        &self,
        _: Chunk<'_>,
        answers: &mut ChunkAnswers,
        state: &mut CasesState<'a>,
    ) -> Result<ControlFlow<()>> {
        if let Some(error) = answers.error.take() {
            return Err(error);
        }
        send(state.output, scratch(&mut answers.buffer, answers.cursor.written))?;
        state.lines += answers.cursor.lines;
        state.cases += answers.cursor.lines - answers.cursor.blank_lines;
        let Some(cause) = answers.fault.take() else { return Ok(ControlFlow::Continue(())) };
        let line = state.origin.lines_before()? + state.lines + 1;
        Err(Error::Input(InputError { line, case: Some(state.cases + 1), cause }))
    }

    fn align(&self, input: &Store<'_>, share: Range<u64>) -> Result<Range<u64>> {
        lines::align(input, share, |_| true)
    }
}
