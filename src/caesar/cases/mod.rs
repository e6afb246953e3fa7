//! The job that answers one `n text` case a line.

mod answer;

use std::fmt;
use std::io::Write;
use std::ops::{ControlFlow, Range};

use answer::{Answerer, Answers};

use super::encoding::{Encoding, Layout};
use super::{Shift, Summary};
use crate::pipeline::lines;
use crate::pipeline::{Chunk, Cut, Job, Origin, SecondPass, Source, Store, scratch, send};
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
    /// written. Also if reading or writing fails, or if a shard is asked of a stream.
    pub fn run(
        &self,
        input: Input<'_>,
        mut output: impl Write + Send,
        options: &Options,
    ) -> Result<Summary> {
        self.run_dyn(input, &mut output, options)
    }

    #[expect(unsafe_code)]
    fn run_dyn(
        &self,
        mut input: Input<'_>,
        output: &mut (dyn Write + Send),
        options: &Options,
    ) -> Result<Summary> {
        let (input, layout) = match self.encoding {
            Encoding::Auto => (input.decode_utf16()?, Layout::Bytes),
            _ => match self.encoding.layout_of(&mut input)? {
                Layout::Utf16(order) => (input.decode_utf16_as(Some(order))?, Layout::Bytes),
                layout => (input, layout),
            },
        };
        let answerer = Answerer::new(&*self.shift_for, layout, options.simd);
        let job = Answering { answerer, layout };
        // SAFETY: lines are parsed as bytes, an error quotes a copy, and only copies leave the job.
        let source = unsafe { Source::new(&job, input, options)?.mapped() };
        let mut unfinished = None;
        let second_pass = SecondPass {
            link: &mut |_, answers: &mut Answers| answers.link(&mut unfinished),
            work: &|chunk, answers| job.answerer.answer_head(chunk, answers),
        };
        let mut done = Done { origin: source.origin(), output, lines: 0, cases: 0 };
        let bytes = source.run(&job, Some(second_pass), &mut done)?;
        if unfinished.is_some() {
            send(done.output, b"\n")?;
        }
        Ok(Summary { bytes, cases: done.cases })
    }
}

struct Answering<'a> {
    answerer: Answerer<'a>,
    layout: Layout,
}

/// What has been committed.
struct Done<'a> {
    origin: Origin<'a>,
    output: &'a mut (dyn Write + Send),
    lines: u64,
    cases: u64,
}

impl<'a> Job for Answering<'a> {
    type Product = Answers;
    type State = Done<'a>;

    fn cut(&self, bytes: &[u8]) -> Option<Cut> {
        match lines::cut_any_length(bytes)? {
            Cut::Inside(len) => Some(Cut::Inside(self.layout.whole_len(&bytes[..len]))),
            between => Some(between),
        }
    }

    fn work(&self, chunk: Chunk<'_>, answers: &mut Answers) {
        self.answerer.answer(chunk, answers);
    }

    fn commit(
        &self,
        _: Chunk<'_>,
        answers: &mut Answers,
        done: &mut Done<'a>,
    ) -> Result<ControlFlow<()>> {
        send(done.output, scratch(&mut answers.buffer, answers.len))?;
        done.lines += answers.lines;
        done.cases += answers.cases;
        let Some(cause) = answers.fault.take() else { return Ok(ControlFlow::Continue(())) };
        let line = done.origin.lines_before()? + done.lines + 1;
        Err(Error::Input(InputError { line, case: Some(done.cases + 1), cause }))
    }

    fn align(&self, input: &Store<'_>, share: Range<u64>) -> Result<Range<u64>> {
        lines::align(input, share, |_| true)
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
