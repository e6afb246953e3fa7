//! Decodes the parts of a file side by side, and gives their bytes in order.
//!
//! Only decoding a part shows where it ends. So the reader guesses: it looks ahead for magic numbers,
//! and has a worker decode from each, as a [`Speculation`]. Meanwhile it goes on decoding by itself.
//!
//! ```text
//! file     |-- part --|- part -|---- part ----|- part -|
//! reader   ======>
//! workers             =========>      x       ===>        x: a false start
//! ```
//!
//! A guess counts only if the reader's part ends exactly there. The reader then takes the speculation
//! over, finished or not: it hands out its buffers, and goes on with its decoder. So one decoder
//! counts at a time, and it is where a single one would be, with the same first error. A speculation
//! that the reader has passed is dropped, so a false start costs the reader nothing but the search.
//!
//! A part of a bzip2 file is a block, which starts in the byte of its mark's first bit. Its speculation
//! also guesses the stream's level, and is [given](Decoder::follow) the checksum so far when it is taken over.
//!
//! Two things need another kind of decoder, which begins the part again:
//!
//! - A large window leaves no memory for speculation, so the reader does the rest of that file alone.
//! - The blocks of an xz stream go to liblzma's own threads, as only the library can check them
//!   against the stream's index.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::buffer::DecodeBuffer;
use super::codec::CodecMode;
use super::decoder::{Decoder, fill};
use super::speculation::{CompressedFile, Speculation, SpeculationSizes};
use crate::pipeline::input::stream::{Monitor, to_io_error};
use crate::pipeline::{Compression, Store, lock, pool};

/// How far past the last start the next is looked for. A longer part gains little from speculation.
const LOOKAHEAD: u64 = 16 << 20;
/// The same from the start of the file, which most often has only one part.
const FIRST_LOOKAHEAD: u64 = 4 << 20;
/// liblzma takes its threads at the start of a stream, and a job reads before it has any. So the
/// stream is begun again, if no more than this has been decoded of it.
const MAX_XZ_REPEATED: u64 = 2 << 20;

pub(crate) struct ParallelDecoder {
    file: Arc<CompressedFile>,
    /// The bytes to hand out next. `decoder` goes on where they end.
    pub(super) buffers: VecDeque<DecodeBuffer>,
    decoder: Decoder<'static>,
    /// In the file's order.
    speculations: VecDeque<Speculation>,
    /// Where the next start is to be looked for.
    unsearched: Range<u64>,
    /// liblzma's threads have been asked to take the current stream.
    pub(super) has_xz_threads: bool,
    /// The decoded bytes that have been handed out.
    total_out: u64,
    /// The compressed bytes that have been counted as progress.
    total_in: u64,
}

impl ParallelDecoder {
    pub(crate) fn new(
        format: Compression,
        store: Store<'static>,
        monitor: Arc<Monitor>,
        sizes: SpeculationSizes,
    ) -> io::Result<Self> {
        let store = Arc::new(store);
        let file = CompressedFile { format, store, monitor, sizes, spare: Mutex::default() };
        Ok(Self {
            decoder: file.decoder(0, CodecMode::SmallWindow)?,
            file: Arc::new(file),
            buffers: VecDeque::new(),
            speculations: VecDeque::new(),
            unsearched: 0..0,
            has_xz_threads: false,
            total_out: 0,
            total_in: 0,
        })
    }

    /// Writes some bytes or none, from the buffers and then from the decoder. `None` at the end.
    fn write_next(&mut self, into: &mut [u8]) -> io::Result<Option<usize>> {
        if let Some(mut buffer) = self.buffers.pop_front() {
            let len = buffer.read(into);
            if buffer.unread.is_empty() {
                lock(&self.file.spare).push(buffer.bytes);
            } else {
                self.buffers.push_front(buffer);
            }
            return Ok(Some(len));
        }
        if self.decoder.has_ended() {
            return Ok(None);
        }
        let offset = self.decoder.offset;
        while self.speculations.front().is_some_and(|next| next.start < offset) {
            self.speculations.pop_front();
        }
        if self.decoder.may_start_part() {
            if let CodecMode::Threads(_) = self.decoder.mode {
                self.restart_part(CodecMode::SmallWindow)?;
            }
            self.has_xz_threads = false;
            if self.speculations.front().is_some_and(|next| next.start == offset)
                && let Some(mut decoded) =
                    self.speculations.pop_front().and_then(Speculation::take_over)
                && decoded.decoder.follow(&mut self.decoder)
            {
                self.buffers = decoded.buffers;
                self.decoder = decoded.decoder;
                return Ok(Some(0));
            }
        }
        let has_window = self.file.format != Compression::Bzip2;
        if has_window && self.decoder.lacks_memory() && self.decoder.mode != CodecMode::AnyWindow {
            self.speculations.clear();
            self.restart_part(CodecMode::AnyWindow)?;
        }
        self.decoder.step(into).map(Some)
    }

    /// Brings a new decoder to where the current one is. If that fails, the current one stays.
    fn restart_part(&mut self, mode: CodecMode) -> io::Result<()> {
        let mut decoder = self.file.decoder(self.decoder.part_start, mode)?;
        io::copy(&mut decoder.by_ref().take(self.decoder.part_len), &mut io::sink())?;
        self.decoder = decoder;
        Ok(())
    }

    /// Gives work to any threads that the job has to spare. If the file cannot be read for that,
    /// the decoder will get the error in its turn.
    fn share_work(&mut self) {
        let limit = pool::spawn_limit();
        if self.decoder.mode == CodecMode::SmallWindow {
            self.speculate(limit);
        }
        let threads = limit / pool::SPAWNS_PER_THREAD;
        let is_idle = self.speculations.is_empty() && !self.has_xz_threads;
        if threads > 1 && is_idle && self.has_xz_blocks() {
            self.has_xz_threads = true;
            // If a thread is refused, the current decoder goes on.
            let _ = self.restart_part(CodecMode::Threads(threads));
        }
        lock(&self.file.spare).truncate(self.speculations.len() * self.file.sizes.max_buffers);
    }

    fn speculate(&mut self, limit: usize) {
        let Decoder { offset, part_start, .. } = self.decoder;
        let ratio = (self.total_out / offset).max(1);
        // The ratio means little at first, so speculations start small.
        let span = self.file.sizes.decoded.div_ceil(ratio).min(offset);
        let lookahead = if part_start == 0 { FIRST_LOOKAHEAD } else { LOOKAHEAD };
        self.unsearched.start = self.unsearched.start.max(offset + span);
        self.unsearched.end = self.unsearched.end.max(part_start + lookahead);
        while self.speculations.len() < limit
            && let Some(start) = self.find_start()
        {
            let end = start + span;
            let mode = self.decoder.speculation_mode();
            let speculation = Speculation::spawn(Arc::clone(&self.file), start..end, mode);
            self.speculations.push_back(speculation);
            self.unsearched = end..end + LOOKAHEAD;
        }
    }

    fn has_unsearched(&self) -> bool {
        self.unsearched.start < self.unsearched.end.min(self.file.store.len())
    }

    /// The next offset where a part may start. One that lies across two reads is missed.
    fn find_start(&mut self) -> Option<u64> {
        const READ_SIZE: u64 = 32 << 10;
        let mut buffer = Vec::new();
        while self.has_unsearched() {
            let start = self.unsearched.start;
            self.unsearched.start += READ_SIZE;
            let bytes = self.file.store.read(start..start + READ_SIZE, &mut buffer).ok()?;
            if let Some(found) = self.file.format.find_magic(bytes) {
                return Some(start + found as u64);
            }
        }
        None
    }

    /// Whether the decoder has just begun an xz stream whose first block states its size, as threads
    /// need it to, and leaves room in the file for another.
    fn has_xz_blocks(&self) -> bool {
        const STREAM_HEADER: u64 = 12;
        /// More than the headers, the check and the index of a single block.
        const FRAMING: u64 = 256;
        let Decoder { part_start, part_len, .. } = self.decoder;
        if self.file.format != Compression::Xz || !(1..=MAX_XZ_REPEATED).contains(&part_len) {
            return false;
        }
        let mut buffer = Vec::new();
        let block = part_start + STREAM_HEADER;
        let header = self.file.store.read(block..block + 11, &mut buffer);
        // Its length, flags that say that both sizes follow, and the compressed one in base 128.
        let Ok([1..=0xff, 0xc0..=0xff, size @ ..]) = header else { return false };
        let digits = size.iter().take_while(|&&byte| byte >= 0x80).count() + 1;
        let size = size.iter().take(digits).rfold(0, |sum, byte| sum << 7 | u64::from(byte & 0x7f));
        size + FRAMING < self.file.store.len() - part_start
    }
}

impl Read for ParallelDecoder {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        // The first read may be no more than a peek.
        if self.total_out > 0 {
            self.share_work();
        }
        // Short reads keep the workers supplied.
        let max_len = into.len().min(self.file.sizes.buffer);
        let result = fill(&mut into[..max_len], |rest, _| self.write_next(rest));
        if let Ok(len @ 1..) = result {
            self.total_out += len as u64;
        } else {
            self.speculations.clear();
            // A change to the file comes first: it explains whatever else went wrong.
            self.file.store.check_unchanged().map_err(to_io_error)?;
        }
        let progress = self.decoder.offset.saturating_sub(self.total_in);
        self.total_in += progress;
        self.file.monitor.advance(progress);
        result
    }
}
