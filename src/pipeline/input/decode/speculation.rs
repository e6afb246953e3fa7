//! Speculative decoding: a worker decodes from an offset where a part may start.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::buffer::DecodeBuffer;
use super::codec::CodecMode;
use super::decoder::Decoder;
use crate::pipeline::input::store::{Store, StoreReader};
use crate::pipeline::input::stream::Monitor;
use crate::pipeline::{Compression, lock};

/// How the work is divided. Tests make these small.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SpeculationSizes {
    /// A speculation takes the parts that make about this many decoded bytes, and at least one.
    pub(super) decoded: u64,
    /// It decodes into buffers of this size.
    pub(super) buffer: usize,
    /// It stops when this many are full, and leaves the rest of its part to the reader.
    pub(super) max_buffers: usize,
}

impl SpeculationSizes {
    /// A speculation holds up to 16 MiB.
    pub(crate) const DEFAULT: Self = Self { decoded: 4 << 20, buffer: 256 << 10, max_buffers: 64 };
}

/// A compressed file, as its reader and the workers share it.
pub(super) struct CompressedFile {
    pub(super) format: Compression,
    pub(super) store: Arc<Store<'static>>,
    pub(super) monitor: Arc<Monitor>,
    pub(super) sizes: SpeculationSizes,
    /// Buffers to be used again, the warmest last.
    pub(super) spare: Mutex<Vec<Vec<u8>>>,
}

impl CompressedFile {
    pub(super) fn decoder(&self, offset: u64, mode: CodecMode) -> io::Result<Decoder<'static>> {
        // A worker may reach the end early, so the check for changes is left to the reader.
        let reader = StoreReader::new(Arc::clone(&self.store), offset, false);
        Decoder::with_offset(offset, self.format, mode, Box::new(reader))
    }

    /// Decodes the parts that start in `range`, as if one starts where that does.
    fn decode(
        &self,
        range: Range<u64>,
        mode: CodecMode,
        is_stopped: impl Fn() -> bool,
    ) -> io::Result<Decoded> {
        let mut decoder = self.decoder(range.start, mode)?;
        let mut buffers = VecDeque::new();
        while buffers.len() < self.sizes.max_buffers && !is_stopped() {
            let spare = lock(&self.spare).pop();
            let mut bytes = spare.unwrap_or_else(|| vec![0; self.sizes.buffer]);
            let mut len = 0;
            while len < bytes.len()
                && decoder.part_start < range.end
                && !decoder.has_ended()
                && !is_stopped()
                // If an error counts, the reader repeats the step and gets it.
                && let Ok(written) = decoder.step(&mut bytes[len..])
            {
                len += written;
            }
            buffers.push_back(DecodeBuffer { bytes, unread: 0..len });
            if len < self.sizes.buffer {
                break;
            }
        }
        Ok(Decoded { buffers, decoder })
    }
}

/// What a worker has decoded.
pub(super) struct Decoded {
    pub(super) buffers: VecDeque<DecodeBuffer>,
    /// It goes on where the buffers end.
    pub(super) decoder: Decoder<'static>,
}

/// The worker stops when this is dropped.
pub(super) struct Speculation {
    pub(super) start: u64,
    state: Arc<SpeculationState>,
}

struct SpeculationState {
    is_stopped: AtomicBool,
    /// The worker holds the lock while it works.
    decoded: Mutex<Option<Decoded>>,
}

impl Speculation {
    /// Has a worker [decode](CompressedFile::decode) `range`.
    pub(super) fn spawn(file: Arc<CompressedFile>, range: Range<u64>, mode: CodecMode) -> Self {
        let is_stopped = AtomicBool::new(false);
        let state = Arc::new(SpeculationState { is_stopped, decoded: Mutex::new(None) });
        let speculation = Self { start: range.start, state: Arc::clone(&state) };
        rayon::spawn_fifo(move || {
            let is_stopped =
                || state.is_stopped.load(Relaxed) || file.monitor.is_cancelled.load(Relaxed);
            let mut decoded = lock(&state.decoded);
            if !is_stopped() {
                *decoded = file.decode(range, mode, is_stopped).ok();
            }
        });
        speculation
    }

    /// Stops the worker, which takes one step at most. `None` if it has done nothing.
    pub(super) fn take_over(self) -> Option<Decoded> {
        self.state.is_stopped.store(true, Relaxed);
        lock(&self.state.decoded).take()
    }
}

impl Drop for Speculation {
    fn drop(&mut self) {
        self.state.is_stopped.store(true, Relaxed);
    }
}
