//! Keeps the order of a list's results and messages, though its files are worked on side by side.
//!
//! Each group of files has a [`Held`]. When it is that group's turn, what it writes and says goes
//! straight through. Until then it waits in memory, then in an unnamed temporary file, and when both
//! are full the group itself waits.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::mem;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};

use vici::Options;

use super::destination::Sink;
use crate::lock;
use crate::progress::Progress;

/// What all groups together may hold, for each thread.
const IN_MEMORY: u64 = 16 << 20;
const ON_DISK: u64 = 256 << 20;
/// The inputs that may be begun early for a shared output, for each thread. Their results are copied
/// while they wait, which costs little only as long as they stay in the caches.
const AHEAD: u64 = 3 << 20;

/// Whose turn it is, and where things go then.
pub struct Turns<'a> {
    /// The group whose turn it is, or `None` once the run has stopped.
    turn: Mutex<Option<usize>>,
    changed: Condvar,
    /// There is none if each input has an output of its own.
    sink: Option<&'a Mutex<Sink>>,
    progress: &'a Progress,
    options: &'a Options,
    memory: Budget,
    disk: Budget,
    /// The sizes of the inputs that are begun before their turn.
    ahead: Budget,
}

struct Budget {
    each_thread: u64,
    used: AtomicU64,
}

impl Budget {
    fn new(each_thread: u64) -> Self {
        Self { each_thread, used: AtomicU64::new(0) }
    }

    fn take(&self, bytes: u64, options: &Options) -> bool {
        // A small run never has to count the cores.
        let fits = |&all: &u64| {
            all <= self.each_thread || all <= self.each_thread * options.thread_count() as u64
        };
        self.used.fetch_update(Relaxed, Relaxed, |used| Some(used + bytes).filter(fits)).is_ok()
    }

    fn give_back(&self, bytes: u64) {
        self.used.fetch_sub(bytes, Relaxed);
    }
}

impl<'a> Turns<'a> {
    pub fn new(
        sink: Option<&'a Mutex<Sink>>,
        progress: &'a Progress,
        options: &'a Options,
    ) -> Self {
        let (turn, changed) = (Mutex::new(Some(0)), Condvar::new());
        let [memory, disk] = [IN_MEMORY, ON_DISK].map(Budget::new);
        let ahead = Budget::new(if sink.is_some() { AHEAD } else { ON_DISK });
        Self { turn, changed, sink, progress, options, memory, disk, ahead }
    }

    /// Gives the turn to this group, or to none ever again.
    fn pass(&self, to: Option<usize>) {
        let mut turn = lock(&self.turn);
        *turn = turn.and(to);
        self.changed.notify_all();
    }

    fn write(&self, bytes: &[u8]) -> io::Result<()> {
        self.sink.map_or(Ok(()), |sink| lock(sink).output.write_all(bytes))
    }
}

/// What one group has written and said before its turn.
pub struct Held<'a> {
    turns: &'a Turns<'a>,
    group: usize,
    memory: Vec<u8>,
    /// The bytes after those in memory, and how many.
    spill: Option<(File, usize)>,
    /// Each message, with the number of bytes that come before it.
    said: Vec<(usize, String)>,
    /// Why the held bytes could not be passed on, until a write or the release reports it.
    error: Option<io::Error>,
    /// What it has taken of the budget for inputs.
    admitted: u64,
    /// The bytes that the output is to reserve in its turn.
    expected: u64,
    is_finished: bool,
}

impl<'a> Held<'a> {
    pub fn new(turns: &'a Turns<'a>, group: usize) -> Self {
        Self {
            turns,
            group,
            memory: Vec::new(),
            spill: None,
            said: Vec::new(),
            error: None,
            admitted: 0,
            expected: 0,
            is_finished: false,
        }
    }

    /// Whether an input of this size may be begun now. If not, it must wait for the group's turn.
    pub fn admit(&mut self, size: u64) -> bool {
        if self.has_turn() {
            return true;
        }
        let has_room = self.turns.ahead.take(size, self.turns.options);
        if has_room {
            self.admitted += size;
        }
        has_room
    }

    /// Says that `bytes` more will be written.
    pub fn reserve(&mut self, bytes: u64) {
        self.expected += bytes;
        if !self.has_turn() {
            self.memory.reserve(bytes as usize);
        }
    }

    /// Passes the turn on, after the [release](Self::release).
    pub fn finish(mut self) {
        self.is_finished = true;
    }

    pub fn say(&mut self, message: String) {
        if !self.has_turn() && self.turns.memory.take(message.len() as u64, self.turns.options) {
            self.said.push((self.len(), message));
        } else {
            match self.release() {
                Ok(()) => self.turns.progress.log(message),
                Err(error) => self.error = Some(error),
            }
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        // Small pieces gather even in turn, to save system calls.
        let is_held = (self.len() + bytes.len() < 64 << 10 || !self.has_turn()) && self.hold(bytes);
        if is_held { Ok(()) } else { self.release().and_then(|()| self.turns.write(bytes)) }
    }

    /// Waits for the group's turn, and passes on all that is held.
    pub fn release(&mut self) -> io::Result<()> {
        let turn = self
            .turns
            .changed
            .wait_while(lock(&self.turns.turn), |turn| turn.is_some_and(|turn| turn != self.group));
        turn.unwrap_or_else(PoisonError::into_inner).ok_or(io::ErrorKind::BrokenPipe)?;
        self.error.take().map_or(Ok(()), Err)?;
        if let (Some(sink), expected @ 1..) = (self.turns.sink, mem::take(&mut self.expected)) {
            lock(sink).output.reserve(expected);
        }
        let len = self.len();
        let memory = mem::take(&mut self.memory);
        let said = mem::take(&mut self.said);
        let mut bytes: Box<dyn BufRead> = Box::new(&memory[..]);
        if let Some((mut file, spilled)) = self.spill.take() {
            file.rewind()?;
            bytes = Box::new(bytes.chain(BufReader::with_capacity(256 << 10, file)));
            self.turns.disk.give_back(spilled as u64);
        }
        let mut passed = 0;
        for (before, message) in said {
            self.pass_on(&mut bytes, before - mem::replace(&mut passed, before))?;
            self.turns.memory.give_back(message.len() as u64);
            self.turns.progress.log(message);
        }
        self.pass_on(&mut bytes, len - passed)?;
        self.turns.memory.give_back(memory.len() as u64);
        Ok(())
    }

    fn pass_on(&self, bytes: &mut dyn BufRead, mut len: usize) -> io::Result<()> {
        while len > 0 {
            let piece = bytes.fill_buf()?;
            let taken = piece.len().min(len);
            if taken == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            self.turns.write(&piece[..taken])?;
            bytes.consume(taken);
            len -= taken;
        }
        Ok(())
    }

    /// Keeps `bytes`, if there is room. After a refusal, the next step must be the release.
    fn hold(&mut self, bytes: &[u8]) -> bool {
        if self.spill.is_none() && self.turns.memory.take(bytes.len() as u64, self.turns.options) {
            self.memory.extend_from_slice(bytes);
            return true;
        }
        self.spill = self.spill.take().or_else(|| Some((tempfile::tempfile().ok()?, 0)));
        let Some((file, spilled)) = &mut self.spill else { return false };
        let is_kept = self.turns.disk.take(bytes.len() as u64, self.turns.options)
            && file.write_all(bytes).is_ok();
        *spilled += if is_kept { bytes.len() } else { 0 };
        is_kept
    }

    /// It is true too once the run has stopped, so that the next write finds that out.
    fn has_turn(&self) -> bool {
        lock(&self.turns.turn).is_none_or(|turn| turn == self.group)
    }

    fn len(&self) -> usize {
        self.memory.len() + self.spill.as_ref().map_or(0, |&(_, spilled)| spilled)
    }
}

impl Drop for Held<'_> {
    /// A group that is not finished has stopped the run, and no other may wait for its turn.
    fn drop(&mut self) {
        self.turns.ahead.give_back(self.admitted);
        self.turns.pass(self.is_finished.then_some(self.group + 1));
    }
}

/// A writer into a [`Held`] that messages go to as well.
pub struct HeldWriter<'a, 'held>(pub &'a Mutex<Held<'held>>);

impl Write for HeldWriter<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        lock(self.0).write(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, thread};

    use super::*;

    /// The later group overflows the memory and then the disk, and has to wait for its turn.
    #[test]
    fn output_keeps_its_order_through_memory_disk_and_waiting() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        let (sink, progress) =
            (Mutex::new(Sink::open(Some(&path), &[]).unwrap()), Progress::default());
        let [memory, disk] = [100, 1000].map(Budget::new);
        let options = Options::new().threads(1);
        let turns = Turns { memory, disk, ..Turns::new(Some(&sink), &progress, &options) };
        let later: Vec<u8> = (0..2000).map(|number| number as u8).collect();
        thread::scope(|scope| {
            scope.spawn(|| {
                let mut held = Held::new(&turns, 1);
                later.chunks(30).for_each(|piece| held.write(piece).unwrap());
                held.release().unwrap();
            });
            while turns.disk.used.load(Relaxed) <= 970 {
                thread::yield_now();
            }
            turns.write(b"first").unwrap();
            turns.pass(Some(1));
        });
        assert_eq!([&turns.memory, &turns.disk].map(|budget| budget.used.load(Relaxed)), [0, 0]);
        sink.into_inner().unwrap().finish().unwrap();
        assert_eq!(fs::read(path).unwrap(), [&b"first"[..], &later].concat());
    }

    #[test]
    fn only_so_much_is_begun_before_its_turn() {
        let (progress, options) = (Progress::default(), Options::new().threads(2));
        let turns = Turns { ahead: Budget::new(50), ..Turns::new(None, &progress, &options) };
        let [mut first, mut second, mut third] = [0, 1, 2].map(|group| Held::new(&turns, group));
        assert!(first.admit(1000) && second.admit(70) && !third.admit(31) && third.admit(30));
        first.finish();
        second.finish();
        assert!(Held::new(&turns, 3).admit(70));
    }

    #[test]
    fn a_thread_may_begin_3_mib_early_for_a_shared_output_and_256_mib_in_place() {
        let folder = tempfile::tempdir().unwrap();
        let sink = Mutex::new(Sink::open(Some(&folder.path().join("out")), &[]).unwrap());
        let (progress, options) = (Progress::default(), Options::new().threads(2));
        for (sink, each_thread) in [(Some(&sink), 3 << 20), (None, 256 << 20)] {
            let turns = Turns::new(sink, &progress, &options);
            let mut second = Held::new(&turns, 1);
            assert!(second.admit(2 * each_thread));
            assert!(!second.admit(1));
        }
    }

    #[test]
    fn a_group_that_is_dropped_unfinished_leaves_no_other_waiting() {
        let (progress, options) = (Progress::default(), Options::new());
        let turns = Turns::new(None, &progress, &options);
        let [first, second, mut third] = [0, 1, 2].map(|group| Held::new(&turns, group));
        drop(second);
        first.finish();
        assert!(third.release().is_err());
    }
}
