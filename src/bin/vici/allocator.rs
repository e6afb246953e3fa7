//! Has the allocator keep the memory that one file's job frees, for the next.
//!
//! glibc gives blocks of the size of a chunk back to the system. In a list of files, faulting them in
//! again takes longer than the job, and each return interrupts every other core.

#[expect(unsafe_code)]
pub fn keep_freed_memory() {
    const LARGEST_KEPT_BLOCK: libc::c_int = 16 << 20;
    const KEPT_FOR_EACH_THREAD: libc::c_int = 16 << 20;
    // SAFETY: both calls only set a number, and no other thread has started.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGEST_KEPT_BLOCK);
        libc::mallopt(libc::M_TRIM_THRESHOLD, KEPT_FOR_EACH_THREAD);
    }
}

/// Gives what has been kept back to the system.
#[expect(unsafe_code)]
pub fn release_freed_memory() {
    // SAFETY: it takes no pointer, and locks each arena that it trims.
    unsafe { libc::malloc_trim(0) };
}
