//! The splitter of bzip2 blocks against the library's decoder of whole streams: same text, and both take
//! the file or neither does. The size of the reads changes neither the text nor the error.

#![no_main]

use std::io::Write;

use bzip2::write::BzEncoder;
use bzip2::{Compression, Decompress, Status};

/// A block's mark, and a stream's end.
const MARKS: [u64; 2] = [0x3141_5926_5359, 0x1772_4538_5090];

/// What the library writes of all the streams, and whether they are sound. A call that fails may not say
/// what it wrote, so the pieces are of vici's size.
fn by_library(mut file: &[u8]) -> (Vec<u8>, bool) {
    let mut library = Decompress::new(false);
    let mut text = Vec::new();
    loop {
        let mut piece = Vec::with_capacity(32 << 10);
        let mut status = library.decompress_vec(&[], &mut piece);
        if status == Ok(Status::Ok) && piece.is_empty() {
            if file.is_empty() {
                return (text, false);
            }
            let before = library.total_in();
            status = library.decompress(file, &mut []);
            file = &file[(library.total_in() - before) as usize..];
        }
        text.extend(piece);
        match status {
            Ok(Status::Ok) => {}
            Ok(Status::StreamEnd) if !file.is_empty() => library = Decompress::new(false),
            _ => return (text, status == Ok(Status::StreamEnd)),
        }
    }
}

/// A text whose block has `mark` where it lists the byte values in use.
fn text_with_mark(mark: u64) -> Vec<u8> {
    let has = |field: u8, bit: u8| mark >> (47 - 16 * field - bit) & 1 == 1;
    let groups = (0..16).filter(|&group| has(0, group)).zip(1..);
    let values = groups.flat_map(|(group, field)| {
        (0..16).filter(move |&bit| field > 2 || has(field, bit)).map(move |bit| 16 * group + bit)
    });
    values.collect()
}

/// A fuzzer would never find the checksums, so the file is built from steps: a kind, two numbers, and text.
fn build(mut steps: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut edits = Vec::new();
    let mut encoder = BzEncoder::new(Vec::new(), Compression::fast());
    while let [kind, high, low, rest @ ..] = steps {
        steps = rest;
        let number = usize::from(u16::from_be_bytes([*high, *low]));
        let block = match kind % 8 {
            0..=2 => steps.split_off(..steps.len().min(number % 512)).unwrap().to_vec(),
            3 => text_with_mark(MARKS[number % 2]).repeat(1 + number / 2 % 8),
            4 => {
                let next = BzEncoder::new(Vec::new(), Compression::new(1 + u32::from(low % 3)));
                file.extend(std::mem::replace(&mut encoder, next).finish().unwrap());
                continue;
            }
            _ => {
                edits.push((kind % 8, number, kind / 8));
                continue;
            }
        };
        encoder.write_all(&block).and_then(|()| encoder.flush()).unwrap();
    }
    file.extend(encoder.finish().unwrap());
    for (kind, number, value) in edits {
        let Some(place) = number.checked_rem(file.len()) else { break };
        match kind {
            5 => file[place] ^= 1 << (value % 8),
            6 => file.truncate(place),
            _ => {
                let mark = MARKS[usize::from(value / 8 % 2)] << (16 - value % 8);
                file.splice(place..place, mark.to_be_bytes().into_iter().take(7));
            }
        }
    }
    file
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&read_size, steps)) = data.split_first() else { return };
    let file = build(steps);
    let Some(result) = vici_fuzz::decode(&file, usize::MAX) else { return };
    assert!(vici_fuzz::decode(&file, usize::from(read_size) + 1).as_ref() == Some(&result));
    let (text, error) = result;
    let (expected, is_sound) = by_library(&file);
    assert_eq!(error.is_none(), is_sound, "{error:?}");
    // Of a file that is cut off, vici may not use all the bits of the last byte.
    assert!(text == expected || !is_sound && text == by_library(&file[..file.len() - 1]).0);
});
