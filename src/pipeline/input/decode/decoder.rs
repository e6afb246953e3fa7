//! Decodes the parts of an input one after another.

use std::io::{self, Read};

use super::buffer::DecodeBuffer;
use super::codec::{self, Codec, CodecMode, DecodeError, PartState};
use crate::pipeline::Compression;
use crate::pipeline::input::container::{BGZF_HEAD, is_bgzf};
use crate::pipeline::input::stream::BoxedReader;

/// Decodes every part. Damage, a cut-off end and trailing junk are errors.
pub(crate) struct Decoder<'a> {
    format: Compression,
    pub(super) mode: CodecMode,
    codec: Box<dyn Codec>,
    state: PartState,
    reader: BoxedReader<'a>,
    input: DecodeBuffer,
    /// The offset of the next compressed byte.
    pub(super) offset: u64,
    /// Where the current part starts. Between two, it is where the last one ended.
    pub(super) part_start: u64,
    /// The bytes that have been decoded of that part.
    pub(super) part_len: u64,
    /// Its first compressed bytes.
    part_head: Vec<u8>,
    /// The last part was a BGZF member with text, and such a file ends with an empty one.
    needs_end_marker: bool,
    /// The current part is a bzip2 block, and not the header before one.
    is_in_block: bool,
}

impl<'a> Decoder<'a> {
    pub(crate) fn new(format: Compression, reader: BoxedReader<'a>) -> io::Result<Self> {
        Self::with_offset(0, format, CodecMode::AnyWindow, reader)
    }

    /// For a `reader` that starts with a part, `offset` bytes into its file.
    pub(super) fn with_offset(
        offset: u64,
        format: Compression,
        mode: CodecMode,
        reader: BoxedReader<'a>,
    ) -> io::Result<Self> {
        let is_in_block = matches!(mode, CodecMode::InStream(_));
        Ok(Self {
            format,
            mode,
            codec: codec::new(format, mode)?,
            state: if is_in_block { PartState::BeforeBlock } else { PartState::Between },
            reader,
            input: DecodeBuffer::new(128 << 10),
            offset,
            part_start: offset,
            part_len: 0,
            part_head: Vec::new(),
            needs_end_marker: false,
            is_in_block,
        })
    }

    /// Whether a part may start at the next byte. Only xz allows padding before one, in fours.
    pub(super) fn may_start_part(&self) -> bool {
        let padding = self.offset - self.part_start;
        let is_allowed = match self.format {
            Compression::Xz => padding.is_multiple_of(4),
            _ => padding == 0,
        };
        matches!(self.state, PartState::Between | PartState::BeforeBlock) && is_allowed
    }

    /// The mode for a speculation. One in a bzip2 stream guesses that the level stays the same.
    pub(super) fn speculation_mode(&mut self) -> CodecMode {
        let level = self.codec.bzip2_stream().map(|stream| stream.level());
        level.map_or(CodecMode::SmallWindow, CodecMode::InStream)
    }

    /// Makes this, which began as a speculation, go on from the decoder that has come to where it began.
    /// Returns false if it cannot.
    pub(super) fn follow(&mut self, before: &mut Self) -> bool {
        self.mode = before.mode;
        let has_memory = !self.lacks_memory();
        match (self.codec.bzip2_stream(), before.codec.bzip2_stream()) {
            (Some(stream), Some(earlier)) => {
                before.state == PartState::BeforeBlock && has_memory && stream.follow(earlier)
            }
            _ => true,
        }
    }

    pub(super) fn has_ended(&self) -> bool {
        self.state == PartState::Ended
    }

    /// Whether it has failed for want of memory or threads.
    pub(super) fn lacks_memory(&self) -> bool {
        matches!(self.state, PartState::Failed(DecodeError::LargeWindow | DecodeError::NoMemory))
    }

    /// Does a short piece of work, and says how much it wrote, which may be nothing. It stops at the
    /// end of each part. A step that fails can be repeated.
    pub(super) fn step(&mut self, output: &mut [u8]) -> io::Result<usize> {
        match &self.state {
            PartState::Between => return self.find_part().map(|()| 0),
            PartState::Ended => return Ok(0),
            PartState::Failed(error) => return Err(self.describe(error)),
            _ => {}
        }
        let has_no_more = self.needs_input() && self.input.refill(&mut self.reader)? == 0;
        let input = self.input.peek();
        let step = self.codec.decode(input, output);
        let room = BGZF_HEAD - self.part_head.len();
        self.part_head.extend(input.iter().take(step.read.min(room)));
        self.consume(step.read);
        self.part_len += step.written as u64;
        let is_stuck = step.state == PartState::Reading && step.read + step.written == 0;
        self.state = match step.state {
            _ if is_stuck && has_no_more => PartState::Failed(DecodeError::CutOff),
            _ if is_stuck => PartState::Stuck,
            state @ (PartState::Between | PartState::BeforeBlock) => {
                self.needs_end_marker = is_bgzf(&self.part_head) && self.part_len > 0;
                self.is_in_block = state == PartState::BeforeBlock;
                self.part_head.clear();
                self.part_start = self.offset;
                self.part_len = 0;
                state
            }
            state => state,
        };
        Ok(step.written)
    }

    /// Whether the next step reads more input.
    fn needs_input(&self) -> bool {
        match self.state {
            PartState::Between | PartState::Reading => self.input.unread.is_empty(),
            _ => self.state == PartState::Stuck,
        }
    }

    /// Zeros are padding after an xz stream, and after the last gzip member, as a tape leaves them.
    fn find_part(&mut self) -> io::Result<()> {
        let has_padding = matches!(self.format, Compression::Gzip | Compression::Xz);
        if self.needs_input() {
            self.input.refill(&mut self.reader)?;
        }
        let input = self.input.peek();
        let zeros = input.iter().take_while(|&&byte| has_padding && byte == 0).count();
        match input.first().copied() {
            Some(_) if zeros > 0 => self.consume(zeros),
            Some(first) if self.may_start_part() && self.format.may_start(first) => {
                self.part_start = self.offset;
                self.state = PartState::Reading;
            }
            None if self.needs_end_marker => {
                self.state = PartState::Failed(DecodeError::NoEndMarker);
            }
            None if self.may_start_part() || self.format == Compression::Gzip => {
                self.state = PartState::Ended
            }
            _ => self.state = PartState::Failed(DecodeError::Junk),
        }
        Ok(())
    }

    fn consume(&mut self, len: usize) {
        self.input.unread.start += len;
        self.offset += len as u64;
    }

    fn describe(&self, error: &DecodeError) -> io::Error {
        use io::ErrorKind::{InvalidData, Other, OutOfMemory, UnexpectedEof};
        let Self { format, part_start, .. } = self;
        let part = match format {
            Compression::Gzip => "member",
            Compression::Zstd => "frame",
            Compression::Bzip2 if self.is_in_block => "block",
            Compression::Xz | Compression::Bzip2 => "stream",
        };
        let part = format!("the {format} {part} at byte {part_start}");
        let (kind, message) = match error {
            DecodeError::Damaged(cause) => (InvalidData, format!("{part} is damaged ({cause})")),
            DecodeError::CutOff => (UnexpectedEof, format!("{part} is cut off")),
            DecodeError::NoEndMarker => (
                UnexpectedEof,
                format!("the BGZF data is cut off: it has no end marker at byte {part_start}"),
            ),
            DecodeError::UnknownCheck => (
                InvalidData,
                format!("{part} has a check of an unknown kind, so damage would not show"),
            ),
            DecodeError::Junk => (
                InvalidData,
                format!("junk after the {format} data, which ends at byte {part_start}"),
            ),
            DecodeError::LargeWindow => {
                let (window, command) = match format {
                    Compression::Xz => ("xz dictionary", "xz -dc"),
                    _ => ("zstd window", "zstd -dc --long=31"),
                };
                let remedy = format!("pipe `{command}` in instead");
                (Other, format!("its {window} is over the limit of 128 MiB; {remedy}"))
            }
            DecodeError::NoMemory => (OutOfMemory, format!("not enough memory to decode {part}")),
        };
        io::Error::new(kind, message)
    }
}

impl Read for Decoder<'_> {
    /// Once it has something to return, it waits for no more input.
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        fill(into, |rest, filled| {
            if self.has_ended() || (filled > 0 && self.needs_input()) {
                return Ok(None);
            }
            self.step(rest).map(Some)
        })
    }
}

/// Calls `step` with the rest of `into` and the length before that, until it is full or `step` gives
/// `None`. An error after some bytes is left for the next call, where the step fails again.
pub(super) fn fill(
    into: &mut [u8],
    mut step: impl FnMut(&mut [u8], usize) -> io::Result<Option<usize>>,
) -> io::Result<usize> {
    let mut filled = 0;
    while filled < into.len() {
        match step(&mut into[filled..], filled) {
            Ok(Some(written)) => filled += written,
            Err(error) if filled == 0 => return Err(error),
            Err(_) | Ok(None) => break,
        }
    }
    Ok(filled)
}
