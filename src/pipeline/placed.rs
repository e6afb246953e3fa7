//! Runs a job whose output is as long as its input, and whose chunks do not depend on one another. The
//! place of each chunk in the output is known, so they need no order.

use std::ops::Range;

use super::output::{Fill, Region};
use super::{JobInput, pool};
use crate::Result;

impl JobInput<'_> {
    /// Fills `region`, which is as long as the job's [bytes](Self::bytes), on every thread. Returns false,
    /// with nothing done, if the job gets no threads.
    pub(crate) fn run_placed(&self, region: &mut Region<'_>, fill: Fill<'_>) -> Result<bool> {
        let origin = self.origin();
        let (Some(store), Some(bytes)) = (origin.store, self.bytes()) else { return Ok(false) };
        // `fill` may have looked at the page before its chunk, after that was dropped.
        let overlap = region.chunk_size() as u64 / 4;
        let on_written = |chunk: Range<u64>| {
            let start = (origin.start + chunk.start).saturating_sub(overlap);
            store.release(start..origin.start + chunk.end);
            self.monitor.advance(chunk.end - chunk.start);
            store.check_map()
        };
        let write_all = || region.write(bytes, fill, on_written);
        let Some(written) = pool::enter(self.options.threads, |job| job.install(write_all)) else {
            return Ok(false);
        };
        // A change to the file comes first: it explains whatever else went wrong.
        store.check_unchanged().and(written).map(|()| true)
    }
}
