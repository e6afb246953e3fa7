//! A pattern of paths, with the syntax of a line of `.gitignore`, and with `{a,b}` for either.

use std::path::Path;

use vici::escape;

#[derive(Clone)]
pub struct Glob {
    pattern: String,
    /// It has a slash before its end, so it is for a whole relative path and not for the last name.
    is_anchored: bool,
    is_for_folders: bool,
}

impl Glob {
    /// The `!` that negates a line is not part of its pattern. The error is safe to show.
    pub fn new(line: &str) -> Result<Self, String> {
        let mut text = if line.starts_with('#') { "" } else { line };
        while text.ends_with(' ') && !text.ends_with("\\ ") {
            text = &text[..text.len() - 1];
        }
        let is_for_folders = text.ends_with('/');
        let text = text.strip_suffix('/').unwrap_or(text);
        let is_anchored = text.contains('/');
        let text = text.strip_prefix('/').unwrap_or(text);
        let pattern = for_matcher(text);
        fast_glob::validate(&pattern)
            .map_err(|error| format!("{}: {error}", escape::quote(line.as_bytes())))?;
        Ok(Self { pattern, is_anchored, is_for_folders })
    }

    /// Whether it matches this relative path itself. One that matches a folder above it does not.
    pub fn matches(&self, path: &Path, is_folder: bool) -> bool {
        let path = path.strip_prefix(".").unwrap_or(path);
        let name = path.file_name().unwrap_or_default();
        let subject = if self.is_anchored { path.as_os_str() } else { name };
        let may_match = !subject.is_empty() && (is_folder || !self.is_for_folders);
        may_match && fast_glob::glob_match(&self.pattern, subject.as_encoded_bytes())
    }
}

/// The matcher would take a first `!` for a negation, and `\t` for a tab.
fn for_matcher(text: &str) -> String {
    let mut pattern = String::from(if text.starts_with('!') { "\\" } else { "" });
    let mut is_escaped = false;
    for character in text.chars() {
        if is_escaped && character.is_ascii_alphabetic() {
            pattern.pop();
        }
        is_escaped = character == '\\' && !is_escaped;
        pattern.push(character);
    }
    pattern
}

/// `path`, and each folder that it names above that.
pub fn with_folders(path: &Path, is_folder: bool) -> impl Iterator<Item = (&Path, bool)> {
    let paths = path.ancestors().filter(|path| path.parent().is_some());
    paths.enumerate().map(move |(height, path)| (path, is_folder || height > 0))
}

#[cfg(test)]
mod tests {
    use super::Glob;

    #[test]
    fn a_pattern_means_what_it_does_in_gitignore() {
        for (pattern, matched, other) in [
            ("*.{log,tmp}", "a/b.tmp", "b.txt"),
            ("a/**/z", "a/z", "b/a/z"),
            ("a/**", "a/b/c", "a"),
            ("/[a-c]?", "./bx", "a/bx"),
            (r"\b\\t\* ", r"b\t*", r"b\tx"),
            (r"a\ ", "a ", "a"),
            ("!a", "!a", "b"),
            (r"\#a", "#a", "a"),
        ] {
            let glob = Glob::new(pattern).unwrap();
            assert!(glob.matches(matched.as_ref(), false), "{pattern}");
            assert!(!glob.matches(other.as_ref(), false), "{pattern}");
        }
    }
}
