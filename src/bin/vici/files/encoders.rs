//! Shares out the threads that zstd and xz bring, among files that are worked on at the same time.

use std::sync::{Condvar, Mutex, OnceLock, PoisonError};

use vici::Output;

use super::inputs::Entry;
use crate::lock;

pub struct Encoders<'a> {
    entries: &'a [Entry],
    total_size: OnceLock<u64>,
    /// Of the encoders whose memory limits their threads.
    threads_in_use: Mutex<usize>,
    freed: Condvar,
}

/// The threads of one file's encoder, until it is dropped.
pub struct Allotment<'a> {
    pub threads: usize,
    counted_in: Option<&'a Encoders<'a>>,
}

impl<'a> Encoders<'a> {
    pub fn new(entries: &'a [Entry]) -> Self {
        let threads_in_use = Mutex::new(0);
        Self { entries, total_size: OnceLock::new(), threads_in_use, freed: Condvar::new() }
    }

    /// The part of `threads` that `entry` is due, by its size.
    pub fn share(&self, entry: &Entry, threads: usize) -> usize {
        let total =
            self.total_size.get_or_init(|| self.entries.iter().filter_map(Entry::size).sum());
        let part = entry.size().map_or(1.0, |size| size as f64 / *total as f64);
        (threads as f64 * part).round().max(1.0) as usize
    }

    /// Gives `entry` its [share](Self::share) of `threads`. It waits until there is memory for them.
    pub fn allot(&self, entry: &Entry, output: &Output, threads: usize) -> Allotment<'_> {
        let threads = self.share(entry, threads);
        let Some(most) = output.thread_limit() else {
            return Allotment { threads, counted_in: None };
        };
        let threads = threads.min(most);
        let in_use = lock(&self.threads_in_use);
        let in_use = self.freed.wait_while(in_use, |in_use| *in_use + threads > most);
        *in_use.unwrap_or_else(PoisonError::into_inner) += threads;
        Allotment { threads, counted_in: Some(self) }
    }
}

impl Drop for Allotment<'_> {
    fn drop(&mut self) {
        if let Some(encoders) = self.counted_in {
            *lock(&encoders.threads_in_use) -= self.threads;
            encoders.freed.notify_all();
        }
    }
}
