//! The job that shifts a whole text.

use std::io::Write;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::detect::{self, Detector, Suspect};
use super::encoding::{Encoding, Layout};
use super::utf8::is_utf8_around;
use super::{Shift, kernel};
use crate::pipeline::{Chunk, Cut, Job, JobInput, SecondPass, Store, scratch, send};
use crate::{Error, Input, Options, Output, Result};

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
        let (job, input) = self.prepare(input, options)?;
        let bytes = job.run_ordered(&input, Some(&mut output))?;
        Ok(Summary { bytes, cases: 0 })
    }

    /// Like [`run`](Self::run), but every thread writes its chunks to their places in the file.
    ///
    /// That takes [`Options::allow_mmap`], 16 MiB of input that is neither compressed nor double-byte,
    /// and a plain file on ext4, XFS, btrfs, tmpfs or overlayfs. Anything else is written in order.
    ///
    /// ```
    /// use vici::{Input, Options, Output, caesar::{Shift, Text}};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("out");
    /// // SAFETY: no other program knows the file.
    /// let options = unsafe { Options::new().allow_mmap() };
    /// let mut output = Output::create(&path)?;
    /// Text::new(Shift::new(1)).run_into(Input::from_bytes(&vec![b'a'; 20 << 20]), &mut output, &options)?;
    /// output.finish()?;
    /// assert!(std::fs::read(&path)? == vec![b'b'; 20 << 20]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for `run`.
    pub fn run_into(
        &self,
        input: Input<'_>,
        output: &mut Output,
        options: &Options,
    ) -> Result<Summary> {
        let (job, mut input) = self.prepare(input, options)?;
        let bytes = match job.run_placed(&mut input, output)? {
            Some(bytes) => bytes,
            None => job.run_ordered(&input, Some(output))?,
        };
        Ok(Summary { bytes, cases: 0 })
    }

    #[expect(unsafe_code)]
    fn prepare<'i, 'o>(
        &self,
        mut input: Input<'i>,
        options: &'o Options,
    ) -> Result<(TextJob<'o>, JobInput<'i>)> {
        let layout = self.encoding.layout(&mut input)?;
        let must_be_text = self.encoding == Encoding::Auto;
        if must_be_text {
            layout.check_text(0, &input.peek(1)?)?;
        }
        let detects = must_be_text && layout == Layout::Bytes;
        let job = TextJob { shift: self.shift, layout, must_be_text, detects, options };
        // SAFETY: the kernel takes any bytes, and only copies are validated or leave the job.
        let input = unsafe { JobInput::new(&job, input, options)?.mapped() };
        Ok((job, input))
    }
}

pub(super) type Writer<'a> = &'a mut (dyn Write + Send);

#[derive(Clone, Copy)]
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
    /// The detector will pass the rest of the input.
    is_rest_safe: bool,
    suspect: Option<Result<Suspect>>,
    error: Option<Error>,
}

impl<'a> TextJob<'a> {
    /// Writes each chunk to its place, and returns the bytes. `None`, with nothing written, if it cannot.
    ///
    /// Only text in order shows whether it is double-byte. So text that is not UTF-8 is checked in a pass
    /// of its own: before the shift if its start shows that, and otherwise after.
    fn run_placed(self, input: &mut JobInput<'_>, output: &mut Output) -> Result<Option<u64>> {
        // Where a double-byte character starts depends on all the bytes before it.
        if matches!(self.layout, Layout::DoubleByte(_)) {
            return Ok(None);
        }
        let len = input.bytes().map_or(0, <[u8]>::len);
        let Some(mut region) = output.region(len, self.options)? else { return Ok(None) };
        let check = |input: &JobInput<'_>| self.run_ordered(input, None);
        let checks_first = self.detects && self.detector(input, true)?.has_started();
        if checks_first {
            input.unmonitored(check)?;
        }
        let checks_after = AtomicBool::new(false);
        let text = input.bytes().unwrap_or_default();
        let shift = |offset: usize, from: &[u8], to: &mut [u8]| {
            if !(self.shift_into(from, to) && is_utf8_around(text, offset)) {
                checks_after.store(self.detects && !checks_first, Relaxed);
            }
        };
        if !input.run_placed(&mut region, &shift)? {
            return Ok(None);
        }
        if checks_after.into_inner() {
            input.unmonitored(check)?;
        }
        region.keep().map_err(Error::Write)?;
        Ok(Some(len as u64))
    }

    /// Writes the chunks in order, and returns the bytes. With no `output`, it only checks the text.
    fn run_ordered(self, input: &JobInput<'_>, mut output: Option<Writer<'a>>) -> Result<u64> {
        let mut detector = self.detector(input, self.detects && self.options.shard.is_some())?;
        let link = &mut |chunk: Chunk<'_>, shifted: &mut ShiftedChunk| {
            shifted.suspect = detector.link(chunk, shifted.is_utf8).transpose();
            shifted.is_rest_safe = detector.is_satisfied();
        };
        let work = &|chunk: Chunk<'_>, shifted: &mut ShiftedChunk| {
            if let Some(suspect) = shifted.suspect.take() {
                let check = |it: Suspect| {
                    it.check(self.options.simd, self.shift, chunk.offset, chunk.bytes)
                };
                shifted.error = suspect.and_then(check).err();
            }
        };
        input.run(&self, self.detects.then_some(SecondPass { link, work }), &mut output)
    }

    fn detector(self, input: &JobInput<'_>, reads_start: bool) -> Result<Detector> {
        Detector::new(self.options.simd, self.shift, input.origin(), reads_start)
    }

    /// Returns false if it `detects`, and the whole characters of `from` are not UTF-8.
    fn shift_into(self, from: &[u8], to: &mut [u8]) -> bool {
        if self.detects {
            return kernel::shift_utf8(self.options.simd, self.shift, from, to);
        }
        kernel::shift(self.options.simd, self.shift, self.layout, from, to);
        true
    }
}

impl<'a> Job for TextJob<'a> {
    type Product = ShiftedChunk;
    type State = Option<Writer<'a>>;

    fn cut(&self, bytes: &[u8]) -> Option<Cut> {
        Some(Cut::Between(match self.detects {
            true => detect::judgeable_len(bytes),
            false => self.layout.whole_len(bytes),
        }))
    }

    fn work(&self, chunk: Chunk<'_>, shifted: &mut ShiftedChunk) {
        let to = scratch(&mut shifted.buffer, chunk.bytes.len());
        shifted.is_utf8 = self.shift_into(chunk.bytes, to);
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
        match output {
            Some(output) => send(output, scratch(&mut shifted.buffer, chunk.bytes.len()))?,
            None if shifted.is_rest_safe => return Ok(ControlFlow::Break(())),
            None => {}
        }
        Ok(ControlFlow::Continue(()))
    }

    fn align(&self, input: &Store<'_>, share: Range<u64>) -> Result<Range<u64>> {
        let start = self.layout.next_character(input, share.start)?;
        Ok(start..self.layout.next_character(input, share.end)?)
    }
}
