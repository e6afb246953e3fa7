//! What the property tests of both jobs share: every way to run a job.

use std::io::{self, Read, Seek, Write};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Input, Options, Shard, SimdLevel};

/// A fixed seed, so that a failure repeats. `PROPTEST_RNG_SEED` and `PROPTEST_CASES` explore further.
pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    let from_env = ProptestConfig::default();
    let is_set = |name| std::env::var_os(name).is_some();
    ProptestConfig {
        cases: if is_set("PROPTEST_CASES") { from_env.cases } else { cases },
        rng_seed: if is_set("PROPTEST_RNG_SEED") {
            from_env.rng_seed
        } else {
            RngSeed::Fixed(12926)
        },
        failure_persistence: None,
        ..from_env
    }
}

/// One way to run a job, at each SIMD level.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RunConfig {
    pub(crate) threads: usize,
    pub(crate) chunk_size: usize,
    /// The input is a stream that gives at most this much at a time.
    pub(crate) reads: Option<usize>,
}

pub(crate) fn run_config() -> impl Strategy<Value = RunConfig> {
    let chunk_size = prop_oneof![1..40_usize, 40..600_usize, 600..20_000_usize];
    let reads = prop::option::of(prop_oneof![1..10_usize, 10..5000_usize]);
    (1..=4_usize, chunk_size, reads).prop_map(|(threads, chunk_size, reads)| RunConfig {
        threads,
        chunk_size,
        reads,
    })
}

impl RunConfig {
    pub(crate) fn options(self) -> impl Iterator<Item = Options> {
        let options = Options::new().threads(self.threads).chunk_size(self.chunk_size);
        SimdLevel::available().into_iter().map(move |level| options.clone().simd(level))
    }

    pub(crate) fn input(self, bytes: &[u8]) -> Input<'_> {
        match self.reads {
            Some(max_len) => Input::from_reader(ShortReads(bytes, max_len)),
            None => Input::from_bytes(bytes),
        }
    }

    /// The options of shards 1 to `count`, at the best level.
    pub(crate) fn shards(self, count: u64) -> impl Iterator<Item = Options> {
        let options = Options::new().threads(self.threads).chunk_size(self.chunk_size);
        (1..=count).map(move |index| options.clone().shard(Shard::new(index, count).unwrap()))
    }
}

/// Gives at most this many of its bytes at a time.
pub(crate) struct ShortReads<'a>(pub(crate) &'a [u8], pub(crate) usize);

impl Read for ShortReads<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(self.1 as u64).read(into)
    }
}

/// `options`, with maps allowed.
#[expect(unsafe_code)]
pub(crate) fn mapping(options: Options) -> Options {
    // SAFETY: no other program knows a test's files.
    unsafe { options.allow_mmap() }
}

/// `bytes` in a real file, at an offset that is not a page's start.
pub(crate) fn file_input(bytes: &[u8]) -> Input<'static> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(&[b"skipped", bytes].concat()).unwrap();
    file.seek(io::SeekFrom::Start(7)).unwrap();
    Input::from_file(file).unwrap()
}
