//! xz, by liblzma. The blocks of one stream are decoded on its threads, because only the library checks
//! them against the stream's index.

use liblzma::stream::{Action, Error, MtStreamBuilder, Status, Stream, TELL_UNSUPPORTED_CHECK};

use super::{Codec, CodecMode, CodecStep, DecodeError, PartState};
use crate::pipeline::memory;

/// More than a decoder takes beside its dictionary.
const OVERHEAD: u64 = 1 << 20;
/// Two blocks of the default level, and a dictionary. Larger blocks get fewer threads, or none.
const PER_THREAD: u64 = 64 << 20;

pub(super) fn new(mode: CodecMode) -> Result<Stream, Error> {
    let limit = (1 << mode.window_log()) + OVERHEAD;
    let CodecMode::Threads(threads) = mode else { return single_threaded(limit) };
    let for_threads = memory::max_for_xz().min(threads as u64 * PER_THREAD);
    let mut builder = MtStreamBuilder::new();
    builder.threads(threads as u32).memlimit_threading(for_threads).memlimit_stop(u64::MAX);
    let mut stream = builder.decoder()?;
    // Given to the builder, this would limit the threads' memory too.
    stream.set_memlimit(limit)?;
    Ok(stream)
}

/// Every stream is begun by one of these, so the threads get none whose check is unknown.
fn single_threaded(memory_limit: u64) -> Result<Stream, Error> {
    Stream::new_stream_decoder(memory_limit, TELL_UNSUPPORTED_CHECK)
}

impl Codec for Stream {
    fn decode(&mut self, input: &[u8], output: &mut [u8]) -> CodecStep {
        let read_before = self.total_in();
        let written_before = self.total_out();
        let status = self.process(input, output, Action::Run);
        let read = (self.total_in() - read_before) as usize;
        let written = (self.total_out() - written_before) as usize;
        let state = status.and_then(|status| {
            if status == Status::StreamEnd {
                *self = single_threaded(self.memlimit())?;
                return Ok(PartState::Between);
            }
            // A call with no input waits for the threads, which then get no more blocks.
            Ok(if written == output.len() { PartState::Writing } else { PartState::Reading })
        });
        let state = state.unwrap_or_else(|error| PartState::Failed(decode_error(error)));
        CodecStep { read, written, state }
    }
}

fn decode_error(error: Error) -> DecodeError {
    match error {
        Error::MemLimit => DecodeError::LargeWindow,
        Error::UnsupportedCheck => DecodeError::UnknownCheck,
        Error::Mem => DecodeError::NoMemory,
        _ => DecodeError::Damaged(error.to_string()),
    }
}
