//! Commands that a person can paste into a shell.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{self, Path};

use vici::escape;

/// How to start this program from any folder.
pub fn own_program() -> OsString {
    let program = env::args_os().next().unwrap_or_default();
    match Path::new(&program).components().count() {
        1 => program,
        _ => path::absolute(&program).map_or(program, Into::into),
    }
}

pub fn line(words: &[OsString]) -> String {
    words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
}

fn quote(word: &OsStr) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"%+,-./:=@_".contains(byte);
    let bytes = word.as_encoded_bytes();
    match word.to_str() {
        Some(word) if !word.is_empty() && bytes.iter().all(is_plain) => word.into(),
        Some(word) if escape::json(word) == word => format!("'{}'", word.replace('\'', r"'\''")),
        _ => format!("$'{}'", bytes.escape_ascii()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_quoted_for_a_shell_and_safe_for_a_terminal() {
        let words = ["-i", "", "it's *", "a\n\x1b'é"].map(OsString::from);
        assert_eq!(line(&words), r"-i '' 'it'\''s *' $'a\n\x1b\'\xc3\xa9'");
    }
}
