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
}

struct Budget {
    each_thread: u64,
    used: AtomicU64,
}

impl Budget {
    fn new(each_thread: u64) -> Self {
        Self { each_thread, used: AtomicU64::new(0) }
    }

    fn take(&self, bytes: usize, options: &Options) -> bool {
        // A small run never has to count the cores.
        let fits = |&all: &u64| {
            all <= self.each_thread || all <= self.each_thread * options.thread_count() as u64
        };
        self.used
            .fetch_update(Relaxed, Relaxed, |used| Some(used + bytes as u64).filter(fits))
            .is_ok()
    }

    fn give_back(&self, bytes: usize) {
        self.used.fetch_sub(bytes as u64, Relaxed);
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
        Self { turn, changed, sink, progress, options, memory, disk }
    }

    /// Gives the turn to this group, or to none ever again.
    pub fn pass(&self, to: Option<usize>) {
        *lock(&self.turn) = to;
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
}

impl<'a> Held<'a> {
    pub fn new(turns: &'a Turns<'a>, group: usize) -> Self {
        Self { turns, group, memory: Vec::new(), spill: None, said: Vec::new(), error: None }
    }

    pub fn say(&mut self, message: String) {
        if !self.has_turn() && self.turns.memory.take(message.len(), self.turns.options) {
            self.said.push((self.len(), message));
        } else {
            match self.release() {
                Ok(()) => self.turns.progress.say(message),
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
        let (len, memory, said) =
            (self.len(), mem::take(&mut self.memory), mem::take(&mut self.said));
        let mut bytes: Box<dyn BufRead> = Box::new(&memory[..]);
        if let Some((mut file, spilled)) = self.spill.take() {
            file.rewind()?;
            bytes = Box::new(bytes.chain(BufReader::with_capacity(256 << 10, file)));
            self.turns.disk.give_back(spilled);
        }
        let mut passed = 0;
        for (before, message) in said {
            self.pass_on(&mut bytes, before - mem::replace(&mut passed, before))?;
            self.turns.memory.give_back(message.len());
            self.turns.progress.say(message);
        }
        self.pass_on(&mut bytes, len - passed)?;
        self.turns.memory.give_back(memory.len());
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
        if self.spill.is_none() && self.turns.memory.take(bytes.len(), self.turns.options) {
            self.memory.extend_from_slice(bytes);
            return true;
        }
        self.spill = self.spill.take().or_else(|| Some((tempfile::tempfile().ok()?, 0)));
        let Some((file, spilled)) = &mut self.spill else { return false };
        let is_kept =
            self.turns.disk.take(bytes.len(), self.turns.options) && file.write_all(bytes).is_ok();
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
    /// After a panic no turn would ever come, and the others must not wait for theirs.
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.turns.pass(None);
        }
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
        let (sink, progress) = (
            Mutex::new(Sink::open(Some(&path), &[]).unwrap()),
            Progress::with_total(|| None, false),
        );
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
}
