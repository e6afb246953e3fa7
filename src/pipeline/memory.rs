//! How the memory that a process may have is shared out. Rust aborts if an allocation fails, so a
//! job has to stay within a limit from the start.
//!
//! Of a limit on the address space, threads get a half, maps a quarter, and xz a quarter.

use std::sync::LazyLock;

use super::os;

/// The address space of one more thread: glibc's 64 MiB heap for it, its stack, and its buffers.
const PER_THREAD: u64 = 128 << 20;

static ADDRESS_SPACE: LazyLock<u64> = LazyLock::new(|| os::address_space().unwrap_or(u64::MAX));

/// The most threads that there is room for, the first included.
pub(super) fn max_threads() -> usize {
    usize::try_from(1 + *ADDRESS_SPACE / 2 / PER_THREAD).unwrap_or(usize::MAX)
}

/// The most bytes that may be mapped at one time.
pub(super) fn max_mapped() -> u64 {
    *ADDRESS_SPACE / 4
}

/// The most bytes that xz's threads may take: a quarter of the machine's memory, or of any limit.
#[cfg(feature = "xz")]
pub(super) fn max_for_xz() -> u64 {
    static MEMORY: LazyLock<u64> = LazyLock::new(|| {
        let limits = [os::physical_memory(), os::control_group_memory()];
        limits.into_iter().flatten().fold(*ADDRESS_SPACE, u64::min)
    });
    *MEMORY / 4
}
