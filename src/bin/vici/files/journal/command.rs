//! A run's command, as a line that a person can paste into a shell.

use std::ffi::{OsStr, OsString};
use std::path::{self, Path};
use std::{env, iter};

use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use vici::escape;

/// This run's command, as it was typed.
pub fn line() -> String {
    let folder = env::current_dir().map(|folder| in_folder(&folder));
    folder.unwrap_or_default() + &join(env::args_os())
}

/// A command that still works when its folders have been moved.
#[derive(Serialize, Deserialize)]
pub struct Portable {
    /// The journal's folder and the working folder, when the command was typed.
    home: String,
    working_folder: String,
    /// It is to be run in the journal's folder.
    line: String,
}

impl Portable {
    /// The paths among the `arguments` start from `home`.
    pub fn new(home: &Path, arguments: Vec<OsString>) -> Self {
        let mut program = env::args_os().next().unwrap_or_default();
        if Path::new(&program).components().count() > 1 {
            program = path::absolute(&program).map_or(program, Into::into);
        }
        Self {
            home: escape::path(home),
            working_folder: escape::path(&env::current_dir().unwrap_or_default()),
            line: join(iter::once(program).chain(arguments)),
        }
    }

    /// The line for a journal in `home`.
    pub fn line(&self, home: &Path) -> String {
        in_folder(home) + &self.line
    }

    /// The line for a journal that is now in `home`, unless the one that was typed still works.
    pub fn line_if_moved(&self, home: &Path) -> Option<String> {
        let has_moved =
            self.home != escape::path(home) || !Path::new(&self.working_folder).is_dir();
        has_moved.then(|| self.line(home))
    }
}

/// Whether `line` has `--decode`, which its opposite then lacks.
pub fn decodes(line: &str) -> bool {
    opposite(line).len() < line.len()
}

/// `line` with `--decode` dropped, or else added.
pub fn opposite(line: &str) -> String {
    let word = Regex::new(r"(?:\$'(?:\\.|[^'\\])*'|'[^']*'|\\.|[^ '\\])+").expect("it is valid");
    let mut words: Vec<_> = word.find_iter(line).map(|word| word.as_str().to_owned()).collect();
    // The arguments follow `cd FOLDER && vici caesar`.
    let start = if line.starts_with("cd ") { 5 } else { 2 }.min(words.len());
    let mut flags = words[start..].iter().take_while(|&word| word != "--");
    // Of the short flags, only -i can come before it in one word.
    let is_decode =
        |word: &String| word == "--decode" || word.starts_with("-d") || word.starts_with("-id");
    match flags.position(is_decode).map(|at| start + at) {
        None => words.insert(start, "--decode".into()),
        Some(at) if words[at] == "--decode" || words[at] == "-d" => _ = words.remove(at),
        Some(at) => words[at] = words[at].replacen('d', "", 1),
    }
    words.join(" ")
}

fn in_folder(folder: &Path) -> String {
    format!("cd {} && ", quote(folder.as_os_str()))
}

fn join(words: impl Iterator<Item = OsString>) -> String {
    let words: Vec<_> = words.map(|word| quote(&word)).collect();
    words.join(" ")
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
            assert!(decodes(decoding));
            assert_eq!(opposite(decoding), encoding);
        }
        let rest = r"3 -i 'it'\''s  -d ' $'\' -d ' -- -d";
        let line = format!("cd 'a caesar -d' && vici caesar {rest}");
        assert!(!decodes(&line));
        assert_eq!(opposite(&line), format!("cd 'a caesar -d' && vici caesar --decode {rest}"));
    }
}
