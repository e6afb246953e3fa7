//! A shrunk case, with what the program made of it and how the right answer comes about.

use vici::escape;

use super::Printer;
use crate::judge::shrink::{Counterexample, Extent};
use crate::judge::verdict::Verdict;
use crate::judge::{Explanation, Problem};
use crate::report::explain::{self, Look};

/// How much of an input, an output or an explanation is shown.
const SHOWN_LINES: usize = 60;
const SHOWN_BYTES: usize = 200;
/// An explanation takes twenty times the memory of its case, and nobody reads one this long.
const LARGEST_EXPLAINED: usize = 256 << 10;

/// What one of the verdicts that are shrunk is called in a sentence.
pub fn failure(verdict: Verdict) -> &'static str {
    if verdict == Verdict::RuntimeError { "crash" } else { "wrong answer" }
}

/// `whose` goes before the heading.
pub fn write(out: &mut Printer, whose: &str, example: &Counterexample) {
    let Counterexample { from, extent, input, expected, actual, verdict, detail, stderr } = example;
    let how_far = match extent {
        Extent::Minimal => "shrinks to a minimal case",
        Extent::OutOfTime => "shrinks to a smaller case, before time ran out",
        Extent::Untidy => {
            "goes away when the case has single spaces, LF line ends and nothing else unusual"
        }
    };
    out.line(format_args!("\n{whose}The {} on {from} {how_far}.", failure(*verdict)));
    section(out, "Input", input);
    section(out, "Expected", expected);
    if *verdict == Verdict::RuntimeError {
        return out.line(format_args!("Crash:\n  {detail}"));
    }
    section(out, "Actual", actual);
    if expected.len().min(actual.len()) > SHOWN_BYTES {
        out.line(format_args!("Difference:\n  {detail}"));
    }
    if !stderr.is_empty() {
        section(out, "Standard error", stderr.as_bytes());
    }
}

pub fn write_explanation(out: &mut Printer, problem: &dyn Problem, input: &[u8]) {
    out.line("");
    let explanation = explanation(problem, input, Look::of_stdout());
    excerpt(out, explanation.as_bytes(), |line| String::from_utf8_lossy(line).into_owned());
}

pub fn explanation(problem: &dyn Problem, input: &[u8], look: Look) -> String {
    match (input.len() <= LARGEST_EXPLAINED).then(|| problem.explain(input)).flatten() {
        None => String::new(),
        Some(Explanation::Text(text)) => text,
        Some(Explanation::Fight(fight)) => {
            let mut text = Vec::new();
            // Writing to memory cannot fail.
            let _ = explain::write(&mut text, "By the rules", &fight, look);
            String::from_utf8_lossy(&text).into_owned()
        }
    }
}

fn section(out: &mut Printer, title: &str, bytes: &[u8]) {
    out.line(format_args!("{title}:{}", if bytes.is_empty() { "\n  (nothing)" } else { "" }));
    excerpt(out, bytes, show_line);
}

/// Prints the lines of `text`, without the middle if there are many.
fn excerpt(out: &mut Printer, text: &[u8], show: fn(&[u8]) -> String) {
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    let extra = lines.clone().count().checked_sub(SHOWN_LINES).filter(|&extra| extra > 1);
    let middle = SHOWN_LINES / 2..SHOWN_LINES / 2 + extra.unwrap_or(0);
    for (at, line) in lines.enumerate() {
        if !middle.contains(&at) {
            out.line(show(line.strip_suffix(b"\n").unwrap_or(line)));
        } else if at == middle.start {
            out.line(format_args!("  ... {} more lines ...", middle.len()));
        }
    }
}

/// A line is quoted if it has spaces that would not show.
fn show_line(line: &[u8]) -> String {
    let text = escape::text(&line[..line.len().min(SHOWN_BYTES)]);
    let quote = if text.is_empty() || text.trim() != text { "\"" } else { "" };
    let more = if line.len() > SHOWN_BYTES {
        format!("... ({} bytes)", line.len())
    } else {
        String::new()
    };
    format!("  {quote}{text}{quote}{more}")
}
