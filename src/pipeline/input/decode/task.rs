//! A worker's decoding from a place in a file where a part may start.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::Decoder;
use super::codec::Mode;
use crate::pipeline::input::store::{Store, StoreReader};
use crate::pipeline::input::stream::Watch;
use crate::pipeline::pool::Permit;
use crate::pipeline::{Compression, lock};

/// How the work is divided. Tests make these small.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sizes {
    /// A task takes the parts that make about this many decoded bytes, and at least one.
    pub(super) task: u64,
    /// It decodes into buffers of this size.
    pub(super) buffer: usize,
    /// It stops when this many are full, and leaves the rest of its part to the reader.
    pub(super) most_buffers: usize,
}

/// A compressed file, as its reader and the tasks share it.
pub(super) struct CompressedFile {
    pub(super) format: Compression,
    pub(super) store: Arc<Store<'static>>,
    pub(super) watch: Arc<Watch>,
    pub(super) sizes: Sizes,
    /// Buffers to be used again, the warmest last.
    pub(super) spare: Mutex<Vec<Vec<u8>>>,
}

impl CompressedFile {
    pub(super) fn decoder_at(&self, offset: u64, mode: Mode) -> io::Result<Decoder<'static>> {
        let reader = StoreReader::new(Arc::clone(&self.store), offset);
        Decoder::starting_at(offset, self.format, mode, Box::new(reader))
    }
}

/// What a task has done.
pub(super) struct Decoded {
    /// Each buffer, with the range of it that is filled.
    pub(super) buffers: VecDeque<(Vec<u8>, Range<usize>)>,
    /// It goes on where the buffers end.
    pub(super) decoder: Decoder<'static>,
}

/// It stops when it is dropped.
pub(super) struct Task {
    pub(super) start: u64,
    shared: Arc<Shared>,
}

struct Shared {
    is_stopped: AtomicBool,
    /// The worker holds the lock while it works.
    decoded: Mutex<Option<Decoded>>,
    permit: Permit,
}

impl Task {
    /// Has a worker decode the parts that start in `range`, as if one starts where that does.
    pub(super) fn spawn(file: Arc<CompressedFile>, range: Range<u64>, permit: Permit) -> Self {
        let is_stopped = AtomicBool::new(false);
        let shared = Arc::new(Shared { is_stopped, decoded: Mutex::new(None), permit });
        let task = Self { start: range.start, shared: Arc::clone(&shared) };
        task.shared.permit.spawn(move || {
            let is_stopped =
                || shared.is_stopped.load(Relaxed) || file.watch.cancelled.load(Relaxed);
            let mut decoded = lock(&shared.decoded);
            if !is_stopped() {
                *decoded = decode(&file, range, is_stopped).ok();
            }
        });
        task
    }

    /// Stops the task, which takes one step at most. `None` if it has done nothing.
    pub(super) fn take_over(self) -> Option<Decoded> {
        self.shared.is_stopped.store(true, Relaxed);
        lock(&self.shared.decoded).take()
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.shared.is_stopped.store(true, Relaxed);
    }
}

fn decode(
    file: &CompressedFile,
    range: Range<u64>,
    is_stopped: impl Fn() -> bool,
) -> io::Result<Decoded> {
    let mut decoder = file.decoder_at(range.start, Mode::SmallWindow)?;
    let mut buffers = VecDeque::new();
    while buffers.len() < file.sizes.most_buffers {
        let spare = lock(&file.spare).pop();
        let mut buffer = spare.unwrap_or_else(|| vec![0; file.sizes.buffer]);
        let mut len = 0;
        while len < buffer.len() && decoder.part_start < range.end && !decoder.has_ended {
            // If an error counts, the reader repeats the step and has it.
            let Ok(written) = decoder.step(&mut buffer[len..]) else { break };
            len += written;
            if is_stopped() {
                break;
            }
        }
        let is_full = len == buffer.len();
        buffers.push_back((buffer, 0..len));
        if !is_full || is_stopped() {
            break;
        }
    }
    Ok(Decoded { buffers, decoder })
}
