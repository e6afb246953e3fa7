//! A shrunk case, with what the program made of it and how the right answer comes about.

use super::Printer;
use super::excerpt::{SHOWN_BYTES, excerpt, section};
use crate::judge::shrink::{Counterexample, Extent};
use crate::judge::verdict::Verdict;
use crate::judge::{Explanation, Problem};
use crate::report::explain::{self, Look};

/// An explanation takes twenty times the memory of its case, and nobody reads one this long.
const LARGEST_EXPLAINED: usize = 256 << 10;

/// What one of the verdicts that are shrunk is called in a sentence.
pub fn failure(verdict: Verdict) -> &'static str {
    if verdict == Verdict::RuntimeError { "crash" } else { "wrong answer" }
}

/// `whose` goes before the heading.
pub fn text(whose: &str, example: &Counterexample) -> String {
    let Counterexample { from, extent, input, expected, actual, verdict, detail, stderr } = example;
    let how_far = match extent {
        Extent::Minimal => "shrinks to a minimal case",
        Extent::OutOfTime => "shrinks to a smaller case, before time ran out",
        Extent::Untidy => {
            "goes away when the case has single spaces, LF line ends and nothing else unusual"
        }
    };
    let mut parts = vec![
        format!("\n{whose}The {} on {from} {how_far}.", failure(*verdict)),
        section("Input", input),
        section("Expected", expected),
    ];
    if *verdict == Verdict::RuntimeError {
        parts.push(format!("Crash:\n  {detail}"));
        return parts.join("\n");
    }
    parts.push(section("Actual", actual));
    if expected.len().min(actual.len()) > SHOWN_BYTES {
        parts.push(format!("Difference:\n  {detail}"));
    }
    if !stderr.is_empty() {
        parts.push(section("Standard error", stderr.as_bytes()));
    }
    parts.join("\n")
}

pub fn write_explanation(out: &mut Printer, problem: &dyn Problem, input: &[u8]) {
    out.line("");
    let explanation = explanation(problem, input, Look::of_stdout());
    for line in excerpt(explanation.as_bytes(), |line| String::from_utf8_lossy(line).into_owned()) {
        out.line(line);
    }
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
