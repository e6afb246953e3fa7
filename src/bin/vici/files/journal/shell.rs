//! A run's command, as a line that a person can paste into a shell.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{self, Path};

use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use vici::escape;

/// This run's command, as it was typed.
pub fn typed_line() -> String {
    let cd = env::current_dir().map(|folder| cd_prefix(&folder));
    cd.unwrap_or_default() + &join(env::args_os().collect())
}

/// A command that still works when its folders have been moved.
#[derive(Serialize, Deserialize)]
pub struct PortableCommand {
    /// The journal's base and the working folder, when the command was typed.
    #[serde(rename = "home")]
    base: String,
    working_folder: String,
    /// It is to be run in the journal's base.
    line: String,
}

impl PortableCommand {
    /// The paths among the `arguments` start from `base`.
    pub fn new(base: &Path, mut arguments: Vec<OsString>) -> Self {
        let mut program = env::args_os().next().unwrap_or_default();
        if Path::new(&program).components().count() > 1 {
            program = path::absolute(&program).map_or(program, Into::into);
        }
        arguments.insert(0, program);
        let working_folder = escape::path(&env::current_dir().unwrap_or_default());
        Self { base: escape::path(base), working_folder, line: join(arguments) }
    }

    pub fn line(&self, base: &Path) -> String {
        cd_prefix(base) + &self.line
    }

    /// Whether the line that was typed no longer works, for a journal that is now in `base`.
    pub fn has_moved(&self, base: &Path) -> bool {
        self.base != escape::path(base) || !Path::new(&self.working_folder).is_dir()
    }
}

pub fn has_decode(line: &str) -> bool {
    toggle_decode(line).len() < line.len()
}

/// `line` with `--decode` dropped, or else added.
pub fn toggle_decode(line: &str) -> String {
    let word = Regex::new(r"(?:\$'(?:\\.|[^'\\])*'|'[^']*'|\\.|[^ '\\])+").expect("it is valid");
    let mut words: Vec<_> = word.find_iter(line).map(|word| word.as_str().to_owned()).collect();
    // The arguments follow `cd FOLDER && vici caesar`.
    let start = if line.starts_with("cd ") { 5 } else { 2 }.min(words.len());
    let mut flags = words[start..].iter().take_while(|&word| word != "--");
    // Of the short flags, only -i can come before it in one word.
    let is_decode =
        |word: &String| word == "--decode" || word.starts_with("-d") || word.starts_with("-id");
    match flags.position(is_decode).map(|index| start + index) {
        None => words.insert(start, "--decode".into()),
        Some(index) if matches!(&*words[index], "--decode" | "-d") => _ = words.remove(index),
        Some(index) => words[index] = words[index].replacen('d', "", 1),
    }
    words.join(" ")
}

fn cd_prefix(folder: &Path) -> String {
    format!("cd {} && ", quote(folder.as_os_str()))
}

fn join(words: Vec<OsString>) -> String {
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
        let quoted = ["-i", "", "it's *", "a\n\x1b'é"].map(|word| quote(word.as_ref()));
        assert_eq!(quoted, ["-i", "''", r"'it'\''s *'", r"$'a\n\x1b\'\xc3\xa9'"]);
    }

    #[test]
    fn only_the_flag_itself_is_taken_for_decode() {
        for (decoding, encoding) in [
            ("vici caesar -d 3 -i d", "vici caesar 3 -i d"),
            ("vici caesar 3 -id d", "vici caesar 3 -i d"),
            ("vici caesar 3 -dij2 d", "vici caesar 3 -ij2 d"),
            ("vici caesar -3 -i d --decode", "vici caesar -3 -i d"),
        ] {
            assert!(has_decode(decoding));
            assert_eq!(toggle_decode(decoding), encoding);
        }
        let rest = r"3 -i 'it'\''s  -d ' $'\' -d ' -- -d";
        let line = format!("cd 'a caesar -d' && vici caesar {rest}");
        assert!(!has_decode(&line));
        assert_eq!(
            toggle_decode(&line),
            format!("cd 'a caesar -d' && vici caesar --decode {rest}")
        );
    }
}
