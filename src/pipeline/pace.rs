//! Whether a stream is worth threads.
//!
//! Only one thread can read a stream, so more of them gain at most the time of the rest of the work,
//! and handing chunks over has a price. How the two compare depends on the decoder, on the program
//! at the other end of the pipe and on the output, so it is measured as the job runs.

use std::time::Duration;

use super::input::Flow;
use super::ordered::Claim;

/// The chunks that one decision is made from.
const PERIOD: u32 = 16;

#[derive(Default)]
pub(super) struct Pace {
    chunks: u32,
    reading: Duration,
    the_rest: Duration,
    claim: Option<Claim>,
}

impl Pace {
    /// Notes how long a chunk took to read, and how long an earlier one took to work on and commit.
    pub(super) fn next(&mut self, flow: Flow, reading: Duration, the_rest: Duration) -> Claim {
        self.chunks += 1;
        self.reading += reading;
        self.the_rest += the_rest;
        if self.chunks == PERIOD {
            let claim = match flow {
                Flow::Stored | Flow::Parts if self.the_rest * 6 > self.reading => Claim::Ahead,
                // The writer needs a core too, and does its part while this thread does the rest.
                Flow::Live if self.the_rest > self.reading * 2 => Claim::Large,
                _ => Claim::Small,
            };
            *self = Self { claim: Some(claim), ..Self::default() };
        }
        // A decoder of parts needs the pool, which the first claim that is worth threads builds.
        let is_first_of_parts = flow == Flow::Parts && self.chunks == 1;
        self.claim.unwrap_or(if is_first_of_parts { Claim::Ahead } else { Claim::Small })
    }
}
