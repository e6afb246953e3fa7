//! sirocco against zlib-rs, on any bytes as a gzip member: same text, and both take it or neither does.

#![no_main]

use flate2::{Crc, Decompress, FlushDecompress, Status};

/// What the inflater writes, and the bytes that it has read if it came to an end.
fn inflate(mut inflater: Decompress, bytes: &[u8]) -> (Vec<u8>, Option<usize>) {
    // No byte makes more than four of the longest matches.
    let mut text = Vec::with_capacity(4 * 258 * (bytes.len() + 1));
    let status = inflater.decompress_vec(bytes, &mut text, FlushDecompress::None);
    (text, matches!(status, Ok(Status::StreamEnd)).then_some(inflater.total_in() as usize))
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&[read_size, flags], body)) = data.split_first_chunk() else { return };
    let mut file = [&[0x1f, 0x8b, 8, flags & 0x1f, 0, 0, 0, 0, 0, 0xff], body].concat();
    // A fuzzer would never find the checksum, so a sound deflate stream is given its own.
    if let (0, (text, Some(len))) = (flags, inflate(Decompress::new(false), body)) {
        let mut crc = Crc::new();
        crc.update(&text);
        file.truncate(file.len() - body.len() + len);
        file.extend([crc.sum(), crc.amount()].map(u32::to_le_bytes).as_flattened());
    }
    let (expected, member_len) = inflate(Decompress::new_gzip(15), &file);
    file.truncate(member_len.unwrap_or(file.len()));
    let (text, error) = vici_fuzz::decode(&file, usize::from(read_size).pow(2) + 1).unwrap();
    if member_len.is_some() {
        // BGZF needs an end marker too.
        assert!(error.is_none_or(|error| error.contains("BGZF")) && text == expected);
    } else {
        assert!(error.is_some() && expected.starts_with(&text));
    }
});
