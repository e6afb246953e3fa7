//! How a job runs.

use std::{num::NonZero, sync::LazyLock, thread};

use super::{Shard, memory};
use crate::SimdLevel;

/// How a job runs. Apart from the shard, no option changes the output.
///
/// ```
/// let options = vici::Options::new().threads(2).mmap(false);
/// assert_eq!(options.thread_count(), 2);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(super) threads: Threads,
    pub(crate) simd: SimdLevel,
    pub(crate) mmap: bool,
    pub(crate) chunk_size: usize,
    pub(crate) shard: Option<Shard>,
}

impl Options {
    const MAX_THREADS: usize = 1024;

    /// Every core, the best SIMD level, and memory maps for large files.
    pub fn new() -> Self {
        // A chunk and what a worker makes of it fit in a second-level cache together.
        let chunk_size = 256 << 10;
        Self { threads: Threads(0), simd: SimdLevel::best(), mmap: true, chunk_size, shard: None }
    }

    /// Uses at most this many threads, the caller's included, up to 1024. 0 means one a core.
    /// Under a limit on its address space, a job has at most one, and one more for each 256 MiB.
    ///
    /// A job that runs inside another shares that one's threads. A zstd or xz [`Output`](crate::Output)
    /// compresses on as many threads of its library's own, while the job's threads wait for them.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Threads(threads.min(Self::MAX_THREADS)), ..self }
    }

    /// Uses this SIMD level.
    pub fn simd(self, simd: SimdLevel) -> Self {
        Self { simd, ..self }
    }

    /// Whether large files are mapped.
    ///
    /// On Unix, a file that another program truncates while it is mapped raises `SIGBUS`, and this
    /// library installs no handler. Without maps, or with a handler that calls on
    /// [`signal`](crate::signal), the job returns [`Error::Changed`](crate::Error::Changed).
    pub fn mmap(self, mmap: bool) -> Self {
        Self { mmap, ..self }
    }

    /// Hands workers about this many bytes at a time, from 1 byte to 64 MiB.
    pub fn chunk_size(self, bytes: usize) -> Self {
        Self { chunk_size: bytes.clamp(1, 64 << 20), ..self }
    }

    /// Does only this share of the input.
    pub fn shard(self, shard: Shard) -> Self {
        Self { shard: Some(shard), ..self }
    }

    /// The most threads that a job will use.
    pub fn thread_count(&self) -> usize {
        self.threads.get()
    }
}

/// A number of threads, or 0 for one a core. Counting those takes longer than a small job does.
#[derive(Clone, Copy, Debug)]
pub(super) struct Threads(usize);

impl Threads {
    pub(super) fn get(self) -> usize {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));
        let wanted = if self.0 == 0 { *CORES } else { self.0 };
        wanted.min(memory::max_threads())
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}
