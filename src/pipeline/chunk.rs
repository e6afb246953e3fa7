//! The pieces that an input is cut into.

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
