//! Measures whether a stream is worth threads.
//!
//! Only one thread can read a stream, so more of them gain at most the time of the job's own steps,
//! and handing chunks over has a price. How the two compare depends on the decoder, on the program
//! at the other end of the pipe and on the output, so it is measured as the job runs.

use std::time::Duration;

use super::input::StreamKind;
use super::ordered::Claim;

/// The chunks that one decision is made from.
const PERIOD: u32 = 16;

#[derive(Default)]
pub(super) struct StreamTimer {
    chunks: u32,
    reading: Duration,
    working: Duration,
    decision: Option<Claim>,
}

impl StreamTimer {
    /// Notes how long a chunk took to read, and how long an earlier one took to work on and commit.
    pub(super) fn record(&mut self, kind: StreamKind, read: Duration, work: Duration) -> Claim {
        self.chunks += 1;
        self.reading += read;
        self.working += work;
        if self.chunks == PERIOD {
            let decision = match kind {
                // The pipe's writer needs a core too, and runs while this thread works.
                StreamKind::Pipe if self.working > self.reading * 2 => Claim::Large,
                StreamKind::Pipe => Claim::Small,
                _ if self.working * 6 > self.reading => Claim::Ahead,
                _ => Claim::Small,
            };
            *self = Self { decision: Some(decision), ..Self::default() };
        }
        // A parallel decoder needs the pool, which the first claim that is worth threads builds.
        let needs_pool = kind == StreamKind::ParallelDecoder && self.chunks == 1;
        self.decision.unwrap_or(if needs_pool { Claim::Ahead } else { Claim::Small })
    }
}
