//! Extracts the error from the output of a compiler or of a program that crashed.
//!
//! It goes by the text alone, since a command's language is not known. Each result is safe to show.

use std::sync::LazyLock;

use regex_lite::Regex;
use vici::escape;

use super::pattern;

pub const DENIAL_HINT: &str = "the sandbox keeps a program to its own files; see --no-sandbox";
const MAX_CHARS: usize = 200;
/// How the lines start that Node and Rust add after an error.
const EPILOGUES: [&str; 4] = ["Node.js v", "}", "note: ", "stack backtrace:"];

/// How each runtime reports an uncaught error. The capture groups are what is shown.
static UNCAUGHT: LazyLock<[Regex; 8]> = LazyLock::new(|| {
    let python = r#"(?m)^  File ".*\n(?: .*\n)*(\S.*)"#;
    let java = r#"(?:Exception in thread ".*?" |\nCaused by: )(.*)"#;
    let rust = r"thread '.*panicked at (.*?):?\n(.*)";
    let cpp = r"terminate called after throwing an instance of '(.*)'(?:\n +what\(\): +(.*))?";
    let node_out_of_memory = r"FATAL ERROR: (.*)";
    let node = r"(?m)^[ \t]*\^+ *\n+(\S.*)";
    let go = r"(?m)^((?:panic|fatal error): .*)\n(?:.*\n)*?goroutine \d";
    let mono = r"Unhandled Exception:\s+(.*)";
    [python, java, rust, cpp, go, mono, node_out_of_memory, node].map(pattern)
});

/// The line of `stderr` that names the error, with its line number in `source` if that is given.
pub fn crash(stderr: &str, source: Option<&str>) -> Option<String> {
    let stderr = &stderr.replace("\r\n", "\n");
    let uncaught = UNCAUGHT.iter().find_map(|runtime| runtime.captures_iter(stderr).last());
    if let Some(captures) = uncaught {
        let parts: Vec<_> = captures.iter().skip(1).flatten().map(|part| part.as_str()).collect();
        return Some(summarize(&parts.join(": "), stderr, source));
    }
    // The lines of a stack trace are indented, and its message is not.
    let is_epilogue = |line: &str| EPILOGUES.iter().any(|start| line.starts_with(start));
    let error = stderr.lines().rfind(|line| is_unindented(line) && !is_epilogue(line))?;
    Some(summarize(error, stderr, source))
}

/// The first error in a compiler's `output`, with its line number in the file `source`.
pub fn first_error(output: &str, source: &str) -> Option<String> {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"[Ee]rror(\[\w+\]| CS\d+)?: |undefined reference to|multiple definition of")
    });
    let mut lines = Vec::new();
    for (line, next) in output.lines().zip(output.lines().skip(1).chain([""])) {
        // A line with a caret under it quotes the source. Go starts with "# " and the package.
        if is_unindented(line) && !next.trim_start().starts_with('^') && !line.starts_with("# ") {
            lines.push(line);
        }
    }
    let error = lines.iter().find(|line| ERROR.is_match(line)).or(lines.first())?;
    Some(summarize(error, output, Some(source)))
}

/// Whether a compiler's `error` is about its own version or setting, and not about the source.
pub fn is_toolchain_error(error: &str) -> bool {
    error.starts_with("go: ") || error.starts_with("build cache is required")
}

/// The start of a checker's message, unless it has none.
pub fn one_line(message: &str) -> Option<String> {
    let words: Vec<&str> = message.split_whitespace().collect();
    (!words.is_empty()).then(|| summarize(&words.join(" "), "", None))
}

/// Whether a program died because its runtime was refused memory.
pub fn is_out_of_memory(crash: &str) -> bool {
    let signs =
        ["MemoryError", "OutOfMemory", "std::bad_alloc", "out of memory", "memory allocation of"];
    signs.iter().any(|sign| crash.contains(sign))
}

/// Whether an `error` may be the sandbox's doing.
pub fn is_denial(error: &str) -> bool {
    let signs = ["Permission denied", "not permitted", "AccessDenied", "EACCES"];
    signs.iter().any(|sign| error.contains(sign))
}

/// The words by which a runtime reports an exception that nothing caught, or a script that it cannot parse.
pub fn signs_of_uncaught(stderr: &str) -> impl Iterator<Item = &str> {
    static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"Traceback \(most recent call last\):|Exception in thread "|\nNode\.js v"#,
            r"|Unhandled Exception:|\ngoroutine \d+ \[",
            r"|(?m:^(Syntax|Indentation|Tab)Error: )|: (line )?\d+: [Ss]yntax error",
        ))
    });
    SIGNS.find_iter(stderr).map(|sign| sign.as_str().trim())
}

/// The data file that a source or a message has in quotes, unless only a debugging build opens it.
pub fn named_data_file(text: &str) -> Option<String> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?i)(?:["']|Exception: )([\w./-]*\w\.(?:txt|inp?))["' ]"#));
    static GUARD: LazyLock<Regex> = LazyLock::new(|| pattern(r"ONLINE_JUDGE|#\s*if"));
    Some(NAME.captures(text).filter(|_| !GUARD.is_match(text))?[1].to_owned())
}

/// As [`named_data_file`], for a file that may be a binary.
pub fn usual_data_file(bytes: &[u8]) -> Option<String> {
    const NAME: &str = "input.txt";
    memchr::memmem::find(bytes, NAME.as_bytes()).map(|_| NAME.into())
}

fn is_unindented(line: &str) -> bool {
    line.starts_with(|first: char| !first.is_whitespace())
}

/// Shortens and escapes `error`, and adds the line of `source` that `trace` points to.
fn summarize(error: &str, trace: &str, source: Option<&str>) -> String {
    let mut summary: String = error.trim_end().chars().take(MAX_CHARS).collect();
    if let Some(source) = source.filter(|source| !summary.contains(source))
        && let Some(line) = innermost_line(trace, source)
    {
        summary += &format!(" ({source}:{line})");
    }
    escape::text(summary.as_bytes())
}

/// Python lists the innermost call last, and the others list it first.
fn innermost_line(trace: &str, source: &str) -> Option<usize> {
    let number = |after: &str| after.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    match trace.rsplit_once(&format!("{source}\", line ")) {
        Some((_, after)) => number(after),
        None => trace.split(&format!("{source}:")).skip(1).find_map(number),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_is_named_by_its_error_and_not_by_what_follows() {
        for (stderr, error) in [
            (
                "Traceback:\n  File \"a.x\", line 9, in f\n    g()\n  File \"a.x\", line 4, in g\n    ^^^\nValueError: two\nlines\n",
                "ValueError: two (a.x:4)",
            ),
            (
                "debugException in thread \"main\" java.lang.Error: x\n\tat A.f(a.x:7)\n\tat A.main(a.x:2)\n",
                "java.lang.Error: x (a.x:7)",
            ),
            (
                "terminate called after throwing an instance of 'std::out_of_range'\n  what():  at\n",
                "std::out_of_range: at",
            ),
            (
                "a.x:1\nthrow 'up'\n^\nup\n(Use `node --trace-uncaught`)\n\nNode.js v20.1.0\n",
                "up (a.x:1)",
            ),
            ("Error: no caret\n    at f {\n}\n\nNode.js v20.1.0\n", "Error: no caret"),
            ("first\nlast \x1b\r\n  at main\n", "last \\u{1b}"),
        ] {
            assert_eq!(crash(stderr, Some("a.x")).unwrap(), error);
        }
        assert_eq!(crash(" \n", None), None);
    }

    #[test]
    fn the_first_error_is_no_warning_and_no_quoted_line() {
        for (output, error) in [
            (
                "a.c: In f:\na.c:1:2: warning: w\n  1 | // error: x\na.c:3:4: error: e\n",
                "a.c:3:4: error: e",
            ),
            (
                "a.c:2\nlog('Error: '\n    ^^^\n\nSyntaxError: missing )\n",
                "SyntaxError: missing ) (a.c:2)",
            ),
            (
                "ld: in _start:\n(.text): undefined reference to `main'\ncollect2: error: 1",
                "(.text): undefined reference to `main'",
            ),
            ("\nit went wrong\nbadly", "it went wrong"),
        ] {
            assert_eq!(first_error(output, "a.c").unwrap(), error);
        }
    }
}
