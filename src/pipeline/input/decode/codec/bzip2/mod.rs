//! bzip2, a block at a time.
//!
//! Each block goes to a new decoder of the library, as the start of a stream of its own. That checks the
//! block's checksum, and the rest of the [framing](crate::pipeline::bzip2_format) is checked here. The
//! library can be neither reset nor started inside a stream.
//!
//! The library does not say where a block ends, but it writes nothing before. So it is fed up to the
//! next mark. If it then writes, the block has ended. If not, the mark was a part of the block. It takes only
//! whole bytes, so a file that is cut off within a byte of a block's end may lose that block.
//!
//! A call of the library that fails may not say what it wrote. So a call either reads or writes, and
//! each block is written in pieces of one size.

mod stream;

use bzip2::{Decompress, Error, Status};

pub(crate) use stream::StreamState;

use super::{Codec, CodecStep, DecodeBuffer, DecodeError, PartState};
use crate::pipeline::bzip2_format::{self as format, CHECKSUM_BITS, HEADER_LEN, MARK_BITS, Mark};

/// The most input of one step.
const STEP: usize = 8 << 10;
/// The most bytes that a mark touches.
const MARK_SPAN: usize = MARK_BITS / 8 + 1;

pub(super) struct Bzip2Codec {
    stream: StreamState,
    phase: Phase,
    /// The decoder of the current block.
    library: Option<Decompress>,
    /// The bits at the start of the input that it has had. Its last byte stays there, as the next mark
    /// may start in that.
    fed: usize,
    shifted: Vec<u8>,
    buffer: DecodeBuffer,
}

/// What comes next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Header,
    /// A mark starts in the input's first byte.
    Mark,
    /// The block's bits go to the library.
    Feeding,
    /// Its text comes out.
    Writing,
    /// A mark should start in the last byte that was fed.
    BlockEnd,
    /// Once the buffer has been read, the library's error.
    Failed(Error),
}

/// The bytes that a phase has read and the state that it leaves, or `None` if it needs more input.
type Progress = Result<Option<(usize, PartState)>, DecodeError>;

impl Codec for Bzip2Codec {
    fn decode(&mut self, input: &[u8], output: &mut [u8]) -> CodecStep {
        let progress = match self.phase {
            _ if !self.buffer.unread.is_empty() => Ok(Some((0, PartState::Writing))),
            Phase::Header => self.read_header(input),
            Phase::Mark => self.read_mark(input),
            Phase::Feeding => self.feed(input),
            Phase::Writing => self.write(),
            Phase::BlockEnd => self.end_block(input),
            Phase::Failed(error) => Err(error.into()),
        };
        let (read, state) = match progress {
            Ok(progress) => progress.unwrap_or((0, PartState::Reading)),
            Err(error) => (0, PartState::Failed(error)),
        };
        CodecStep { read, written: self.buffer.read(output), state }
    }

    fn bzip2_stream(&mut self) -> Option<&mut StreamState> {
        Some(&mut self.stream)
    }
}

impl Bzip2Codec {
    /// With a `level`, it starts at a block in a stream of that level.
    pub(super) fn new(level: Option<u8>) -> Self {
        let mut stream = StreamState::default();
        stream.start(level.unwrap_or_default(), level.is_some());
        Self {
            stream,
            phase: if level.is_some() { Phase::Mark } else { Phase::Header },
            library: None,
            fed: 0,
            shifted: Vec::new(),
            buffer: DecodeBuffer::new(32 << 10),
        }
    }

    fn read_header(&mut self, input: &[u8]) -> Progress {
        let agrees = |level: &u8| format::header(*level).iter().zip(input).all(|(a, b)| a == b);
        let level = (1..=9).find(agrees).ok_or(Error::DataMagic)?;
        if input.len() < HEADER_LEN + MARK_BITS / 8 {
            return Ok(None);
        }
        self.stream.start(level, false);
        let mark = Mark::at(input, 8 * HEADER_LEN).ok_or(Error::Data)?;
        Ok(self.go_to_mark(HEADER_LEN, mark))
    }

    /// Reads the bytes before the one in which `mark` starts.
    fn go_to_mark(&mut self, read: usize, mark: Mark) -> Option<(usize, PartState)> {
        self.phase = Phase::Mark;
        Some((read, if mark == Mark::Block { PartState::BeforeBlock } else { PartState::Writing }))
    }

    /// Begins a block, or ends the stream.
    fn read_mark(&mut self, input: &[u8]) -> Progress {
        let Some(span) = input.get(..MARK_SPAN) else { return Ok(None) };
        let (start, mark) = format::marks(span, 0).next().ok_or(Error::Data)?;
        let Some(checksum) = format::read_bits(input, start + MARK_BITS, CHECKSUM_BITS) else {
            return Ok(None);
        };
        if mark == Mark::Block {
            self.stream.add_block(checksum as u32);
            return self.start_block(input, start);
        }
        if !self.stream.end(checksum as u32) {
            return Err(DecodeError::Damaged("the checksum of its stream is wrong".into()));
        }
        self.phase = Phase::Header;
        Ok(Some(((start + MARK_BITS + CHECKSUM_BITS).div_ceil(8), PartState::Between)))
    }

    /// The library clears 400 KB for each level, which takes far longer than a small block does. So one
    /// that may end within a step is first tried at level 1.
    fn start_block(&mut self, input: &[u8], start: usize) -> Progress {
        if next_mark(input, start).is_some() {
            let progress = self.start_library(1, start).and_then(|()| self.feed(input));
            if self.phase != Phase::Feeding {
                return progress;
            }
        }
        self.start_library(self.stream.level(), start)?;
        self.feed(input)
    }

    fn start_library(&mut self, level: u8, start: usize) -> Result<(), DecodeError> {
        self.phase = Phase::Feeding;
        self.fed = start;
        let library = self.library.insert(Decompress::new(false));
        match library.decompress(&format::header(level), &mut [])? {
            Status::MemNeeded => Err(DecodeError::NoMemory),
            _ => Ok(()),
        }
    }

    /// Feeds the library no further than the byte in which the block may end.
    fn feed(&mut self, input: &[u8]) -> Progress {
        let available = input.len().min(STEP).saturating_sub(self.fed.div_ceil(8));
        let len = match next_mark(input, self.fed) {
            Some(mark) => (mark - self.fed).div_ceil(8),
            None if available == 0 => return Ok(None),
            // Any of the last bytes may start a mark whose rest has not come.
            None => available.saturating_sub(MARK_SPAN).max(1),
        };
        let fed = self.fed + 8 * self.give(input, len)?;
        let read = fed / 8 - 1;
        self.fed = fed - 8 * read;
        self.write()?;
        Ok(Some((read, PartState::Writing)))
    }

    /// Gives the library `len` more bytes, and returns how many it took.
    fn give(&mut self, input: &[u8], len: usize) -> Result<usize, Error> {
        let library = self.library.as_mut().ok_or(Error::Sequence)?;
        format::copy_bits(input, self.fed, len, &mut self.shifted);
        let before = library.total_in();
        library.decompress(&self.shifted, &mut [])?;
        Ok((library.total_in() - before) as usize)
    }

    /// Fills the buffer with the block's next piece of text, if it has one yet.
    fn write(&mut self) -> Progress {
        let library = self.library.as_mut().ok_or(Error::Sequence)?;
        let before = library.total_out();
        let status = library.decompress(&[], &mut self.buffer.bytes);
        self.buffer.unread = 0..(library.total_out() - before) as usize;
        self.phase = match status {
            Err(error) => Phase::Failed(error),
            Ok(_) if library.total_out() == 0 => Phase::Feeding,
            Ok(_) if self.buffer.unread.len() == self.buffer.bytes.len() => Phase::Writing,
            Ok(_) => Phase::BlockEnd,
        };
        Ok(Some((0, PartState::Writing)))
    }

    fn end_block(&mut self, input: &[u8]) -> Progress {
        let mut starts = self.fed - 7..=self.fed;
        let Some((start, mark)) = starts.find_map(|bit| Some((bit, Mark::at(input, bit)?))) else {
            let is_cut_short = 8 * input.len() < self.fed + MARK_BITS;
            return if is_cut_short { Ok(None) } else { Err(Error::Data.into()) };
        };
        // The library fails unless the block has ended at the very bit where the mark starts.
        self.give(input, MARK_BITS / 8 - 1)?;
        self.library = None;
        Ok(self.go_to_mark(start / 8, mark))
    }
}

/// The first bit of the next mark after the bit `after`, within one step.
fn next_mark(input: &[u8], after: usize) -> Option<usize> {
    let (start, _) = format::marks(&input[..input.len().min(STEP)], after + 1).next()?;
    Some(start)
}

impl From<Error> for DecodeError {
    fn from(error: Error) -> Self {
        Self::Damaged(error.to_string())
    }
}
