//! When the blocks of an xz stream go to liblzma's own threads. They cannot be tasks, as only the
//! library can check them against the stream's index.

use super::Decoder;
use crate::pipeline::Store;

/// liblzma takes its threads at the start of a stream, and a job reads before it has any. So the
/// stream is begun again, if no more than this has been decoded of it.
const MOST_REPEATED: u64 = 2 << 20;
const STREAM_HEADER: u64 = 12;
/// More than the headers, the check and the index of a single block.
const FRAMING: u64 = 256;

/// Whether `decoder` has just begun a stream whose first block states its size, as threads need it
/// to, and leaves room in the file for another.
pub(super) fn are_worth_threads(decoder: &Decoder<'_>, store: &Store<'_>) -> bool {
    if !(1..=MOST_REPEATED).contains(&decoder.part_len) {
        return false;
    }
    let mut buffer = Vec::new();
    let block = decoder.part_start + STREAM_HEADER;
    // The header's length, flags that say that both sizes follow, and the compressed one in base 128.
    let Ok([1..=0xff, 0xc0..=0xff, size @ ..]) = store.read(block..block + 11, &mut buffer) else {
        return false;
    };
    let digits = size.iter().take_while(|&&byte| byte >= 0x80).count() + 1;
    let size = size.iter().take(digits).rfold(0, |size, byte| size << 7 | u64::from(byte & 0x7f));
    size + FRAMING < store.len() - decoder.part_start
}
