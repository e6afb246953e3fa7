//! The interface between a job and the pipeline.

use std::ops::{ControlFlow, Range};

use super::Store;
use crate::{Error, Result};

/// A batch job: where its input may be cut, what a worker makes of a chunk, and what is done with
/// that in order. [`run`](super::run) runs one, and the [module](super) has an example.
///
/// In a large job, the methods run on a rayon pool that jobs share, and so does a `par_iter` in them.
pub trait Job: Sync {
    /// What a worker makes of a chunk. A few exist for each thread, and they are used again and again.
    type Product: Default + Send;
    /// What the commits carry from chunk to chunk, such as an output and totals.
    type State: Send;

    /// The last place in `bytes` where a chunk may end, or `None` to be shown more. `bytes` begins
    /// where a chunk does. The end of the input is a cut too, and is not asked about.
    ///
    /// [`lines::cut`](super::lines::cut) serves a job that reads lines.
    fn cut(&self, bytes: &[u8]) -> Option<Cut>;

    /// Works on a chunk, on any thread and in any order. `product` holds what an earlier chunk left.
    fn work(&self, chunk: Chunk<'_>, product: &mut Self::Product);

    /// Takes each chunk's product, one at a time and in the input's order. A break ends the job.
    ///
    /// # Errors
    ///
    /// An error ends the job, and is its result. [`Error::Job`] carries one of the job's own.
    fn commit(
        &self,
        chunk: Chunk<'_>,
        product: &mut Self::Product,
        state: &mut Self::State,
    ) -> Result<ControlFlow<()>>;

    /// The whole units that start within `share`, which is a [`Shard`](crate::Shard)'s bytes of
    /// `input`. [`lines::align`](super::lines::align) serves a job that reads lines.
    ///
    /// # Errors
    ///
    /// Unless the job says otherwise, it has no shards: [`Error::Unsplittable`].
    fn align(&self, input: &Store<'_>, share: Range<u64>) -> Result<Range<u64>> {
        let _ = (input, share);
        Err(Error::Unsplittable { reason: "this job has no shards" })
    }
}

/// Where a job ends a chunk, as a length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cut {
    /// Between two of the job's units, such as lines or characters.
    Between(usize),
    /// Inside a unit that is too long to wait for. The next chunk [continues](Chunk::continues) it.
    Inside(usize),
}

impl Cut {
    pub(super) fn len(self) -> usize {
        let (Self::Between(len) | Self::Inside(len)) = self;
        len
    }
}

/// The input from one cut to the next. It is never empty.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Chunk<'c> {
    /// The bytes, after any decompression.
    pub bytes: &'c [u8],
    /// Where `bytes` starts in the whole input, under a shard too.
    pub offset: u64,
    /// The chunk before this one was cut [inside](Cut::Inside) a unit.
    pub continues: bool,
}
