//! Decodes the parts of a file side by side, and gives their bytes in order.
//!
//! Only decoding a part shows where it ends. So the reader guesses: it looks ahead for magic numbers,
//! and has a worker decode from each, as a [`Task`]. Meanwhile it goes on decoding by itself.
//!
//! ```text
//! file     |-- part --|- part -|---- part ----|- part -|
//! reader   ======>
//! tasks               =========>      x       ===>        x: a false start
//! ```
//!
//! A guess counts only if the reader's part ends exactly there. The reader then takes over the task,
//! finished or not: it hands out the task's buffers, and goes on with its decoder. So one decoder
//! counts at a time, and it is where a single one would be, with the same first error. A task that
//! the reader has passed is dropped, so a false start costs the reader nothing but the search.
//!
//! Two things need another kind of decoder, which begins the part again. A large window leaves no
//! memory for tasks, so the reader does the rest of that file alone. And xz has [`blocks`].

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::codec::Mode;
use super::decoder::fill;
use super::task::{CompressedFile, Decoded, Sizes, Task};
use super::{Decoder, blocks};
use crate::pipeline::input::store::Store;
use crate::pipeline::input::stream::{Watch, to_io_error};
use crate::pipeline::pool::{Permit, Work};
use crate::pipeline::{Compression, lock};

/// A task holds up to 16 MiB.
const SIZES: Sizes = Sizes { task: 4 << 20, buffer: 256 << 10, most_buffers: 64 };
/// How far past the last start the next is looked for. A longer part gains little from a task.
const LOOKAHEAD: u64 = 16 << 20;
/// The same from the start of the file, which most often has only one part.
const FIRST_LOOKAHEAD: u64 = 4 << 20;

pub(in crate::pipeline::input) struct Parallel {
    file: Arc<CompressedFile>,
    /// The bytes to hand out next.
    current: Decoded,
    /// In the file's order.
    tasks: VecDeque<Task>,
    /// Where the next start is to be looked for.
    unsearched: Range<u64>,
    /// For liblzma's threads, while they have a stream.
    xz_permits: Vec<Permit>,
    /// The decoded bytes that have been handed out.
    handed_out: u64,
    /// The compressed bytes that have been counted as progress.
    reported: u64,
}

impl Parallel {
    pub(in crate::pipeline::input) fn new(
        format: Compression,
        store: Store<'static>,
        watch: Arc<Watch>,
    ) -> io::Result<Self> {
        Self::with_sizes(format, store, watch, SIZES)
    }

    pub(super) fn with_sizes(
        format: Compression,
        store: Store<'static>,
        watch: Arc<Watch>,
        sizes: Sizes,
    ) -> io::Result<Self> {
        let file = CompressedFile {
            format,
            store: Arc::new(store),
            watch,
            sizes,
            spare: Mutex::default(),
        };
        let decoder = file.decoder_at(0, Mode::SmallWindow)?;
        Ok(Self {
            file: Arc::new(file),
            current: Decoded { buffers: VecDeque::new(), decoder },
            tasks: VecDeque::new(),
            unsearched: 0..0,
            xz_permits: Vec::new(),
            handed_out: 0,
            reported: 0,
        })
    }

    /// Writes some bytes or none, from the buffers and then from the decoder. `None` at the end.
    fn write_next(&mut self, into: &mut [u8]) -> Option<io::Result<usize>> {
        if let Some(copied) = self.copy_buffered(into) {
            return Some(Ok(copied));
        }
        if self.current.decoder.has_ended {
            return None;
        }
        Some(self.step(into))
    }

    /// `None` if no buffer is left.
    fn copy_buffered(&mut self, into: &mut [u8]) -> Option<usize> {
        let (buffer, unread) = self.current.buffers.front_mut()?;
        let len = unread.len().min(into.len());
        into[..len].copy_from_slice(&buffer[unread.start..][..len]);
        unread.start += len;
        if unread.start == unread.end {
            let (buffer, _) = self.current.buffers.pop_front()?;
            lock(&self.file.spare).push(buffer);
        }
        Some(len)
    }

    /// Takes over the next task if that starts here, and otherwise decodes.
    fn step(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let offset = self.current.decoder.offset;
        while self.tasks.front().is_some_and(|task| task.start < offset) {
            self.tasks.pop_front();
        }
        if self.current.decoder.is_at_start() {
            if let Mode::Threads(_) = self.current.decoder.mode {
                self.restart_part(Mode::SmallWindow)?;
            }
            self.xz_permits.clear();
            if self.tasks.front().is_some_and(|task| task.start == offset)
                && let Some(decoded) = self.tasks.pop_front().and_then(Task::take_over)
            {
                self.current = decoded;
                return Ok(0);
            }
        }
        if self.current.decoder.lacks_room() && self.current.decoder.mode != Mode::AnyWindow {
            self.tasks.clear();
            self.restart_part(Mode::AnyWindow)?;
        }
        self.current.decoder.step(into)
    }

    /// Brings a new decoder to where the current one is. If that fails, the current one stays.
    fn restart_part(&mut self, mode: Mode) -> io::Result<()> {
        let Decoder { part_start, part_len, .. } = self.current.decoder;
        let mut decoder = self.file.decoder_at(part_start, mode)?;
        io::copy(&mut decoder.by_ref().take(part_len), &mut io::sink())?;
        self.current.decoder = decoder;
        Ok(())
    }

    /// Gives work to any threads that the job has to spare. If the file cannot be read for that,
    /// the decoder will have the error in its turn.
    fn share_work(&mut self) {
        if self.current.decoder.mode == Mode::SmallWindow {
            self.spawn_tasks();
        }
        if self.file.format == Compression::Xz && self.tasks.is_empty() {
            self.start_xz_threads();
        }
        lock(&self.file.spare).truncate(self.tasks.len() * self.file.sizes.most_buffers);
    }

    fn spawn_tasks(&mut self) {
        let Decoder { offset, part_start, .. } = self.current.decoder;
        let ratio = (self.handed_out / offset).max(1);
        // The ratio means little at first, so tasks start small.
        let span = self.file.sizes.task.div_ceil(ratio).min(offset);
        let lookahead = if part_start == 0 { FIRST_LOOKAHEAD } else { LOOKAHEAD };
        self.unsearched.start = self.unsearched.start.max(offset + span);
        self.unsearched.end = self.unsearched.end.max(part_start + lookahead);
        while self.has_unsearched()
            && let Some(permit) = Permit::try_take(Work::Decode, self.tasks.len())
            && let Some(start) = self.find_start()
        {
            let end = start + span;
            self.tasks.push_back(Task::spawn(Arc::clone(&self.file), start..end, permit));
            self.unsearched = end..end + LOOKAHEAD;
        }
    }

    fn has_unsearched(&self) -> bool {
        self.unsearched.start < self.unsearched.end.min(self.file.store.len())
    }

    /// The next place where a part may start. One that lies across two reads is missed.
    fn find_start(&mut self) -> Option<u64> {
        const READ_SIZE: u64 = 32 << 10;
        let mut buffer = Vec::new();
        while self.has_unsearched() {
            let start = self.unsearched.start;
            self.unsearched.start += READ_SIZE;
            let bytes = self.file.store.read(start..start + READ_SIZE, &mut buffer).ok()?;
            if let Some(found) = self.file.format.find_start(bytes) {
                return Some(start + found as u64);
            }
        }
        None
    }

    fn start_xz_threads(&mut self) {
        if !self.xz_permits.is_empty()
            || !blocks::are_worth_threads(&self.current.decoder, &self.file.store)
        {
            return;
        }
        let (threads, permits) = Permit::take_threads(Work::Decode);
        if threads > 1 {
            self.xz_permits = permits;
            // If a thread is refused, the current decoder goes on.
            let _ = self.restart_part(Mode::Threads(threads));
        }
    }
}

impl Read for Parallel {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        // The first read may be no more than a peek.
        if self.handed_out > 0 {
            self.share_work();
        }
        // Short reads keep the workers supplied.
        let most = into.len().min(self.file.sizes.buffer);
        let result = fill(&mut into[..most], |rest, _| self.write_next(rest));
        if let Ok(len @ 1..) = result {
            self.handed_out += len as u64;
        } else {
            self.tasks.clear();
            // A change to the file comes first: it explains whatever else went wrong.
            self.file.store.check_unchanged().map_err(to_io_error)?;
        }
        let progress = self.current.decoder.offset.saturating_sub(self.reported);
        self.reported += progress;
        self.file.watch.advance(progress);
        result
    }
}

#[cfg(test)]
impl Parallel {
    /// The bytes that a task has decoded and that are next, and whether liblzma's threads are at work.
    pub(super) fn work_of_others(&self) -> (usize, bool) {
        let buffered = self.current.buffers.iter().map(|(_, unread)| unread.len()).sum();
        (buffered, !self.xz_permits.is_empty())
    }
}
