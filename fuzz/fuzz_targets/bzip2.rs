//! The splitter of bzip2 blocks against the library's decoder of whole streams: same text, and both take
//! the file or neither does. The size of the reads changes neither the text nor the error.

#![no_main]

#[path = "../../src/pipeline/input/decode/tests/bzip2_support.rs"]
mod support;

use std::io::Write;

use bzip2::Compression;
use bzip2::write::BzEncoder;
use support::{by_bzip2, text_with_mark};

/// A block's mark, and a stream's end.
const MARKS: [u64; 2] = [0x3141_5926_5359, 0x1772_4538_5090];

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
            3 => text_with_mark(MARKS[number % 2], 64 * (1 + number / 2 % 8)),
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
    let (expected, is_sound) = by_bzip2(&file);
    assert_eq!(error.is_none(), is_sound, "{error:?}");
    // Of a file that is cut off, vici may not use all the bits of the last byte.
    assert!(text == expected || !is_sound && text == by_bzip2(&file[..file.len() - 1]).0);
});
