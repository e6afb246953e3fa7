//! What the tests of the bzip2 splitter share with its fuzz target. So it uses nothing of this crate.

use std::iter;

use bzip2::{Decompress, Status};

/// What the library writes of all the streams, and whether they are sound. A call that fails may not say
/// what it wrote, so the pieces are of vici's size.
pub(super) fn by_bzip2(mut file: &[u8]) -> (Vec<u8>, bool) {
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

/// Text each of whose bzip2 blocks has `mark` near its start, where it lists the byte values in use: 16 bits
/// for the groups of 16 values, and then 16 bits for each of those groups.
pub(super) fn text_with_mark(mark: u64, len: usize) -> Vec<u8> {
    let [_, _, fields @ ..] = mark.to_be_bytes();
    let field = |index: usize| u16::from_be_bytes([fields[2 * index], fields[2 * index + 1]]);
    let set_bits = |bits: u16| (0..16_u8).filter(move |bit| bits << bit & 0x8000 != 0);
    let members = [field(1), field(2)].into_iter().chain(iter::repeat(1));
    let values = set_bits(field(0))
        .zip(members)
        .flat_map(|(group, bits)| set_bits(bits).map(move |bit| 16 * group + bit));
    values.cycle().take(len).collect()
}
