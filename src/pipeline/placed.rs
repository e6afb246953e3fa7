//! Runs a job whose output is as long as its input, and whose chunks do not depend on one another. The
//! place of each chunk in the output is known, so they need no order.

use rayon::prelude::*;

use super::output::{Fill, Region};
use super::{JobInput, pool};
use crate::{Error, Result};

impl JobInput<'_> {
    /// Fills `region`, which is as long as the job's [bytes](Self::bytes), on every thread. Returns false,
    /// with nothing done, if the job gets no threads.
    pub(crate) fn run_placed(&self, region: &mut Region<'_>, fill: Fill<'_>) -> Result<bool> {
        let origin = self.origin();
        let (Some(store), Some(bytes)) = (origin.store, self.bytes()) else { return Ok(false) };
        let size = region.chunk_size();
        let write_all = || {
            let chunks = bytes.par_chunks(size).zip(region.places());
            // Each chunk can be stolen, so a slow core holds up no other.
            chunks.with_max_len(1).try_for_each(|(chunk, place)| {
                let start = origin.start + place.offset() as u64;
                place.write(chunk, fill).map_err(Error::Write)?;
                // `fill` may have looked at the page before, after that was dropped.
                store.release(start.saturating_sub(size as u64 / 4)..start + chunk.len() as u64);
                self.monitor.advance(chunk.len() as u64);
                store.check_map()
            })
        };
        let Some(written) = pool::enter(self.options.threads, |job| job.install(write_all)) else {
            return Ok(false);
        };
        // A change to the file comes first: it explains whatever else went wrong.
        store.check_unchanged().and(written).map(|()| true)
    }
}
