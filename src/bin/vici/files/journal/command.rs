//! This run's command, as a line that a person can paste into a shell.

use std::env;
use std::ffi::OsStr;

use vici::escape;

pub fn line() -> String {
    let words: Vec<_> = env::args_os().map(|word| quote(&word)).collect();
    let folder = env::current_dir().map(|folder| format!("cd {} && ", quote(folder.as_os_str())));
    folder.unwrap_or_default() + &words.join(" ")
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
    #[test]
    fn words_are_quoted_for_a_shell_and_safe_for_a_terminal() {
        let quoted = ["-i", "", "it's *", "a\n\x1b'é"].map(|word| super::quote(word.as_ref()));
        assert_eq!(quoted, ["-i", "''", r"'it'\''s *'", r"$'a\n\x1b\'\xc3\xa9'"]);
    }
}
