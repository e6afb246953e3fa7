//! One source file, and what its name and its text show without compiling it.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use encoding_rs::WINDOWS_1252;
use regex_lite::Regex;

use super::{Language, Naming, Pattern};
use crate::judge::pattern;
use crate::judge::program::Style;

pub struct Source<'l> {
    /// Inside the submission.
    pub path: PathBuf,
    pub stem: String,
    pub language: &'l Language,
    /// As the table spells it.
    pub extension: &'l str,
    pub bytes: Vec<u8>,
    /// The text with spaces in place of the comments.
    pub uncommented: String,
    /// With spaces in place of the strings too.
    code: String,
    /// The names in its import and include lines, both whole and split at their dots.
    pub imported: HashSet<String>,
}

struct JavaClass<'a> {
    name: &'a str,
    /// It is public and in no other, so the file must have its name.
    is_public: bool,
    body: Range<usize>,
}

impl<'l> Source<'l> {
    pub fn new(
        path: &Path,
        mut bytes: Vec<u8>,
        language: &'l Language,
        extension: &'l str,
    ) -> Self {
        static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
            let statement = r"(?m:^|;)\s*(?:from|import|#\s*include)\b";
            pattern(&format!(r#"(?:{statement}|\brequire\s*\(|\bfrom\s*["'])[^;\n]*"#))
        });
        let text = String::from_utf8(bytes.clone()).unwrap_or_else(|_| {
            bytes.iter().map(|&byte| if byte.is_ascii() { char::from(byte) } else { '?' }).collect()
        });
        let mut uncommented = text.clone();
        let mut code = text.clone();
        for found in language.comments_and_strings.iter().flat_map(|regex| regex.0.find_iter(&text))
        {
            let blank = " ".repeat(found.len());
            code.replace_range(found.range(), &blank);
            if !found.as_str().starts_with(['"', '\'', '`']) {
                uncommented.replace_range(found.range(), &blank);
                // Some compilers refuse a legacy encoding even in a comment.
                bytes[found.range()].copy_from_slice(found.as_str().as_bytes());
            }
        }
        if language.windows_1252 && str::from_utf8(&bytes).is_err() {
            let (text, _) = WINDOWS_1252.decode_without_bom_handling(&bytes);
            return Self::new(path, text.into_owned().into(), language, extension);
        }
        let mut imported = HashSet::new();
        for line in IMPORT.find_iter(&uncommented) {
            for name in line.as_str().split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)) {
                imported.extend(name.split('.').chain([name]).map(String::from));
            }
        }
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into();
        Self { path: path.into(), stem, language, extension, bytes, uncommented, code, imported }
    }

    fn matches(&self, pattern: &Pattern) -> bool {
        pattern.0.is_match(&self.code)
    }

    /// The text of the program that calls a function in its language to answer `problem`.
    pub fn driver(&self, problem: Option<&str>) -> Option<&'l String> {
        self.language.drivers.get(problem?)
    }

    /// Whether it defines the function that answers `problem`, and there is a driver to call that.
    pub fn has_function(&self, problem: Option<&str>) -> bool {
        self.driver(problem).is_some()
            && self.language.function.as_ref().is_some_and(|function| self.matches(function))
    }

    pub fn guess_style(&self, problem: Option<&str>) -> Style {
        if self.has_function(problem) && !self.is_program() {
            Style::Function
        } else {
            Style::Program
        }
    }

    /// In a language with no `main`, any source can be started.
    pub fn has_main(&self) -> bool {
        self.language.main.as_ref().is_none_or(|main| self.matches(main))
    }

    /// Whether a script checks if it was started or imported.
    pub fn has_main_guard(&self) -> bool {
        ["__main__", "require.main"].iter().any(|guard| self.uncommented.contains(guard))
    }

    /// Each text that it has between quotes, and some that it has between those.
    pub fn quoted(&self) -> impl Iterator<Item = &str> {
        self.uncommented.split(['"', '\'', '`']).skip(1)
    }

    pub fn has_language_of(&self, other: &Self) -> bool {
        self.language.name == other.language.name
    }

    pub fn imports(&self, other: &Self) -> bool {
        self.imported.contains(&other.stem)
            && self.has_language_of(other)
            && self.path != other.path
    }

    fn is_program(&self) -> bool {
        let patterns = &self.language.program;
        !patterns.is_empty() && patterns.iter().all(|pattern| self.matches(pattern))
    }

    /// A whole program is no unit test, whatever it is called.
    pub fn is_test(&self) -> bool {
        static NAME: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^[Tt]est|([_.]test|\.spec|Tests?|Tester)$"));
        static CODE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?i)assert|expect\(|testing|unittest|junit"));
        NAME.is_match(&self.stem) && CODE.is_match(&self.uncommented) && !self.is_program()
    }

    /// By its shebang, which is how a legacy Kattis package tells the two Pythons apart.
    pub fn is_python_2(&self) -> bool {
        let first_line = self.bytes.split(|&byte| byte == b'\n').next().unwrap_or_default();
        first_line.starts_with(b"#!") && memchr::memmem::find(first_line, b"python2").is_some()
    }

    /// The class that the file must be named after, in a language that requires that.
    pub fn public_class(&self) -> Option<&str> {
        if self.language.naming != Naming::Class {
            return None;
        }
        Some(self.classes().iter().find(|class| class.is_public)?.name)
    }

    /// The name by which Java loads the class that holds `main` or the function.
    pub fn entry_class(&self, style: Style) -> Option<String> {
        static PACKAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bpackage\s+([^;]+);"));
        let entry = match style {
            Style::Function => self.language.function.as_ref()?,
            Style::Program => self.language.program.first()?,
        };
        let classes = self.classes();
        let enclosing =
            |offset| Vec::from_iter(classes.iter().filter(|c| c.body.contains(&offset)));
        let chains = entry.0.find_iter(&self.code).map(|found| enclosing(found.start()));
        // Of several, a user would start the one in the public class.
        let chain = chains
            .filter(|chain| !chain.is_empty())
            .min_by_key(|chain| (!chain[0].is_public, chain.len()))?;
        let names: Vec<_> = chain.iter().map(|class| class.name).collect();
        let package = PACKAGE.captures(&self.code);
        let package = package.map(|found| found[1].split_whitespace().collect::<String>() + ".");
        Some(package.unwrap_or_default() + &names.join("$"))
    }

    /// In the order that they begin.
    fn classes(&self) -> Vec<JavaClass<'_>> {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            let declaration = r"\b(?:class|interface|enum|record)\s+((?:[\w$]|[^\x00-\x7f])+)";
            pattern(&format!(r"{declaration}|\bpublic\b|[{{}};]"))
        });
        let mut classes: Vec<JavaClass> = Vec::new();
        // For each open brace, the index of the class whose body it starts.
        let mut open = Vec::new();
        let mut name = None;
        let mut is_public = false;
        for token in TOKEN.captures_iter(&self.code) {
            let offset = token.get(0).map_or(0, |token| token.start());
            match &token[0] {
                "public" => is_public = open.is_empty(),
                "{" => {
                    let body = offset..self.code.len();
                    open.push(name.map(|_| classes.len()));
                    classes.extend(name.map(|name| JavaClass { name, is_public, body }));
                }
                "}" => {
                    if let Some(Some(closed)) = open.pop() {
                        classes[closed].body.end = offset;
                    }
                }
                _ => name = token.get(1).map(|declared| declared.as_str()),
            }
            if matches!(&token[0], "{" | "}" | ";") {
                name = None;
                is_public = false;
            }
        }
        classes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::language::Languages;

    static LANGUAGES: LazyLock<Languages> = LazyLock::new(|| Languages::load(None).unwrap());

    fn source(name: &str, text: &str) -> Source<'static> {
        let (language, extension) = LANGUAGES.for_path(name.as_ref()).unwrap();
        Source::new(name.as_ref(), text.into(), language, extension)
    }

    #[test]
    fn a_function_is_a_solution_in_a_source_that_reads_no_input() {
        let is_function =
            |name, text| source(name, text).guess_style(Some("caesar")) == Style::Function;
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
            let source = source("a.java", &text.replace("MAIN", main));
            assert_eq!(source.public_class(), file, "{text}");
            assert_eq!(source.entry_class(Style::Program).unwrap(), entry);
        }
    }
}
