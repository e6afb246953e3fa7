//! Writes to a file in order, with its space reserved ahead.

use std::fs::File;
use std::io::{self, ErrorKind, Write};

use crate::pipeline::os;

/// Disk space is reserved in steps, because a run that is killed can leave the rest of one taken.
const RESERVE_STEP: u64 = 16 << 20;

/// It waits for a file that is non-blocking.
pub(super) struct FileWriter {
    pub(super) file: File,
    /// The bytes still to come that have disk space reserved, and those that do not.
    reserved: u64,
    pub(super) unreserved: u64,
}

impl FileWriter {
    pub(super) fn new(file: File) -> Self {
        Self { file, reserved: 0, unreserved: 0 }
    }

    /// Gives back the space that is still reserved, and reserves no more.
    pub(super) fn end_reservation(&mut self) -> io::Result<()> {
        if self.reserved > 0 {
            self.file.set_len(self.file.metadata()?.len())?;
        }
        self.reserved = 0;
        self.unreserved = 0;
        Ok(())
    }
}

impl Write for FileWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.reserved < bytes.len() as u64 && self.unreserved > 0 {
            let step = self.unreserved.min(RESERVE_STEP);
            self.unreserved -= step;
            self.reserved += step;
            os::reserve(&self.file, self.reserved);
        }
        let len = loop {
            match self.file.write(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    os::wait_writable(&self.file)?
                }
                result => break result?,
            }
        };
        self.reserved = self.reserved.saturating_sub(len as u64);
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
