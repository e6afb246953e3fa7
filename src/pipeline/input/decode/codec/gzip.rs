//! gzip, by sirocco. It keeps its history in the buffer that it writes to.

use sirocco::inflate::Decoder;

use super::staging::Staging;
use super::{Codec, Fault, State, Step};

pub(super) struct Gzip {
    decoder: Decoder,
    staging: Staging,
}

impl Gzip {
    pub(super) fn new() -> Self {
        Self { decoder: Decoder::new(sirocco::Format::Gzip), staging: Staging::new(256 << 10) }
    }

    /// Decodes into the staging buffer, and says how much it read.
    fn stage(&mut self, mut input: &[u8]) -> usize {
        let Staging { bytes, unwritten, state } = &mut self.staging;
        let mut start = if matches!(state, State::Between) { 0 } else { unwritten.end };
        if start == bytes.len() {
            start -= self.decoder.make_room(bytes);
        }
        loop {
            let before = self.decoder.clone();
            match self.decoder.decompress(input, bytes, false) {
                Ok(progress) => {
                    *unwritten = start..start + progress.output.len();
                    *state = match progress.done {
                        true => State::Between,
                        false => State::after(progress.consumed + unwritten.len()),
                    };
                    return progress.consumed;
                }
                // A call that fails does not say what it wrote, so the fault is approached in halves.
                Err(_) if input.len() > 1 => {
                    self.decoder = before;
                    input = &input[..input.len() / 2];
                }
                Err(error) => {
                    *state = State::Failed(Fault::Damaged(error.to_string()));
                    return 0;
                }
            }
        }
    }
}

impl Codec for Gzip {
    fn decode(&mut self, input: &[u8], output: &mut [u8]) -> Step {
        let read = if self.staging.unwritten.is_empty() { self.stage(input) } else { 0 };
        self.staging.write(read, output)
    }
}
