//! The job that shifts a whole text.

use std::io::Write;

use super::encoding::{Encoding, Layout};
use super::{Shift, kernel};
use crate::pipeline::{Cut, Source, Store, scratch, send};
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
        mut input: Input<'_>,
        mut output: impl Write + Send,
        options: &Options,
    ) -> Result<Summary> {
        self.run_dyn(self.encoding.layout_of(&mut input)?, input, &mut output, options)
    }

    fn run_dyn(
        &self,
        layout: Layout,
        input: Input<'_>,
        output: &mut (dyn Write + Send),
        options: &Options,
    ) -> Result<Summary> {
        let source = Source::new(input, options, |store, range| {
            Ok(next_character(store, layout, range.start)?
                ..next_character(store, layout, range.end)?)
        })?;
        let bytes = source.run(
            |bytes| Some(Cut::Between(layout.whole_len(bytes))),
            |chunk, shifted: &mut Vec<u8>| {
                let to = scratch(shifted, chunk.bytes.len());
                kernel::shift(options.simd, self.shift, layout, chunk.bytes, to);
            },
            |chunk, shifted| send(output, scratch(shifted, chunk.bytes.len())),
        )?;
        Ok(Summary { bytes, cases: 0 })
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
