//! Writes to a file in order, with its space reserved ahead.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::sync::Arc;

use super::leftovers::{Leftover, atomically};
use crate::pipeline::os;

/// Disk space is reserved in steps, because a run that is killed leaves the rest of one taken.
const RESERVE_STEP: u64 = 16 << 20;

/// It waits for a file that is non-blocking.
pub(super) struct FileWriter {
    /// It is shared only while there is a reservation.
    pub(super) file: Arc<File>,
    /// The bytes still to come that have no space reserved.
    pub(super) unreserved: u64,
    reservation: Option<Reservation>,
}

/// Space past the end of a file. Dropping it gives back what has not been written.
struct Reservation {
    file: Arc<File>,
    unwritten: u64,
}

impl FileWriter {
    pub(super) fn new(file: File) -> Self {
        Self { file: Arc::new(file), unreserved: 0, reservation: None }
    }

    /// Gives back the space that is still reserved, and reserves no more.
    pub(super) fn end_reservation(&mut self) {
        self.unreserved = 0;
        self.reservation = None;
    }

    pub(super) fn into_file(mut self) -> io::Result<File> {
        self.end_reservation();
        Arc::try_unwrap(self.file).or_else(|shared| shared.try_clone())
    }

    fn reserve_step(&mut self) {
        // Less is not worth the system calls.
        const MIN_LEN: u64 = 1 << 20;
        let step = self.unreserved.min(RESERVE_STEP);
        if step < MIN_LEN || !os::may_reserve(&self.file) {
            self.unreserved = 0;
            return;
        }
        self.unreserved -= step;
        let reservation = self.reservation.get_or_insert_with(|| Reservation::new(&self.file));
        reservation.unwritten += step;
        atomically(|| os::reserve(&self.file, reservation.unwritten));
    }
}

impl Write for FileWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let reserved = self.reservation.as_ref().map_or(0, |it| it.unwritten);
        if reserved < bytes.len() as u64 && self.unreserved > 0 {
            self.reserve_step();
        }
        if let Some(Reservation { unwritten, .. }) = &mut self.reservation {
            // Giving the space back at the same time would cut these bytes off.
            let len = atomically(|| self.file.write(bytes))?;
            *unwritten = unwritten.saturating_sub(len as u64);
            return Ok(len);
        }
        loop {
            match self.file.write(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    os::wait_writable(&self.file)?
                }
                result => return result,
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Reservation {
    fn new(file: &Arc<File>) -> Self {
        Leftover::Space(Arc::clone(file)).list();
        Self { file: Arc::clone(file), unwritten: 0 }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let space = Leftover::Space(Arc::clone(&self.file));
        if self.unwritten > 0 {
            space.remove();
        }
        space.unlist();
    }
}
