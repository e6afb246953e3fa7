//! gzip, by sirocco, which inflates twice as fast as flate2 but cannot deflate with a dictionary. It
//! keeps its history in the buffer that it writes to, so it cannot be given the caller's.

use sirocco::inflate::Decoder as Inflater;

use super::{Codec, CodecStep, DecodeBuffer, DecodeError, PartState};

pub(super) struct GzipCodec {
    inflater: Inflater,
    buffer: DecodeBuffer,
    /// The inflater's state, which is reported once the buffer has been read.
    state: PartState,
}

impl Codec for GzipCodec {
    fn decode(&mut self, input: &[u8], output: &mut [u8]) -> CodecStep {
        let read = if self.buffer.unread.is_empty() { self.refill(input) } else { 0 };
        let written = self.buffer.read(output);
        let is_drained = self.buffer.unread.is_empty();
        let state = if is_drained { self.state.clone() } else { PartState::Writing };
        CodecStep { read, written, state }
    }
}

impl GzipCodec {
    pub(super) fn new() -> Self {
        let inflater = Inflater::new(sirocco::Format::Gzip);
        Self { inflater, buffer: DecodeBuffer::new(256 << 10), state: PartState::Between }
    }

    /// Decodes into the buffer, sets the state, and returns how much input it took.
    fn refill(&mut self, mut input: &[u8]) -> usize {
        let Self { inflater, buffer, state } = self;
        let mut start = if *state == PartState::Between { 0 } else { buffer.unread.end };
        if start == buffer.bytes.len() {
            start -= inflater.make_room(&mut buffer.bytes);
        }
        loop {
            let before = inflater.clone();
            match inflater.decompress(input, &mut buffer.bytes, false) {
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
                    *inflater = before;
                    input = &input[..input.len() / 2];
                }
                Err(error) => {
                    *state = PartState::Failed(DecodeError::Damaged(error.to_string()));
                    return 0;
                }
            }
        }
    }
}
