//! The engine, for jobs of your own.
//!
//! ```text
//! Input ──> chunks ──> a Job's work, on every core ──> its commit, in order ──> Output
//! ```
//!
//! A [`Job`] says where its input may be cut, what a worker makes of a chunk, and what is done with
//! that in order. [`run`] gives it what the built-in jobs have: files, pipes and compressed input,
//! shards, threads, and memory that does not grow with the input.
//!
//! ```
//! use std::ops::ControlFlow;
//! use vici::pipeline::{self, Chunk, Cut, Job, lines};
//!
//! struct LongestLine;
//!
//! impl Job for LongestLine {
//!     type Product = usize;
//!     type State = usize;
//!
//!     fn cut(&self, bytes: &[u8]) -> Option<Cut> {
//!         lines::cut(bytes)
//!     }
//!
//!     fn work(&self, chunk: Chunk<'_>, longest: &mut usize) {
//!         *longest = lines::split(chunk.bytes).map(|(_, line)| line.len()).max().unwrap_or(0);
//!     }
//!
//!     fn commit(&self, _: Chunk<'_>, here: &mut usize, all: &mut usize) -> vici::Result<ControlFlow<()>> {
//!         *all = (*all).max(*here);
//!         Ok(ControlFlow::Continue(()))
//!     }
//! }
//!
//! let input = vici::Input::from_bytes(b"veni\nvidi, vici\n");
//! let mut longest = 0;
//! pipeline::run(&LongestLine, &mut longest, input, &vici::Options::new())?;
//! assert_eq!(longest, 10);
//! # Ok::<(), vici::Error>(())
//! ```
//!
//! `examples/grep.rs` is a whole program, with shards and a safe output.

mod bzip2_format;
mod chunker;
mod compression;
mod driver;
pub(crate) mod input;
mod job;
pub mod lines;
pub(crate) mod map;
mod memory;
mod options;
pub(crate) mod ordered;
mod os;
pub(crate) mod output;
mod placed;
mod pool;
mod shard;
mod timing;

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use compression::Compression;
pub(crate) use driver::{JobInput, Origin, RELEASE_STEP, SecondPass};
pub use driver::{run, run_mapped};
pub(crate) use input::utf16;
pub use input::{Input, Store};
pub use job::{Chunk, Cut, Job};
pub use options::Options;
pub use ordered::{Ticket, map_ordered, map_with_tickets};
pub use output::Output;
pub use shard::Shard;

use crate::{Error, Result};

/// Every read goes to the start of one. On Zen 3, a pipe is far slower to read to anywhere else.
const CACHE_LINE: usize = 64;

/// Locks `mutex` even if a holder panicked: that panic is already on its way to the caller.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `len` bytes of a reused buffer, from the start of a cache line. A buffer that is too short is
/// replaced, and only then is its content lost.
pub(crate) fn scratch(buffer: &mut Vec<u8>, len: usize) -> &mut [u8] {
    if buffer.len() < len + CACHE_LINE {
        // A fresh zeroed allocation costs nothing until its pages are touched.
        let capacity = len.next_power_of_two().min(len.next_multiple_of(32 << 10));
        *buffer = vec![0; capacity + CACHE_LINE];
    }
    let start = buffer.as_ptr().addr().wrapping_neg() % CACHE_LINE;
    &mut buffer[start..][..len]
}

/// Hands finished bytes to the caller's writer at once, so that a live stream is answered live.
pub(crate) fn send(output: &mut (dyn Write + Send), bytes: &[u8]) -> Result<()> {
    if bytes.is_empty() {
        return Ok(());
    }
    output.write_all(bytes).and_then(|()| output.flush()).map_err(Error::Write)
}
