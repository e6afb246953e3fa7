//! The job that shifts a whole text.

use std::io::Write;
use std::ops::{ControlFlow, Range};

use super::detect::{self, Detector, Suspect};
use super::encoding::{Encoding, Layout};
use super::{Shift, kernel};
use crate::pipeline::{Chunk, Cut, Job, JobInput, SecondPass, Store, scratch, send};
use crate::{Error, Input, Options, Result};

/// The job that shifts a whole input. The output is exactly as long.
///
/// ```
/// use vici::{Input, Options, caesar::{Shift, Text}};
///
/// let mut output = Vec::new();
/// Text::new(Shift::new(13)).run(Input::from_bytes(b"Veni, vidi"), &mut output, &Options::new())?;
/// assert_eq!(output, b"Irav, ivqv");
/// # Ok::<(), vici::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Text {
    shift: Shift,
    encoding: Encoding,
}

/// What a Caesar job did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The bytes taken in, after decompression.
    pub bytes: u64,
    /// The cases answered. A whole text has none.
    pub cases: u64,
}

impl Text {
    /// A job with [`Encoding::Auto`].
    pub fn new(shift: Shift) -> Self {
        Self { shift, encoding: Encoding::Auto }
    }

    /// Takes the input to be in this encoding.
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// Shifts `input` into `output`, which is flushed after each chunk.
    ///
    /// # Errors
    ///
    /// If reading or writing fails, or if a shard is asked of a stream. Under [`Encoding::Auto`], also
    /// [`Error::NotText`] and [`Error::DoubleByte`]. Under any other, all bytes are valid input.
    pub fn run(
        &self,
        input: Input<'_>,
        mut output: impl Write + Send,
        options: &Options,
    ) -> Result<Summary> {
        self.run_dyn(input, &mut output, options)
    }

    #[expect(unsafe_code)]
    fn run_dyn<'a>(
        &self,
        mut input: Input,
        mut output: Writer<'a>,
        options: &'a Options,
    ) -> Result<Summary> {
        let layout = self.encoding.layout(&mut input)?;
        let must_be_text = self.encoding == Encoding::Auto;
        if must_be_text {
            layout.check_text(0, &input.peek(1)?)?;
        }
        let detects = must_be_text && layout == Layout::Bytes;
        let job = TextJob { shift: self.shift, layout, must_be_text, detects, options };
        // SAFETY: the kernel takes any bytes, and only copies are validated or leave the job.
        let input = unsafe { JobInput::new(&job, input, options)?.mapped() };
        let is_shard = detects && options.shard.is_some();
        let mut detector = Detector::new(options.simd, self.shift, input.origin(), is_shard)?;
        let link = &mut |chunk: Chunk<'_>, shifted: &mut ShiftedChunk| {
            shifted.suspect = detector.link(chunk, shifted.is_utf8).transpose();
        };
        let work = &|chunk: Chunk<'_>, shifted: &mut ShiftedChunk| {
            if let Some(suspect) = shifted.suspect.take() {
                let check =
                    |it: Suspect| it.check(options.simd, self.shift, chunk.offset, chunk.bytes);
                shifted.error = suspect.and_then(check).err();
            }
        };
        let bytes = input.run(&job, detects.then_some(SecondPass { link, work }), &mut output)?;
        Ok(Summary { bytes, cases: 0 })
    }
}

pub(super) type Writer<'a> = &'a mut (dyn Write + Send);

struct TextJob<'a> {
    shift: Shift,
    layout: Layout,
    must_be_text: bool,
    /// The bytes may turn out to be double-byte text.
    detects: bool,
    options: &'a Options,
}

#[derive(Default)]
struct ShiftedChunk {
    buffer: Vec<u8>,
    is_utf8: bool,
    suspect: Option<Result<Suspect>>,
    error: Option<Error>,
}

impl<'a> Job for TextJob<'a> {
    type Product = ShiftedChunk;
    type State = Writer<'a>;

    fn cut(&self, bytes: &[u8]) -> Option<Cut> {
        Some(Cut::Between(match self.detects {
            true => detect::judgeable_len(bytes),
            false => self.layout.whole_len(bytes),
        }))
    }

    fn work(&self, chunk: Chunk<'_>, shifted: &mut ShiftedChunk) {
        let to = scratch(&mut shifted.buffer, chunk.bytes.len());
        match self.detects {
            true => {
                shifted.is_utf8 = kernel::shift_utf8(self.options.simd, self.shift, chunk.bytes, to)
            }
            false => kernel::shift(self.options.simd, self.shift, self.layout, chunk.bytes, to),
        }
    }

    fn commit(
        &self,
        chunk: Chunk<'_>,
        shifted: &mut ShiftedChunk,
        output: &mut Self::State,
    ) -> Result<ControlFlow<()>> {
        if self.must_be_text {
            self.layout.check_text(chunk.offset, chunk.bytes)?;
        }
        if let Some(error) = shifted.error.take() {
            return Err(error);
        }
        send(output, scratch(&mut shifted.buffer, chunk.bytes.len())).map(ControlFlow::Continue)
    }

    fn align(&self, input: &Store<'_>, share: Range<u64>) -> Result<Range<u64>> {
        let start = self.layout.next_character(input, share.start)?;
        Ok(start..self.layout.next_character(input, share.end)?)
    }
}
