//! Makes users' bytes safe to show, as vici's own messages do.
//!
//! ```
//! assert_eq!(vici::escape::text(b"a\x1b[2J\xff"), r"a\u{1b}[2J\xff");
//! assert_eq!(vici::escape::quote(b"A x"), r#""A x""#);
//! ```

use std::fmt::Write;

/// Escapes whatever a terminal would obey or hide, and bytes that are not UTF-8.
pub fn text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if c.is_control() || is_invisible(c) || (c == '\\' && !cfg!(windows)) {
                text.extend(c.escape_default());
            } else {
                text.push(c);
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}

/// A path as it may be shown.
pub fn path(path: &std::path::Path) -> String {
    text(path.as_os_str().as_encoded_bytes())
}

/// The start of `bytes`, escaped and in quotes.
pub fn quote(bytes: &[u8]) -> String {
    const SHOWN: usize = 40;
    // A copy, because the bytes may be a mapped file's, and must not change once taken for UTF-8.
    let bytes = &bytes[..bytes.len().min(SHOWN + 1)].to_vec();
    if bytes.len() <= SHOWN {
        return format!("\"{}\"", text(bytes));
    }
    let starts_a_character = |&index: &usize| bytes[index] & 0xc0 != 0x80;
    let end = (SHOWN - 3..=SHOWN).rev().find(starts_a_character).unwrap_or(SHOWN);
    format!("\"{}\"...", text(&bytes[..end]))
}

/// `string` as a JSON string.
pub(crate) fn json_string(string: &str) -> String {
    json(&format!("\"{}\"", string.replace('\\', "\\\\").replace('"', "\\\"")))
}

/// One line of JSON, with whatever a terminal would obey or hide escaped inside its strings.
pub fn json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if c.is_control() || is_invisible(c) {
            let _ = write!(safe, "\\u{:04x}", u32::from(c));
        } else {
            safe.push(c);
        }
    }
    safe
}

/// No-break and zero-width spaces, line separators, direction overrides and the BOM.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{a0}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202f}'
        | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_and_broken_bytes_are_spelled_out() {
        assert_eq!(text(b"a\tb\n\x1b[2J\xff"), r"a\tb\n\u{1b}[2J\xff");
        assert_eq!(text("é\u{202e}\u{feff}".as_bytes()), r"é\u{202e}\u{feff}");
        assert_eq!(json_string("a\"\\\n\u{9b}é"), r#""a\"\\\u000a\u009bé""#);
    }

    #[test]
    fn a_long_quote_ends_between_characters() {
        assert_eq!(quote("あ".repeat(20).as_bytes()), format!("\"{}\"...", "あ".repeat(13)));
    }
}
