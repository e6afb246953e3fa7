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
