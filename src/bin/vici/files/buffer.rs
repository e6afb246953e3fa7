//! Holds the results and messages of a group of files until its turn.
//!
//! They wait in memory, then in an unnamed temporary file, and when both are full the group itself
//! waits. In its turn, they go straight through.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::mem;
use std::sync::Mutex;

use vici::pipeline::Ticket;

use super::budget::{Budget, Lease};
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

/// Where results and messages go in their turn.
pub struct Outlet {
    /// There is none if each input has an output of its own.
    pub sink: Option<Mutex<Sink>>,
    pub progress: Progress,
}

impl Outlet {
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

/// The room that the buffers of a run share.
pub struct Buffers<'a> {
    outlet: &'a Outlet,
    memory: Budget,
    disk: Budget,
    /// For the sizes of the inputs that are begun before their turn.
    ahead: Budget,
    max_memory: u64,
    max_disk: u64,
    max_ahead: u64,
}

impl<'a> Buffers<'a> {
    pub fn new(outlet: &'a Outlet, threads: usize) -> Self {
        let threads = threads as u64;
        Self {
            outlet,
            memory: Budget::default(),
            disk: Budget::default(),
            ahead: Budget::default(),
            max_memory: IN_MEMORY * threads,
            max_disk: ON_DISK * threads,
            max_ahead: if outlet.sink.is_some() { AHEAD } else { ON_DISK } * threads,
        }
    }

    pub fn for_group(&self) -> GroupBuffer<'_> {
        GroupBuffer { all: self, content: self.empty(), error: None, admitted: self.ahead.lease() }
    }

    fn empty(&self) -> Content<'_> {
        Content {
            memory: Vec::new(),
            spill: None,
            len: 0,
            messages: Vec::new(),
            expected: 0,
            in_memory: self.memory.lease(),
            on_disk: self.disk.lease(),
        }
    }
}

/// One group's output and messages.
pub struct GroupBuffer<'a> {
    all: &'a Buffers<'a>,
    content: Content<'a>,
    /// The error of a flush for a message, which the next flush returns.
    error: Option<io::Error>,
    admitted: Lease<'a>,
}

struct Content<'a> {
    memory: Vec<u8>,
    /// The bytes after those in memory.
    spill: Option<File>,
    /// Of both together.
    len: usize,
    /// Each message, with the number of bytes that come before it.
    messages: Vec<(usize, String)>,
    /// The bytes that the output is to reserve.
    expected: u64,
    in_memory: Lease<'a>,
    on_disk: Lease<'a>,
}

impl GroupBuffer<'_> {
    /// Whether an input of this size may be begun before the group's turn.
    pub fn admit(&mut self, size: u64) -> bool {
        self.admitted.try_grow(size, self.all.max_ahead)
    }

    /// Announces that `bytes` more will be written.
    pub fn reserve(&mut self, bytes: u64, ticket: Ticket<'_>) {
        self.content.expected += bytes;
        if !ticket.is_due() {
            self.content.memory.reserve(bytes as usize);
        }
    }

    pub fn log(&mut self, message: String, ticket: Ticket<'_>) {
        let Content { in_memory, messages, len, .. } = &mut self.content;
        if !ticket.is_due() && in_memory.try_grow(message.len() as u64, self.all.max_memory) {
            return messages.push((*len, message));
        }
        match self.flush_in_turn(ticket) {
            Ok(()) => self.all.outlet.progress.log(message),
            Err(error) => self.error = Some(error),
        }
    }

    fn write(&mut self, bytes: &[u8], ticket: Ticket<'_>) -> io::Result<()> {
        let len = self.content.len + bytes.len();
        if (len < SMALLEST_WRITE || !ticket.is_due()) && self.store(bytes) {
            self.content.len = len;
            return Ok(());
        }
        self.flush_in_turn(ticket)?;
        self.all.outlet.write(bytes)
    }

    fn flush_in_turn(&mut self, ticket: Ticket<'_>) -> io::Result<()> {
        if ticket.wait() { self.flush() } else { Err(io::ErrorKind::BrokenPipe.into()) }
    }

    /// Writes all that is buffered. Call it only in the group's turn.
    pub fn flush(&mut self) -> io::Result<()> {
        let outlet = self.all.outlet;
        self.error.take().map_or(Ok(()), Err)?;
        let content = mem::replace(&mut self.content, self.all.empty());
        if content.expected > 0
            && let Some(sink) = &outlet.sink
        {
            lock(sink).output.reserve(content.expected);
        }
        let mut bytes: Box<dyn BufRead> = Box::new(&content.memory[..]);
        if let Some(mut file) = content.spill {
            file.rewind()?;
            bytes = Box::new(bytes.chain(BufReader::with_capacity(256 << 10, file)));
        }
        let mut written = 0;
        for (offset, message) in content.messages {
            outlet.copy(&mut bytes, offset - written)?;
            written = offset;
            outlet.progress.log(message);
        }
        outlet.copy(bytes, content.len - written)
    }

    /// Keeps `bytes`, if there is room. If not, the next step must be a flush.
    fn store(&mut self, bytes: &[u8]) -> bool {
        let Content { memory, spill, in_memory, on_disk, .. } = &mut self.content;
        if spill.is_none() {
            if in_memory.try_grow(bytes.len() as u64, self.all.max_memory) {
                memory.extend_from_slice(bytes);
                return true;
            }
            *spill = tempfile::tempfile().ok();
        }
        let Some(file) = spill else { return false };
        on_disk.try_grow(bytes.len() as u64, self.all.max_disk) && file.write_all(bytes).is_ok()
    }
}

/// A writer into a buffer that messages go to as well.
#[derive(Clone, Copy)]
pub struct GroupWriter<'a, 'buffer> {
    pub buffer: &'a Mutex<GroupBuffer<'buffer>>,
    pub ticket: Ticket<'a>,
}

impl Write for GroupWriter<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        lock(self.buffer).write(bytes, self.ticket).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;
    use std::path::PathBuf;
    use std::{fs, thread};

    use vici::Options;
    use vici::pipeline::map_with_tickets;

    use super::*;

    fn outlet(output: Option<&PathBuf>) -> Outlet {
        let sink = output.map(|path| Sink::open(Some(path)).unwrap().into());
        Outlet { sink, progress: Progress::default() }
    }

    /// The later group overflows the memory and then the disk, and has to wait for its turn.
    #[test]
    fn output_keeps_its_order_through_memory_disk_and_waiting() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        let outlet = outlet(Some(&path));
        let buffers = Buffers { max_memory: 100, max_disk: 1000, ..Buffers::new(&outlet, 1) };
        let later: Vec<u8> = (0..2000).map(|number| number as u8).collect();
        let work = |bytes: &[u8], ticket: Ticket<'_>| {
            // The first group writes once the disk is nearly full.
            while bytes == b"first" && buffers.disk.lease().try_grow(0, 970) {
                thread::yield_now();
            }
            let mut buffer = buffers.for_group();
            bytes.chunks(30).for_each(|piece| buffer.write(piece, ticket).unwrap());
            buffer
        };
        let commit = |mut buffer: GroupBuffer<'_>| {
            buffer.flush().unwrap();
            ControlFlow::<()>::Continue(())
        };
        // No other test has a pool of this size, so it has room for both.
        _ = map_with_tickets(&Options::new().threads(11), [&b"first"[..], &later], work, commit);
        assert!(buffers.memory.lease().try_grow(0, 0) && buffers.disk.lease().try_grow(0, 0));
        outlet.sink.unwrap().into_inner().unwrap().finish().unwrap();
        assert_eq!(fs::read(path).unwrap(), [&b"first"[..], &later].concat());
    }

    #[test]
    fn a_thread_may_begin_3_mib_early_for_a_shared_output_and_256_mib_in_place() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        for (output, per_thread) in [(Some(&path), 3 << 20), (None, 256 << 20)] {
            let outlet = outlet(output);
            let buffers = Buffers::new(&outlet, 2);
            let [mut first, mut second] = [buffers.for_group(), buffers.for_group()];
            assert!(first.admit(per_thread) && second.admit(per_thread) && !second.admit(1));
            drop(first);
            assert!(second.admit(per_thread));
        }
    }
}
