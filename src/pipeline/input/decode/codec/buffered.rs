//! gzip and bzip2, whose libraries cannot be given the caller's buffer.

use std::ops::Range;

use bzip2::{Decompress, Status};
use sirocco::inflate::Decoder as Inflater;

use super::{Codec, CodecStep, DecodeError, PartState};

/// Decoded bytes that wait to be copied out.
pub(crate) struct DecodeBuffer {
    pub(crate) bytes: Vec<u8>,
    pub(crate) unread: Range<usize>,
}

impl DecodeBuffer {
    pub(crate) fn read(&mut self, into: &mut [u8]) -> usize {
        let len = self.unread.len().min(into.len());
        into[..len].copy_from_slice(&self.bytes[self.unread.start..][..len]);
        self.unread.start += len;
        len
    }
}

struct BufferedCodec<D> {
    decoder: D,
    buffer: DecodeBuffer,
    /// The decoder's state, which is reported once the buffer has been read.
    state: PartState,
    /// Decodes into the buffer, sets the state, and returns how much input it took.
    refill: fn(&mut Self, &[u8]) -> usize,
}

impl<D: Send> Codec for BufferedCodec<D> {
    fn decode(&mut self, input: &[u8], output: &mut [u8]) -> CodecStep {
        let read = if self.buffer.unread.is_empty() { (self.refill)(self, input) } else { 0 };
        let written = self.buffer.read(output);
        let is_drained = self.buffer.unread.is_empty();
        let state = if is_drained { self.state.clone() } else { PartState::Writing };
        CodecStep { read, written, state }
    }
}

/// sirocco keeps its history in the buffer that it writes to.
pub(super) fn gzip() -> impl Codec {
    let decoder = Inflater::new(sirocco::Format::Gzip);
    let buffer = DecodeBuffer { bytes: vec![0; 256 << 10], unread: 0..0 };
    BufferedCodec { decoder, buffer, state: PartState::Between, refill: refill_gzip }
}

fn refill_gzip(codec: &mut BufferedCodec<Inflater>, mut input: &[u8]) -> usize {
    let BufferedCodec { decoder, buffer, state, .. } = codec;
    let mut start = if *state == PartState::Between { 0 } else { buffer.unread.end };
    if start == buffer.bytes.len() {
        start -= decoder.make_room(&mut buffer.bytes);
    }
    loop {
        let before = decoder.clone();
        match decoder.decompress(input, &mut buffer.bytes, false) {
            Ok(progress) => {
                buffer.unread = start..start + progress.output.len();
                *state = match progress.done {
                    true => PartState::Between,
                    false => PartState::after(progress.consumed + buffer.unread.len()),
                };
                return progress.consumed;
            }
            // A call that fails does not say what it wrote, so the damage is found by bisection.
            Err(_) if input.len() > 1 => {
                *decoder = before;
                input = &input[..input.len() / 2];
            }
            Err(error) => {
                *state = PartState::Failed(DecodeError::Damaged(error.to_string()));
                return 0;
            }
        }
    }
}

/// A call of bzip2 that fails may not say what it wrote. So a call either reads or writes, and each
/// block is written in pieces of one size.
pub(super) fn bzip2() -> impl Codec {
    let decoder = Decompress::new(false);
    let buffer = DecodeBuffer { bytes: vec![0; 32 << 10], unread: 0..0 };
    BufferedCodec { decoder, buffer, state: PartState::Between, refill: refill_bzip2 }
}

fn refill_bzip2(codec: &mut BufferedCodec<Decompress>, input: &[u8]) -> usize {
    let BufferedCodec { decoder, buffer, state, .. } = codec;
    let read_before = decoder.total_in();
    let written_before = decoder.total_out();
    let mut status = decoder.decompress(&[], &mut buffer.bytes);
    let written = (decoder.total_out() - written_before) as usize;
    if status == Ok(Status::Ok) && written == 0 {
        status = decoder.decompress(input, &mut []);
    }
    let read = (decoder.total_in() - read_before) as usize;
    buffer.unread = 0..written;
    *state = match status {
        Ok(Status::StreamEnd) => {
            *decoder = Decompress::new(false);
            PartState::Between
        }
        Ok(Status::MemNeeded) => PartState::Failed(DecodeError::NoMemory),
        Ok(_) => PartState::after(read + written),
        Err(error) => PartState::Failed(DecodeError::Damaged(error.to_string())),
    };
    read
}
