//! Shares out the threads of the zstd and xz libraries among files that are worked on at once.

use std::sync::{Condvar, Mutex, OnceLock, PoisonError};

use super::inputs::Entry;
use crate::lock;

#[derive(Default)]
pub struct Encoders {
    total_size: OnceLock<u64>,
    /// Of the encoders whose memory limits their threads.
    threads_in_use: Mutex<usize>,
    freed: Condvar,
}

/// Frees its threads when it is dropped.
pub struct EncoderGuard<'a> {
    encoders: &'a Encoders,
    threads: usize,
}

impl Encoders {
    /// The part of `threads` that `entry` is due, by its size among `all`.
    pub fn share(&self, entry: &Entry, all: &[Entry], threads: usize) -> usize {
        let total = self.total_size.get_or_init(|| all.iter().filter_map(Entry::size).sum());
        let part = entry.size().map_or(1.0, |size| size as f64 / *total as f64);
        (threads as f64 * part).round().max(1.0) as usize
    }

    /// Waits until `threads` more keep the total within `limit`.
    pub fn acquire(&self, threads: usize, limit: usize) -> EncoderGuard<'_> {
        let in_use = lock(&self.threads_in_use);
        let in_use = self.freed.wait_while(in_use, |in_use| *in_use + threads > limit);
        *in_use.unwrap_or_else(PoisonError::into_inner) += threads;
        EncoderGuard { encoders: self, threads }
    }
}

impl Drop for EncoderGuard<'_> {
    fn drop(&mut self) {
        *lock(&self.encoders.threads_in_use) -= self.threads;
        self.encoders.freed.notify_all();
    }
}
