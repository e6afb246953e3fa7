//! Holds sirocco to zlib-rs, and the splitter of bzip2 blocks to the library's decoder of whole streams.

use std::io::Write;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::bzip2_support::by_bzip2;
use super::*;
use crate::workload::Random;

/// Stretches of prose, runs, noise, and copies of what is up to a window back.
fn text() -> impl Strategy<Value = Vec<u8>> {
    let len = prop_oneof![4 => 1..300_usize, 2 => 300..20_000_usize, 1 => 20_000..300_000_usize];
    let distance = prop_oneof![1..40_usize, 40..33_000_usize, 32_500..32_770_usize];
    prop::collection::vec((0..4, len, distance), 0..8).prop_map(|stretches| {
        let mut text = Vec::new();
        for (kind, len, distance) in stretches {
            let mut random = Random::new(distance as u64, 0);
            match kind {
                0 => text.extend(prose(len, distance as u64)),
                1 => text.resize(text.len() + len, distance as u8),
                2 if distance <= text.len() => {
                    (0..len).for_each(|_| text.push(text[text.len() - distance]));
                }
                // Rare values get the longest codes.
                _ => text
                    .extend((0..len).map(|_| (random.range(0..=255) >> random.range(0..=7)) as u8)),
            }
        }
        text
    })
}

/// Half are near the start, where the headers and the first tables of codes are.
#[derive(Clone, Debug)]
struct Edit {
    place: Index,
    is_early: bool,
    dropped: usize,
    inserted: Vec<u8>,
    flipped: u8,
}

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let splice = prop_oneof![
        6 => Just((0, Vec::new())),
        2 => (0..3_usize, prop::collection::vec(any::<u8>(), 0..3)),
        1 => Just((usize::MAX, Vec::new())),
    ];
    let edit = (any::<Index>(), any::<bool>(), splice, 0..8_u8).prop_map(
        |(place, is_early, (dropped, inserted), bit)| Edit {
            place,
            is_early,
            dropped,
            inserted,
            flipped: 1 << bit,
        },
    );
    prop::collection::vec(edit, 0..3)
}

/// The first byte stays, as the format is known by it.
fn apply(edits: &[Edit], file: &mut Vec<u8>) {
    for Edit { place, is_early, dropped, inserted, flipped } in edits {
        let start = 1 + place.index(if *is_early { file.len().min(120) } else { file.len() });
        file.splice(start..file.len().min(start.saturating_add(*dropped)), inserted.clone());
        if let Some(byte) = file.get_mut(start) {
            *byte ^= flipped;
        }
    }
}

/// What zlib-rs writes of the first member, and that member's length if it is sound.
fn by_zlib(file: &[u8]) -> (Vec<u8>, Option<usize>) {
    let mut zlib = flate2::Decompress::new_gzip(15);
    let mut text = Vec::with_capacity(16 << 20);
    let status = zlib.decompress_vec(file, &mut text, flate2::FlushDecompress::None);
    (text, matches!(status, Ok(flate2::Status::StreamEnd)).then_some(zlib.total_in() as usize))
}

fn decode_in_reads(format: Compression, file: &[u8], read: usize) -> ReadResult {
    read_all(&mut Decoder::new(format, Box::new(ShortReads(file, read))).unwrap(), 1 << 16)
}

fn read_size() -> impl Strategy<Value = usize> {
    prop_oneof![1..20_usize, 20..5000_usize, Just(1 << 20)]
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn gzip_is_read_as_zlib_reads_it(
        text in text(), level in 0..10_u32, block in 50..400_000_usize, has_fields: bool,
        edits in edits(), read in read_size(),
    ) {
        let mut header = flate2::GzBuilder::new();
        if has_fields {
            header = header.extra(*b"ab\x01\0c").filename("name").comment("comment");
        }
        let mut encoder = header.write(Vec::new(), flate2::Compression::new(level));
        for piece in text.chunks(block) {
            encoder.write_all(piece).and_then(|()| encoder.flush()).unwrap();
        }
        let mut file = encoder.finish().unwrap();
        apply(&edits, &mut file);
        let (expected, member_len) = by_zlib(&file);
        file.truncate(member_len.unwrap_or(file.len()));
        let ReadResult(decoded, error) = decode_in_reads(Compression::Gzip, &file, read);
        prop_assert_eq!(error.is_none(), member_len.is_some(), "{:?}", error);
        // The byte that has the fault may also end a few matches.
        let allowed_loss = if error.is_some() { 4 * 258 } else { 0 };
        prop_assert!(expected.starts_with(&decoded) && expected.len() - decoded.len() <= allowed_loss);
    }

    #[test]
    fn bzip2_is_read_as_the_library_reads_whole_streams(
        streams in prop::collection::vec((text(), 1..10_u32, 500..400_000_usize), 1..3),
        false_mark in select(&[None, None, Some(Mark::Block), Some(Mark::End)][..]),
        edits in edits(), read in read_size(),
    ) {
        let mut file = Vec::new();
        for (text, level, block) in streams {
            let text = false_mark.map_or(text.clone(), |mark| text_with_mark(mark as u64, text.len() / 8));
            file.extend(compress(Compression::Bzip2, &text, level, block));
        }
        apply(&edits, &mut file);
        let (expected, is_sound) = by_bzip2(&file);
        let result = decode_in_reads(Compression::Bzip2, &file, read);
        prop_assert_eq!(&result, &decode_serially(Compression::Bzip2, &file));
        let ReadResult(decoded, error) = result;
        prop_assert_eq!(error.is_none(), is_sound, "{:?}", error);
        // Of a file that is cut off, vici may not use all the bits of the last byte.
        prop_assert!(decoded == expected || !is_sound && decoded == by_bzip2(&file[..file.len() - 1]).0);
    }
}

#[test]
fn no_bit_may_come_between_a_bzip2_block_and_the_next_mark() {
    let file = compress(Compression::Bzip2, b"one block, and then another", 9, 14);
    let bits: Vec<_> =
        file.iter().flat_map(|byte| (0..8).rev().map(move |bit| byte >> bit & 1)).collect();
    let (second, _) = marks(&file, 0).nth(1).unwrap();
    for (count, junk) in (0..100).flat_map(|count| [(count, 0), (count, 1)]) {
        let bits = [&bits[..second], &vec![junk; count], &bits[second..]].concat();
        let pack =
            |bits: &[u8]| bits.iter().zip((0..8).rev()).map(|(bit, place)| bit << place).sum();
        let file: Vec<u8> = bits.chunks(8).map(pack).collect();
        for read in [1, 1000] {
            let ReadResult(text, error) = decode_in_reads(Compression::Bzip2, &file, read);
            let expected: &[u8] =
                if count == 0 { b"one block, and then another" } else { b"one block, and" };
            assert_eq!((&text[..], error.is_none()), (expected, count == 0), "{count} bits");
        }
    }
}

#[test]
fn a_bzip2_block_may_not_be_larger_than_its_streams_level_allows() {
    // It is short enough to be tried at level 1 first.
    let text = b"ab".repeat(150_000);
    let mut file = compress(Compression::Bzip2, &text, 9, 1 << 20);
    for (level, is_sound) in [(b'9', true), (b'3', true), (b'2', false), (b'1', false)] {
        file[3] = level;
        let ReadResult(decoded, error) = decode_serially(Compression::Bzip2, &file);
        assert_eq!((decoded == text, error.is_none()), (is_sound, is_sound));
    }
}
