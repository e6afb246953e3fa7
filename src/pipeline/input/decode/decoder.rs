//! Decodes the parts of an input one after another.

use std::io::{self, BufRead, BufReader, Read};

use super::codec::{self, Codec, Fault, Mode, State};
use crate::pipeline::Compression;
use crate::pipeline::input::stream::Reader;

/// Decodes every part. Damage, a cut-off end and trailing junk are errors.
pub(in crate::pipeline::input) struct Decoder<'a> {
    format: Compression,
    pub(super) mode: Mode,
    codec: Box<dyn Codec>,
    state: State,
    input: BufReader<Reader<'a>>,
    /// Of the next compressed byte.
    pub(super) offset: u64,
    /// Where the current part starts. Between two, it is where the last one ended.
    pub(super) part_start: u64,
    /// The bytes that have been decoded of that part.
    pub(super) part_len: u64,
    /// The input has ended, after a whole part.
    pub(super) has_ended: bool,
}

impl<'a> Decoder<'a> {
    pub(in crate::pipeline::input) fn new(
        format: Compression,
        reader: Reader<'a>,
    ) -> io::Result<Self> {
        Self::starting_at(0, format, Mode::AnyWindow, reader)
    }

    /// For a `reader` that starts with a part, `offset` bytes into its file.
    pub(super) fn starting_at(
        offset: u64,
        format: Compression,
        mode: Mode,
        reader: Reader<'a>,
    ) -> io::Result<Self> {
        Ok(Self {
            format,
            mode,
            codec: codec::new(format, mode)?,
            state: State::Between,
            input: BufReader::with_capacity(128 << 10, reader),
            offset,
            part_start: offset,
            part_len: 0,
            has_ended: false,
        })
    }

    /// Whether a part may start at the next byte. Only xz allows padding before one, in fours.
    pub(super) fn is_at_start(&self) -> bool {
        let padding = self.offset - self.part_start;
        let is_allowed = match self.format {
            Compression::Xz => padding.is_multiple_of(4),
            _ => padding == 0,
        };
        matches!(self.state, State::Between) && is_allowed
    }

    /// Whether it has failed for want of memory or threads.
    pub(super) fn lacks_room(&self) -> bool {
        matches!(self.state, State::Failed(Fault::LargeWindow | Fault::NoMemory))
    }

    /// Does a short piece of work, and says how much it wrote, which may be nothing. It stops at the
    /// end of each part. A step that fails can be repeated.
    pub(super) fn step(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let input = match &self.state {
            State::Between => return self.find_part().map(|()| 0),
            State::Reading => self.input.fill_buf()?,
            State::Writing => self.input.buffer(),
            State::Failed(fault) => return Err(self.error(fault)),
        };
        let step = self.codec.decode(input, output);
        self.consume(step.read);
        self.part_len += step.written as u64;
        let is_stuck = matches!(self.state, State::Reading) && step.read + step.written == 0;
        self.state = match step.state {
            State::Reading if is_stuck => State::Failed(Fault::CutOff),
            State::Between => {
                self.part_start = self.offset;
                self.part_len = 0;
                State::Between
            }
            state => state,
        };
        Ok(step.written)
    }

    /// Zeros are padding after an xz stream, and after the last gzip member, as a tape leaves them.
    fn find_part(&mut self) -> io::Result<()> {
        let has_padding = matches!(self.format, Compression::Gzip | Compression::Xz);
        let input = self.input.fill_buf()?;
        let zeros = input.iter().take_while(|&&byte| has_padding && byte == 0).count();
        match input.first().copied() {
            Some(_) if zeros > 0 => self.consume(zeros),
            Some(first) if self.is_at_start() && self.format.may_start(first) => {
                self.part_start = self.offset;
                self.state = State::Reading;
            }
            None if self.is_at_start() || self.format == Compression::Gzip => self.has_ended = true,
            _ => self.state = State::Failed(Fault::Junk),
        }
        Ok(())
    }

    fn consume(&mut self, len: usize) {
        self.input.consume(len);
        self.offset += len as u64;
    }

    fn error(&self, fault: &Fault) -> io::Error {
        use io::ErrorKind::{InvalidData, Other, OutOfMemory, UnexpectedEof};
        let Self { format, part_start, .. } = self;
        let part = match format {
            Compression::Gzip => "member",
            Compression::Zstd => "frame",
            Compression::Xz | Compression::Bzip2 => "stream",
        };
        let part = format!("the {format} {part} at byte {part_start}");
        let (kind, message) = match fault {
            Fault::Damaged(cause) => (InvalidData, format!("{part} is damaged ({cause})")),
            Fault::CutOff => (UnexpectedEof, format!("{part} is cut off")),
            Fault::Junk => (
                InvalidData,
                format!("junk after the {format} data, which ends at byte {part_start}"),
            ),
            Fault::LargeWindow => {
                let (window, command) = match format {
                    Compression::Xz => ("xz dictionary", "xz -dc"),
                    _ => ("zstd window", "zstd -dc --long=31"),
                };
                let remedy = format!("pipe `{command}` in instead");
                (Other, format!("its {window} is over the limit of 128 MiB; {remedy}"))
            }
            Fault::NoMemory => (OutOfMemory, format!("not enough memory to decode {part}")),
        };
        io::Error::new(kind, message)
    }
}

impl Read for Decoder<'_> {
    /// Once it has something to return, it waits for no more input.
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        fill(into, |rest, filled| {
            let would_wait =
                self.input.buffer().is_empty() && !matches!(self.state, State::Writing);
            if self.has_ended || (filled > 0 && would_wait) {
                return None;
            }
            Some(self.step(rest))
        })
    }
}

/// Calls `step` with the rest of `into` and the length before that, until it is full or `step` gives
/// `None`. An error after some bytes is left for the next call, where the step fails again.
pub(super) fn fill(
    into: &mut [u8],
    mut step: impl FnMut(&mut [u8], usize) -> Option<io::Result<usize>>,
) -> io::Result<usize> {
    let mut filled = 0;
    while filled < into.len() {
        match step(&mut into[filled..], filled) {
            Some(Ok(written)) => filled += written,
            Some(Err(error)) if filled == 0 => return Err(error),
            Some(Err(_)) | None => break,
        }
    }
    Ok(filled)
}
