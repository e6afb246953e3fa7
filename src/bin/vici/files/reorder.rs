//! Keeps the order of a list's results and messages, though its files are worked on in parallel.
//!
//! Each group of files has a [`GroupBuffer`]. In that group's turn, its output and messages go straight
//! through. Until then they wait in memory, then in an unnamed temporary file, and when both are full
//! the group itself waits.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::mem;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};

use vici::Options;

use super::destination::Sink;
use crate::lock;
use crate::progress::Progress;

/// What all groups together may buffer, for each thread.
const IN_MEMORY: u64 = 16 << 20;
const ON_DISK: u64 = 256 << 20;
/// The inputs that may be begun early for a shared output, for each thread. Their results are copied
/// while they wait, which costs little only as long as they stay in the caches.
const AHEAD: u64 = 3 << 20;
/// Less than this is buffered even in turn, to save system calls.
const SMALLEST_WRITE: usize = 64 << 10;

/// Gives the groups their turns at the shared output and stderr.
pub struct Sequencer<'a> {
    /// There is none if each input has an output of its own.
    pub sink: Option<Mutex<Sink>>,
    pub progress: Progress,
    /// The group whose turn it is, or `None` once the run has stopped.
    turn: Mutex<Option<usize>>,
    turn_changed: Condvar,
    memory: ByteBudget<'a>,
    disk: ByteBudget<'a>,
    /// For the sizes of the inputs that are begun before their turn.
    ahead: ByteBudget<'a>,
}

impl<'a> Sequencer<'a> {
    pub fn new(sink: Option<Sink>, progress: Progress, options: &'a Options) -> Self {
        let budget = |per_thread| ByteBudget { per_thread, options, used: 0.into() };
        Self {
            memory: budget(IN_MEMORY),
            disk: budget(ON_DISK),
            ahead: budget(if sink.is_some() { AHEAD } else { ON_DISK }),
            sink: sink.map(Mutex::new),
            progress,
            turn: Mutex::new(Some(0)),
            turn_changed: Condvar::new(),
        }
    }

    pub fn buffer(&self, group: usize) -> GroupBuffer<'_> {
        let content = Buffered::default();
        GroupBuffer { shared: self, group, content, error: None, admitted: 0, next_turn: None }
    }

    pub fn into_sink(self) -> Option<Sink> {
        self.sink.map(|sink| sink.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    fn write(&self, bytes: &[u8]) -> io::Result<()> {
        self.sink.as_ref().map_or(Ok(()), |sink| lock(sink).output.write_all(bytes))
    }

    /// Unlike `io::copy`, it writes bytes that are in memory in one piece.
    fn copy(&self, mut bytes: impl BufRead, mut len: usize) -> io::Result<()> {
        while len > 0 {
            let piece = bytes.fill_buf()?;
            let taken = piece.len().min(len);
            if taken == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            self.write(&piece[..taken])?;
            bytes.consume(taken);
            len -= taken;
        }
        Ok(())
    }
}

struct ByteBudget<'a> {
    per_thread: u64,
    options: &'a Options,
    used: AtomicU64,
}

impl ByteBudget<'_> {
    fn take(&self, bytes: u64) -> bool {
        // A small run never has to count the cores.
        let fits = |&total: &u64| {
            total <= self.per_thread
                || total <= self.per_thread * self.options.thread_count() as u64
        };
        self.used.fetch_update(Relaxed, Relaxed, |used| Some(used + bytes).filter(fits)).is_ok()
    }

    fn give_back(&self, bytes: u64) {
        self.used.fetch_sub(bytes, Relaxed);
    }
}

/// One group's output and messages. Dropping it passes the turn on.
pub struct GroupBuffer<'a> {
    shared: &'a Sequencer<'a>,
    group: usize,
    content: Buffered,
    /// The error of a flush for a message, which the next flush returns.
    error: Option<io::Error>,
    /// What it has taken of the budget for inputs.
    admitted: u64,
    /// `None` until it is finished. Dropping it before then stops the run, so that no group waits.
    next_turn: Option<usize>,
}

#[derive(Default)]
struct Buffered {
    memory: Vec<u8>,
    /// The bytes after those in memory.
    spill: Option<File>,
    /// Of both together.
    len: usize,
    /// Each message, with the number of bytes that come before it.
    messages: Vec<(usize, String)>,
    /// The bytes that the output is to reserve.
    expected: u64,
}

impl GroupBuffer<'_> {
    /// Whether an input of this size may be begun now. If not, it must wait for the group's turn.
    pub fn admit(&mut self, size: u64) -> bool {
        if self.has_turn() {
            return true;
        }
        let has_room = self.shared.ahead.take(size);
        if has_room {
            self.admitted += size;
        }
        has_room
    }

    /// Announces that `bytes` more will be written.
    pub fn reserve(&mut self, bytes: u64) {
        self.content.expected += bytes;
        if !self.has_turn() {
            self.content.memory.reserve(bytes as usize);
        }
    }

    pub fn log(&mut self, message: String) {
        if !self.has_turn() && self.shared.memory.take(message.len() as u64) {
            self.content.messages.push((self.content.len, message));
            return;
        }
        match self.flush() {
            Ok(()) => self.shared.progress.log(message),
            Err(error) => self.error = Some(error),
        }
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let len = self.content.len + bytes.len();
        if (len < SMALLEST_WRITE || !self.has_turn()) && self.store(bytes) {
            self.content.len = len;
            return Ok(());
        }
        self.flush()?;
        self.shared.write(bytes)
    }

    /// Waits for the group's turn, and writes all that is buffered.
    pub fn flush(&mut self) -> io::Result<()> {
        let shared = self.shared;
        let is_early = |turn: &mut Option<usize>| turn.is_some_and(|turn| turn != self.group);
        let turn = shared.turn_changed.wait_while(lock(&shared.turn), is_early);
        turn.unwrap_or_else(PoisonError::into_inner).ok_or(io::ErrorKind::BrokenPipe)?;
        self.error.take().map_or(Ok(()), Err)?;
        let Buffered { memory, spill, len, messages, expected } = mem::take(&mut self.content);
        if expected > 0
            && let Some(sink) = &shared.sink
        {
            lock(sink).output.reserve(expected);
        }
        let mut bytes: Box<dyn BufRead> = Box::new(&memory[..]);
        if let Some(mut file) = spill {
            file.rewind()?;
            bytes = Box::new(bytes.chain(BufReader::with_capacity(256 << 10, file)));
            shared.disk.give_back((len - memory.len()) as u64);
        }
        let mut written = 0;
        for (offset, message) in messages {
            shared.copy(&mut bytes, offset - written)?;
            written = offset;
            shared.memory.give_back(message.len() as u64);
            shared.progress.log(message);
        }
        shared.copy(bytes, len - written)?;
        shared.memory.give_back(memory.len() as u64);
        Ok(())
    }

    /// Has the drop give the turn to the next group. Call it after the last [`flush`](Self::flush).
    pub fn finish(&mut self) {
        self.next_turn = Some(self.group + 1);
    }

    /// Keeps `bytes`, if there is room. If not, the next step must be a flush.
    fn store(&mut self, bytes: &[u8]) -> bool {
        let Buffered { memory, spill, .. } = &mut self.content;
        if spill.is_none() {
            if self.shared.memory.take(bytes.len() as u64) {
                memory.extend_from_slice(bytes);
                return true;
            }
            *spill = tempfile::tempfile().ok();
        }
        let Some(file) = spill else { return false };
        self.shared.disk.take(bytes.len() as u64) && file.write_all(bytes).is_ok()
    }

    /// It is true too once the run has stopped, so that the next write finds that out.
    fn has_turn(&self) -> bool {
        lock(&self.shared.turn).is_none_or(|turn| turn == self.group)
    }
}

impl Drop for GroupBuffer<'_> {
    fn drop(&mut self) {
        self.shared.ahead.give_back(self.admitted);
        let mut turn = lock(&self.shared.turn);
        *turn = turn.and(self.next_turn);
        self.shared.turn_changed.notify_all();
    }
}

/// A writer into a buffer that messages go to as well.
pub struct GroupWriter<'a, 'buffer>(pub &'a Mutex<GroupBuffer<'buffer>>);

impl Write for GroupWriter<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        lock(self.0).write(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;
    use std::sync::LazyLock;
    use std::{fs, thread};

    use super::*;

    fn on_two_threads(output: Option<&PathBuf>) -> Sequencer<'static> {
        static OPTIONS: LazyLock<Options> = LazyLock::new(|| Options::new().threads(2));
        let sink = output.map(|path| Sink::open(Some(path)).unwrap());
        Sequencer::new(sink, Progress::default(), &OPTIONS)
    }

    /// The later group overflows the memory and then the disk, and has to wait for its turn.
    #[test]
    fn output_keeps_its_order_through_memory_disk_and_waiting() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        let mut shared = on_two_threads(Some(&path));
        shared.memory.per_thread = 50;
        shared.disk.per_thread = 500;
        let later: Vec<u8> = (0..2000).map(|number| number as u8).collect();
        thread::scope(|scope| {
            scope.spawn(|| {
                let mut buffer = shared.buffer(1);
                later.chunks(30).for_each(|piece| buffer.write(piece).unwrap());
                buffer.flush().unwrap();
            });
            while shared.disk.used.load(Relaxed) <= 970 {
                thread::yield_now();
            }
            shared.write(b"first").unwrap();
            shared.buffer(0).finish();
        });
        assert_eq!([&shared.memory, &shared.disk].map(|budget| budget.used.load(Relaxed)), [0, 0]);
        shared.into_sink().unwrap().finish().unwrap();
        assert_eq!(fs::read(path).unwrap(), [&b"first"[..], &later].concat());
    }

    #[test]
    fn only_so_much_is_begun_before_its_turn() {
        let mut shared = on_two_threads(None);
        shared.ahead.per_thread = 50;
        let [mut first, mut second, mut third] = [0, 1, 2].map(|group| shared.buffer(group));
        assert!(first.admit(1000) && second.admit(70) && !third.admit(31) && third.admit(30));
        first.finish();
        second.finish();
        drop([first, second]);
        assert!(shared.buffer(3).admit(70));
    }

    #[test]
    fn a_thread_may_begin_3_mib_early_for_a_shared_output_and_256_mib_in_place() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        for (output, per_thread) in [(Some(&path), 3 << 20), (None, 256 << 20)] {
            let shared = on_two_threads(output);
            let mut second = shared.buffer(1);
            assert!(second.admit(2 * per_thread));
            assert!(!second.admit(1));
        }
    }

    #[test]
    fn a_group_that_is_dropped_unfinished_leaves_no_other_waiting() {
        let shared = on_two_threads(None);
        drop(shared.buffer(1));
        shared.buffer(0).finish();
        assert!(shared.buffer(2).flush().is_err());
    }
}
