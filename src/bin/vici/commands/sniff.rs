//! Recognises the inputs that a shift would damage.

use vici::Input;
use vici::caesar::looks_double_byte;

use crate::files::inputs::{Entry, EntryKind};
use crate::files::processor::Logger;

/// The kind of an archive that vici does not decompress.
pub fn archive_kind(head: &[u8]) -> Option<&'static str> {
    match head {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] | [b'P', b'K', 7, 8, ..] => Some("zip"),
        _ if head.starts_with(b"7z\xbc\xaf\x27\x1c") => Some("7z"),
        _ if head.starts_with(b"Rar!\x1a\x07") => Some("rar"),
        _ if head.starts_with(b"\x04\x22\x4d\x18") => Some("lz4"),
        _ if head.starts_with(b"LZIP\x01") => Some("lzip"),
        _ if head.starts_with(b"\x5d\0\0") => Some("lzma"),
        _ if head.starts_with(b"\x1f\x9d") => Some("compress"),
        _ if head.first_chunk().is_some_and(is_tar_header) => Some("tar"),
        _ => None,
    }
}

/// The oldest tar has no magic number, but every kind has a checksum, in octal.
fn is_tar_header(header: &[u8; 512]) -> bool {
    let sum = |bytes: &[u8]| bytes.iter().map(|&byte| u32::from(byte)).sum::<u32>();
    let field = &header[148..156];
    let digits = str::from_utf8(field).unwrap_or_default().trim_matches([' ', '\0']);
    u32::from_str_radix(digits, 8) == Ok(sum(header) - sum(field) + sum(&[b' '; 8]))
}

/// Warns if the input looks as if it needs `--encoding`.
pub fn warn_of_encoding(entry: &Entry, input: &mut Input<'_>, log: Logger<'_>) -> vici::Result<()> {
    if !matches!(entry.kind, EntryKind::Text(_)) && looks_double_byte(input)? {
        log(entry.warning(
            "this looks like CP949, Shift-JIS, GBK or Big5, where part of a character \
             can pass for a letter; name it with --encoding, or give --encoding bytes",
        ));
    }
    Ok(())
}
