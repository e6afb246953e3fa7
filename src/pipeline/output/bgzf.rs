//! BGZF: gzip members of at most 64 KiB, each with its size in its header, so that an index can
//! point into the file.

use std::io::{self, Write};
use std::path::Path;

use flate2::GzBuilder;

/// The plain bytes of a member. They fit even at nine bits a byte, which is the most that deflate takes.
const MEMBER: usize = 52 << 10;
/// The header's extra field, with room for the size.
const EXTRA: [u8; 6] = *b"BC\x02\0\0\0";
const SIZE_OFFSET: usize = 16;

/// The empty member that shows a file to be whole.
pub(super) const END: &[u8] =
    b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1b\0\x03\0\0\0\0\0\0\0\0\0";

/// Whether the name of `path` promises BGZF.
pub(super) fn is_named(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("bgz") || extension.eq_ignore_ascii_case("bgzf")
}

/// Appends the members for `plain` to `output`.
pub(super) fn compress(
    plain: &[u8],
    level: flate2::Compression,
    output: &mut Vec<u8>,
) -> io::Result<()> {
    for piece in plain.chunks(MEMBER) {
        let start = output.len();
        let mut member = GzBuilder::new().extra(EXTRA).write(&mut *output, level);
        member.write_all(piece)?;
        member.finish()?;
        let size_less_one = u16::try_from(output.len() - start - 1).map_err(io::Error::other)?;
        output[start + SIZE_OFFSET..][..2].copy_from_slice(&size_less_one.to_le_bytes());
    }
    Ok(())
}
