//! What can be told of a source without compiling it.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::{Language, Pattern};
use crate::judge::pattern;

/// How a source gets its case and gives its answer.
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    /// As the arguments and the result of `solution`, which a driver calls.
    Function,
    /// On standard input and standard output.
    Program,
}

pub struct Source {
    pub bytes: Vec<u8>,
    /// With spaces in place of the comments.
    pub uncommented: String,
    /// With spaces in place of the strings too.
    code: String,
}

impl Source {
    pub fn new(mut bytes: Vec<u8>, language: &Language) -> Self {
        let text = String::from_utf8(bytes.clone()).unwrap_or_else(|_| {
            bytes.iter().map(|&byte| if byte.is_ascii() { char::from(byte) } else { '?' }).collect()
        });
        let (mut uncommented, mut code) = (text.clone(), text.clone());
        let found = language.comments_and_strings.iter().flat_map(|found| found.0.find_iter(&text));
        for found in found {
            let blank = " ".repeat(found.len());
            code.replace_range(found.range(), &blank);
            if !found.as_str().starts_with(['"', '\'', '`']) {
                uncommented.replace_range(found.range(), &blank);
                // Some compilers refuse a legacy encoding even in a comment.
                bytes[found.range()].copy_from_slice(found.as_str().as_bytes());
            }
        }
        Self { bytes, uncommented, code }
    }

    pub(super) fn matches(&self, pattern: &Pattern) -> bool {
        pattern.0.is_match(&self.code)
    }

    pub fn has_function(&self, language: &Language) -> bool {
        language.function.as_ref().is_some_and(|function| self.matches(function))
    }

    pub fn is_program(&self, language: &Language) -> bool {
        !language.program.is_empty() && language.program.iter().all(|sign| self.matches(sign))
    }

    pub fn guess_style(&self, language: &Language) -> Style {
        let is_function = self.has_function(language) && !self.is_program(language);
        if is_function { Style::Function } else { Style::Program }
    }

    /// As a legacy Kattis package tells the two Pythons apart.
    pub fn says_python_2(&self) -> bool {
        let first_line = self.bytes.split(|&byte| byte == b'\n').next().unwrap_or_default();
        first_line.starts_with(b"#!") && memchr::memmem::find(first_line, b"python2").is_some()
    }

    /// The name that Java wants for the file.
    pub fn public_class(&self) -> Option<&str> {
        self.classes()
            .into_iter()
            .find(|class| class.is_public && class.is_outermost)
            .map(|class| class.name)
    }

    /// The name by which Java loads the class that holds the entry of this style.
    pub fn entry_class(&self, language: &Language, style: Style) -> Option<String> {
        static PACKAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bpackage\s+([^;]+);"));
        let entry = match style {
            Style::Function => language.function.as_ref(),
            Style::Program => language.program.first(),
        };
        let classes = self.classes();
        let around = |at| classes.iter().filter(|class| class.body.contains(&at)).collect();
        let nests = entry?.0.find_iter(&self.code).map(|found| around(found.start()));
        // Of several, the public class's own is the one that a user would start.
        let nest: Vec<_> = nests
            .filter(|nest: &Vec<&Class>| !nest.is_empty())
            .min_by_key(|nest| (!nest[0].is_public, nest.len()))?;
        let names: Vec<_> = nest.iter().map(|class| class.name).collect();
        let package = PACKAGE.captures(&self.code);
        let package = package.map(|found| found[1].split_whitespace().collect::<String>() + ".");
        Some(package.unwrap_or_default() + &names.join("$"))
    }

    /// In the order that they begin.
    fn classes(&self) -> Vec<Class<'_>> {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"\b(?:class|interface|enum|record)\s+((?:[\w$]|[^\x00-\x7f])+)|\bpublic\b|[{};]",
            )
        });
        let (mut classes, mut open) = (Vec::<Class>::new(), Vec::new());
        let (mut name, mut is_public) = (None, false);
        for token in TOKEN.captures_iter(&self.code) {
            let at = token.get(0).map_or(0, |token| token.start());
            match (&token[0], token.get(1)) {
                (_, Some(declared)) => name = Some(declared.as_str()),
                ("public", _) => is_public = true,
                (mark, _) => {
                    if mark == "{" {
                        let (body, is_outermost) = (at..self.code.len(), open.is_empty());
                        open.push(name.map(|_| classes.len()));
                        classes.extend(name.map(|name| Class {
                            name,
                            is_public,
                            is_outermost,
                            body,
                        }));
                    } else if let Some(Some(closed)) = open.pop_if(|_| mark == "}") {
                        classes[closed].body.end = at;
                    }
                    (name, is_public) = (None, false);
                }
            }
        }
        classes
    }
}

struct Class<'a> {
    name: &'a str,
    is_public: bool,
    is_outermost: bool,
    body: std::ops::Range<usize>,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::language::Languages;

    fn with_source<T>(name: &str, text: &str, ask: impl Fn(&Source, &Language) -> T) -> T {
        let languages = Languages::load(None).unwrap();
        let (language, _) = languages.of(name.as_ref()).unwrap();
        ask(&Source::new(text.into(), language), language)
    }

    #[test]
    fn a_function_is_a_solution_in_a_source_that_reads_no_input() {
        let is_function =
            |name, text| with_source(name, text, Source::guess_style) == Style::Function;
        for (name, text) in [
            ("a.py", "def solution(s, n):\n  '''input()'''\nprint(solution('a', 1)) # stdin"),
            ("a.py", "solution = lambda s, n: s"),
            ("a.js", "const solution = (s, n) => s // process.stdin"),
            ("a.JS", "function solution (s, n) {} console.log(solution('stdin', 1))"),
            ("a.c", "char *solution(const char *s, int n) { sscanf(s); } int main() {}"),
            ("a.cpp", "string solution(string s, int n) { /* int main() { cin >> s; } */ }"),
            ("a.java", "class A { String solution(String s, int n) {} void main() {} }"),
        ] {
            assert!(is_function(name, text), "{text}");
        }
        for (name, text) in [
            ("a.py", "def solution(s, n): pass\nprint(solution(*input().split()))"),
            ("a.py", "def solution(s, n): pass\nfor line in open(0): print()"),
            ("a.py", "# def solution(s, n):\nprint(1)"),
            ("a.js", "function solution() {} require('fs').readFileSync(0)"),
            ("a.c", "char *solution(char *s, int n) {} int main() { getchar(); }"),
            ("a.cpp", "string solution(string s, int n) {} int main() { getline(cin, s); }"),
            ("a.java", "class A { String solution() {} void main() { f(System.in); } }"),
            ("a.rs", "fn solution() {}"),
        ] {
            assert!(!is_function(name, text), "{text}");
        }
    }

    #[test]
    fn java_classes_are_found_whatever_they_are_called() {
        let main = "public static void main(String[] a) { char c = '}'; }";
        for (text, file, entry) in [
            ("class A {} class B { MAIN }", None, "B"),
            (
                "package a . b; /* public class C { */ public final class D { MAIN }",
                Some("D"),
                "a.b.D",
            ),
            ("class A { public static class B { MAIN } }", None, "A$B"),
            ("class A { MAIN } public class B<T> extends A { enum E {} MAIN }", Some("B"), "B"),
            (
                "public class A { Object o = A.class; int record; } interface B { MAIN }",
                Some("A"),
                "B",
            ),
            ("public record 답(int x) { MAIN }", Some("답"), "답"),
        ] {
            with_source("a.java", &text.replace("MAIN", main), |source, java| {
                assert_eq!(source.public_class(), file, "{text}");
                assert_eq!(source.entry_class(java, Style::Program).unwrap(), entry);
            });
        }
    }
}
