//! How a job runs.

use std::{env, num::NonZero, sync::LazyLock, thread};

use super::{Shard, memory};
use crate::SimdLevel;

/// How a job runs. Apart from the shard, no option changes the output.
///
/// ```
/// let options = vici::Options::new().threads(2);
/// assert_eq!(options.thread_count(), 2);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(super) threads: Threads,
    pub(crate) simd: SimdLevel,
    mmap: bool,
    is_mmap_allowed: bool,
    pub(crate) chunk_size: usize,
    pub(crate) shard: Option<Shard>,
}

impl Options {
    /// Every core, and the best SIMD level. Files are read, and not [mapped](Self::allow_mmap).
    pub fn new() -> Self {
        Self {
            threads: Threads(0),
            simd: SimdLevel::best(),
            mmap: true,
            is_mmap_allowed: false,
            // A chunk and what a worker makes of it fit in a second-level cache together.
            chunk_size: 256 << 10,
            shard: None,
        }
    }

    /// Has at most this many threads at work, up to 1024. 0 means `RAYON_NUM_THREADS`, or else one a core.
    /// Under a limit on its address space, a job has at most one, and one more for each 256 MiB.
    ///
    /// A job that runs inside another shares that one's threads. A zstd or xz [`Output`](crate::Output)
    /// compresses on as many threads of its library's own, while the job's threads wait for them.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Threads(threads), ..self }
    }

    /// Uses this SIMD level.
    pub fn simd(self, simd: SimdLevel) -> Self {
        Self { simd, ..self }
    }

    /// Lets the built-in jobs map large files, as the command does. That saves a copy of each byte, and
    /// lets [`Text::run_into`](crate::caesar::Text::run_into) write on every thread.
    ///
    /// # Safety
    ///
    /// On Unix, a mapped file raises `SIGBUS` if another program truncates it or its disk fails, and this
    /// library installs no handler. Either that must not happen, or your handler must call
    /// [`recover_from_bus_error`](crate::signal). The job then returns an error.
    #[expect(unsafe_code)]
    pub unsafe fn allow_mmap(self) -> Self {
        Self { is_mmap_allowed: true, ..self }
    }

    /// With `false`, no file is mapped, even where [`allow_mmap`](Self::allow_mmap) or
    /// [`run_mapped`](super::run_mapped) asks for it.
    pub fn mmap(self, mmap: bool) -> Self {
        Self { mmap, ..self }
    }

    pub(super) fn maps(&self) -> bool {
        self.mmap && self.is_mmap_allowed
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

/// A number of threads, or 0 for the default. Counting the cores takes longer than a small job does.
#[derive(Clone, Copy, Debug)]
pub(super) struct Threads(usize);

impl Threads {
    const MAX: usize = 1024;

    pub(super) fn get(self) -> usize {
        // rayon would tell, but only by starting its global pool.
        static DEFAULT: LazyLock<usize> = LazyLock::new(|| {
            let named = env::var("RAYON_NUM_THREADS").ok().and_then(|text| text.parse().ok());
            named.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get)
        });
        let wanted = if self.0 == 0 { *DEFAULT } else { self.0 };
        wanted.min(Self::MAX).min(memory::max_threads())
    }

    pub(super) fn at_most(self, limit: Self) -> Self {
        if self.0 == limit.0 { self } else { Self(self.get().min(limit.get())) }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}
