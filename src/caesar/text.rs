//! The job that shifts a whole text.

use std::io::Write;
use std::marker::PhantomData;
use std::ops::{ControlFlow, Range};

use super::encoding::{Encoding, Layout};
use super::{Shift, kernel};
use crate::pipeline::{self, Chunk, Cut, Job, Store, scratch, send};
use crate::{Input, Options, Result, SimdLevel};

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
        mut input: Input<'_>,
        mut output: impl Write + Send,
        options: &Options,
    ) -> Result<Summary> {
        let layout = self.encoding.layout_of(&mut input)?;
        let job = Shifting { shift: self.shift, layout, simd: options.simd, output: PhantomData };
        let bytes = job.run(input, &mut output, options)?;
        Ok(Summary { bytes, cases: 0 })
    }
}

struct Shifting<'a> {
    shift: Shift,
    layout: Layout,
    simd: SimdLevel,
    output: PhantomData<&'a ()>,
}

impl<'a> Shifting<'a> {
    #[expect(unsafe_code)]
    fn run(
        &self,
        input: Input<'_>,
        mut output: &'a mut (dyn Write + Send),
        options: &Options,
    ) -> Result<u64> {
        // SAFETY: the kernel takes any bytes, and only its own copies leave the job.
        unsafe { pipeline::run_mapped(self, &mut output, input, options) }
    }
}

impl<'a> Job for Shifting<'a> {
    type Product = Vec<u8>;
    type State = &'a mut (dyn Write + Send);

    fn cut(&self, bytes: &[u8]) -> Option<Cut> {
        Some(Cut::Between(self.layout.whole_len(bytes)))
    }

    fn work(&self, chunk: Chunk<'_>, shifted: &mut Vec<u8>) {
        let to = scratch(shifted, chunk.bytes.len());
        kernel::shift(self.simd, self.shift, self.layout, chunk.bytes, to);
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
        Ok(next_character(input, self.layout, share.start)?
            ..next_character(input, self.layout, share.end)?)
    }
}

/// The first offset from `offset` on where a character starts.
pub(super) fn next_character(store: &Store<'_>, layout: Layout, offset: u64) -> Result<u64> {
    // An even size, so that a window that holds only possible leads changes nothing.
    const WINDOW: u64 = 4096;
    let inside = match layout {
        Layout::Bytes => false,
        Layout::Utf16(_) => offset % 2 == 1,
        Layout::DoubleByte(leads) => {
            let (mut end, mut buffer) = (offset, Vec::new());
            loop {
                let start = end.saturating_sub(WINDOW);
                let before = store.read(start..end, &mut buffer)?;
                if start == 0 || !before.iter().all(|&byte| leads.contains(byte)) {
                    break leads.is_open(before);
                }
                end = start;
            }
        }
    };
    Ok(store.len().min(offset + u64::from(inside)))
}
