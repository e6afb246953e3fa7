//! The job that shifts a whole text.

use std::io::Write;
use std::ops::{ControlFlow, Range};

use super::encoding::{Encoding, Layout};
use super::{Shift, kernel};
use crate::pipeline::{self, Chunk, Cut, Job, Store, scratch, send};
use crate::{Input, Options, Result};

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
    /// If reading or writing fails, or if a shard is asked of a stream. Any bytes are valid input.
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
        let job = TextJob { shift: self.shift, layout: self.encoding.layout(&mut input)?, options };
        // SAFETY: the kernel takes any bytes, and only its own copies leave the job.
        let bytes = unsafe { pipeline::run_mapped(&job, &mut output, input, options) }?;
        Ok(Summary { bytes, cases: 0 })
    }
}

pub(super) type Writer<'a> = &'a mut (dyn Write + Send);

struct TextJob<'a> {
    shift: Shift,
    layout: Layout,
    options: &'a Options,
}

impl<'a> Job for TextJob<'a> {
    type Product = Vec<u8>;
    type State = Writer<'a>;

    fn cut(&self, bytes: &[u8]) -> Option<Cut> {
        Some(Cut::Between(self.layout.whole_len(bytes)))
    }

    fn work(&self, chunk: Chunk<'_>, shifted: &mut Vec<u8>) {
        let to = scratch(shifted, chunk.bytes.len());
        kernel::shift(self.options.simd, self.shift, self.layout, chunk.bytes, to);
    }

    fn commit(
        &self,
        chunk: Chunk<'_>,
        shifted: &mut Vec<u8>,
        output: &mut Self::State,
    ) -> Result<ControlFlow<()>> {
        send(output, scratch(shifted, chunk.bytes.len())).map(ControlFlow::Continue)
    }

    fn align(&self, input: &Store<'_>, share: Range<u64>) -> Result<Range<u64>> {
        let start = self.layout.next_character(input, share.start)?;
        Ok(start..self.layout.next_character(input, share.end)?)
    }
}
