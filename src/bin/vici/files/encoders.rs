//! Shares out the threads of the zstd and xz libraries among files that are worked on at once.

use std::sync::{Condvar, Mutex, OnceLock, PoisonError};

use vici::Options;

use super::inputs::Entry;
use crate::lock;

pub struct Encoders<'a> {
    entries: &'a [Entry],
    total_size: OnceLock<u64>,
    /// The threads of the encoders whose memory limits them.
    in_use: Mutex<usize>,
    freed: Condvar,
}

/// Frees its threads when it is dropped.
pub struct EncoderGuard<'a> {
    encoders: &'a Encoders<'a>,
    threads: usize,
}

impl<'a> Encoders<'a> {
    pub fn new(entries: &'a [Entry]) -> Self {
        Self { entries, total_size: OnceLock::new(), in_use: 0.into(), freed: Condvar::new() }
    }

    /// The part of the threads that `entry` is due, by its size.
    pub fn share(&self, entry: &Entry, options: &Options) -> usize {
        let sum = || self.entries.iter().filter_map(Entry::size).sum();
        let total = *self.total_size.get_or_init(sum);
        let part = entry.size().map_or(1.0, |size| size as f64 / total as f64);
        (options.thread_count() as f64 * part).round().max(1.0) as usize
    }

    /// Waits until `threads` more keep the total within `limit`.
    pub fn acquire(&self, threads: usize, limit: usize) -> EncoderGuard<'_> {
        let in_use = lock(&self.in_use);
        let in_use = self.freed.wait_while(in_use, |in_use| *in_use + threads > limit);
        *in_use.unwrap_or_else(PoisonError::into_inner) += threads;
        EncoderGuard { encoders: self, threads }
    }
}

impl Drop for EncoderGuard<'_> {
    fn drop(&mut self) {
        *lock(&self.encoders.in_use) -= self.threads;
        self.encoders.freed.notify_all();
    }
}
