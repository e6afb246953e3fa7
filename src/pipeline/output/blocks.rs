//! Compresses blocks side by side on the job's pool, and writes them in order.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use crate::pipeline::{lock, pool};

/// A format whose blocks can be compressed apart, and then joined.
pub(super) trait BlockFormat: 'static {
    type Block: Send;

    /// Takes the bytes of `plain` as the next block, and leaves it empty.
    fn next_block(&mut self, plain: &mut Vec<u8>, is_last: bool) -> Self::Block;

    /// It runs on any thread, and is called again if it has failed.
    fn compress(block: &mut Self::Block) -> io::Result<()>;

    /// Writes the next block, which has been compressed.
    fn write(&mut self, block: Self::Block, to: &mut dyn Write) -> io::Result<()>;

    /// What follows the last block.
    fn trailer(self) -> Vec<u8>;
}

pub(super) struct BlockEncoder<F: BlockFormat> {
    format: F,
    pending: VecDeque<Arc<PendingBlock<F>>>,
}

impl<F: BlockFormat> BlockEncoder<F> {
    pub(super) fn new(format: F) -> Self {
        Self { format, pending: VecDeque::new() }
    }

    /// Takes the bytes of `plain` as the next block, and leaves it empty.
    ///
    /// The oldest blocks are written until the pool has room for it. If it has none at all, this thread
    /// compresses the block itself.
    pub(super) fn push(&mut self, plain: &mut Vec<u8>, to: &mut dyn Write) -> io::Result<()> {
        let limit = pool::spawn_limit();
        self.write_down_to(limit.saturating_sub(1), to)?;
        let block = PendingBlock::new(self.format.next_block(plain, false));
        self.pending.push_back(Arc::clone(&block));
        if limit > 0 {
            rayon::spawn_fifo(move || _ = block.compress_unless_busy());
        }
        self.write_down_to(limit, to)
    }

    /// Writes the pending blocks and the `last` one, and returns the trailer.
    pub(super) fn finish(mut self, mut last: Vec<u8>, to: &mut dyn Write) -> io::Result<Vec<u8>> {
        self.pending.push_back(PendingBlock::new(self.format.next_block(&mut last, true)));
        self.write_down_to(0, to)?;
        Ok(self.format.trailer())
    }

    /// Writes the oldest blocks, until no more than `count` are pending.
    fn write_down_to(&mut self, count: usize, to: &mut dyn Write) -> io::Result<()> {
        while self.pending.len() > count
            && let Some(oldest) = self.pending.pop_front()
        {
            // While another thread has the oldest block, this one compresses later ones.
            let mut later = self.pending.iter();
            while !oldest.compress_unless_busy()
                && let Some(block) = later.next()
            {
                block.compress_unless_busy();
            }
            let state = lock(&oldest.0).take();
            if let Some(BlockState { mut block, is_compressed }) = state {
                if !is_compressed {
                    F::compress(&mut block)?;
                }
                self.format.write(block, to)?;
            }
        }
        Ok(())
    }
}

/// A block, until it is written. Whichever thread comes to it first compresses it.
struct PendingBlock<F: BlockFormat>(Mutex<Option<BlockState<F>>>);

struct BlockState<F: BlockFormat> {
    block: F::Block,
    is_compressed: bool,
}

impl<F: BlockFormat> PendingBlock<F> {
    fn new(block: F::Block) -> Arc<Self> {
        Arc::new(Self(Mutex::new(Some(BlockState { block, is_compressed: false }))))
    }

    /// Returns false if another thread has the block.
    fn compress_unless_busy(&self) -> bool {
        let Ok(mut state) = self.0.try_lock() else { return false };
        if let Some(state @ BlockState { is_compressed: false, .. }) = &mut *state {
            // If this fails, the writer tries again and reports the error.
            state.is_compressed = F::compress(&mut state.block).is_ok();
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;
    use std::sync::Condvar;
    use std::time::Duration;

    use super::*;
    use crate::pipeline::{Options, map_ordered};

    /// Counts the blocks that have begun. None is compressed until two have.
    #[derive(Clone, Default)]
    struct Rendezvous(Arc<(Mutex<usize>, Condvar)>);

    impl BlockFormat for Rendezvous {
        /// With whether it has met another.
        type Block = (Self, bool);

        fn next_block(&mut self, _: &mut Vec<u8>, _: bool) -> Self::Block {
            (self.clone(), false)
        }

        fn compress((Self(shared), has_met): &mut Self::Block) -> io::Result<()> {
            let (begun, changed) = &**shared;
            *lock(begun) += 1;
            changed.notify_all();
            let patience = Duration::from_secs(60);
            let waited = changed.wait_timeout_while(lock(begun), patience, |begun| *begun < 2);
            *has_met = !waited.unwrap().1.timed_out();
            Ok(())
        }

        fn write(&mut self, (_, has_met): Self::Block, to: &mut dyn Write) -> io::Result<()> {
            to.write_all(&[has_met.into()])
        }

        fn trailer(self) -> Vec<u8> {
            Vec::new()
        }
    }

    #[test]
    fn a_job_compresses_its_blocks_side_by_side() {
        let encode = |_| {
            let mut encoder = BlockEncoder::new(Rendezvous::default());
            let mut written = Vec::new();
            for _ in 0..2 {
                encoder.push(&mut Vec::new(), &mut written).unwrap();
            }
            encoder.finish(Vec::new(), &mut written).unwrap();
            written
        };
        // No other test has a pool of this size.
        let first = map_ordered(&Options::new().threads(15), 0..2, encode, ControlFlow::Break);
        assert_eq!(first, ControlFlow::Break(vec![1; 3]));
    }
}
