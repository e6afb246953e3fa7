//! bzip2. A call that fails may not say what it wrote, so each block is written in pieces of one
//! size, and by other calls than read it.

use bzip2::{Decompress, Status};

use super::staging::Staging;
use super::{Codec, Fault, State, Step};

pub(super) struct Bzip2 {
    decoder: Decompress,
    staging: Staging,
}

impl Bzip2 {
    pub(super) fn new() -> Self {
        Self { decoder: Decompress::new(false), staging: Staging::new(32 << 10) }
    }

    /// Decodes into the staging buffer, and says how much it read.
    fn stage(&mut self, input: &[u8]) -> usize {
        let Self { decoder, staging } = self;
        let (read_before, written_before) = (decoder.total_in(), decoder.total_out());
        let mut status = decoder.decompress(&[], &mut staging.bytes);
        let written = (decoder.total_out() - written_before) as usize;
        if status == Ok(Status::Ok) && written == 0 {
            status = decoder.decompress(input, &mut []);
        }
        let read = (decoder.total_in() - read_before) as usize;
        staging.unwritten = 0..written;
        staging.state = match status {
            Ok(Status::StreamEnd) => {
                *decoder = Decompress::new(false);
                State::Between
            }
            Ok(Status::MemNeeded) => State::Failed(Fault::NoMemory),
            Ok(_) => State::after(read + written),
            Err(error) => State::Failed(Fault::Damaged(error.to_string())),
        };
        read
    }
}

impl Codec for Bzip2 {
    fn decode(&mut self, input: &[u8], output: &mut [u8]) -> Step {
        let read = if self.staging.unwritten.is_empty() { self.stage(input) } else { 0 };
        self.staging.write(read, output)
    }
}
