//! Compares the parallel decoder with a single one, and that with the text that was compressed.

mod bzip2_support;
mod references;

use std::io::{self, Read, Write};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use proptest::prelude::*;

use self::bzip2_support::text_with_mark;
use super::{Decoder, ParallelDecoder, SpeculationSizes};
use crate::pipeline::bzip2_format::{Mark, marks};
use crate::pipeline::{Compression, Options, Store, map_ordered};
use crate::testing::{ShortReads, seeded};
use crate::workload::Workload;

const FORMATS: &[Compression] = &[
    Compression::Gzip,
    Compression::Bzip2,
    #[cfg(feature = "zstd")]
    Compression::Zstd,
    #[cfg(feature = "xz")]
    Compression::Xz,
];

/// One part, in blocks of `block` bytes where the format can say so.
fn compress(format: Compression, text: &[u8], level: u32, block: usize) -> Vec<u8> {
    let write = |encoder: &mut dyn Write| {
        for piece in text.chunks(block) {
            encoder.write_all(piece).unwrap();
            encoder.flush().unwrap();
        }
    };
    match format {
        #[cfg(feature = "zstd")]
        Compression::Zstd => {
            let mut encoder = zstd::Encoder::new(Vec::new(), level as i32).unwrap();
            encoder.include_checksum(true).unwrap();
            write(&mut encoder);
            encoder.finish().unwrap()
        }
        #[cfg(feature = "xz")]
        Compression::Xz => {
            let mut builder = liblzma::stream::MtStreamBuilder::new();
            builder.preset(0).block_size(block as u64).check(liblzma::stream::Check::Crc32);
            let stream = builder.encoder().unwrap();
            let mut encoder = liblzma::write::XzEncoder::new_stream(Vec::new(), stream);
            encoder.write_all(text).unwrap();
            encoder.finish().unwrap()
        }
        Compression::Gzip => {
            let level = flate2::Compression::new(level);
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), level);
            write(&mut encoder);
            encoder.finish().unwrap()
        }
        _ => {
            let level = bzip2::Compression::new(level.max(1));
            let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), level);
            write(&mut encoder);
            encoder.finish().unwrap()
        }
    }
}

fn prose(len: usize, seed: u64) -> Vec<u8> {
    Workload::Text.to_vec(len, seed).unwrap()
}

fn skippable_frame(content: &[u8]) -> Vec<u8> {
    [&[0x5a, 0x2a, 0x4d, 0x18], &(content.len() as u32).to_le_bytes(), content].concat()
}

#[derive(Clone, Debug)]
enum PartSpec {
    Prose(usize),
    /// Runs of one byte, which expand many times.
    Runs(usize),
    /// Its text is this many whole parts, which stay as they are where the format can store them.
    FalseStarts(usize),
    /// Its bzip2 blocks have this mark inside them.
    FalseMarks(Mark, usize),
    /// A skippable frame with a false start in it, or else an empty part.
    Skippable,
    /// A part, and then this many zeros.
    Padded(usize),
}

#[derive(Clone, Debug)]
enum Damage {
    Flip(prop::sample::Index, u8),
    Cut(prop::sample::Index),
    Junk(Vec<u8>),
}

#[derive(Clone, Debug)]
struct FileSpec {
    format: Compression,
    parts: Vec<(PartSpec, u32, usize)>,
}

fn spec() -> impl Strategy<Value = FileSpec> {
    let len = || prop_oneof![Just(0), 1..100_usize, 100..20_000_usize, 20_000..300_000_usize];
    let part = prop_oneof![
        8 => len().prop_map(PartSpec::Prose),
        2 => len().prop_map(PartSpec::Runs),
        3 => (1..40_usize).prop_map(PartSpec::FalseStarts),
        3 => (prop::sample::select(&[Mark::Block, Mark::End][..]), len())
            .prop_map(|(mark, len)| PartSpec::FalseMarks(mark, len)),
        2 => Just(PartSpec::Skippable),
        1 => prop_oneof![Just(4), 1..20_usize].prop_map(PartSpec::Padded),
    ];
    let parts = prop::collection::vec((part, 0..7_u32, 2000..200_000_usize), 1..12);
    (prop::sample::select(FORMATS), parts).prop_map(|(format, parts)| FileSpec { format, parts })
}

fn damage() -> impl Strategy<Value = Damage> {
    prop_oneof![
        3 => (any::<prop::sample::Index>(), 1..=255_u8).prop_map(|(index, bits)| Damage::Flip(index, bits)),
        2 => any::<prop::sample::Index>().prop_map(Damage::Cut),
        1 => prop::collection::vec(1..=255_u8, 1..20).prop_map(Damage::Junk),
    ]
}

struct BuiltFile {
    file: Vec<u8>,
    /// What comes before the first padding that the format does not allow.
    text: Vec<u8>,
    is_valid: bool,
    /// For each part, the lengths of the file and of the text at its end.
    ends: Vec<(usize, usize)>,
}

impl FileSpec {
    fn build(&self) -> BuiltFile {
        let format = self.format;
        let decoy = compress(format, b"a false start", 1, 100);
        let mut built = BuiltFile { file: vec![], text: vec![], is_valid: true, ends: vec![] };
        for (index, (part, level, block)) in self.parts.iter().enumerate() {
            let (text, level) = match *part {
                PartSpec::Prose(len) | PartSpec::Padded(len) => (prose(len, index as u64), *level),
                PartSpec::Runs(len) => {
                    ((0..len).map(|index| (index / 700) as u8).collect(), *level)
                }
                PartSpec::FalseStarts(count) => (decoy.repeat(count), 0),
                PartSpec::FalseMarks(mark, len) => (text_with_mark(mark as u64, len), *level),
                PartSpec::Skippable => (Vec::new(), *level),
            };
            built.file.extend(match (part, format) {
                (PartSpec::Skippable, Compression::Zstd) => skippable_frame(&decoy),
                _ => compress(format, &text, level, *block),
            });
            if built.is_valid {
                built.text.extend(text);
            }
            built.ends.push((built.file.len(), built.text.len()));
            if let PartSpec::Padded(zeros) = *part {
                built.file.resize(built.file.len() + zeros, 0);
                built.is_valid &= match format {
                    Compression::Gzip => index + 1 == self.parts.len(),
                    Compression::Xz => zeros % 4 == 0,
                    _ => false,
                };
            }
        }
        built
    }
}

/// The bytes that a reader gives, and its error.
#[derive(PartialEq)]
struct ReadResult(Vec<u8>, Option<String>);

impl std::fmt::Debug for ReadResult {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} bytes, then {:?}", self.0.len(), self.1)
    }
}

fn read_all(reader: &mut dyn Read, size: usize) -> ReadResult {
    let (mut all, mut buffer) = (Vec::new(), vec![0; size]);
    loop {
        match reader.read(&mut buffer) {
            Ok(0) => return ReadResult(all, None),
            Ok(len) => all.extend(&buffer[..len]),
            Err(error) => return ReadResult(all, Some(error.to_string())),
        }
    }
}

fn decode_serially(format: Compression, file: &[u8]) -> ReadResult {
    read_all(&mut Decoder::new(format, Box::new(file)).unwrap(), 1 << 20)
}

fn parallel(format: Compression, file: &[u8], sizes: SpeculationSizes) -> ParallelDecoder {
    ParallelDecoder::new(format, Store::in_memory(file.to_vec()), Arc::default(), sizes).unwrap()
}

/// Runs `action` on the pool, as the first of two items.
fn on_threads(threads: usize, mut action: impl FnMut() + Send) {
    let items = [&mut action as &mut (dyn FnMut() + Send), &mut || {}];
    let work = |action: &mut (dyn FnMut() + Send)| action();
    let _: ControlFlow<_> =
        map_ordered(&Options::new().threads(threads), items, work, ControlFlow::Break);
}

#[derive(Clone, Copy, Debug)]
struct ReadConfig {
    threads: usize,
    sizes: SpeculationSizes,
    read: usize,
}

fn config() -> impl Strategy<Value = ReadConfig> {
    let size = || prop_oneof![1 => 7..100_usize, 3 => 100..5000_usize, 2 => 5000..100_000_usize];
    (1..=5_usize, size(), size(), 1..40_usize, size()).prop_map(
        |(threads, decoded, buffer, max_buffers, read)| {
            let sizes = SpeculationSizes { decoded: decoded as u64, buffer, max_buffers };
            ReadConfig { threads, sizes, read }
        },
    )
}

impl ReadConfig {
    /// Reads `file` in parallel, and as a stream that comes in pieces.
    fn read(self, format: Compression, file: &[u8]) -> [ReadResult; 2] {
        let mut reader = parallel(format, file, self.sizes);
        let mut result = ReadResult(Vec::new(), None);
        on_threads(self.threads, || result = read_all(&mut reader, self.read));
        let stream = Box::new(ShortReads(file, self.sizes.buffer));
        [result, read_all(&mut Decoder::new(format, stream).unwrap(), self.read)]
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn parts_give_their_text_in_any_way(spec in spec(), config in config()) {
        let BuiltFile { file, text, is_valid, .. } = spec.build();
        for ReadResult(decoded, error) in config.read(spec.format, &file) {
            prop_assert_eq!(error.is_none(), is_valid, "{:?}", error);
            prop_assert!(decoded == text);
        }
    }

    #[test]
    fn damage_gives_the_same_bytes_and_error_in_any_way(
        spec in spec(), damage in damage(), config in config(),
    ) {
        let BuiltFile { mut file, text, ends, .. } = spec.build();
        let offset = match &damage {
            Damage::Flip(index, _) | Damage::Cut(index) => index.index(file.len()),
            Damage::Junk(_) => file.len(),
        };
        match &damage {
            Damage::Flip(_, bits) => file[offset] ^= bits,
            Damage::Cut(_) => file.truncate(offset),
            Damage::Junk(junk) => file.extend(junk),
        }
        let expected = decode_serially(spec.format, &file);
        let ReadResult(decoded, error) = &expected;
        let (intact_file, intact_text) = *ends.iter().rfind(|end| end.0 <= offset).unwrap_or(&(0, 0));
        prop_assert!(decoded.starts_with(&text[..intact_text]));
        let is_padding = file[intact_file..].iter().all(|&byte| byte == 0);
        match damage {
            // Some bits, such as those of a gzip header's time, mean nothing.
            Damage::Flip(..) => prop_assert!(error.is_some() || *decoded == text),
            Damage::Cut(_) => prop_assert!(error.is_some() || is_padding),
            Damage::Junk(_) => prop_assert!(error.is_some()),
        }
        for result in config.read(spec.format, &file) {
            prop_assert_eq!(&result, &expected);
        }
    }
}

#[test]
fn a_live_stream_gives_all_that_has_come_before_it_is_read_again() {
    struct Silent;
    impl Read for Silent {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            panic!("it waits for more");
        }
    }
    let text = prose(700_000, 1);
    for &format in FORMATS {
        // The checksum has not arrived.
        let file = compress(format, &text, 1, 300_000);
        let arrived = file[..file.len() - 4].chain(Silent);
        let mut decoded = vec![0; text.len()];
        let mut decoder = Decoder::new(format, Box::new(arrived)).unwrap();
        decoded.chunks_mut(70_001).for_each(|piece| decoder.read_exact(piece).unwrap());
        assert!(decoded == text, "{format}");
    }
}

/// Reads `file` on the pool, slowly enough for the workers to keep ahead. Returns the most that
/// one of them had decoded, and whether liblzma's threads were used.
fn observe_workers(
    format: Compression,
    file: &[u8],
    sizes: SpeculationSizes,
    text: &[u8],
) -> (usize, bool) {
    let mut reader = parallel(format, file, sizes);
    let mut max_buffered = 0;
    let mut had_xz_threads = false;
    // No busy test has a pool of this size.
    on_threads(11, || {
        for expected in text.chunks(10_000) {
            let mut piece = vec![0; expected.len()];
            reader.read_exact(&mut piece).unwrap();
            assert!(piece == expected, "{format}");
            let buffered = reader.buffers.iter().map(|buffer| buffer.unread.len()).sum();
            max_buffered = max_buffered.max(buffered);
            had_xz_threads |= reader.has_xz_threads;
            thread::sleep(Duration::from_millis(2));
        }
        assert_eq!(reader.read(&mut [0]).unwrap(), 0);
    });
    (max_buffered, had_xz_threads)
}

const SMALL: SpeculationSizes = SpeculationSizes { decoded: 1000, buffer: 10_000, max_buffers: 5 };

#[test]
fn workers_decode_the_start_of_each_long_part_and_no_more() {
    let text = prose(200_000, 2);
    for &format in FORMATS {
        let file = compress(format, &text, 1, 1 << 20).repeat(10);
        let (buffered, had_xz_threads) = observe_workers(format, &file, SMALL, &text.repeat(10));
        assert!((1..=50_000).contains(&buffered) && !had_xz_threads, "{format}: {buffered}");
    }
}

#[test]
fn workers_decode_the_blocks_of_one_bzip2_stream_past_false_marks() {
    for (mark, level) in [(Mark::Block, 9), (Mark::End, 2)] {
        let text = text_with_mark(mark as u64, 1_000_000);
        let file = compress(Compression::Bzip2, &text, level, 20_001);
        let starts: Vec<_> = marks(&file, 0).map(|(bit, _)| bit).collect();
        assert_eq!(starts.len(), 2 * 50 + 1, "each block has a false mark");
        assert!(starts.iter().any(|bit| bit % 8 != 0));
        let (buffered, _) = observe_workers(Compression::Bzip2, &file, SMALL, &text);
        assert!(buffered > 0, "{mark:?}");
    }
}

#[test]
fn a_bzip2_streams_checksum_covers_the_blocks_that_workers_decode() {
    let text = prose(300_000, 5);
    let stream = compress(Compression::Bzip2, &text, 1, 10_000);
    let mut file = stream.repeat(3);
    file[2 * stream.len() - 2] ^= 1;
    for decoded in [1, 30_000, 1 << 20] {
        let sizes = SpeculationSizes { decoded, buffer: 10_000, max_buffers: 100 };
        let config = ReadConfig { threads: 3, sizes, read: 1000 };
        for ReadResult(decoded, error) in config.read(Compression::Bzip2, &file) {
            assert!(decoded == text.repeat(2));
            assert!(error.unwrap().ends_with("(the checksum of its stream is wrong)"));
        }
    }
}

#[test]
#[cfg(feature = "xz")]
fn only_an_xz_stream_of_several_blocks_gets_liblzmas_threads() {
    let text = prose(200_000, 3);
    for (block, has_threads) in [(50_000, true), (1 << 20, false)] {
        let file = compress(Compression::Xz, &text, 0, block);
        assert_eq!(observe_workers(Compression::Xz, &file, SMALL, &text), (0, has_threads));
    }
}

#[test]
#[cfg(feature = "zstd")]
fn from_a_large_window_on_the_reader_works_alone() {
    let text = prose(50_000, 4);
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(24).unwrap();
    encoder.write_all(&text).unwrap();
    let large = encoder.finish().unwrap();
    let small = compress(Compression::Zstd, &text, 1, 1 << 20);
    for first in [&large, &small] {
        let file = [&first[..], &large, &small.repeat(8)].concat();
        assert_eq!(observe_workers(Compression::Zstd, &file, SMALL, &text.repeat(10)), (0, false));
    }
}
