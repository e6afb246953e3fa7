//! Input, cut into chunks, transformed by workers, written in order. Knows neither problem.

mod chunks;
mod compression;
mod input;
pub(crate) mod lines;
mod options;
pub(crate) mod ordered;
pub(crate) mod os;
mod output;
mod shard;
pub(crate) mod staged;
mod store;
mod stream;
pub(crate) mod utf16;

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use chunks::{Chunk, Cut, Source};
pub use input::Input;
pub use options::Options;
pub use ordered::map_ordered;
pub use output::Output;
pub use shard::Shard;
pub(crate) use store::Store;

use crate::{Error, Result};

/// Locks `mutex` even if a holder panicked: that panic is already on its way to the caller.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `len` bytes of a reused buffer, from the start of a cache line. A buffer that is too short is
/// replaced, and only then is its content lost.
pub(crate) fn scratch(buffer: &mut Vec<u8>, len: usize) -> &mut [u8] {
    const LINE: usize = 64;
    if buffer.len() < len + LINE {
        // A fresh zeroed allocation costs nothing until its pages are touched.
        *buffer = vec![0; len.next_power_of_two() + LINE];
    }
    let start = buffer.as_ptr().addr().wrapping_neg() % LINE;
    &mut buffer[start..][..len]
}

/// Hands finished bytes to the caller's writer at once, so that a live stream is answered live.
pub(crate) fn send(output: &mut (dyn Write + Send), bytes: &[u8]) -> Result<()> {
    output.write_all(bytes).and_then(|()| output.flush()).map_err(Error::Write)
}
